"""The formula that earlier models and a few measurements give together, if the models help."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.influence.learners import accurate
from perfkb.influence.learners.atoms import Atoms, piecewise
from perfkb.influence.learners.coordinates import Coordinates, coordinates, variables
from perfkb.influence.learners.ensemble import Blend
from perfkb.influence.learners.robust import typical_error
from perfkb.influence.learners.sample import Learned, Sample
from perfkb.influence.learners.validation import CLEAR_LEAD, lead
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Evaluator, Term
from perfkb.influence.transfer.earlier_models import (
    Opinion,
    opinion_of,
    widened,
)
from perfkb.influence.transfer.informed_ensemble import InformedEnsemble
from perfkb.influence.transfer.short_copy import short_copy
from perfkb.influence.transfer.wider_points import wider_points

LEAD = 1.0
"""The standard errors by which one model's errors must be lower, to count as lower."""
NEGLIGIBLE_ERROR = 1e-6
_RELIED_ON = 1.5
"""Predictions must owe earlier models so many typical errors. Unrelated ones seldom get there."""
_BORNE_OUT = 3.0
"""If predictions owe them so many, they get the benefit of the doubt."""
_CLOSE_ENOUGH = 1.02
"""`accurate` gives the short formula if its error is within this factor of the processes'."""


class Informed(NamedTuple):
    """`shares` says how much of what it takes from the earlier models is owed to each.

    `least_error` is that of the processes, which a long formula comes close to. The `points`
    have the options as the earlier models know them too.
    """

    found: Learned
    points: Sample
    shares: dict[str, float]
    least_error: float


def informed_formula(
    sample: Sample,
    earlier: Mapping[str, Model],
    method: str,
    knowledge: Sequence[Term],
    scale: str | None,
) -> Informed | None:
    """None if the earlier models say nothing that the measurements bear out."""
    models = list(earlier.values())
    random = np.random.default_rng(0)
    fixed = _fixed_by_scope(sample)
    sample = sample._replace(options=widened(sample.options, sample.columns, models))
    columns = _points(sample, models, fixed, knowledge, random)
    offered = {
        label: opinion_of(model, sample.options, columns) for label, model in earlier.items()
    }
    opinions = {label: each for label, each in offered.items() if each}
    space = _coordinates(sample, columns, knowledge)
    if not opinions or space is None:
        return None

    may_add = sample.is_relative and any(earlier[label].scale == "linear" for label in opinions)
    processes, blend = _processes(sample, space, list(opinions.values()), may_add, random)
    together, each = processes.reliance()
    if not _do_help(processes, together, sample, space):
        return None
    least_error = float(np.nanmean(processes.errors))
    points = Sample(sample.options, columns, blend.functions[:, 0])
    owed = dict.fromkeys(earlier, 0.0) | dict(zip(opinions, each.tolist(), strict=True))
    ranked = sorted(owed, key=owed.__getitem__, reverse=True)
    shares = {label: owed[label] / sum(owed.values()) for label in ranked}
    found = short_copy(sample, knowledge, scale, columns, blend, earlier[ranked[0]])
    is_close = np.nanmean(found.errors) <= _CLOSE_ENOUGH * least_error + NEGLIGIBLE_ERROR
    if method == "accurate" and not is_close:
        atoms = Atoms(points, piecewise(points, knowledge))
        scale = scale or ("log" if sample.is_positive else "linear")
        found = accurate.distilled(sample, atoms, blend, scale, random)
    return Informed(found, points, shares, least_error)


def _fixed_by_scope(sample: Sample) -> set[str]:
    """Options that vary in the dataset but not in the sample, as under `among` or `by`."""
    return {
        name
        for name, option in sample.options.by_name.items()
        if len(option.values) > len(values_in(sample.columns[name])) == 1
    }


def _points(
    sample: Sample,
    models: Sequence[Model],
    fixed: set[str],
    knowledge: Sequence[Term],
    random: np.random.Generator,
) -> dict[str, Column]:
    """Domain knowledge may have no value at a new point, which is then left out."""
    count = accurate.POINTS - len(sample.target) + accurate.CHECKS
    columns = wider_points(sample, models, fixed, count, random)
    usable = np.ones(len(next(iter(columns.values()))), bool)
    evaluate = Evaluator(columns, len(usable))
    for term in knowledge:
        usable &= np.isfinite(evaluate(term))
    return {name: column[usable] for name, column in columns.items()}


def _coordinates(
    sample: Sample, columns: Mapping[str, Column], knowledge: Sequence[Term]
) -> Coordinates | None:
    """Of the options that vary in the sample, if any does."""
    options = sample.options
    varying = {
        name: options.by_name[name]
        for names in variables(options)
        if any(len(values_in(sample.columns[name])) > 1 for name in names)
        for name in names
    }
    if not varying:
        return None
    return coordinates(Options(varying, options.groups), columns, len(sample.target), knowledge)


def _processes(
    sample: Sample,
    space: Coordinates,
    opinions: Sequence[Opinion],
    may_add: bool,
    random: np.random.Generator,
) -> tuple[InformedEnsemble, Blend]:
    """What has changed is a factor, unless an added cost explains it clearly better."""
    chosen = InformedEnsemble(sample, space, opinions, is_additive=False)
    if may_add:
        additive = InformedEnsemble(sample, space, opinions, is_additive=True)
        is_ahead = lead(additive.errors, chosen.errors) > CLEAR_LEAD
        if is_ahead and (blend := additive.blend(random)):
            return additive, blend
    blend = chosen.blend(random)
    assert blend
    return chosen, blend


def _do_help(processes: InformedEnsemble, owed: float, sample: Sample, space: Coordinates) -> bool:
    """The yardstick is the same kind of process without earlier models, so any gain is theirs."""
    errors = processes.errors
    typical = typical_error(errors[~np.isnan(errors)])
    if owed <= _RELIED_ON * typical:
        return False
    ahead = lead(errors, InformedEnsemble(sample, space, [], is_additive=False).errors)
    return ahead > (-LEAD if owed > _BORNE_OUT * typical else 0)
