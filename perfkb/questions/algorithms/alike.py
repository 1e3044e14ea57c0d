"""The question `alike`: which algorithms behave alike."""

from typing import NamedTuple

from perfkb.analysis.arrays import Array
from perfkb.analysis.likeness import distance, linked_groups, nearest, rank_correlation
from perfkb.answers.answer import Answer
from perfkb.basis import Basis
from perfkb.errors import PerfkbError
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.matrix import Matrix, matrix_of
from perfkb.questions.performances import Performances


class _Likeness(NamedTuple):
    distance: float
    correlation: float | None
    disagreements: int


def alike(performances: Performances, a: AlgorithmSet | None = None) -> Answer:
    matrix = matrix_of(performances, "name")
    if a:
        return _nearest_to(a, matrix, performances.basis)
    return _nearest_neighbours(matrix, performances.basis)


def _nearest_to(a: AlgorithmSet, matrix: Matrix, basis: Basis) -> Answer:
    members = matrix.rows_of(a.names)
    cells = matrix.best_of(members)
    likeness = {
        name: _likeness(matrix, at, cells)
        for at, name in enumerate(matrix.algorithms)
        if at not in members
    }
    closest_first = sorted(likeness, key=lambda name: likeness[name].distance)
    rows = [(name, *likeness[name]) for name in closest_first]
    note = f"Nearest to {a.label} first."
    return Answer.of(("algorithm", *_Likeness._fields), rows, basis.noting(note))


def _nearest_neighbours(matrix: Matrix, basis: Basis) -> Answer:
    """Groups are numbered by their closest pair."""
    names = matrix.algorithms
    if len(names) < 2:
        raise PerfkbError(f"'{names[0]}' is the only algorithm in scope, so none can be like it")
    neighbours = nearest(matrix.q)
    groups = linked_groups(neighbours)
    likeness = [_likeness(matrix, at, other) for at, other in enumerate(neighbours)]
    numbers: dict[int, int] = {}
    rows = []
    for at in sorted(range(len(names)), key=lambda at: likeness[at].distance):
        number = numbers.setdefault(groups[at], len(numbers) + 1)
        rows.append((number, names[at], names[neighbours[at]], *likeness[at]))
    rows.sort(key=lambda row: row[0])
    return Answer.of(("group", "algorithm", "nearest", *_Likeness._fields), rows, basis)


def _likeness(matrix: Matrix, row: int, other: int | tuple[Array, Array]) -> _Likeness:
    """The `other` is a row, or the cells of a set's virtual best."""
    mine, theirs = matrix.q[row], matrix.q[other]
    disagreements = int((matrix.solved[row] != matrix.solved[other]).sum())
    return _Likeness(distance(mine, theirs), rank_correlation(mine, theirs), disagreements)
