"""Numbers that scripts write in the place of a value, such as -1 for "no solution"."""

import re
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import one_of
from perfkb.readers.request import MEASURES, VERDICTS
from perfkb.readers.tables.cells.numbers import may_be_infinity_sql, plain_value
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.roles import Roles, having

_MAX_MARKS = 3
"""So many negative times may each mark a kind of failure."""
_NEGATIVE_MARK = re.compile(r"-(1|99+)(\.0*)?")
_INFINITY = re.compile(
    r"(?i)-?((214748364[78]|429496729[56]|9{6,})(\.0*)?|922337203685477\d{4}|184467440737095\d{5}"
    r"|(1(\.0*)?|9\.22337\d*|3\.4028\d*|1\.79769\d*)e\+?(1[89]|[2-9]\d|\d{3}))"
)
"""The limits of machine numbers, and the round numbers that solvers use for infinity."""


class Mark(NamedTuple):
    """A number as it is written, and SQL for the rows that have it."""

    word: str
    condition: str


def marks_of(table: Table, roles: Roles, column: int) -> list[Mark]:
    """Return the marks in a measure's column, but for those that the user has called solved."""
    is_time = roles[column].kind == "time"
    words: list[str] = []
    if not table.is_ordinary(column):
        words = _negative_times(table, column) if is_time else _outliers(table, column)
    if is_time or column == having(roles, *MEASURES)[0]:
        for word in table.request.statuses:
            value = plain_value(word)
            is_zero = value == 0 and not having(roles, *VERDICTS)  # beside verdicts, 0 is a code
            if value is not None and (value < 0 or is_zero):
                words = [word, *words]

    marks: dict[float, Mark] = {}
    stated = {plain_value(word): word for word in table.request.statuses}
    for value, word in ((float(word), word) for word in words):
        outcome = table.outcome(stated.get(value, word))
        if outcome is None or outcome.status != "solved" or (is_time and value < 0):
            number = table.number(column)
            if value < 0 and not table.is_ordinary(column):  # it may have a unit
                number = f"try_cast(split_part(c{column}, ' ', 1) as double)"
            condition = one_of(number, [value])
            marks[value] = Mark(stated.get(value, word), condition)
    return list(marks.values())


def _negative_times(table: Table, column: int) -> list[str]:
    """Return them without a unit, which `-1 ms` has only from its column."""
    cell = f"c{column}"
    is_negative = f"prefix({cell}, '-') and regexp_matches({cell}, '^-[0.,]*[1-9]')"
    cells = table.cells_where(column, is_negative, _MAX_MARKS + 1)
    numbers = [cell.partition(" ")[0] for cell in cells]
    if len(cells) > _MAX_MARKS or None in map(plain_value, numbers):
        raise PerfkbError("a time cannot be negative", place=table.place_of(column, cells[0]))
    return numbers


def _outliers(table: Table, column: int) -> list[str]:
    """Return the numbers that stand for infinity, and one such as -1 if no other is negative."""
    cell = f"c{column}"
    negative = table.cells_where(column, f"prefix({cell}, '-') and {cell} != '-'", _MAX_MARKS)
    are_marks = all(_NEGATIVE_MARK.fullmatch(word) for word in negative)
    is_large = may_be_infinity_sql(f"abs({table.number(column)})")
    is_extreme = f"if({is_large}, regexp_full_match({cell}, '{_INFINITY.pattern}'), false)"
    extremes = table.cells_where(column, is_extreme, _MAX_MARKS)
    return [*negative, *extremes] if are_marks else extremes
