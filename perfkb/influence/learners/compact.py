"""The `compact` learner: a floating search for a short sum, judged by a criterion that charges for the search."""

import math
from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from perfkb.influence.learners import robust
from perfkb.influence.learners.atoms import Atoms, Feature, readable
from perfkb.influence.learners.sample import Fit, Learned, Sample
from perfkb.influence.learners.search import Search
from perfkb.influence.learners.validation import validated
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Term, mentioned

MAX_TERMS = 30
MAX_FACTORS = 5
_ROUGH_ROWS = 4000
"""Of a larger sample, all but the last round see only so many rows."""
_AHEAD = 15
"""Terms may pay only together, so the search goes so far beyond the best sum that it knows."""
_DISCOUNT, _FEW_ROWS = 3.0, 50
"""A term of one factor is cheaper in a small sample, where most options matter but few can prove it."""
_PILOT_TERMS = 15
_REACH = 1.5
"""Weights for absolute errors cling to the fit that they come from, so the search squares all usual errors."""
_EXACT = 1e-20


def learn(sample: Sample, knowledge: Sequence[Term]) -> Learned:
    return validated(_search, sample, knowledge, in_folds=partial(_search, brief=True))


def _search(sample: Sample, knowledge: Sequence[Term], brief: bool = False) -> Fit:
    """A `brief` search leaves out a round that would see the same rows as the last, and errs a trifle more."""
    atoms, target, scale = Atoms(sample, readable(sample, knowledge)), sample.target, sample.scale
    prices = _prices(sample, atoms)
    rough = np.sort(np.random.default_rng(0).permutation(len(target))[:_ROUGH_ROWS])
    fitted, everywhere = _pilot(sample, atoms, prices, rough), np.arange(len(target))
    # Plain options go first: two odd functions that mimic one are a trap that no single move leaves.
    rounds = [
        (np.where(atoms.costs > 0, np.inf, prices), rough),
        (prices, rough),
        (prices, everywhere),
    ]
    if brief and len(rough) == len(target):
        del rounds[1]
    features: list[Feature] = [()]
    for number, (asked, rows) in enumerate(rounds):
        weights = robust.weights(fitted, target, scale, _REACH)
        search = Search(atoms.take(rows), target[rows], weights[rows], asked, MAX_FACTORS, features)
        selection = _Selection(search, MAX_TERMS)
        selection.swing()
        if number and len(rows) == len(rough):
            selection.swap()
        features = selection.chosen
        design = atoms.design(features)
        coefficients = robust.fit(design, target, scale, weights)
        if (
            number or not atoms.costs.any()
        ):  # without its curves, a fit would take their ends for outliers
            fitted = design @ coefficients
    terms = [
        (atoms.term(each), value / atoms.size(each))
        for each, value in zip(features, coefficients.tolist(), strict=True)
    ]
    return Fit(
        terms, robust.weights(fitted, target, scale, _REACH), len(search.parents) * len(prices) + 1
    )


def _prices(sample: Sample, atoms: Atoms) -> Column:
    """Functions of numeric options easily fit a few settings, and each repetition of those adds to their gain."""
    units = sample.units.max() + 1
    repeated = (
        1 + (len(sample.target) / units - 1) * min(1, np.count_nonzero(atoms.costs) / units) ** 4
    )
    numeric = [
        any(sample.options.by_name[n].kind == "numeric" for n in mentioned(term))
        for term in atoms.terms
    ]
    surcharge = (repeated - 1) * (atoms.costs + numeric)
    return np.asarray(1.2 * math.log(len(set(atoms.slots)) + 1) + atoms.costs + surcharge)


def _pilot(sample: Sample, atoms: Atoms, prices: Column, rows: Column) -> Column:
    """A rough fit that shows the outliers. It is on the log scale, where one that is far too low cannot dominate."""
    target, ones = (
        np.log(np.abs(sample.target)) if sample.is_relative else sample.target,
        np.ones(len(sample.target)),
    )
    selection = _Selection(
        Search(atoms.take(rows), target[rows], ones[rows], prices, 2, [()]), _PILOT_TERMS
    )
    selection.swing()
    design = atoms.design(selection.chosen)
    fitted: Column = design @ robust.fit(design, target, ones, ones)
    return np.sign(sample.target) * np.exp(fitted) if sample.is_relative else fitted


class _Selection:
    """Moves a search about, and keeps the best sum of at most `limit` terms that it passes."""

    def __init__(self, search: Search, limit: int) -> None:
        self.search, self._limit, self._rows = search, limit, len(search.residual)
        self.chosen, self._best = list(search.features), math.inf
        self._floor = _EXACT * search.whole + 1e-300
        self._base = max(math.log(self._rows) - 2, 2)
        self._discount = discount = _DISCOUNT * min(1, _FEW_ROWS / self._rows)
        self._price = cache(lambda feature: search.price(feature) - discount * (len(feature) == 1))
        self._note()

    def swing(self) -> None:
        """Adds terms until many have not helped, and takes the weakest out again."""
        search = self.search
        while (
            len(search.features) < min(len(self.chosen) + _AHEAD, self._rows * 3 // 4 + 1)
            and self._add()
        ):
            pass
        while len(search.features) > max(1, len(self.chosen) - 1):
            scores = (
                np.log(search.loss + search.losses() + self._floor) - self._prices() / self._freedom
            )
            search.remove(int(scores[1:].argmin()) + 1)
            self._note()

    def swap(self) -> None:
        """Replaces each term by the best candidate, which may be itself."""
        self._add()
        for _ in self.search.features[1:]:
            self.search.remove(1)
            self._note()
            self._add()

    @property
    def _freedom(self) -> float:
        return max(self._rows - len(self.search.features) / 2 - 1, 0.5)

    def _prices(self) -> Column:
        return np.array([*map(self._price, self.search.features)])

    def _add(self) -> bool:
        search, loss = self.search, self.search.loss
        gains, prices = search.candidates()
        if loss <= self._floor or not gains.size:
            return False
        prices[search.parents.index(())] -= self._discount
        scores = (
            np.log(np.maximum(loss - gains, 0) + self._floor + 1e-9 * loss) + prices / self._freedom
        )
        number = int(scores.argmin())
        if not np.isfinite(scores.flat[number]) or not search.add(search.candidate(number)):
            return False
        self._note()
        return True

    def _note(self) -> None:
        price = np.sum(self._prices()[1:] + self._base)
        value = math.log(self.search.loss + self._floor) + price / self._freedom
        if len(self.search.features) <= self._limit and value < self._best - 1e-9:
            self._best, self.chosen = value, list(self.search.features)
