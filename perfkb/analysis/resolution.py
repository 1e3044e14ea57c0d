"""How coarse a clock may be. Equal readings of a coarse one do not show equal times."""

import numpy as np

from perfkb.analysis.arrays import Array, size_of
from perfkb.expressions.rounding import TIE

_WINDOWS_TICK = 0.016
"""In seconds. It is printed rounded, so its readings have no common divisor."""
_GNU_TIME_TICK = 0.01
_MAX_DIGITS = 9
_WHOLE_TOLERANCE = TIE / 100


def tick(values: Array, gaps: Array) -> Array:
    """Return the coarsest resolution that fits the values and the `gaps` seen between them.

    Both lie along the last axis.
    """
    size, gaps = size_of(values), np.abs(gaps)
    least_gap = gaps.min(axis=-1, where=gaps > TIE * size[..., None], initial=np.inf)
    least_value = np.abs(values).min(axis=-1, where=values != 0, initial=np.inf)
    digit = _last_digit(values, size)
    multiples = np.round(values / np.where(digit, digit, np.inf)[..., None]).astype(np.int64)
    divisor = digit * np.gcd.reduce(multiples, axis=-1)
    resolution = np.where(
        digit,
        np.maximum(divisor, least_gap.clip(max=_WINDOWS_TICK)),
        least_gap.clip(max=least_value),
    )
    # Without any gap there is one value, which is a multiple of too much.
    of_one_value = digit.clip(max=_GNU_TIME_TICK) * (size > 0)
    return np.asarray(np.where(np.isinf(least_gap), of_one_value, resolution))


def _last_digit(values: Array, size: Array) -> Array:
    """Return the largest of 1, 0.1, 0.01, ... that divides all values, or 0 if they are long."""
    digit = np.zeros(size.shape)
    for decimals in range(_MAX_DIGITS + 1):
        is_open = (digit == 0) & (size * 10.0**decimals <= 1 / TIE)
        if not is_open.any():
            break
        scaled = values * 10.0**decimals
        whole = np.round(scaled)
        divides = (np.abs(scaled - whole) <= _WHOLE_TOLERANCE * np.abs(whole)).all(axis=-1)
        digit[is_open & divides] = 10.0**-decimals
    return digit
