"""What a learner is given, and what it returns."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from perfkb.influence.arrays import ROUNDING, Column, Columns, take_rows, values_in
from perfkb.influence.choice import Candidate, choose
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import Evaluator, Term
from perfkb.names import natural

_MIN_SETTINGS = 5
"""Fewer settings of the numeric options would leave a fold of the cross-validation empty."""
LOWEST_SHARE = 1e-3
"""A fitted value of the wrong sign counts as this share of the measurement."""
_MAX_LOG_ERROR = 50
"""Larger errors count as this one, so that their sums stay finite."""
_Proposal = TypeVar("_Proposal")


class Repetitions(NamedTuple):
    """The standard error of each row's target, and its degrees of freedom. NaN and 0 without."""

    errors: Column
    freedom: Column

    def take(self, rows: Column) -> "Repetitions":
        return Repetitions(self.errors[rows], self.freedom[rows])


class Sample(NamedTuple):
    """One row per configuration, with its measured `target`, or the logarithm of that."""

    options: Options
    columns: Columns
    target: Column
    repetitions: Repetitions | None = None
    is_logarithm: bool = False

    def take(self, rows: Column) -> "Sample":
        columns = take_rows(self.columns, rows)
        repetitions = self.repetitions and self.repetitions.take(rows)
        return self._replace(columns=columns, target=self.target[rows], repetitions=repetitions)

    def logarithms(self) -> "Sample":
        """Return the sample with logarithms of its positive target. Their sum is a product."""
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
    def error_kind(self) -> str:
        return "relative" if self.is_relative else "absolute"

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
        """Take a value for each row from the scale of `log_target` back to that of the target."""
        return np.sign(self.target) * np.exp(values) if self.is_relative else values

    def log_residuals(self, fitted: Column) -> Column:
        """Return the target less what was fitted to it, on the scale of `log_target`."""
        if not self.is_relative:
            return np.asarray(self.target - fitted)
        return np.asarray(-np.log(np.maximum(fitted / self.target, LOWEST_SHARE)))

    def errors(self, predicted: Column) -> Column:
        """Return the size of each row's error, for predictions on the scale of `log_target`."""
        residuals = predicted - self.log_target
        if self.has_log_target:
            residuals = np.expm1(np.minimum(residuals, _MAX_LOG_ERROR))
        return np.asarray(np.abs(residuals))

    def is_met_by(self, predicted: Column) -> bool:
        """Tell whether predictions on the scale of `log_target` are exact, where they exist."""
        size = 1 if self.has_log_target else np.abs(self.target).max()
        return bool(np.nanmax(self.errors(predicted)) <= ROUNDING * size)

    def total(self, terms: Iterable[tuple[Term, float]]) -> Column:
        return Evaluator(self.columns, len(self.target)).total(terms)

    def design(self, terms: Iterable[Term]) -> Column:
        return Evaluator(self.columns, len(self.target)).design(terms)

    @property
    def varying(self) -> list[str]:
        """The options that have several values in the sample."""
        return [name for name, column in self.columns.items() if len(values_in(column)) > 1]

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
        numeric = sorted(self.numeric_values)
        ranks = [np.unique(self.columns[name], return_inverse=True)[1] for name in numeric]
        if not ranks:
            return np.arange(rows)
        settings, units = np.unique(np.array(ranks).T, axis=0, return_inverse=True)
        possible = math.prod(int(rank.max()) + 1 for rank in ranks)
        is_design = _MIN_SETTINGS <= len(settings) <= min(rows, possible) // 2
        return units if is_design else np.arange(rows)


class Task(NamedTuple):
    """A sample, the terms that the user suggests for it, and the scale that they ask for."""

    sample: Sample
    knowledge: Sequence[Term] = ()
    scale: str | None = None

    @property
    def scales(self) -> tuple[str, ...]:
        """The scales that a model may have, from the simpler to the more complex."""
        if self.scale:
            return (self.scale,)
        return ("linear", "log") if self.sample.is_positive else ("linear",)


class Fit(NamedTuple):
    """A formula, and what is known of how far it can be trusted."""

    terms: dict[Term, float]
    """Canonical terms, with their coefficients."""
    scale: str
    held_out: Column
    """Each row's prediction when it was held out, on the scale of `log_target`; else NaN."""
    margins: Mapping[Term, float] = {}
    """Half of each coefficient's interval."""
    errors_between: Mapping[str, float] = {}
    """The mean error on values of a numeric option that were held out as a whole."""

    def predicted(self, sample: Sample) -> Column:
        """Return the predictions for a sample's rows, in the unit of the measurements."""
        total = sample.total(self.terms.items())
        with np.errstate(over="ignore"):
            return np.exp(total) if self.scale == "log" else total


Stage: TypeAlias = Callable[[Fit, Task], Fit]
"""A step of a learner. It returns a better fit, or the one that it was given."""


def candidate(
    fit: _Proposal, held_out: Column, sample: Sample, complexity: float
) -> Candidate[_Proposal]:
    """Return a candidate for `choose`, from its held-out predictions of the sample's rows."""
    unit = 1 if sample.has_log_target else sample.target.std() or 1
    return Candidate(fit, sample.errors(held_out) / unit, complexity)


def first_adequate(fits: Sequence[Fit], sample: Sample) -> Fit:
    """Choose among fits that are listed from the simplest to the most complex."""
    return choose([candidate(fit, fit.held_out, sample, rank) for rank, fit in enumerate(fits)]).fit
