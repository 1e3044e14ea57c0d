"""Who wins on each instance, and by what share one algorithm is better than another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array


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


def ratio(new: float, old: float) -> float | None:
    """Return new over old, which is 1 for an unchanged 0. None from 0, or across it."""
    if new == old:
        return 1.0
    return new / old if old and new / old >= 0 else None


def relative(difference: float | None, scores: tuple[float, float], slope: float) -> float | None:
    """A difference in quantification as a share of the second score. From 0, only 0 is a share.

    `slope` is the score per unit of quantification. A score that is not negative cannot fall by
    more than all of it: that limits a gain in time or a loss in throughput.
    """
    if not difference:
        return difference
    if not scores[1]:
        return None
    share = difference / abs(scores[1])
    if not slope or min(scores) < 0:
        return share
    return min(share, -1 / slope) if slope < 0 else max(share, -1 / slope)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted so that the chance of any false finding keeps its level (Holm 1979)."""
    adjusted = list(p_values)
    tested = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    least = 0.0
    for place, (p, at) in enumerate(tested):
        least = adjusted[at] = min(max(least, (len(tested) - place) * p), 1.0)
    return adjusted
