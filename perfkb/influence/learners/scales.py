"""A sum or a product: which scale a short model is learned on."""

from collections.abc import Callable

import numpy as np

from perfkb.influence.learners.lowest_sum import lifted, reaches_zero
from perfkb.influence.learners.robust import typical_error
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.validation import (
    CLEAR_LEAD,
    DECISIVE_LEAD,
    Validation,
    fitted_by,
    lead,
)

SCALES = ("linear", "log")
_MIN_ROWS = 8
"""Fewer rows cannot show that a product is better."""
_WORTHWHILE = 0.97
"""A product must have less than this share of the sum's error."""
_FAR_BETTER = 0.7
"""With this share it wins even where the rows are too few for a clear lead."""
_COMPARED_ROWS = 2000
"""Of a much larger sample, so many rows settle the scale."""
_ENOUGH_ROWS = 40
"""No fewer tested rows can settle the matter early."""


def on_best_scale(
    validation: Callable[[Sample], Validation], sample: Sample, scale: str | None
) -> Learned:
    """Unless the `scale` is given: the sum, or the product if it is clearly better on unseen rows.

    A sum that can reach zero is no model of a positive measure, unless it is exact.
    """
    if scale == "log":
        return validation(sample.logarithms()).learned()
    total = validation(sample)
    if scale == "linear" or not sample.is_positive:
        return total.learned()
    product = validation(sample.logarithms())
    rivals = total, product
    if len(sample.target) > 2 * _COMPARED_ROWS:
        order = np.random.default_rng(0).permutation(len(sample.target))
        part = sample.take(np.sort(order[:_COMPARED_ROWS]))
        rivals = validation(part), validation(part.logarithms())
    if _product_wins(*rivals):
        return product.learned()
    if rivals[0].is_exact or not reaches_zero(total.terms, sample):
        return total.learned()
    return _above_zero(total, product, sample)


def _above_zero(total: Validation, product: Validation, sample: Sample) -> Learned:
    """The product, unless the sum predicts better even when it is lifted above zero."""
    terms = lifted(total.terms, total.weights, sample)
    if terms is None or len(sample.target) < _ENOUGH_ROWS:
        return product.learned()
    unlifted = total.learned()
    found = unlifted._replace(terms=terms)
    before, after = (
        np.abs(fitted_by(each, sample) / sample.target - 1) for each in (unlifted, found)
    )
    # What the lift costs on the measured rows, it will cost on others too.
    found = found._replace(errors=found.errors + max(0, np.mean(after - before)))
    rival = product.learned()
    return found if np.nanmean(found.errors) < np.nanmean(rival.errors) else rival


def _product_wins(total: Validation, product: Validation) -> bool:
    ahead = 0.0
    while total.test_next_fold():
        if total.is_exact:
            return False
        product.test_next_fold()
        ahead = lead(product.errors, total.errors)
        if np.isfinite(total.errors).sum() >= _ENOUGH_ROWS and not 0 < ahead < DECISIVE_LEAD:
            break
    if ahead <= 0 or len(total.errors) < _MIN_ROWS:
        return False
    tested = np.isfinite(total.errors)
    share = _WORTHWHILE if ahead > CLEAR_LEAD else _FAR_BETTER
    return typical_error(product.errors[tested]) < share * typical_error(total.errors[tested])
