"""Models as answers, and the questions that need nothing but a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.captions import agreed, caption
from perfkb.errors import MALFORMED, PerfkbError, Span, counted, unknown
from perfkb.expressions.tree import Node
from perfkb.influence.model.from_formula import options_of_formula
from perfkb.influence.model.model import Model
from perfkb.influence.model.outside import outside
from perfkb.influence.model.storage import damaged, from_json
from perfkb.questions.clauses import Named
from perfkb.questions.models.recorded import recorded
from perfkb.questions.scope import Scope
from perfkb.store.store import Store

_INHERITED = ("dataset", "criterion", "cutoff", "instances", "algorithms", "space")


def stored_model(store: Store, name: str, span: Span | None = None) -> Model:
    text = store.definition("model", name, span)
    try:
        return _checked(from_json(text))
    except PerfkbError as error:
        raise error.at(span, place=f"model '{name}'") from None


def _checked(model: Model) -> Model:
    """A model whose origin can be shown and followed."""
    try:
        caption(basis := basis_of(model.origin))
        if "scope" in basis:
            recorded(basis["scope"])
        if not isinstance(basis.get("space", ""), str) or not isinstance(basis.get("notes", []), list):
            raise damaged()
    except MALFORMED:
        raise damaged() from None
    return model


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


def formula(scope: Scope, formula: Node, binary: Sequence[Named] = (), space: Named | None = None) -> Answer:
    if not space:
        return model_answer(Model.from_formula(formula, options_of_formula(formula, [each.name for each in binary])))
    if binary:
        raise PerfkbError("a space says which options are binary, so give either it or a list of them")
    from perfkb.questions.stored_spaces import keeping_space, options_of, stored_space

    model = Model.from_formula(formula, options_of(stored_space(scope.store, space.name)))
    model = keeping_space(scope.store, space.name, model)
    return model_answer(replace(model, origin={**model.origin, "space": space.name}))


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
    for name in sorted(settings.keys() - m.options.by_name.keys()):
        raise unknown("option", name, m.options.by_name)
    prediction, columns = m.predict(settings), m.columns_of([settings], settings)
    if prediction != prediction:
        raise PerfkbError("the formula has no finite value for this configuration")
    return predictions_answer(m, list(settings), [list(settings.values())], [prediction], outside(m, columns, 1))


def predictions_answer(
    model: Model,
    header: list[str],
    rows: Sequence[Sequence[Any]],
    predictions: list[float],
    strays: list[list[str]],
    notes: Sequence[str] = (),
) -> Answer:
    """The rows with their predictions and, for a learned model, the options in which they leave its sample."""
    added: dict[str, Sequence[Any]] = {"prediction": predictions}
    context: dict[str, Any] = basis_of(model.origin) | {"measure": model.measure}
    if model.measured:
        added["outside"] = [", ".join(names) or None for names in strays]
    if count := sum(map(bool, strays)):
        many = counted(count, "configuration")
        notes = [*notes, f"Outside what was measured, where the model's error is unknown: {many}."]
    if notes:
        context["notes"] = [*context.get("notes", []), *notes]
    header = [f"source {name}" if name.rpartition("source ")[2] in added else name for name in header]
    answered = ([*row, *(each[at] for each in added.values())] for at, row in enumerate(rows))
    return Answer.of([*header, *added], answered, context)


def listing(scope: Scope) -> Answer:
    """A damaged model is listed too, so that it can be found and dropped."""
    rows: list[tuple[Any, ...]] = []
    for name, text in scope.store.definitions("model").items():
        try:
            m = _checked(from_json(text))
            rows.append((name, len(m.terms), m.measure, *map(m.origin.get, ("method", "dataset", "error"))))
        except PerfkbError:
            rows.append((name, None, None, "damaged", None, None))
    return Answer.of(
        ("model", "terms", "measure", "method", "dataset", "error"), rows, {"notes": [f"Models in {scope.store.path}"]}
    )
