"""By what share one algorithm is better than another, and p-values for many comparisons."""

import math
from collections.abc import Sequence


def ratio(new: float, old: float) -> float | None:
    """Return new over old, which is 1 for an unchanged 0. None from 0, or across it."""
    if new == old:
        return 1.0
    return new / old if old and new / old >= 0 else None


def magnitude(ratio: float | None) -> float:
    """Return how far a ratio is from 1, on a log scale. A change without one is the largest."""
    return abs(math.log(ratio)) if ratio and ratio > 0 else math.inf


def relative(difference: float | None, scores: Sequence[float], slope: float) -> float | None:
    """Return a difference in quantification as a share of the second score, or None if that is 0.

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
    """Adjust them so that the chance of any false finding keeps its level (Holm 1979)."""
    adjusted = list(p_values)
    tested = sorted((p, at) for at, p in enumerate(p_values) if p is not None)
    least = 0.0
    for place, (p, at) in enumerate(tested):
        least = adjusted[at] = min(max(least, (len(tested) - place) * p), 1.0)
    return adjusted
