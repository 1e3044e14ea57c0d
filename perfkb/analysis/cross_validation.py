"""Scores a selector on instances that it was not trained on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, size_of
from perfkb.analysis.intervals import paired
from perfkb.analysis.plans import Ends
from perfkb.expressions.rounding import TIE

FOLDS = 10


class GapClosed(NamedTuple):
    """The `share` of the way from the single best to the virtual best, with its interval."""

    share: float
    low: float
    high: float


def seeded_folds(clusters: Array) -> Array:
    """Each instance's fold, counted from 1. Whole clusters are dealt at random."""
    count = int(clusters.max()) + 1
    return np.asarray((np.random.default_rng(0).permutation(count) % FOLDS + 1)[clusters])


def out_of_fold(folds: Array, ends_of: Callable[[Array, Array], Ends]) -> Ends:
    """How each instance ends while its fold is held out.

    `ends_of` trains on the first instances that it is given, and runs on the second.
    """
    ends = Ends.of(np.zeros(len(folds), int))
    for fold in np.unique(folds):
        tested = np.flatnonzero(folds == fold)
        found = ends_of(np.flatnonzero(folds != fold), tested)
        for whole, part in zip(ends, found, strict=True):
            whole[tested] = part
    return ends


def gap_closed(q: Array, single: Array, best: Array, clusters: Array) -> GapClosed | None:
    """A ratio of two means, with its interval by the delta method. None where there is no gap."""
    gap = float((best - single).mean())
    if gap <= TIE * size_of(best):
        return None
    share = float((q - single).mean()) / gap
    (interval,) = paired((q - single - share * (best - single))[None] / gap, clusters)
    assert interval, "cross-validation has several clusters"
    high = min(share + interval.high, max(share, 1.0))
    return GapClosed(share, share + interval.low, high)
