"""Cross-validation: a search's error on unseen rows, and intervals for its coefficients."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from perfkb.influence.learners.between_levels import held_out_levels
from perfkb.influence.learners.coefficient_intervals import margins
from perfkb.influence.learners.robust import LOSS_CAP, TINY, typical_error
from perfkb.influence.learners.sample import Fit, Learned, Sample
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Evaluator, Term

Searcher = Callable[[Sample, Sequence[Term]], Fit]
FOLDS = 5
ENOUGH_TESTED = 350
"""No further folds are searched once so many rows are tested."""
CLEAR_LEAD = 1.5
"""One model is clearly better than another if its `lead` is larger than this."""
DECISIVE_LEAD = 3.0
_EXACT = 1e-9
_ROUNDING = 1e-11
"""A term that never adds this share of a measurement is left over from rounding."""
_MAX_LOG_ERROR = 50
_MAX_LOG = 700
_MAX_ROWS_BETWEEN = 2000
"""So many rows are enough to tell the error between an option's values."""


def folds_of(units: Column) -> Column:
    """Each row's fold. The rows of one unit share theirs."""
    return np.asarray(np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS)


def lead(errors: Column, rival: Column) -> float:
    """By how many standard errors these errors are smaller, on the rows that both were tested on.

    Outliers have limited effect.
    """
    both = np.array([rival, errors])
    both = both[:, ~np.isnan(both).any(axis=0)]
    if not both.size:
        return 0.0
    capped = np.minimum(both, LOSS_CAP * typical_error(both))
    gains = capped[0] - capped[1]
    # Equal gains have no spread, and a large one would overflow when divided by TINY alone.
    spread = gains.std() + _EXACT * abs(gains.mean()) + TINY
    return float(gains.mean() * np.sqrt(len(gains)) / spread)


def are_exact(errors: Column, sample: Sample) -> bool:
    return bool(np.nanmax(errors) <= _EXACT * np.abs(sample.target * sample.scale).max())


class Validation:
    """A search, and its tests. The search, or a quicker one `in_folds`, runs anew in each fold."""

    def __init__(
        self,
        search: Searcher,
        sample: Sample,
        knowledge: Sequence[Term],
        in_folds: Searcher | None = None,
    ) -> None:
        self._search = search
        self._in_folds = in_folds or search
        self._sample = sample
        self._knowledge = knowledge
        rows = len(sample.target)
        self._folds = folds_of(sample.units)
        self._wanted_folds = min(FOLDS, rows, math.ceil(FOLDS * ENOUGH_TESTED / rows))
        self._fold_fits: list[Fit] = []
        self._unseen = np.full(rows, np.nan)

    def test_next_fold(self) -> bool:
        """Whether there was one left."""
        if len(self._fold_fits) == self._wanted_folds:
            return False
        held_out = self._folds == len(self._fold_fits)
        fit = self._in_folds(self._sample.take(~held_out), self._knowledge)
        self._unseen[held_out] = predicted_by(fit.terms, self._sample.take(held_out))
        self._fold_fits.append(fit)
        return True

    @property
    def errors(self) -> Column:
        """The error on each row when it was unseen; NaN if it has not been tested."""
        return _errors(self._unseen, self._sample)

    @property
    def is_exact(self) -> bool:
        """On more rows than a fit could meet by chance."""
        has_spare_rows = len(self._sample.target) > 2 * len(self._fold_fits[0].terms)
        return has_spare_rows and are_exact(self.errors, self._sample)

    @cached_property
    def _fit(self) -> Fit:
        return self._search(self._sample, self._knowledge)

    @property
    def weights(self) -> Column:
        return self._fit.weights

    @cached_property
    def terms(self) -> dict[Term, float]:
        """The canonical terms that the search finds in all the rows."""
        return _without_rounding(canonical(self._fit.terms, self._sample.options), self._sample)

    def learned(self) -> Learned:
        while self.test_next_fold():
            pass
        sample, terms = self._sample, list(self.terms)
        # Rows that stay untested keep the fitted value: among so many, none has much say in it.
        fitted = predicted_by(self._fit.terms, sample)
        unseen = np.where(np.isnan(self._unseen), fitted, self._unseen)
        return Learned(
            self.terms,
            "log" if sample.is_logarithm else "linear",
            self.errors,
            margins(terms, self._fit, self._fold_fits, sample, unseen),
            {name: self._error_on(rows) for name, rows in held_out_levels(sample, terms).items()},
            np.exp(np.minimum(self._unseen, _MAX_LOG)) if sample.is_logarithm else self._unseen,
        )

    def _error_on(self, held_out: Column) -> float:
        kept = np.random.default_rng(0).permutation(np.flatnonzero(~held_out))
        fit = self._in_folds(self._sample.take(np.sort(kept[:_MAX_ROWS_BETWEEN])), self._knowledge)
        tested = self._sample.take(held_out)
        unseen = np.full(len(held_out), np.nan)
        unseen[held_out] = predicted_by(fit.terms, tested)
        return float(np.nanmean(_errors(unseen, self._sample)))


def predicted_by(terms: Iterable[tuple[Term, float]], sample: Sample) -> Column:
    evaluate = Evaluator(sample.columns, len(sample.target))
    predicted = np.zeros(len(sample.target))
    with np.errstate(all="ignore"):
        for term, coefficient in terms:
            predicted += coefficient * evaluate(term)
    return predicted


def fitted_by(found: Learned, sample: Sample) -> Column:
    """The predictions for the sample's rows, in the unit of the measurements."""
    total = predicted_by(found.terms.items(), sample)
    return np.exp(total) if found.scale == "log" else total


def _errors(predicted: Column, sample: Sample) -> Column:
    """Relative to the measurements where they can be, on either scale."""
    if sample.is_logarithm:
        return np.asarray(np.abs(np.expm1(np.minimum(predicted - sample.target, _MAX_LOG_ERROR))))
    return np.asarray(np.abs(predicted - sample.target) * sample.scale)


def _without_rounding(terms: dict[Term, float], sample: Sample) -> dict[Term, float]:
    evaluate = Evaluator(sample.columns, len(sample.target))
    scale = sample.scale
    negligible = _ROUNDING * np.abs(sample.target * scale).max()
    return {
        term: coefficient
        for term, coefficient in terms.items()
        if not 0 < np.abs(coefficient * evaluate(term) * scale).max() < negligible
    }
