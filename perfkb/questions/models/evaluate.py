"""The questions `evaluate` and `residuals`: a model's predictions against measurements."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.outside import outside
from perfkb.influence.model.support import listed
from perfkb.origin import Origin
from perfkb.questions.models.model_data import attributes_for, own_clauses, own_sample, scope_for
from perfkb.questions.models.samples import Measured, measure_of, measured_in
from perfkb.questions.selection import Selection


class Predictions(NamedTuple):
    """One entry per configuration.

    `seen` marks the very measurements that the model was learned from. It is None where that
    cannot be told.
    """

    algorithms: list[str]
    measured: Column
    predicted: Column
    seen: Column | None
    basis: Origin

    @property
    def errors(self) -> Column:
        """Predicted minus measured; over the measurement unless the `error_kind` is absolute."""
        errors = self.predicted - self.measured
        if self.basis.error_kind == "relative":
            errors /= np.abs(self.measured)
        return np.asarray(errors)

    @property
    def r2(self) -> float | None:
        spread = np.sum((self.measured - self.measured.mean()) ** 2)
        return float(1 - np.sum((self.predicted - self.measured) ** 2) / spread) if spread else None


def evaluate(selection: Selection, m: Model) -> Answer:
    found = predictions(selection, m)
    errors = np.abs(found.errors)
    unseen = errors[:0] if found.seen is None else errors[~found.seen]
    row = {
        "configurations": len(errors),
        "error": float(errors.mean()),
        "median": float(np.median(errors)),
        "worst": float(errors.max()),
        "r2": found.r2,
        "unseen": None if found.seen is None else len(unseen),
        "unseen_error": float(unseen.mean()) if len(unseen) else None,
    }
    return Answer.one(row, found.basis)


def residuals(selection: Selection, m: Model) -> Answer:
    found = predictions(selection, m)
    errors = found.errors.tolist()
    seen = [None] * len(errors) if found.seen is None else found.seen.tolist()
    columns = (found.algorithms, found.measured.tolist(), found.predicted.tolist(), errors, seen)
    order = sorted(range(len(errors)), key=lambda at: (-abs(errors[at]), found.algorithms[at]))
    rows = [[column[at] for column in columns] for at in order]
    return Answer.of(("algorithm", "measured", "predicted", "error", "seen"), rows, found.basis)


def predictions(selection: Selection, m: Model) -> Predictions:
    if not m.is_whole:
        raise PerfkbError(
            f"a {m.origin.method} predicts no measurement, so it cannot be compared with one"
        )
    data = scope_for(selection, m)
    measured = measured_in(data, attributes_for(data, m))
    _, sample, basis, algorithms = measured
    measure = measure_of(data)
    notes = []
    if m.measure not in (None, measure):
        _require_other_name(selection, data, m)
        notes.append(f"The model predicts {m.measure}, and is compared with {measure}.")

    columns = m.checked_columns(sample.columns, f"the dataset '{data.dataset.name}'")
    predicted = m.evaluate(columns, len(algorithms))
    undefined = np.flatnonzero(np.isnan(predicted))
    if undefined.size:
        raise PerfkbError(f"the formula has no finite value for '{algorithms[undefined[0]]}'")

    if sample.is_relative:
        notes.append(f"Errors in {measure} are shares of the measurement.")
    else:
        notes.append(f"Errors in {measure} are absolute, since the scores reach zero.")
    seen = _seen(data, m, measured)
    notes += _notes_on_training(m, seen, basis)
    if strays := sum(map(bool, outside(m, columns, len(algorithms)))):
        notes.append(
            f"Outside what the model's sample measured: {counted(strays, 'configuration')}."
        )
    error_kind = "relative" if sample.is_relative else "absolute"
    basis = replace(basis, measure=measure, error_kind=error_kind).noting(*notes)
    basis = basis.with_details(training=None if seen is None else bool(seen.all()))
    return Predictions(algorithms, sample.target, predicted, seen, basis)


def _require_other_name(selection: Selection, data: Selection, m: Model) -> None:
    """Another dataset may have another name for the model's measure, if the user says so."""
    message = f"the model predicts {m.measure}, but these scores are {measure_of(data)}"
    if not selection.clauses.using:
        raise PerfkbError(message, hint="Name the measure, as in `using minimize(MEASURE)`.")
    if data.dataset.name == m.origin.dataset:
        raise PerfkbError(message)


def _seen(selection: Selection, m: Model, measured: Measured) -> Column | None:
    """Which rows the model was learned from, or None if that cannot be told."""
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
        elif _instances(selection) & _instances(Selection(selection.store, own_clauses(origin))):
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


def _instances(selection: Selection) -> set[int]:
    return set(selection.workspace.column(f"select distinct instance from {selection.runs()}"))


def _rows_in(training: Sample, sample: Sample, with_scores: bool) -> list[bool]:
    """Which of the sample's rows the training data has, by the options that they share."""
    names = sorted(training.columns.keys() & sample.columns.keys())

    def rows(each: Sample) -> list[tuple[Any, ...]]:
        scores = each.target if with_scores else np.zeros(len(each.target))
        columns = [scores, *(each.columns[name] for name in names)]
        return list(zip(*map(listed, columns), strict=True))

    known = set(rows(training))
    return [row in known for row in rows(sample)]
