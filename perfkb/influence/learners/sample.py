"""What a learner is given, and what it returns."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Term
from perfkb.names import natural

_MIN_SETTINGS = 5
"""Fewer settings of the numeric options would leave a fold of the cross-validation empty."""
_LOWEST_SHARE = 1e-3
"""A fitted value of the wrong sign counts as this share of the measurement."""


class Repetitions(NamedTuple):
    """The standard error of each row's target, and its degrees of freedom. NaN and 0 without."""

    errors: Column
    freedom: Column


class Sample(NamedTuple):
    """One row per configuration, with its measured `target`, or the logarithm of that."""

    options: Options
    columns: Mapping[str, Column]
    target: Column
    repetitions: Repetitions | None = None
    is_logarithm: bool = False

    def take(self, rows: Column) -> "Sample":
        columns = {name: column[rows] for name, column in self.columns.items()}
        repetitions = self.repetitions and Repetitions(*(each[rows] for each in self.repetitions))
        return self._replace(columns=columns, target=self.target[rows], repetitions=repetitions)

    def logarithms(self) -> "Sample":
        """Of a positive target. A sum that is fitted to them is a product of the measurements."""
        repetitions = self.repetitions
        if repetitions:
            repetitions = repetitions._replace(errors=repetitions.errors / self.target)
        return self._replace(target=self.log_target, repetitions=repetitions, is_logarithm=True)

    @property
    def is_positive(self) -> bool:
        return bool((self.target > 0).all())

    @property
    def is_relative(self) -> bool:
        """Whether errors are taken as shares, which needs targets of one sign and no zero."""
        return not self.is_logarithm and (self.is_positive or bool((self.target < 0).all()))

    @property
    def has_log_target(self) -> bool:
        return self.is_logarithm or self.is_relative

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

    def log_residuals(self, fitted: Column) -> Column:
        """The target less what was fitted to it, on the scale of `log_target`."""
        if not self.is_relative:
            return np.asarray(self.target - fitted)
        return np.asarray(-np.log(np.maximum(fitted / self.target, _LOWEST_SHARE)))

    @property
    def numeric_values(self) -> dict[str, Column]:
        """Each numeric option, with its sorted values in the sample."""
        return {
            name: np.unique(self.columns[name][~np.isnan(self.columns[name])])
            for name in sorted(self.columns, key=natural)
            if self.options.by_name[name].kind == "numeric"
        }

    @property
    def share_of_grid(self) -> float:
        """How many of all the combinations of the measured values it has."""
        sizes = [
            len(values_in(column))
            for name, column in self.columns.items()
            if name not in self.options.group_of
        ]
        sizes += [len(group.members) for group in self.options.groups]
        return len(self.target) / math.prod(sizes)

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
    errors_between: Mapping[str, float] = {}
    """The mean error on values of a numeric option that were held out as a whole."""
    unseen: Column | None = None
    """The prediction for each row when it was unseen, if the learner kept them."""


def mean_error(predicted: Column, measured: Column, relative: bool) -> float:
    errors = np.abs(predicted - measured)
    return float(np.mean(errors / np.abs(measured) if relative else errors))
