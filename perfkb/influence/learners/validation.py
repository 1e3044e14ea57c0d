"""Cross-validation: a search's error on unseen rows, and intervals for its coefficients.

Those are wider than in a plain regression, because a search flatters itself in three ways:

- It picks the luckiest of its candidates. So the level is shared among all of them (Bonferroni).
- Its residuals are too small. So those of cross-validation take their place.
- It may have passed over the true term for a similar one. So an interval also covers the plain
  interval that the coefficient would have if any one rival term were added.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.expressions.student import critical_value
from perfkb.influence.arrays import ALPHA, ROUNDING, TINY, VARIANCE_PER_SQUARED_MEAN, Column
from perfkb.influence.learners.between_levels import held_out_levels
from perfkb.influence.learners.robust import typical_error
from perfkb.influence.learners.sample import Fit, Sample, Task
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.terms import Evaluator, Term, factors, mentioned

Search = Callable[[Sample, Sequence[Term]], "Regression"]
FOLDS = 5
ENOUGH_TESTED = 350
"""No further folds are searched once so many rows are tested."""
MAX_SEARCHED = 4000
"""More rows change little in a short sum, so a test or an early round sees only so many."""
_NEGLIGIBLE = 1e-11
"""A term that never adds this share of a measurement is left over from rounding."""
_RANK_TOLERANCE = 1e-10
_DETERMINED = 1 - 1e-6
"""A term's dual times its own column is 1, unless other terms can stand in for it."""


class Regression(NamedTuple):
    """The sum that one search found."""

    terms: list[tuple[Term, float]]
    """Expressions that need not be canonical yet, with their coefficients."""
    weights: Column
    """The weight that each row had in least squares."""
    candidates: int
    """How many terms the search compared."""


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
        widths = _margins(list(terms), regression, self._of_folds, sample, totals)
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
    negligible = _NEGLIGIBLE * np.abs(sample.target * scale).max()
    sizes = np.abs(sample.design(terms) * scale[:, None]).max(axis=0)
    return {
        term: coefficient
        for (term, coefficient), size in zip(terms.items(), sizes, strict=True)
        if not 0 < abs(coefficient) * size < negligible
    }


def _margins(
    terms: Sequence[Term],
    fit: Regression,
    fold_fits: Sequence[Regression],
    sample: Sample,
    unseen: Column,
) -> dict[Term, float]:
    """Return half of the interval, for each coefficient that the sample determines.

    `unseen` is each row's prediction in cross-validation.
    """
    rows = len(unseen)
    if not terms or rows <= len(terms):
        return {}
    evaluate = Evaluator(sample.columns, rows)
    design = np.array([evaluate(term) * fit.weights for term in terms])
    sizes = np.maximum(np.abs(design).max(axis=1), TINY)
    design /= sizes[:, None]
    # Each coefficient is its term's dual times the target.
    duals = np.linalg.pinv(design, rcond=_RANK_TOLERANCE).T
    determined = np.einsum("ij,ij->i", duals, design) > _DETERMINED
    target = sample.target * fit.weights
    errors = np.abs(unseen - sample.target) * fit.weights
    variance = VARIANCE_PER_SQUARED_MEAN * typical_error(errors) ** 2

    def margin(directions: Column, alpha: float) -> Column:
        squares = directions**2
        sandwich = squares @ errors**2
        classical = squares.sum(axis=1) * variance
        standard_errors = np.sqrt(np.maximum(sandwich, classical))
        return np.asarray(critical_value(rows - len(terms), alpha) * standard_errors)

    widths = margin(duals, ALPHA / fit.candidates)
    for rival in _rivals(terms, fold_fits, sample):
        column = evaluate.product(sorted(rival, key=sympy.default_sort_key)) * fit.weights
        column /= np.abs(column).max() or 1
        shares = duals @ column
        outside = column - shares @ design
        if outside @ outside > ROUNDING * (column @ column):
            change = np.outer(shares, outside / (outside @ outside))
            widths = np.maximum(widths, np.abs(change @ target) + margin(duals - change, ALPHA))
    found = zip(terms, (widths / sizes).tolist(), determined, strict=True)
    return {term: width for term, width, known in found if known and math.isfinite(width)}


def _rivals(
    terms: Sequence[Term], fold_fits: Sequence[Regression], sample: Sample
) -> set[frozenset[Term]]:
    """Return terms that the search might as well have chosen, each as the set of its factors."""
    simpler = {rival for term in terms for rival in _simpler(term, sample)}
    in_folds = {frozenset(factors(term)) for fit in fold_fits for term, _ in fit.terms}
    return simpler | in_folds


def _simpler(term: Term, sample: Sample) -> Iterator[frozenset[Term]]:
    """Yield the term without one of its factors, or with a plain numeric option in its place."""
    whole = frozenset(factors(term))
    for factor in whole:
        rest = whole - {factor}
        yield rest
        for name in mentioned(factor):
            if sample.options.by_name[name].kind == "numeric":
                yield rest | {sympy.Symbol(name)}
