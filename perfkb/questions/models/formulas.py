"""Models as answers, and the questions that need nothing but a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.basis import Basis, StatedScope, agreed
from perfkb.errors import PerfkbError, Span, counted, unknown
from perfkb.expressions.tree import Node
from perfkb.influence.model.from_formula import options_of_formula
from perfkb.influence.model.model import Model
from perfkb.influence.model.outside import outside
from perfkb.influence.model.storage import damaged, from_json
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.scope import Scope
from perfkb.store.store import Store


def stored_model(store: Store, name: str, span: Span | None = None) -> Model:
    text = store.definition("model", name, span)
    try:
        return _checked(from_json(text))
    except PerfkbError as error:
        raise error.at(span, place=f"model '{name}'") from None


def _checked(model: Model) -> Model:
    """A model whose scope can be followed."""
    try:
        for origin in model.origin.learned_parts():
            Clauses.of(origin.scope or StatedScope())
    except PerfkbError:
        raise damaged() from None
    return model


def basis_of(model: Model) -> Basis:
    """What any answer about the model rests on."""
    return replace(_with_inherited(model.origin), measure=model.measure)


def _with_inherited(origin: Basis) -> Basis:
    """A derived model rests on whatever its parts agree on."""
    if not origin.of:
        return origin
    parts = [_with_inherited(part) for part in origin.of]
    common = agreed(*parts)
    scopes = [part.scope for part in parts if part.scope]
    scope = agreed(*scopes) if scopes else StatedScope()
    return replace(
        origin,
        dataset=common.dataset,
        criterion=common.criterion,
        cutoff=common.cutoff,
        instances=common.instances,
        algorithms=common.algorithms,
        space=common.space,
        scope=scope if scope.dataset else None,
    )


def model_answer(model: Model, *notes: str) -> Answer:
    basis = (
        replace(basis_of(model), scale=model.scale)
        .with_details(expression=str(model))
        .noting(*notes)
    )
    if model.scale == "log":
        basis = basis.noting(
            "Log scale: each term multiplies the prediction by exp(coefficient * term)."
        )
    columns, rows = ["term", "coefficient"], [list(row) for row in model.spelled_terms()]
    if model.intervals:
        columns += ["low", "high"]
        for row, term in zip(rows, model.ordered_terms, strict=True):
            row += model.intervals.get(term, (None, None))
    return replace(Answer.of(columns, rows, basis), model=model)


def formula(
    scope: Scope, formula: Node, binary: Sequence[Named] = (), space: Named | None = None
) -> Answer:
    if not space:
        return model_answer(
            Model.from_formula(formula, options_of_formula(formula, [each.name for each in binary]))
        )
    if binary:
        raise PerfkbError(
            "a space says which options are binary, so give either it or a list of them"
        )
    from perfkb.questions.stored_spaces import keeping_space, options_of, stored_space

    model = Model.from_formula(formula, options_of(stored_space(scope.store, space.name)))
    model = keeping_space(scope.store, space.name, model)
    return model_answer(replace(model, origin=replace(model.origin, space=space.name)))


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
    return predictions_answer(
        m, list(settings), [list(settings.values())], [prediction], outside(m, columns, 1)
    )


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
    if model.measured:
        added["outside"] = [", ".join(names) or None for names in strays]
    if count := sum(map(bool, strays)):
        many = counted(count, "configuration")
        notes = [*notes, f"Outside what was measured, where the model's error is unknown: {many}."]
    header = [
        f"source {name}" if name.rpartition("source ")[2] in added else name for name in header
    ]
    answered = ([*row, *(each[at] for each in added.values())] for at, row in enumerate(rows))
    return Answer.of([*header, *added], answered, basis_of(model).noting(*notes))


def listing(scope: Scope) -> Answer:
    """A damaged model is listed too, so that it can be found and dropped."""
    rows: list[tuple[Any, ...]] = []
    for name, text in scope.store.definitions("model").items():
        try:
            m = _checked(from_json(text))
            rows.append(
                (name, len(m.terms), m.measure, m.origin.method, m.origin.dataset, m.origin.error)
            )
        except PerfkbError:
            rows.append((name, None, None, "damaged", None, None))
    return Answer.of(
        ("model", "terms", "measure", "method", "dataset", "error"),
        rows,
        Basis().noting(f"Models in {scope.store.path}"),
    )
