"""The search for a short sum, in stages that each start from the best sum so far."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from perfkb.expressions.student import critical_value
from perfkb.influence.arrays import ALPHA, TINY, Column
from perfkb.influence.learners import robust
from perfkb.influence.learners.between_levels import overshooting
from perfkb.influence.learners.corners import corners_in, stray_spikes
from perfkb.influence.learners.factors import Factor, Factors, Feature, described_by, readable
from perfkb.influence.learners.floating_search import FloatingSearch
from perfkb.influence.learners.incremental_fit import IncrementalFit
from perfkb.influence.learners.sample import Sample
from perfkb.influence.learners.surroundings import points_around
from perfkb.influence.learners.validation import MAX_SEARCHED, Regression, some_of
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.terms import Term, mentioned

MAX_TERMS = 30
MAX_FACTORS = 5
_ROUGH_TERMS = 20
"""The most terms of a sum that only prepares the search."""
_GROSS = 5
"""So many times the typical residual of the main effects, which includes all interactions."""
_HUBER_THRESHOLD = 1.5
"""Weights for absolute errors cling to the last fit, so the search squares all typical errors."""
_PRICE_PER_LOG_OPTION = 1.2
"""A factor costs so many times the log of the number of options that it was picked from."""
_MAX_DROPPED = 4
_GAP = 2.0
"""Beside chance terms, the others pass the test for all candidates so many times over."""
_CORNER_COST = 2
"""What each of a corner's conditions adds to its price."""
_REPETITION_POWER = 4
"""How fast the surcharge for repetitions fades once settings outnumber the curves and steps."""


@dataclass(frozen=True)
class ShortSum:
    """A sum of `features`, which are products of the `factors`, and the state of its search.

    The rows are weighed by their distance from `expected`. A search that `is_brief` looks less far.
    """

    sample: Sample
    knowledge: Sequence[Term]
    is_brief: bool
    rows: Column
    """The numbers that the sample's rows had before any was left out."""
    factors: Factors
    expected: Column
    features: Sequence[Feature] = ((),)
    coefficients: Sequence[float] = (0.0,)
    corners: Sequence[Factor] = ()
    candidates: int = 1

    @property
    def terms(self) -> list[tuple[Term, float]]:
        return self.factors.weighted(self.features, self.coefficients)

    @property
    def fitted(self) -> Column:
        return np.asarray(self.factors.design(self.features) @ self.coefficients)

    @property
    def weights(self) -> Column:
        sample = self.sample
        return robust.weights(self.expected, sample.target, sample.scale, _HUBER_THRESHOLD)

    def with_features(self, features: Sequence[Feature]) -> "ShortSum":
        """Return the robust fit of these features."""
        design = self.factors.design(features)
        coefficients = robust.fit(design, self.sample.target, self.sample.scale, self.weights)
        expected = design @ coefficients
        return replace(self, features=features, coefficients=list(coefficients), expected=expected)

    def with_factors(self, straight: Collection[str] = ()) -> "ShortSum":
        """Return the sum over its corners and the usual factors, less the terms that lose one."""
        offered = [*readable(self.sample, self.knowledge, straight), *self.corners]
        factors, earlier = Factors(self.sample, offered), self.factors.terms
        numbers = {term: number for number, term in enumerate(factors.terms)}
        kept = {
            tuple(sorted(numbers[earlier[factor]] for factor in feature)): coefficient
            for feature, coefficient in zip(self.features, self.coefficients, strict=True)
            if all(earlier[factor] in numbers for factor in feature)
        }
        return replace(self, factors=factors, features=list(kept), coefficients=list(kept.values()))


def search(sample: Sample, knowledge: Sequence[Term], is_brief: bool = False) -> Regression:
    """Return the best short sum that the `STAGES` find."""
    rows = np.arange(len(sample.target))
    factors = Factors(sample, readable(sample, knowledge))
    found = ShortSum(sample, knowledge, is_brief, rows, factors, expected=sample.target)
    for stage in STAGES:
        found = stage(found)
    weights = np.zeros(len(rows))
    weights[found.rows] = found.weights
    return Regression(found.terms, weights, found.candidates)


def leave_out_spikes(fit: ShortSum) -> ShortSum:
    """Drop the rows that are far too high for a cause that the sample cannot show."""
    is_kept = ~stray_spikes(fit.sample, fit.factors)
    if is_kept.all():
        return fit
    sample = fit.sample.take(is_kept)
    fit = replace(fit, sample=sample, rows=fit.rows[is_kept], expected=sample.target)
    return fit.with_factors()


def weigh_outliers(fit: ShortSum) -> ShortSum:
    """Find outliers by a rough fit on the log scale, where one that is too low cannot dominate."""
    sample, factors = fit.sample, fit.factors
    target, ones = sample.log_target, np.ones(len(sample.target))
    # A sum would spend its terms on rows that are far too low, such as runs that gave up early.
    expected = robust.main_effects(factors.plain, target)
    weights = np.where(target < expected, robust.weights(expected, target, ones, _GROSS), 1)
    rows = some_of(np.arange(len(target)))
    pairs = IncrementalFit(factors.take(rows), target[rows], weights[rows], _prices(fit), 2, [()])
    design = factors.design(FloatingSearch(pairs, _ROUGH_TERMS).best_sum(is_brief=True))
    return replace(fit, expected=sample.from_log(design @ robust.fit(design, target, ones, ones)))


def fit_plain_options(fit: ShortSum) -> ShortSum:
    """Begin without curves: two of them that mimic one option are a trap that no move leaves."""
    if not fit.factors.costs.any():
        return _grown(fit, _prices(fit), MAX_TERMS, is_brief=True)
    prices = np.where(fit.factors.costs > 0, np.inf, _prices(fit))
    # Without its curves, the sum would take their ends for outliers.
    return replace(_grown(fit, prices, _ROUGH_TERMS, is_brief=True), expected=fit.expected)


def add_curves(fit: ShortSum) -> ShortSum:
    """Search among all factors once, so that only rows that no short sum fits count as missed."""
    return fit if fit.is_brief else _grown(fit, _prices(fit), MAX_TERMS, is_brief=False)


def offer_corners(fit: ShortSum) -> ShortSum:
    """Make a factor of each corner that the sum misses. Its rows are then no outliers."""
    sample, expected, corners = fit.sample, fit.expected, []
    for corner in corners_in(sample, sample.log_residuals(fit.fitted)):
        summands = len(canonical([(corner.term, 1)], sample.options))
        if summands <= MAX_TERMS // 2:
            cost = _CORNER_COST * len(corner.conditions)
            corners.append(Factor(corner.term, corner.term, cost, summands))
            expected = np.where(corner.rows, sample.target, expected)
    return replace(fit, corners=corners, expected=expected).with_factors() if corners else fit


def search_all_rows(fit: ShortSum) -> ShortSum:
    """Search again with the latest weights and factors, and with every row of a large sample."""
    rows = np.arange(len(fit.rows))
    return _grown(fit, _prices(fit), MAX_TERMS, fit.is_brief, rows)


def straighten_overshoots(fit: ShortSum) -> ShortSum:
    """Join an option's measured values by straight lines, if the sum overshoots between them."""
    straight: set[str] = set()
    while more := overshooting(fit.sample, fit.terms) - straight - described_by(fit.knowledge):
        straight |= more
        fit = search_all_rows(fit.with_factors(straight))
    return fit


def drop_chance_terms(fit: ShortSum) -> ShortSum:
    """Drop a few weak terms if all the others are far beyond doubt. That is for the reader.

    In most systems effects fade gradually, and weak ones are real. After a gap, they are noise.
    """
    design = fit.factors.design(fit.features) * fit.weights[:, None]
    design /= np.linalg.norm(design, axis=0)
    target, (rows, count) = fit.sample.target * fit.weights, design.shape
    kept = list(range(count))
    while len(kept) > 1 and count - len(kept) <= _MAX_DROPPED and rows > count + 1:
        duals = np.linalg.pinv(design[:, kept])
        coefficients = duals @ target
        residual, freedom = target - design[:, kept] @ coefficients, rows - len(kept)
        errors = np.linalg.norm(duals, axis=1) * np.sqrt(residual @ residual / freedom) + TINY
        critical = critical_value(freedom, ALPHA / fit.candidates)
        strengths = np.abs(coefficients / errors)[1:] / critical
        if strengths.min() > _GAP and len(kept) < count:
            return fit.with_features([fit.features[number] for number in kept])
        if strengths.min() > 1:
            break
        del kept[1 + int(strengths.argmin())]
    return fit


def keep_above_zero(fit: ShortSum) -> ShortSum:
    """Where a sum for a positive measure reaches zero, fit it as if that had been measured.

    Such configurations get half of the lowest measurement. An exact sum stays as it is.
    """
    sample, coefficients = fit.sample, np.array(fit.coefficients)
    if sample.is_logarithm or not sample.is_positive or np.allclose(fit.fitted, sample.target):
        return fit
    sizes = [fit.factors.size(feature) for feature in fit.features]
    around = points_around(sample).design(term for term, _ in fit.terms) / sizes
    design = fit.factors.design(fit.features) * fit.weights[:, None]
    wanted = design @ coefficients
    while len(too_low := np.unique(around[around @ coefficients <= 0], axis=0)):
        around = around[around @ coefficients > 0]
        design = np.vstack([design, too_low / (sample.target.min() / 2)])
        wanted = np.append(wanted, np.ones(len(too_low)))
        coefficients = robust.least_squares(design, wanted)
    return replace(fit, coefficients=coefficients.tolist())


STAGES = (
    leave_out_spikes,
    weigh_outliers,
    fit_plain_options,
    add_curves,
    offer_corners,
    search_all_rows,
    straighten_overshoots,
    drop_chance_terms,
    keep_above_zero,
)


def _grown(
    fit: ShortSum, prices: Column, max_terms: int, is_brief: bool, rows: Column | None = None
) -> ShortSum:
    """Return the best sum that a floating search reaches from this one."""
    rows = some_of(np.arange(len(fit.rows))) if rows is None else rows
    factors, target, weights = fit.factors.take(rows), fit.sample.target[rows], fit.weights[rows]
    incremental = IncrementalFit(factors, target, weights, prices, MAX_FACTORS, fit.features)
    features = FloatingSearch(incremental, max_terms).best_sum(is_brief, len(rows) <= MAX_SEARCHED)
    candidates = len(incremental.parents) * len(prices) + 1
    return replace(fit.with_features(features), candidates=candidates)


def _prices(fit: ShortSum) -> Column:
    """Return what each factor adds to the price of a term.

    Functions of numeric options easily fit a few settings, and each repetition of those settings
    adds to their gain. So they pay a surcharge where a design repeats few settings.
    """
    sample, factors = fit.sample, fit.factors
    units = sample.units.max() + 1
    ease = min(1, np.count_nonzero(factors.costs) / units) ** _REPETITION_POWER
    repetitions = (len(sample.target) / units - 1) * ease
    numeric = set(sample.numeric_values)
    is_numeric = np.array([bool(mentioned(term) & numeric) for term in factors.terms], float)
    surcharge = repetitions * (factors.costs + is_numeric)
    base = _PRICE_PER_LOG_OPTION * math.log(len(set(factors.slots)) + 1)
    return np.asarray(base + factors.costs + surcharge)
