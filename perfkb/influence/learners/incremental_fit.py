"""A least-squares fit that terms enter and leave, and that knows what each candidate would gain.

The chosen terms are kept as an orthonormal basis. The candidates are each `parent * factor`, where
the parents are the plain options, the chosen terms, and what is left of those without one factor. A
term that enters or leaves changes the basis by one direction, so one matrix product updates the
exact gain of all candidates, with no refit and no candidate matrix.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from perfkb.influence.arrays import ROUNDING, Column
from perfkb.influence.learners.factors import Factors, Feature, without_one_factor

_MAX_PAIRED = 100
"""So many plain options are parents from the start, since two may matter only together."""
_INITIAL_CAPACITY = 16

# The layers of the table of candidates, each of which is parents by factors.
_THRESHOLD = 0  # the least square outside the basis that counts; infinite if barred
_OUTSIDE = 1  # the square of the candidate's part outside the basis
_OVERLAP = 2  # the candidate's product with the residual
_PRICE = 3
_LAYERS = 4


class IncrementalFit:
    """Minimises `sum((weights * (target - fit))^2)`, from the terms `start`, whose first is `()`.

    `prices` holds what each factor adds to the price of a term.
    """

    def __init__(
        self,
        factors: Factors,
        target: Column,
        weights: Column,
        prices: Column,
        max_factors: int,
        start: Sequence[Feature],
    ) -> None:
        self._factors = factors
        self._factors_by_row = np.ascontiguousarray(factors.values.T)
        self._weights = weights
        self._prices = prices
        self._max_factors = max_factors
        self.is_plain = factors.costs == 0
        """By factor: whether it is neither a curve nor a step."""
        self.price = cache(lambda feature: float(prices[list(feature)].sum()))

        self.features: list[Feature] = []
        self.residual = target * weights
        self.total_squares = self.loss
        self._basis = np.empty((0, len(target)))
        self._projection = np.empty(0)
        """The target in that basis."""
        self._inverse = np.empty((0, 0))
        """Turns the projection into coefficients. Its square inverts the Gram matrix."""

        self.parents: list[Feature] = []
        self._references: Counter[Feature] = Counter()
        self._parent_columns = np.empty((_INITIAL_CAPACITY, len(target)))
        self._table = np.empty((_LAYERS, _INITIAL_CAPACITY, len(prices)))

        for feature in start:
            self._extend_basis(feature)
        for feature in self.features:
            for parent in self._parents_from(feature):
                self._hold(parent)
        for factor in np.flatnonzero(self.is_plain)[:_MAX_PAIRED].tolist():
            self._hold((factor,))

    @property
    def loss(self) -> float:
        return float(self.residual @ self.residual)

    def summands(self, feature: Feature) -> int:
        """Return the most canonical terms that the feature expands to."""
        return math.prod(self._factors.summands[factor] for factor in feature)

    def is_bent(self, feature: Feature) -> bool:
        """Tell whether the feature has a curve or a step."""
        return any(self._factors.costs[factor] for factor in feature)

    def candidates(self) -> tuple[Column, Column]:
        """Return the fall in loss and the price (infinite if barred), by parent and factor."""
        table = self._table[:, : len(self.parents)]
        usable = table[_OUTSIDE] > table[_THRESHOLD]
        gains = table[_OVERLAP] ** 2 / np.where(usable, table[_OUTSIDE], np.inf)
        return gains, np.where(usable, table[_PRICE], np.inf)

    def candidate(self, number: int) -> Feature:
        """Return the term at this flat index of the `candidates`."""
        parent, factor = divmod(number, len(self._prices))
        return tuple(sorted((*self.parents[parent], factor)))

    def removal_costs(self) -> Column:
        """Return the rise in loss without each chosen term."""
        coefficients = self._inverse @ self._projection
        return np.asarray(coefficients**2 / np.einsum("ij,ij->i", self._inverse, self._inverse))

    def add(self, feature: Feature) -> bool:
        """Add a term unless it is collinear, and tell whether it entered."""
        if not self._extend_basis(feature):
            return False
        for parent in self._parents_from(feature):
            self._hold(parent)
        return True

    def remove(self, number: int) -> None:
        # A Householder reflection puts last the direction that this term alone contributes.
        mirror = self._inverse[number] / np.linalg.norm(self._inverse[number])
        mirror[-1] += 1 if mirror[-1] >= 0 else -1
        mirror *= np.sqrt(2 / (mirror @ mirror))
        basis = self._basis - mirror[:, None] * (mirror @ self._basis)
        projection = self._projection - mirror * (mirror @ self._projection)
        inverse = self._inverse - (self._inverse @ mirror)[:, None] * mirror

        self._basis = basis[:-1]
        self._projection = projection[:-1]
        self._inverse = np.delete(inverse[:, :-1], number, axis=0)
        for parent in self._parents_from(self.features.pop(number)):
            self._release(parent)
        self._account_for(basis[-1], projection[-1], sign=-1)

    def _extend_basis(self, feature: Feature) -> bool:
        """Apply Gram-Schmidt twice, since once fails for a column that nearly lies in the basis."""
        column = self._factors.column(feature) * self._weights
        inside = self._basis @ column
        outside = column - inside @ self._basis
        correction = self._basis @ outside
        outside -= correction @ self._basis
        square = outside @ outside
        if square <= ROUNDING / 2 * (column @ column):
            return False
        length = np.sqrt(square)
        direction = outside / length
        projection = column @ self.residual / length

        count = len(self.features)
        inverse = np.zeros((count + 1, count + 1))
        inverse[:count, :count] = self._inverse
        inverse[:count, count] = -(self._inverse @ (inside + correction)) / length
        inverse[count, count] = 1 / length
        self._inverse = inverse
        self._basis = np.vstack([self._basis, direction])
        self._projection = np.append(self._projection, projection)
        self.features.append(feature)
        self._account_for(direction, projection, sign=1)
        return True

    def _account_for(self, direction: Column, projection: float, sign: int) -> None:
        """Update candidates and residual for a direction that entered the basis (1) or left it."""
        if count := len(self.parents):
            shared = self._parent_columns[:count] @ (self._factors_by_row * direction[:, None])
            self._table[_OUTSIDE, :count] -= sign * shared**2
            self._table[_OVERLAP, :count] -= sign * projection * shared
        self.residual = self.residual - sign * projection * direction

    def _parents_from(self, feature: Feature) -> list[Feature]:
        smaller = without_one_factor(feature)
        return [feature, *smaller] if len(feature) < self._max_factors else smaller

    def _hold(self, parent: Feature) -> None:
        """Make the parent times each factor a candidate, until it is released as often."""
        self._references[parent] += 1
        if self._references[parent] > 1:
            return
        place = len(self.parents)
        if place == len(self._parent_columns):
            self._parent_columns = np.concatenate([self._parent_columns, self._parent_columns])
            self._table = np.concatenate([self._table, self._table], axis=1)
        self.parents.append(parent)
        self._parent_columns[place] = self._factors.column(parent) * self._weights

        rows = np.flatnonzero(self._parent_columns[place])
        column = self._parent_columns[place, rows]
        values = self._factors_by_row[rows]
        inside = (self._basis[:, rows] * column) @ values
        squares = np.einsum("i,ij,ij->j", column**2, values, values)
        entry = self._table[:, place]
        entry[_THRESHOLD] = ROUNDING * squares
        entry[_OUTSIDE] = squares - np.einsum("ij,ij->j", inside, inside)
        entry[_OVERLAP] = (self.residual[rows] * column) @ values
        entry[_PRICE] = self._prices + self.price(parent)
        for factor in parent:
            entry[_THRESHOLD, self._factors.slots == self._factors.slots[factor]] = np.inf

    def _release(self, parent: Feature) -> None:
        self._references[parent] -= 1
        if self._references[parent]:
            return
        place = self.parents.index(parent)
        last = len(self.parents) - 1
        self.parents[place] = self.parents[last]
        self._parent_columns[place] = self._parent_columns[last]
        self._table[:, place] = self._table[:, last]
        self.parents.pop()
