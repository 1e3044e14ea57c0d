"""What a search's result is worth: its error on rows that it did not see, and intervals for its coefficients."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.special import stdtrit

from perfkb.influence.canonical import canonical
from perfkb.influence.options import Column
from perfkb.influence.sample import Fit, Learned, Sample, mean_error
from perfkb.influence.terms import Evaluator, Term

FOLDS = 5
ALPHA = 0.05


def folds_of(rows: int) -> Column:
    return np.random.default_rng(0).permutation(rows) % FOLDS


def validated(search: Callable[[Sample, Sequence[Term]], Fit], sample: Sample, knowledge: Sequence[Term]) -> Learned:
    """The whole search is repeated in each fold."""
    rows, fit = len(sample.target), search(sample, knowledge)
    folds, unseen = folds_of(rows), np.empty(rows)
    for fold in range(min(FOLDS, rows)):
        held = sample.take(folds == fold)
        evaluate, terms = Evaluator(held.columns, len(held.target)), search(sample.take(folds != fold), knowledge).terms
        unseen[folds == fold] = sum(coefficient * evaluate(term) for term, coefficient in terms)
    whole = canonical(fit.terms, sample.options)
    error = mean_error(unseen, sample.target, sample.is_relative)
    return Learned(whole, "linear", error, _margins(whole, fit, sample, unseen))


def _margins(terms: Mapping[Term, float], fit: Fit, sample: Sample, unseen: Column) -> dict[Term, float]:
    """Intervals that hold together, for the coefficients that the sample determines.

    A search flatters itself twice. It picks the luckiest of its candidates, so the level is shared among all of them
    (Bonferroni). And its residuals are too small, so those of cross-validation take their place. Of the classical
    and the sandwich estimate, the larger counts.
    """
    rows, evaluate = len(unseen), Evaluator(sample.columns, len(unseen))
    if not terms or rows <= len(terms):
        return {}
    design = np.array([evaluate(term) * fit.weights for term in terms])
    sizes = np.maximum(np.linalg.norm(design, axis=1), 1e-300)
    design /= sizes[:, None]
    duals = np.linalg.pinv(design, rcond=1e-10).T
    determined = np.einsum("ij,ij->i", duals, design) > 1 - 1e-6
    squares = ((unseen - sample.target) * fit.weights) ** 2
    variances = np.maximum(duals**2 @ squares, (duals**2).sum(axis=1) * squares.mean())
    widths = -stdtrit(rows - len(terms), ALPHA / 2 / fit.candidates) * np.sqrt(variances) / sizes
    return {t: w for t, w, known in zip(terms, widths.tolist(), determined, strict=True) if known and math.isfinite(w)}
