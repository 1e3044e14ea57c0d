"""The columns that name the instance in a table of configurations: labels such as `revision`, or a one-hot group."""

from typing import NamedTuple

from perfkb.expressions.sql import literal
from perfkb.readers import vocabulary
from perfkb.readers.request import Request
from perfkb.readers.rows import joined
from perfkb.readers.tables.table import Table


class Workloads(NamedTuple):
    """`name` is SQL for the instance, and `member` for the group's column that is on. `described` are attributes."""

    columns: list[int]
    name: str
    member: str | None
    described: list[int]


def workloads_of(table: Table, request: Request) -> Workloads:
    named = [*map(table.named, request.instances), *table.having("instance")]
    group = _one_hot_group(table, named)
    usual = (table.find([name]) for name in ("instance", "benchmark", "problem", *vocabulary.WORKLOAD))
    labels = list(dict.fromkeys(column for column in (*named, *usual) if column is not None and column not in group))
    cases = " ".join(f"when {table.number(n)} = 1 then {literal(table.header[n])}" for n in group[1:])
    member = f"(case {cases} end)" if group else None
    parts = ([member] if member else []) + ([joined(table, labels)] if labels or not group else [])
    alone = len(labels) == 1 and not group and vocabulary.normal(table.header[labels[0]]) == "instance"
    return Workloads([*labels, *group], " || '/' || ".join(parts), member, [] if alone else labels)


def _one_hot_group(table: Table, named: list[int]) -> list[int]:
    """The group starts with its parent column, or with its first member again where it has none."""
    group = [column for column in named if _is_binary(table, column)]
    if len(group) == 1 and _sum_is(table, group, "min") == 1:
        members = range(group[0] + 1, len(table.header))
        ends = (end for end in members if _sum_is(table, list(range(members.start, end + 1)), "min"))
        group += range(members.start, next(ends, group[0]) + 1)
        return group if len(group) > 2 and _is_one_hot(table, group[1:]) else []
    if len(group) > 2 and _is_one_hot(table, group[1:]):
        return group
    return [group[0], *group] if len(group) > 1 and _is_one_hot(table, group) else []


def _is_binary(table: Table, column: int) -> bool:
    return table.is_numeric(column) and {value for (value,) in table.select(f"distinct {table.number(column)}")} <= {
        0,
        1,
    }


def _sum_is(table: Table, columns: list[int], extreme: str) -> float | None:
    total: float | None = table.select(f"{extreme}(list_sum([{', '.join(map(table.number, columns))}]))")[0][0]
    return total


def _is_one_hot(table: Table, columns: list[int]) -> bool:
    return _sum_is(table, columns, "min") == 1 == _sum_is(table, columns, "max")
