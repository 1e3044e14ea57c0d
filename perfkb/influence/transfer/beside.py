"""Learns a model beside earlier ones, and keeps it only if they help on unseen rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.arrays import TINY, Column, values_in
from perfkb.influence.learners import copies, methods
from perfkb.influence.learners.coordinates import Coordinates, coordinates
from perfkb.influence.learners.ensemble import Blend, Prior, blended, where_defined
from perfkb.influence.learners.sample import Fit, Sample, Task, first_adequate
from perfkb.influence.learners.short_sums import MAX_TERMS
from perfkb.influence.learners.stages import MAX_ROWS
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import Term, factors, mentioned
from perfkb.influence.transfer.earlier_models import (
    Prediction,
    check_earlier,
    lacking_options,
    prediction_of,
    shared_options,
    widened,
)
from perfkb.influence.transfer.informed_process import comparable, informed_prior
from perfkb.influence.transfer.wider_points import wider_points

_MIN_ROWS = 4
"""Fewer rows agree with some blend of models by chance."""
_RELIED_ON = 1.5
"""Predictions must owe earlier models so many typical errors. Unrelated ones seldom get there."""
_NOTABLY_LOWER = 0.7
_NEGLIGIBLE_SHARE = 0.05
_MAX_NAMED = 10
_PROBES = 200
"""What the predictions owe to the earlier models is measured at so many points."""


class _Informed(NamedTuple):
    """A blend of processes that start from earlier models, and the `fits` that copy it.

    `reliance` is how far its predictions move if all those models say nothing, in its typical
    errors. `shares` says how much of that is owed to each, from the most to the least.
    """

    blend: Blend
    fits: list[Fit]
    reliance: float
    shares: dict[str, float]


def learn_beside(
    sample: Sample,
    earlier: Mapping[str, Model],
    method: str = methods.DEFAULT,
    knowledge: Sequence[Term] = (),
    scale: str | None = None,
) -> Model:
    """Learn as `methods.learn` does. The result does not refer to the `earlier` models."""
    if method == "stepwise":
        hint = "Use `compact` or `accurate`."
        raise PerfkbError("the method stepwise cannot learn from earlier models", hint=hint)
    check_earlier(earlier, sample.options)
    task = methods.checked_task(sample, method, knowledge, scale)
    sample = task.sample
    alone = methods.fitted(task, methods.METHODS[method])
    own = methods.model_of(alone, sample, method)
    ignored = f"Learned without {some(earlier, _MAX_NAMED)}"
    if reason := _reason_against(sample):
        return own.noting(f"{ignored}: {reason}.")
    with threadpool_limits(1):
        informed = _informed_formulas(task, earlier, is_long=method == "accurate")
    # To lean on earlier models is simpler than to learn all anew, and they know more values.
    beside = informed.fits if informed and informed.reliance > _RELIED_ON else []
    chosen = first_adequate([*beside, alone], sample)
    if informed is None or chosen is alone:
        return own.noting(f"{ignored}, which did not help on unseen configurations.")

    wider = sample._replace(options=informed.blend.points.options)
    model = methods.model_of(chosen, wider, method)
    notes = [*_notes_on_shares(informed.shares, own), *_warnings(model, informed, earlier, sample)]
    shares = {label: round(share, 3) for label, share in informed.shares.items()}
    origin = replace(model.origin, like=tuple(_notable(informed.shares)))
    return replace(model, origin=origin.noting(*notes).with_details(shares=shares))


def _reason_against(sample: Sample) -> str | None:
    rows = len(sample.target)
    if rows < _MIN_ROWS:
        return f"it takes {_MIN_ROWS} configurations to tell whether a model helps"
    if not np.ptp(sample.target):
        return "all the measurements are equal"
    if rows > MAX_ROWS:
        return f"{counted(rows, 'configuration')} need no help"
    return None


def _notes_on_shares(shares: Mapping[str, float], alone: Model) -> Iterator[str]:
    used = _notable(shares)
    named = [f"{label} ({shares[label]:.0%})" for label in used] if len(used) > 1 else used
    error = alone.origin.spelled_error
    yield f"Learned beside {some(named, _MAX_NAMED)}. Alone, the error would be {error}."
    if idle := [label for label in shares if label not in used]:
        yield f"Next to nothing is taken from {some(idle, _MAX_NAMED)}."


def _warnings(
    model: Model, informed: _Informed, earlier: Mapping[str, Model], sample: Sample
) -> Iterator[str]:
    for label in _notable(informed.shares):
        if lacking := lacking_options(earlier[label], sample.options):
            yield f"{label} was averaged over {some(lacking)}, which the data lacks."
    borrowed = [name for name in model.used_options if name not in sample.varying]
    if borrowed:
        yield f"Never varied here, so taken on trust: {some(borrowed, 5)}."
    least_error = float(np.nanmean(sample.errors(informed.blend.held_out)))
    notably_lower = _NOTABLY_LOWER * (model.origin.error or 0) - methods.NEGLIGIBLE_ERROR
    if model.origin.method == "compact" and least_error < notably_lower:
        least = model.origin.spell_error(least_error)
        yield f"A short formula loses much here: the method accurate has about {least}."


def _notable(shares: Mapping[str, float]) -> list[str]:
    return [label for label, share in shares.items() if share >= _NEGLIGIBLE_SHARE] or list(shares)


def _informed_formulas(task: Task, earlier: Mapping[str, Model], is_long: bool) -> _Informed | None:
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
    return _Informed(blend, fits, moves[0] / (blend.typical_error(sample) + TINY), shares)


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
    options, varying = task.sample.options, set(task.sample.varying)
    names = [name for names in options.variables if varying.intersection(names) for name in names]
    if not names:
        return None
    options = Options({name: options.by_name[name] for name in names}, options.groups)
    return coordinates(options, points.columns, len(task.sample.target), task.knowledge)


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
