"""The question `changes`: between the samples of two models, or from each revision to the next."""

import logging
from dataclasses import replace
from itertools import pairwise
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.basis import added_up, shared
from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.arrays import ALPHA, significant
from perfkb.influence.explaining.differences import ChangedTerm, changes_between, paired
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import spell
from perfkb.origin import Origin
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.models.configurations import ran_in
from perfkb.questions.models.model_data import own_sample, own_scope
from perfkb.questions.models.samples import (
    Measured,
    better_in,
    direction_of,
    measure_of,
    measured_in,
)
from perfkb.questions.selection import Selection
from perfkb.store.records import Value

_COLUMNS = ("term", "ratio", "change", "low", "high", "relative", "direction")
_MIN_SHARED = 3
"""Shared configurations that a comparison needs."""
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
    old, new = _compared_samples(selection, m.origin, n.origin)
    if m.measure != n.measure:
        raise PerfkbError(f"the models predict different measures: {m.measure}, {n.measure}")
    pairs = paired(old.sample, new.sample)
    if pairs.size < _MIN_SHARED:
        raise PerfkbError(
            f"the models' samples share {counted(pairs.size, 'configuration')}, too few to compare",
            hint="Measure the same configurations for both. "
            "`n - m` subtracts the formulas, without intervals.",
        )
    better = better_in(own_scope(selection.store, n.origin))
    rows = [_row(change, pairs.options, better) for change in changes_between(pairs)]
    compared = counted(pairs.size, "shared configuration")
    note = f"The second minus the first, on {compared}; {_verdict(rows)}."
    basis = replace(shared([old.basis, new.basis]), measure=m.measure, notes=(note,))
    return Answer.of(_COLUMNS, rows, basis.with_details(shared=pairs.size))


def _compared_samples(selection: Selection, *origins: Origin) -> list[Measured]:
    """Return the models' own samples, narrowed by the question's `among` and `by`.

    Any other clause must be one that a model was learned under, since it would have no effect.
    Runs under different time limits are all judged at the lowest.
    """
    store, clauses = selection.store, selection.clauses
    samples = [own_sample(store, origin) for origin in origins]
    scopes = [own_scope(store, origin) for origin in origins]
    learned_under = [item for own in scopes for item in own.clauses.stated().as_dict().items()]
    given = clauses.ungrouped.stated().as_dict()
    new = [clause for clause, text in given.items() if (clause, text) not in learned_under]
    if idle := [clause for clause in new if clause != "among"]:
        raise PerfkbError(
            f"`{idle[0]}` cannot apply here: "
            "each model brings the measurements that it was learned from",
            hint=f"Learn the models with this `{idle[0]}`, or narrow them with `by`.",
        )
    cutoffs = {scope.judging.cutoff for scope in scopes}
    narrowed = []
    for measured, scope in zip(samples, scopes, strict=True):
        own = scope.clauses
        if len(cutoffs) > 1:
            own = own._replace(cutoff=min(filter(None, cutoffs)))
        known = {(key.name, value) for key, value in own.group}
        group = [(key, value) for key, value in clauses.group if (key.name, value) not in known]
        if new or group:
            own = own._replace(
                among=clauses.among if new else own.among, group=(*own.group, *group)
            )
            ran = sorted(set(measured.algorithms) & set(ran_in(Selection(store, own))))
            if not ran:
                raise PerfkbError("none of these configurations is in both models' samples")
            chosen = AlgorithmSet(tuple(map(Named, ran)), "the model's configurations")
            own = own._replace(among=chosen)
        narrowed.append(measured_in(Selection(store, own), measured.basis.attributes))
    return narrowed


def _along(selection: Selection, along: Named) -> Answer:
    measured = _samples_along(selection, along)
    steps, skipped = {}, []
    for old, new in pairwise(measured):
        pairs = paired(measured[old].sample, measured[new].sample, ignored=along.name)
        if pairs.size >= _MIN_SHARED:
            steps[old, new] = pairs
        else:
            skipped.append(f"{old} to {new}")
    if not steps:
        message = f"no two successive values of {along.name} share {_MIN_SHARED} configurations"
        raise PerfkbError(message, span=along.span)

    found = [
        (change, step)
        for step, pairs in steps.items()
        for change in changes_between(pairs, alpha=ALPHA / len(steps))
    ]
    found.sort(key=lambda pair: -pair[0].effect)
    better = better_in(selection)
    rows = [(*step, *_row(change, steps[step].options, better)) for change, step in found]

    compared = f"{counted(len(steps), 'step')} along {along.name}"
    notes = [f"After minus before, in {compared}; {_verdict(rows)}."]
    if skipped:
        notes.append(f"Too few shared configurations to compare: {some(skipped)}.")
    basis = added_up([own.basis for own in measured.values()], [selection.owner_of(along)])
    basis = replace(basis, measure=measure_of(selection))
    basis = basis.with_details(along=along.name, steps=len(steps)).noting(*notes)
    return Answer.of(("before", "after", *_COLUMNS), rows, basis)


def _samples_along(selection: Selection, along: Named) -> dict[Value, Measured]:
    """Fetch a sample for each of the attribute's values that has runs, in natural order."""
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


def _row(change: ChangedTerm, options: Options, better: int | None) -> tuple[Any, ...]:
    numbers = (change.ratio, change.change, change.low, change.high, change.relative)
    rounded = [number and significant(number) for number in numbers]
    return spell(change.term, options), *rounded, direction_of(change.change, better)


def _verdict(rows: list[tuple[Any, ...]]) -> str:
    verdict = "the intervals hold together" if rows else "the data supports no change"
    return f"{verdict} at {1 - ALPHA:.0%}"
