"""The interval and p-value of a difference, from one seeded bootstrap.

Percentiles of resampled means are far too narrow for a few observations. So each resample is
divided by its own standard error (the bootstrap-t), which follows skewed data, and no side is ever
shorter than Student's interval. Medians and extremes resample badly, so their variances come from
the order of the values.
"""

from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import TINY, Array, resamples, size_of
from perfkb.analysis.order_statistics import error_of_highest, errors_of_median
from perfkb.analysis.resolution import tick
from perfkb.expressions.rounding import TIE
from perfkb.expressions.student import critical_value, p_value

LEVEL = 0.95
_RESAMPLES = 9999
_FEWER_RESAMPLES = 1999
_LARGE_SAMPLE = 5000
"""Of more observations than this, fewer resamples are drawn."""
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


class _Estimate(NamedTuple):
    """An estimate and its variance; for each resample, its deviation from it and its variance."""

    value: float
    variance: float
    freedom: float
    deviations: Array
    variances: Array


def paired(differences: Array, clusters: Array, step: float = 0) -> Interval | None:
    """For the mean of paired differences, by a cluster bootstrap. None with only one cluster.

    `clusters` are numbered from 0. `step` is the size of a difference that is possible but may be
    too rare to have occurred, as in solved or not, or a tick of the clock.
    """
    if clusters.max() == 0:
        return None
    mean = _mean(differences, clusters, step, np.random.default_rng(0))
    return _interval(mean, size_of(differences))


def unpaired(first: Runs, second: Runs, rule: str, step: float = 0) -> Interval | None:
    """For the difference of independent runs, merged by the rule. None if either has only one.

    `step` is how far a value of either might have been from those that occurred.
    """
    counts = len(first.values), len(second.values)
    if min(counts) < 2:
        return None
    random = np.random.default_rng(0)
    times = _resample_count(max(counts))
    a_below, a_above = _merged(first, rule, step, random, times)
    b_below, b_above = _merged(second, rule, step, random, times)
    size = max(size_of(first.values), size_of(second.values))
    below = _interval(_difference(a_below, b_above), size)
    above = _interval(_difference(a_above, b_below), size)
    return Interval(below.low, above.high, below.p if first.merged > second.merged else above.p)


def _difference(a: _Estimate, b: _Estimate) -> _Estimate:
    variance = a.variance + b.variance
    welch = 1.0
    if variance:
        welch = 1 / sum((each.variance / variance) ** 2 / each.freedom for each in (a, b))
    # Welch's degrees of freedom, unless one sample is too small for its variance to be trusted.
    freedom = min(welch, 2 * min(a.freedom, b.freedom))
    return _Estimate(
        a.value - b.value,
        variance,
        freedom,
        a.deviations - b.deviations,
        a.variances + b.variances,
    )


def over_instances(
    first: Array, second: Array, clusters: Array, step: float, timed: bool
) -> Interval | None:
    """`paired` for a measure. The readings of a time may be coarse."""
    differences = first - second
    resolution = tick(np.concatenate([first, second]), differences) if timed else 0
    return paired(differences, clusters, max(step, resolution))


def over_repetitions(
    first: Runs, second: Runs, rule: str, timed: bool, lower_is_better: bool
) -> Interval | None:
    """`unpaired` for a measure, whose runs may be disturbed. A time's readings may be coarse."""
    values = np.concatenate([first.values, second.values])
    step = 0.0
    if timed:
        step = tick(values, np.diff(np.sort(values)))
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
    """Allows for slow runs that strike both sides alike, but so rarely that a sample may have none.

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


def unseen_step(penalty: float, first: Array, second: Array, cutoff: float) -> float:
    """The `step` for two algorithms' values, which are NaN where a run got the `penalty`.

    A few instances often lack the one that only one algorithm solves, which would outweigh all the
    others. It is likely as far as runs come near the cutoff, and as far as the two differ where
    both succeed.
    """
    both_solve = ~np.isnan(first + second)
    nearness = unlikeness = 1.0
    if both_solve.all():
        nearness = min(1.0, max(size_of(first), size_of(second)) / cutoff)
    if both_solve.any():
        a, b = first[both_solve], second[both_solve]
        relative_gaps = 2 * np.abs(a - b) / np.maximum(np.abs(a) + np.abs(b), TINY)
        unlikeness = min(1.0, float(relative_gaps.mean()))
    return penalty * nearness**2 * unlikeness


def _resample_count(observations: int) -> int:
    return _RESAMPLES if observations <= _LARGE_SAMPLE else _FEWER_RESAMPLES


def _merged(
    runs: Runs, rule: str, step: float, random: np.random.Generator, times: int
) -> list[_Estimate]:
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
    mean = _mean(values, np.arange(count), step, random, times)._replace(value=runs.merged)
    return [
        mean._replace(variance=mean.variance + variance, variances=mean.variances + variance)
        for variance in within
    ]


def _mean(
    values: Array, clusters: Array, step: float, random: np.random.Generator, times: int = 0
) -> _Estimate:
    estimate = float(values.mean())
    sizes = np.bincount(clusters).astype(float)
    residuals = np.bincount(clusters, values - estimate)
    count = len(sizes)
    # In order of value, so that the order in which the runs were imported does not matter.
    order = np.lexsort((residuals, sizes))
    residuals, sizes = residuals[order], sizes[order]
    # The jackknife's variance, which holds even if a few clusters have most of the observations.
    left_out = residuals / (len(values) - sizes)
    # A few equal outcomes do not show that the other never occurs: imagine one step each way.
    unseen = 2 * (step / count) ** 2
    variance = float((count - 1) * left_out.var()) + unseen
    times = times or _resample_count(count)
    if not np.ptp(values):
        return _Estimate(estimate, variance, count - 1, np.zeros(times), np.full(times, variance))
    columns = np.stack([sizes, residuals, sizes**2, sizes * residuals, residuals**2], axis=1)
    drawn = resamples(count, times, random)
    sums = np.concatenate([block @ columns for block in drawn])
    size, total, size_size, size_residual, residual_residual = sums.T
    deviations = total / size
    spread = np.maximum(
        residual_residual - 2 * deviations * size_residual + deviations**2 * size_size, 0
    )
    variances = spread / size**2 * count / (count - 1) + _DAMPING * variance / count + unseen
    return _Estimate(estimate, variance, count - 1, deviations, variances)


def _interval(mean: _Estimate, size: float) -> Interval:
    error = mean.variance**0.5
    times = len(mean.deviations)
    if error <= TIE * size:
        if abs(mean.value) <= TIE * size:
            return Interval(0.0, 0.0, 1.0)
        return Interval(mean.value, mean.value, 2 / (times + 1))
    pivots = np.sort(mean.deviations / np.sqrt(mean.variances))
    observed = mean.value / error
    tail = round((1 - LEVEL) / 2 * (times + 1))
    student = critical_value(mean.freedom, 1 - LEVEL)
    low = mean.value - error * max(student, pivots[-tail])
    high = mean.value + error * max(student, -pivots[tail - 1])
    beyond = np.count_nonzero(pivots >= observed if observed > 0 else pivots <= observed)
    p = max(p_value(mean.freedom, observed), 2 * (beyond + 1) / (times + 1))
    return Interval(float(low), float(high), min(float(p), 1.0))
