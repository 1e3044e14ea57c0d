"""Puts values into an expression whose other words belong to the data, such as a condition.

Every clause does that in the same way, so a name, a list or a question can stand in any of them.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Literal as OneOf

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError
from perfkb.expressions.spelling import items_of, name_of, respelled
from perfkb.expressions.tree import (
    Bound,
    Call,
    Column,
    Items,
    Name,
    Node,
    Operation,
    Scoped,
    children,
    unwrapped,
    with_children,
    word,
)
from perfkb.expressions.values import is_computed
from perfkb.language.context import Context
from perfkb.language.lists import AGGREGATES
from perfkb.language.values import Datum, Value, as_literal, compared, is_set, items_in, scalar
from perfkb.questions.clauses import OWNERS, Clauses
from perfkb.questions.judging import criterion_texts, judging_of
from perfkb.questions.per_group import PerGroup, mapped

Words = OneOf["instance", "algorithm", "attribute", "criterion", "row"]
"""What the words of an expression describe. An `attribute` is of instances or of algorithms."""
OF_CRITERIA = ("best", "direction", "counts")
"""The functions that only a criterion has."""
EQUALITIES = ("=", "!=")
_CONNECTIVES = ("and", "or", "not", "->")


def folded(context: Context, node: Node, clauses: Clauses, words: Words) -> PerGroup[Node]:
    """The expression for each group, with a literal in the place of each value."""
    parts = list(valued_parts(context, node, words))
    if words != "row":
        refuse_ambiguous(node, lambda: _data_names(context, clauses, words))
    owner = words if words in OWNERS else None

    def fill(*values: Value) -> Node:
        return filled(node, dict(zip(map(id, parts), values, strict=True)), owner)

    if not parts:
        return dict.fromkeys(clauses.keys, fill())
    return mapped(clauses, fill, *(context.value(part, clauses) for part in parts))


def valued_parts(context: Context, node: Node, words: Words) -> Iterator[Node]:
    """The outermost parts that have a value without the data's words: names and questions."""
    if _has_value(context, node, words):
        yield node
        return
    for at, part in enumerate(children(node)):
        is_set = _is_membership(node) and at == 1 and len(children(node)) == 2
        inner = unwrapped(part)
        if is_set and isinstance(inner, Name) and inner.name in context.catalogue:
            yield inner
        else:
            yield from valued_parts(context, part, words)


def _has_value(context: Context, node: Node, words: Words) -> bool:
    match node:
        case Bound():
            return not isinstance(node.meaning, Node)
        case Call(name) if not is_computed(node):
            if name not in AGGREGATES and name not in context.catalogue:
                return False
            return words != "criterion" or name not in (
                *OF_CRITERIA,
                *criterion_texts(context.store),
            )
    return isinstance(node, Column | Scoped)


def filled(node: Node, values: Mapping[int, Value | Node], owner: str | None = None) -> Node:
    """Return the expression with values in the place of some parts.

    `values` are by the `id` of the parts that they replace.

    In a condition on instances or algorithms, an answer stands for those of this `owner`.
    """
    if id(node) in values:
        return _as_node(values[id(node)], node)
    if isinstance(node, Bound):
        return filled(children(node)[0], values, owner)
    before = children(node)
    operator = node.operator if isinstance(node, Operation) else None
    if _is_membership(node):
        subject, *listed = before
        named = word(subject) if word(subject) in OWNERS else owner
        parts = [_compared(subject, values, named)]
        parts += [item for part in listed for item in _members(part, values, named)]
        if isinstance(parts[0], Name) and isinstance(unwrapped(before[-1]), Items):
            parts[1:] = [_as_text(item) for item in parts[1:]]
    elif operator in _CONNECTIVES and owner:
        parts = [filled(_as_condition(part, values, owner), values, owner) for part in before]
    elif operator in EQUALITIES:
        parts = [_compared(part, values, owner) for part in before]
    else:
        parts = [filled(part, values, owner) for part in before]
    if list(map(id, parts)) == list(map(id, before)):
        return node
    return respelled(with_children(node, parts))


def _is_membership(node: Node) -> bool:
    return isinstance(node, Operation) and node.operator == "in"


def _members(part: Node, values: Mapping[int, Value | Node], owner: str | None) -> list[Node]:
    value = values.get(id(unwrapped(part)))
    if value is None or isinstance(value, Node):
        inner = unwrapped(part)
        if isinstance(inner, Items):
            return [member for item in inner.items for member in _members(item, values, owner)]
        return [filled(part, values, owner)]
    return [as_literal(item) for item in items_in(value, part.span, owner)]


def _as_text(item: Node) -> Node:
    """In `name in pair`, the words of the named list are values, as they are in `among pair`."""
    return as_literal(item.name) if isinstance(item, Name) else item


def _as_condition(part: Node, values: Mapping[int, Value | Node], owner: str) -> Node:
    """Beside `and`, `or` and `not`, a set holds for its members."""
    inner = unwrapped(part)
    if isinstance(inner, Items) or is_set(values.get(id(inner))):
        return Operation("in", (name_of(owner), part), part.span)
    return part


def _compared(part: Node, values: Mapping[int, Value | Node], owner: str | None) -> Node:
    value = values.get(id(unwrapped(part)))
    if isinstance(value, Answer):
        return as_literal(compared(value, part.span, owner))
    return filled(part, values, owner)


def _as_node(value: Value | Node, part: Node) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, Datum) and isinstance(value.value, list) and len(value.value) != 1:
        return items_of(*map(as_literal, items_in(value, part.span)))
    return as_literal(scalar(value, part.span))


def refuse_ambiguous(node: Node, data_names: Callable[[], Collection[str]]) -> None:
    """Refuses a name of `let`, or a parameter, that the data has too."""
    bound = list(_bound_names(node))
    taken = data_names() if bound else ()
    for name in bound:
        if name.name in taken:
            raise PerfkbError(
                f"'{name.name}' is ambiguous: it names both a value of yours and a column",
                span=name.span,
                hint="Give your value another name.",
            )


def _bound_names(node: Node) -> Iterator[Bound]:
    """Yield the `let` names that stand where a column's name could."""
    if isinstance(node, Bound) and node.name:
        yield node
    if not isinstance(node, Column | Scoped):
        for part in children(node):
            yield from _bound_names(part)


def _data_names(context: Context, clauses: Clauses, words: Words) -> set[str]:
    try:
        columns = judging_of(context.store, clauses).columns
    except PerfkbError:  # a formula needs no dataset
        return set()
    if words == "criterion":
        return set(columns.for_criteria())
    return {
        name for owner in OWNERS if words in (owner, "attribute") for name in columns.known(owner)
    }
