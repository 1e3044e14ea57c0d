"""A column's cells as numbers. The database casts the plain ones, and looks up the few others."""

import re
from fractions import Fraction

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import literal
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt, as_role
from perfkb.readers.tables.cells.numbers import (
    AMBIGUOUS_POINT,
    OTHER_MARK,
    SIXTIETHS,
    Evidence,
    Spelling,
    plain_sql,
    plain_value,
    spelling_of,
)
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.cells.units import SECONDS, Unit, spelled_base, unit_of

_MARKS = {".": "point", ",": "comma"}


def odd_cells(table: Table, column: int) -> dict[str, int]:
    """The cells that are no plain numbers, under the column's decimal mark."""
    return table.odd_cells(column, _has_commas(table, column))


def spellings(table: Table, column: int) -> dict[str, Spelling]:
    """The cells that are numbers, but not plain ones.

    An unknown unit counts only if every number has it.
    """
    odd = odd_cells(table, column)
    found = {cell: spelling for cell in odd if (spelling := spelling_of(cell))}
    if _has_plain_number(table, column) or len({spelling.unit for spelling in found.values()}) > 1:
        return {cell: spelling for cell, spelling in found.items() if not spelling.foreign}
    return found


def _has_plain_number(table: Table, column: int) -> bool:
    return any(plain_value(cell) is not None for cell in table.first_cells(column))


def words(table: Table, column: int) -> list[str]:
    """The distinct cells that are neither numbers nor stand for a blank, in the file's order."""
    odd, numbers = odd_cells(table, column), spellings(table, column)
    others = (cell for cell in odd if cell not in numbers)
    return [
        cell for cell in others if cell in table.request.statuses or not vocabulary.is_blank(cell)
    ]


def require_numbers(table: Table, column: int) -> None:
    if found := words(table, column):
        raise PerfkbError(f"'{found[0]}' is not a number", place=table.place_of(column, found[0]))


def number_sql(table: Table, column: int, base: Unit | None = None, unit: str | None = None) -> str:
    """SQL for the cells as numbers; null for one that is none.

    With a `base`, they are converted to it, and those without a unit of their own have the given
    `unit`.
    """
    return table.remembered((column, base, unit), lambda: _number_sql(table, column, base, unit))


def _number_sql(table: Table, column: int, base: Unit | None, unit: str | None) -> str:
    cell = f"c{column}"
    commas = _has_commas(table, column)
    written = spellings(table, column)
    grouping = _grouping_marks(table, column, written)
    sizes = _sizes(table, column, written, base, unit)
    text = f"replace({cell}, ',', '.')" if commas else cell
    if "." in grouping:
        is_grouped = f"regexp_full_match({cell}, {literal(AMBIGUOUS_POINT)})"
        text = f"if({is_grouped}, replace({cell}, '.', ''), {text})"
    number = table.number(column) if text == cell else f"try_cast({text} as double)"
    if any(map(_may_fool_cast, table.odd_cells(column, commas))):
        number = f"if({plain_sql(text)}, {number}, null)"
    number = scaled(number, sizes[""])
    if not written:
        return number
    if noted := next((cell for cell, spelling in written.items() if spelling.deviation), None):
        table.note(f"of a cell such as '{noted}', the first number is read.")
    values = [spelling.value(grouping, sizes[spelling.unit]) for spelling in written.values()]
    lookup = table.workspace.stage_columns(
        {"written": ("text", written), "meant": ("double", values)}
    )
    return f"coalesce((select meant from {lookup} where written = {cell}), {number})"


def _may_fool_cast(cell: str) -> bool:
    """DuckDB's cast also takes cells such as `1_000` and `inf`."""
    return "_" in cell or cell[-1].isalpha() or "e" in cell.lower()


def scaled(number: str, size: Fraction) -> str:
    """Dividing by 1000 gives the double that the user would have typed, unlike a factor 0.001."""
    return number if size == 1 else f"({number} * {size.numerator} / {size.denominator})"


def _has_commas(table: Table, column: int) -> bool:
    """Whether it is plain from the start that a single comma sets off decimals."""
    if table.request.decimal:
        return table.request.decimal == ","
    if table.evidence.groups(",") is not False:
        return False
    return Evidence.of(table.first_cells(column)).groups(",") is False


def _grouping_marks(table: Table, column: int, written: dict[str, Spelling]) -> set[str]:
    """The marks that set off thousands in a cell such as 1,234, by the column or else the table."""
    if table.request.decimal:
        return {OTHER_MARK[table.request.decimal]}
    first, whole = table.first_cells(column), table.evidence
    own = Evidence.of([*first, *written])
    examples = {
        spelling.ambiguous: cell
        for cell, spelling in reversed(written.items())
        if spelling.ambiguous
    }
    if example := next((cell for cell in first if re.fullmatch(AMBIGUOUS_POINT, cell)), None):
        examples["."] = example
    grouping = set()
    for mark, example in examples.items():
        groups = own.groups(mark)
        if groups is None and mark == "." and table.delimiter is None:
            groups = False
        elif groups is None and (mark == "." or not own.decimal):
            groups = whole.groups(mark)
        if groups is None and mark == "," and not own.decimal and whole.decimal == {"."}:
            groups = True
        if groups is None:
            has_commas = mark == "," or own.decimal_commas or whole.decimal_commas
            if has_commas or _looks_like_thousands(table, column):
                raise _ambiguity(table, column, mark, example)
        if groups:
            grouping.add(mark)
    return grouping


def _looks_like_thousands(table: Table, column: int) -> bool:
    """Whether a spreadsheet may have written 300 beside 1.200, which casts doubt on the point."""
    cells = table.first_cells(column)
    whole_numbers = [int(cell) for cell in cells if re.fullmatch(r"[0-9]{1,9}", cell)]
    return table.delimiter == ";" and 0 < max(whole_numbers, default=0) < 1000


def _ambiguity(table: Table, column: int, mark: str, example: str) -> Doubt:
    cost_of_decimals = 0.0 if table.delimiter == ";" else 1.0
    choices = [
        Choice(f"'{example}' has decimals", {"decimal": _MARKS[mark]}, cost_of_decimals),
        Choice(f"'{example}' has thousands", {"decimal": _MARKS[OTHER_MARK[mark]]}, 0.5),
    ]
    message = f"'{example}' is ambiguous: its {_MARKS[mark]} may set off decimals or thousands"
    return Doubt(message, choices, table.place_of(column, example))


def _sizes(
    table: Table, column: int, written: dict[str, Spelling], base: Unit | None, stated: str | None
) -> dict[str, Fraction]:
    """What to multiply a number by, for each unit in the column; '' is a number without one."""
    name = table.header[column]
    usual = unit_of(stated)
    examples = {spelling.unit: cell for cell, spelling in reversed(written.items())}
    bare = examples.pop("", None) or _has_plain_number(table, column)
    if (example := examples.pop(SIXTIETHS, None)) and base == SECONDS and not usual:
        ways = {"s": "minutes and seconds", "min": "hours and minutes"}
        choices = [as_role([name], f"time ({unit})", meaning) for unit, meaning in ways.items()]
        raise Doubt(
            f"'{example}' may be hours or minutes", choices, table.place_of(column, example)
        )
    units = {word: unit_of(word) or Unit(word, Fraction(1)) for word in examples}
    kind = (base or usual or next(iter(units.values()), SECONDS)).base
    if usual and usual.base != kind:
        raise PerfkbError(
            f"the unit of the column '{name}' does not fit its name", place=table.name
        )
    for word, unit in units.items():
        place = table.place_of(column, examples[word])
        if unit.base != kind:
            raise PerfkbError(
                f"the unit of '{examples[word]}' does not fit this column", place=place
            )
        if bare and not usual and unit.size != 1:
            choices = [
                as_role([name], f"time ({meant})", f"they are in {meant}") for meant in (word, "s")
            ]
            message = f"'{examples[word]}' has a unit, but other numbers in this column have none"
            raise Doubt(message, choices if base == SECONDS else [], place)
    result = Fraction(1)
    if base is None and (usual or (len(set(units.values())) == 1 and kind != "s")):
        result = (usual or next(iter(units.values()))).size
    sizes = {word: unit.size / result for word, unit in units.items()}
    sizes[""] = sizes[SIXTIETHS] = usual.size / result if usual else Fraction(1)
    if any(size != 1 for size in sizes.values()):
        table.note(
            f"the column '{name}' is converted to {stated if result != 1 else spelled_base(kind)}."
        )
    return sizes
