"""Robust regression: Huber's loss with a cap, by iteratively reweighted least squares."""

import numpy as np

from perfkb.influence.model.options import Column

LOSS_CAP = 12
"""Outliers have limited effect: the loss is capped at so many times the typical error."""
TINY = 1e-300
"""Keeps a divisor, or the argument of a logarithm, above zero."""
_EXACT = 1e-9
"""Errors below this share of the measurements are rounding, and make no row an outlier."""
_BULK = 0.85
_ITERATIONS = 6


def weights(fitted: Column, target: Column, scale: Column, threshold: float = 1.0) -> Column:
    """What to multiply each row by in least squares. `scale` makes the rows' errors comparable.

    An error's loss is its square up to `threshold` typical errors, and linear from there on.
    """
    errors = np.abs(fitted - target) * scale
    typical = typical_error(errors) + _EXACT * np.abs(target * scale).mean() + TINY
    beyond_threshold = np.maximum(errors / typical / threshold, 1)
    beyond_cap = np.maximum(errors / typical / LOSS_CAP, 1)
    return np.asarray(scale / np.sqrt(beyond_threshold * beyond_cap))


def typical_error(errors: Column) -> float:
    """A winsorised mean: no error counts as more than twice the largest of the bulk."""
    return float(np.minimum(errors, 2 * np.quantile(errors, _BULK)).mean())


def fit(design: Column, target: Column, scale: Column, start: Column) -> Column:
    """The coefficients, found from the weights `start`."""
    current = start
    for _ in range(_ITERATIONS):
        coefficients = least_squares(design * current[:, None], target * current)
        current = weights(design @ coefficients, target, scale)
    return coefficients


def least_squares(design: Column, target: Column) -> Column:
    """The coefficients. Columns are scaled first, so that a small one does not count as zero."""
    sizes = np.linalg.norm(design, axis=0)
    sizes[sizes == 0] = 1
    return np.asarray(np.linalg.lstsq(design / sizes, target, rcond=None)[0] / sizes)
