"""Intervals for a model's predictions, from its errors on configurations that were held out.

They are normalised conformal intervals (Papadopoulos et al. 2008). A configuration's difficulty is
the error among the held-out ones nearest to it, and grows with its distance from them. An interval
is the difficulty times the factor that would have covered 95% of the held-out errors.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from perfkb.analysis.arrays import blocks
from perfkb.expressions.student import critical_value
from perfkb.influence.arrays import ALPHA, ROUNDING, Column, Columns

_LEVEL = 1 - ALPHA
MAX_KEPT = 400
"""A model keeps so many held-out configurations."""
_WEIGHT_OF_PREDICTION = 0.5
"""What one standard deviation between predictions adds to a distance. Options add 1 on average."""
_SHRINKAGE = 0.3
"""The share of a difficulty that is the mean error of all configurations, not of the nearest."""
_MAX_LOG_WIDTH = 50


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Configurations, each with its measurement and what was `predicted` for it without that.

    If errors are relative, both are the logarithms of their sizes.
    """

    columns: Columns
    measured: Column
    predicted: Column
    is_relative: bool

    def intervals(self, columns: Columns, predictions: Column) -> tuple[Column, Column]:
        """Return the low and the high ends for a new measurement of each configuration."""
        with np.errstate(divide="ignore"):
            levels = np.log(np.abs(predictions)) if self.is_relative else predictions
        levels = np.where(np.isfinite(levels), levels, self.measured.min())
        widths = np.empty(len(levels))
        for block in blocks(len(levels), len(self.measured)):
            part = {name: columns[name][block] for name in self.columns}
            widths[block] = self._factor * self._difficulty(self._distances(part, levels[block]))
        if not self.is_relative:
            widths += ROUNDING * np.abs(self.measured).max()
            return predictions - widths, predictions + widths
        widths = np.minimum(widths + ROUNDING, _MAX_LOG_WIDTH)
        # Below the lowest measurement, the prediction is smaller but its error is not.
        outwards = np.exp(np.maximum(levels, self.measured.min())) * np.expm1(widths)
        ends = predictions * np.exp(-widths), predictions + np.copysign(outwards, predictions)
        return np.minimum(*ends), np.maximum(*ends)

    @cached_property
    def _errors(self) -> Column:
        return np.asarray(np.abs(self.predicted - self.measured))

    @cached_property
    def _factor(self) -> float:
        """Where rows are too few to show the quantile, Student's t stands in for it."""
        count = len(self._errors)
        distances = self._distances(self.columns, self.predicted)
        np.fill_diagonal(distances, distances.max())  # no configuration is its own neighbour
        scores = np.sort(self._errors / self._difficulty(distances))
        rank = math.ceil((count + 1) * _LEVEL)
        if rank <= count:
            return float(scores[rank - 1])
        return max(scores[-1], critical_value(count, ALPHA) * math.sqrt(np.mean(scores**2)))

    def _difficulty(self, distances: Column) -> Column:
        errors = np.minimum(self._errors, np.quantile(self._errors, _LEVEL))
        count = math.isqrt(len(errors))
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        local = (1 - _SHRINKAGE) * errors[nearest].mean(axis=1) + _SHRINKAGE * errors.mean()
        distance = np.take_along_axis(distances, nearest, axis=1).mean(axis=1)
        least = ROUNDING * (self._errors.max() or 1)  # most errors of an exact formula are 0
        return np.asarray((local + least) * np.sqrt(distance + 1 / len(errors)))

    def _distances(self, columns: Columns, levels: Column) -> Column:
        """Return the distances of these configurations (rows) from the held-out ones (columns)."""
        spread = self.predicted.std() or 1
        distances = _WEIGHT_OF_PREDICTION * np.abs(levels[:, None] - self.predicted) / spread
        for name, own in self.columns.items():
            distances += _apart(columns[name], own) / self._mean_distance
            if own.dtype != object:
                distances += _beyond(columns[name], own)[:, None]
        return np.asarray(distances)

    @cached_property
    def _mean_distance(self) -> float:
        return float(sum(_apart(own, own).mean() for own in self.columns.values())) or 1


def _apart(new: Column, own: Column) -> Column:
    """Return how far an option's values are apart, up to 1. Numbers go by their ranks."""
    if own.dtype == object:
        return np.asarray(new[:, None] != own, np.float32)
    seen = np.unique(own[~np.isnan(own)])
    if not len(seen):
        return np.asarray(np.isnan(new)[:, None] != np.isnan(own), np.float32)
    first, second = (
        np.where(np.isnan(values), -1, np.interp(values, seen, np.linspace(0, 1, len(seen))))
        for values in (new, own)
    )
    return np.asarray(np.minimum(np.abs(np.subtract.outer(first, second, dtype=np.float32)), 1))


def _beyond(new: Column, own: Column) -> Column:
    """Return by how many times the held-out range each number lies outside it."""
    low, high = np.fmin.reduce(own), np.fmax.reduce(own)
    return np.asarray(np.nan_to_num(np.abs(new - np.clip(new, low, high)) / (high - low or 1)))
