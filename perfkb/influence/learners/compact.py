"""The `compact` learner: a short sum or product, from rounds of search and robust fitting."""

import math
from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from perfkb.influence.learners import robust
from perfkb.influence.learners.atoms import Atom, Atoms, Feature, described_by, readable
from perfkb.influence.learners.between_levels import swinging
from perfkb.influence.learners.chance_terms import evident_terms
from perfkb.influence.learners.corners import corners_in
from perfkb.influence.learners.floating_search import LOOKAHEAD, FloatingSearch
from perfkb.influence.learners.incremental_fit import IncrementalFit
from perfkb.influence.learners.sample import Fit, Learned, Sample
from perfkb.influence.learners.scales import on_best_scale
from perfkb.influence.learners.spikes import stray_spikes
from perfkb.influence.learners.sweeps import is_sweep, law_or
from perfkb.influence.learners.validation import Validation
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Term, mentioned

MAX_TERMS = 30
MAX_FACTORS = 5
_ROUGH_ROWS = 4000
"""Of a larger sample, all but the last round see only so many rows."""
_STARTING_TERMS = 20
"""The most that the round of plain options keeps, if there are curves to follow."""
_SHORT_LOOKAHEAD = 4
"""For the searches whose terms are not the final ones."""
_PILOT_TERMS = 15
_PILOT_FACTORS = 2
_ROWS_PER_PLAIN_TERM = 3
_GROSS = 5
"""So many times the typical residual of the main effects, which includes all interactions."""
_HUBER_THRESHOLD = 1.5
"""Weights for absolute errors cling to the last fit, so the search squares all typical errors."""
_PRICE_PER_LOG_OPTION = 1.2
"""A factor costs so many times the log of the number of options that it was picked from."""
_CORNER_COST = 2
"""For each of its conditions."""
_REPETITION_POWER = 4
"""How fast the surcharge for repetitions fades once settings outnumber the curves and steps."""


def learn(sample: Sample, knowledge: Sequence[Term], scale: str | None) -> Learned:
    def validation(on_scale: Sample) -> Validation:
        return Validation(search, on_scale, knowledge, in_folds=partial(search, brief=True))

    found = on_best_scale(validation, sample, scale)
    if is_sweep(sample) and scale != "log" and not knowledge:
        return law_or(found, sample)
    return found


def search(sample: Sample, knowledge: Sequence[Term], brief: bool = False) -> Fit:
    """A `brief` search of few rows skips a round and the swaps, and so errs a bit more."""
    is_kept = ~stray_spikes(sample)
    fit = _search_in(sample.take(is_kept), knowledge, brief)
    weights = np.zeros(len(is_kept))
    weights[is_kept] = fit.weights
    return fit._replace(weights=weights)


def _search_in(sample: Sample, knowledge: Sequence[Term], brief: bool) -> Fit:
    every_row = np.arange(len(sample.target))
    rough = np.sort(np.random.default_rng(0).permutation(every_row)[:_ROUGH_ROWS])
    brief = brief and len(rough) == len(every_row)
    rounds = _Rounds(sample, knowledge, rough, brief)
    # Plain options go first: two odd functions that mimic one are a trap that no one move leaves.
    rounds.run(rough, only_plain=True)
    if not brief:
        rounds.run(rough)
    rounds.offer_corners()
    rounds.run(every_row)
    straight: set[str] = set()
    while more := swinging(sample, rounds.terms) - straight - described_by(knowledge):
        straight |= more
        rounds.straighten(straight)
        rounds.run(every_row)
    rounds.drop_chance_terms()
    return Fit(rounds.terms, rounds.weights, rounds.candidates)


class _Rounds:
    """The best sum so far. Each round starts from it, and weighs the rows by how it fits them."""

    def __init__(
        self, sample: Sample, knowledge: Sequence[Term], rough: Column, is_brief: bool
    ) -> None:
        self._is_brief = is_brief
        self._sample = sample
        self._knowledge = knowledge
        self._corners: list[Atom] = []
        self._atoms = Atoms(sample, readable(sample, knowledge))
        self._prices = _prices(sample, self._atoms)
        self._features: list[Feature] = [()]
        self._coefficients = np.zeros(1)
        self._fitted = _pilot(sample, self._atoms, self._prices, rough)
        self._summed = self._fitted
        self.candidates = 1

    @property
    def terms(self) -> list[tuple[Term, float]]:
        atoms = self._atoms
        return [
            (atoms.term(feature), coefficient / atoms.size(feature))
            for feature, coefficient in zip(
                self._features, self._coefficients.tolist(), strict=True
            )
        ]

    @property
    def weights(self) -> Column:
        sample = self._sample
        return robust.weights(self._fitted, sample.target, sample.scale, _HUBER_THRESHOLD)

    def run(self, rows: Column, only_plain: bool = False) -> None:
        atoms, target, weights = self._atoms, self._sample.target, self.weights
        prices = np.where(atoms.costs > 0, np.inf, self._prices) if only_plain else self._prices
        fit = IncrementalFit(
            atoms.take(rows), target[rows], weights[rows], prices, MAX_FACTORS, self._features
        )
        is_start = only_plain and atoms.costs.any()
        search = FloatingSearch(fit, _STARTING_TERMS if is_start else MAX_TERMS)
        search.grow_and_prune(_SHORT_LOOKAHEAD if is_start or self._is_brief else LOOKAHEAD)
        if not (only_plain or self._is_brief) and len(rows) <= _ROUGH_ROWS:
            search.swap()
        self._features = search.best
        self.candidates = len(fit.parents) * len(prices) + 1
        self._refit(weights)
        # Without its curves, a fit would take their ends for outliers.
        if not is_start:
            self._fitted = self._summed

    def _refit(self, weights: Column) -> None:
        design = self._atoms.design(self._features)
        self._coefficients = robust.fit(design, self._sample.target, self._sample.scale, weights)
        self._summed = design @ self._coefficients

    def drop_chance_terms(self) -> None:
        weights = self.weights
        design = self._atoms.design(self._features) * weights[:, None]
        kept = evident_terms(design, self._sample.target * weights, self.candidates)
        if len(kept) < len(self._features):
            self._features = [self._features[number] for number in kept]
            self._refit(weights)
            self._fitted = self._summed

    def offer_corners(self) -> None:
        """Each corner that the sum misses becomes an atom, and its rows are no outliers."""
        sample = self._sample
        for corner in corners_in(sample, sample.log_residuals(self._summed)):
            summands = len(canonical([(corner.term, 1)], sample.options))
            if summands <= MAX_TERMS // 2:
                cost = _CORNER_COST * len(corner.conditions)
                self._corners.append(Atom(corner.term, corner.term, cost, summands))
                self._fitted = np.where(corner.rows, sample.target, self._fitted)
        if self._corners:
            self._choose_atoms(straight=())

    def straighten(self, names: Collection[str]) -> None:
        """Replaces the curves and steps of these options by straight lines between their values."""
        self._choose_atoms(straight=names)

    def _choose_atoms(self, straight: Collection[str]) -> None:
        """The sum keeps the terms whose atoms remain."""
        earlier = self._atoms.terms
        offered = [*readable(self._sample, self._knowledge, straight), *self._corners]
        self._atoms = Atoms(self._sample, offered)
        self._prices = _prices(self._sample, self._atoms)
        numbers = {term: number for number, term in enumerate(self._atoms.terms)}
        self._features = [
            tuple(sorted(numbers[earlier[atom]] for atom in feature))
            for feature in self._features
            if all(earlier[atom] in numbers for atom in feature)
        ]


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
    weights = _first_weights(atoms.take(rows), target[rows])
    fit = IncrementalFit(atoms.take(rows), target[rows], weights, prices, _PILOT_FACTORS, [()])
    search = FloatingSearch(fit, _PILOT_TERMS)
    search.grow_and_prune(_SHORT_LOOKAHEAD)
    design = atoms.design(search.best)
    return sample.from_log(design @ robust.fit(design, target, ones, ones))


def _first_weights(atoms: Atoms, target: Column) -> Column:
    """Low for the grossest outliers, which would draw a search to terms of their own."""
    ones = np.ones(len(target))
    design = np.column_stack([ones, *atoms.values[atoms.costs == 0]])
    if len(target) < _ROWS_PER_PLAIN_TERM * design.shape[1]:
        return ones
    fitted = design @ robust.fit(design, target, ones, ones)
    return robust.weights(fitted, target, ones, _GROSS)
