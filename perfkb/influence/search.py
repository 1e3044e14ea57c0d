"""A least-squares fit that terms enter and leave, and that knows what every neighbouring term would gain.

The chosen terms are kept as an orthonormal basis. The candidates are each `parent * atom`, where the parents are the
chosen terms and what is left of them without one factor. A term that enters or leaves changes the basis by one
direction, so one matrix product updates the exact gain of all candidates, with no refit and no candidate matrix.
"""

import numpy as np

from perfkb.influence.atoms import Atoms, Feature
from perfkb.influence.options import Column

_NEW = 1e-9
"""A candidate is collinear with the chosen terms if less than this share of its square lies outside them."""


class Search:
    """Minimises `sum((weights * (target - fit))^2) + ridge * sum(coefficients^2)`. The constant is always chosen.

    `prices` holds what each atom adds to the price of a term; a term has at most `order` atoms.
    """

    def __init__(self, atoms: Atoms, target: Column, weights: Column, prices: Column, order: int) -> None:
        self.atoms, self.weights, self.prices, self.order = atoms, weights, prices, order
        self.ridges = np.empty(0)
        self.features: list[Feature] = []
        self.residual = target * weights
        self.basis = np.empty((0, len(target)))
        self.inverse = np.empty((0, 0))
        """Times the basis, a row is the dual of its term; times its own transpose, this inverts the Gram matrix."""
        self._along = np.empty(0)
        self.parents: list[Feature] = []
        self._children: dict[Feature, int] = {}
        self._columns = np.empty((16, len(target)))
        self._table = np.empty((4, 16, len(prices)))
        self.add(())

    @property
    def coefficients(self) -> Column:
        return np.asarray(self.inverse @ self._along)

    @property
    def loss(self) -> float:
        return float(self.residual @ self.residual + self.ridges @ self.coefficients**2)

    def price(self, feature: Feature) -> float:
        return float(sum(self.prices[atom] for atom in feature))

    def candidates(self) -> tuple[Column, Column, Column]:
        """By parent and atom: the fall in loss, the square outside the basis, and the price (infinite if barred)."""
        least, fresh, overlap, prices = self._table[:, : len(self.parents)]
        usable = fresh > least
        fresh = np.where(usable, fresh, 1.0)
        return overlap**2 / fresh * usable, fresh, np.where(usable, prices, np.inf)

    def candidate(self, number: int) -> Feature:
        parent, atom = divmod(number, len(self.prices))
        return tuple(sorted((*self.parents[parent], atom)))

    def losses(self) -> Column:
        """The rise in loss without each chosen term."""
        return np.asarray(self.coefficients**2 / np.einsum("ij,ij->i", self.inverse, self.inverse))

    def add(self, feature: Feature, ridge: float = 0.0) -> bool:
        """Whether the term entered, which a collinear one does not."""
        column = self.atoms.column(feature) * self.weights
        inside = self.basis @ column
        outside = column - inside @ self.basis
        made_of = self.inverse @ inside
        # Once is not enough for a column that nearly lies in the basis.
        again = self.basis @ outside - (self.ridges * made_of) @ self.inverse
        outside, made_of = outside - again @ self.basis, made_of + self.inverse @ again
        square = outside @ outside + self.ridges @ made_of**2 + ridge
        if square <= _NEW / 2 * (column @ column):
            return False
        size, count = np.sqrt(square), len(self.features)
        direction, along = outside / size, column @ self.residual / size
        inverse = np.zeros((count + 1, count + 1))
        inverse[:count, :count], inverse[:count, count], inverse[count, count] = self.inverse, -made_of / size, 1 / size
        self.inverse, self.basis = inverse, np.vstack([self.basis, direction])
        self._along, self.ridges = np.append(self._along, along), np.append(self.ridges, ridge)
        self.features.append(feature)
        self._turn(direction, along, 1)
        for parent in _family(feature, self.order):
            self.adopt(parent)
        return True

    def remove(self, number: int) -> None:
        # A reflection makes the last direction of the basis the one that this term alone contributes.
        mirror = self.inverse[number] / np.linalg.norm(self.inverse[number])
        mirror[-1] += 1 if mirror[-1] >= 0 else -1
        mirror *= np.sqrt(2 / (mirror @ mirror))
        basis = self.basis - mirror[:, None] * (mirror @ self.basis)
        along = self._along - mirror * (mirror @ self._along)
        inverse = self.inverse - (self.inverse @ mirror)[:, None] * mirror
        self.basis, self._along, self.inverse = basis[:-1], along[:-1], np.delete(inverse[:, :-1], number, axis=0)
        self.ridges = np.delete(self.ridges, number)
        for parent in _family(self.features.pop(number), self.order):
            self._release(parent)
        self._turn(basis[-1], along[-1], -1)

    def adopt(self, parent: Feature) -> None:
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
        values = self.atoms.values[:, rows] * column[rows]
        inside, squares = self.basis[:, rows] @ values.T, np.einsum("ij,ij->i", values, values)
        least, fresh, overlap, prices = self._table[:, place]
        least[:] = _NEW * squares
        fresh[:] = squares - np.einsum("ij,ij->j", inside, inside)
        overlap[:] = values @ self.residual[rows]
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
        count = len(self.parents)
        shared = self._columns[:count] @ (self.atoms.values * direction).T
        self._table[1, :count] -= sign * shared**2
        self._table[2, :count] -= sign * along * shared
        self.residual = self.residual - sign * along * direction


def _family(feature: Feature, order: int) -> list[Feature]:
    smaller = [feature[:place] + feature[place + 1 :] for place in range(len(feature))]
    return [feature, *smaller] if len(feature) < order else smaller
