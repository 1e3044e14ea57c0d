"""Runs' best values at chosen moments, and what papers plot of them."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
MOST_MOMENTS = 200
"""Of more moments than this at which some run improves, as many are spread on a log scale."""
GAP_TARGETS = 10.0 ** np.linspace(0, -4, 21)
"""Primal gaps, down to that at which MIP solvers stop by default."""
DISTANCE_TARGETS = 10.0 ** np.linspace(2, -8, 51)
"""COCO's distances from the optimum."""
_UNREACHED = 1e300
"""Stands in for infinity, between which and a number no quantile can be interpolated."""


def moments_of(spent: Floats, horizon: float) -> Floats:
    """Return the moments at which to look, of which the horizon is the last."""
    moments = np.unique(np.append(spent, horizon))
    if len(moments) <= MOST_MOMENTS:
        return moments
    spread = np.geomspace(moments[moments > 0][0], horizon, MOST_MOMENTS)
    places = np.searchsorted(moments, spread, side="right") - 1
    return np.unique([moments[0], *moments[places], moments[-1]])


def lowest_at(
    moments: Floats, runs: int, run: NDArray[np.int64], spent: Floats, loss: Floats
) -> Floats:
    """Return each run's lowest loss by each moment, or infinity: a row for each run."""
    lowest = np.full((runs, len(moments)), np.inf)
    np.minimum.at(lowest, (run, np.searchsorted(moments, spent)), loss)
    return np.minimum.accumulate(lowest, axis=1)


def quartiles(losses: Floats) -> Floats:
    """Return the lower quartile, the median and the upper quartile of each column, or NaN."""
    found = np.quantile(np.minimum(losses, _UNREACHED), [0.25, 0.5, 0.75], axis=0)
    return np.where(found < _UNREACHED / 10, found, np.nan)


def share_reached(losses: Floats, targets: Floats) -> Floats:
    """Return the share of the targets that each loss is at or below."""
    return 1 - np.searchsorted(np.sort(targets), losses) / len(targets)
