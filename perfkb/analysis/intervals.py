"""The interval and p-value of a mean difference, from one seeded bootstrap.

Percentiles of resampled means are far too narrow for a few observations. So each resample is divided by its own
standard error (the bootstrap-t), which follows skewed data, and no side is ever shorter than Student's interval.
"""

from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, resamples, size_of
from perfkb.analysis.resolution import tick
from perfkb.expressions.rounding import TIE
from perfkb.expressions.student import critical_value, p_value

LEVEL = 0.95
_DAMPING = 0.1
"""A resample that repeats one observation has no error. This much of the sample's variance, over n, is added."""
_SLOW_RUN = 2
"""A run that the machine disturbs is taken to last this many times as long."""
_RULE_OF_THREE = 3
"""What never happened in n trials has a chance of at most 3 / n, with 95% confidence."""


class Interval(NamedTuple):
    low: float
    high: float
    p: float


class _Mean(NamedTuple):
    """An estimate with its variance; and for each resample, its deviation from that estimate and its variance."""

    estimate: float
    variance: float
    freedom: float
    deviations: Array
    variances: Array


def paired(differences: Array, groups: Array, step: float = 0) -> Interval | None:
    """Whole groups, numbered from 0, are resampled. None if there is only one.

    `step` is the size of a difference that is possible but may be too rare to have occurred, as in solved or not,
    or a tick of the clock.
    """
    if groups.max() == 0:
        return None
    return _interval(
        _mean(differences, groups, step, np.random.default_rng(0)), size_of(differences)
    )


def unpaired(first: Array, second: Array, step: float = 0) -> Interval | None:
    """For the difference between the means of two independent samples. None if either has only one value.

    `step` is how far a value of either might have been from those that occurred.
    """
    if min(len(first), len(second)) < 2:
        return None
    random = np.random.default_rng(0)
    times = _resample_count(max(len(first), len(second)))
    a, b = (
        _mean(values, np.arange(len(values)), step, random, times) for values in (first, second)
    )
    variance = a.variance + b.variance
    # Welch's degrees of freedom, unless one sample is so small that its variance cannot be trusted.
    welch = (
        1 / sum((each.variance / variance) ** 2 / each.freedom for each in (a, b))
        if variance
        else 1
    )
    freedom = min(welch, 2 * min(a.freedom, b.freedom))
    both = _Mean(
        a.estimate - b.estimate,
        variance,
        freedom,
        a.deviations - b.deviations,
        a.variances + b.variances,
    )
    return _interval(both, max(size_of(first), size_of(second)))


def over_instances(
    first: Array, second: Array, groups: Array, step: float, timed: bool
) -> Interval | None:
    """`paired` for a measure, whose readings may be coarse."""
    differences = first - second
    return paired(
        differences, groups, max(step, tick(np.concatenate([first, second]), differences, timed))
    )


def over_repetitions(
    first: Array, second: Array, timed: bool, lower_is_better: bool
) -> Interval | None:
    """`unpaired` for a measure, whose readings may be coarse and whose runs may be disturbed."""
    values = np.concatenate([first, second])
    interval = unpaired(first, second, tick(values, np.diff(np.sort(values)), timed))
    return interval and _with_slow_runs(interval, first, second, lower_is_better)


def _with_slow_runs(
    interval: Interval, first: Array, second: Array, lower_is_better: bool
) -> Interval:
    """Allows for slow runs that strike both sides alike, but are so rare that a sample may have none.

    They multiply both means by one factor, and so their difference: one of times grows, and one of throughputs
    shrinks. That never changes its sign, so `p` stands.
    """
    low, high, p = interval
    unseen = (_SLOW_RUN - 1) * min(1, _RULE_OF_THREE / (len(first) + len(second)))
    if not lower_is_better:
        return Interval(min(low, low / (1 + unseen)), max(high, high / (1 + unseen)), p)
    means, medians = (np.array([middle(first), middle(second)]) for middle in (np.mean, np.median))
    # The slow runs that one side has may be those that the other has missed.
    seen = min((means / medians).max(), _SLOW_RUN) if medians.all() else 1
    difference, disturbed = (
        float(means[0] - means[1]),
        float((medians[0] - medians[1]) * (seen + unseen)),
    )
    if difference > 0:
        return Interval(low, max(high + difference * unseen, disturbed), p)
    return Interval(min(low + difference * unseen, disturbed), high, p)


def unseen_step(penalty: float, first: Array, second: Array, cutoff: float) -> float:
    """The `step` for two algorithms' values, which are NaN where a run failed and got the `penalty`.

    A few instances often lack the one that only one algorithm solves, which would outweigh all the others. It is
    likely as far as runs come near the cutoff, and as far as the two differ where both succeed.
    """
    both, sizes = ~np.isnan(first + second), np.abs(first) + np.abs(second)
    nearness = min(1.0, max(size_of(first), size_of(second)) / cutoff) if both.all() else 1.0
    apart = 2 * np.abs(first - second)[both] / np.maximum(sizes[both], 1e-300)
    return penalty * nearness**2 * (min(1.0, float(apart.mean())) if both.any() else 1.0)


def _resample_count(observations: int) -> int:
    return 9999 if observations <= 5000 else 1999


def _mean(
    values: Array, groups: Array, step: float, random: np.random.Generator, times: int = 0
) -> _Mean:
    estimate, sizes = float(values.mean()), np.bincount(groups).astype(float)
    residuals, count = np.bincount(groups, values - estimate), len(sizes)
    # In order of value, so that the order in which the runs were imported does not matter.
    order = np.lexsort((residuals, sizes))
    residuals, sizes = residuals[order], sizes[order]
    # The jackknife's variance, which stays honest when a few groups hold most of the observations.
    left_out = residuals / (len(values) - sizes)
    # A few equal outcomes do not show that the other one never occurs: one imagined step each way allows for it.
    unseen = 2 * (step / count) ** 2
    variance = float((count - 1) * left_out.var()) + unseen
    columns = np.stack([sizes, residuals, sizes**2, sizes * residuals, residuals**2], axis=1)
    sums = np.concatenate(
        [block @ columns for block in resamples(count, times or _resample_count(count), random)]
    )
    size, total, size_size, size_residual, residual_residual = sums.T
    deviations = total / size
    spread = np.maximum(
        residual_residual - 2 * deviations * size_residual + deviations**2 * size_size, 0
    )
    variances = spread / size**2 * count / (count - 1) + _DAMPING * variance / count + unseen
    return _Mean(estimate, variance, count - 1, deviations, variances)


def _interval(mean: _Mean, size: float) -> Interval:
    error, times = mean.variance**0.5, len(mean.deviations)
    if error <= TIE * size:
        return Interval(
            mean.estimate,
            mean.estimate,
            1.0 if abs(mean.estimate) <= TIE * size else 2 / (times + 1),
        )
    pivots, observed = np.sort(mean.deviations / np.sqrt(mean.variances)), mean.estimate / error
    tail, student = round((1 - LEVEL) / 2 * (times + 1)), critical_value(mean.freedom, 1 - LEVEL)
    low = mean.estimate - error * max(student, pivots[-tail])
    high = mean.estimate + error * max(student, -pivots[tail - 1])
    beyond = np.count_nonzero(pivots >= observed if observed > 0 else pivots <= observed)
    p = max(p_value(mean.freedom, observed), 2 * (beyond + 1) / (times + 1))
    return Interval(float(low), float(high), min(float(p), 1.0))
