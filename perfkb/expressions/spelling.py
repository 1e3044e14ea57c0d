"""Tree to text, for an expression that nobody has written, so that captions and models keep it."""

from typing import TypeVar

from perfkb.errors import Span
from perfkb.expressions.tree import Call, Items, Literal, Name, Node, Operation, Scalar
from perfkb.names import spell_name, spell_value

N = TypeVar("N", bound=Node)
_LOOSEST_FIRST = (
    ("->",),
    ("or",),
    ("and",),
    ("not",),
    (),
    ("+",),
    ("*", "/", "%"),
    ("negate",),
    ("^",),
)
_STRENGTHS = {operator: at for at, level in enumerate(_LOOSEST_FIRST) for operator in level}
_OF_TESTS = _LOOSEST_FIRST.index(())
"""The strength of all other operators, such as `<` and `in`."""


def whole(text: str) -> Span:
    return Span(text, 0, len(text))


def literal_of(value: Scalar) -> Literal:
    return Literal(value, whole(spell_value(value)))


def name_of(name: str) -> Name:
    return Name(name, whole(spell_name(name)))


def call_of(name: str, *arguments: Node, **keywords: Node) -> Call:
    return respelled(Call(name, arguments, keywords, whole("")))


def items_of(*items: Node) -> Items:
    return respelled(Items(items, whole("")))


def operation_of(operator: str, *operands: Node) -> Operation:
    return respelled(Operation(operator, operands, whole("")))


def conjunction(*conditions: Node) -> Node:
    return conditions[0] if len(conditions) == 1 else operation_of("and", *conditions)


def respelled(node: N) -> N:
    """The node with a text that reads as the same expression."""
    return node._replace(span=whole(_text(node)))  # type: ignore[return-value]


def _text(node: Node) -> str:
    match node:
        case Operation():
            return _operation(node)
        case Call():
            named = [f"{spell_name(name)} = {_text(part)}" for name, part in node.keywords.items()]
            return f"{node.name}({', '.join([*map(_text, node.arguments), *named])})"
        case Items():
            return f"[{', '.join(map(_text, node.items))}]"
    return node.span.text


def _operation(node: Operation) -> str:
    first, *rest = (_operand(part, node.operator) for part in node.operands)
    match node.operator:
        case "negate":
            return f"-{first}"
        case "not":
            return f"not {first}"
        case "is null":
            return f"{first} is null"
        case "in":
            return f"{first} in [{', '.join(rest)}]"
        case "between":
            return f"{first} between {rest[0]} and {rest[1]}"
        case "+":
            terms = (f"- {term[1:]}" if term.startswith("-") else f"+ {term}" for term in rest)
            return " ".join([first, *terms])
    return f" {node.operator} ".join([first, *rest])


def _operand(part: Node, operator: str) -> str:
    text = _text(part)
    if isinstance(part, Operation):
        needs_parentheses = _strength(part.operator) <= _strength(operator)
    else:
        needs_parentheses = text.startswith("-") and _strength("negate") <= _strength(operator)
    return f"({text})" if needs_parentheses else text


def _strength(operator: str) -> int:
    return _STRENGTHS.get(operator, _OF_TESTS)
