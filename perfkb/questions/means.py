"""Means in SQL that do not depend on the order of the rows, which DuckDB's threads change from run to run.

Each number is cut into three parts, on grids so coarse that all their sums are exact (Demmel and Nguyen, "Fast
Reproducible Floating-Point Summation", 2013). That is several times faster than sorting the rows.
"""

import math
from collections.abc import Iterable

from perfkb.expressions.sql import literal

_DIGITS, _PARTS, _TOP = 53, 3, 900


def steady_mean(column: str, rows: int, sizes: Iterable[float]) -> str:
    """The aggregate for up to so many `rows`, whose numbers range over the `sizes`."""
    exponents = [math.frexp(size)[1] for size in sizes if size] or [0]
    room = rows.bit_length() + 2
    top, width = max(exponents), _DIGITS - room
    if top - min(exponents) > _PARTS * width - _DIGITS or abs(top) > _TOP:
        return f"favg({column} order by {column})"
    sums, rest = [], column
    for number in range(_PARTS):
        shift = literal(math.ldexp(0.75, top + room - number * width))
        part = f"(({rest} + {shift}) - {shift})"
        sums.append(f"sum({part})")
        rest = f"({rest} - {part})"
    return f"({' + '.join(reversed(sums))}) / count({column})"
