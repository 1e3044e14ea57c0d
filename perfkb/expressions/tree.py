"""The syntax tree."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from perfkb.errors import PerfkbError, Span

MAX_PARTS = 2_000
Scalar: TypeAlias = float | str | bool | None


class Literal(NamedTuple):
    value: Scalar
    span: Span


class Name(NamedTuple):
    name: str
    span: Span


class Operation(NamedTuple):
    """`+`, `*`, `and` and `or` take any number of operands; `a - b` is `a + negate(b)`.

    The others are `negate`, `/`, `%`, `^`, `not`, `->`, `=`, `!=`, `<`, `<=`, `>`, `>=`, `like`,
    `between`, `is null`, and `in`, whose first operand is sought among the rest.
    """

    operator: str
    operands: tuple["Node", ...]
    span: Span


class Call(NamedTuple):
    name: str
    arguments: tuple["Node", ...]
    keywords: Mapping[str, "Node"]
    span: Span


class Items(NamedTuple):
    items: tuple["Node", ...]
    span: Span


class Column(NamedTuple):
    subject: "Node"
    name: Name
    span: Span


class Scoped(NamedTuple):
    """An expression with clauses, by keyword. `by` holds `Items` of names."""

    subject: "Node"
    clauses: Mapping[str, "Node"]
    span: Span


Node: TypeAlias = Literal | Name | Operation | Call | Items | Column | Scoped


class Let(NamedTuple):
    name: Name
    value: Node


class Assert(NamedTuple):
    condition: Node


Statement: TypeAlias = Node | Let | Assert


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Operation():
            return node.operands
        case Call():
            return (*node.arguments, *node.keywords.values())
        case Items():
            return node.items
        case Column():
            return (node.subject,)
        case Scoped():
            return (node.subject, *node.clauses.values())
    return ()


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def names(node: Node) -> set[str]:
    return {part.name for part in walk(node) if isinstance(part, Name)}


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """The expression with names replaced by expressions."""
    sizes = {name: sum(1 for _ in walk(value)) for name, value in values.items()}
    size = sum(sizes.get(part.name, 1) if isinstance(part, Name) else 1 for part in walk(node))
    if size > MAX_PARTS:
        raise PerfkbError(
            f"with its names filled in, this has more than {MAX_PARTS:,} parts", span=node.span
        )
    return _substitute(node, values)


def _substitute(node: Node, values: Mapping[str, Node]) -> Node:
    match node:
        case Name():
            return values.get(node.name, node)
        case Operation():
            return node._replace(
                operands=tuple(_substitute(part, values) for part in node.operands)
            )
        case Call():
            return node._replace(
                arguments=tuple(_substitute(part, values) for part in node.arguments)
            )
    return node


def word(node: Node) -> str | None:
    """The text of a name or a literal, as written: `1.10` stays `1.10`."""
    match node:
        case Name(name=text) | Literal(value=str(text)):
            return text
        case Literal(value=float()):
            return node.span.text.strip("() ")
    return None
