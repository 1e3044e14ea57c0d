"""What a learner is given, and what it returns."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.terms import Term

_MIN_SETTINGS = 5
"""Fewer settings of the numeric options would leave a fold of the cross-validation empty."""


class Sample(NamedTuple):
    """One row per configuration, with its measured `target`."""

    options: Options
    columns: Mapping[str, Column]
    target: Column

    def take(self, rows: Column) -> "Sample":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Sample(self.options, columns, self.target[rows])

    @property
    def is_relative(self) -> bool:
        """Whether errors can be relative, which needs targets of one sign and no zero."""
        return bool((self.target > 0).all() or (self.target < 0).all())

    @property
    def scale(self) -> Column:
        """What turns each row's error into a relative one, where it can be."""
        return 1 / np.abs(self.target) if self.is_relative else np.ones(len(self.target))

    @property
    def log_target(self) -> Column:
        """The log of each target's size if errors are relative, and else the target itself."""
        return np.log(np.abs(self.target)) if self.is_relative else self.target

    def from_log(self, values: Column) -> Column:
        """Takes a value for each row from the scale of `log_target` back to that of the target."""
        return np.sign(self.target) * np.exp(values) if self.is_relative else values

    @property
    def units(self) -> Column:
        """A number for each row, shared by rows that are not independent evidence.

        A design repeats a few settings of the numeric options for every binary configuration. Most
        configurations that a model is asked about have another setting, so rows with the same one
        must be held out together.
        """
        rows = len(self.target)
        ranks = [
            np.unique(self.columns[name], return_inverse=True)[1]
            for name in sorted(self.columns)
            if self.options.by_name[name].kind == "numeric"
        ]
        if not ranks:
            return np.arange(rows)
        settings, units = np.unique(np.array(ranks).T, axis=0, return_inverse=True)
        possible = math.prod(int(each.max()) + 1 for each in ranks)
        is_design = _MIN_SETTINGS <= len(settings) <= min(rows, possible) // 2
        return units if is_design else np.arange(rows)


class Fit(NamedTuple):
    """What one search found."""

    terms: list[tuple[Term, float]]
    """Expressions that need not be canonical yet, with their coefficients."""
    weights: Column
    """The weight that each row had in least squares."""
    candidates: int
    """How many terms the search compared."""


class Learned(NamedTuple):
    """What a learner found, and how far it can be trusted."""

    terms: dict[Term, float]
    """Canonical terms, with their coefficients."""
    scale: str
    errors: Column
    """The error on each row when it was unseen; NaN if it was not tested."""
    margins: dict[Term, float]
    """Half of each coefficient's interval."""


def mean_error(predicted: Column, measured: Column, relative: bool) -> float:
    errors = np.abs(predicted - measured)
    return float(np.mean(errors / np.abs(measured) if relative else errors))
