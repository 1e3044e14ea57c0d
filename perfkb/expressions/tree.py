"""The syntax tree."""

from collections.abc import Callable, Iterator, Mapping, Sequence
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
    """An operator with its operands.

    `+`, `*`, `and` and `or` take any number of operands; `a - b` is `a + negate(b)`.

    The others are `negate`, `/`, `%`, `^`, `not`, `->`, `=`, `!=`, `<`, `<=`, `>`, `>=`, `like`,
    `between`, `is null`, and `in`, whose first operand is sought among the rest. The clause `by`
    has `as` for a label, and `order by` has `desc`.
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
    """An expression with clauses, by keyword. `from`, `by` and `order by` hold `Items`."""

    subject: "Node"
    clauses: Mapping[str, "Node"]
    span: Span


class Bound(NamedTuple):
    """A name of `let`, a parameter or a call of a function, with what it stands for.

    The `meaning` is an expression, or a value that is already worked out. `name` is empty for a
    call. Captions use the `label`.
    """

    name: str
    meaning: object
    label: str
    span: Span


Node: TypeAlias = Literal | Name | Operation | Call | Items | Column | Scoped | Bound


class Let(NamedTuple):
    """A `let` statement. With `parameters`, it defines a function."""

    name: Name
    value: Node
    parameters: tuple[str, ...] | None = None


class Assert(NamedTuple):
    condition: Node


class Output(NamedTuple):
    """A statement with `into FILE`, or with the settings that follow `with`."""

    value: Node
    file: Literal | None
    settings: Mapping[str, Node]


class Styling(NamedTuple):
    """A `with` of its own, whose settings hold for all later statements."""

    settings: Mapping[str, Node]


class Show(NamedTuple):
    """Algorithms, each with its display name."""

    pairs: tuple[tuple[Node, Node], ...]


Statement: TypeAlias = Node | Let | Assert | Output | Styling | Show


def expressions_of(statement: Statement) -> list[Node]:
    match statement:
        case Let():
            return [statement.value]
        case Assert():
            return [statement.condition]
        case Output():
            return [statement.value, *statement.settings.values()]
        case Styling():
            return list(statement.settings.values())
        case Show():
            return []
    return [statement]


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
        case Bound() if isinstance(node.meaning, Node):
            return (node.meaning,)
    return ()


def with_children(node: Node, parts: Sequence[Node]) -> Node:
    """The same node, with these in the places of its `children`."""
    match node:
        case Operation():
            return node._replace(operands=tuple(parts))
        case Call():
            count = len(node.arguments)
            keywords = dict(zip(node.keywords, parts[count:], strict=True))
            return node._replace(arguments=tuple(parts[:count]), keywords=keywords)
        case Items():
            return node._replace(items=tuple(parts))
        case Column():
            return node._replace(subject=parts[0])
        case Scoped():
            return Scoped(parts[0], dict(zip(node.clauses, parts[1:], strict=True)), node.span)
        case Bound() if parts:
            return node._replace(meaning=parts[0])
    return node


def unwrapped(node: Node) -> Node:
    """The expression that a name stands for, or else the node itself."""
    while isinstance(node, Bound) and isinstance(node.meaning, Node):
        node = node.meaning
    return node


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
    return rewritten(node, lambda part: values.get(part.name) if isinstance(part, Name) else None)


def rewritten(node: Node, rewrite: Callable[[Node], Node | None]) -> Node:
    """The expression with its outermost parts replaced, for which `rewrite` gives another."""
    replacement = rewrite(node)
    if replacement is not None:
        return replacement
    return with_children(node, [rewritten(part, rewrite) for part in children(node)])


def conjuncts(condition: Node) -> list[Node]:
    """The conditions that `and` joins."""
    if isinstance(condition, Operation) and condition.operator == "and":
        return [conjunct for part in condition.operands for conjunct in conjuncts(part)]
    return [condition]


def word(node: Node) -> str | None:
    """The text of a name or a literal, as written: `1.10` stays `1.10`."""
    match node:
        case Name(name=text) | Literal(value=str(text)):
            return text
        case Literal(value=float()):
            return node.span.text.strip("() ")
    return None
