"""Settles how a column's numbers are written, or refuses where that is ambiguous."""

import re
from fractions import Fraction
from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError
from perfkb.readers import vocabulary
from perfkb.readers.tables.numbers import CLOCK, OTHER_MARK, Evidence, Spelling, plain_number, scaled, written_number
from perfkb.readers.tables.units import BYTES, SECONDS, UNITS, Unit, split_unit

if TYPE_CHECKING:
    from perfkb.readers.tables.table import Table

_NAMES = {".": "point", ",": "comma"}
_BASES = {"s": "seconds", "bytes": "bytes"}


def number_sql(table: "Table", column: int, convert: bool) -> str:
    """SQL for the column's cells as numbers. With `convert`, times are in seconds and memory is in bytes."""
    contents, cell = table.survey.contents(column), f"c{column}"
    spellings = [kind.spelling for kind in contents.written if kind.spelling]
    mark, sizes = _decimal_mark(table, column, spellings), _sizes(table, column, spellings, convert)
    grouped_points = mark == "," and table.survey.plain(column).ambiguous
    if mark == "," and not grouped_points and all(re.fullmatch(r"-?\d*,\d+", k.example) for k in contents.written):
        cell = f"replace({cell}, ',', '.')"
    elif spellings or grouped_points:
        return written_number(cell, mark, spellings, sizes)
    sure = not contents.words and not contents.blanks
    return scaled(f"try_cast({cell} as double)" if sure else plain_number(cell), sizes.get("", Fraction(1)))


def _decimal_mark(table: "Table", column: int, spellings: list[Spelling]) -> str:
    if table.request.decimal:
        return table.request.decimal
    own, survey = Evidence.of(spellings), table.survey
    doubtful = {k.spelling.ambiguous: k.example for k in reversed(survey.contents(column).written) if k.spelling}
    if "," in doubtful:
        mark = own.decimal_mark(",") or (None if own.decimal else survey.evidence.decimal_mark(","))
        if mark is None or (mark == "," and survey.plain(column).decimal_point and "," not in own.decimal):
            raise _ambiguous(table, column, doubtful[","], ",")
        return mark
    commas = "," in own.decimal or "." in own.grouping
    if table.delimiter is None or not (commas or table.delimiter == ";" or _has_commas(survey.evidence)):
        return "," if commas and table.delimiter else "."
    plain = survey.plain(column)
    example = doubtful.get(".") or plain.ambiguous
    if example is None or plain.decimal_point or "." in own.decimal:
        return "," if commas and example is None else "."
    mark = own.decimal_mark(".") or survey.evidence.decimal_mark(".")
    # Without any comma, only a spreadsheet's way of writing 300 beside 1.200 casts doubt on the point.
    if mark is None and (commas or _has_commas(survey.evidence) or 0 < (plain.largest_whole or 0) < 1000):
        raise _ambiguous(table, column, example, ".")
    return mark or "."


def _has_commas(evidence: Evidence) -> bool:
    return "," in evidence.decimal or "." in evidence.grouping


def _ambiguous(table: "Table", column: int, cell: str, mark: str) -> PerfkbError:
    message = f"'{cell}' is ambiguous: its {_NAMES[mark]} may set off decimals or thousands"
    hint = f"Say --decimal {_NAMES[mark]} for decimals, or --decimal {_NAMES[OTHER_MARK[mark]]} for thousands."
    return table.error_at(column, cell, message, hint)


def _sizes(table: "Table", column: int, spellings: list[Spelling], convert: bool) -> dict[str, Fraction]:
    """What to multiply a number by, for each unit in the column; '' is a number without one."""
    name, contents = table.header[column], table.survey.contents(column)
    stated = split_unit(name, bracketed=not vocabulary.has_kind(name))[1]
    examples = {kind.spelling.unit: kind.example for kind in reversed(contents.written) if kind.spelling}
    bare = examples.pop("", None) is not None or contents.plain > 0
    units = {word: SECONDS if word == CLOCK else UNITS.get(word, Unit(word, Fraction(1))) for word in examples}
    header = UNITS[stated.lower()] if stated else None
    target = SECONDS if vocabulary.is_time(name) else BYTES if vocabulary.key(name) in vocabulary.MEMORY else None
    if header is None and not units:
        return {}
    first = header or next(iter(units.values()))
    base = (target if convert and target and first.base != "%" else first).base
    if header and header.base != base:
        raise PerfkbError(f"the unit of the column '{name}' does not fit its name", place=table.name)
    for word, unit in units.items():
        if unit.base != base or (target == SECONDS and convert and unit.base != "s"):
            raise table.error_at(column, examples[word], f"the unit of '{examples[word]}' does not fit this column")
        if bare and header is None and unit not in (SECONDS, BYTES):
            message = f"'{examples[word]}' has a unit, but other numbers in this column have none"
            raise table.error_at(column, examples[word], message, "Give each a unit, or name one in the header.")
    if header and not (convert and target):
        result = header.size
    elif len(set(units.values())) == 1 and not (convert and (target or base == "s")):
        result = first.size
    else:
        result = Fraction(1)
    sizes = {word: unit.size / result for word, unit in units.items()} | {"": (header.size if header else 1) / result}
    if any(size != 1 for word, size in sizes.items() if word or bare):
        table.note(f"the column '{name}' is converted to {stated if result != 1 else _BASES[base]}.")
    elif units and first != SECONDS:
        table.note(
            f"the column '{name}' holds the numbers without their unit, as in '{next(iter(examples.values()))}'."
        )
    return sizes
