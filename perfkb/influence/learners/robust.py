"""Least squares with weights under which large errors count linearly, and wild ones no more than large ones."""

import numpy as np

from perfkb.influence.model.options import Column

WILD = 12
"""Beyond so many usual errors, an error's loss grows no further."""
_STEPS = 6


def weights(fitted: Column, target: Column, scale: Column, reach: float = 1.0) -> Column:
    """Errors are multiplied by `scale`. Up to `reach` usual errors, their loss is their square."""
    errors = np.abs(fitted - target) * scale
    usual = usual_error(errors) + 1e-9 * np.abs(target * scale).mean() + 1e-300
    return np.asarray(
        scale
        / np.sqrt(np.maximum(errors / usual / reach, 1) * np.maximum(errors / usual / WILD, 1))
    )


def usual_error(errors: Column) -> float:
    """A mean on which the largest 15% have little say."""
    return float(np.minimum(errors, 2 * np.quantile(errors, 0.85)).mean())


def fit(design: Column, target: Column, scale: Column, start: Column) -> Column:
    """Coefficients by iteratively reweighted least squares from the weights `start`."""
    current = start
    for _ in range(_STEPS):
        coefficients = least_squares(design * current[:, None], target * current)
        current = weights(design @ coefficients, target, scale)
    return coefficients


def least_squares(design: Column, target: Column) -> Column:
    sizes = np.linalg.norm(design, axis=0)
    return np.asarray(np.linalg.lstsq(design / sizes, target, rcond=None)[0] / sizes)
