"""The runs at each size, summed up on the log scale."""

from typing import NamedTuple

import numpy as np

from perfkb.influence.model.options import Column

MAX_LEVELS = 128
"""More sizes are merged with their neighbours."""
_OUTLIER = 4
"""A run counts as at most so many standard deviations from the median of its size."""
_DEVIATIONS_PER_MEDIAN = 1.4826
_MIN_FOR_MEDIAN = 3
_UNEVEN = 3.0
"""Noise differs by size if Bartlett's statistic is so many of its deviations above its mean."""
_PRIOR_FREEDOM = 2
"""The weight of the pooled variance in that of one size."""


class Levels(NamedTuple):
    """Each has a size, and a mean logarithm whose variance is `variance` over its weight.

    One that `is_bound` stands for runs that were cut off there. `variance` has `freedom` degrees of
    freedom, which is 0 without repetitions.
    """

    sizes: Column
    logs: Column
    weights: Column
    is_bound: Column
    variance: float = 0.0
    freedom: float = 0.0


def levels_of(sizes: Column, values: Column, is_bound: Column) -> Levels:
    """From single runs, with positive sizes and values."""
    order = np.lexsort([values, sizes])
    sizes, logs, is_bound = _merged(sizes[order]), np.log(values[order]), is_bound[order]
    measured, runs = _by_size(sizes[~is_bound], logs[~is_bound])
    runs = _without_outliers(runs)
    counts = np.array([len(each) for each in runs], float)
    squares = np.array([each.var() * len(each) for each in runs])
    freedom = float((counts - 1).sum())
    variance = float(squares.sum() / freedom) if freedom else 0.0
    weights = counts / _relative_noise(squares, counts - 1, variance)
    cut_off, bounds = _by_size(sizes[is_bound], logs[is_bound])
    return Levels(
        sizes=np.append(measured, cut_off),
        logs=np.array([each.mean() for each in (*runs, *bounds)]),
        weights=np.append(weights, [len(each) for each in bounds]),
        is_bound=np.arange(len(runs) + len(bounds)) >= len(runs),
        variance=variance,
        freedom=freedom,
    )


def _merged(sizes: Column) -> Column:
    """Of too many sizes, each becomes the geometric mean of a few neighbours."""
    distinct, ranks = np.unique(sizes, return_inverse=True)
    if len(distinct) <= MAX_LEVELS:
        return sizes
    bins = ranks * MAX_LEVELS // len(distinct)
    return np.asarray(np.exp(np.bincount(bins, np.log(sizes)) / np.bincount(bins))[bins])


def _by_size(sizes: Column, logs: Column) -> tuple[Column, list[Column]]:
    distinct, starts = np.unique(sizes, return_index=True)
    return distinct, np.split(logs, starts[1:]) if len(logs) else []


def _without_outliers(runs: list[Column]) -> list[Column]:
    """The limit is in deviations of all sizes together, or of a noisier size by itself."""
    # The run nearest to a median is nearer than noise would have it.
    deviations = {
        at: np.sort(np.abs(each - np.median(each)))[1:]
        for at, each in enumerate(runs)
        if len(each) >= _MIN_FOR_MEDIAN
    }
    if not deviations:
        return runs
    pooled = float(np.median(np.concatenate(list(deviations.values()))))
    clipped = list(runs)
    for at, own in deviations.items():
        usual = max(pooled, own[(len(own) - 1) // 2])
        limit = _OUTLIER * _DEVIATIONS_PER_MEDIAN * usual or np.inf
        median = np.median(runs[at])
        clipped[at] = np.clip(runs[at], median - limit, median + limit)
    return clipped


def _relative_noise(squares: Column, freedom: Column, pooled: float) -> Column:
    """Each size's variance over the pooled one, if they plainly differ, as short runs' often do."""
    repeated = (freedom > 0) & (squares > 0)
    compared = repeated.sum() - 1
    if compared < 1:
        return np.ones(len(squares))
    own = squares[repeated] / freedom[repeated]
    bartlett = freedom[repeated] @ np.log(pooled / own) / (1 + np.mean(1 / freedom[repeated]) / 3)
    if bartlett < compared + _UNEVEN * np.sqrt(2 * compared):
        return np.ones(len(squares))
    typical = np.exp(np.log(own).mean())
    return np.asarray((squares + _PRIOR_FREEDOM * typical) / (freedom + _PRIOR_FREEDOM) / pooled)
