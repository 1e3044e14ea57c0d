"""An answer's cells as text for people. Terminals, Markdown, LaTeX and HTML all show the same digits."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from perfkb.names import spell_number

LISTED = 12
"""How many items of a list a table on a screen shows."""
_MOST_DECIMALS = 6
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class TextColumn(NamedTuple):
    name: str
    numeric: bool
    cells: list[str]


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return text if text.isprintable() else _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def number_format(numbers: Sequence[Any]) -> Callable[[Any], str]:
    """One count of decimals for all the numbers: none for whole ones, else three, or more for small ones.

    A number that would keep fewer than two digits that way has an exponent, so nothing is rounded to zero. Where
    many do and none is large, all have one.
    """
    sizes = [abs(number) for number in numbers if number and math.isfinite(number)]
    decimals = 0
    if any(size % 1 for size in sizes):
        first = [math.floor(math.log10(size)) for size in (max(sizes), min(sizes))]
        decimals = min(max(3, 3 - first[0], 2 - first[1]), _MOST_DECIMALS if first[0] < 3 else 3)
        while decimals > 3 and all(round(size, decimals - 1) == size for size in sizes):
            decimals -= 1
    least = 10.0 ** (1 - decimals) if decimals else 0
    if (
        sum(size < least and round(size, decimals) != size for size in sizes) > len(sizes) / 4
        and max(sizes) < 10
    ):
        least = math.inf

    def spelled(number: Any) -> str:
        if isinstance(number, int) and not decimals:
            return str(number)
        if not number:
            return f"{0:.{decimals}f}"
        fixed = abs(number) < 1e15 and (
            abs(number) >= least or (least < 1 and round(number, decimals) == number)
        )
        return f"{number:.{decimals}f}" if fixed else f"{float(number):.3e}"

    return spelled


def cell_text(value: Any, most: int | None = None) -> str:
    """One value by itself, with at `most` so many items of a list."""
    match value:
        case str():
            return printable(value)
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float() | Decimal():
            return number_format([value])(value)
        case dict():
            return ", ".join(f"{cell_text(key)}={_setting(each)}" for key, each in value.items())
        case list() | tuple():
            more = f" and {len(value) - most} more" if most and len(value) > most else ""
            return ", ".join(map(cell_text, value[:most])) + more
    return printable(str(value))


def _setting(value: Any) -> str:
    """An option's value is never rounded: the rounded one is another setting."""
    return spell_number(value) if isinstance(value, float) else cell_text(value)


def text_columns(
    names: Sequence[str],
    rows: Sequence[dict[str, Any]],
    most: int | None = None,
    exact: bool = False,
) -> list[TextColumn]:
    columns = []
    for name in names:
        values = [row[name] for row in rows]
        kinds = {
            type(value)
            for value in {type(value): value for value in values}.values()
            if is_number(value)
        }
        spelled = (
            _setting
            if exact
            else number_format([value for value in values if type(value) in kinds])
        )
        cells = [
            spelled(value) if type(value) in kinds else cell_text(value, most) for value in values
        ]
        columns.append(TextColumn(printable(name), bool(kinds), cells))
    return columns
