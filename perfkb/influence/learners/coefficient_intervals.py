"""Intervals for the coefficients of terms that a search chose. A search flatters itself in three ways.

It picks the luckiest of its candidates, so the level is shared among all of them (Bonferroni). Its residuals are too
small, so those of cross-validation take their place. And it may have passed over the true term for a similar one, so
an interval also covers the plain interval that the coefficient would have if any one rival term were added.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import sympy

from perfkb.influence.learners.robust import usual_error
from perfkb.influence.learners.sample import Fit, Sample
from perfkb.influence.learners.student import critical_value
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Evaluator, Term, factors, mentioned

ALPHA = 0.05
_NEW = 1e-9


def margins(
    terms: Sequence[Term], fit: Fit, others: Sequence[Fit], sample: Sample, unseen: Column
) -> dict[Term, float]:
    """Half of the interval, for each coefficient that the sample determines. `others` are the fits of the folds."""
    rows, evaluate = len(unseen), Evaluator(sample.columns, len(unseen))
    if not terms or rows <= len(terms):
        return {}
    design = np.array([evaluate(term) * fit.weights for term in terms])
    sizes = np.maximum(np.abs(design).max(axis=1), 1e-300)
    design /= sizes[:, None]
    duals = np.linalg.pinv(design, rcond=1e-10).T
    determined = np.einsum("ij,ij->i", duals, design) > 1 - 1e-6
    errors, target = np.abs(unseen - sample.target) * fit.weights, sample.target * fit.weights
    squares, usual = errors**2, math.pi / 2 * usual_error(errors) ** 2

    def margin(directions: Column, level: float) -> Column:
        """By the larger of the sandwich and the classical estimate."""
        variances = np.maximum(directions**2 @ squares, (directions**2).sum(axis=1) * usual)
        return np.asarray(critical_value(rows - len(terms), level) * np.sqrt(variances))

    widths = margin(duals, ALPHA / fit.candidates)
    rivals = {rival for term in terms for rival in _simpler(term, sample)}
    for rival in rivals | {frozenset(factors(term)) for other in others for term, _ in other.terms}:
        column = evaluate.product(sorted(rival, key=sympy.default_sort_key)) * fit.weights
        column /= np.abs(column).max() or 1
        shares = duals @ column
        outside = column - shares @ design
        if outside @ outside > _NEW * (column @ column):
            change = np.outer(shares, outside / (outside @ outside))
            widths = np.maximum(widths, np.abs(change @ target) + margin(duals - change, ALPHA))
    found = zip(terms, (widths / sizes).tolist(), determined, strict=True)
    return {term: width for term, width, known in found if known and math.isfinite(width)}


def _simpler(term: Term, sample: Sample) -> Iterator[frozenset[Term]]:
    """The term without one of its factors, or with a plain numeric option in that factor's place."""
    for factor in (whole := frozenset(factors(term))):
        yield whole - {factor}
        for name in mentioned(factor):
            if sample.options.by_name[name].kind == "numeric":
                yield whole - {factor} | {sympy.Symbol(name)}
