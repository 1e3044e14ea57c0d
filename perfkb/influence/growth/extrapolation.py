"""Chooses between a closed form and laws that bend, and says how far the choice can be trusted.

Each is fitted again without the largest sizes, and predicts those. The errors there decide the
choice, and set the width of the interval.
"""

import math
from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import MAX_LOG, Column
from perfkb.influence.choice import Candidate, choose
from perfkb.influence.growth.closed_forms import MIN_SIZES, closed_form
from perfkb.influence.growth.laws import Law
from perfkb.influence.growth.levels import Levels, bins_of
from perfkb.influence.growth.local_laws import MAX_POINTS, Curve, bent_curves

_FOLDS = 3
"""So many of the largest sizes are held out in turn. Fewer errors than this decide no choice."""
_TOLERANCE_PER_SIZE = 0.01
_MAX_TOLERANCE = 0.05
"""A closed form may miss the runs by 1% for each size that it has to spare, up to 5%."""
_MIN_CLOSE_SIZES = 8
_SIZES_PER_DOUBLING = 4
"""Between sizes as close as this, a zigzag is noise and no bend."""
_DEVIATIONS = 3
"""A miss of so many standard errors is more than noise."""

# These four were fitted so that nine of ten real runs beyond the sizes fall inside the interval.
_LEAST_DRIFT = 0.16
"""Even a law that has held so far may bend."""
_DRIFT_PER_ERROR = 1.9
_UNTESTED_ERROR = 0.25
"""The held-out error that is assumed where no size can be held out."""
_SHARE_OF_DISAGREEMENT = 0.5

_NOISE_DEVIATIONS = 2
_GROSS_ERROR = 7.0
"""A log error counts as at most this, and so does a prediction that is not positive."""


class Extrapolation(NamedTuple):
    prediction: float
    low: float
    high: float


class Growth(NamedTuple):
    """The chosen curve, and its estimate at the size that was asked about, if it has one."""

    curve: Curve
    estimate: Extrapolation | None


class _Noise(NamedTuple):
    """The standard error of each level, and the misfit that is tolerated beside it."""

    of_runs: Column
    tolerance: float

    @property
    def allowed(self) -> Column:
        return np.asarray(np.hypot(self.of_runs, self.tolerance))


class _HeldOut(NamedTuple):
    """For each level that was held out: each curve's log error, its noise, and its distance."""

    errors: Column
    noise: Column
    distances: Column


def growth_of(levels: Levels, at: Column | None = None, is_rate: bool = False) -> Growth:
    """Find how the levels grow. They need solved runs at `MIN_SIZES` values of each parameter."""
    measured = levels.take(~levels.is_bound)
    closed, _ = closed_form(levels)
    target = measured.sizes.max(axis=0) if at is None else at
    curves = [Curve(closed), *bent_curves(closed, levels, target, is_rate)]
    noise = _noise_about(closed, measured)
    held_out = _held_out(measured, noise, is_rate, len(curves))

    # A closed form is the simplest account of the runs, but only if it leaves nothing but noise.
    holds = _holds(closed, measured, noise)
    complexities = [0 if holds else len(curves), *range(1, len(curves))]
    errors = np.maximum(held_out.errors - _DEVIATIONS * holds * held_out.noise, 0)
    if len(held_out.noise) < _FOLDS:
        errors = errors[:, :0]
    candidates = [
        Candidate(number, np.expm1(errors[number]), complexities[number])
        for number, curve in enumerate(curves)
        if not number or _reaches_bounds(curve, levels)
    ]
    chosen = choose(candidates).fit
    if at is None:
        return Growth(curves[chosen], None)
    logs = np.array([curve.log_at(at[None])[0] for curve in curves])
    if not abs(logs[chosen]) < MAX_LOG:
        return Growth(curves[chosen], None)

    rates = held_out.errors[chosen] / held_out.distances
    drift = _LEAST_DRIFT + _DRIFT_PER_ERROR * (rates.mean() if len(rates) else _UNTESTED_ERROR)
    distance = _distance(measured.sizes, at)
    disagreement = np.ptp(logs[np.isfinite(logs)])
    beyond = drift * distance + _SHARE_OF_DISAGREEMENT * disagreement
    nearest = np.abs(np.log(measured.sizes / at)).sum(axis=1).argmin()
    margin = math.hypot(beyond, _NOISE_DEVIATIONS * noise.of_runs[nearest])
    ends = np.exp(np.minimum(logs[chosen] + np.array([0, -margin, margin]), MAX_LOG))
    return Growth(curves[chosen], Extrapolation(*ends.tolist()))


def _spare_sizes(law: Law, measured: Levels) -> int:
    """Count the levels beyond the law's coefficients and its exponent."""
    return max(len(measured.logs) - len(law.coefficients) - 1, 1)


def _noise_about(law: Law, measured: Levels) -> _Noise:
    """Take the noise from repetitions. Among many close sizes, neighbours show it as well."""
    errors = measured.errors
    count, doublings = measured.fewest_sizes, np.ptp(np.log2(measured.sizes))
    if count > MAX_POINTS or count >= max(_MIN_CLOSE_SIZES, _SIZES_PER_DOUBLING * doublings):
        steps = np.diff(measured.logs - law.log_at(measured.sizes))
        errors = np.maximum(errors, np.sqrt(np.mean(steps**2) / 2))
    return _Noise(errors, min(_TOLERANCE_PER_SIZE * _spare_sizes(law, measured), _MAX_TOLERANCE))


def _holds(law: Law, measured: Levels, noise: _Noise) -> bool:
    """Test the law for lack of fit, by chi-squared."""
    residuals = (measured.logs - law.log_at(measured.sizes)) / noise.allowed
    freedom = _spare_sizes(law, measured)
    return bool(residuals @ residuals <= freedom + _DEVIATIONS * math.sqrt(2 * freedom))


def _reaches_bounds(curve: Curve, levels: Levels) -> bool:
    """A timeout refutes a curve that stays far below it."""
    bounds = levels.take(levels.is_bound)
    margin = _DEVIATIONS * math.hypot(math.sqrt(levels.variance), _MAX_TOLERANCE)
    return bool((curve.log_at(bounds.sizes) >= bounds.logs - margin).all())


def _held_out(measured: Levels, noise: _Noise, is_rate: bool, count: int) -> _HeldOut:
    """Predict each of the largest sizes from the smaller ones, with `count` curves."""
    bins = np.column_stack([bins_of(sizes, MAX_POINTS) for sizes in measured.sizes.T])
    depths = (bins.max(axis=0) - bins).min(axis=1)
    rows = []
    for depth in range(_FOLDS):
        seen = measured.take(depths > depth)
        if seen.fewest_sizes < MIN_SIZES:
            break
        closed, _ = closed_form(seen)
        for level in np.flatnonzero(depths == depth):
            at = measured.sizes[level]
            curves = [Curve(closed), *bent_curves(closed, seen, at, is_rate)]
            if len(curves) >= count:
                logs = np.array([curve.log_at(at[None])[0] for curve in curves[:count]])
                errors = np.abs(logs - measured.logs[level])
                rows.append([*errors, noise.allowed[level], _distance(seen.sizes, at)])
    *errors, allowed, distances = np.array(rows).reshape(len(rows), count + 2).T
    return _HeldOut(np.fmin(errors, _GROSS_ERROR), allowed, distances)


def _distance(sizes: Column, at: Column) -> float:
    """Measure how far an error can drift from the nearest measured size.

    A wrong slope counts in proportion to the doublings. Within one, jumps count more, which add up
    like a random walk.
    """
    doublings = np.linalg.norm(np.log2(sizes / at), axis=1).min()
    return float(max(doublings, math.sqrt(doublings)))
