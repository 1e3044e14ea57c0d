"""Fits a long sum of products of factors to many points.

A sum has up to thousands of terms, so they enter in batches. Each round scores all `term * factor`
roughly, and chooses among the best of them exactly, by extending a Cholesky factor. Columns are
single precision, which halves time and memory. Coefficients are corrected from the residual, so
rounding does not add up.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from perfkb.influence.arrays import Column
from perfkb.influence.learners.factors import Factors, Feature
from perfkb.influence.model.canonical import Algebra, rounded
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import Term

MAX_TERMS = 2000
MAX_FACTORS = 8
_MIN_BATCH = 4
_TERMS_PER_NEW = 8
"""A batch is larger by one for so many terms that the sum has."""
_SPARE_CANDIDATES = 40
"""So many more than twice the batch are compared exactly."""
_RIDGE = 0.01
_RELATIVE_RIDGE = 5e-6
"""This share of a column's square outweighs the rounding of single precision."""
_COLLINEAR = 1e-4
"""A candidate adds nothing if less than this share of its square lies outside its parent."""
_MIN_OUTSIDE = 3
"""A column may enter if its square outside the sum is so many times its ridge."""
_FAVOUR_PER_FACTOR = 0.9
"""Of terms that fit alike, the shorter says less about configurations outside the points."""
_REFINEMENTS = 2
_MIN_ROUNDS = 24
_PATIENCE = 6
_STALLED = 0.97
"""A fit has stalled if `_PATIENCE` rounds leave more than this share of its error."""


class _Extension(NamedTuple):
    """A candidate: the numbers of a term of the sum, and of the factor that multiplies it."""

    parent: int
    factor: int


class LongSum:
    """A least-squares fit at the points `rows`, with `weights` of about 1."""

    def __init__(self, factors: Factors, rows: Column, weights: Column) -> None:
        self.features: list[Feature] = [()]
        self._slots = factors.slots
        self._factors = np.ascontiguousarray(factors.values[:, rows], np.float32)
        self._weights = weights
        self._columns = np.empty((MAX_TERMS, len(rows)), np.float32)
        self._columns[0] = weights
        self._cholesky = np.array([[np.linalg.norm(weights)]])
        self._outside = self._outside_parents(0)

    def residual(self, target: Column, coefficients: Column) -> Column:
        fitted = self._columns[: len(coefficients)].T @ coefficients.astype(np.float32)
        return np.asarray((target.T * self._weights).T - fitted, np.float32)

    def solve(self, target: Column) -> Column:
        """Return the coefficients for a target, or for each of its columns."""
        columns = self._columns[: len(self.features)]
        coefficients = np.zeros((len(columns), *target.shape[1:]))
        for _ in range(_REFINEMENTS):
            overlap = columns @ self.residual(target, coefficients)
            coefficients += cho_solve((self._cholesky.T, False), overlap, check_finite=False)
        return coefficients

    def grow(self, target: Column, coefficients: Column, min_gain: float) -> bool:
        """Add a batch of terms that each gain `min_gain`, and tell whether there was any."""
        count = len(self.features)
        columns = self._columns[:count]
        batch = min(_MIN_BATCH + count // _TERMS_PER_NEW, MAX_TERMS - count)
        residual = self.residual(target, coefficients)
        rough_gains = (columns @ (self._factors * residual).T) ** 2 / self._outside
        shortlist = self._shortlist(rough_gains, _SPARE_CANDIDATES + 2 * batch)
        if not shortlist or not batch:
            return False
        features = list(shortlist)
        extensions = list(shortlist.values())

        offered = np.array(
            [columns[parent] * self._factors[factor] for parent, factor in extensions]
        )
        with_sum = (offered @ columns.T).T
        inside = solve_triangular(self._cholesky, with_sum, lower=True, check_finite=False)
        gram = (offered @ offered.T).astype(float)
        ridge = _RIDGE + _RELATIVE_RIDGE * gram.diagonal()
        gram[np.diag_indices_from(gram)] += ridge
        favour = _FAVOUR_PER_FACTOR ** np.array([len(feature) for feature in features])
        chosen, corner = _forward_selection(
            gram - inside.T @ inside, offered @ residual, favour, ridge, batch, min_gain
        )
        if not chosen:
            return False

        zeros = np.zeros((count, len(chosen)))
        self._cholesky = np.block([[self._cholesky, zeros], [inside[:, chosen].T, corner]])
        self._columns[count : count + len(chosen)] = offered[chosen]
        self.features += [features[number] for number in chosen]
        self._outside = np.vstack([self._outside, self._outside_parents(count)])
        for number in chosen:
            self._outside[extensions[number]] = np.inf
        return True

    def _shortlist(self, scores: Column, size: int) -> dict[Feature, _Extension]:
        """Return the best new terms, from scores by parent and factor."""
        known = set(self.features)
        shortlist: dict[Feature, _Extension] = {}
        for number in np.argsort(-scores, axis=None, kind="stable").tolist():
            parent, factor = divmod(number, scores.shape[1])
            if len(shortlist) == size or not scores[parent, factor] > 0:
                break
            feature = tuple(sorted((*self.features[parent], factor)))
            if feature not in known:
                shortlist.setdefault(feature, _Extension(parent, factor))
        return shortlist

    def _outside_parents(self, start: int) -> Column:
        """Return the square of each `term * factor` outside its term, from term `start` on.

        It is infinite for a candidate that is barred.
        """
        squares = self._columns[start : len(self.features)] ** 2
        whole = squares @ self._factors.T**2
        outside = whole - (squares @ self._factors.T) ** 2 / squares.sum(axis=1, keepdims=True)
        outside[outside <= _RIDGE + _COLLINEAR * whole] = np.inf
        for row, feature in zip(outside, self.features[start:], strict=True):
            if len(feature) == MAX_FACTORS:
                row[:] = np.inf
            for factor in feature:
                row[self._slots == self._slots[factor]] = np.inf
        return np.asarray(outside)


def distil(
    factors: Factors,
    target: Column,
    weights: Column,
    rows: Column,
    checks: Column,
    tolerance: float,
) -> tuple[LongSum, Column]:
    """Fit a sum at the points `rows`. Return it, and its weighted errors at the points `checks`.

    The sum grows until the mean size of those errors is within the `tolerance`, or stops falling.
    """
    total = LongSum(factors, rows, weights[rows])
    at_checks = factors.take(checks)
    checked: list[Column] = []
    errors: list[float] = []
    while True:
        coefficients = total.solve(target[rows])
        checked += [at_checks.column(feature) for feature in total.features[len(checked) :]]
        gaps = (coefficients @ np.array(checked) - target[checks]) * weights[checks]
        errors.append(np.abs(gaps).mean())
        stalled = len(errors) > _MIN_ROUNDS and errors[-1] > _STALLED * errors[-1 - _PATIENCE]
        is_done = errors[-1] <= tolerance or stalled
        if is_done or not total.grow(target[rows], coefficients, tolerance**2):
            return total, gaps


def spelled_out(
    factors: Factors,
    features: Sequence[Feature],
    coefficients: Column,
    options: Options,
    critical: float,
) -> tuple[dict[Term, float], dict[Term, float]]:
    """Return canonical terms with their coefficients, and with half of their intervals.

    `coefficients` is features by fits: first the estimate, then replicates that scatter around it.
    """
    algebra = Algebra(options)
    fits: dict[Term, Column] = {}
    for feature, values in zip(features, coefficients, strict=True):
        for term, share in rounded(algebra.expand(factors.term(feature))).items():
            fits[term] = fits.get(term, 0) + share * values / factors.size(feature)
    estimates = {term: float(values[0]) for term, values in fits.items()}
    return estimates, {term: critical * float(scatter(values)) for term, values in fits.items()}


def scatter(fits: Column) -> Column:
    """Return the standard deviation of replicates around the estimate, which is the first fit."""
    return np.asarray(np.sqrt(np.mean((fits[1:] - fits[0]) ** 2, axis=0)))


def _forward_selection(
    gram: Column, overlap: Column, favour: Column, ridge: Column, most: int, min_gain: float
) -> tuple[list[int], Column]:
    """Return the chosen columns of a Gram matrix, and their Cholesky factor.

    `overlap` is each column's product with the residual.
    """
    outside = gram.diagonal().copy()
    overlap = overlap.astype(float)
    cholesky = np.zeros((most, len(gram)))
    chosen: list[int] = []
    for count in range(most):
        gains = overlap**2 / np.where(outside > _MIN_OUTSIDE * ridge, outside, np.inf)
        best = int((gains * favour).argmax())
        if gains[best] <= min_gain:
            break
        length = np.sqrt(outside[best])
        cholesky[count] = (gram[best] - cholesky[:count, best] @ cholesky[:count]) / length
        overlap -= cholesky[count] * overlap[best] / length
        outside -= cholesky[count] ** 2
        chosen.append(best)
    return chosen, np.tril(cholesky[: len(chosen), chosen].T)
