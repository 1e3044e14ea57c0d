"""Active learning: which configurations to measure next. Arrays in, row numbers out."""

from functools import cached_property

import numpy as np
from scipy import special

from perfkb.influence.arrays import Column, Columns, row_count, take_rows
from perfkb.influence.learners import methods
from perfkb.influence.learners.coordinates import rank_coordinates
from perfkb.influence.learners.gaussian_process import Forecast, Kernel
from perfkb.influence.learners.hyperparameters import USUAL_NOISE, tune_matern
from perfkb.influence.learners.sample import Sample

_MEASURED_PER_NEW = {"model": 3, "best": 10}
"""A round adds one configuration for so many that are measured."""
COMPARED = 500
"""Candidates that a round weighs against each other for a model, beyond those that it takes."""
_SURPRISE = 0.5
"""Relevance that all options share equally, beside the 1 that the influence model shares out."""
_MIN_GAP = 0.5 / np.sqrt(5)
"""The least mean distance, in length scales, from a candidate to the nearest measurement."""
_NO_GAP = 1e-6


def round_size(goal: str, measured: int) -> int:
    return max(2, measured // _MEASURED_PER_NEW[goal])


class Evidence:
    """What is measured so far. The sample's target is NaN where a configuration failed.

    `sign` is 1 if a lower target is better, else -1.
    """

    def __init__(self, sample: Sample, sign: int = 1) -> None:
        self._options = sample.options
        self._measured = rank_coordinates(sample.options, sample.columns)
        succeeded = np.isfinite(sample.target)
        self._scored = sample.take(succeeded)
        losses = sign * sample.target
        self.losses = np.where(succeeded, losses, max(losses[succeeded], default=0))
        """Lower is better, and a failure is as bad as the worst result."""

    @property
    def has_direction(self) -> bool:
        """Whether any result is better than another. Until then, the choice spreads out."""
        return bool(np.ptp(self.losses))

    def choose(self, goal: str, candidates: Columns, size: int) -> list[int]:
        """Choose `size` rows of the candidates, which should come in random order."""
        size = min(size, row_count(candidates))
        if goal == "best" and self.has_direction:
            return self._most_promising(candidates, size)
        compared = take_rows(candidates, slice(size + COMPARED))
        return self._most_informative(compared, size)

    def expected_improvement(self, candidates: Columns) -> Column:
        """Return each candidate's expected improvement on the best result so far."""
        return _expected_improvement(*self._outlook(candidates))

    def _most_promising(self, candidates: Columns, size: int) -> list[int]:
        """Choose by expected improvement, as if the earlier choices turned out as predicted."""
        forecast, best = self._outlook(candidates)
        chosen: list[int] = []
        for _ in range(size):
            row = _highest(_expected_improvement(forecast, best), chosen)
            chosen.append(row)
            forecast.assume(row)
            best = min(best, forecast.mean[row])
        return chosen

    def _most_informative(self, candidates: Columns, size: int) -> list[int]:
        points = self._points(candidates)
        measured = self._measured.values
        weights = self._relevance(candidates)[self._measured.variables]
        # Length scales shrink as the sample gets dense, so that it goes on filling gaps.
        gap = _mean_gap(points, measured, weights)
        stretch = max(1, _MIN_GAP / max(gap, _NO_GAP))
        kernel = Kernel.matern(weights * stretch**2, signal=1, noise=USUAL_NOISE)
        # Variances depend only on where the measurements are, so any target will do.
        forecast = Forecast(kernel, measured, np.zeros(len(measured)), points)
        return most_informative(forecast, size)

    def _relevance(self, candidates: Columns) -> Column:
        """Return, for each option, its share of the importance, and a floor for surprises."""
        importance = _permutation_importance(self._scored, candidates)
        return np.asarray(importance / (importance.sum() or 1) + _SURPRISE / len(importance))

    def _outlook(self, candidates: Columns) -> tuple[Forecast, float]:
        """Return a forecast of the candidates' losses, and the least loss so far on its scale."""
        points = self._points(candidates)
        forecast = Forecast(self._kernel, self._measured.values, self._target, points)
        return forecast, self._target.min()

    @cached_property
    def _target(self) -> Column:
        return _warped(self.losses)

    @cached_property
    def _kernel(self) -> Kernel:
        return tune_matern(self._measured.values, self._target)

    def _points(self, columns: Columns) -> Column:
        return rank_coordinates(self._options, columns).values


def most_informative(forecast: Forecast, size: int) -> list[int]:
    """Choose points in turn, each lowering the variance of all the most (Cohn's criterion)."""
    covariance = forecast.covariance(slice(None))
    chosen: list[int] = []
    for _ in range(size):
        squares = np.einsum("ij,ij->i", covariance, covariance)
        row = _highest(squares / (forecast.variance + forecast.noise), chosen)
        chosen.append(row)
        explained = forecast.assume(row)
        covariance -= np.outer(explained, explained)
    return chosen


def _permutation_importance(sample: Sample, candidates: Columns) -> Column:
    """Measure how far a learned model's predictions move when each option is shuffled."""
    importance = np.zeros(len(sample.options.by_name))
    if len(set(sample.target)) < 2:
        return importance
    model = methods.roughly_learned(sample)
    rows = row_count(candidates)

    def predicted(columns: Columns) -> Column:
        values = np.clip(model.evaluate(columns, rows), sample.target.min(), sample.target.max())
        return np.log(np.abs(values)) if sample.is_relative else values

    before = predicted(candidates)
    for number, name in enumerate(sample.options.by_name):
        if name in model.used_options:
            after = predicted({**candidates, name: np.roll(candidates[name], 1)})
            importance[number] = np.nansum(np.abs(after - before))
    return importance


def _mean_gap(points: Column, measured: Column, weights: Column) -> float:
    """Return the mean distance from a point to the nearest measured one."""
    products = (points * weights) @ measured.T
    squares = (points**2 @ weights)[:, None] + measured**2 @ weights - 2 * products
    return float(np.sqrt(np.maximum(squares.min(axis=1), 0)).mean())


def _warped(losses: Column) -> Column:
    """Return standardised losses, stretched near the best, where differences matter most."""
    excess = losses - losses.min()
    logs = np.log(excess + (np.median(excess) or excess.mean()))
    return np.asarray((logs - logs.mean()) / logs.std())


def _expected_improvement(forecast: Forecast, best: float) -> Column:
    deviation = np.sqrt(forecast.variance)
    z = (best - forecast.mean) / deviation
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return np.asarray(deviation * (z * special.ndtr(z) + density))


def _highest(merits: Column, taken: list[int]) -> int:
    merits[taken] = -np.inf
    return int(merits.argmax())
