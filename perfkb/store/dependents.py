"""What rests on a stored criterion, space or dataset.

A definition that cannot be read rests on nothing, so a damaged one never stands in the way.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from perfkb.basis import StatedScope
from perfkb.criteria.definition import built_in, parse_criterion
from perfkb.errors import MALFORMED, PerfkbError, some
from perfkb.expressions.documents import read_toml
from perfkb.expressions.parser import parse_expression, parse_script
from perfkb.expressions.tree import Call, Node, Scoped, expressions_of, walk, word

if TYPE_CHECKING:
    from perfkb.origin import Origin

_UNREADABLE = (PerfkbError, *MALFORMED)


def refuse_if_in_use(
    name: str,
    successor: str | None,
    defaults: Mapping[str, str | None],
    definitions: Callable[[str], Mapping[str, str]],
) -> None:
    """Refuses to drop a criterion in use, or to give it a `successor` that judges otherwise.

    `defaults` are the datasets' criteria, and `definitions` gives the stored ones of a kind.
    """
    if name in built_in():  # a stored one of that name is hidden, so nothing uses it
        return
    if successor is not None and _rules(successor) == _rules(definitions("criterion")[name]):
        return
    bodies = {kind: defaults if kind == "dataset" else definitions(kind) for kind in _USING}
    users = [
        f"the {kind} '{user}'"
        for kind, named in bodies.items()
        for user, body in named.items()
        if body and name in _criteria_in(kind, body) and (kind, user) != ("criterion", name)
    ]
    if not users:
        return
    advice = "Drop or change those first."
    if successor is not None:
        advice = "Add the new one under another name."
    raise PerfkbError(
        f"the criterion '{name}' is in use by {some(users, 8)}",
        hint=f"{advice} A dataset gets another criterion with: "
        "perfkb import --as DATASET --using CRITERION",
    )


def criterion_called(using: Node) -> str | None:
    """The name of the criterion in a `using` clause."""
    return using.name if isinstance(using, Call) else word(using)


def datasets_of(model: str) -> set[str]:
    """The datasets that a stored model, or a part of it, was learned from."""
    with suppress(*_UNREADABLE):
        return {name for scope in _scopes(model) for name in (scope.dataset, *scope.others) if name}
    return set()


def with_space(
    model: str, space: str, body: str, datasets: Collection[str], only_if_none: bool
) -> str:
    """The model with a copy of the space, if it was written for it or learned from `datasets`."""
    with suppress(*_UNREADABLE):
        is_written_for = any(origin.space == space for origin in _origins(model))
        document = json.loads(model)
        copy = {"name": space, "space": json.loads(body)}
        kept = document.get("spaces", [])
        has_enough = copy in kept or (kept and only_if_none)
        if not has_enough and (is_written_for or datasets_of(model).intersection(datasets)):
            return json.dumps({**document, "spaces": [*kept, copy]})
    return model


def _rules(criterion: str) -> dict[str, Any] | None:
    """Return a criterion's definition without its comments and description."""
    with suppress(*_UNREADABLE):
        return {key: value for key, value in read_toml(criterion).items() if key != "description"}
    return None


def _criteria_in(kind: str, body: str) -> set[str | None]:
    with suppress(*_UNREADABLE):
        return {criterion_called(using) for using in _USING[kind](body)}
    return set()


def _origins(model: str) -> Iterator["Origin"]:
    """Yield the origin of the stored model, and of each model that it was derived from."""
    from perfkb.origin import Origin

    waiting = [Origin.from_dict(json.loads(model)["origin"])]
    while waiting:
        origin = waiting.pop()
        yield origin
        waiting += origin.of


def _scopes(model: str) -> list[StatedScope]:
    return [origin.scope for origin in _origins(model) if origin.scope]


def _of_dataset(default: str) -> list[Node]:
    return [parse_expression(default)]


def _of_model(model: str) -> list[Node]:
    return [parse_expression(scope.using) for scope in _scopes(model) if scope.using]


def _of_criterion(criterion: str) -> list[Node]:
    alias = parse_criterion(criterion).alias
    return [alias] if alias else []


def _of_question(question: str) -> Iterator[Node]:
    """A question in SQL can name a criterion only in its example."""
    script = question_header(question).get("example", "") if is_sql(question) else question
    for statement in parse_script(script):
        for expression in expressions_of(statement):
            for node in walk(expression):
                if isinstance(node, Scoped) and "using" in node.clauses:
                    yield node.clauses["using"]


def is_sql(question: str) -> bool:
    """Whether a question's text is SQL, which begins with its header, and not a script."""
    return question.lstrip().startswith("--")


def question_header(question: str) -> dict[str, Any]:
    """The TOML in the `--` comments with which a named question begins."""
    head = re.split(r"^(?![ \t]*(?:--|\r?$))", question, maxsplit=1, flags=re.M)[0]
    return read_toml("\n".join(line.rstrip("\r") for line in re.findall(r"^--(.*)", head, re.M)))


_USING: dict[str, Callable[[str], Iterable[Node]]] = {
    "dataset": _of_dataset,
    "model": _of_model,
    "criterion": _of_criterion,
    "question": _of_question,
}
"""For each kind of thing, the `using` clauses in its stored text."""
