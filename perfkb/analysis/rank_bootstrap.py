"""How a ranking changes when its observations are resampled."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, blocks, size_of
from perfkb.analysis.resampling import cluster_sums, order_statistics, resampled_sums
from perfkb.expressions.rounding import TIE

RESAMPLES = 1000
_TAIL = RESAMPLES // 40
"""The 2.5% of the resamples that lie beyond each end of a 95% interval."""
_BLOCK_CELLS = 1 << 22
_MERGES: dict[str, Callable[..., Array]] = {"mean": np.mean, "best": np.max, "worst": np.min}


class Stability(NamedTuple):
    """Per algorithm: the middle 95% of its ranks, and its share of first places. Ties share one."""

    low: list[int]
    high: list[int]
    first: list[float]


def over_instances(q: Array, clusters: Array) -> Iterator[Stability]:
    """Resample whole `clusters` of instances. `q` is (groups, algorithms, instances)."""
    groups, algorithms, _ = q.shape
    for block in blocks(groups, algorithms * RESAMPLES, _BLOCK_CELLS):
        totals = cluster_sums(q[block], clusters)
        sizes = np.broadcast_to(np.bincount(clusters), totals[:, :1].shape)
        sums, weights = resampled_sums(np.concatenate([sizes, totals], axis=1), RESAMPLES)
        means = np.divide(sums[:, 1:], sums[:, :1].copy(), out=sums[:, 1:])
        yield from _stabilities(means, weights, size_of(q[block]))


def over_repetitions(samples: Sequence[tuple[Array, Array]], rule: str) -> Stability:
    """Resample each algorithm's quantifications and their classes, and merge them by the rule."""
    random = np.random.default_rng(0)
    merged = []
    for q, classes in samples:
        drawn = random.choice(np.argsort(q, kind="stable"), (RESAMPLES, len(q)))
        if rule == "median":
            merged.append(_weighted_medians(q[drawn], classes[drawn]))
        else:
            merged.append(_MERGES[rule](q[drawn], axis=1))
    sizes = np.array([[size_of(q) for q, _ in samples]])
    return next(_stabilities(np.array([merged]), np.ones(RESAMPLES, int), sizes))


def _weighted_medians(q: Array, classes: Array) -> Array:
    """Return each row's median within each class, with the classes weighted by their share."""
    merged = np.zeros(len(q))
    for number in np.unique(classes):
        inside = classes == number
        rows = inside.any(axis=1)
        medians = np.nanmedian(np.where(inside, q, np.nan)[rows], axis=1)
        merged[rows] += inside[rows].mean(axis=1) * medians
    return merged


def _stabilities(means: Array, weights: Array, sizes: Array) -> Iterator[Stability]:
    """`means` is (groups, algorithms, resamples). The `sizes` say how large rounding can be."""
    groups, algorithms, resamples = means.shape
    ranks, first = np.empty(means.shape, np.int32), np.zeros((groups, algorithms))
    places = np.arange(1, algorithms + 1)
    for block in blocks(resamples, groups * algorithms):
        negated = np.negative(means[..., block].mT, order="C")
        order = np.argsort(negated)
        gaps = np.diff(np.sort(negated), prepend=-np.inf)
        apart = gaps > TIE * np.take_along_axis(sizes[:, None], order, axis=2)
        found = np.maximum.accumulate(apart * places, axis=2)
        np.put_along_axis(ranks[..., block].mT, order, found, axis=2)
        is_first = ranks[..., block] == 1
        first += (is_first / is_first.sum(axis=1, keepdims=True)) @ weights[block]
    low, high = order_statistics(ranks, weights, [_TAIL, RESAMPLES - _TAIL - 1])
    return map(Stability, low.tolist(), high.tolist(), (first / RESAMPLES).tolist())
