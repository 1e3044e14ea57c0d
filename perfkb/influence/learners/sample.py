"""What a learner is given, and what it returns."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.terms import Term


class Sample(NamedTuple):
    """One row per configuration, with its measured `target`."""

    options: Options
    columns: Mapping[str, Column]
    target: Column

    def take(self, rows: Column) -> "Sample":
        return Sample(
            self.options,
            {name: column[rows] for name, column in self.columns.items()},
            self.target[rows],
        )

    @property
    def is_relative(self) -> bool:
        """Whether errors can be relative, which needs targets of one sign and no zero."""
        return bool((self.target > 0).all() or (self.target < 0).all())

    @property
    def scale(self) -> Column:
        """What turns each row's error into a relative one, where it can be."""
        return np.asarray(
            1 / np.abs(self.target) if self.is_relative else np.ones(len(self.target))
        )

    @property
    def units(self) -> Column:
        """A number for each row, shared by rows that are not independent evidence.

        A design repeats a few settings of the numeric options for every binary configuration. Most configurations
        that a model is asked about have another setting, so rows with the same one must be held out together.
        """
        numeric = [
            name for name in sorted(self.columns) if self.options.by_name[name].kind == "numeric"
        ]
        codes = [np.unique(self.columns[name], return_inverse=True)[1] for name in numeric]
        if codes:
            settings, units = np.unique(np.array(codes).T, axis=0, return_inverse=True)
            if (
                5
                <= len(settings)
                <= min(len(units), math.prod(int(each.max()) + 1 for each in codes)) // 2
            ):
                return np.asarray(units)
        return np.arange(len(self.target))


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


def mean_error(predicted: Column, measured: Column, relative: bool) -> float:
    errors = np.abs(predicted - measured)
    return float(np.mean(errors / np.abs(measured) if relative else errors))
