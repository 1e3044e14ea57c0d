"""Cross-validation: a search's error on unseen rows, and intervals for its coefficients."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from perfkb.influence.learners.coefficient_intervals import margins
from perfkb.influence.learners.sample import Fit, Learned, Sample
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Evaluator, Term

Searcher = Callable[[Sample, Sequence[Term]], Fit]
FOLDS = 5
ENOUGH_TESTED = 2000
"""No further folds are searched once so many rows are tested."""
_ROUNDING = 1e-11
"""A term that never adds this share of a measurement is left over from rounding."""


def folds_of(units: Column) -> Column:
    """Each row's fold. The rows of one unit share theirs."""
    return np.asarray(np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS)


def validated(
    search: Searcher, sample: Sample, knowledge: Sequence[Term], in_folds: Searcher | None = None
) -> Learned:
    """The search's result. To test it, the search or a quicker one `in_folds` runs in each fold."""
    rows = len(sample.target)
    fit = search(sample, knowledge)
    folds = folds_of(sample.units)
    tested_folds = min(FOLDS, rows, math.ceil(FOLDS * ENOUGH_TESTED / rows))
    # Rows that stay untested keep the fitted value: among so many, none of them has much say in it.
    unseen = predicted_by(fit.terms, sample)
    fold_fits = []
    for fold in range(tested_folds):
        held_out = folds == fold
        fold_fit = (in_folds or search)(sample.take(~held_out), knowledge)
        unseen[held_out] = predicted_by(fold_fit.terms, sample.take(held_out))
        fold_fits.append(fold_fit)
    errors = np.where(folds < tested_folds, np.abs(unseen - sample.target) * sample.scale, np.nan)
    terms = _without_rounding(canonical(fit.terms, sample.options), sample)
    return Learned(terms, "linear", errors, margins(list(terms), fit, fold_fits, sample, unseen))


def predicted_by(terms: Iterable[tuple[Term, float]], sample: Sample) -> Column:
    evaluate = Evaluator(sample.columns, len(sample.target))
    predicted = np.zeros(len(sample.target))
    for term, coefficient in terms:
        predicted += coefficient * evaluate(term)
    return predicted


def _without_rounding(terms: dict[Term, float], sample: Sample) -> dict[Term, float]:
    evaluate = Evaluator(sample.columns, len(sample.target))
    scale = sample.scale
    negligible = _ROUNDING * np.abs(sample.target * scale).max()
    return {
        term: coefficient
        for term, coefficient in terms.items()
        if not 0 < np.abs(coefficient * evaluate(term) * scale).max() < negligible
    }
