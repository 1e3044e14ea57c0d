"""The question `alike`: which algorithms behave alike."""

from typing import Any

import numpy as np

from perfkb.analysis.arrays import Array, blocks
from perfkb.analysis.likeness import distances, linked_groups, nearest, rank_correlations
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.performances import Performances
from perfkb.questions.stacks import Stack

_LIKENESS = ("distance", "correlation", "disagreements")


def alike(stack: Stack, a: AlgorithmSet | None = None) -> list[Answer]:
    return _nearest_to(a, stack) if a else _nearest_neighbours(stack)


def _nearest_to(a: AlgorithmSet, stack: Stack) -> list[Answer]:
    names, members = stack.matrix.algorithms, a.names
    best = stack.virtual_best(members)

    def answer(performances: Performances, likeness: list[list[Any]]) -> Answer:
        rows = [row for row in zip(names, *likeness, strict=True) if row[0] not in members]
        rows.sort(key=lambda row: row[1])
        basis = performances.basis.noting(f"Nearest to {a.label} first.")
        return Answer.of(("algorithm", *_LIKENESS), rows, basis)

    return stack.each(answer, _likeness(stack, np.broadcast_to(best, stack.matrix.q.shape)))


def _nearest_neighbours(stack: Stack) -> list[Answer]:
    names = stack.matrix.algorithms
    if len(names) < 2:
        raise PerfkbError(f"'{names[0]}' is the only algorithm in scope, so none can be like it")
    neighbours = nearest(stack.by_group(stack.matrix.q))

    def answer(
        performances: Performances, others: list[int], links: list[int], likeness: list[list[Any]]
    ) -> Answer:
        """Groups are numbered by their closest pair."""
        numbers: dict[int, int] = {}
        found = zip(links, names, map(names.__getitem__, others), *likeness, strict=True)
        rows = [
            (numbers.setdefault(link, len(numbers) + 1), *cells)
            for link, *cells in sorted(found, key=lambda row: row[3])
        ]
        rows.sort(key=lambda row: row[0])
        return Answer.of(("group", "algorithm", "nearest", *_LIKENESS), rows, performances.basis)

    likeness = _likeness(stack, np.repeat(neighbours.T, stack.instances, axis=1))
    return stack.each(answer, neighbours.tolist(), linked_groups(neighbours).tolist(), likeness)


def _likeness(stack: Stack, others: Array) -> list[Any]:
    """Return the figures of `_LIKENESS` as (groups, figures, algorithms).

    Each cell of the matrix is compared with that in the row which `others` has for it.
    """
    found = []
    for block in blocks(*others.shape):
        mine, theirs = stack.at(np.arange(stack.algorithms)[block, None]), stack.at(others[block])
        disagreements = (mine.solved != theirs.solved).sum(axis=1)
        figures = distances(mine.q, theirs.q), rank_correlations(mine.q, theirs.q), disagreements
        found.append(np.array(figures, object))
    by_algorithm = np.hstack(found).reshape(len(_LIKENESS), stack.algorithms, -1)
    return list(by_algorithm.transpose(2, 0, 1).tolist())
