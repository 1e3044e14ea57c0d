"""The questions `scaling` and `speedup`."""

import logging
import math
from dataclasses import replace
from typing import Any

import numpy as np
import sympy
from threadpoolctl import threadpool_limits

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SECONDS, SETTING
from perfkb.answers.models import ModelRows
from perfkb.errors import PerfkbError, counted, some
from perfkb.influence.arrays import ALPHA, significant, values_in
from perfkb.influence.growth.closed_forms import MIN_SIZES
from perfkb.influence.growth.extrapolation import Growth, growth_of
from perfkb.influence.growth.levels import levels_of
from perfkb.influence.growth.local_laws import Curve
from perfkb.influence.growth.runs import Runs, pooled
from perfkb.influence.growth.speedups import Speedup, speedups
from perfkb.influence.model.canonical import canonical
from perfkb.influence.model.model import Model, floor_under
from perfkb.influence.model.options import describe
from perfkb.names import plain, spell_name, spell_number
from perfkb.origin import Origin
from perfkb.questions.clauses import Named
from perfkb.questions.models.growth_runs import ONLY_SERIES, GrowthRuns, growth_runs
from perfkb.questions.models.samples import measure_of, stated_in
from perfkb.questions.selection import Selection

_MAX_PARAMETERS = 2
_MAX_SIZE = 1e60
_SHOWN_DIGITS = 4
_PROGRESS = logging.getLogger("perfkb.progress")


def scaling(selection: Selection, n: list[Named], at: list[float] | None = None) -> Answer:
    if not 1 <= len(n) <= _MAX_PARAMETERS:
        hint = "Ask scaling(n) or scaling([p, n])."
        raise PerfkbError("scaling takes one size or two", hint=hint)
    if at is not None and len(at) != len(n):
        raise PerfkbError(f"`at` needs {counted(len(n), 'number')}, one for each size")
    if not all(0 < size <= _MAX_SIZE for size in at or ()):
        raise PerfkbError(f"`at` must be a size above 0, and at most {_MAX_SIZE:g}")
    names = [size.name for size in n]
    found = growth_runs(selection, n)
    growths, models = {}, {}
    rows: list[list[Any]] = []
    for label, series in found.series.items():
        runs = pooled(series.runs, bool(found.of_instances))
        if not _has_enough_sizes(runs, names):
            rows.append([label, None, None, None, None])
            continue
        _PROGRESS.debug("Fitting the law of %s", label)
        levels = levels_of(runs.sizes, runs.values, runs.is_bound)
        with threadpool_limits(1):
            growths[label] = growth_of(levels, np.array(at, float) if at else None, found.is_rate)
        curve, estimate = growths[label]
        model, origin = _model(curve, names, runs), _origin(selection, found, series.algorithms)
        models[label] = replace(model, measure=measure_of(selection), origin=origin)
        law = curve.law.terms(list(map(sympy.Symbol, names)), _SHOWN_DIGITS)
        formula = str(Model(canonical(law, model.options), model.options))
        rows.append([label, formula, *(map(significant, estimate) if estimate else [None] * 3)])
    if not growths:
        message = f"a law needs solved runs at {MIN_SIZES} values of {' and of '.join(names)}"
        raise PerfkbError(f"{message}, and none has those", span=n[0].span)

    columns = ["algorithm", "formula", *(["prediction", "low", "high"] if at else [])]
    rows.sort(key=lambda row: math.inf if row[2] is None else -row[2] if found.is_rate else row[2])
    basis = found.basis.noting(*_notes(found, growths, names, at))
    types = dict.fromkeys(columns[2:], SECONDS) if basis.measure == "time" else {}
    rows = [row[: len(columns)] for row in rows]
    return ModelRows.of(columns, rows, basis, types=types, models=models)


def _origin(selection: Selection, found: GrowthRuns, algorithms: list[str]) -> Origin:
    scope = replace(stated_in(selection), among=tuple(algorithms))
    basis = replace(found.basis, algorithms=len(algorithms), among=some(algorithms), notes=())
    return Origin.on(basis, method="scaling", scope=scope, attributes=found.of_instances)


def _model(curve: Curve, names: list[str], runs: Runs) -> Model:
    sizes = dict(zip(names, runs.sizes[~runs.is_bound].T, strict=True))
    options = describe(sizes)
    measured = {name: values_in(column) for name, column in sizes.items()}
    floor = floor_under(float(runs.values.min()))
    return Model(canonical(curve.terms(names), options), options, measured=measured, floor=floor)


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
    if failed := some(f"{label} ({count:,})" for label, count in failures.items() if count):
        notes.append(f"Failed runs tell no score and are left out, which may flatter {failed}.")
    if lawless := [label for label in runs if label not in growths]:
        notes.append(f"Solved at fewer than {MIN_SIZES} sizes: {some(lawless)}.")
    return notes


def speedup(selection: Selection, p: Named, weak: object = False) -> Answer:
    if not isinstance(weak, bool):
        raise PerfkbError("`weak` must be true or false")
    columns = ["algorithm", p.name, *Speedup._fields[1:]]
    if columns.count(p.name) > 1:
        raise PerfkbError(f"'{p.name}' is a column of this answer, so it is no size", span=p.span)
    selection.judging.require_direction()
    found = growth_runs(selection, [p])
    rule, paired = selection.criterion.criterion.repetitions, not (weak or found.of_instances)
    series = {
        label: speedups(own.runs, rule, is_rate=found.is_rate, weak=weak, paired=paired)
        for label, own in found.series.items()
    }
    if all(len(own) < 2 for own in series.values()):
        raise PerfkbError(f"a speedup needs runs at two values of {p.name}", span=p.span)

    rows = [
        [label, plain(workers), *(figure and significant(figure) for figure in figures)]
        for label, own in series.items()
        for workers, *figures in own
    ]
    types = {p.name: SETTING} | ({"score": SECONDS} if found.basis.measure == "time" else {})
    basis = found.basis.noting(*_notes_on_speedups(series, p.name, weak))
    answer = Answer.of(columns, rows, basis, types=types)
    idle = ["algorithm"] if list(series) == [ONLY_SERIES] else []
    if all(row["low"] is None for row in answer.rows):
        idle += ["low", "high"]
    return answer.only([name for name in columns if name not in idle])


def _notes_on_speedups(series: dict[str, list[Speedup]], name: str, weak: bool) -> list[str]:
    name = spell_name(name)
    bases = {next((row.workers for row in own if row.speedup), None) for own in series.values()}
    known = sorted(base for base in bases if base)
    base = f"the smallest {name} of each"
    if len(known) == 1:
        base = f"{name} = {spell_number(known[0])}"
    work = f"work that grows with {name}" if weak else "the same work"
    notes = [f"Speedup is over {base}, for {work}. An efficiency of 1 is ideal."]
    if any(row.low for own in series.values() for row in own):
        notes[0] += f" Low and high are the speedup's {1 - ALPHA:.0%} interval, from repetitions."
    empty = [
        f"{name} = {spell_number(row.workers)}" + ("" if len(series) == 1 else f" of {label}")
        for label, own in series.items()
        for row in own
        if row.speedup is None
    ]
    if empty:
        notes.append(
            f"An instance is unsolved or missing at {some(empty)}. Choose the others with `where`."
        )
    return notes
