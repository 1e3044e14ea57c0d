"""A Gaussian process that starts from what earlier models predict, and learns what differs.

Its prior mean is a blend of their predictions. They are also coordinates, beside those of the
options. So it can learn that all effects have doubled or turned round, that another blend fits
better, that slow configurations changed more than fast ones, and what single options do now.
"""

import math
from collections.abc import Sequence

import numpy as np

from perfkb.influence.arrays import ROUNDING, Column
from perfkb.influence.learners.coordinates import Coordinates
from perfkb.influence.learners.ensemble import Prior
from perfkb.influence.learners.hyperparameters import USUAL_SLOPE
from perfkb.influence.transfer.earlier_models import Prediction

_SLOPE_SPREAD = 0.3
"""By so much, the prior expects effects to have grown or shrunk."""
_COORDINATE_SPREAD = 0.5
"""A prediction has the spread of a switch, so that it starts out as important as one option."""
_MAX_SLOPE_VARIANCE = 5e4
"""More would drown the rest of the covariance in rounding."""


def comparable(predictions: Sequence[Prediction], target: Column, is_logarithm: bool) -> Column:
    """Centre and scale the predictions (points by models) so that a slope of 1 is likely.

    Logarithms of ratios carry over as they are. Anything else may be in another unit.
    """
    columns = []
    for values, is_theirs_logarithm in predictions:
        if is_theirs_logarithm and not is_logarithm:
            values = np.exp(values - values.max())
        values = values - values[: len(target)].mean()
        if not (is_theirs_logarithm and is_logarithm):
            spread = values[: len(target)].std()
            is_telling = spread > ROUNDING * values.std()
            values = values * target.std() / (spread if is_telling else values.std())
        columns.append(values)
    return np.column_stack(columns)


def informed_prior(space: Coordinates, earlier: Column, target: Column, tuning: Column) -> Prior:
    """Return the prior for a `target` on the first points, of which it reads the `tuning` ones.

    Points have coordinates in the `space`, and the models' predictions in `earlier`. The blend of
    those, and each model's departure from it, become the last coordinates.
    """
    weights = _blend(earlier[tuning], target[tuning])
    differences = target[tuning] - earlier[tuning] @ weights
    spread = max(differences.std(), ROUNDING * target.std())
    directions = earlier
    if len(weights) > 1:
        blended = earlier @ weights / weights.sum() if weights.any() else earlier.mean(axis=1)
        directions = np.column_stack([blended, earlier - blended[:, None]])
    sizes = directions.std(axis=0) / _COORDINATE_SPREAD
    sizes = np.maximum(sizes, ROUNDING * (sizes.max() or 1))
    added, own = np.arange(len(sizes)), len(space.families)
    wider = Coordinates(
        np.column_stack([space.values, directions / sizes]),
        np.append(space.variables, space.variables.max() + 1 + added),
        np.append(space.families, space.families.max() + 1 + added),
    )
    emphasis = np.ones((3, len(wider.families)))
    slope_variances = np.minimum((_SLOPE_SPREAD * sizes / spread) ** 2, _MAX_SLOPE_VARIANCE)
    emphasis[-1, own:] = slope_variances / USUAL_SLOPE
    emphasis[:, own + 1 :] /= len(weights)  # all departures count as one
    return Prior(wider, differences.mean() + earlier @ weights, spread, emphasis)


def _blend(earlier: Column, target: Column) -> Column:
    """Weigh each model by the posterior mean over none of them, their mean, and each alone."""
    count = earlier.shape[1]
    blends = np.vstack([np.zeros(count), np.full(count, 1 / count), np.eye(count)])
    variances = (target[:, None] - earlier @ blends.T).var(axis=0)
    floor = (ROUNDING * target.std()) ** 2 + np.finfo(float).tiny
    evidence = -(len(target) - 1) / 2 * np.log(variances + floor)
    evidence[2:] -= math.log(count)
    chances = np.exp(evidence - evidence.max())
    return np.asarray(chances @ blends / chances.sum())
