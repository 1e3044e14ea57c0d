"""A Gaussian process that starts from what earlier models predict, and learns what differs.

Its prior mean is a blend of their predictions. They are also coordinates, beside those of the
options. So it can learn that all effects have doubled or turned round, that another blend fits
better, that slow configurations changed more than fast ones, and what single options do now.
"""

import math
from collections.abc import Sequence

import numpy as np

from perfkb.influence.learners.coordinates import Coordinates
from perfkb.influence.learners.gaussian_process import Kernel
from perfkb.influence.learners.hyperparameters import USUAL_SLOPE, tune_hierarchical, tune_matern
from perfkb.influence.model.options import Column
from perfkb.influence.transfer.earlier_models import Opinion

_SLOPE_SPREAD = 0.3
"""By so much, the prior expects effects to have grown or shrunk."""
_COORDINATE_SPREAD = 0.5
"""That of a switch, so that a prediction starts out as important as one option."""
_LEAST_DIFFERENCE = 1e-9
"""As a share of the target's spread. Where nothing differs, there is nothing to standardise by."""
_MAX_SLOPE_VARIANCE = 5e4
"""More would drown the rest of the covariance in rounding."""


def comparable(opinions: Sequence[Opinion], target: Column, is_logarithm: bool) -> Column:
    """Points by models, around 0 on the `target`'s rows, and such that a slope of 1 is likely.

    Logarithms of ratios carry over as they are. Anything else may be in another unit.
    """
    columns = []
    for values, is_theirs_logarithm in opinions:
        if is_theirs_logarithm and not is_logarithm:
            values = np.exp(values - values.max())
        values = values - values[: len(target)].mean()
        if not (is_theirs_logarithm and is_logarithm):
            spread = values[: len(target)].std()
            is_telling = spread > _LEAST_DIFFERENCE * values.std()
            values = values * target.std() / (spread if is_telling else values.std())
        columns.append(values)
    return np.column_stack(columns)


class InformedPrior:
    """For a `target` on the first rows of the points, of which it reads only the `tuning` ones.

    Points have coordinates in the `space`, and the models' predictions in `earlier`. The process
    is about the target's `standardised` difference from the prior `mean`.
    """

    def __init__(self, space: Coordinates, earlier: Column, target: Column, tuning: Column) -> None:
        self._blend = _blend(earlier[tuning], target[tuning])
        differences = target[tuning] - earlier[tuning] @ self._blend
        self._centre = differences.mean()
        self.spread = max(differences.std(), _LEAST_DIFFERENCE * target.std())
        self._sizes = self._directions(earlier).std(axis=0) / _COORDINATE_SPREAD
        self._sizes = np.maximum(self._sizes, _LEAST_DIFFERENCE * (self._sizes.max() or 1))
        new = np.arange(len(self._sizes))
        self.space = Coordinates(
            self.points(space.values, earlier),
            np.append(space.variables, space.variables.max() + 1 + new),
            np.append(space.families, space.families.max() + 1 + new),
        )
        self.standardised = (target - self.mean(earlier[: len(target)])) / self.spread
        self._tuning = tuning

    def mean(self, earlier: Column) -> Column:
        return np.asarray(self._centre + earlier @ self._blend)

    def points(self, values: Column, earlier: Column) -> Column:
        return np.column_stack([values, self._directions(earlier) / self._sizes])

    def tuned(self, random: np.random.Generator) -> Kernel:
        """The kernel that predicts best."""
        added = len(self._sizes)
        emphasis = np.ones((3, len(self.space.families)))
        emphasis[-1, -added:] = self._slope_variances() / USUAL_SLOPE
        if added > 1:
            emphasis[:, 1 - added :] /= len(self._blend)  # all departures count as one
        tuning = self._tuning
        return tune_hierarchical(
            self.space.take(tuning), self.standardised[tuning], random, emphasis
        )

    def tuned_matern(self) -> Kernel:
        """A kernel that follows surprises, for choosing what to measure."""
        added = len(self._sizes)
        kernel = tune_matern(self.space.values[self._tuning], self.standardised[self._tuning])
        kernel.weights[-1, -added:] = self._slope_variances() / added
        return kernel._replace(constant=1.0)

    def _slope_variances(self) -> Column:
        slopes = _SLOPE_SPREAD * self._sizes / self.spread
        return np.asarray(np.minimum(slopes**2, _MAX_SLOPE_VARIANCE))

    def _directions(self, earlier: Column) -> Column:
        """The blend, and each model's departure from it."""
        if len(self._blend) == 1:
            return earlier
        total = self._blend.sum()
        blended = earlier @ self._blend / total if total else earlier.mean(axis=1)
        return np.column_stack([blended, earlier - blended[:, None]])


def _blend(earlier: Column, target: Column) -> Column:
    """Each model's weight: the posterior mean over none of them, their mean, and each alone."""
    count = earlier.shape[1]
    blends = np.vstack([np.zeros(count), np.full(count, 1 / count), np.eye(count)])
    variances = (target[:, None] - earlier @ blends.T).var(axis=0)
    floor = (_LEAST_DIFFERENCE * target.std()) ** 2 + np.finfo(float).tiny
    evidence = -(len(target) - 1) / 2 * np.log(variances + floor)
    evidence[2:] -= math.log(count)
    chances = np.exp(evidence - evidence.max())
    return np.asarray(chances @ blends / chances.sum())
