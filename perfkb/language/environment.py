"""The one environment of names, which is applied to a statement before it is evaluated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from perfkb.answers.presentation import PLAIN, Presentation
from perfkb.errors import PerfkbError
from perfkb.expressions.grammar import MAX_DEPTH
from perfkb.expressions.parser import limit_depth
from perfkb.expressions.tree import (
    MAX_PARTS,
    Bound,
    Call,
    Name,
    Node,
    Operation,
    children,
    walk,
    with_children,
)
from perfkb.language.signatures import match_arguments
from perfkb.language.values import Datum, Numeral, Value, as_literal, label_of
from perfkb.questions.catalogue import Parameter


class Function(NamedTuple):
    """A question in the language. Its body sees the `names` that held where it was defined."""

    parameters: tuple[str, ...]
    body: Node
    names: "Mapping[str, Meaning]"


class _Argument(NamedTuple):
    node: Node


Meaning: TypeAlias = Value | Node | Function | _Argument


@dataclass
class Environment:
    """What statements leave for later ones: the names of `let`, and `show` and `with`."""

    names: dict[str, Meaning] = field(default_factory=dict)
    presentation: Presentation = PLAIN


def resolved(
    node: Node, names: Mapping[str, Meaning], stored: Callable[[str], Function | None]
) -> Node:
    """The expression with each name bound to its meaning, and each function filled in.

    `stored` gives the function that the knowledge base has under a name.
    """
    result = _Resolver(node, stored).resolve(node, names, 0)
    limit_depth(result, node.span)
    return result


class _Resolver:
    def __init__(self, root: Node, stored: Callable[[str], Function | None]) -> None:
        self._root, self._stored = root, stored
        self._added = 0
        self._calling: list[Node] = []

    def resolve(self, node: Node, names: Mapping[str, Meaning], depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise PerfkbError(
                f"with its functions filled in, this is nested more than {MAX_DEPTH} levels deep",
                span=self._root.span,
            )
        if isinstance(node, Name | Call):
            meaning = names.get(node.name)
            if isinstance(node, Name) and not isinstance(meaning, Function | None):
                return self._bound(node, meaning)
            if isinstance(node, Call):
                meaning = meaning if isinstance(meaning, Function) else self._stored(node.name)
            elif meaning is None:
                meaning = self._stored(node.name)
            # A bare word that names a function with parameters can still be a column or a figure.
            if isinstance(meaning, Function) and (isinstance(node, Call) or not meaning.parameters):
                return self._called(node, meaning, names, depth)
        if isinstance(node, Operation) and node.operator == "as":
            group, label = node.operands
            return with_children(node, [self.resolve(group, names, depth + 1), label])
        parts = [self.resolve(part, names, depth + 1) for part in children(node)]
        return with_children(node, parts)

    def _bound(self, name: Name, meaning: Meaning) -> Bound:
        label = name.name
        if isinstance(meaning, _Argument):
            label = label_of(meaning.node)
            meaning = meaning.node
        elif isinstance(meaning, Datum) and isinstance(meaning.value, str | Numeral):
            label = label_of(as_literal(meaning.value))
        if isinstance(meaning, Node):
            self._count(meaning)
        return Bound(name.name, meaning, label, name.span)

    def _called(
        self, node: Name | Call, function: Function, names: Mapping[str, Meaning], depth: int
    ) -> Bound:
        call = node if isinstance(node, Call) else Call(node.name, (), {}, node.span)
        parameters = [Parameter(name, "expression", "") for name in function.parameters]
        arguments = {
            parameter.name: _Argument(self.resolve(given, names, depth + 1))
            for parameter, given in match_arguments(call, parameters).items()
        }
        if any(body is function.body for body in self._calling):
            raise PerfkbError(f"{node.name} cannot call itself", span=node.span)
        self._count(function.body)
        self._calling.append(function.body)
        body = self.resolve(function.body, {**function.names, **arguments}, depth + 1)
        self._calling.pop()
        return Bound(node.name if isinstance(node, Name) else "", body, label_of(node), node.span)

    def _count(self, inserted: Node) -> None:
        self._added += sum(1 for _ in walk(inserted))
        if self._added > MAX_PARTS:
            message = f"with its names filled in, this has more than {MAX_PARTS:,} parts"
            raise PerfkbError(message, span=self._root.span)
