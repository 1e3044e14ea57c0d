"""The formulas that earlier models and a few measurements give together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.influence.learners import copies
from perfkb.influence.learners.coordinates import Coordinates, coordinates, variables
from perfkb.influence.learners.ensemble import Blend, Prior, blended, where_defined
from perfkb.influence.learners.robust import TINY
from perfkb.influence.learners.sample import Fit, Sample, Task
from perfkb.influence.learners.short_sums import MAX_TERMS
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Term, factors, mentioned
from perfkb.influence.transfer.earlier_models import (
    Prediction,
    prediction_of,
    shared_options,
    widened,
)
from perfkb.influence.transfer.informed_process import comparable, informed_prior
from perfkb.influence.transfer.wider_points import wider_points

_PROBES = 200
"""What the predictions owe to the earlier models is measured at so many points."""


class Informed(NamedTuple):
    """A blend of processes that start from earlier models, and the `fits` that copy it.

    `reliance` is how far its predictions move if all those models say nothing, in its typical
    errors. `shares` says how much of that is owed to each, from the most to the least.
    """

    blend: Blend
    fits: list[Fit]
    reliance: float
    shares: dict[str, float]


def informed_formulas(task: Task, earlier: Mapping[str, Model], is_long: bool) -> Informed | None:
    """Return None if nothing varies in the sample, or in what the earlier models predict."""
    sample, models = task.sample, list(earlier.values())
    fixed = _fixed_by_scope(sample)
    sample = sample._replace(options=widened(sample.options, sample.columns, models))
    task = task._replace(sample=sample)
    count = copies.LONG_POINTS if is_long else copies.SHORT_POINTS
    points = where_defined(wider_points(sample, models, fixed, count), task)
    offered = {
        label: prediction_of(model, sample.options, points.columns)
        for label, model in earlier.items()
    }
    predictions = {label: prediction for label, prediction in offered.items() if prediction}
    space = _coordinates(task, points)
    if not predictions or space is None:
        return None

    blend, moves = _informed_blend(sample, points, space, list(predictions.values()))
    owed = dict.fromkeys(earlier, 0.0) | dict(zip(predictions, moves[1:].tolist(), strict=True))
    ranked = sorted(owed, key=owed.__getitem__, reverse=True)
    shares = {label: owed[label] / (sum(owed.values()) or 1) for label in ranked}
    if is_long:
        fits = [copies.long_copy(blend, task)]
    else:
        fits = copies.short_copies(blend, task)
        closest = earlier[ranked[0]]
        if closest.scale in task.scales and (curves := _curves_of(closest, points)):
            knowledge = list(dict.fromkeys([*task.knowledge, *curves]))
            fits = copies.short_copies(blend, Task(sample, knowledge, closest.scale)) + fits
    return Informed(blend, fits, moves[0] / (blend.typical_error(sample) + TINY), shares)


def _informed_blend(
    sample: Sample, points: Sample, space: Coordinates, predictions: Sequence[Prediction]
) -> tuple[Blend, Column]:
    """Return the blend, and how far it moves if all models are silenced, and if each one is.

    For that, some points are repeated with a model's mean in the place of its predictions.
    """
    count = len(points.target)
    probes = np.arange(count)[-_PROBES:]
    masks = np.vstack([np.ones(len(predictions), bool), np.eye(len(predictions), dtype=bool)])
    with_probes = np.append(np.arange(count), np.tile(probes, len(masks)))

    def expect(target: Column, tuning: Column, is_logarithm: bool) -> Prior:
        said = comparable(predictions, target, is_logarithm)
        silenced = [np.where(mask, said[probes].mean(axis=0), said[probes]) for mask in masks]
        return informed_prior(space.take(with_probes), np.vstack([said, *silenced]), target, tuning)

    # What has changed may be a factor or an added cost, so the second scale is the linear one.
    blend = blended(sample, points, expect, power=1)
    functions, probed = np.split(blend.functions, [count])
    moves = (probed[:, 0].reshape(len(masks), -1) - functions[probes, 0]).std(axis=1)
    return blend._replace(functions=functions), moves


def _fixed_by_scope(sample: Sample) -> set[str]:
    """Return the options that vary in the dataset but not in the sample, as under `among`."""
    return {
        name
        for name, option in sample.options.by_name.items()
        if len(option.values) > len(values_in(sample.columns[name])) == 1
    }


def _coordinates(task: Task, points: Sample) -> Coordinates | None:
    """Return the points' coordinates in the options that vary in the sample, if any does."""
    sample, options = task.sample, task.sample.options
    varying = {
        name: options.by_name[name]
        for names in variables(options)
        if any(len(values_in(sample.columns[name])) > 1 for name in names)
        for name in names
    }
    if not varying:
        return None
    options = Options(varying, options.groups)
    return coordinates(options, points.columns, len(sample.target), task.knowledge)


def _curves_of(model: Model, points: Sample) -> list[Term]:
    """Return a short model's functions of numeric options, such as `1/threads`."""
    if len(model.terms) > MAX_TERMS:
        return []
    numeric = points.numeric_values.keys() & set(shared_options(model, points.options))
    used = dict.fromkeys(factor for term in model.ordered_terms for factor in factors(term))
    return [
        factor
        for factor in used
        if mentioned(factor) <= numeric and np.isfinite(points.design([factor])).all()
    ]
