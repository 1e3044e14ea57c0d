"""The question `optimize`, with the other models that its `require` may bound."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.criteria.definition import apply
from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.expressions.tree import Name, names, walk
from perfkb.influence.arrays import Columns, columns_of_one, rows_of
from perfkb.influence.model.model import Model
from perfkb.influence.model.outside import outside
from perfkb.influence.model.own_spaces import ModelSpaces
from perfkb.influence.optimizing.direction import GOALS, goal_of_score
from perfkb.influence.optimizing.recommendation import Measurement, Recommendation, recommend
from perfkb.influence.optimizing.regions import Region
from perfkb.names import plain, spell_name
from perfkb.questions.clauses import Named
from perfkb.questions.directions import measure_signs
from perfkb.questions.judging import criterion_texts
from perfkb.questions.models.configurations import failed_in
from perfkb.questions.models.formulas import notes_on_floor
from perfkb.questions.models.model_data import (
    columns_in,
    data_for,
    measured_for,
    scope_for,
    spaces_for,
)
from perfkb.questions.models.samples import measure_of
from perfkb.questions.requirement import Requirement
from perfkb.questions.selection import Selection
from perfkb.spaces.space import Configuration


def optimize(
    selection: Selection,
    m: Model,
    require: Requirement | None = None,
    space: Named | None = None,
    goal: Named | None = None,
) -> Answer:
    data = data_for(selection, m)
    wanted = _goal(selection, m, data, goal)
    region = _region(selection, m, data, require, space)
    measurements, remarks = _measurements(m, data) if data else ([], [])
    found = recommend(m, GOALS[wanted], region, measurements)

    chosen, best = found.configuration, found.best_measured
    prediction = m.predict(chosen)
    row: dict[str, Any] = {"configuration": chosen, "prediction": prediction}
    if m.is_learned:
        row["low"], row["high"] = m.interval(chosen) or (None, None)
    row |= {"proven": not found.doubts, "measured": found.measured}
    row["best_measured"], row["best_score"] = best or (None, None)
    if m.is_learned:
        row["try_next"] = found.try_next

    measure = m.measure or "value"
    sought = f"{measure} to rely on" if found.try_next else f"predicted {measure}"
    notes = [f"The {wanted} {sought} among the configurations {region.description}."]
    notes += _notes_on_evidence(m, found) if m.is_learned else []
    if region.failures:
        count = counted(len(region.failures), "configuration")
        notes.append(f"Left out as known to fail: {count}.")
    if region.left_out:
        notes.append(f"Left out, because they were never measured: {some(region.left_out, 8)}.")
    notes += remarks
    notes += [f"Not proven: {doubt}." for doubt in found.doubts]
    notes += notes_on_floor(m, [prediction])
    if measurements and prediction <= 0 < min(measurement.score for measurement in measurements):
        notes.append("Every measurement is above 0, so the model is wrong here. Learn it again.")
    fixed = names(require.condition) if require else set()
    if free := [name for name in m.basis.attributes if name not in fixed]:
        notes.append(f"It chose the instances' {some(free)} too; fix that with `require`.")
    if strays := outside(m, columns_of_one(chosen), 1)[0]:
        notes.append(f"The prediction goes outside what was measured, in {some(strays, 8)}.")
    if unmet := some(region.unmet_pairs(chosen), 4):
        notes.append(
            f"Never measured together, so only a space can say if they are valid: {unmet}."
        )
    for name, model in region.bounded.items():
        try:
            row[f"bounded {name}" if name in row else name] = model.predict(chosen)
        except PerfkbError as error:
            raise error.at(place=f"model '{name}'") from None
        notes += _notes_on_bound(name, model, chosen)
    return Answer.one(row, replace(m.basis, notes=tuple(notes)).with_details(goal=wanted))


def _region(
    selection: Selection,
    m: Model,
    data: Selection | None,
    require: Requirement | None,
    space: Named | None,
) -> Region:
    """Spaces say what is valid, for the bounded models too. Without a space, the sample does."""

    def extent(model: Model) -> tuple[ModelSpaces, Columns | None]:
        spaces = spaces_for(selection, model, data, space)
        return spaces, columns_in(data, model) if data and not spaces.whole else None

    spaces, sampled = extent(m)
    options = spaces.whole.space.options if spaces.whole else sampled or m.options.by_name
    bounded = _bounded_in(require, options, selection, data) if require else {}
    joint = _with_options_of(m, bounded)
    if bounded:
        try:
            spaces, sampled = extent(joint)
        except PerfkbError as error:
            raise error.at(place=f"for {some(bounded)}") from None
    failures = _configurations(failed_in(data)) if data and m.is_learned else []
    return Region(joint, spaces, sampled, require.condition if require else None, bounded, failures)


def _goal(selection: Selection, m: Model, data: Selection | None, stated: Named | None) -> str:
    """Take the stated goal, or else that of a criterion. It is never guessed."""
    if stated:
        if stated.name not in GOALS:
            raise unknown("goal", stated.name, GOALS, stated.span)
        return stated.name
    if data and m.measure and measure_of(data) != m.measure:
        message = f"the model predicts {m.measure}, but the criterion is about {measure_of(data)}"
        raise PerfkbError(message)
    hint = "Add `goal = lowest` or `goal = highest`."
    if using := scope_for(selection, m).clauses.using:
        signs = measure_signs(data.dataset) if data else {}
        criterion = apply(using, criterion_texts(selection.store), signs)
    elif data and data.judging.is_directed and (m.measure or selection.clauses.dataset):
        criterion = data.criterion.criterion
    else:
        if name := m.measure and spell_name(m.measure):
            hint = f"Add `using minimize({name})` or `using maximize({name})`"
            hint += ", or import with --using."
        message = f"nothing says whether a lower or a higher {m.measure or 'prediction'} is better"
        raise PerfkbError(message, hint=hint)
    if goal := goal_of_score(criterion.score):
        return goal
    message = f"it is not evident whether a lower or a higher score of {criterion.name} is better"
    raise PerfkbError(message, hint=hint)


def _measurements(m: Model, data: Selection) -> tuple[list[Measurement], list[str]]:
    """Return the scores to compare the predictions with, and notes on what is odd about them."""
    if not m.is_whole or not (m.measure or data.clauses.using or data.clauses.dataset):
        return [], []
    try:
        if m.measure not in (None, measure_of(data)):
            return [], []
        _, sample, basis, _ = measured_for(data, m)
    except PerfkbError as error:
        return [], [f"No measurement stands beside it: {error.message}."]
    notes = []
    if m.origin.data not in (None, basis.data):
        name = data.dataset.name
        notes.append(f"The measurements in {name} are not those that the model was learned from.")
    return list(map(Measurement, _configurations(sample.columns), sample.target.tolist())), notes


def _configurations(columns: Columns) -> list[Configuration]:
    return [dict(zip(columns, map(plain, row), strict=True)) for row in rows_of(columns)]


def _notes_on_evidence(m: Model, found: Recommendation) -> Iterator[str]:
    if found.try_next:
        optimum = f"the formula's own optimum, predicted at {m.predict(found.try_next):,.6g}"
        yield f"`try_next` is {optimum}. It is not recommended: {found.objection}."
    if not found.best_measured:
        yield "No measured configuration competes, so this rests on the formula alone."
    elif found.measured is None:
        yield "It was not measured, but beats the best measurement by more than the error."
    yield "`proven` is about the search for the formula's optimum, not about the program."


def _bounded_in(
    require: Requirement, options: Collection[str], selection: Selection, data: Selection | None
) -> dict[str, Model]:
    """Return the models that a condition names. An option hides a model of the same name."""
    named = [part for part in walk(require.condition) if isinstance(part, Name)]
    found = {part.name: require.model_of(part) for part in named if part.name not in options}
    models = {name: model for name, model in found.items() if model}
    known = [*options, *(name for model in models.values() for name in model.used_options)]
    for name, span in named:
        if name in known or name in models:
            continue
        if data and name in data.dataset.fields_of("run", "measure"):
            clauses = f"from {spell_name(data.dataset.name)} using minimize({spell_name(name)})"
            raise PerfkbError(
                f"'{name}' is a measure, and only a model of it can be bounded",
                span=span,
                hint=f"Store one with `model learn`, or write `(learn {clauses})` in its place.",
            )
        stored = selection.store.definitions("model")
        kind = "option or model" if len(stored) > 1 else "option"
        raise unknown(kind, name, [*known, *stored], span)
    return models


def _with_options_of(model: Model, others: Mapping[str, Model]) -> Model:
    """Return a stand-in that needs the other models' options too, and keeps to their spaces.

    Its coefficients mean nothing.
    """
    for name, other in others.items():
        try:
            options = model.options.merged(other.options)
        except PerfkbError as error:
            raise error.at(place=f"model '{name}'") from None
        model = replace(
            model,
            terms={**other.terms, **model.terms},
            options=options,
            measured={**other.measured, **model.measured},
            avoided=tuple(dict.fromkeys([*model.avoided, *other.avoided])),
            spaces=tuple(dict.fromkeys([*model.spaces, *other.spaces])),
        )
    return model


def _notes_on_bound(name: str, model: Model, configuration: Configuration) -> Iterator[str]:
    """A bound holds for a prediction, and the program may yet break it."""
    origin = model.origin
    if origin.error is not None and float(origin.spelled_error.rstrip("%")):
        yield (
            f"The bound is on what {name} predicts, with a mean {origin.error_kind} error "
            f"of {origin.spelled_error}: leave room for that."
        )
    if strays := outside(model, columns_of_one(configuration), 1)[0]:
        yield f"For {name}, this is outside what was measured, in {some(strays, 8)}."
