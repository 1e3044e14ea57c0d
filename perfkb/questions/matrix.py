"""Performances as arrays, for the questions that need numerics."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array as Array
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Performances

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


def matrix_of(performances: Performances) -> Matrix:
    """Return a group's arrays in the order of import. A missing run has the class 0."""
    return matrices(performances.whole, [[performances.group]], "id")[0]


def matrices(
    whole: PerformanceTable,
    stacks: Sequence[Sequence[int]],
    order: Order = "name",
    instances: slice = slice(None),
) -> list[Matrix]:
    """Fetch a matrix for each list of groups, with only these of its `instances`.

    The groups of a list have the same algorithms, and their instances follow each other.
    """
    workspace = whole.groups.workspace
    rows, row_names = _axis(whole, "algorithm", [stack[:1] for stack in stacks], order, slice(None))
    columns, column_names = _axis(whole, "instance", stacks, order, instances)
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
        join {columns} i on i.group_id = t.group_id and i.id = t.instance
        join {rows} a on a.slot = i.slot and a.id = t.algorithm"""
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
    whole: PerformanceTable, owner: str, stacks: Sequence[Sequence[int]], order: Order, part: slice
) -> tuple[str, list[list[str]]]:
    """Return a table with each instance's or algorithm's `place` in its matrix, and their names."""
    workspace, first = whole.groups.workspace, part.start or 0
    slots = {group: slot for slot, groups in enumerate(stacks) for group in groups}
    wanted = workspace.stage_columns(
        {"group_id": ("integer", slots), "slot": ("integer", slots.values())}
    )
    place = f"row_number() over (partition by slot order by group_id, {order}) - {first + 1}"
    table = workspace.stage(
        f"""select group_id, slot, id, name, ({place})::int as place
        from (select group_id, id, name from {whole.groups.rows(owner)})
        join {wanted} using (group_id)
        qualify place >= 0 {f"and place < {part.stop - first}" if part.stop else ""}"""
    )
    names = f"select list(name order by place) from {table} group by slot order by slot"
    return table, workspace.column(names)
