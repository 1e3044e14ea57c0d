"""Intervals for the coefficients of terms that a search chose.

They are wider than those of a plain regression, because a search flatters itself in three ways:

- It picks the luckiest of its candidates. So the level is shared among all of them (Bonferroni).
- Its residuals are too small. So those of cross-validation take their place.
- It may have passed over the true term for a similar one. So an interval also covers the plain
  interval that the coefficient would have if any one rival term were added.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.expressions.student import critical_value
from perfkb.influence.learners.robust import ROUNDING, TINY, typical_error
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Evaluator, Term, factors, mentioned

ALPHA = 0.05
_RANK_TOLERANCE = 1e-10
_DETERMINED = 1 - 1e-6
"""A term's dual times its own column is 1, unless other terms can stand in for it."""
_VARIANCE_PER_SQUARED_MEAN = math.pi / 2
"""A normal error's variance is so many times the square of its mean size."""


class Regression(NamedTuple):
    """The sum that one search found."""

    terms: list[tuple[Term, float]]
    """Expressions that need not be canonical yet, with their coefficients."""
    weights: Column
    """The weight that each row had in least squares."""
    candidates: int
    """How many terms the search compared."""


def margins(
    terms: Sequence[Term],
    fit: Regression,
    fold_fits: Sequence[Regression],
    sample: Sample,
    unseen: Column,
) -> dict[Term, float]:
    """Half of the interval, for each coefficient that the sample determines.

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
    variance = _VARIANCE_PER_SQUARED_MEAN * typical_error(errors) ** 2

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
    """Terms that the search might as well have chosen, each as the set of its factors."""
    simpler = {rival for term in terms for rival in _simpler(term, sample)}
    in_folds = {frozenset(factors(term)) for fit in fold_fits for term, _ in fit.terms}
    return simpler | in_folds


def _simpler(term: Term, sample: Sample) -> Iterator[frozenset[Term]]:
    """The term without one of its factors, or with a plain numeric option in its place."""
    whole = frozenset(factors(term))
    for factor in whole:
        rest = whole - {factor}
        yield rest
        for name in mentioned(factor):
            if sample.options.by_name[name].kind == "numeric":
                yield rest | {sympy.Symbol(name)}
