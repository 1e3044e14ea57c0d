"""Models as answers: written, stored or projected, and what they predict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.models import ModelTerms
from perfkb.basis import Basis, StatedScope
from perfkb.errors import PerfkbError, Span, counted, unknown
from perfkb.expressions.tree import Node
from perfkb.influence.arrays import Column
from perfkb.influence.model.from_formula import options_of_formula
from perfkb.influence.model.model import KeptSpace, Model
from perfkb.influence.model.options import options_of
from perfkb.influence.model.outside import outside
from perfkb.influence.model.storage import damaged, from_json
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.selection import Selection
from perfkb.store.store import Store

_LOG_SCALE = "Log scale: each term multiplies the prediction by exp(coefficient * term)."


def stored_model(store: Store, name: str, span: Span | None = None) -> Model:
    text = store.definition("model", name, span)
    try:
        model = from_json(text)
        for origin in model.origin.learned_parts():
            Clauses.of(origin.scope or StatedScope())  # they must parse
    except PerfkbError:
        raise damaged().at(span, place=f"model '{name}'") from None
    return model


def keeping_space(store: Store, name: str | None, model: Model) -> Model:
    """Give the model its own copy of the stored space, if one is named."""
    if not name:
        return model
    return replace(model, spaces=(KeptSpace(name, store.definition("space", name)),))


def model_answer(model: Model, *notes: str) -> Answer:
    basis = replace(model.basis, scale=model.scale).noting(*notes)
    if model.scale == "log":
        basis = basis.noting(_LOG_SCALE)
    columns = ["term", "coefficient"]
    rows = [list(row) for row in model.spelled_terms()]
    if model.intervals:
        columns += ["low", "high"]
        for row, term in zip(rows, model.ordered_terms, strict=True):
            row += model.intervals.get(term, (None, None))
    return ModelTerms.of(columns, rows, basis.with_details(expression=str(model)), whole=model)


def formula(
    selection: Selection, formula: Node, binary: Sequence[Named] = (), space: Named | None = None
) -> Answer:
    if not space:
        options = options_of_formula(formula, [option.name for option in binary])
        return model_answer(Model.from_formula(formula, options))
    if binary:
        raise PerfkbError(
            "a space says which options are binary, so give either it or a list of them"
        )
    from perfkb.questions.stored_spaces import stored_space

    model = Model.from_formula(formula, options_of(stored_space(selection.store, space.name)))
    model = keeping_space(selection.store, space.name, model)
    return model_answer(replace(model, origin=replace(model.origin, space=space.name)))


def project(selection: Selection, m: Model, options: Sequence[Named]) -> Answer:
    if not options:
        raise PerfkbError("name at least one option to project onto")
    notes = []
    for name, span in options:
        try:
            m.options.expand([name])
        except PerfkbError as error:
            raise error.at(span) from None
        if m.options.is_reference(name):
            others = ", ".join(m.options.group_of[name].members[1:])
            notes.append(
                f"{name} is the reference of its group: the terms of {others} are relative to it."
            )
    return model_answer(m.project(*(option.name for option in options)), *notes)


def predict(selection: Selection, m: Model, settings: Mapping[str, Any]) -> Answer:
    if strangers := settings.keys() - m.options.by_name.keys():
        raise unknown("option", min(strangers), m.options.by_name)
    if math.isnan(m.predict(settings)):
        raise PerfkbError("the formula has no finite value for this configuration")
    columns = m.columns_of([settings], {*settings, *m.used_options})
    rows = [list(settings.values())]
    return predictions_answer(m, list(settings), rows, columns, m.evaluate(columns, 1))


def predictions_answer(
    model: Model,
    header: list[str],
    rows: Sequence[Sequence[Any]],
    columns: Mapping[str, Column],
    predictions: Column,
    notes: Sequence[str] = (),
) -> Answer:
    """Add to the rows their predictions, and the options in which they leave the sample."""
    added: dict[str, Sequence[Any]] = {"prediction": predictions.tolist()}
    if model.held_out:
        low, high = model.held_out.intervals(columns, predictions)
        added |= {"low": low.tolist(), "high": high.tolist()}
        notes = [*notes, "`low` to `high` is a 95% interval for a new measurement."]
    strays = outside(model, columns, len(rows))
    if model.measured:
        added["outside"] = [", ".join(names) or None for names in strays]
    if count := sum(map(bool, strays)):
        many = counted(count, "configuration")
        notes = [*notes, f"Outside what was measured, where the model's error is unknown: {many}."]
    notes = [*notes, *notes_on_floor(model, predictions.tolist())]
    # A file of earlier predictions keeps them, as `source prediction`, and so on with each round.
    header = [
        f"source {name}" if name.rpartition("source ")[2] in added else name for name in header
    ]
    answered = ([*row, *(cells[at] for cells in added.values())] for at, row in enumerate(rows))
    return Answer.of([*header, *added], answered, model.basis.noting(*notes))


def notes_on_floor(model: Model, predictions: list[float]) -> list[str]:
    if model.floor not in predictions:
        return []
    return [
        f"The sum reaches zero beyond what was measured, so it is held at {model.floor:g}, "
        "which is no estimate. A model learned with `scale = log` levels off instead."
    ]


def listing(selection: Selection) -> Answer:
    """A damaged model is listed too, so that it can be found and dropped."""
    rows: list[tuple[Any, ...]] = []
    for name in selection.store.definitions("model"):
        try:
            model = stored_model(selection.store, name)
        except PerfkbError:
            rows.append((name, None, None, "damaged", None, None))
            continue
        made = (model.origin.method, model.origin.dataset, model.origin.error)
        rows.append((name, len(model.terms), model.measure, *made))
    columns = ("model", "terms", "measure", "method", "dataset", "error")
    return Answer.of(columns, rows, Basis().noting(f"Models in {selection.store.path}"))
