"""Numbers and other values as text."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from perfkb.names import spell_number

TIME_UNITS = {"s": 1.0, "ms": 1e3, "µs": 1e6, "ns": 1e9}
"""How many of each make a second."""
_USUAL_DECIMALS = 3
_MOST_DECIMALS = 6
_BRIEF_DIGITS = 5
_FEW = 0.25
"""Such a share of tiny numbers does not give a whole column exponents."""
_LARGEST_FIXED = 1e15
"""From here on, a float has no decimals to show, and gets an exponent."""
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Escape the characters that could steer a terminal."""
    return text if text.isprintable() else _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


@dataclass(eq=False, repr=False)
class Notation:
    """Spells numbers. One that is too small for the `decimals` reads as `<0.01`.

    One below `least_fixed` gets an exponent of its own instead.
    """

    decimals: int
    has_exponents: bool = False
    least_fixed: float = 0

    def __call__(self, number: Any) -> str:
        decimals = self.decimals
        if number and (self.has_exponents or abs(number) < self.least_fixed):
            return f"{float(number):.{decimals}e}"
        if self.has_exponents or (isinstance(number, int) and not decimals):
            return str(int(number))
        if number and not round(number, decimals):
            return f"{'<' if number > 0 else '>-'}{10.0**-decimals:.{decimals}f}"
        return f"{number or 0:.{decimals}f}"


def number_format(
    numbers: Sequence[Any], digits: int | None = None, by_group: bool = False
) -> Notation:
    """Return one notation for all the numbers, in which none but 0 reads as zero.

    That is the fewest decimals that leave each two digits, or else an exponent for all. With a
    count of `digits`, or where only few are tiny, one may be too small to show. A table
    `by_group` is wide and is read along its rows, each at its own scale. So there large numbers
    get fewer decimals, and the few tiny ones get exponents.
    """
    sizes = [abs(number) for number in numbers if number and math.isfinite(number)]
    decimals = _decimals(sizes)
    while by_group and decimals > 1 and min(sizes) >= 10 ** (_BRIEF_DIGITS - decimals):
        decimals -= 1
    are_counts = all(isinstance(size, int) for size in sizes)
    exponents = Notation(_USUAL_DECIMALS if digits is None else digits, has_exponents=True)
    if max(sizes, default=0) >= _LARGEST_FIXED and not are_counts:
        return exponents
    if digits is not None:
        return Notation(digits if decimals else 0)
    for enough in range(decimals, _MOST_DECIMALS + 1):
        if _keep_digits(sizes, enough):
            return Notation(enough)
    tiny = sum(not _keep_digits([size], _USUAL_DECIMALS) for size in sizes)
    if max(sizes) < 1 or tiny > _FEW * len(sizes):
        return exponents
    return Notation(_USUAL_DECIMALS, least_fixed=10.0 ** (1 - _USUAL_DECIMALS) if by_group else 0)


def _keep_digits(sizes: Sequence[Any], decimals: int) -> bool:
    least = 10.0 ** (1 - decimals)
    return all(size >= least or round(size, decimals) == size for size in sizes)


def _decimals(sizes: Sequence[Any]) -> int:
    """Return 0 for whole numbers, and else three, or more for small ones."""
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
    """Spell one value by itself, with at `most` so many items of a list."""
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
            return ", ".join(f"{cell_text(key)}={setting_text(value[key])}" for key in value)
        case list() | tuple():
            more = f" and {len(value) - most} more" if most and len(value) > most else ""
            return ", ".join(map(cell_text, value[:most])) + more
    return printable(str(value))


def four_digits(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.4g}"


def solved_text(count: float) -> str:
    """Spell a count of instances, in which a partly solved one counts by its share."""
    return f"{round(count, 2):,}".removesuffix(".0")


def setting_text(value: Any) -> str:
    """An option's value is never rounded: the rounded one is another setting."""
    return spell_number(value) if isinstance(value, float) else cell_text(value)


def cell_texts(values: list[Any], spell: Callable[[Any], str], most: int | None) -> list[str]:
    """Spell a column, whose numbers have one notation."""
    numeric = _numeric_types(values)
    return [spell(cell) if type(cell) in numeric else cell_text(cell, most) for cell in values]


def numbers_in(values: Sequence[Any]) -> list[Any]:
    numeric = _numeric_types(values)
    return [value for value in values if type(value) in numeric]


def _numeric_types(values: Sequence[Any]) -> set[type]:
    # One test for each type is much faster than one for each value.
    examples = {type(value): value for value in values}
    return {kind for kind, example in examples.items() if is_number(example)}
