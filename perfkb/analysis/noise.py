"""How much a series of measurements varies from one value to the next."""

import math
from statistics import NormalDist

import numpy as np

from perfkb.analysis.arrays import Array, midranks, size_of

ROUNDING = 1e-9
_USUAL_SHARE = 0.8
"""Of the differences between neighbours, this share is taken to be free of steps and outliers."""
_FLICKERS = 4
_FLICKER_SHARE = 0.05
"""A series that moves so often, though mostly it stands still, is read from a coarse clock."""
_MIN_PERIOD = 20
_MIN_Z = 4.5
"""The noise changes where a rank test finds so much, with `_MIN_PERIOD` values on each side."""


def noise_of(values: Array) -> Array:
    """Return the standard deviation at each value, which is never 0.

    It is constant within a period. A project that moves to other runners starts a new one.
    """
    least = resolution_of(values)
    periods = _periods(np.abs(np.diff(values)))
    deviations = [max(_deviation(period), least) for period in periods]
    at_moves = np.repeat(deviations, list(map(len, periods)))
    at_values: Array = np.maximum(np.append(at_moves, 0), np.append(0, at_moves))
    return at_values


def resolution_of(values: Array) -> float:
    """Return the least noise that the values can show: half a tick of a coarse clock."""
    moves, rounding = np.diff(values), ROUNDING * max(float(size_of(values)), 1)
    ticks = moves[np.abs(moves) > rounding]
    turns = np.count_nonzero(np.diff(np.sign(ticks)))
    flickers = turns >= max(_FLICKERS, _FLICKER_SHARE * len(moves))
    return float(np.abs(ticks).min() / 2) if flickers else rounding


def _periods(sizes: Array) -> list[Array]:
    """Split the sizes of the moves by Pettitt's test, again and again."""
    count = len(sizes)
    if count < 2 * _MIN_PERIOD:
        return [sizes]
    ranks = midranks(sizes) - (count + 1) / 2
    cuts = np.arange(_MIN_PERIOD, count - _MIN_PERIOD + 1)
    z = np.abs(np.cumsum(ranks)[cuts - 1]) / np.sqrt(cuts * (count - cuts) * count / 12)
    if z.max() < _MIN_Z:
        return [sizes]
    cut = cuts[z.argmax()]
    return _periods(sizes[:cut]) + _periods(sizes[cut:])


def _deviation(sizes: Array) -> float:
    # Even in a short series, a step and an outlier must be able to lie above the chosen one.
    place = max(min(int(_USUAL_SHARE * len(sizes)), len(sizes) - 4), (len(sizes) - 1) // 2)
    share = (place + 1) / (len(sizes) + 1)
    return float(np.sort(sizes)[place]) / (math.sqrt(2) * NormalDist().inv_cdf((1 + share) / 2))
