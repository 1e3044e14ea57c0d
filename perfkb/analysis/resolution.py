"""How coarse a clock may be. Equal readings of a coarse one do not show equal times."""

import numpy as np

from perfkb.analysis.arrays import Array, size_of
from perfkb.expressions.rounding import TIE

_WINDOWS_TICK = 0.016
"""In seconds. It is printed rounded, so its readings have no common divisor."""
_GNU_TIME_TICK = 0.01
_MOST_DIGITS = 9
_WHOLE_TOLERANCE = TIE / 100


def tick(values: Array, gaps: Array) -> float:
    """The coarsest resolution that fits the values, and the `gaps` that were seen between them."""
    if not values.any():
        return 0
    digit = _last_digit(values)
    gaps = np.abs(gaps)
    gaps = gaps[gaps > TIE * size_of(values)]
    if not len(gaps):
        # One value is a multiple of too much.
        return min(digit or 0, _GNU_TIME_TICK)
    if digit is None:
        return float(min(gaps.min(), np.abs(values[values != 0]).min()))
    divisor = digit * int(np.gcd.reduce(np.round(values / digit).astype(np.int64)))
    return max(divisor, min(float(gaps.min()), _WINDOWS_TICK))


def _last_digit(values: Array) -> float | None:
    """The largest of 1, 0.1, 0.01, ... that divides all values, if they are short decimals."""
    size = size_of(values)
    for decimals in range(_MOST_DIGITS + 1):
        scaled = values * 10.0**decimals
        if size * 10.0**decimals > 1 / TIE:
            break
        whole = np.round(scaled)
        if (np.abs(scaled - whole) <= _WHOLE_TOLERANCE * np.abs(whole)).all():
            return 10.0**-decimals
    return None
