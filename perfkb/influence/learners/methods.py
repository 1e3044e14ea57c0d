"""Learns a model with any of the methods, each of which is a start and a list of stages."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.errors import PerfkbError, some, unknown
from perfkb.influence.arrays import listed, numbered, significant, sortable, values_in
from perfkb.influence.learners.robust import typical_error
from perfkb.influence.learners.sample import Fit, Sample, Stage, Task
from perfkb.influence.learners.short_sums import MAX_TERMS
from perfkb.influence.learners.stages import (
    meet_saturated_sample,
    sum_or_product,
    try_law_of_growth,
    try_long_copy,
    try_short_copy,
)
from perfkb.influence.learners.stepwise import stepwise_sum
from perfkb.influence.model.held_out import MAX_KEPT, HeldOut
from perfkb.influence.model.model import Model, floor_under
from perfkb.influence.model.support import avoided_beyond_groups
from perfkb.influence.model.terms import Term, mentioned, spell
from perfkb.names import natural
from perfkb.origin import Origin


class Learner(NamedTuple):
    """The function that gives a first fit, and the stages that improve on it."""

    start: Callable[[Task], Fit]
    stages: tuple[Stage, ...]


METHODS = {
    "compact": Learner(
        sum_or_product,
        (try_short_copy, try_law_of_growth, partial(meet_saturated_sample, max_terms=MAX_TERMS)),
    ),
    "accurate": Learner(sum_or_product, (try_law_of_growth, try_long_copy, meet_saturated_sample)),
    "stepwise": Learner(stepwise_sum, (meet_saturated_sample,)),
}
SCALES = ("linear", "log")
DEFAULT = "compact"
_LIMIT = 1e60
"""The largest measurement. Squares of errors and of weights must stay finite."""
_NOTABLY_WORSE = 1.25
NEGLIGIBLE_ERROR = 1e-6
_WHOLE_GRID = 0.9
"""A sample with this share of all combinations of its values leaves few of them unseen."""


def learn(
    sample: Sample, method: str = DEFAULT, knowledge: Sequence[Term] = (), scale: str | None = None
) -> Model:
    """Without a `scale`, the method chooses between a sum and a product."""
    task = checked_task(sample, method, knowledge, scale)
    return model_of(fitted(task, METHODS[method]), task.sample, method)


def checked_task(sample: Sample, method: str, knowledge: Sequence[Term], scale: str | None) -> Task:
    """Refuse what cannot be learned. The task's rows and terms are in an order of their own."""
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if scale not in (None, *SCALES):
        raise unknown("scale", str(scale), SCALES)
    _check(sample, knowledge, scale)
    return Task(_in_order(sample), sorted(knowledge, key=str), scale)


def fitted(task: Task, learner: Learner) -> Fit:
    # Threads would make rounding, and with it the model, depend on the number of cores.
    with threadpool_limits(1):
        fit = learner.start(task)
        for stage in learner.stages:
            fit = stage(fit, task)
    return fit


def model_of(found: Fit, sample: Sample, method: str) -> Model:
    errors = sample.errors(found.held_out)
    errors = errors[~np.isnan(errors)]
    terms = {term: significant(value) for term, value in found.terms.items() if value}
    intervals = {
        term: (significant(value - found.margins[term]), significant(value + found.margins[term]))
        for term, value in terms.items()
        if term in found.margins
    }
    used = {name for term in terms for name in mentioned(term)}
    origin = Origin(
        method=method,
        error=float(errors.mean()),
        error_kind=sample.error_kind,
        notes=tuple(_notes_on_confounding(sample, used)),
        details={"configurations": len(sample.target)},
    )
    origin = _with_errors_between(origin, found, sample)
    floor = None
    if sample.is_positive and found.scale == "linear":
        floor = floor_under(float(sample.target.min()))
    return Model(
        terms,
        sample.options,
        found.scale,
        origin=origin,
        intervals=intervals,
        measured={name: values_in(column) for name, column in sample.columns.items()},
        avoided=avoided_beyond_groups(sample.columns, sample.options),
        floor=floor,
        typical_error=typical_error(errors),
        held_out=_held_out(found, sample, used),
    )


def _held_out(found: Fit, sample: Sample, used: set[str]) -> HeldOut:
    tested = np.flatnonzero(np.isfinite(found.held_out))
    rows = np.sort(np.random.default_rng(0).permutation(tested)[:MAX_KEPT])
    columns = {name: sample.columns[name][rows] for name in sorted(used)}
    return HeldOut(columns, sample.log_target[rows], found.held_out[rows], sample.is_relative)


def _with_errors_between(origin: Origin, found: Fit, sample: Sample) -> Origin:
    """Add the error between the measured values, which is the only one that a whole grid has."""
    notable = _NOTABLY_WORSE * (origin.error or 0) + NEGLIGIBLE_ERROR
    worse = {name: error for name, error in found.errors_between.items() if error > notable}
    if not worse:
        return origin
    names, worst = some(sorted(worse, key=natural)), max(worse.values())
    if sample.share_of_grid < _WHOLE_GRID:
        error = origin.spell_error(worst)
        return origin.noting(f"Between the measured values of {names}, expect up to {error}.")
    note = f"That is between the measured values of {names}; at them, {origin.spelled_error}."
    return replace(origin, error=worst, error_at_values=origin.error).noting(note)


def _check(sample: Sample, knowledge: Sequence[Term], scale: str | None) -> None:
    if len(sample.target) < 2:
        raise PerfkbError("a model needs at least two measured configurations")
    sizes = np.abs(sample.target)
    usable = (sizes == 0) | ((sizes >= 1 / _LIMIT) & (sizes <= _LIMIT))
    if not usable.all():
        raise PerfkbError(
            f"a model needs measurements of size {1 / _LIMIT:g} to {_LIMIT:g}, or 0; "
            f"one is {sample.target[~usable][0]:g}"
        )
    if scale == "log" and not sample.is_positive:
        message = f"the log scale needs measurements above 0, and one is {sample.target.min():g}"
        raise PerfkbError(message, hint="Leave `scale` out.")
    for term in knowledge:
        if not np.isfinite(sample.design([term])).all():
            spelled = spell(term, sample.options)
            raise PerfkbError(f"the term {spelled} has no value in some measured configurations")


def _notes_on_confounding(sample: Sample, used: set[str]) -> list[str]:
    """Name each set of options that only ever changed together, if the model uses any."""
    # Any two columns without repetitions would look alike.
    max_values = max(2, len(sample.target) // 2)
    alike: dict[bytes, list[str]] = {}
    for name in sorted(sample.columns, key=natural):
        pattern = numbered(listed(sample.columns[name]))
        if pattern.max() < max_values:
            alike.setdefault(pattern.tobytes(), []).append(name)
    notes = []
    for names in alike.values():
        variables = {sample.options.group_of.get(name, name) for name in names}
        if len(variables) > 1 and used.intersection(names):
            notes.append(
                f"{some(names[:-1])} and {names[-1]} only ever changed together, "
                "so a term of one may be owed to another."
            )
    return notes


def _in_order(sample: Sample) -> Sample:
    """Sort the rows, so that the order in which the file listed them has no effect."""
    columns = [sample.columns[name] for name in sorted(sample.columns, key=natural)]
    return sample.take(np.lexsort([sample.target, *map(sortable, columns)]))
