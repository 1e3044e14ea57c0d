"""How far one build lies from its history, or from a base that was measured beside it.

Values are logarithms or shares, and higher is worse.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import TINY, Array, median
from perfkb.analysis.histories import LEVEL
from perfkb.analysis.noise import noise_of, resolution_of
from perfkb.analysis.runners import runner_effects
from perfkb.analysis.suites import MANY, Suite, suite_of
from perfkb.expressions.student import critical_value

_NOISE_JOBS = 60
"""A benchmark's noise is that of so many of its last jobs."""
_MAX_DEVIATIONS = 10
"""A wilder value among them counts as this."""
_FREEDOM = 12
"""Runners' noise has heavy tails, like Student's t with this freedom, however long the history."""
_LIKE_JOBS = 3
_BETWEEN_SERIES = 0.014
"""Two series of times differ by about 1% each, beyond what their repetitions show."""
_EXACT = 1e-6
"""A benchmark with less noise is a count."""
_MIN_WITNESSES = 5
_CALM_SHARE, _CALM_DEVIATIONS = 0.35, 0.454
"""From so many benchmarks on, the calmest show how noisy the job was: this share of normal noise
lies within so many deviations."""
_QUIET_JOBS = 0.9
"""This share of the history's own jobs must have no outlier that would have failed the gate."""
_MIN_OTHER_VARIANCE = 0.1
"""Leaving one job out leaves at least this share of a benchmark's variance."""


class Changes(NamedTuple):
    """Each benchmark's change, with its 95% interval.

    `least` and `most` hold for all benchmarks at once, so that a large suite raises no more false
    alarms than a small one.
    """

    change: Array
    low: Array
    high: Array
    least: Array
    most: Array


def changes_from_history(history: Array, new: Array, threshold: float) -> Changes:
    """Compare the `new` job with the last levels of `history` (jobs, benchmarks).

    Each benchmark has at least `SHORTEST` values. NaN is a gap.
    """
    suite = suite_of(history)
    latest = _last(suite.levels)
    base = _base(suite, new)
    residuals = np.vstack([history - suite.levels, new - base])
    effects = runner_effects(residuals)
    errors = residuals - effects

    # A runner is taken for granted as far as earlier jobs had one like it. What goes beyond may be
    # another runner, by as much as runners have differed, or else the code.
    like = np.argsort(np.abs(effects[:-1] - effects[-1]).sum(axis=1), kind="stable")[:_LIKE_JOBS]
    unseen = effects[-1] - np.median(effects[like], axis=0)
    ordered = np.sort(effects[:-1], axis=0)
    spread = ordered[-2] - ordered[1]
    on_known_runner = errors[-1] + unseen
    change = on_known_runner - unseen.clip(-spread, spread)

    usual = _deviations(history, suite, errors)
    deviations = usual * _unrest(errors[-1], usual)
    freedom = np.minimum(np.isfinite(history).sum(axis=0) - 1, _FREEDOM)
    # If the last job stood out too, the change may be one that the history has already accepted.
    previous = _last(errors[:-1])
    accepted = np.where(np.abs(previous) > _margins(freedom, 1) * deviations, previous, 0)
    readings = [change, on_known_runner, change - accepted, change + np.maximum(base - latest, 0)]
    bar = _outliers_bar(errors[:-1], usual, threshold)
    return _changes(change, np.array(readings), deviations, freedom, bar)


def changes_from_base(bases: Sequence[Array], news: Sequence[Array], *, is_time: bool) -> Changes:
    """Compare each benchmark's repetitions by Welch's test. With one on a side, nothing is sure."""
    change = np.array([new.mean() - base.mean() for base, new in zip(bases, news, strict=True)])
    counts = np.array([list(map(len, side)) for side in (bases, news)])
    spare = np.maximum(counts - 1, 1)
    variances = np.array([[np.var(values) for values in side] for side in (bases, news)]) / spare
    total = variances.sum(axis=0)
    total += is_time * _BETWEEN_SERIES**2
    freedom = (np.square(total) + TINY) / ((np.square(variances) / spare).sum(axis=0) + TINY)
    deviations = np.where(counts.min(axis=0) > 1, np.sqrt(total), np.inf)
    deviations = deviations * _unrest(change, deviations)
    return _changes(change, change[None], deviations, freedom.clip(1, _FREEDOM).astype(int))


def verdicts_of(changes: Changes, threshold: float) -> list[str]:
    """A change must be beyond the noise and beyond the threshold. `same` rules such a one out."""
    limit = np.log1p(threshold) + _EXACT
    tests = {
        "worse": (changes.least > 0) & (changes.change > limit),
        "better": (changes.most < 0) & (changes.change < -limit),
        "same": (changes.low > -limit) & (changes.high < limit),
    }
    verdicts: list[str] = np.select(list(tests.values()), list(tests), "unclear").tolist()
    return verdicts


def _changes(
    change: Array, readings: Array, deviations: Array, freedom: Array, bar: float = 0
) -> Changes:
    """Return intervals that hold all `readings` (ways to read the job, benchmarks).

    Those for all benchmarks at once reach at least `bar` deviations.
    """
    lowest, highest = readings.min(axis=0), readings.max(axis=0)
    own = deviations * _margins(freedom, 1)
    joint = deviations * np.maximum(_margins(freedom, len(change)), bar)
    return Changes(change, lowest - own, highest + own, lowest - joint, highest + joint)


def _margins(freedom: Array, tests: int) -> Array:
    return np.array([critical_value(int(own), (1 - LEVEL) / tests) for own in freedom])


def _last(history: Array) -> Array:
    return np.array([column[np.isfinite(column)][-1] for column in history.T])


def _base(suite: Suite, new: Array) -> Array:
    """Return the last levels, unless most benchmarks have just jumped and are now back."""
    latest, settled = _last(suite.levels), _last(suite.settled)
    has_jumped = np.count_nonzero(latest != settled) >= max(MANY, len(new) / 2)
    is_back = median(np.abs(new - settled)) < median(np.abs(new - latest))
    return settled if has_jumped and is_back else latest


def _deviations(history: Array, suite: Suite, errors: Array) -> Array:
    """Return the noise of each benchmark in the history. The last of `errors` is the new job."""
    found = []
    for raw, steadied, own in zip(history.T, suite.steadied.T, errors[:-1].T, strict=True):
        ran = np.isfinite(raw)
        usual = max(noise_of(steadied[ran])[-1], resolution_of(raw[ran]))
        recent = np.minimum(np.abs(own[ran][-_NOISE_JOBS:]), _MAX_DEVIATIONS * usual)
        found.append(max(usual, np.sqrt(np.mean(np.square(recent)))))
    return np.array(found)


def _outliers_bar(errors: Array, deviations: Array, threshold: float) -> float:
    """Return how many deviations the worst benchmark of an earlier job lies out by chance.

    This is Westfall and Young's maximum statistic. Each benchmark may look calm while most jobs
    have some outlier, so each job is measured against the noise of the others.
    """
    recent = errors[-_NOISE_JOBS:]
    unrest = [_unrest(job[np.isfinite(job)], deviations[np.isfinite(job)]) for job in recent]
    squares = np.square(np.nan_to_num(recent))
    others = np.maximum(1 - squares / (squares.sum(axis=0) + TINY), _MIN_OTHER_VARIANCE)
    scores = np.where(recent > np.log1p(threshold), recent / (deviations * np.sqrt(others)), 0)
    return float(np.quantile(scores.max(axis=1) / unrest, _QUIET_JOBS))


def _unrest(errors: Array, deviations: Array) -> float:
    """Return by what factor the benchmarks of this job scatter more than their noise explains."""
    is_noisy = (deviations > _EXACT) & np.isfinite(deviations)
    if np.count_nonzero(is_noisy) < _MIN_WITNESSES:
        return 1
    scores = np.abs(errors[is_noisy] - median(errors[is_noisy])) / deviations[is_noisy]
    return max(1, float(np.quantile(scores, _CALM_SHARE)) / _CALM_DEVIATIONS)
