"""What a learner is given, and what it returns."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from perfkb.influence.options import Column, Options
from perfkb.influence.terms import Term


class Sample(NamedTuple):
    """One row per configuration, with its measured `target`."""

    options: Options
    columns: Mapping[str, Column]
    target: Column

    def take(self, rows: Column) -> "Sample":
        return Sample(self.options, {name: column[rows] for name, column in self.columns.items()}, self.target[rows])

    @property
    def is_relative(self) -> bool:
        """Whether errors can be relative, which needs targets of one sign and no zero."""
        return bool((self.target > 0).all() or (self.target < 0).all())

    @property
    def scale(self) -> Column:
        """What turns each row's error into a relative one, where it can be."""
        return np.asarray(1 / np.abs(self.target) if self.is_relative else np.ones(len(self.target)))


class Fit(NamedTuple):
    """Coefficients of expressions that need not be canonical yet, the weight that each row had in least squares, and
    how many terms the search compared.
    """

    terms: list[tuple[Term, float]]
    weights: Column
    candidates: int


class Learned(NamedTuple):
    """Canonical terms, the error on each row when it was unseen (NaN if untested), and half of each interval."""

    terms: dict[Term, float]
    scale: str
    errors: Column
    margins: dict[Term, float]
