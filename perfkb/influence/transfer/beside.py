"""Learns a model beside earlier ones, and keeps it only if they help on unseen rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.learners import accurate, methods
from perfkb.influence.learners.atoms import Atoms, piecewise
from perfkb.influence.learners.coordinates import Coordinates, coordinates, variables
from perfkb.influence.learners.ensemble import Blend
from perfkb.influence.learners.robust import typical_error
from perfkb.influence.learners.sample import Learned, Sample, mean_error
from perfkb.influence.learners.validation import CLEAR_LEAD, are_exact, fitted_by, lead
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Evaluator, Term
from perfkb.influence.transfer.earlier_models import (
    Opinion,
    check_earlier,
    lacking_options,
    opinion_of,
    widened,
)
from perfkb.influence.transfer.informed_ensemble import InformedEnsemble
from perfkb.influence.transfer.short_copy import short_copy
from perfkb.influence.transfer.wider_points import wider_points

MIN_ROWS = 4
"""Fewer rows agree with some blend of models by chance."""
_RELIED_ON = 1.5
"""Predictions must owe earlier models so many typical errors. Unrelated ones seldom get there."""
_BORNE_OUT = 3.0
"""If predictions owe them so many, they get the benefit of the doubt."""
_LEAD = 1.0
"""The standard errors by which one model's errors must be lower, to count as lower."""
_SPARE_ROWS = 3
"""A formula that meets so many more measurements than it has terms does not do so by chance."""
_CONTRADICTION = 2
"""Two formulas disagree if they are so many errors apart."""
_NOTABLY_LOWER = 0.7
_NEGLIGIBLE_SHARE = 0.05
_CLOSE_ENOUGH = 1.02
"""`accurate` gives the short formula if its error is within this factor of the processes'."""
_EXACT = 1e-6
_MOST_NAMED = 10


class _Informed(NamedTuple):
    """`shares` says how much of what it takes from the earlier models is owed to each.

    `least_error` is that of the processes, which a long formula comes close to. The `points`
    have the options as the earlier models know them too.
    """

    found: Learned
    points: Sample
    shares: dict[str, float]
    least_error: float


def learn_beside(
    sample: Sample,
    earlier: Mapping[str, Model],
    method: str = methods.DEFAULT,
    knowledge: Sequence[Term] = (),
    scale: str | None = None,
) -> Model:
    """As `methods.learn`. The result does not refer to the `earlier` models, which have labels."""
    if method == "stepwise":
        hint = "Use `compact` or `accurate`."
        raise PerfkbError("the method stepwise cannot learn from earlier models", hint=hint)
    check_earlier(earlier, sample.options)
    alone = methods.search(sample, method, knowledge, scale)
    own = methods.model_of(alone, sample, method)
    ignored = f"Learned without {some(earlier, _MOST_NAMED)}"
    if reason := _reason_against(sample):
        return _noting(own, {}, f"{ignored}: {reason}.")
    with threadpool_limits(1):
        ordered = methods.in_order(sample)
        informed = _informed(ordered, earlier, method, sorted(knowledge, key=str), scale)
    if informed is None or not _is_as_good(informed, alone, sample):
        return _noting(own, {}, f"{ignored}, which did not help on unseen configurations.")

    model = methods.model_of(
        informed.found, sample._replace(options=informed.points.options), method
    )
    used = {label: share for label, share in informed.shares.items() if share >= _NEGLIGIBLE_SHARE}
    used = used or informed.shares
    named = [f"{label} ({share:.0%})" if len(used) > 1 else label for label, share in used.items()]
    notes = [
        f"Learned beside {some(named, _MOST_NAMED)}. "
        f"Alone, the error would be {own.origin.spelled_error}."
    ]
    if idle := [label for label in earlier if label not in used]:
        notes.append(f"Next to nothing is taken from {some(idle, _MOST_NAMED)}.")
    for label in used:
        if lacking := lacking_options(earlier[label], sample.options):
            notes.append(f"{label} was averaged over {some(lacking)}, which the data lacks.")
    if borrowed := _borrowed(model, sample):
        notes.append(f"Never varied here, so taken on trust: {some(borrowed, 5)}.")
    if informed.least_error + _EXACT < _NOTABLY_LOWER * np.nanmean(informed.found.errors):
        least = replace(model.origin, error=informed.least_error).spelled_error
        notes.append(f"A short formula loses much here: the method accurate has about {least}.")
    return _noting(model, informed.shares, *notes)


def _reason_against(sample: Sample) -> str | None:
    rows = len(sample.target)
    if rows < MIN_ROWS:
        return f"it takes {MIN_ROWS} configurations to tell whether a model helps"
    if not np.ptp(sample.target):
        return "all the measurements are equal"
    if rows > accurate.MAX_ROWS:
        return f"{counted(rows, 'configuration')} need no help"
    return None


def _is_as_good(informed: _Informed, alone: Learned, sample: Sample) -> bool:
    """Models that help win a tie: they also know what no held-out row can show."""
    found, points = informed.found, informed.points
    missed = np.abs(fitted_by(alone, sample) - sample.target) * sample.scale
    if len(missed) >= len(alone.terms) + _SPARE_ROWS and are_exact(missed, sample):
        # An exact formula is the better one, unless the earlier models contradict it elsewhere.
        mine, theirs = fitted_by(alone, points), fitted_by(found, points)
        apart = mean_error(mine, theirs, sample.is_relative)
        if apart <= _CONTRADICTION * np.nanmean(found.errors) + _EXACT:
            return False
    return lead(found.errors, alone.errors) > -_LEAD


def _do_help(processes: InformedEnsemble, owed: float, sample: Sample, space: Coordinates) -> bool:
    """The yardstick is the same kind of process without earlier models, so any gain is theirs."""
    errors = processes.errors
    typical = typical_error(errors[~np.isnan(errors)])
    if owed <= _RELIED_ON * typical:
        return False
    ahead = lead(errors, InformedEnsemble(sample, space, [], is_additive=False).errors)
    return ahead > (-_LEAD if owed > _BORNE_OUT * typical else 0)


def _noting(model: Model, shares: Mapping[str, float], *notes: str) -> Model:
    like = {label: round(share, 3) for label, share in shares.items()}
    return replace(model, origin=model.origin.noting(*notes).with_details(like=like))


def _borrowed(model: Model, sample: Sample) -> list[str]:
    """The options in the formula that have one value in the whole sample."""
    return [name for name in model.used_options if len(values_in(sample.columns[name])) < 2]


def _informed(
    sample: Sample,
    earlier: Mapping[str, Model],
    method: str,
    knowledge: Sequence[Term],
    scale: str | None,
) -> _Informed | None:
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
    found = short_copy(sample, knowledge, scale, columns, blend)
    is_close = np.nanmean(found.errors) <= _CLOSE_ENOUGH * least_error + _EXACT
    if method == "accurate" and not is_close:
        atoms = Atoms(points, piecewise(points, knowledge))
        scale = scale or ("log" if sample.is_positive else "linear")
        found = accurate.distilled(sample, atoms, blend, scale, random)
    shares = sorted(zip(opinions, (each / each.sum()).tolist(), strict=True), key=lambda s: -s[1])
    return _Informed(found, points, dict(shares), least_error)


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
