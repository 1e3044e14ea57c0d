"""The question `optimize`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.criteria.definition import Criterion, apply
from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.expressions.tree import names
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.outside import outside
from perfkb.influence.model.own_spaces import ModelSpaces
from perfkb.influence.model.support import column_of, listed
from perfkb.influence.optimizing.direction import GOALS, goal_of_score
from perfkb.influence.optimizing.recommendation import Measurement, Recommendation, recommend
from perfkb.influence.optimizing.regions import Region
from perfkb.names import plain, spell_name
from perfkb.questions.clauses import Named
from perfkb.questions.directions import measure_signs
from perfkb.questions.judging import criterion_texts
from perfkb.questions.models.bounded_models import (
    bounded_in,
    notes_on_bounds,
    predictions_for,
    with_options_of,
)
from perfkb.questions.models.formulas import notes_on_floor
from perfkb.questions.models.model_data import (
    attributes_for,
    columns_in,
    data_for,
    scope_for,
    spaces_for,
)
from perfkb.questions.models.samples import failed_in, measure_of, measured_in
from perfkb.questions.requirement import Requirement
from perfkb.questions.selection import Selection
from perfkb.spaces.space import Configuration

_STATE_GOAL = "Add `goal = lowest` or `goal = highest`."


def optimize(
    selection: Selection,
    m: Model,
    require: Requirement | None = None,
    space: Named | None = None,
    goal: Named | None = None,
) -> Answer:
    data = data_for(selection, m)
    wanted = _goal(selection, m, data, goal)
    spaces, sampled = _extent(selection, m, data, space)
    options = spaces.whole.space.options if spaces.whole else sampled or m.options.by_name
    condition, bounded = bounded_in(require, options.keys(), selection, data)
    joint = with_options_of(m, bounded)
    if bounded:
        try:
            spaces, sampled = _extent(selection, joint, data, space)
        except PerfkbError as error:
            raise error.at(place=f"for {some(bounded)}") from None
    failures = _rows(failed_in(data)) if data and m.is_learned else []
    region = Region(joint, spaces, sampled, condition, bounded, failures)
    measurements, remarks = _measurements(m, data) if data else ([], [])

    found = recommend(m, GOALS[wanted], region, measurements)

    best = found.best_measured
    prediction = m.predict(found.configuration)
    row: dict[str, Any] = {"configuration": found.configuration, "prediction": prediction}
    if m.is_learned:
        row["low"], row["high"] = m.interval(found.configuration) or (None, None)
    row |= {
        "proven": not found.doubts,
        "measured": found.measured,
        "best_measured": best.configuration if best else None,
        "best_score": best.score if best else None,
    }
    if m.is_learned:
        row["try_next"] = found.try_next
    for name, value in predictions_for(found.configuration, bounded).items():
        row[f"bounded {name}" if name in row else name] = value
    measure = m.measure or "value"
    sought = f"{measure} to rely on" if found.try_next else f"predicted {measure}"
    notes = [f"The {wanted} {sought} among the configurations {region.description}."]
    if m.is_learned:
        notes += _notes_on_evidence(m, found)
    if failures:
        notes.append(f"Left out as known to fail: {counted(len(failures), 'configuration')}.")
    if region.left_out:
        notes.append(f"Left out, because they were never measured: {some(region.left_out, 8)}.")
    notes += remarks
    notes += [f"Not proven: {doubt}." for doubt in found.doubts]
    notes += notes_on_floor(m, [prediction])
    if measurements and prediction <= 0 < min(measurement.score for measurement in measurements):
        notes.append("Every measurement is above 0, so the model is wrong here. Learn it again.")
    fixed = names(condition) if condition else set()
    if chosen := [name for name in m.basis.attributes if name not in fixed]:
        notes.append(f"It chose the instances' {some(chosen)} too; fix that with `require`.")
    notes += _notes_on_support(m, found.configuration, region)
    notes += notes_on_bounds(found.configuration, bounded)
    return Answer.one(row, replace(m.basis, notes=tuple(notes)).with_details(goal=wanted))


def _extent(
    selection: Selection, m: Model, data: Selection | None, space: Named | None
) -> tuple[ModelSpaces, dict[str, Column] | None]:
    """The spaces that say what is valid, and else the sample that does."""
    spaces = spaces_for(selection, m, data, space)
    return spaces, columns_in(data, m) if data and not spaces.whole else None


def _goal(selection: Selection, m: Model, data: Selection | None, stated: Named | None) -> str:
    """As stated, or else by the question's, the model's or a dataset's criterion. Never guessed."""
    if stated:
        if stated.name not in GOALS:
            raise unknown("goal", stated.name, GOALS, stated.span)
        return stated.name
    using = scope_for(selection, m).clauses.using
    if data and m.measure and measure_of(data) != m.measure:
        raise PerfkbError(
            f"the model predicts {m.measure}, but the criterion is about {measure_of(data)}"
        )
    if using:
        signs = measure_signs(data.dataset) if data else {}
        return _goal_of(apply(using, criterion_texts(selection.store), signs))
    if data and data.judging.is_directed and (m.measure or selection.clauses.dataset):
        return _goal_of(data.criterion.criterion)
    hint = _STATE_GOAL
    if m.measure:
        name = spell_name(m.measure)
        hint = f"Add `using minimize({name})` or `using maximize({name})`, or import with --using."
    message = f"nothing says whether a lower or a higher {m.measure or 'prediction'} is better"
    raise PerfkbError(message, hint=hint)


def _goal_of(criterion: Criterion) -> str:
    if goal := goal_of_score(criterion.score):
        return goal
    message = f"it is not evident whether a lower or a higher score of {criterion.name} is better"
    raise PerfkbError(message, hint=_STATE_GOAL)


def _measurements(m: Model, data: Selection) -> tuple[list[Measurement], list[str]]:
    """The scores that the predictions can be compared with, and notes on what is odd about them."""
    if not m.is_whole or not (m.measure or data.clauses.using or data.clauses.dataset):
        return [], []
    try:
        if m.measure not in (None, measure_of(data)):
            return [], []
        _, sample, basis, _ = measured_in(data, attributes_for(data, m))
    except PerfkbError as error:
        return [], [f"No measurement stands beside it: {error.message}."]
    notes = []
    if m.origin.data not in (None, basis.data):
        notes.append(
            f"The measurements in {data.dataset.name} are not those "
            "that the model was learned from."
        )
    return list(map(Measurement, _rows(sample.columns), sample.target.tolist())), notes


def _rows(columns: Mapping[str, Column]) -> list[Configuration]:
    values = [map(plain, listed(column)) for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]


def _notes_on_evidence(m: Model, found: Recommendation) -> list[str]:
    notes = []
    if found.try_next:
        predicted = m.predict(found.try_next)
        notes.append(
            f"`try_next` is the formula's own optimum, predicted at {predicted:,.6g}. "
            f"It is not recommended: {found.objection}."
        )
    if not found.best_measured:
        notes.append("No measured configuration competes, so this rests on the formula alone.")
    elif found.measured is None:
        notes.append("It was not measured, but beats the best measurement by more than the error.")
    notes.append("`proven` is about the search for the formula's optimum, not about the program.")
    return notes


def _notes_on_support(m: Model, found: Configuration, region: Region) -> list[str]:
    notes = []
    columns = {name: column_of([value], isinstance(value, str)) for name, value in found.items()}
    if strays := outside(m, columns, 1)[0]:
        notes.append(f"The prediction goes outside what was measured, in {some(strays, 8)}.")
    if unmet := region.unmet_pairs(found):
        notes.append(
            f"Never measured together, so only a space can say if they are valid: {some(unmet, 4)}."
        )
    return notes
