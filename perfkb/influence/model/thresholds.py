"""Where to cut the range of a numeric option: at round numbers, since people read them."""

import math
from itertools import pairwise

import numpy as np

from perfkb.influence.model.options import Column

_PLAIN_DIGITS = 3
"""A measured value of so few digits is round enough, and so is a whole number."""
_MOST_DIGITS = 15


def thresholds(seen: Column, most: int) -> list[float]:
    """At `most` so many numbers that divide the sorted values, about evenly."""
    gaps = len(seen) - 1
    if gaps <= most:
        pairs = pairwise(seen.tolist())
        return [low if is_plain(low) else roundest(low, high) for low, high in pairs]
    borders = seen[np.linspace(0, gaps, most + 1).round().astype(int)].tolist()
    return [roundest(low, high) for low, high in pairwise(borders)]


def is_plain(value: float) -> bool:
    return value % 1 == 0 or float(f"{value:.{_PLAIN_DIGITS}g}") == value


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not including, `high`.

    A last digit of 5 goes before the others, and of equals the one nearest the middle is taken.
    """
    if low <= 0 < high:
        return 0.0
    middle = (low + high) / 2
    largest_power = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(largest_power + 1, largest_power - _MOST_DIGITS, -1):
        for last_digit in (5, 1):
            below = math.floor(middle / (last_digit * 10.0**power))
            near = [float(f"{count * last_digit}e{power}") for count in (below, below + 1)]
            if inside := [number for number in near if low <= number < high]:
                return min(inside, key=lambda number: abs(number - middle))
    return low
