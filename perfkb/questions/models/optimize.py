"""The question `optimize`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, some
from perfkb.expressions.exact import exact_value
from perfkb.expressions.tree import Node, names
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.outside import outside
from perfkb.influence.model.support import column_of, listed, unmet_pairs
from perfkb.names import plain, spell_value
from perfkb.questions.clauses import Named
from perfkb.questions.models.best_configuration import best_configuration
from perfkb.questions.models.direction import GOALS, goal_of
from perfkb.questions.models.formulas import basis_of
from perfkb.questions.models.model_data import columns_in, data_for
from perfkb.questions.models.own_spaces import Spaces, keep_within, spaces_for
from perfkb.questions.models.regions import supported
from perfkb.questions.models.samples import measure_of, measured_in
from perfkb.questions.scope import Scope
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.space import Configuration


class _Measurement(NamedTuple):
    configuration: Configuration
    score: float


def optimize(
    scope: Scope,
    m: Model,
    require: Node | None = None,
    space: Named | None = None,
    goal: Named | None = None,
) -> Answer:
    data = data_for(scope, m)
    wanted = goal_of(scope, m, data, goal)
    found = spaces_for(scope, m, data, space)
    sampled = columns_in(data, m) if data and not found.whole else None
    encoding, notes = _region(m, found, sampled, require)
    measurements = _measurements(m, data, notes) if data else []
    measurements.sort(key=lambda each: (GOALS[wanted] * each.score, repr(each.configuration)))
    best = _first_allowed(measurements, encoding, require)
    configuration, doubts = best_configuration(
        m, GOALS[wanted], encoding, best.configuration if best else {}
    )
    prediction = m.predict(configuration)
    if (
        doubts
        and best
        and GOALS[wanted] * (known := m.predict(best.configuration)) < GOALS[wanted] * prediction
    ):
        configuration, prediction = best.configuration, known
    if prediction != prediction:
        raise PerfkbError("the formula's values are too large to compare")
    same = [each.score for each in measurements if _agree(each.configuration, configuration)]
    row = {"configuration": configuration, "prediction": prediction, "proven": not doubts}
    row |= {"measured": float(np.mean(same)) if same else None}
    row |= {"best_measured": best and best.configuration, "best_score": best and best.score}
    notes[0] = f"The {wanted} predicted {m.measure or 'value'} {notes[0]}"
    notes += [f"Not proven: {doubt}." for doubt in doubts]
    if measurements and prediction <= 0 < min(each.score for each in measurements):
        notes.append(
            "Every measurement is above 0, so the model is wrong here. Measure this configuration, "
            "or learn with method = accurate."
        )
    columns = {
        name: column_of([value], isinstance(value, str)) for name, value in configuration.items()
    }
    if strays := outside(m, columns, 1)[0]:
        notes.append(f"The prediction goes outside what was measured, in {some(strays, 8)}.")
    if sampled is not None:
        unmet = unmet_pairs(sampled, configuration)
        if named := [
            " with ".join(f"{name} = {spell_value(configuration[name])}" for name in pair)
            for pair in unmet
        ]:
            notes.append(
                f"Never measured together, so only a space can say if they are valid: {some(named, 4)}."
            )
    return Answer.one(row, replace(basis_of(m), notes=tuple(notes)).with_details(goal=wanted))


def _region(
    m: Model, found: Spaces, sampled: Mapping[str, Column] | None, require: Node | None
) -> tuple[Encoding, list[str]]:
    """The configurations to choose from, and notes of which the first ends a sentence that says what they are."""
    if found.whole:
        encoding, region, hint = (
            Encoding(found.whole.space),
            f"in the space {found.whole.label}",
            "",
        )
    else:
        encoding = supported(m, sampled)
        region = (
            "that the data supports"
            if sampled is not None or m.measured
            else "of the options' values"
        )
        hint = "Without a space, only measured values are tried, in combinations that the sample does not avoid."
    for further in found.further:
        keep_within(encoding, further)
        region += f" and in {further.label}"
    solver = Solver(encoding)
    if not solver.solve():
        choose = "Name the one that counts with `space = NAME`." if found.further else ""
        raise PerfkbError(f"there is no configuration {region}", hint=choose)
    if require:
        encoding.require(require)
        if not solver.solve():
            raise PerfkbError(
                f"no configuration {region} meets this condition", span=require.span, hint=hint
            )
    stated = f", with {' '.join(require.span.text.split())}" if require else ""
    return encoding, [
        f"among the configurations {region}{stated}.",
        *_leave_out_unmeasured(m, solver),
    ]


def _leave_out_unmeasured(m: Model, solver: Solver) -> list[str]:
    """A model can bridge numbers, but knows nothing of a switch or a word that its sample never had."""
    encoding = solver.encoding
    unmeasured = {
        encoding.literal(name, value): f"{name} = {spell_value(value)}"
        for name, option in encoding.space.options.items()
        if option.kind != "numeric" and m.measured.get(name)
        for value in option.values
        if value not in m.measured[name]
    }
    unmeasured = {
        literal: label for literal, label in unmeasured.items() if solver.solve([literal])
    }
    avoided = [-literal for literal in unmeasured]
    if not solver.solve(avoided):
        needed = " or ".join(unmeasured[-literal] for literal in solver.conflict(avoided))
        message = f"every allowed configuration has {needed}, which the model's sample never had"
        raise PerfkbError(message, hint="Measure such configurations, and learn the model again.")
    for literal in avoided:
        encoding.add(literal)
    return (
        [f"Left out, because they were never measured: {some(unmeasured.values(), 8)}."]
        if unmeasured
        else []
    )


def _measurements(m: Model, data: Scope, notes: list[str]) -> list[_Measurement]:
    """The scores that the model's predictions can be compared with. Adds to the notes what is odd about them."""
    if not m.is_whole or not (m.measure or data.clauses.using or data.clauses.dataset):
        return []
    try:
        if m.measure not in (None, measure_of(data)):
            return []
        _, sample, basis = measured_in(data)
    except PerfkbError as error:
        notes.append(f"No measurement stands beside it: {error.message}.")
        return []
    if m.origin.data not in (None, basis.data):
        notes.append(
            f"The measurements in {data.dataset.name} are not those that the model was learned from."
        )
    columns = {name: [*map(plain, listed(column))] for name, column in sample.columns.items()}
    rows = zip(sample.target.tolist(), *columns.values(), strict=True)
    return [_Measurement(dict(zip(columns, values, strict=True)), score) for score, *values in rows]


def _first_allowed(
    measurements: list[_Measurement], encoding: Encoding, require: Node | None
) -> _Measurement | None:
    """The first that is in the encoding's space and meets the requirement."""
    solver, condition = Solver(encoding), require and encoding.space.resolve(require)
    for each in measurements:
        values = {
            name: value for name, value in each.configuration.items() if name in encoding.domains
        }
        if condition and names(condition) <= values.keys() and not exact_value(condition, values):
            continue
        if solver.solve([encoding.literal(name, value) for name, value in values.items()]):
            return each
    return None


def _agree(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    return all(first[name] == value for name, value in second.items() if name in first)
