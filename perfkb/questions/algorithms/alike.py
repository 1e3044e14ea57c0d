"""The question `alike`: which algorithms behave alike."""

from typing import Any

from perfkb.analysis.likeness import distance, linked_groups, nearest, rank_correlation
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.matrix import Matrix, matrix_of
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope

_MEASURES = ("distance", "correlation", "disagreements")


def alike(scope: Scope, a: AlgorithmSet | None = None) -> Answer:
    scope.ids("algorithm", a.members if a else ())
    performances = Performances(scope)
    matrix, basis = matrix_of(performances, "name"), performances.basis
    if a:
        members = matrix.rows_of(a.names)
        others, cells = (
            (at for at in range(len(matrix.algorithms)) if at not in members),
            matrix.best_of(members),
        )
        rows = [(matrix.algorithms[at], *_likeness(matrix, at, cells)) for at in others]
        basis = basis.noting(f"Nearest to {a.label} first.")
        return Answer.of(("algorithm", *_MEASURES), sorted(rows, key=lambda row: row[1]), basis)
    if len(matrix.algorithms) < 2:
        raise PerfkbError(
            f"'{matrix.algorithms[0]}' is the only algorithm in scope, so none can be like it"
        )
    neighbours = nearest(matrix.q)
    likeness = [_likeness(matrix, at, other) for at, other in enumerate(neighbours)]
    closest_first, groups = (
        sorted(range(len(likeness)), key=lambda at: likeness[at][0]),
        linked_groups(neighbours),
    )
    numbers = {
        group: number
        for number, group in enumerate(dict.fromkeys(groups[at] for at in closest_first), 1)
    }
    rows = [
        (
            numbers[groups[at]],
            matrix.algorithms[at],
            matrix.algorithms[neighbours[at]],
            *likeness[at],
        )
        for at in closest_first
    ]
    return Answer.of(
        ("group", "algorithm", "nearest", *_MEASURES), sorted(rows, key=lambda row: row[0]), basis
    )


def _likeness(matrix: Matrix, row: int, cells: Any) -> tuple[Any, ...]:
    mine, theirs = matrix.q[row], matrix.q[cells]
    return (
        distance(mine, theirs),
        rank_correlation(mine, theirs),
        int((matrix.solved[row] != matrix.solved[cells]).sum()),
    )
