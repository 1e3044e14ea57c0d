"""The questions `evaluate` and `residuals`: a model's predictions against measurements."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted
from perfkb.influence.arrays import Column, listed
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.outside import outside
from perfkb.origin import Origin
from perfkb.questions.models.model_data import checked_sample, own_sample, own_scope, scope_for
from perfkb.questions.models.samples import Measured, measure_of
from perfkb.questions.selection import Selection


class Predictions(NamedTuple):
    """Each column has an entry per configuration.

    `errors` are predicted minus measured, as shares of the measurements where those have one sign.
    `seen` marks the very measurements that the model was learned from. It is None where that
    cannot be told.
    """

    algorithms: list[str]
    measured: Column
    predicted: Column
    errors: Column
    seen: Column | None
    basis: Origin


def evaluate(selection: Selection, m: Model) -> Answer:
    found = predictions(selection, m)
    errors = np.abs(found.errors)
    unseen = errors[:0] if found.seen is None else errors[~found.seen]
    spread = np.var(found.measured)
    squares = np.mean((found.predicted - found.measured) ** 2)
    row = {
        "configurations": len(errors),
        "error": float(errors.mean()),
        "median": float(np.median(errors)),
        "worst": float(errors.max()),
        "r2": float(1 - squares / spread) if spread else None,
        "unseen": None if found.seen is None else len(unseen),
        "unseen_error": float(unseen.mean()) if len(unseen) else None,
    }
    return Answer.one(row, found.basis)


def residuals(selection: Selection, m: Model) -> Answer:
    found = predictions(selection, m)
    errors = found.errors.tolist()
    seen = [None] * len(errors) if found.seen is None else found.seen.tolist()
    columns = (found.algorithms, found.measured.tolist(), found.predicted.tolist(), errors, seen)
    rows = sorted(zip(*columns, strict=True), key=lambda row: (-abs(row[3]), row[0]))
    return Answer.of(("algorithm", "measured", "predicted", "error", "seen"), rows, found.basis)


def predictions(selection: Selection, m: Model) -> Predictions:
    if not m.is_whole:
        message = f"a {m.origin.method} predicts no measurement, so it cannot be compared with one"
        raise PerfkbError(message)
    data = scope_for(selection, m)
    measure, notes = measure_of(data), []
    if m.measure not in (None, measure):
        # Another dataset may have another name for the model's measure, if the user says so.
        message = f"the model predicts {m.measure}, but these scores are {measure}"
        if not selection.clauses.using:
            raise PerfkbError(message, hint="Name the measure, as in `using minimize(MEASURE)`.")
        if data.dataset.name == m.origin.dataset:
            raise PerfkbError(message)
        notes.append(f"The model predicts {m.measure}, and is compared with {measure}.")

    _, sample, basis, labels = measured = checked_sample(data, m)
    predicted = m.evaluate(sample.columns, len(labels))
    if sample.is_relative:
        notes.append(f"Errors in {measure} are shares of the measurement.")
    else:
        notes.append(f"Errors in {measure} are absolute, since the scores reach zero.")
    seen = _seen(data, m, measured)
    notes += _notes_on_training(m, seen, basis)
    if strays := sum(map(bool, outside(m, sample.columns, len(labels)))):
        count = counted(strays, "configuration")
        notes.append(f"Outside what the model's sample measured: {count}.")
    basis = replace(basis, measure=measure, error_kind=sample.error_kind).noting(*notes)
    basis = basis.with_details(training=None if seen is None else bool(seen.all()))
    errors = (predicted - sample.target) * sample.scale
    return Predictions(labels, sample.target, predicted, errors, seen, basis)


def _seen(selection: Selection, m: Model, measured: Measured) -> Column | None:
    """Mark the rows that the model was learned from. Return None if that cannot be told."""
    sample = measured.sample
    seen = np.zeros(len(sample.target), bool)
    is_lost = False
    for origin in m.origin.learned_parts():
        if origin.data == measured.basis.data:
            return np.ones(len(sample.target), bool)
        try:
            training = own_sample(selection.store, origin).sample
        except PerfkbError:
            is_lost = True
            continue
        # In another dataset, the scores must agree too. In the same, a shared instance is enough.
        if origin.dataset != selection.dataset.name:
            seen |= _rows_in(training, sample, with_scores=True)
        elif _share_instances(selection, own_scope(selection.store, origin)):
            seen |= _rows_in(training, sample, with_scores=False)
    return None if is_lost and not seen.all() else seen


def _notes_on_training(m: Model, seen: Column | None, basis: Origin) -> list[str]:
    if seen is None:
        return [
            "The model's own data has changed or is gone, so some of these may be training data."
        ]
    group = "".join(f" for {name} {value}" for name, value in basis.group)
    if seen.all():
        note = f"These errors{group} flatter the model, which was learned from the same runs."
        if m.origin.error is not None:
            note += f" Its estimate for unseen configurations is {m.origin.spelled_error}."
        return [note]
    if seen.any():
        overlap = counted(int(seen.sum()), "configuration")
        return [f"Training data{group}, which `unseen_error` leaves out: {overlap}."]
    return []


def _share_instances(first: Selection, second: Selection) -> bool:
    query = f"select instance from {first.runs()} intersect select instance from {second.runs()}"
    return bool(first.workspace.rows(f"{query} limit 1"))


def _rows_in(training: Sample, sample: Sample, with_scores: bool) -> list[bool]:
    """Mark the sample's rows that the training data has, by the options that they share."""
    names = training.columns.keys() & sample.columns.keys()

    def rows(source: Sample) -> list[tuple[Any, ...]]:
        scores = source.target if with_scores else np.zeros(len(source.target))
        columns = [scores, *(source.columns[name] for name in names)]
        return list(zip(*map(listed, columns), strict=True))

    known = set(rows(training))
    return [row in known for row in rows(sample)]
