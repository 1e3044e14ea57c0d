"""The interval and p-value of a difference, from one seeded bootstrap.

Percentiles of resampled means are far too narrow for a few observations. So each resample is
divided by its own standard error (the bootstrap-t), which follows skewed data, and no side is ever
shorter than Student's interval. Medians and extremes resample badly, so their variances come from
the order of the values.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import TINY, Array, blocks, size_of
from perfkb.analysis.order_statistics import error_of_highest, errors_of_median
from perfkb.analysis.resampling import (
    cluster_sums,
    order_statistics,
    resample_columns,
    resampled_sums,
)
from perfkb.analysis.resolution import tick
from perfkb.expressions.rounding import TIE
from perfkb.expressions.student import critical_value, p_value

LEVEL = 0.95
_RESAMPLES = 9999
_FEWER_RESAMPLES = 1999
_LARGE_SAMPLE = 5000
"""Of more observations than this, fewer resamples are drawn."""
_BLOCK_CELLS = 1 << 19
_DAMPING = 0.1
"""A resample that repeats one observation has no error, so this much variance, over n, is added."""
_SLOW_RUN = 2
"""A run that the machine disturbs is taken to last this many times as long."""
_RULE_OF_THREE = 3
"""What never happened in n trials has a chance of at most 3 / n, with 95% confidence."""


class Interval(NamedTuple):
    low: float
    high: float
    p: float


class Runs(NamedTuple):
    """One algorithm's repetitions on one instance, and the value to which they are `merged`.

    Higher `values` are better. `classes` tells outcomes apart, such as solved and timed out.
    """

    values: Array
    classes: Array
    merged: float


class _Estimates(NamedTuple):
    """Estimates and their variances, with a row for each sample.

    `deviations` and `variances` have a column for each resample, which came `weights` times.
    """

    value: Array
    variance: Array
    freedom: float
    deviations: Array
    variances: Array
    weights: Array


def paired(differences: Array, clusters: Array, steps: Array | float = 0) -> list[Interval | None]:
    """Return the interval of each row's mean, by a cluster bootstrap. None with only one cluster.

    `clusters` are numbered from 0. A row's step is the size of a difference that is possible but
    may be too rare to have occurred, as in solved or not, or a tick of the clock.
    """
    rows, width = differences.shape
    if not clusters.any():
        return [None] * rows
    found: list[Interval | None] = []
    count = int(clusters.max()) + 1
    steps, times = np.broadcast_to(steps, rows), _resample_count(count)
    for block in blocks(rows, width + resample_columns(count, times), _BLOCK_CELLS):
        means = _means(differences[block], clusters, steps[block], times)
        found += _intervals(means, size_of(differences[block]))
    return found


def unpaired(first: Runs, second: Runs, rule: str, step: float = 0) -> Interval | None:
    """Return the interval of a difference of independent runs. None if either has only one.

    `step` is how far a value of either might have been from those that occurred.
    """
    counts = len(first.values), len(second.values)
    if min(counts) < 2:
        return None
    random = np.random.default_rng(0)
    times = _resample_count(max(counts))
    a_below, a_above = _merged(first, rule, step, random, times)
    b_below, b_above = _merged(second, rule, step, random, times)
    size = size_of(np.concatenate([first.values, second.values]))
    (below,) = _intervals(_difference(a_below, b_above), size)
    (above,) = _intervals(_difference(a_above, b_below), size)
    return Interval(below.low, above.high, below.p if first.merged > second.merged else above.p)


def _difference(a: _Estimates, b: _Estimates) -> _Estimates:
    variance = a.variance + b.variance
    welch = 1.0
    if variance:
        welch = 1 / sum((side.variance / variance).item() ** 2 / side.freedom for side in (a, b))
    # Welch's degrees of freedom, unless one sample is too small for its variance to be trusted.
    freedom = min(welch, 2 * min(a.freedom, b.freedom))
    deviations, variances = a.deviations - b.deviations, a.variances + b.variances
    return _Estimates(a.value - b.value, variance, freedom, deviations, variances, a.weights)


def over_repetitions(
    first: Runs, second: Runs, rule: str, timed: bool, lower_is_better: bool
) -> Interval | None:
    """`unpaired` for a measure, whose runs may be disturbed. A time's readings may be coarse."""
    values = np.concatenate([first.values, second.values])
    step = 0.0
    if timed:
        step = float(tick(values, np.diff(np.sort(values))))
    elif rule in ("best", "worst"):
        # An optimiser's next seed may end as far out as those of either side have.
        step = max(np.ptp(first.values), np.ptp(second.values)) / 2
    interval = unpaired(first, second, rule, step)
    if interval is None or interval.low == interval.high or rule in ("median", "best"):
        return interval
    unseen_share = 1 if rule == "worst" else min(1, _RULE_OF_THREE / len(values))
    return _with_slow_runs(interval, first, second, unseen_share, lower_is_better)


def _with_slow_runs(
    interval: Interval, first: Runs, second: Runs, share: float, lower_is_better: bool
) -> Interval:
    """Allow for slow runs that strike both sides alike, but so rarely that a sample may have none.

    They may make up this `share` of a merged value. They multiply both sides by one factor, and so
    their difference: one of times grows, and one of throughputs shrinks. That never changes its
    sign, so `p` stands.
    """
    low, high, p = interval
    unseen = (_SLOW_RUN - 1) * share
    if not lower_is_better:
        return Interval(min(low, low / (1 + unseen)), max(high, high / (1 + unseen)), p)
    merged = np.array([first.merged, second.merged])
    medians = np.array([np.median(first.values), np.median(second.values)])
    # The slow runs that one side has may be those that the other has missed.
    seen = min((merged / medians).max(), _SLOW_RUN) if medians.all() else 1
    difference = first.merged - second.merged
    disturbed = float((medians[0] - medians[1]) * (seen + unseen))
    reach = [low, high, (high if difference > 0 else low) + difference * unseen]
    if low <= 0 <= high or disturbed * difference > 0:
        reach.append(disturbed)
    return Interval(min(reach), max(reach), p)


def unseen_step(penalty: Array, first: Array, second: Array, cutoff: float) -> Array:
    """Return each row's step from two algorithms' values, which are NaN at the `penalty`.

    A few instances often lack the one that only one algorithm solves, which would outweigh all the
    others. It is likely as far as runs come near the cutoff, and as far as the two differ where
    both succeed.
    """
    sizes = np.abs(first), np.abs(second)
    nearness = np.fmin(1, np.maximum(*sizes).max(axis=-1) / cutoff)  # 1 if any run failed
    relative_gaps = 2 * np.abs(first - second) / np.maximum(sizes[0] + sizes[1], TINY)
    both_solve = np.count_nonzero(~np.isnan(relative_gaps), axis=-1)
    mean_gap = np.nansum(relative_gaps, axis=-1) / np.maximum(both_solve, 1)
    unlikeness = np.where(both_solve, np.minimum(1, mean_gap), 1)
    return np.asarray(penalty * nearness**2 * unlikeness)


def _resample_count(observations: int) -> int:
    return _RESAMPLES if observations <= _LARGE_SAMPLE else _FEWER_RESAMPLES


def _merged(
    runs: Runs, rule: str, step: float, random: "np.random.Generator", times: int
) -> list[_Estimates]:
    """Return the merged value twice, with its variance downwards and upwards.

    It is the mean of the runs, once each stands at the value to which the rule merges it. `within`
    is the variance of those values themselves.
    """
    values, count = runs.values.astype(float), len(runs.values)
    within = np.zeros(2)
    if rule == "median":
        for number in np.unique(runs.classes):
            inside = runs.classes == number
            within += (inside.mean() * errors_of_median(values[inside])) ** 2
            values[inside] = np.median(values[inside])
    elif rule != "mean":
        # One reading decides, so more runs do not average out a step that none of them has shown.
        within += error_of_highest(values if rule == "best" else -values) ** 2 + (step / 2) ** 2
        values[:] = runs.merged
    mean = _means(values[None], np.arange(count), np.array([step]), times, random)
    mean = mean._replace(value=np.array([runs.merged]))
    return [
        mean._replace(variance=mean.variance + variance, variances=mean.variances + variance)
        for variance in within
    ]


def _means(
    values: Array,
    clusters: Array,
    steps: Array,
    times: int,
    random: "np.random.Generator | None" = None,
) -> _Estimates:
    estimate = values.mean(axis=1)
    residuals = cluster_sums(values - estimate[:, None], clusters)
    count = residuals.shape[1]
    sizes = np.broadcast_to(np.bincount(clusters), residuals.shape)
    # In order of value, so that the order in which the runs were imported does not matter.
    order = np.lexsort((residuals, sizes))
    residuals, sizes = np.take_along_axis(residuals, order, axis=1), np.sort(sizes)
    # The jackknife's variance, which holds even if a few clusters have most of the observations.
    left_out = residuals / (len(clusters) - sizes)
    # A few equal outcomes do not show that the other never occurs: imagine one step each way.
    unseen = 2 * (steps / count) ** 2
    variance = (count - 1) * left_out.var(axis=1) + unseen
    if random and not np.ptp(values):
        deviations, weights = np.zeros((1, times)), np.ones(times, int)
        return _Estimates(estimate, variance, count - 1, deviations, deviations + variance, weights)
    moments = np.stack([sizes, residuals, sizes**2, sizes * residuals, residuals**2])
    sums, weights = resampled_sums(moments, times, random)
    size, total, size_size, size_residual, residual_residual = sums
    deviations = total / size
    spread = residual_residual - deviations * (2 * size_residual - deviations * size_size)
    least = _DAMPING * variance / count + unseen
    variances = spread.clip(0) / size**2 * (count / (count - 1)) + least[:, None]
    return _Estimates(estimate, variance, count - 1, deviations, variances, weights)


def _intervals(means: _Estimates, sizes: Array) -> Iterator[Interval]:
    """Within rounding of the `sizes`, an estimate or its error is 0."""
    times, errors = int(means.weights.sum()), np.sqrt(means.variance)
    is_exact = errors <= TIE * sizes
    values = np.where(is_exact & (np.abs(means.value) <= TIE * sizes), 0, means.value)
    observed = values / np.where(is_exact, 1, errors)
    pivots = means.deviations / np.sqrt(means.variances + TINY)
    tail = round((1 - LEVEL) / 2 * (times + 1))
    lower, upper = order_statistics(pivots, means.weights, [tail - 1, times - tail])
    student = critical_value(means.freedom, 1 - LEVEL)
    low = np.where(is_exact, values, values - errors * np.maximum(student, upper))
    high = np.where(is_exact, values, values + errors * np.maximum(student, -lower))

    outwards = np.where(observed > 0, 1, -1)[:, None] * pivots
    beyond = (outwards >= np.abs(observed)[:, None]) @ means.weights
    by_student = [p_value(means.freedom, t) for t in observed.tolist()]
    p = np.maximum(by_student, 2 * (beyond + 1) / (times + 1)).clip(max=1)
    p = np.where(is_exact, np.where(values, 2 / (times + 1), 1), p)
    return map(Interval, low.tolist(), high.tolist(), p.tolist())
