"""Drops the terms that a search owes to chance, where the data leaves no doubt which they are.

The search is lenient with weak terms. In most systems effects fade gradually, and many weak ones
are real. Where instead all other terms are far beyond doubt, the few weak ones are noise.
"""

import numpy as np

from perfkb.expressions.student import critical_value
from perfkb.influence.learners.robust import TINY
from perfkb.influence.model.options import Column

_ALPHA = 0.05
_MAX_DROPPED = 4
_GAP = 2.0
"""The terms that stay must pass the test for all candidates so many times over."""


def evident_terms(design: Column, target: Column, candidates: int) -> list[int]:
    """The numbers of the columns to keep, of a weighted design whose first is the constant."""
    rows, count = design.shape
    design = design / np.linalg.norm(design, axis=0)
    kept = list(range(count))
    while len(kept) > 1 and count - len(kept) <= _MAX_DROPPED and rows > count + 1:
        duals = np.linalg.pinv(design[:, kept])
        coefficients = duals @ target
        residual = target - design[:, kept] @ coefficients
        freedom = rows - len(kept)
        errors = np.linalg.norm(duals, axis=1) * np.sqrt(residual @ residual / freedom) + TINY
        strengths = np.abs(coefficients / errors)[1:] / critical_value(freedom, _ALPHA / candidates)
        if strengths.min() > _GAP:
            return kept
        if strengths.min() > 1:
            break
        del kept[1 + int(strengths.argmin())]
    return list(range(count))
