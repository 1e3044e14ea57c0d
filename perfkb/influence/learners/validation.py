"""What a search's result is worth: its error on rows that it did not see, and intervals for its coefficients."""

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
ENOUGH = 2000
_DUST = 1e-11
"""A term that never adds this share of a measurement is left over from rounding."""


def folds_of(units: Column) -> Column:
    return np.asarray(np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS)


def validated(
    search: Searcher, sample: Sample, knowledge: Sequence[Term], in_folds: Searcher | None = None
) -> Learned:
    """The search, or a quicker one `in_folds`, starts afresh in each fold, until enough rows are tested."""
    rows, fit = len(sample.target), search(sample, knowledge)
    folds, count = folds_of(sample.units), min(FOLDS, rows, math.ceil(FOLDS * ENOUGH / rows))
    unseen = predicted_by(
        fit.terms, sample
    )  # the rows that stay untested are so many that none of them has much say
    others = [(in_folds or search)(sample.take(folds != fold), knowledge) for fold in range(count)]
    for fold, other in enumerate(others):
        unseen[folds == fold] = predicted_by(other.terms, sample.take(folds == fold))
    evaluate, dust = (
        Evaluator(sample.columns, rows),
        _DUST * np.abs(sample.target * sample.scale).max(),
    )
    terms = {
        term: coefficient
        for term, coefficient in canonical(fit.terms, sample.options).items()
        if not 0 < np.abs(coefficient * evaluate(term) * sample.scale).max() < dust
    }
    errors = np.where(folds < count, np.abs(unseen - sample.target) * sample.scale, np.nan)
    return Learned(terms, "linear", errors, margins(list(terms), fit, others, sample, unseen))


def predicted_by(terms: Iterable[tuple[Term, float]], sample: Sample) -> Column:
    evaluate = Evaluator(sample.columns, len(sample.target))
    return sum(
        (coefficient * evaluate(term) for term, coefficient in terms), np.zeros(len(sample.target))
    )
