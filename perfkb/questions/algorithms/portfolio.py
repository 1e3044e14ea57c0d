"""The question `portfolio`: algorithms that run side by side."""

from collections.abc import Iterator, Sequence

import numpy as np

from perfkb.analysis.portfolios import Portfolio, best_portfolios
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted
from perfkb.questions.algorithms.search_arguments import (
    BUDGET,
    checked_budget,
    checked_size,
    checked_switch,
    unproven,
)
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.performances import Performances
from perfkb.questions.stacks import Stack, solved_counts

_COLUMNS = ("size", "algorithms", "score", "solved", "proven", "bound")


def portfolio(
    stack: Stack,
    k: float,
    including: AlgorithmSet | None = None,
    all: object = False,
    budget: float = BUDGET,
) -> list[Answer]:
    k = checked_size(k)
    budget = checked_budget(budget)
    every_size = checked_switch("all", all)
    fixed = [stack.rows[name] for name in including.names] if including else []
    if len(fixed) > k:
        raise PerfkbError(f"a portfolio of {k} cannot include {counted(len(fixed), 'algorithm')}")
    largest = min(k, stack.algorithms)
    sizes = range(max(1, len(fixed)) if every_size else largest, largest + 1)
    found = best_portfolios(stack.by_group(stack.matrix.q), sizes, fixed, budget)

    def answer(performances: Performances, *rows: Sequence[object]) -> Answer:
        basis = performances.basis
        if largest < k:
            count = counted(largest, "algorithm")
            basis = basis.noting(f"No portfolio is larger than the {count} in scope.")
        if any(not proven for *_, proven, _ in rows):
            basis = basis.noting(unproven(budget))
        return Answer.of(_COLUMNS, rows, basis)

    return stack.each(answer, *(_rows(stack, portfolios) for portfolios in found))


def _rows(stack: Stack, portfolios: Sequence[Portfolio]) -> Iterator[Sequence[object]]:
    """Yield the row of each group's portfolio. They have one size."""
    members = np.array([found.members for found in portfolios])
    q = np.take_along_axis(stack.by_group(stack.matrix.q), members[..., None], axis=1)
    best = stack.at(np.take_along_axis(members, q.argmax(axis=1), axis=1).ravel())
    scores, counts = stack.mean_scores(best.q, best.score), solved_counts(best.solved_share)
    for found, own, score, solved in zip(portfolios, best.q, scores, counts, strict=True):
        names = [stack.matrix.algorithms[at] for at in found.members]
        bound = score if found.proven else stack.criterion.score_at(own.mean() + found.slack)
        yield len(names), names, score, solved, found.proven, bound
