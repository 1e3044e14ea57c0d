"""Active learning: which configurations to measure next. Arrays in, row numbers out."""

from functools import cached_property

import numpy as np
from scipy import special

from perfkb.influence.arrays import Column, Columns, row_count, take_rows
from perfkb.influence.learners.coordinates import rank_coordinates
from perfkb.influence.learners.gaussian_process import Forecast, Kernel
from perfkb.influence.learners.hyperparameters import USUAL_NOISE, tune_matern
from perfkb.influence.learners.sample import Sample

_MEASURED_PER_NEW = {"model": 3, "best": 10}
"""A round adds one configuration for so many that are measured."""
COMPARED = 500
"""Candidates that a round weighs against each other for a model, beyond those that it takes."""
EVEN_WEIGHT = 4.5
"""Before any result differs, all options share this inverse squared length scale."""
_MAX_TUNED = 400
"""So many of the latest results show which options matter."""


def round_size(goal: str, measured: int) -> int:
    return max(2, measured // _MEASURED_PER_NEW[goal])


class Evidence:
    """What is measured so far. The sample's target is NaN where a configuration failed.

    `sign` is 1 if a lower target is better, else -1.
    """

    def __init__(self, sample: Sample, sign: int = 1) -> None:
        self._options = sample.options
        self._measured = self._points(sample.columns)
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
        return most_informative(self._uncertainty(compared), size)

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

    def _uncertainty(self, candidates: Columns) -> Forecast:
        """Forecast the candidates by a process that has learned which options matter.

        A failure says nothing of that, but counts as a place that need not be measured again.
        """
        measured, axes = self._measured, self._measured.shape[1]
        kernel = Kernel.matern(np.full(axes, EVEN_WEIGHT / axes), signal=1, noise=USUAL_NOISE)
        if self.has_direction:
            scored = self._scored.take(np.arange(len(self._scored.target))[-_MAX_TUNED:])
            logs = scored.log_target - scored.log_target.mean()
            kernel = tune_matern(self._points(scored.columns), logs / (logs.std() or 1))
        # Variances depend only on where the measurements are, so any target will do.
        return Forecast(kernel, measured, np.zeros(len(measured)), self._points(candidates))

    def _outlook(self, candidates: Columns) -> tuple[Forecast, float]:
        """Return a forecast of the candidates' losses, and the least loss so far on its scale."""
        points = self._points(candidates)
        forecast = Forecast(self._kernel, self._measured, self._target, points)
        return forecast, self._target.min()

    @cached_property
    def _target(self) -> Column:
        return _warped(self.losses)

    @cached_property
    def _kernel(self) -> Kernel:
        return tune_matern(self._measured, self._target)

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
