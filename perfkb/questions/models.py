"""Models as answers, and the questions that need nothing but a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from perfkb.errors import PerfkbError, Span, unknown
from perfkb.expressions.tree import Node
from perfkb.influence.formulas import options_of_formula
from perfkb.influence.model import Model
from perfkb.influence.storage import from_json
from perfkb.questions.answer import Answer
from perfkb.questions.captions import agreed
from perfkb.questions.clauses import Named
from perfkb.questions.scope import Scope
from perfkb.store.store import Store

_INHERITED = ("dataset", "criterion", "cutoff", "instances", "algorithms", "space")


def stored_model(store: Store, name: str, span: Span | None = None) -> Model:
    try:
        return from_json(store.definition("model", name, span))
    except PerfkbError as error:
        raise error.at(span) from None


def basis_of(origin: Mapping[str, Any]) -> dict[str, Any]:
    """A model's origin as a context. A derived model rests on whatever its parts agree on."""
    parts = [basis_of(part) for part in origin.get("of", [])]
    inherited = agreed([*parts]) if parts else {}
    kept: dict[str, Any] = {key: inherited[key] for key in _INHERITED if key in inherited}
    if scopes := [part["scope"] for part in parts if "scope" in part]:
        kept |= {"scope": common} if "from" in (common := agreed(scopes)) else {}
    return {**kept, **origin}


def model_answer(model: Model, *notes: str) -> Answer:
    context = {**basis_of(model.origin), "measure": model.measure, "scale": model.scale, "expression": str(model)}
    if model.scale == "log":
        notes = (*notes, "Log scale: each term multiplies the prediction by exp(coefficient * term).")
    if notes:
        context["notes"] = [*context.get("notes", []), *notes]
    columns, rows = ["term", "coefficient"], [list(row) for row in model.spelled_terms()]
    if model.intervals:
        columns += ["low", "high"]
        for row, term in zip(rows, model.ordered_terms, strict=True):
            row += model.intervals.get(term, (None, None))
    return replace(Answer.of(columns, rows, context), model=model)


def formula(scope: Scope, formula: Node, binary: Sequence[Named] = ()) -> Answer:
    return model_answer(Model.from_formula(formula, options_of_formula(formula, [each.name for each in binary])))


def project(scope: Scope, m: Model, options: Sequence[Named]) -> Answer:
    if not options:
        raise PerfkbError("name at least one option to project onto")
    notes = []
    for name, span in options:
        try:
            m.options.expand([name])
        except PerfkbError as error:
            raise error.at(span) from None
        group = m.options.group_of.get(name)
        if group and group.members[0] == name:
            notes.append(
                f"{name} is the reference of its group: the terms of {', '.join(group.members[1:])} are relative to it."
            )
    return model_answer(m.project(*(each.name for each in options)), *notes)


def predict(scope: Scope, m: Model, settings: Mapping[str, Any]) -> Answer:
    for name in settings.keys() - m.options.by_name.keys():
        raise unknown("option", name, m.options.by_name)
    prediction = m.predict(settings)
    if prediction != prediction:
        raise PerfkbError("the formula has no finite value for this configuration")
    return Answer.one({**settings, "prediction": prediction}, basis_of(m.origin))


def listing(scope: Scope) -> Answer:
    models = {name: from_json(text) for name, text in scope.store.definitions("model").items()}
    rows = [
        (name, len(m.terms), m.measure, *(m.origin.get(key) for key in ("method", "dataset", "error")))
        for name, m in models.items()
    ]
    return Answer.of(
        ("model", "terms", "measure", "method", "dataset", "error"), rows, {"notes": [f"Models in {scope.store.path}"]}
    )
