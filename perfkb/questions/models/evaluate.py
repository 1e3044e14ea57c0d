"""The questions `evaluate` and `residuals`: a model's predictions against measurements."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.answers.captions import spelled_error
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, counted
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.outside import outside
from perfkb.influence.model.support import listed
from perfkb.questions.models.model_data import checked_columns, own_clauses, own_sample, scope_for
from perfkb.questions.models.samples import measure_of, measured_in
from perfkb.questions.scope import Scope


class Predictions(NamedTuple):
    """One entry per configuration. `seen` marks the very measurements that the model was learned from, and is None
    where that cannot be told.
    """

    algorithms: list[str]
    measured: Column
    predicted: Column
    seen: Column | None
    basis: Basis

    @property
    def errors(self) -> Column:
        """Predicted minus measured; over the measurement unless the `error_kind` is absolute."""
        relative = self.basis.error_kind == "relative"
        return np.asarray(
            (self.predicted - self.measured) / (np.abs(self.measured) if relative else 1)
        )


def evaluate(scope: Scope, m: Model) -> Answer:
    found = predictions(scope, m)
    errors = np.abs(found.errors)
    unseen = errors[:0] if found.seen is None else errors[~found.seen]
    spread = np.sum((found.measured - found.measured.mean()) ** 2)
    row = {
        "configurations": len(errors),
        "error": float(errors.mean()),
        "median": float(np.median(errors)),
        "worst": float(errors.max()),
        "r2": float(1 - np.sum((found.predicted - found.measured) ** 2) / spread)
        if spread
        else None,
        "unseen": None if found.seen is None else len(unseen),
        "unseen_error": float(unseen.mean()) if len(unseen) else None,
    }
    return Answer.one(row, found.basis)


def residuals(scope: Scope, m: Model) -> Answer:
    found = predictions(scope, m)
    seen = np.full(len(found.measured), None) if found.seen is None else found.seen
    numbers = (found.measured, found.predicted, found.errors, seen)
    rows = zip(found.algorithms, *(each.tolist() for each in numbers), strict=True)
    ordered = sorted(rows, key=lambda row: (-abs(row[3]), row[0]))
    return Answer.of(("algorithm", "measured", "predicted", "error", "seen"), ordered, found.basis)


def predictions(scope: Scope, m: Model) -> Predictions:
    if not m.is_whole:
        raise PerfkbError(
            f"a {m.origin.method} predicts no measurement, so it cannot be compared with one"
        )
    data = scope_for(scope, m)
    algorithms, sample, basis = measured_in(data)
    measure, notes = measure_of(data), []
    if m.measure not in (None, measure):
        # Another dataset may have another name for the same thing, if the user says so.
        if not scope.clauses.using or data.dataset.name == m.origin.dataset:
            hint = (
                "Name the measure, as in `using minimize(MEASURE)`."
                if not scope.clauses.using
                else ""
            )
            raise PerfkbError(
                f"the model predicts {m.measure}, but these scores are {measure}", hint=hint
            )
        notes.append(f"The model predicts {m.measure}, and is compared with {measure}.")
    columns = checked_columns(m, sample.columns, f"the dataset '{data.dataset.name}'")
    predicted = m.evaluate(columns, len(algorithms))
    for at in np.flatnonzero(np.isnan(predicted)):
        raise PerfkbError(f"the formula has no finite value for '{algorithms[at]}'")
    seen, remarks = _seen(data, m, sample, basis)
    if strays := sum(map(bool, outside(m, columns, len(algorithms)))):
        remarks.append(
            f"Outside what the model's sample measured: {counted(strays, 'configuration')}."
        )
    kind = "relative" if sample.is_relative else "absolute"
    unit = (
        "shares of the measurement"
        if sample.is_relative
        else "absolute, since the scores reach zero"
    )
    notes += [f"Errors in {measure} are {unit}.", *remarks]
    training = None if seen is None else bool(seen.all())
    basis = (
        replace(basis, measure=measure, error_kind=kind)
        .with_details(training=training)
        .noting(*notes)
    )
    return Predictions(algorithms, sample.target, predicted, seen, basis)


def _seen(scope: Scope, m: Model, sample: Sample, basis: Basis) -> tuple[Column | None, list[str]]:
    """Which rows the model was learned from, and what the reader should know about that.

    In the model's dataset, those are its configurations if an instance is shared. In another, the score must agree.
    """
    seen, lost = np.zeros(len(sample.target), bool), False
    for origin in m.origin.learned_parts():
        training = sample if origin.data == basis.data else None
        with suppress(PerfkbError):
            training = training or own_sample(scope.store, origin).sample
        own = own_clauses(origin)
        same = origin.dataset == scope.dataset.name and training is not sample
        if training and (not same or _instances(scope) & _instances(Scope(scope.store, own))):
            names = sorted(training.columns.keys() & sample.columns.keys())
            known = set(_rows(training, names, scored=not same))
            seen |= [row in known for row in _rows(sample, names, scored=not same)]
        lost |= training is None
    group = "".join(f" for {name} {value}" for name, value in basis.group)
    if seen.all():
        remark = f"These errors{group} flatter the model, which was learned from the same runs."
        if m.origin.error is not None:
            remark += f" Its estimate for unseen configurations is {spelled_error(m.origin)}."
        return seen, [remark]
    if lost:
        return None, [
            "The model's own data has changed or is gone, so some of these may be training data."
        ]
    overlap = f"Training data{group}, which `unseen_error` leaves out: {counted(int(seen.sum()), 'configuration')}."
    return seen, [overlap] if seen.any() else []


def _instances(scope: Scope) -> set[int]:
    return set(scope.workspace.column(f"select distinct instance from {scope.runs()}"))


def _rows(sample: Sample, names: list[str], scored: bool) -> Iterator[tuple[Any, ...]]:
    return zip(
        (sample.target * scored).tolist(),
        *(listed(sample.columns[name]) for name in names),
        strict=True,
    )
