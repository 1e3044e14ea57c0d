"""Learns a model with any of the methods, and estimates its error on data that the search did not see."""

from collections.abc import Callable, Sequence

import numpy as np

from perfkb.errors import PerfkbError, unknown
from perfkb.influence import accurate, compact, stepwise
from perfkb.influence.canonical import canonical
from perfkb.influence.model import Model
from perfkb.influence.options import Column
from perfkb.influence.sample import Fit, Sample, mean_error
from perfkb.influence.terms import Evaluator, Term, spell
from perfkb.names import natural

Learner = Callable[[Sample, Sequence[Term]], Fit]
METHODS: dict[str, Learner] = {"compact": compact.learn, "accurate": accurate.learn, "stepwise": stepwise.learn}
DEFAULT = "compact"
FOLDS = 5


def learn(sample: Sample, method: str = DEFAULT, knowledge: Sequence[Term] = ()) -> Model:
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    rows = len(sample.target)
    if rows < 2:
        raise PerfkbError("a model needs at least two measured configurations")
    for term in knowledge:
        if not np.isfinite(Evaluator(sample.columns, rows)(term)).all():
            raise PerfkbError(f"the term {spell(term, sample.options)} has no value in some measured configurations")
    sample = sample.take(_row_order(sample))
    fit = METHODS[method](sample, knowledge)
    origin = {
        "method": method,
        "configurations": rows,
        "error": _cross_validated(sample, METHODS[method], knowledge),
        "error_kind": "relative" if sample.is_relative else "absolute",
    }
    terms = canonical(((term, float(f"{value:.12g}")) for term, value in fit.terms), sample.options)
    return Model(terms, sample.options, fit.scale, origin=origin)


def _row_order(sample: Sample) -> Column:
    """An order that depends on the configurations alone, not on how the file listed them."""
    columns = (sample.columns[name] for name in sorted(sample.columns, key=natural))
    return np.lexsort([sample.target, *(c.astype(str) if c.dtype == object else c for c in columns)])


def _cross_validated(sample: Sample, learner: Learner, knowledge: Sequence[Term]) -> float:
    """The whole search is repeated in each fold."""
    rows = len(sample.target)
    folds, predicted = np.random.default_rng(0).permutation(rows) % FOLDS, np.empty(rows)
    for fold in range(min(FOLDS, rows)):
        fit, unseen = learner(sample.take(folds != fold), knowledge), sample.take(folds == fold)
        evaluate = Evaluator(unseen.columns, len(unseen.target))
        total = sum(coefficient * evaluate(term) for term, coefficient in fit.terms)
        predicted[folds == fold] = np.exp(total) if fit.scale == "log" else total
    return mean_error(predicted, sample.target, sample.is_relative)
