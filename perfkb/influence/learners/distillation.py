"""Fits a long sum of products of atoms to many points.

A sum has up to thousands of terms, so they enter in batches. Each round scores all `term * atom` roughly, and chooses
among the best of them exactly, by extending a Cholesky factor. Columns are single precision, which halves time and
memory; coefficients are corrected from the residual, so rounding does not add up.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from perfkb.influence.learners.atoms import Atoms, Feature
from perfkb.influence.model.canonical import Algebra, rounded
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.terms import Term

MAX_TERMS = 2000
MAX_FACTORS = 8
_RIDGE = 0.01
_PATIENCE = 6


class Sum:
    """A least-squares fit at the points `rows`, with `weights` of about 1."""

    def __init__(self, atoms: Atoms, rows: Column, weights: Column) -> None:
        self.features: list[Feature] = [()]
        self._slots = atoms.slots
        self._atoms, self._weights = (
            np.ascontiguousarray(atoms.values[:, rows], np.float32),
            weights,
        )
        self._columns = np.empty((MAX_TERMS, len(rows)), np.float32)
        self._columns[0] = weights
        self._factor = np.array([[np.linalg.norm(weights)]])
        self._fresh = self._freshness(0)

    def residual(self, target: Column, coefficients: Column) -> Column:
        fitted = self._columns[: len(coefficients)].T @ coefficients.astype(np.float32)
        return np.asarray((target.T * self._weights).T - fitted, np.float32)

    def solve(self, target: Column) -> Column:
        """The coefficients for a target, or for each of its columns."""
        columns = self._columns[: len(self.features)]
        coefficients = np.zeros((len(columns), *target.shape[1:]))
        for _ in range(2):
            residual = self.residual(target, coefficients)
            coefficients += cho_solve(
                (self._factor.T, False), columns @ residual, check_finite=False
            )
        return coefficients

    def grow(self, target: Column, coefficients: Column, least: float) -> bool:
        """Adds a batch of terms that each gain at least `least`. Whether there was any."""
        count = len(self.features)
        columns, batch = self._columns[:count], min(4 + count // 8, MAX_TERMS - count)
        residual = self.residual(target, coefficients)
        listed = self._shortlist(
            (columns @ (self._atoms * residual).T) ** 2 / self._fresh, 40 + 2 * batch
        )
        if not listed or not batch:
            return False
        offered = np.array(
            [columns[parent] * self._atoms[atom] for parent, atom in listed.values()]
        )
        inside = solve_triangular(
            self._factor, (offered @ columns.T).T, lower=True, check_finite=False
        )
        gram = (offered @ offered.T).astype(float)
        floor = 2 * _RIDGE + 1e-5 * gram.diagonal()
        gram.flat[:: len(gram) + 1] += floor / 2
        # Of terms that fit alike, the shorter says less about configurations that are not among the points.
        favour = 0.9 ** np.array([len(feature) for feature in listed])
        chosen, factor = _forward(
            gram - inside.T @ inside, offered @ residual, favour, floor, batch, least
        )
        if not chosen:
            return False
        self._factor = np.block(
            [[self._factor, np.zeros((count, len(chosen)))], [inside[:, chosen].T, factor]]
        )
        self._columns[count : count + len(chosen)] = offered[chosen]
        features = list(listed)
        self.features += [features[number] for number in chosen]
        self._fresh = np.vstack([self._fresh, self._freshness(count)])
        self._fresh[tuple(np.array(list(listed.values()))[chosen].T)] = np.inf
        return True

    def _shortlist(self, scores: Column, size: int) -> dict[Feature, tuple[int, int]]:
        """The best new terms, each with the numbers of its parent and atom."""
        known, listed = set(self.features), dict[Feature, tuple[int, int]]()
        for number in np.argsort(-scores, axis=None, kind="stable").tolist():
            parent, atom = divmod(number, scores.shape[1])
            if len(listed) == size or not scores[parent, atom] > 0:
                break
            if (feature := tuple(sorted((*self.features[parent], atom)))) not in known:
                listed.setdefault(feature, (parent, atom))
        return listed

    def _freshness(self, start: int) -> Column:
        """For the terms from `start` on: the square of each `term * atom` outside its term; infinite if barred."""
        squares = self._columns[start : len(self.features)] ** 2
        whole = squares @ self._atoms.T**2
        fresh = whole - (squares @ self._atoms.T) ** 2 / squares.sum(axis=1, keepdims=True)
        fresh[fresh <= _RIDGE + 1e-4 * whole] = np.inf
        for row, feature in zip(fresh, self.features[start:], strict=True):
            row[
                (self._slots == self._slots[feature, None]).any(axis=0)
                | (len(feature) == MAX_FACTORS)
            ] = np.inf
        return np.asarray(fresh)


def distil(
    atoms: Atoms, target: Column, weights: Column, rows: Column, checks: Column, tolerance: float
) -> tuple[Sum, Column]:
    """A sum fitted at the points `rows`, and its weighted errors at the points `checks`, whose mean is to be small."""
    total, errors = Sum(atoms, rows, weights[rows]), list[float]()
    values, checked = np.ascontiguousarray(atoms.values[:, checks]), list[Column]()
    while True:
        coefficients = total.solve(target[rows])
        checked += [
            values[list(feature)].prod(axis=0) for feature in total.features[len(checked) :]
        ]
        gaps = (coefficients @ np.array(checked) - target[checks]) * weights[checks]
        errors.append(np.abs(gaps).mean())
        stalled = len(errors) > 4 * _PATIENCE and errors[-1] > 0.97 * errors[-1 - _PATIENCE]
        if (
            errors[-1] <= tolerance
            or stalled
            or not total.grow(target[rows], coefficients, tolerance**2)
        ):
            return total, gaps


def spelled_out(
    atoms: Atoms, features: Sequence[Feature], coefficients: Column, options: Options, reach: float
) -> tuple[dict[Term, float], dict[Term, float]]:
    """Canonical terms with the first column's coefficients, and `reach` times the deviation of the other columns."""
    algebra, terms = Algebra(options), dict[Term, Column]()
    for feature, values in zip(features, coefficients, strict=True):
        for term, share in rounded(algebra.expand(atoms.term(feature))).items():
            terms[term] = terms.get(term, 0) + share * values / atoms.size(feature)
    margins = {
        term: reach * float(np.sqrt(np.mean((each[1:] - each[0]) ** 2)))
        for term, each in terms.items()
    }
    return {term: float(each[0]) for term, each in terms.items()}, margins


def _forward(
    gram: Column, overlap: Column, favour: Column, floor: Column, most: int, least: float
) -> tuple[list[int], Column]:
    """Forward selection from a Gram matrix: the chosen columns, and their Cholesky factor."""
    fresh, overlap, factor = (
        gram.diagonal().copy(),
        overlap.astype(float),
        np.zeros((most, len(gram))),
    )
    chosen: list[int] = []
    for count in range(most):
        gains = np.where(fresh > 1.5 * floor, overlap**2 / np.maximum(fresh, floor), 0)
        best = int((gains * favour).argmax())
        if gains[best] <= least:
            break
        size = np.sqrt(fresh[best])
        factor[count] = (gram[best] - factor[:count, best] @ factor[:count]) / size
        overlap -= factor[count] * overlap[best] / size
        fresh -= factor[count] ** 2
        chosen.append(best)
    return chosen, np.tril(factor[: len(chosen), chosen].T)
