"""The question `changes`: between the samples of two models, or from each revision to the next."""

import logging
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.basis import added_up, shared
from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.explaining.differences import ALPHA, Change, changes_between
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import column_of, listed, values_in
from perfkb.influence.model.terms import spell
from perfkb.names import natural
from perfkb.questions.clauses import Named
from perfkb.questions.models.model_data import compared_samples
from perfkb.questions.models.samples import measure_of, measured_in
from perfkb.questions.scope import Scope

_COLUMNS = ("term", "change", "low", "high", "relative")
_FEWEST = 3


class _Pairs(NamedTuple):
    options: Options
    columns: dict[str, Column]
    before: Column
    after: Column


def changes(
    scope: Scope, m: Model | None = None, n: Model | None = None, along: Named | None = None
) -> Answer:
    if along and not (m or n):
        return _along(scope, along)
    if along or not (m and n):
        hint = "Ask changes(old, new), or changes(along = revision)."
        raise PerfkbError("changes takes either two models or `along`", hint=hint)
    (_, first, before), (_, second, after) = compared_samples(scope, m, n)
    if m.measure != n.measure:
        raise PerfkbError(f"the models predict different measures: {m.measure}, {n.measure}")
    pairs = _paired(first, second)
    if len(pairs.before) < _FEWEST:
        raise PerfkbError(
            f"the models' samples share {counted(len(pairs.before), 'configuration')}, too few to compare",
            hint="Measure the same configurations for both. `n - m` subtracts the formulas, without intervals.",
        )
    rows = [_row(change, pairs.options) for change in changes_between(*pairs)]
    note = _summary(
        f"The second minus the first, on {counted(len(pairs.before), 'shared configuration')}",
        bool(rows),
    )
    basis = replace(shared([before, after]), measure=m.measure, notes=(note,))
    return Answer.of(_COLUMNS, rows, basis.with_details(shared=len(pairs.before)))


def _along(scope: Scope, along: Named) -> Answer:
    samples, bases = {}, []
    for value in scope.values_of(along):
        narrowed = Scope(
            scope.store, scope.clauses._replace(group=(*scope.clauses.group, (along, value)))
        )
        if value is not None and scope.workspace.value(f"select 1 from {narrowed.runs()} limit 1"):
            logging.getLogger("perfkb.progress").info("Reading %s %s", along.name, value)
            try:
                _, samples[value], basis = measured_in(narrowed)
            except PerfkbError as error:
                raise error.at(place=f"for {along.name} {value}") from None
            bases.append(basis)
    if len(samples) < 2:
        raise PerfkbError(
            f"the runs have {counted(len(samples), 'value')} of {along.name}", span=along.span
        )
    steps = {
        (old, new): _paired(samples[old], samples[new], along.name)
        for old, new in pairwise(samples)
    }
    skipped = [
        f"{old} to {new}" for (old, new), pairs in steps.items() if len(pairs.before) < _FEWEST
    ]
    steps = {ends: pairs for ends, pairs in steps.items() if len(pairs.before) >= _FEWEST}
    if not steps:
        raise PerfkbError(
            f"no two successive values of {along.name} share {_FEWEST} configurations",
            span=along.span,
        )
    found = [
        (change.effect, (*ends, *_row(change, pairs.options)))
        for ends, pairs in steps.items()
        for change in changes_between(*pairs, alpha=ALPHA / len(steps))
    ]
    rows = [row for _, row in sorted(found, key=lambda each: -each[0])]
    notes = [
        _summary(
            f"After minus before, in {counted(len(steps), 'step')} along {along.name}", bool(rows)
        )
    ]
    notes += [f"Too few shared configurations to compare: {some(skipped)}."] if skipped else []
    basis = replace(added_up(bases, [scope.owner_of(along)]), measure=measure_of(scope))
    basis = basis.with_details(along=along.name, steps=len(steps)).noting(*notes)
    return Answer.of(("before", "after", *_COLUMNS), rows, basis)


def _row(change: Change, options: Options) -> tuple[Any, ...]:
    numbers = (change.change, change.low, change.high, change.relative)
    return spell(change.term, options), *(
        None if each is None else float(f"{each:.12g}") for each in numbers
    )


def _summary(basis: str, found: bool) -> str:
    verdict = "the intervals hold together" if found else "the data supports no change"
    return f"{basis}; {verdict} at {1 - ALPHA:.0%}."


def _paired(first: Sample, second: Sample, ignored: str | None = None) -> _Pairs:
    """The configurations that both samples have, in an order of their own."""
    options = first.options.merged(second.options)
    names = sorted((first.columns.keys() & second.columns.keys()) - {ignored}, key=natural)
    scores = [_by_configuration(sample, names, ignored) for sample in (first, second)]
    keys = sorted(scores[0].keys() & scores[1].keys(), key=repr)
    columns = {
        name: column_of([key[at] for key in keys], options.by_name[name].kind == "categorical")
        for at, name in enumerate(names)
    }
    before, after = (np.array([fmean(each[key]) for key in keys]) for each in scores)
    return _Pairs(options, columns, before, after)


def _by_configuration(
    sample: Sample, names: list[str], ignored: str | None
) -> dict[tuple[Any, ...], list[float]]:
    """Of an option that the other sample lacks, only the configurations that leave it off can be compared."""
    comparable = np.ones(len(sample.target), bool)
    for name in sample.columns.keys() - {*names, ignored}:
        if len(values_in(sample.columns[name])) > 1:
            comparable &= [not value for value in listed(sample.columns[name])]
    scores = defaultdict(list)
    for target, *key in zip(
        sample.target[comparable].tolist(),
        *(listed(sample.columns[name][comparable]) for name in names),
        strict=True,
    ):
        scores[tuple(key)].append(target)
    return scores
