"""Keeps rounding out of answers: what counts as a tie, and sums that are the same every time.

DuckDB's threads add up rows in another order from run to run. So each number is cut into three
parts, on grids so coarse that all their sums are exact (Demmel and Nguyen, "Fast Reproducible
Floating-Point Summation", 2013). That is several times faster than sorting the rows.
"""

import math
from collections.abc import Iterable

from perfkb.expressions.sql import literal

TIE = 1e-13
"""Numbers this close, relative to the size of what they were added up from, are equal."""

_DIGITS = 53
"""The binary digits of a double."""
_PARTS = 3
_LARGEST_EXPONENT = 900
_SHIFT = 0.75
"""Adding this share of a power of two rounds a number of either sign to that power's grid."""


def steady_sum(column: str, rows: int, sizes: Iterable[float]) -> str:
    """The SQL aggregate for up to so many `rows`, whose numbers range over the `sizes`."""
    exponents = [math.frexp(size)[1] for size in sizes if size] or [0]
    room = rows.bit_length() + 2
    top, width = max(exponents), _DIGITS - room
    if top - min(exponents) > _PARTS * width - _DIGITS or abs(top) > _LARGEST_EXPONENT:
        return f"fsum({column} order by {column})"
    sums, rest = [], column
    for number in range(_PARTS):
        shift = literal(math.ldexp(_SHIFT, top + room - number * width))
        part = f"(({rest} + {shift}) - {shift})"
        sums.append(f"sum({part})")
        rest = f"({rest} - {part})"
    return f"({' + '.join(reversed(sums))})"


def steady_mean(column: str, rows: int, sizes: Iterable[float]) -> str:
    return f"{steady_sum(column, rows, sizes)} / count({column})"
