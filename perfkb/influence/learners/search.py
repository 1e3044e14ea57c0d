"""A least-squares fit that terms enter and leave, and that knows what every neighbouring term would gain.

The chosen terms are kept as an orthonormal basis. The candidates are each `parent * atom`, where the parents are the
plain options, the chosen terms, and what is left of those without one factor. A term that enters or leaves changes the
basis by one direction, so one matrix product updates the exact gain of all candidates, with no refit and no candidate
matrix.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from perfkb.influence.learners.atoms import Atoms, Feature
from perfkb.influence.model.options import Column

_NEW = 1e-9
"""A candidate is collinear with the chosen terms if less than this share of its square lies outside them."""
_MOST_PAIRED = 100


class Search:
    """Minimises `sum((weights * (target - fit))^2)`, beginning with the terms `start`, whose first is `()`.

    `prices` holds what each atom adds to the price of a term; a term has at most `order` atoms.
    """

    def __init__(
        self,
        atoms: Atoms,
        target: Column,
        weights: Column,
        prices: Column,
        order: int,
        start: Sequence[Feature],
    ) -> None:
        self.atoms, self.weights, self.prices, self.order = atoms, weights, prices, order
        self.price = cache(lambda feature: float(prices[list(feature)].sum()))
        self.features: list[Feature] = []
        self.residual = target * weights
        self.whole = self.loss
        self.basis = np.empty((0, len(target)))
        self.inverse = np.empty((0, 0))
        """Times the basis, a row is the dual of its term; times its own transpose, this inverts the Gram matrix."""
        self._along = np.empty(0)
        self._by_row = np.ascontiguousarray(atoms.values.T)
        self.parents: list[Feature] = []
        self._children: dict[Feature, int] = {}
        self._columns = np.empty((16, len(target)))
        self._table = np.empty((4, 16, len(prices)))
        for feature in start:
            self._enter(feature)
        for feature in self.features:
            self._adopt_family(feature)
        # Two options may matter only together.
        for atom in np.flatnonzero(atoms.costs == 0)[:_MOST_PAIRED].tolist():
            self._adopt((atom,))

    @property
    def coefficients(self) -> Column:
        return np.asarray(self.inverse @ self._along)

    @property
    def loss(self) -> float:
        return float(self.residual @ self.residual)

    def candidates(self) -> tuple[Column, Column]:
        """By parent and atom: the fall in loss, and the price (infinite if barred)."""
        least, fresh, overlap, prices = self._table[:, : len(self.parents)]
        usable = fresh > least
        return overlap**2 / np.where(usable, fresh, np.inf), np.where(usable, prices, np.inf)

    def candidate(self, number: int) -> Feature:
        parent, atom = divmod(number, len(self.prices))
        return tuple(sorted((*self.parents[parent], atom)))

    def losses(self) -> Column:
        """The rise in loss without each chosen term."""
        return np.asarray(self.coefficients**2 / np.einsum("ij,ij->i", self.inverse, self.inverse))

    def add(self, feature: Feature) -> bool:
        """Whether the term entered, which a collinear one does not."""
        if entered := self._enter(feature):
            self._adopt_family(feature)
        return entered

    def _enter(self, feature: Feature) -> bool:
        column = self.atoms.column(feature) * self.weights
        inside = self.basis @ column
        outside = column - inside @ self.basis
        again = (
            self.basis @ outside
        )  # once is not enough for a column that nearly lies in the basis
        outside, made_of = outside - again @ self.basis, self.inverse @ (inside + again)
        square = outside @ outside
        if square <= _NEW / 2 * (column @ column):
            return False
        size, count = np.sqrt(square), len(self.features)
        direction, along = outside / size, column @ self.residual / size
        inverse = np.zeros((count + 1, count + 1))
        inverse[:count, :count], inverse[:count, count], inverse[count, count] = (
            self.inverse,
            -made_of / size,
            1 / size,
        )
        self.inverse, self.basis = inverse, np.vstack([self.basis, direction])
        self._along = np.append(self._along, along)
        self.features.append(feature)
        self._turn(direction, along, 1)
        return True

    def remove(self, number: int) -> None:
        # A reflection makes the last direction of the basis the one that this term alone contributes.
        mirror = self.inverse[number] / np.linalg.norm(self.inverse[number])
        mirror[-1] += 1 if mirror[-1] >= 0 else -1
        mirror *= np.sqrt(2 / (mirror @ mirror))
        basis = self.basis - mirror[:, None] * (mirror @ self.basis)
        along = self._along - mirror * (mirror @ self._along)
        inverse = self.inverse - (self.inverse @ mirror)[:, None] * mirror
        self.basis, self._along, self.inverse = (
            basis[:-1],
            along[:-1],
            np.delete(inverse[:, :-1], number, axis=0),
        )
        for parent in _family(self.features.pop(number), self.order):
            self._release(parent)
        self._turn(basis[-1], along[-1], -1)

    def _adopt_family(self, feature: Feature) -> None:
        for parent in _family(feature, self.order):
            self._adopt(parent)

    def _adopt(self, parent: Feature) -> None:
        """Makes the products of a term with each atom candidates."""
        self._children[parent] = self._children.get(parent, 0) + 1
        if self._children[parent] > 1:
            return
        place = len(self.parents)
        if place == len(self._columns):
            self._columns = np.concatenate([self._columns, self._columns])
            self._table = np.concatenate([self._table, self._table], axis=1)
        self.parents.append(parent)
        column = self._columns[place] = self.atoms.column(parent) * self.weights
        rows = np.flatnonzero(column)
        values, column = self._by_row[rows], column[rows]
        inside = (self.basis[:, rows] * column) @ values
        squares = np.einsum("i,ij,ij->j", column**2, values, values)
        least, fresh, overlap, prices = self._table[:, place]
        least[:] = _NEW * squares
        fresh[:] = squares - np.einsum("ij,ij->j", inside, inside)
        overlap[:] = (self.residual[rows] * column) @ values
        prices[:] = self.prices + self.price(parent)
        for atom in parent:
            least[self.atoms.slots == self.atoms.slots[atom]] = np.inf

    def _release(self, parent: Feature) -> None:
        self._children[parent] -= 1
        if not self._children[parent]:
            del self._children[parent]
            place, last = self.parents.index(parent), len(self.parents) - 1
            self.parents[place], self._columns[place] = self.parents[last], self._columns[last]
            self._table[:, place] = self._table[:, last]
            self.parents.pop()

    def _turn(self, direction: Column, along: float, sign: int) -> None:
        """Accounts for a direction that entered the basis (1) or left it (-1)."""
        if count := len(self.parents):
            shared = self._columns[:count] @ (self._by_row * direction[:, None])
            self._table[1, :count] -= sign * shared**2
            self._table[2, :count] -= sign * along * shared
        self.residual = self.residual - sign * along * direction


def _family(feature: Feature, order: int) -> list[Feature]:
    smaller = [feature[:place] + feature[place + 1 :] for place in range(len(feature))]
    return [feature, *smaller] if len(feature) < order else smaller
