"""How far measurements bear out what a model says of an effect.

An effect is the model's own, corrected by a weighted sum of the model's residuals. With pairs of
measurements that differ in one option, the weights compare the pairs, and the model cancels out.
Without, they are those of a regression of the residuals on the model's terms and the effect itself.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.expressions.student import critical_value
from perfkb.influence.explaining.alternatives import row_count
from perfkb.influence.learners.atoms import switches
from perfkb.influence.learners.corners import corners_in
from perfkb.influence.learners.robust import LOSS_CAP, TINY, typical_error
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import ONE, Evaluator

_MAX_TERMS = 80
"""A longer model follows the noise too closely for its residuals to show it."""
_ENOUGH_FREEDOM = 10
_MAX_LUCK = 0.05
"""All runs of a configuration may be off by this share together. A larger residual is real."""
_VARIANCE_PER_SQUARED_MEAN = math.pi / 2
"""A normal error's variance is so many times the square of its mean size."""
_RANK_TOLERANCE = 1e-8
_ROUNDING = 1e-9


class Estimate(NamedTuple):
    """`weights` are those of the rows' residuals in the `value`; None for a model by itself."""

    value: float
    weights: Column | None = None
    is_paired: bool = False

    def minus(self, other: "Estimate") -> "Estimate":
        if self.weights is None or other.weights is None:
            return Estimate(self.value - other.value)
        is_paired = self.is_paired and other.is_paired
        return Estimate(self.value - other.value, self.weights - other.weights, is_paired)


class _Noise(NamedTuple):
    """The variance that is usual, that which each row shows, and their degrees of freedom."""

    usual: float
    of_rows: Column
    freedom: float


class Evidence:
    """A model beside a sample. Effects and residuals are on the scale of its `log_target`."""

    def __init__(self, model: Model, sample: Sample) -> None:
        self.sample = sample
        self._model = model
        rows = len(sample.target)
        self.raw_residuals = sample.log_residuals(model.evaluate(sample.columns, rows))
        self.corners = corners_in(sample, self.raw_residuals)
        shifts = np.zeros(rows)
        for corner in reversed(self.corners):
            shifts[corner.rows] = corner.residual
        scatter = self.raw_residuals - shifts
        self._is_short = len(model.terms) <= _MAX_TERMS and len(model.terms) <= rows
        limit = LOSS_CAP * max(typical_error(np.abs(scatter)), self._unseen_error)
        self._scatter = np.clip(scatter, -limit, limit)
        self.residuals = shifts + self._scatter
        """Outliers have limited effect, unless they form a corner."""
        plain = [
            *(atom.term for atom in switches(sample)),
            *map(sympy.Symbol, sample.numeric_values),
        ]
        self._terms = list(dict.fromkeys([ONE, *(model.terms if self._is_short else plain)]))
        self._slopes = self.slopes_at(sample.columns)
        self._noise = {is_paired: self._noise_of(is_paired) for is_paired in (False, True)}

    def slopes_at(self, columns: Mapping[str, Column]) -> Column:
        """Rows by terms: how the prediction would follow each coefficient."""
        rows = row_count(columns)
        evaluate = Evaluator(columns, rows)
        slopes = np.column_stack([evaluate(term) for term in self._terms])
        if self._is_short and self.sample.is_relative and self._model.scale == "linear":
            slopes /= self._model.evaluate(columns, rows)[:, None]
        return np.where(np.isfinite(slopes), slopes, 0)

    def corrected(self, predicted: float, slopes: Column, among: Column, dose: Column) -> Estimate:
        """An effect that the model has `predicted`, for the rows `among` which it holds.

        `slopes` is how it would follow each coefficient, and `dose` how much of it each row has.
        """
        design = np.column_stack([self._slopes, among, among * dose])
        sizes = np.linalg.norm(design, axis=0) + TINY
        wanted = np.append(slopes, [0, 1])
        weights = np.linalg.lstsq((design / sizes).T, wanted / sizes, rcond=_RANK_TOLERANCE)[0]
        return Estimate(predicted + float(weights @ self.residuals), weights)

    def margin(self, estimate: Estimate, alpha: float) -> float | None:
        """Half of its interval. None if nothing tells the noise."""
        noise = self._noise[estimate.is_paired]
        if noise is None or estimate.weights is None:
            return None
        squares = estimate.weights**2
        variance = max(noise.usual * squares.sum(), float(squares @ noise.of_rows))
        rounding = _ROUNDING * abs(estimate.value)
        return critical_value(noise.freedom, alpha) * math.sqrt(variance) + rounding

    @property
    def _unseen_error(self) -> float:
        model = self._model
        error = model.origin.error if model.typical_error is None else model.typical_error
        return math.log1p(error or 0) if self.sample.is_relative else error or 0

    def _noise_of(self, is_paired: bool) -> _Noise | None:
        """Pairs suffer only from the noise of measuring. Other estimates suffer from misfit too."""
        rows = len(self._scatter)
        freedom = rows - len(self._terms)
        repeated = self._repeated_noise()
        unseen = _VARIANCE_PER_SQUARED_MEAN * self._unseen_error**2
        if repeated and (freedom < 1 or (is_paired and freedom < _ENOUGH_FREEDOM)):
            return repeated
        if freedom < 1:
            return None
        squares = self._scatter**2 * rows / freedom
        if repeated and is_paired:
            luck = _MAX_LUCK * (1 if self.sample.is_relative else self.sample.target.std())
            usual = max(repeated.usual, min(float(squares.mean()), luck**2))
            return repeated._replace(usual=usual, freedom=min(freedom, repeated.freedom))
        usual = max(float(squares.mean()), repeated.usual if repeated else 0)
        if not (is_paired and self._is_short):
            usual = max(usual, unseen)
        return _Noise(usual, squares, freedom)

    def _repeated_noise(self) -> _Noise | None:
        repetitions = self.sample.repetitions
        if repetitions is None or not repetitions.freedom.any():
            return None
        errors = repetitions.errors * self.sample.scale
        variances = (np.log1p(errors) if self.sample.is_relative else errors) ** 2
        usual = typical_error(variances[~np.isnan(variances)])
        return _Noise(usual, np.nan_to_num(variances, nan=usual), float(repetitions.freedom.sum()))
