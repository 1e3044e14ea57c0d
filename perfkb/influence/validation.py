"""What a search's result is worth: its error on rows that it did not see, and intervals for its coefficients."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.special import stdtrit

from perfkb.influence.canonical import canonical
from perfkb.influence.options import Column
from perfkb.influence.robust import usual_error
from perfkb.influence.sample import Fit, Learned, Sample
from perfkb.influence.terms import Evaluator, Term

FOLDS = 5
ENOUGH = 2000
ALPHA = 0.05
_DUST = 1e-11
"""A term that never adds this share of a measurement is left over from rounding."""


def folds_of(units: Column) -> Column:
    return np.asarray(np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS)


def validated(search: Callable[[Sample, Sequence[Term]], Fit], sample: Sample, knowledge: Sequence[Term]) -> Learned:
    """The whole search is repeated in each fold, until enough rows are tested."""
    rows, fit = len(sample.target), search(sample, knowledge)
    folds, count = folds_of(sample.units), min(FOLDS, rows, math.ceil(FOLDS * ENOUGH / rows))
    unseen = _predicted(fit, sample)  # the rows that stay untested are so many that none of them has much say
    for fold in range(count):
        unseen[folds == fold] = _predicted(search(sample.take(folds != fold), knowledge), sample.take(folds == fold))
    evaluate, dust = Evaluator(sample.columns, rows), _DUST * np.abs(sample.target * sample.scale).max()
    terms = {
        term: coefficient
        for term, coefficient in canonical(fit.terms, sample.options).items()
        if not 0 < np.abs(coefficient * evaluate(term) * sample.scale).max() < dust
    }
    errors = np.where(folds < count, np.abs(unseen - sample.target) * sample.scale, np.nan)
    return Learned(terms, "linear", errors, _margins(terms, fit, sample, unseen))


def _predicted(fit: Fit, sample: Sample) -> Column:
    evaluate = Evaluator(sample.columns, len(sample.target))
    return sum((coefficient * evaluate(term) for term, coefficient in fit.terms), np.zeros(len(sample.target)))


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
    errors = np.abs(unseen - sample.target) * fit.weights
    variances = duals**2 @ errors**2, (duals**2).sum(axis=1) * math.pi / 2 * usual_error(errors) ** 2
    widths = -stdtrit(rows - len(terms), ALPHA / 2 / fit.candidates) * np.sqrt(np.maximum(*variances)) / sizes
    return {t: w for t, w, known in zip(terms, widths.tolist(), determined, strict=True) if known and math.isfinite(w)}
