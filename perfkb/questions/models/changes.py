"""The question `changes`: between the samples of two models, or from each revision to the next."""

import logging
from dataclasses import replace
from itertools import pairwise
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.basis import added_up, shared
from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.explaining.differences import ALPHA, Change, changes_between
from perfkb.influence.explaining.pairing import paired
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import spell
from perfkb.influence.optimizing.direction import GOALS, goal_of_score
from perfkb.questions.clauses import Named
from perfkb.questions.models.model_data import compared_samples, own_clauses
from perfkb.questions.models.samples import Measured, measure_of, measured_in
from perfkb.questions.selection import Selection
from perfkb.store.records import Value

_COLUMNS = ("term", "ratio", "change", "low", "high", "relative", "direction")
_FEWEST = 3
"""Shared configurations that a comparison needs."""
_DIGITS = 12
"""Further digits would show only the rounding of the arithmetic."""
_PROGRESS = logging.getLogger("perfkb.progress")


def changes(
    selection: Selection, m: Model | None = None, n: Model | None = None, along: Named | None = None
) -> Answer:
    if along and not (m or n):
        return _along(selection, along)
    if m and n and not along:
        return _between(selection, m, n)
    hint = "Ask changes(old, new), or changes(along = revision)."
    raise PerfkbError("changes takes either two models or `along`", hint=hint)


def _between(selection: Selection, m: Model, n: Model) -> Answer:
    old, new = compared_samples(selection, m, n)
    if m.measure != n.measure:
        raise PerfkbError(f"the models predict different measures: {m.measure}, {n.measure}")
    pairs = paired(old.sample, new.sample)
    if pairs.size < _FEWEST:
        raise PerfkbError(
            f"the models' samples share {counted(pairs.size, 'configuration')}, too few to compare",
            hint="Measure the same configurations for both. "
            "`n - m` subtracts the formulas, without intervals.",
        )
    better = better_in(Selection(selection.store, own_clauses(n.origin)))
    rows = [_row(change, pairs.options, better) for change in changes_between(*pairs)]
    compared = counted(pairs.size, "shared configuration")
    note = f"The second minus the first, on {compared}; {_verdict(rows)}."
    basis = replace(shared([old.basis, new.basis]), measure=m.measure, notes=(note,))
    return Answer.of(_COLUMNS, rows, basis.with_details(shared=pairs.size))


def _along(selection: Selection, along: Named) -> Answer:
    measured = _samples_along(selection, along)
    steps, skipped = {}, []
    for old, new in pairwise(measured):
        pairs = paired(measured[old].sample, measured[new].sample, ignored=along.name)
        if pairs.size >= _FEWEST:
            steps[old, new] = pairs
        else:
            skipped.append(f"{old} to {new}")
    if not steps:
        message = f"no two successive values of {along.name} share {_FEWEST} configurations"
        raise PerfkbError(message, span=along.span)

    found = [
        (change, step)
        for step, pairs in steps.items()
        for change in changes_between(*pairs, alpha=ALPHA / len(steps))
    ]
    found.sort(key=lambda each: -each[0].effect)
    better = better_in(selection)
    rows = [(*step, *_row(change, steps[step].options, better)) for change, step in found]

    compared = f"{counted(len(steps), 'step')} along {along.name}"
    notes = [f"After minus before, in {compared}; {_verdict(rows)}."]
    if skipped:
        notes.append(f"Too few shared configurations to compare: {some(skipped)}.")
    basis = added_up([each.basis for each in measured.values()], [selection.owner_of(along)])
    basis = replace(basis, measure=measure_of(selection))
    basis = basis.with_details(along=along.name, steps=len(steps)).noting(*notes)
    return Answer.of(("before", "after", *_COLUMNS), rows, basis)


def _samples_along(selection: Selection, along: Named) -> dict[Value, Measured]:
    """For each of the attribute's values that has runs, in natural order."""
    measured: dict[Value, Measured] = {}
    for value in selection.values_of(along):
        group = (*selection.clauses.group, (along, value))
        narrowed = Selection(selection.store, selection.clauses._replace(group=group))
        if value is None or not selection.workspace.rows(f"from {narrowed.runs()} limit 1"):
            continue
        _PROGRESS.info("Reading %s %s", along.name, value)
        try:
            measured[value] = measured_in(narrowed)
        except PerfkbError as error:
            raise error.at(place=f"for {along.name} {value}") from None
    if len(measured) < 2:
        message = f"the runs have {counted(len(measured), 'value')} of {along.name}"
        raise PerfkbError(message, span=along.span)
    return measured


def better_in(selection: Selection) -> int | None:
    """The sign of a change for the better, if anything says which way that is."""
    goal = (
        goal_of_score(selection.criterion.criterion.score)
        if selection.judging.is_directed
        else None
    )
    return -GOALS[goal] if goal else None


def _row(change: Change, options: Options, better: int | None) -> tuple[Any, ...]:
    numbers = (change.ratio, change.change, change.low, change.high, change.relative)
    rounded = [None if each is None else float(f"{each:.{_DIGITS}g}") for each in numbers]
    direction = better and ("better" if change.change * better > 0 else "worse")
    return spell(change.term, options), *rounded, direction


def _verdict(rows: list[tuple[Any, ...]]) -> str:
    verdict = "the intervals hold together" if rows else "the data supports no change"
    return f"{verdict} at {1 - ALPHA:.0%}"
