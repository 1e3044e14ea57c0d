"""How a ranking changes when its observations are resampled."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, resamples, size_of
from perfkb.expressions.rounding import TIE

RESAMPLES = 1000
_TAIL = RESAMPLES // 40
"""The 2.5% of the resamples that lie beyond each end of a 95% interval."""
_BLOCK_CELLS = 1 << 22
_MERGES: dict[str, Callable[..., Array]] = {"mean": np.mean, "best": np.max, "worst": np.min}


class Stability(NamedTuple):
    """Per algorithm: the middle 95% of its ranks, and its share of first places. Ties share one."""

    low: Array
    high: Array
    first: Array


def over_instances(q: Array, clusters: Array) -> Stability:
    """Resamples whole `clusters` of instances, numbered from 0. `q` is algorithms by instances."""
    count = int(clusters.max()) + 1
    totals = np.array([np.bincount(clusters, row, count) for row in q])
    sizes = np.bincount(clusters)
    drawn = resamples(count, RESAMPLES, np.random.default_rng(0), _BLOCK_CELLS)
    means = np.concatenate([block @ totals.T / (block @ sizes)[:, None] for block in drawn])
    return _stability(means, q)


def over_repetitions(samples: Sequence[tuple[Array, Array]], rule: str) -> Stability:
    """Resamples each algorithm's quantifications and their classes, and merges them by the rule."""
    random = np.random.default_rng(0)
    merged = []
    for q, classes in samples:
        drawn = random.choice(np.argsort(q, kind="stable"), (RESAMPLES, len(q)))
        if rule == "median":
            merged.append(_weighted_medians(q[drawn], classes[drawn]))
        else:
            merged.append(_MERGES[rule](q[drawn], axis=1))
    return _stability(np.stack(merged, axis=1), [q for q, _ in samples])


def _weighted_medians(q: Array, classes: Array) -> Array:
    """For each row, the median within each class, with the classes weighted by their share."""
    merged = np.zeros(len(q))
    for number in np.unique(classes):
        inside = classes == number
        rows = inside.any(axis=1)
        medians = np.nanmedian(np.where(inside, q, np.nan)[rows], axis=1)
        merged[rows] += inside[rows].mean(axis=1) * medians
    return merged


def _stability(means: Array, observed: Array | Sequence[Array]) -> Stability:
    """`means` is resamples by algorithms. The `observed` values say how large rounding can be."""
    rounding = TIE * np.array([size_of(each) for each in observed])
    ranks = np.empty(means.shape, np.int32)
    first = np.zeros(means.shape[1])
    for at, mean in enumerate(means):
        order = np.argsort(-mean)
        apart = -np.diff(mean[order], prepend=np.inf) > rounding[order]
        ranks[at, order] = np.maximum.accumulate(apart * np.arange(1, len(mean) + 1))
        first += (ranks[at] == 1) / np.count_nonzero(ranks[at] == 1)
    ranks.sort(axis=0)
    return Stability(ranks[_TAIL], ranks[-_TAIL - 1], first / RESAMPLES)
