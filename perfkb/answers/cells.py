"""An answer's cells as text. Terminals, Markdown, LaTeX and HTML all show the same digits."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from perfkb.names import spell_number

LISTED = 12
"""How many items of a list a table on a screen shows."""
_USUAL_DECIMALS = 3
_MOST_DECIMALS = 6
_LARGEST_FIXED = 1e15
"""From here on, a float has no decimals to show, and gets an exponent."""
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
    """One count of decimals for all the numbers.

    A number that would keep fewer than two digits that way has an exponent, so nothing is rounded
    to zero. Where many do and none is large, all have one.
    """
    sizes = [abs(number) for number in numbers if number and math.isfinite(number)]
    decimals = _decimals(sizes)
    least = 10.0 ** (1 - decimals) if decimals else 0
    too_small = sum(size < least and round(size, decimals) != size for size in sizes)
    all_exponents = too_small > len(sizes) / 4 and max(sizes) < 10

    def spelled(number: Any) -> str:
        if isinstance(number, int) and not decimals:
            return str(number)
        if not number:
            return f"{0:.{decimals}f}"
        keeps_digits = abs(number) >= least or round(number, decimals) == number
        if keeps_digits and abs(number) < _LARGEST_FIXED and not all_exponents:
            return f"{number:.{decimals}f}"
        return f"{float(number):.3e}"

    return spelled


def _decimals(sizes: Sequence[Any]) -> int:
    """None for whole numbers; else three, or more for small ones."""
    if not any(size % 1 for size in sizes):
        return 0
    largest_power = math.floor(math.log10(max(sizes)))
    smallest_power = math.floor(math.log10(min(sizes)))
    if largest_power >= 3:
        return _USUAL_DECIMALS
    # Four significant digits of the largest and three of the smallest, less trailing zeros.
    decimals = min(max(_USUAL_DECIMALS, 3 - largest_power, 2 - smallest_power), _MOST_DECIMALS)
    while decimals > _USUAL_DECIMALS and all(round(size, decimals - 1) == size for size in sizes):
        decimals -= 1
    return decimals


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
    return [_text_column(name, [row[name] for row in rows], most, exact) for name in names]


def _text_column(name: str, values: list[Any], most: int | None, exact: bool) -> TextColumn:
    # One test for each type is much faster than one for each value.
    examples = {type(value): value for value in values}
    numeric = {kind for kind, example in examples.items() if is_number(example)}
    numbers = [value for value in values if type(value) in numeric]
    spelled = _setting if exact else number_format(numbers)
    cells = [spelled(each) if type(each) in numeric else cell_text(each, most) for each in values]
    return TextColumn(printable(name), bool(numeric), cells)
