"""What measurements say of an effect, and how surely.

An effect is a weighted sum of the measurements. With pairs that differ in one option, the weights
compare the pairs, and no model is involved. Without, the effect is the model's, and the weights
correct it by a regression of the residuals on the model's terms and the effect itself.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.expressions.student import critical_value
from perfkb.influence.arrays import (
    ROUNDING,
    TINY,
    VARIANCE_PER_SQUARED_MEAN,
    Column,
    Columns,
    row_count,
)
from perfkb.influence.learners.factors import switches
from perfkb.influence.learners.robust import typical_error
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.terms import ONE, Evaluator

_MAX_TERMS = 80
"""A longer model follows the noise too closely for its residuals to show it."""
_MIN_FREEDOM = 10
_ROWS_PER_STEP = 3
"""Fewer pairs than that would tell the noise of only some of the rows."""
_MEDIAN_SQUARE = 0.455
"""The square of a standard normal error has this median."""
_RANK_TOLERANCE = 1e-8


class Estimate(NamedTuple):
    """It has no `variance` if nothing tells the noise."""

    value: float
    variance: float | None = None
    freedom: float = 0

    def margin(self, alpha: float) -> float | None:
        """Return half of its interval."""
        if self.variance is None:
            return None
        rounding = ROUNDING * abs(self.value)
        return critical_value(self.freedom, alpha) * math.sqrt(self.variance) + rounding


class Noise(NamedTuple):
    """The variance that is usual, that which each row shows, and their degrees of freedom."""

    usual: float
    of_rows: Column
    freedom: float

    def of_sum(self, weights: Column, least: float = 0) -> float:
        """Return a weighted sum's variance, by the usual noise or the rows' own if that is more."""
        squares = weights**2
        return float(max(max(self.usual, least) * squares.sum(), squares @ self.of_rows))


class Evidence:
    """A model beside a sample. Effects and residuals are on the scale of its `log_target`."""

    def __init__(self, model: Model, sample: Sample) -> None:
        self.sample = sample
        self._model = model
        rows = len(sample.target)
        self.residuals = sample.log_residuals(model.evaluate(sample.columns, rows))
        self._is_short = len(model.terms) <= min(_MAX_TERMS, rows)
        plain = [factor.term for factor in switches(sample)]
        plain += map(sympy.Symbol, sample.numeric_values)
        self._terms = list(dict.fromkeys([ONE, *(model.terms if self._is_short else plain)]))
        self._slopes = self.slopes_at(sample.columns)
        self._repeated = self._noise_of_repetitions()
        self._misfit = self._noise_of_residuals()

    def slopes_at(self, columns: Columns) -> Column:
        """Return how the prediction would follow each coefficient, by row and term."""
        rows = row_count(columns)
        slopes = Evaluator(columns, rows).design(self._terms)
        if self._is_short and self.sample.is_relative and self._model.scale == "linear":
            slopes /= self._model.evaluate(columns, rows)[:, None]
        return np.where(np.isfinite(slopes), slopes, 0)

    def noise_of_pairs(self, tables: Iterable[Column]) -> Noise | None:
        """Take the noise from repetitions. Without, both residuals and pairs bound it from above.

        Each of the `tables` has the rows by one option's values and its contexts, or -1.
        """
        if self._repeated:
            return self._repeated
        logs, least = self.sample.log_target, np.full(len(self.residuals), np.inf)
        bounds = [self._misfit] if self._misfit else []
        for table in tables:
            # A step between neighbouring values varies over the contexts by twice the noise, or
            # more. All of that counts, since the quietest option is partly so by chance.
            steps = np.diff(np.where(table >= 0, logs[table], np.nan), axis=0)
            repeated = np.flatnonzero(np.isfinite(steps).sum(axis=1) > 2)
            squares = (steps[repeated] - np.nanmedian(steps[repeated], axis=1, keepdims=True)) ** 2
            known = np.isfinite(squares)
            for rows in (table[repeated], table[repeated + 1]):
                np.minimum.at(least, rows[known], squares[known])
            freedom = int(known.sum()) - len(repeated)
            if freedom >= max(_MIN_FREEDOM, len(logs) / _ROWS_PER_STEP) and (squares > 0).any():
                usual = float(np.median(squares[squares > 0])) / _MEDIAN_SQUARE
                bounds.append(Noise(usual, least, freedom))
        least[np.isinf(least)] = 0  # a row is as noisy as its quietest step: an outlier has none
        return min(bounds, key=lambda noise: noise.usual, default=None)

    def corrected(self, effects: Column, slopes: Column, among: Column, dose: Column) -> Estimate:
        """Correct the mean of the `effects` that the model predicts, by the rows `among` them.

        `slopes` is how it would follow each coefficient, and `dose` how much of it each row has.
        """
        design = np.column_stack([self._slopes, among, among * dose])
        sizes = np.linalg.norm(design, axis=0)
        sizes[sizes == 0] = 1  # a term that no row has cannot be corrected
        wanted = np.append(slopes, [0, 1])
        weights = np.linalg.lstsq((design / sizes).T, wanted / sizes, rcond=_RANK_TOLERANCE)[0]
        value = float(effects.mean() + weights @ self.residuals)
        noise = self._misfit or self._repeated
        if not noise:
            return Estimate(value)
        # Misfit does not cancel here, and the rows that were fitted show too little of it.
        least = max(self._unseen_variance, self._repeated.usual if self._repeated else 0)
        variance = noise.of_sum(weights, least) + _variance_of_mean(effects)
        # Misfit is uneven, so an effect that rests on a few rows has as few degrees of freedom.
        rows = np.sum(weights**2) ** 2 / (np.sum(weights**4) + TINY)
        return Estimate(value, variance, min(noise.freedom, float(rows) + 1))

    @property
    def _unseen_variance(self) -> float:
        model = self._model
        error = (model.origin.error if model.typical_error is None else model.typical_error) or 0
        size = math.log1p(error) if self.sample.is_relative else error
        return VARIANCE_PER_SQUARED_MEAN * size**2

    def _noise_of_residuals(self) -> Noise | None:
        freedom = len(self.residuals) - len(self._terms)
        if freedom < 1:
            return None
        squares = self.residuals**2 * len(self.residuals) / freedom
        least = 0 if self._is_short else self._unseen_variance
        return Noise(max(typical_error(squares), least), squares, freedom)

    def _noise_of_repetitions(self) -> Noise | None:
        repetitions = self.sample.repetitions
        if repetitions is None or not repetitions.freedom.any():
            return None
        errors = repetitions.errors * self.sample.scale
        variances = (np.log1p(errors) if self.sample.is_relative else errors) ** 2
        usual = typical_error(variances[~np.isnan(variances)])
        return Noise(usual, np.nan_to_num(variances, nan=usual), float(repetitions.freedom.sum()))


def mean_of_pairs(
    effects: Column, weights: Column, unmeasured: float, noise: Noise | None
) -> Estimate:
    """Average the `effects` of pairs, which stand for an `unmeasured` share of other contexts."""
    if noise is None:
        return Estimate(float(effects.mean()))
    variance = noise.of_sum(weights) + unmeasured * _variance_of_mean(effects)
    return Estimate(float(effects.mean()), variance, noise.freedom)


def _variance_of_mean(effects: Column) -> float:
    """An effect that varies with its context has another mean in another sample of contexts."""
    return float(effects.var(ddof=1)) / len(effects) if len(effects) > 1 else 0.0
