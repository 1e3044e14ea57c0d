"""The question `scaling`."""

import logging
import math
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SECONDS
from perfkb.answers.models import ModelRows
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, some
from perfkb.influence.growth.laws import ALPHA, MIN_SIZES, Law
from perfkb.influence.growth.levels import levels_of
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.model import Model, floor_under
from perfkb.influence.model.options import describe
from perfkb.influence.model.support import values_in
from perfkb.names import plain, spell_name, spell_number
from perfkb.questions.clauses import Named
from perfkb.questions.models.growth_runs import GrowthRuns, Series, growth_runs
from perfkb.questions.models.samples import measure_of, stated_in
from perfkb.questions.selection import Selection

_SHOWN_DIGITS = 4
_KEPT_DIGITS = 12
_NOTABLE_MISFIT = 0.05
_PROGRESS = logging.getLogger("perfkb.progress")


def scaling(selection: Selection, n: Named, at: float | None = None) -> Answer:
    if at is not None and not 0 < at < math.inf:
        raise PerfkbError("`at` must be a size above 0")
    runs = growth_runs(selection, n)
    laws = {label: law for label, each in runs.series.items() if (law := law_of(each, label))}
    if not laws:
        raise PerfkbError(
            f"a law needs solved runs at {MIN_SIZES} values of {n.name}, and none has those",
            span=n.span,
        )
    basis = replace(
        selection.basis,
        criterion=selection.judging.criterion_label,
        instances=runs.instances,
        algorithms=sum(len(series.algorithms) for series in runs.series.values()),
        measure=selection.criterion.criterion.measure or measure_of(selection),
    )
    models = {
        label: _model(selection, n, law, runs.series[label], basis) for label, law in laws.items()
    }
    rows = [_row(label, models.get(label), laws.get(label), at) for label in runs.series]
    columns = ["algorithm", "formula"]
    if at is not None:
        columns += ["prediction", "low", "high"]
        rows.sort(key=lambda row: math.inf if row[2] is None else row[2])
    types = dict.fromkeys(columns[2:], SECONDS) if basis.measure == "time" else {}
    basis = basis.noting(*_notes(runs, laws, n.name, at))
    return ModelRows.of(columns, rows, basis, types=types, models=models)


def law_of(series: Series, label: str) -> Law | None:
    """None if it has too few sizes."""
    if len(np.unique(series.sizes[~series.is_bound])) < MIN_SIZES:
        return None
    _PROGRESS.debug("Fitting the law of %s", label)
    with threadpool_limits(1):
        return Law(levels_of(series.sizes, series.values, series.is_bound))


def _model(selection: Selection, n: Named, law: Law, series: Series, basis: Basis) -> Model:
    sizes = series.sizes[~series.is_bound]
    options = describe({n.name: sizes})
    origin = replace(
        basis,
        method="scaling",
        algorithms=len(series.algorithms),
        among=some(series.algorithms),
        scope=replace(stated_in(selection), among=tuple(series.algorithms)),
        attributes=(n.name,) if selection.owner_of(n) == "instance" else (),
    )
    model = Model(
        canonical(law.terms(n.name), options),
        options,
        measure=measure_of(selection),
        origin=origin,
        measured={n.name: values_in(sizes)},
        floor=floor_under(float(series.values.min())),
    )
    return _rounded(model, _KEPT_DIGITS)


def _rounded(model: Model, digits: int) -> Model:
    terms = {term: float(f"{value:.{digits}g}") for term, value in model.terms.items()}
    return replace(model, terms=terms)


def _row(label: str, model: Model | None, law: Law | None, at: float | None) -> list[Any]:
    row: list[Any] = [label, model and str(_rounded(model, _SHOWN_DIGITS))]
    if at is not None:
        estimate = law.at(at) if law else [math.nan] * 3
        row += [
            None if math.isnan(each) else float(f"{each:.{_KEPT_DIGITS}g}") for each in estimate
        ]
    return row


def _notes(runs: GrowthRuns, laws: dict[str, Law], name: str, at: float | None) -> list[str]:
    sizes = np.concatenate([series.sizes for series in runs.series.values()])
    span = f"{spell_number(sizes.min())} to {spell_number(sizes.max())}"
    notes = [f"Measured at {spell_name(name)} from {span}."]
    if at is not None:
        notes[0] += (
            f" Low and high are a {1 - ALPHA:.0%} interval for the typical run at {plain(at)}, "
            "unless something sets in that these sizes do not show, such as a full cache."
        )
    notes += runs.notes
    if failed := [f"{label} ({count:,})" for label, count in runs.failed.items() if count]:
        notes.append(
            f"Failed runs tell no score and are left out, which may flatter {some(failed)}."
        )
    if lawless := [label for label in runs.series if label not in laws]:
        notes.append(f"Solved at fewer than {MIN_SIZES} sizes: {some(lawless)}.")
    if rough := [label for label, law in laws.items() if law.misfit > _NOTABLE_MISFIT]:
        notes.append(f"No law fits as closely as the repetitions agree: {some(rough)}.")
    return notes
