"""Chooses the runs that determine a polynomial best.

This is Fedorov's exchange, in Cook and Nachtsheim's (1980) order. All exchanges for a run are
scored by one matrix product, not by a determinant each.
"""

import itertools
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

_STARTS = 4
_ROUNDS = 10
_RIDGE = 1e-6
"""Keeps a singular starting design invertible."""
_NEAR_TIE = 1e-6
"""Near ties go to the first, so that the last digits of the arithmetic do not decide."""
_MIN_GAIN = 1e-4
"""An exchange must raise the determinant by this share."""


def d_optimal(candidates: Sequence[Sequence[float]], runs: int, chance: Random) -> list[int]:
    """Choose the candidates to run, each at most once. The result is a local optimum."""
    if runs >= len(candidates):
        return list(range(len(candidates)))
    terms = _terms(np.array(candidates, float), runs)
    designs = [_improved(terms, chance.sample(range(len(terms)), runs)) for _ in range(_STARTS)]

    def log_determinant(design: list[int]) -> float:
        return float(round(np.linalg.slogdet(_information(terms[design]))[1], 6))

    return sorted(max(designs, key=log_determinant))


def _terms(points: NDArray[Any], runs: int) -> NDArray[Any]:
    """Return the richest model that the runs determine: lines, squares, then products of two."""
    varying = points[:, np.ptp(points, axis=0) > 0]
    coded = list((2 * (varying - varying.min(axis=0)) / np.ptp(varying, axis=0) - 1).T)
    terms = [np.ones(len(points)), *coded]
    squares = [column**2 for column in coded if len(np.unique(column)) > 2]
    if len(terms) + len(squares) <= runs:
        terms += squares
        if len(terms) + len(coded) * (len(coded) - 1) // 2 <= runs:
            terms += [left * right for left, right in itertools.combinations(coded, 2)]
    return np.column_stack(terms)


def _information(rows: NDArray[Any]) -> NDArray[Any]:
    information: NDArray[Any] = rows.T @ rows + _RIDGE * np.eye(rows.shape[1])
    return information


def _improved(terms: NDArray[Any], design: list[int]) -> list[int]:
    for _ in range(_ROUNDS):
        before = list(design)
        solved = terms @ np.linalg.inv(_information(terms[design]))
        for at, leaving in enumerate(before):
            variance = np.einsum("ij,ij->i", solved, terms)
            covariance = solved @ terms[leaving]
            ratio = (1 + variance) * (1 - variance[leaving]) + covariance**2
            ratio[design] = 0
            entering = int(np.argmax(ratio >= ratio.max() * (1 - _NEAR_TIE)))
            if ratio[entering] > 1 + _MIN_GAIN:
                design[at] = entering
                # Sherman-Morrison updates of the inverse, for one row more and one row less.
                for row, sign in ((entering, 1), (leaving, -1)):
                    shared = solved @ terms[row]
                    solved -= np.outer(shared, solved[row] * (sign / (1 + sign * shared[row])))
        if design == before:
            break
    return design
