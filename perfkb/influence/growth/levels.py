"""The runs at each size, summed up on the log scale."""

from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import Column

MAX_LEVELS = 128
"""More sizes are merged with their neighbours. Each of two parameters gets a quarter of these."""
_OUTLIER = 4
"""A run counts as at most so many standard deviations from the median of its size."""
_DEVIATIONS_PER_MEDIAN = 1.4826
_MIN_FOR_MEDIAN = 3
_UNEVEN = 3.0
"""Noise differs by size if Bartlett's statistic is so many of its deviations above its mean."""
_PRIOR_FREEDOM = 2
"""The weight of the pooled variance in that of one size."""


class Levels(NamedTuple):
    """Each level has a size, and a mean logarithm whose variance is `variance` over its weight.

    `sizes` is levels by parameters, ascending. A level that `is_bound` stands for runs that were
    cut off there. `variance` has `freedom` degrees of freedom, which is 0 without repetitions.
    """

    sizes: Column
    logs: Column
    weights: Column
    is_bound: Column
    variance: float = 0.0
    freedom: float = 0.0

    @property
    def errors(self) -> Column:
        """The standard errors of the logs."""
        return np.asarray(np.sqrt(self.variance / self.weights))

    @property
    def fewest_sizes(self) -> int:
        """The least number of values with solved runs that any parameter has."""
        return min(len(np.unique(values)) for values in self.sizes[~self.is_bound].T)

    def take(self, rows: Column) -> "Levels":
        columns = (self.sizes, self.logs, self.weights, self.is_bound)
        sizes, logs, weights, is_bound = (column[rows] for column in columns)
        return Levels(sizes, logs, weights, is_bound, self.variance, self.freedom)

    def uncensored(self) -> "Levels":
        """Return the levels at which no run was cut off. At the others, the mean is too low."""
        cut_off = self.sizes[self.is_bound]
        return self.take(~(self.sizes[:, None] == cut_off).all(axis=2).any(axis=1))


def levels_of(sizes: Column, values: Column, is_bound: Column) -> Levels:
    """Sum up single runs with positive values. `sizes` is runs by parameters, and positive."""
    most = MAX_LEVELS // sizes.shape[1] ** 2
    sizes = np.column_stack([_merged(parameter, most) for parameter in sizes.T])
    order = np.lexsort([values, *sizes.T[::-1]])
    sizes, logs, is_bound = sizes[order], np.log(values[order]), is_bound[order]
    measured, runs = _by_size(sizes[~is_bound], logs[~is_bound])
    runs = _without_outliers(runs)
    counts = np.array([len(level) for level in runs], float)
    squares = np.array([level.var() * len(level) for level in runs])
    freedom = float((counts - 1).sum())
    variance = float(squares.sum() / freedom) if freedom else 0.0
    weights = counts / _relative_noise(squares, counts - 1, variance)
    cut_off, bounds = _by_size(sizes[is_bound], logs[is_bound])
    return Levels(
        sizes=np.concatenate([measured, cut_off]),
        logs=np.array([level.mean() for level in (*runs, *bounds)]),
        weights=np.append(weights, [len(level) for level in bounds]),
        is_bound=np.arange(len(runs) + len(bounds)) >= len(runs),
        variance=variance,
        freedom=freedom,
    )


def bins_of(values: Column, most: int) -> Column:
    """Number the distinct values from 0 up. If there are too many, neighbours share a number."""
    distinct, ranks = np.unique(values, return_inverse=True)
    return np.asarray(ranks * min(most, len(distinct)) // max(len(distinct), 1))


def bin_means(bins: Column, values: Column) -> Column:
    return np.asarray(np.bincount(bins, values) / np.bincount(bins))


def _merged(sizes: Column, most: int) -> Column:
    """Replace each of too many sizes by the geometric mean of a few neighbours."""
    if len(np.unique(sizes)) <= most:
        return sizes
    bins = bins_of(sizes, most)
    return np.asarray(np.exp(bin_means(bins, np.log(sizes)))[bins])


def _by_size(sizes: Column, logs: Column) -> tuple[Column, list[Column]]:
    """Split sorted runs where the size changes."""
    starts = np.flatnonzero(np.diff(sizes, axis=0, prepend=0).any(axis=1))
    return sizes[starts], np.split(logs, starts[1:]) if len(logs) else []


def _without_outliers(runs: list[Column]) -> list[Column]:
    """Clip the runs, by the deviation of all sizes together or of a noisier size by itself."""
    # The run nearest to a median is nearer than noise would have it.
    deviations = {
        at: np.sort(np.abs(level - np.median(level)))[1:]
        for at, level in enumerate(runs)
        if len(level) >= _MIN_FOR_MEDIAN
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
    """Return each size's variance over the pooled one if they plainly differ, and else 1."""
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
