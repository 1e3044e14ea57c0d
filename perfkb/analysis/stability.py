"""How a ranking changes when its observations are resampled."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import ROUNDING, Array, resamples, size_of

RESAMPLES = 1000
_TAIL = RESAMPLES // 40


class Stability(NamedTuple):
    """Per algorithm: the middle 95% of its ranks, and its share of first places. Those that tie share one."""

    low: Array
    high: Array
    first: Array


def over_instances(q: Array, groups: Array) -> Stability:
    """`q` is algorithms by instances. Whole groups of instances, numbered from 0, are resampled."""
    count = int(groups.max()) + 1
    totals, sizes = np.array([np.bincount(groups, row, count) for row in q]), np.bincount(groups)
    drawn = resamples(count, RESAMPLES, np.random.default_rng(0), 1 << 22)
    return _of(np.concatenate([block @ totals.T / (block @ sizes)[:, None] for block in drawn]), q)


def over_repetitions(samples: Sequence[Array], merge: Callable[..., Array]) -> Stability:
    """Each algorithm's quantifications are resampled on their own, and become one by `merge(rows, axis=1)`."""
    random = np.random.default_rng(0)
    merged = [merge(random.choice(np.sort(each), (RESAMPLES, len(each))), axis=1) for each in samples]
    return _of(np.stack(merged, axis=1), samples)


def _of(means: Array, observed: Array | Sequence[Array]) -> Stability:
    rounding = ROUNDING * np.array([size_of(each) for each in observed])
    ranks, first = np.empty(means.shape, np.int32), np.zeros(means.shape[1])
    for at, mean in enumerate(means):
        order = np.argsort(-mean)
        apart = -np.diff(mean[order], prepend=np.inf) > rounding[order]
        ranks[at, order] = np.maximum.accumulate(apart * np.arange(1, len(mean) + 1))
        first += (ranks[at] == 1) / np.count_nonzero(ranks[at] == 1)
    ranks.sort(axis=0)
    return Stability(ranks[_TAIL], ranks[-_TAIL - 1], first / RESAMPLES)
