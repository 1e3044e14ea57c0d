"""Runs' best values at chosen moments, and what papers plot of them."""

import numpy as np

from perfkb.analysis.arrays import Array

_MAX_MOMENTS = 200
"""Of more moments than this at which some run improves, as many are spread on a log scale."""
GAP_TARGETS = 10.0 ** np.linspace(0, -4, 21)
"""Primal gaps, down to that at which MIP solvers stop by default."""
DISTANCE_TARGETS = 10.0 ** np.linspace(2, -8, 51)
"""COCO's distances from the optimum."""
_UNREACHED = 1e300
"""Stands in for infinity, between which and a number no quantile can be interpolated."""


def moments_of(spent: Array, horizon: float) -> Array:
    """Return the moments at which to look, of which the horizon is the last."""
    moments = np.unique(np.append(spent, horizon))
    if len(moments) <= _MAX_MOMENTS:
        return moments
    spread = np.geomspace(moments[moments > 0][0], horizon, _MAX_MOMENTS)
    places = np.searchsorted(moments, spread, side="right") - 1
    return np.unique([moments[0], *moments[places], moments[-1]])


def lowest_at(moments: Array, points: Array, spent: Array, loss: Array) -> Array:
    """Return each run's lowest loss by each moment, or infinity. It has so many of the `points`."""
    lowest = np.full((len(points), len(moments)), np.inf)
    run = np.repeat(np.arange(len(points)), points)
    np.minimum.at(lowest, (run, np.searchsorted(moments, spent)), loss)
    return np.minimum.accumulate(lowest, axis=1)


def quartiles(losses: Array) -> Array:
    """Return the lower quartile, the median and the upper quartile of each column, or NaN."""
    ordered = np.sort(np.minimum(losses, _UNREACHED), axis=0)
    below, beyond = np.divmod((len(losses) - 1) * np.arange(1, 4), 4)
    low, high = ordered[below], ordered[below + (beyond > 0)]
    return np.where(high < _UNREACHED, low + (high - low) * beyond[:, None] / 4, np.nan)


def share_reached(losses: Array, targets: Array) -> Array:
    """Return the share of the targets that each loss is at or below."""
    return 1 - np.searchsorted(np.sort(targets), losses) / len(targets)
