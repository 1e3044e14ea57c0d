"""Performances as arrays, for the questions that need numerics."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array as Array
from perfkb.analysis.arrays import blocks
from perfkb.questions.judged_runs import SHARE_DIGITS
from perfkb.questions.partition import OWNERS
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Performances

MOST_CELLS = 4_000_000
"""So many performances are fetched at once, unless a question needs more of them together."""

Cells = dict[str, Array]
"""Columns of equal length, with a row for each performance."""


class Matrix(NamedTuple):
    """Each array has a row per algorithm and a column per instance.

    `q` is the quantification (higher is better), `classes` counts from 1 (best), and `value` is NaN
    where a class has none. Repetitions that fell in several classes have the class and value of the
    worst, are `solved` only if all are, and count in `solved_share` by the share that is.
    """

    algorithms: list[str]
    instances: list[str]
    q: Array
    score: Array
    solved: Array
    solved_share: Array
    classes: Array
    value: Array

    def rows_of(self, algorithms: Iterable[str]) -> list[int]:
        rows = {name: at for at, name in enumerate(self.algorithms)}
        return [rows[name] for name in algorithms]

    def best_of(self, rows: Sequence[int]) -> tuple[Array, Array]:
        """The cells of these algorithms' virtual best, as an index into any of the arrays."""
        chosen = np.array(rows)
        return chosen[self.q[chosen].argmax(axis=0)], np.arange(len(self.instances))


class _Axis(NamedTuple):
    ids: list[int]
    names: list[str]


def solved_count(shares: Array) -> float:
    """How many instances are solved, given each one's `solved_share`. A whole number is an int."""
    count = round(float(shares.sum()), SHARE_DIGITS)
    return int(count) if count.is_integer() else count


def matrix_of(performances: Performances, order: str = "id") -> Matrix:
    """The arrays of performances without gaps.

    In the `order` "name", they do not depend on how the runs came in.
    """
    instances, algorithms = (_axis(performances, owner, order) for owner in OWNERS)
    whole = performances.whole
    cells = whole.remembered("cells", lambda: _GroupCells(whole)).take(performances.group_id)
    return _matrix(performances, algorithms, instances, cells)


def matrix_blocks(performances: Performances) -> Iterator[Matrix]:
    """The matrix in the order of names, some instances at a time, for a sum over instances."""
    basis, scope = performances.basis, performances.scope
    if basis.instances * basis.algorithms <= MOST_CELLS:
        yield matrix_of(performances, "name")
        return
    instances, algorithms = (_axis(performances, owner, "name") for owner in OWNERS)
    for block in blocks(basis.instances, basis.algorithms, MOST_CELLS):
        some = _Axis(instances.ids[block], instances.names[block])
        ids = scope.table_of(some.ids)
        condition = f"group_id = {performances.group_id} and instance in (from {ids})"
        yield _matrix(performances, algorithms, some, _fetch(performances.whole, condition))


def _axis(performances: Performances, owner: str, order: str) -> _Axis:
    whole = performances.whole
    axes = whole.remembered(("axes", owner, order), lambda: _axes(whole, owner, order))
    return axes[performances.group_id]


def _axes(whole: PerformanceTable, owner: str, order: str) -> dict[int, _Axis]:
    rows = whole.scope.workspace.rows(
        f"""select group_id, id, name from {whole.scope.dataset.table(owner)}
        join {whole.partition.member_rows(owner)} using (id) order by {order}"""
    )
    axes: dict[int, _Axis] = {}
    for group, number, name in rows:
        axis = axes.setdefault(group, _Axis([], []))
        axis.ids.append(number)
        axis.names.append(name)
    return axes


class _GroupCells:
    """One fetch serves a group, and as many further ones as fit beside it."""

    def __init__(self, whole: PerformanceTable) -> None:
        self._whole = whole
        self._held: dict[int, Cells] = {}
        self._unfetched = dict.fromkeys(whole.missing)

    def take(self, group: int) -> Cells:
        if group not in self._held:
            groups = sorted(self._batch(group))
            condition = f"group_id in (from {self._whole.scope.table_of(groups)})"
            if len(groups) == 1:
                return _fetch(self._whole, condition)
            self._held = _by_group(_fetch(self._whole, condition, tagged=True), groups)
        return dict(self._held[group])

    def _batch(self, first: int) -> list[int]:
        partition = self._whole.partition
        self._unfetched.pop(first, None)
        groups: list[int] = []
        room = MOST_CELLS
        for group in [first, *self._unfetched]:
            room -= partition.size("instance", group) * partition.size("algorithm", group)
            if groups and room < 0:
                break
            groups.append(group)
            self._unfetched.pop(group, None)
        return groups


def _by_group(cells: Cells, groups: list[int]) -> dict[int, Cells]:
    group_ids = cells.pop("group_id")
    order = np.argsort(group_ids, kind="stable")
    starts = np.searchsorted(group_ids[order], groups)
    return {
        group: {name: column[rows] for name, column in cells.items()}
        for group, rows in zip(groups, np.split(order, starts[1:]), strict=True)
    }


def _fetch(whole: PerformanceTable, condition: str, tagged: bool = False) -> Cells:
    numbers = {"q": whole.columns.q, "score": whole.columns.score, "v": "value"}
    if whole.blended:
        numbers["share"] = whole.columns.solved_share
    listed = ["algorithm", "instance", "class::tinyint as c"]
    listed += [f"coalesce({sql}, 'nan'::double) as {name}" for name, sql in numbers.items()]
    if tagged:
        listed.append("group_id")
    return whole.scope.workspace.arrays(
        f"select {', '.join(listed)} from {whole.table} where {condition}"
    )


def _matrix(
    performances: Performances, algorithms: _Axis, instances: _Axis, cells: Cells
) -> Matrix:
    """Takes the columns out of `cells`, so that each is freed once it has its place."""
    where = (
        _positions(algorithms.ids)[cells.pop("algorithm")],
        _positions(instances.ids)[cells.pop("instance")],
    )

    def grid(name: str) -> Array:
        filled = np.zeros((len(algorithms.ids), len(instances.ids)), cells[name].dtype)
        filled[where] = cells.pop(name)
        return filled

    classes = grid("c")
    solved_by_class = np.array([False, *(each.solved for each in performances.criterion.classes)])
    solved = share = solved_by_class[classes]
    if performances.blended:
        share = grid("share")
        solved = share == 1
    return Matrix(
        algorithms.names,
        instances.names,
        grid("q"),
        grid("score"),
        solved,
        share,
        classes,
        grid("v"),
    )


def _positions(ids: list[int]) -> Array:
    positions = np.zeros(max(ids) + 1, np.int32)
    positions[ids] = np.arange(len(ids))
    return positions
