"""Cross-validation: a search's error on unseen rows, and intervals for its coefficients."""

from collections.abc import Callable, Sequence

import numpy as np

from perfkb.influence.learners.between_levels import held_out_levels
from perfkb.influence.learners.coefficient_intervals import Regression, margins
from perfkb.influence.learners.sample import Fit, Sample, Task
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Term

Search = Callable[[Sample, Sequence[Term]], Regression]
FOLDS = 5
ENOUGH_TESTED = 350
"""No further folds are searched once so many rows are tested."""
MAX_SEARCHED = 4000
"""More rows change little in a short sum, so a test or an early round sees only so many."""
_ROUNDING = 1e-11
"""A term that never adds this share of a measurement is left over from rounding."""


def folds_of(units: Column) -> Column:
    """Return each row's fold. The rows of one unit share theirs."""
    return np.asarray(np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS)


def some_of(rows: Column) -> Column:
    """Return at most `MAX_SEARCHED` of these row numbers, in order."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:MAX_SEARCHED])


class CrossValidation:
    """A search on one scale. The search, or a quicker one `in_folds`, runs anew in each fold."""

    def __init__(
        self, search: Search, task: Task, scale: str, in_folds: Search | None = None
    ) -> None:
        self._search = search
        self._in_folds = in_folds or search
        self._sample = task.sample.logarithms() if scale == "log" else task.sample
        self._knowledge = task.knowledge
        self._scale = scale
        self._folds = folds_of(self._sample.units)
        self._of_folds: list[Regression] = []
        self._totals = np.full(len(self._folds), np.nan)

    def held_out(self, rows: int) -> Column:
        """Test folds until they hold so many rows, and return the predictions as `Fit` has them."""
        while (self._folds < len(self._of_folds)).sum() < min(rows, len(self._folds)):
            is_tested = self._folds == len(self._of_folds)
            regression, totals = self._without(is_tested)
            self._totals[is_tested] = totals[is_tested]
            self._of_folds.append(regression)
        return self._on_log_scale(self._totals)

    def fit(self) -> Fit:
        """Return what the search finds in all the rows."""
        sample, held_out = self._sample, self.held_out(ENOUGH_TESTED)
        regression = self._search(sample, self._knowledge)
        terms = without_rounding(canonical(regression.terms, sample.options), sample)
        # Rows that stay untested keep the fitted value: among so many, none has much say in it.
        totals = np.where(np.isnan(self._totals), sample.total(regression.terms), self._totals)
        widths = margins(list(terms), regression, self._of_folds, sample, totals)
        between = {}
        for name, is_tested in held_out_levels(sample, list(terms)).items():
            _, totals = self._without(is_tested)
            between[name] = float(np.nanmean(sample.errors(self._on_log_scale(totals))[is_tested]))
        return Fit(terms, self._scale, held_out, widths, between)

    def _without(self, is_tested: Column) -> tuple[Regression, Column]:
        """Return the sum that the other rows give, and its value for every row."""
        others = self._sample.take(some_of(np.flatnonzero(~is_tested)))
        regression = self._in_folds(others, self._knowledge)
        return regression, self._sample.total(regression.terms)

    def _on_log_scale(self, totals: Column) -> Column:
        return np.asarray(self._sample.log_target - self._sample.log_residuals(totals))


def without_rounding(terms: dict[Term, float], sample: Sample) -> dict[Term, float]:
    """Return the terms that add more than a rounding error to some row's target."""
    scale = sample.scale
    negligible = _ROUNDING * np.abs(sample.target * scale).max()
    sizes = np.abs(sample.design(terms) * scale[:, None]).max(axis=0)
    return {
        term: coefficient
        for (term, coefficient), size in zip(terms.items(), sizes, strict=True)
        if not 0 < abs(coefficient) * size < negligible
    }
