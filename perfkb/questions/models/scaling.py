"""The question `scaling`."""

import logging
import math
from dataclasses import replace
from typing import Any

import numpy as np
import sympy
from threadpoolctl import threadpool_limits

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SECONDS
from perfkb.answers.models import ModelRows
from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.growth.closed_forms import MIN_SIZES
from perfkb.influence.growth.extrapolation import Growth, growth_of
from perfkb.influence.growth.levels import levels_of
from perfkb.influence.growth.runs import Runs, pooled
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.model import Model, floor_under
from perfkb.influence.model.options import describe
from perfkb.influence.model.support import values_in
from perfkb.names import spell_name, spell_number
from perfkb.origin import Origin
from perfkb.questions.clauses import Named
from perfkb.questions.models.growth_runs import GrowthRuns, growth_runs
from perfkb.questions.models.samples import measure_of, stated_in
from perfkb.questions.selection import Selection

_MAX_PARAMETERS = 2
_MAX_SIZE = 1e60
_SHOWN_DIGITS = 4
_KEPT_DIGITS = 12
_PROGRESS = logging.getLogger("perfkb.progress")


def scaling(selection: Selection, n: list[Named], at: list[float] | None = None) -> Answer:
    _check_arguments(n, at)
    names = [size.name for size in n]
    found = growth_runs(selection, n)
    runs = {
        label: pooled(own.runs, bool(found.of_instances)) for label, own in found.series.items()
    }
    target = np.array(at, float) if at else None
    growths = {}
    for label, own in runs.items():
        if _has_enough_sizes(own, names):
            _PROGRESS.debug("Fitting the law of %s", label)
            levels = levels_of(own.sizes, own.values, own.is_bound)
            with threadpool_limits(1):
                growths[label] = growth_of(levels, target, found.is_rate)
    if not growths:
        needed = f"{MIN_SIZES} values of {' and of '.join(names)}"
        raise PerfkbError(
            f"a law needs solved runs at {needed}, and none has those", span=n[0].span
        )

    models = {
        label: _model(selection, names, growth, runs[label], found, label)
        for label, growth in growths.items()
    }
    rows = [_row(label, names, growths.get(label), models.get(label)) for label in runs]
    columns = ["algorithm", "formula", *(["prediction", "low", "high"] if at else [])]
    rows.sort(key=lambda row: math.inf if row[2] is None else -row[2] if found.is_rate else row[2])
    basis = found.basis.noting(*_notes(found, growths, names, at))
    types = dict.fromkeys(columns[2:], SECONDS) if basis.measure == "time" else {}
    rows = [row[: len(columns)] for row in rows]
    return ModelRows.of(columns, rows, basis, types=types, models=models)


def _check_arguments(n: list[Named], at: list[float] | None) -> None:
    if not 1 <= len(n) <= _MAX_PARAMETERS:
        raise PerfkbError(
            "scaling takes one size or two", hint="Ask scaling(n) or scaling([p, n])."
        )
    if at is not None and len(at) != len(n):
        raise PerfkbError(f"`at` needs {counted(len(n), 'number')}, one for each size")
    if not all(0 < size <= _MAX_SIZE for size in at or ()):
        raise PerfkbError(f"`at` must be a size above 0, and at most {_MAX_SIZE:g}")


def _has_enough_sizes(runs: Runs, names: list[str]) -> bool:
    sizes = runs.sizes[~runs.is_bound]
    counts = [len(np.unique(parameter)) for parameter in sizes.T]
    if min(counts) < MIN_SIZES:
        return False
    if np.linalg.matrix_rank(np.log(sizes / sizes[0]), rtol=1e-3) < len(names):
        raise PerfkbError(
            f"{' and '.join(names)} only changed together, so no law can tell them apart",
            hint=f"Ask scaling({spell_name(names[0])}), or measure each with the other fixed.",
        )
    return True


def _model(
    selection: Selection,
    names: list[str],
    growth: Growth,
    runs: Runs,
    found: GrowthRuns,
    label: str,
) -> Model:
    sizes = dict(zip(names, runs.sizes[~runs.is_bound].T, strict=True))
    options = describe(sizes)
    algorithms = found.series[label].algorithms
    origin = Origin.on(
        found.basis,
        method="scaling",
        algorithms=len(algorithms),
        among=some(algorithms),
        scope=replace(stated_in(selection), among=tuple(algorithms)),
        attributes=found.of_instances,
        notes=(),
    )
    return Model(
        canonical(growth.curve.terms(names), options),
        options,
        measure=measure_of(selection),
        origin=origin,
        measured={name: values_in(column) for name, column in sizes.items()},
        floor=floor_under(float(runs.values.min())),
    )


def _row(label: str, names: list[str], growth: Growth | None, model: Model | None) -> list[Any]:
    if not (growth and model):
        return [label, None, None, None, None]
    terms = growth.curve.law.terms([sympy.Symbol(name) for name in names], _SHOWN_DIGITS)
    formula = str(Model(canonical(terms, model.options), model.options))
    estimate = [float(f"{value:.{_KEPT_DIGITS}g}") for value in growth.estimate or ()]
    return [label, formula, *(estimate or (None, None, None))]


def _notes(
    found: GrowthRuns, growths: dict[str, Growth], names: list[str], at: list[float] | None
) -> list[str]:
    runs = {label: series.runs for label, series in found.series.items()}
    sizes = np.concatenate([own.sizes for own in runs.values()])
    spans = (
        f"{spell_name(name)} from {spell_number(values.min())} to {spell_number(values.max())}"
        for name, values in zip(names, sizes.T, strict=True)
    )
    notes = [f"Measured at {' and '.join(spans)}."]
    if at:
        notes[0] += (
            f" Low and high are a 90% interval for the typical run at "
            f"{' and '.join(map(spell_number, at))}, which allows for laws that bend."
        )
    if bent := [label for label, growth in growths.items() if growth.curve.lines]:
        whose = "" if len(runs) == 1 else f" for {some(bent)}"
        notes.append(f"No one law fits all sizes{whose}: the formula holds from the largest on.")
    if count := sum(int(np.sum(own.is_bound & (own.values > 0))) for own in runs.values()):
        notes.append(f"Taken as lower bounds: {counted(count, 'timeout')}.")
    failures = {label: np.count_nonzero(np.isnan(own.values)) for label, own in runs.items()}
    if failed := [f"{label} ({count:,})" for label, count in failures.items() if count]:
        notes.append(
            f"Failed runs tell no score and are left out, which may flatter {some(failed)}."
        )
    if lawless := [label for label in runs if label not in growths]:
        notes.append(f"Solved at fewer than {MIN_SIZES} sizes: {some(lawless)}.")
    return notes
