"""Performances as arrays, for the questions that need numerics."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from perfkb.analysis.arrays import Array as Array
from perfkb.analysis.arrays import blocks
from perfkb.basis import changed
from perfkb.questions.clauses import Clauses
from perfkb.questions.judged_runs import SHARE_DIGITS
from perfkb.questions.per_group import Nothing, PerGroup, mapped
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Performances

MOST_CELLS = 4_000_000
"""So many performances are fetched at once, unless a question needs more of them together."""

T = TypeVar("T")
Order = Literal["id", "name"]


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


def solved_count(shares: Array) -> float:
    """How many instances are solved, given each one's `solved_share`. A whole number is an int."""
    count = round(float(shares.sum()), SHARE_DIGITS)
    return int(count) if count.is_integer() else count


def matrix_of(performances: Performances, order: Order = "id") -> Matrix:
    """The arrays of a group's performances. A missing run has the class 0.

    In the `order` "name", they do not depend on how the runs came in.
    """
    if performances.matrix and order == "name":
        return performances.matrix
    return matrices(performances.whole, [performances.group], order)[0]


def matrix_blocks(performances: Performances) -> Iterator[Matrix]:
    """The matrix in the order of names, some instances at a time, for a sum over instances."""
    basis = performances.basis
    if basis.instances * basis.algorithms <= MOST_CELLS:
        yield matrix_of(performances, "name")
        return
    for block in blocks(basis.instances, basis.algorithms, MOST_CELLS):
        yield from matrices(performances.whole, [performances.group], "name", block)


def with_matrices(
    clauses: Clauses,
    function: Callable[..., T],
    groups: PerGroup[Performances],
    *more: PerGroup[Any],
) -> PerGroup[T]:
    """The function of each group's performances, whose matrices are fetched many at a time."""
    in_turn = _fetched([own for own in groups.values() if not isinstance(own, Nothing)])
    return mapped(clauses, lambda _, *rest: function(next(in_turn), *rest), groups, *more)


def _fetched(groups: Sequence[Performances]) -> Iterator[Performances]:
    batches: list[list[Performances]] = []
    room = 0
    for performances in groups:
        cells = performances.whole.groups.cells(performances.group)
        if cells > room:
            batches.append([])
            room = MOST_CELLS
        batches[-1].append(performances)
        room -= cells
    for batch in batches:
        if len(batch) == 1:
            yield from batch
            continue
        fetched = matrices(batch[0].whole, [performances.group for performances in batch], "name")
        for performances, matrix in zip(batch, fetched, strict=True):
            yield changed(performances, matrix=matrix)


def matrices(
    whole: PerformanceTable, groups: Sequence[int], order: Order, instances: slice = slice(None)
) -> list[Matrix]:
    """Those of the groups, from one query. Each has only these of its `instances`."""
    workspace = whole.groups.workspace
    wanted = workspace.stage_columns(
        {"group_id": ("integer", groups), "slot": ("integer", range(len(groups)))}
    )
    rows, row_names = _axis(whole, "algorithm", wanted, order, slice(None))
    columns, column_names = _axis(whole, "instance", wanted, order, instances)
    widths = np.array([len(names) for names in column_names])
    ends = np.cumsum(widths * [len(names) for names in row_names])
    starts = np.concatenate([[0], ends[:-1]])

    numbers = {"q": whole.columns.q, "score": whole.columns.score, "v": "value"}
    if whole.blended:
        numbers["share"] = whole.columns.solved_share
    listed = ", ".join(f"coalesce({sql}, 'nan'::double) as {name}" for name, sql in numbers.items())
    cells = workspace.arrays(
        f"""select a.slot, a.place as y, i.place as x, class::tinyint as c, {listed}
        from {whole.table} t
        join {rows} a on a.group_id = t.group_id and a.id = t.algorithm
        join {columns} i on i.group_id = t.group_id and i.id = t.instance"""
    )
    slots = cells.pop("slot")
    places = starts[slots] + cells.pop("y") * widths[slots] + cells.pop("x")

    def in_place(name: str) -> Array:
        """Takes the column out of `cells`, so that each is freed once it has its place."""
        filled = np.zeros(ends[-1], cells[name].dtype)
        filled[places] = cells.pop(name)
        return filled

    classes = in_place("c")
    solved = share = np.array([False, *(kind.solved for kind in whole.criterion.classes)])[classes]
    if whole.blended:
        share = in_place("share")
        solved = share == 1
    arrays = (in_place("q"), in_place("score"), solved, share, classes, in_place("v"))
    return [
        Matrix(
            algorithms, names, *(array[start:end].reshape(len(algorithms), -1) for array in arrays)
        )
        for algorithms, names, start, end in zip(
            row_names, column_names, starts.tolist(), ends.tolist(), strict=True
        )
    ]


def _axis(
    whole: PerformanceTable, owner: str, wanted: str, order: Order, part: slice
) -> tuple[str, list[list[str]]]:
    """A table with the `place` of each instance or algorithm in its group, and their names."""
    workspace, first = whole.groups.workspace, part.start or 0
    table = workspace.stage(
        f"""select group_id, slot, id, name,
            (row_number() over (partition by group_id order by {order}) - {first + 1})::int as place
        from (select group_id, id, name from {whole.groups.rows(owner)})
        join {wanted} using (group_id)
        qualify place >= 0 {f"and place < {part.stop - first}" if part.stop else ""}"""
    )
    names = f"select list(name order by place) from {table} group by slot order by slot"
    return table, workspace.column(names)
