"""The folds on which a selector is scored, and the gap that it closes."""

from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, size_of
from perfkb.analysis.intervals import paired
from perfkb.expressions.rounding import TIE

FOLDS = 10


class GapClosed(NamedTuple):
    """The `share` of the way from the single best to the virtual best, with its interval."""

    share: float
    low: float
    high: float


def seeded_folds(clusters: Array) -> Array:
    """Return each instance's fold, counted from 1. Whole clusters are dealt at random."""
    count = int(clusters.max()) + 1
    return np.asarray((np.random.default_rng(0).permutation(count) % FOLDS + 1)[clusters])


def gap_closed(q: Array, single: Array, best: Array, clusters: Array) -> GapClosed | None:
    """Return the share, with its interval by the delta method, or None if there is no gap."""
    gap = float((best - single).mean())
    if gap <= TIE * size_of(best):
        return None
    share = float((q - single).mean()) / gap
    (interval,) = paired((q - single - share * (best - single))[None] / gap, clusters)
    assert interval, "cross-validation has several clusters"
    high = min(share + interval.high, max(share, 1.0))
    return GapClosed(share, share + interval.low, high)
