"""Robust regression: Huber's loss with a cap, by iteratively reweighted least squares."""

import numpy as np

from perfkb.influence.arrays import ROUNDING, TINY, Column

LOSS_CAP = 12
"""Outliers have limited effect: the loss is capped at so many times the typical error."""
_BULK = 0.85
_ITERATIONS = 6
_RIDGE = 0.5
"""Each main effect is drawn to 0 as if by a row of this weight."""


def weights(fitted: Column, target: Column, scale: Column, threshold: float = 1.0) -> Column:
    """Return each row's multiplier in least squares. `scale` makes the errors comparable.

    An error's loss is its square up to `threshold` typical errors, and linear from there on.
    """
    errors = np.abs(fitted - target) * scale
    typical = typical_error(errors) + ROUNDING * np.abs(target * scale).mean() + TINY
    beyond_threshold = np.maximum(errors / typical / threshold, 1)
    beyond_cap = np.maximum(errors / typical / LOSS_CAP, 1)
    return np.asarray(scale / np.sqrt(beyond_threshold * beyond_cap))


def typical_error(errors: Column) -> float:
    """Return a winsorised mean: no error counts as more than twice the largest of the bulk."""
    # This is the usual quantile. NumPy's own is ten times slower on few rows.
    bulk = np.interp(_BULK * (len(errors) - 1), np.arange(len(errors)), np.sort(errors))
    return float(np.minimum(errors, 2 * bulk).sum() / len(errors))


def fit(design: Column, target: Column, scale: Column, start: Column) -> Column:
    """Return the coefficients, found from the weights `start`."""
    current = start
    for _ in range(_ITERATIONS):
        coefficients = least_squares(design * current[:, None], target * current)
        current = weights(design @ coefficients, target, scale)
    return coefficients


def main_effects(plain: Column, target: Column) -> Column:
    """Return the fitted values of a robust ridge regression, which cannot follow single rows."""
    ones = np.ones(len(target))
    design = np.column_stack([ones, plain])
    penalty = np.diag([0, *np.full(plain.shape[1], _RIDGE**2)])
    current = ones
    for _ in range(_ITERATIONS):
        weighted = design.T * current**2
        fitted: Column = design @ np.linalg.solve(weighted @ design + penalty, weighted @ target)
        current = weights(fitted, target, ones)
    return fitted


def least_squares(design: Column, target: Column) -> Column:
    """Return the coefficients for a target, or for each of its rows.

    Columns are scaled first, so that a small one does not count as zero.
    """
    sizes = np.linalg.norm(design, axis=0)
    sizes[sizes == 0] = 1
    return np.asarray(np.linalg.lstsq(design / sizes, target.T, rcond=None)[0].T / sizes)
