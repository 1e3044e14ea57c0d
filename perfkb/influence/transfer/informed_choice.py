"""Active learning beside earlier models: which configurations to measure, first and next."""

from collections.abc import Sequence

import numpy as np

from perfkb.influence.arrays import Columns, take_rows
from perfkb.influence.learners.active_learning import (
    COMPARED,
    EVEN_WEIGHT,
    Evidence,
    most_informative,
)
from perfkb.influence.learners.coordinates import rank_coordinates
from perfkb.influence.learners.gaussian_process import Forecast, Kernel
from perfkb.influence.learners.hyperparameters import USUAL_NOISE, USUAL_SLOPE, tune_matern
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Options
from perfkb.influence.transfer.earlier_models import Prediction, prediction_of
from perfkb.influence.transfer.informed_process import comparable, informed_prior

MAX_MEASURED = 300
"""Beyond so many configurations, the measurements alone choose as well, and sooner."""
_MIN_SCORED = 3
_WEIGHT_OF_PREDICTIONS = 0.75
"""Before any result, one deviation of the predictions has this inverse squared length scale."""
_FAR_AWAY = 1e3


def first_choice(
    options: Options, models: Sequence[Model], candidates: Columns, size: int
) -> list[int]:
    """Return rows that spread over the options, and over what the models take for fast and slow."""
    compared = take_rows(candidates, slice(size + COMPARED))
    points = rank_coordinates(options, compared).values
    predictions = _predictions(models, options, compared)
    weights = np.full(points.shape[1], EVEN_WEIGHT / points.shape[1])
    for values, _ in predictions:
        points = np.column_stack([points, (values - values.mean()) / values.std()])
        weights = np.append(weights, _WEIGHT_OF_PREDICTIONS / len(predictions))
    kernel = Kernel.matern(weights, signal=1, noise=USUAL_NOISE)
    # A forecast needs a measurement, and one that is far from all the points says nothing of them.
    forecast = Forecast(kernel, points[:1] + _FAR_AWAY, np.zeros(1), points)
    return most_informative(forecast, min(size, len(points)))


class InformedEvidence(Evidence):
    """The measurements so far, seen by a process that starts from the earlier `models`.

    Where they or the results have nothing to tell yet, it chooses as `Evidence` does.
    """

    def __init__(self, sample: Sample, sign: int, models: Sequence[Model]) -> None:
        super().__init__(sample, sign)
        self._sample = sample
        self._sign = sign
        self._models = models

    def _uncertainty(self, candidates: Columns) -> Forecast:
        informed = self._informed(candidates, learns_from_failures=False)
        return informed[0] if informed else super()._uncertainty(candidates)

    def _outlook(self, candidates: Columns) -> tuple[Forecast, float]:
        return self._informed(candidates, learns_from_failures=True) or super()._outlook(candidates)

    def _informed(
        self, candidates: Columns, learns_from_failures: bool
    ) -> tuple[Forecast, float] | None:
        """Forecast losses, and give the least so far. A failure is as bad as the worst result."""
        sample, scored = self._sample, self._scored
        rows = len(sample.target)
        if len(scored.target) < _MIN_SCORED or not self.has_direction:
            return None
        columns = {name: np.append(sample.columns[name], candidates[name]) for name in candidates}
        predictions = _predictions(self._models, sample.options, columns)
        if not predictions:
            return None
        target = sample._replace(target=self._sign * self.losses).log_target
        earlier = comparable(predictions, target, scored.is_relative)
        tuning = np.flatnonzero(np.isfinite(sample.target) | learns_from_failures)
        space = rank_coordinates(sample.options, columns)
        prior = informed_prior(space, earlier, target, tuning)
        measured, points = np.split(prior.space.values, [rows])
        differences = (target - prior.mean[:rows]) / prior.spread
        # A Matérn kernel follows surprises. Its slopes along the predictions are the prior's.
        kernel = tune_matern(measured[tuning], differences[tuning])._replace(constant=1.0)
        slopes = USUAL_SLOPE * np.asarray(prior.emphasis)[-1, len(space.families) :]
        kernel.weights[-1, -len(slopes) :] = slopes / len(slopes)
        forecast = Forecast(kernel, measured, differences, points)
        # The logarithm is that of a score's size, which falls as a negative score rises.
        direction = -self._sign if (scored.target < 0).all() else self._sign
        forecast.mean = direction * (forecast.mean + prior.mean[rows:] / prior.spread)
        return forecast, float((direction * target).min() / prior.spread)


def _predictions(models: Sequence[Model], options: Options, columns: Columns) -> list[Prediction]:
    return [said for model in models if (said := prediction_of(model, options, columns))]
