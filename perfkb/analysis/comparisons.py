"""Who wins on each instance, and by what share one algorithm is better than another."""

from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, size_of
from perfkb.expressions.rounding import TIE


class Placings(NamedTuple):
    """An algorithm's class on each instance, where 1 is the best, and its value in that class."""

    classes: Array
    values: Array


def winners(first: Placings, second: Placings, class_signs: list[int]) -> Array:
    """Positive where the first is better. A class's sign is 1 if higher values are better in it.

    This reads the performances themselves, since in their quantifications a large penalty can
    round away a small difference.
    """
    signs = np.array([0, *class_signs])[first.classes]
    within = signs * np.sign(np.nan_to_num(first.values - second.values))
    between = second.classes - first.classes
    return np.where(between == 0, within, between)


def difference_of_means(first: Array, second: Array) -> float:
    """Exactly 0 where they differ only by rounding."""
    difference = float(first.mean() - second.mean())
    return 0.0 if abs(difference) <= TIE * size_of(second) else difference


def relative(
    difference: float | None, first: Array, second: Array, slope: float | None
) -> float | None:
    """A difference in quantification as a share of the second's mean score, unless that is 0.

    `slope` is the score per unit of quantification, if they are on a line. A score that is never
    negative cannot fall by more than all of it: that limits a gain in time or a loss in throughput.
    """
    base = abs(second.mean())
    if difference is None or not base:
        return None
    share = float(difference / base)
    if not slope or first.min() < 0 or second.min() < 0:
        return share
    return min(share, -1 / slope) if slope < 0 else max(share, -1 / slope)
