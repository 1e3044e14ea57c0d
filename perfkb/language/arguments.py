"""The arguments of a question. Each parameter's kind says what its words mean."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from perfkb.answers.answer import NoModel
from perfkb.errors import PerfkbError
from perfkb.expressions.spelling import name_of
from perfkb.expressions.tree import Call, Name, Node, unwrapped
from perfkb.language.context import Context
from perfkb.language.data_names import algorithms_of, names_of
from perfkb.language.folding import filled, folded, valued_parts
from perfkb.language.signatures import match_arguments
from perfkb.language.values import (
    Value,
    as_answer,
    is_model,
    label_of,
    named_by,
    scalar,
    spliced,
)
from perfkb.names import plain
from perfkb.questions.catalogue import Parameter, Question
from perfkb.questions.clauses import Clauses, Named, as_attribute
from perfkb.questions.per_group import PerGroup, mapped, only
from perfkb.questions.requirement import Requirement

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model


def arguments_of(
    context: Context, question: Question, call: Call, clauses: Clauses
) -> PerGroup[dict[str, Any]]:
    arguments: dict[str, PerGroup[Any]] = {}
    for parameter, given in match_arguments(call, question.parameters).items():
        one = partial(_argument, context, parameter, clauses)
        if parameter.mark == "*":
            from perfkb.language.tables import figures_of

            arguments[parameter.name] = figures_of(context, given, clauses)
        elif parameter.mark == "=...":
            arguments[parameter.name] = _mapping(
                clauses, {name: one(given[name]) for name in given}
            )
        elif parameter.mark == "...":
            arguments[parameter.name] = _list(clauses, one, spliced(given))
        else:
            arguments[parameter.name] = one(given)
    return _mapping(clauses, arguments)


def _mapping(clauses: Clauses, named: dict[str, PerGroup[Any]]) -> PerGroup[dict[str, Any]]:
    return mapped(clauses, lambda *values: dict(zip(named, values, strict=True)), *named.values())


def _list(
    clauses: Clauses, one: Callable[[Node], PerGroup[Any]], nodes: Sequence[Node]
) -> PerGroup[list[Any]]:
    return mapped(clauses, lambda *values: list(values), *map(one, nodes))


def _argument(
    context: Context, parameter: Parameter, clauses: Clauses, node: Node
) -> PerGroup[Any]:
    inner, listed = unwrapped(node), spliced([node])
    match parameter.kind:
        case "algorithm" | "algorithms":
            return algorithms_of(context, node, clauses, parameter.kind == "algorithms")
        case "instance":
            return mapped(
                clauses, partial(_only, node), names_of(context, node, "instance", clauses)
            )
        case "model":
            return _model(context, node, clauses)
        case "models":
            return _mapping(
                clauses, {label_of(item): _model(context, item, clauses) for item in listed}
            )
        case "requirement":
            return _requirement(context, node, clauses)
        case "word":
            return dict.fromkeys(clauses.keys, named_by(node))
        case "words":
            return dict.fromkeys(clauses.keys, tuple(map(named_by, listed)))
        case "attribute":
            return mapped(clauses, as_attribute, folded(context, node, clauses, "attribute"))
        case "attributes" | "numbers":
            item = parameter._replace(kind=parameter.kind.removesuffix("s"))
            return _list(clauses, partial(_argument, context, item, clauses), listed)
        case "criterion":
            return folded(context, node, clauses, "criterion")
        case "expression":
            return folded(context, node, clauses, "attribute")
        case "expressions":
            return _list(clauses, lambda item: folded(context, item, clauses, "attribute"), listed)
    if parameter.kind != "number" and isinstance(inner, Name):
        return dict.fromkeys(clauses.keys, inner.name)
    return mapped(clauses, partial(_plain, parameter, node), context.value(node, clauses))


def _only(node: Node, instances: Sequence[Named]) -> Named:
    if len(instances) != 1:
        raise PerfkbError("expected one instance", span=node.span)
    return instances[0]


def _plain(parameter: Parameter, node: Node, given: Value) -> Any:
    value = scalar(given, node.span)
    if parameter.kind == "text":
        return value if isinstance(value, str) else named_by(node).name
    if parameter.kind == "number" and not isinstance(value, float):
        raise PerfkbError(f"'{parameter.name}' must be a number", span=node.span)
    return plain(float(value) if isinstance(value, float) else value)


def _model(context: Context, node: Node, clauses: Clauses) -> "PerGroup[Model]":
    def as_model(value: Value) -> "Model":
        try:
            return as_answer(value).as_model()
        except NoModel as error:
            raise error.at(node.span) from None

    return mapped(clauses, as_model, context.value(node, clauses))


def _requirement(context: Context, node: Node, clauses: Clauses) -> PerGroup[Requirement]:
    """Resolve a condition on options, in which models and stored models' names may stand."""
    parts = list(valued_parts(context, node, "attribute"))
    stored = context.store.definitions("model")

    def required(*values: Value) -> Requirement:
        known: dict[int, Value | Node] = {}
        models = {}
        for part, value in zip(parts, values, strict=True):
            known[id(part)] = value
            if is_model(value):
                models[label_of(part)] = as_answer(value).as_model()
                known[id(part)] = Name(label_of(part), part.span)

        def model_of(part: Node) -> "Model | None":
            name = part.name if isinstance(part, Name) else ""
            if name in stored and name not in models:
                return as_answer(only(context.value(name_of(name), Clauses()))).as_model()
            return models.get(name)

        return Requirement(filled(node, known), model_of)

    return mapped(clauses, required, *(context.value(part, clauses) for part in parts))
