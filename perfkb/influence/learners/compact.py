"""The `compact` learner: a short sum, found in rounds of floating search and robust fitting."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from perfkb.influence.learners import robust
from perfkb.influence.learners.atoms import Atoms, Feature, readable
from perfkb.influence.learners.floating_search import FloatingSearch
from perfkb.influence.learners.incremental_fit import IncrementalFit
from perfkb.influence.learners.sample import Fit, Learned, Sample
from perfkb.influence.learners.validation import validated
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Term, mentioned

MAX_TERMS = 30
MAX_FACTORS = 5
_ROUGH_ROWS = 4000
"""Of a larger sample, all but the last round see only so many rows."""
_PILOT_TERMS = 15
_PILOT_FACTORS = 2
_HUBER_THRESHOLD = 1.5
"""Weights for absolute errors cling to the last fit, so the search squares all typical errors."""
_PRICE_PER_LOG_OPTION = 1.2
"""A factor costs so many times the log of the number of options that it was picked from."""
_REPETITION_POWER = 4
"""How fast the surcharge for repetitions fades once settings outnumber the curves and steps."""


class _Round(NamedTuple):
    prices: Column
    rows: Column
    only_plain: bool = False


def learn(sample: Sample, knowledge: Sequence[Term]) -> Learned:
    return validated(_search, sample, knowledge, in_folds=partial(_search, brief=True))


def _search(sample: Sample, knowledge: Sequence[Term], brief: bool = False) -> Fit:
    """A `brief` search skips a round that sees the same rows as the last, and errs a bit more."""
    target, scale = sample.target, sample.scale
    atoms = Atoms(sample, readable(sample, knowledge))
    prices = _prices(sample, atoms)
    rough = np.sort(np.random.default_rng(0).permutation(len(target))[:_ROUGH_ROWS])
    # Plain options go first: two odd functions that mimic one are a trap that no one move leaves.
    rounds = [_Round(np.where(atoms.costs > 0, np.inf, prices), rough, only_plain=True)]
    if not brief or len(rough) < len(target):
        rounds.append(_Round(prices, rough))
    rounds.append(_Round(prices, np.arange(len(target))))

    fitted = _pilot(sample, atoms, prices, rough)
    features: list[Feature] = [()]
    for asked, rows, only_plain in rounds:
        weights = robust.weights(fitted, target, scale, _HUBER_THRESHOLD)
        fit = IncrementalFit(
            atoms.take(rows), target[rows], weights[rows], asked, MAX_FACTORS, features
        )
        search = FloatingSearch(fit, MAX_TERMS)
        search.grow_and_prune()
        if not only_plain and len(rows) == len(rough):
            search.swap()
        features = search.best
        design = atoms.design(features)
        coefficients = robust.fit(design, target, scale, weights)
        # Without its curves, a fit would take their ends for outliers.
        if not (only_plain and atoms.costs.any()):
            fitted = design @ coefficients

    terms = [
        (atoms.term(feature), coefficient / atoms.size(feature))
        for feature, coefficient in zip(features, coefficients.tolist(), strict=True)
    ]
    weights = robust.weights(fitted, target, scale, _HUBER_THRESHOLD)
    return Fit(terms, weights, candidates=len(fit.parents) * len(prices) + 1)


def _prices(sample: Sample, atoms: Atoms) -> Column:
    """What each atom adds to the price of a term.

    Functions of numeric options easily fit a few settings, and each repetition of those settings
    adds to their gain. So they pay a surcharge where a design repeats few settings.
    """
    units = sample.units.max() + 1
    ease = min(1, np.count_nonzero(atoms.costs) / units) ** _REPETITION_POWER
    repetitions = (len(sample.target) / units - 1) * ease
    numeric = {name for name, option in sample.options.by_name.items() if option.kind == "numeric"}
    is_numeric = np.array([bool(mentioned(term) & numeric) for term in atoms.terms], float)
    surcharge = repetitions * (atoms.costs + is_numeric)
    base = _PRICE_PER_LOG_OPTION * math.log(len(set(atoms.slots)) + 1)
    return np.asarray(base + atoms.costs + surcharge)


def _pilot(sample: Sample, atoms: Atoms, prices: Column, rows: Column) -> Column:
    """The predictions of a rough fit, which show the outliers.

    It is on the log scale, where a measurement that is far too low cannot dominate.
    """
    target = sample.log_target
    ones = np.ones(len(target))
    fit = IncrementalFit(atoms.take(rows), target[rows], ones[rows], prices, _PILOT_FACTORS, [()])
    search = FloatingSearch(fit, _PILOT_TERMS)
    search.grow_and_prune()
    design = atoms.design(search.best)
    return sample.from_log(design @ robust.fit(design, target, ones, ones))
