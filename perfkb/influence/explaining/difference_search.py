"""A search for the terms that paired differences support.

A forward search proposes terms. A term stays only if its interval excludes zero, and intervals are
widened for every candidate that was looked at (Bonferroni). Coefficients are Huber's, and a
standard error is the larger of the classical and the HC3 estimate, with Satterthwaite's degrees of
freedom, so neither uneven noise nor an outlier passes for a change. Where repetitions explain the
residuals, they may tell the noise instead. It is never below what rounding to the measurements'
last digit would cause.
"""

import math
from typing import NamedTuple

import numpy as np

from perfkb.expressions.student import critical_value
from perfkb.influence.arrays import ROUNDING, Column
from perfkb.influence.learners.factors import Feature, without_one_factor
from perfkb.influence.learners.sample import Repetitions

MAX_TERMS = 24
MAX_FACTORS = 3
_PATIENCE = 5
"""Large changes hide each other, so the search goes on for so many steps without support."""
_COLLINEAR = 1e-9
"""A candidate adds nothing if less than this share of its square lies outside the chosen terms."""
_RANK_TOLERANCE = 1e-7
_MIN_FREE_SHARE = 1e-6
"""HC3 divides by one minus a row's leverage, which is 0 for a row with a term of its own."""
_HUBER = 1.5
"""A residual counts as at most so many times their root mean square."""
_HUBER_ROUNDS = 6
_LEAST_CURVATURE = 0.01
_EXPLAINED = 2.0
"""Repetitions explain residuals whose variance is at most so many times theirs."""


class Differences(NamedTuple):
    """Each has the error of floating point `rounding`, and the clock's resolution `tick`."""

    values: Column
    rounding: Column
    tick: Column
    repetitions: Repetitions | None


class Supported(NamedTuple):
    feature: Feature
    coefficient: float
    margin: float


class _Noise(NamedTuple):
    """The standard error of each coefficient, with its degrees of freedom."""

    errors: Column
    freedom: Column

    def margins(self, alpha: float) -> Column:
        critical = [critical_value(freedom, alpha) for freedom in self.freedom.tolist()]
        return np.asarray(critical * self.errors)


class _Estimate(NamedTuple):
    """`residual` is that of least squares. `noises` are told by residuals or by repetitions."""

    coefficients: Column
    residual: Column
    noises: list[_Noise]

    def margins(self, alpha: float) -> Column:
        margins = [noise.margins(alpha / len(self.noises)) for noise in self.noises]
        return np.asarray(np.min(margins, axis=0))

    def strength(self, alpha: float) -> Column:
        """Return each coefficient over its margin, which is above 1 if zero is excluded."""
        return np.asarray(np.abs(self.coefficients) / self.margins(alpha))


class DifferenceSearch:
    """Forward selection and backward elimination, among products of the columns of `factors`.

    A product has one factor of each option, whose number is in `option_of`.
    """

    def __init__(
        self,
        factors: Column,
        option_of: Column,
        differences: Differences,
        weights: Column,
        alpha: float,
    ) -> None:
        self._factors = factors
        self._weights = weights
        self._alpha = alpha
        self._target = differences.values * weights
        self._floor = float(np.mean(differences.rounding * weights))
        self._tick_variance = (differences.tick * weights) ** 2 / 6  # of two uniform errors
        self._option_of = option_of
        self._repeated = _repeated_noise(differences.repetitions, weights)
        self._compared: set[Feature] = {()}
        self._chosen = self._backward(self._forward())

    @property
    def _corrected_alpha(self) -> float:
        return self._alpha / len(self._compared)

    def residual(self) -> Column:
        return np.asarray(self._estimate(self._with_constant()).residual / self._weights)

    def held_out_residual(self) -> Column:
        """Return each row's residual if the coefficients are fitted without it."""
        basis = np.linalg.qr(self._design(self._with_constant())).Q
        return np.asarray(self.residual() / np.maximum(1 - (basis**2).sum(axis=1), _MIN_FREE_SHARE))

    @property
    def complexity(self) -> int:
        return sum(max(1, len(feature)) for feature in self._chosen)

    def supported(self) -> list[Supported]:
        """Return the features whose intervals exclude zero.

        A drift of all configurations is fitted even where it has no support, so that it is not laid
        on a term.
        """
        while True:
            features = self._with_constant()
            estimate = self._estimate(features)
            strengths = zip(estimate.strength(self._corrected_alpha), features, strict=True)
            weak = [(strength, term) for strength, term in strengths if term and strength <= 1]
            if not weak:
                break
            _, weakest = min(weak)
            self._chosen.remove(weakest)
        margins = estimate.margins(self._corrected_alpha).tolist()
        found = map(Supported, features, estimate.coefficients.tolist(), margins)
        return [term for term in found if abs(term.coefficient) > term.margin]

    def _with_constant(self) -> list[Feature]:
        """Return the chosen features, and the constant if the rows can tell it from them."""
        features = list(dict.fromkeys([*self._chosen, ()]))
        design = self._design(features)
        rank = np.linalg.matrix_rank(design / np.linalg.norm(design, axis=0), _RANK_TOLERANCE)
        has_room = rank == len(features) and rank < len(design) + bool(self._repeated)
        return features if has_room else self._chosen

    def _forward(self) -> list[Feature]:
        chosen: list[Feature] = []
        supported = 0
        residual = self._target
        most = len(residual) if self._repeated else len(residual) // 2
        while len(chosen) < min(MAX_TERMS, most, supported + _PATIENCE):
            if np.abs(residual).mean() <= self._floor:
                break
            best = self._best(chosen, residual)
            if best is None:
                break
            chosen.append(best)
            estimate = self._estimate(chosen)
            residual = estimate.residual
            # Each step past the last supported one is a further chance to be wrong, so it has half
            # as much to spend.
            alpha = self._corrected_alpha / 2 ** (len(chosen) - supported)
            if estimate.strength(alpha)[-1] > 1:
                supported = len(chosen)
        return chosen[:supported]

    def _best(self, chosen: list[Feature], residual: Column) -> Feature | None:
        """Find the parent, alone or times a factor, that explains most of the residual."""
        basis = np.linalg.qr(self._design(chosen)).Q
        multipliers = np.column_stack([np.ones(len(residual)), self._factors])
        gains: dict[Feature, float] = {}
        for parent in _parents(chosen):
            candidates = self._design([parent]) * multipliers
            squares = (candidates**2).sum(axis=0)
            outside = squares - ((basis.T @ candidates) ** 2).sum(axis=0)
            usable = outside > _COLLINEAR * squares
            if not self._repeated:
                usable &= np.count_nonzero(candidates, axis=0) > 1
            usable[1:] &= ~np.isin(self._option_of, self._option_of[list(parent)])
            found = (residual @ candidates)[usable] ** 2 / outside[usable]
            for factor, gain in zip(np.flatnonzero(usable).tolist(), found.tolist(), strict=True):
                feature = tuple(sorted((*parent, factor - 1))) if factor else parent
                gains.setdefault(feature, gain)
        self._compared |= gains.keys()
        most = max(gains.values(), default=0)
        ties = [feature for feature, gain in gains.items() if gain >= most * (1 - ROUNDING)]
        return min(ties, key=_shortest_first, default=None)

    def _backward(self, chosen: list[Feature]) -> list[Feature]:
        while chosen:
            strength = self._estimate(chosen).strength(self._corrected_alpha)
            if not strength.min() <= 1:
                break
            del chosen[int(strength.argmin())]
        return chosen

    def _design(self, features: list[Feature]) -> Column:
        columns = [self._factors[:, feature].prod(axis=1) * self._weights for feature in features]
        return np.array(columns).reshape(len(features), len(self._weights)).T

    def _estimate(self, features: list[Feature]) -> _Estimate:
        basis, triangle = np.linalg.qr(self._design(features))
        inverse = np.linalg.inv(triangle)
        residual = self._target - basis @ (basis.T @ self._target)
        freedom = len(residual) - len(features)
        free_share = np.maximum(1 - (basis**2).sum(axis=1), _MIN_FREE_SHARE)
        squares = (inverse @ basis.T) ** 2  # of each row's share in each coefficient
        from_ticks = squares @ self._tick_variance
        satterthwaite = squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1)
        variance = max(residual @ residual / max(freedom, 1), self._floor**2)
        projection, clipped, bread = _huber(basis, self._target, _HUBER * math.sqrt(variance))

        noises = []
        if freedom:
            curvature = np.trace(bread) / len(features) if features else 1
            variance = max(clipped @ clipped / freedom / curvature**2, self._floor**2)
            shares = inverse @ np.linalg.solve(bread, basis.T)
            sandwich = shares**2 @ (clipped / free_share) ** 2
            errors = np.sqrt(np.max([variance * squares.sum(axis=1), sandwich, from_ticks], axis=0))
            noises.append(_Noise(errors, np.minimum(satterthwaite, freedom)))
        if self._repeated:
            variances = self._repeated.errors**2
            excess = residual @ residual / (variances @ free_share) if freedom else 1
            if excess <= _EXPLAINED:
                errors = np.sqrt(np.maximum(max(excess, 1) * squares @ variances, from_ticks))
                noises.append(_Noise(errors, satterthwaite * self._repeated.freedom.mean()))
        return _Estimate(inverse @ projection, residual, noises)


def _huber(basis: Column, target: Column, limit: float) -> tuple[Column, Column, Column]:
    """Return Huber's fit in an orthonormal basis, its clipped residuals, and its curvature."""
    projection = basis.T @ target
    for _ in range(_HUBER_ROUNDS):
        weights = limit / np.maximum(np.abs(target - basis @ projection), limit)
        weighted = basis.T * weights
        projection = np.linalg.solve(weighted @ basis, weighted @ target)
    residual = target - basis @ projection
    curvatures = np.where(np.abs(residual) <= limit, 1, _LEAST_CURVATURE)
    return projection, np.clip(residual, -limit, limit), (basis.T * curvatures) @ basis


def _repeated_noise(repetitions: Repetitions | None, weights: Column) -> Repetitions | None:
    """Weigh the errors, and raise each to their mean: a few runs may agree by chance."""
    if repetitions is None or not repetitions.freedom.all() or not repetitions.errors.any():
        return None
    errors = repetitions.errors * weights
    return repetitions._replace(errors=np.maximum(errors, np.sqrt(np.mean(errors**2))))


def _parents(chosen: list[Feature]) -> list[Feature]:
    """Return the constant, the chosen features, and what is left of those without one factor."""
    parents = {(), *chosen}
    for feature in chosen:
        parents.update(without_one_factor(feature))
    return sorted((parent for parent in parents if len(parent) < MAX_FACTORS), key=_shortest_first)


def _shortest_first(feature: Feature) -> tuple[int, Feature]:
    return len(feature), feature
