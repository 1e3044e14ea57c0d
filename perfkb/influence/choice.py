"""Picks one of several fits: the simplest that is not clearly worse on held-out data.

This is the one-standard-error rule (Breiman et al. 1984) with paired errors. Sums and products,
laws of growth, and models beside earlier ones are all chosen here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from perfkb.influence.arrays import ROUNDING, Column

CLEARLY = 1.0
"""A candidate is clearly worse than another if it trails by so many standard errors."""

FitT = TypeVar("FitT", covariant=True)


@dataclass(frozen=True)
class Candidate(Generic[FitT]):
    """A fit, its error on each row when that row was held out, and how complex it is.

    Rival candidates have errors for the same rows, with NaN where a row was not held out. Errors
    are relative, or in units of the measurements' spread. Only the order of complexities counts.
    """

    fit: FitT
    errors: Column
    complexity: float


def choose(candidates: Sequence[Candidate[FitT]]) -> Candidate[FitT]:
    """Return the simplest candidate that is not clearly worse than the most accurate one.

    Of equally simple candidates, the more accurate wins, and then the earlier.
    """
    errors = np.array([candidate.errors for candidate in candidates], float)
    errors = errors[:, ~np.isnan(errors).any(axis=0)]
    if not errors.size:
        return min(candidates, key=lambda candidate: candidate.complexity)
    losses = _losses(errors)
    means = losses.mean(axis=1)
    best = losses[means.argmin()]
    close = [number for number, loss in enumerate(losses) if _t_statistic(loss - best) <= CLEARLY]
    return candidates[min(close, key=lambda number: (candidates[number].complexity, means[number]))]


def _losses(errors: Column) -> Column:
    """Return losses that grow like the errors up to 100%, and by their logarithm beyond.

    One gross error then counts against a candidate without drowning all the other rows.
    """
    return np.asarray(np.log1p(np.minimum(errors, np.finfo(float).max)))


def _t_statistic(differences: Column) -> float:
    standard_error = differences.std() / np.sqrt(max(len(differences) - 1, 1))
    return float(differences.mean() / (standard_error + ROUNDING))
