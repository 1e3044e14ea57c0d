"""The Python back end: the value of an expression, with SQL's three-valued logic."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.functions import FUNCTIONS, function_of
from perfkb.expressions.tree import Call, Literal, Name, Node, Operation, Scalar

COMPARATORS: dict[str, Callable[..., bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "+": lambda *terms: math.fsum(terms),
    "*": lambda *factors: math.prod(factors),
    "negate": lambda *operands: -operands[0],
    "/": operator.truediv,
    "%": math.fmod,
    "^": math.pow,
}


class NotFinite(PerfkbError):
    """Arithmetic gave no finite number, as a division by zero does."""


def value_of(node: Node, known: Mapping[str, Scalar]) -> Scalar:
    """The value of an expression over the known names."""

    def visit(part: Node) -> Scalar:
        if is_computed(part):
            return compute(part, visit)
        if not isinstance(part, Name):
            raise unsupported(part)
        if part.name not in known:
            raise unknown("name", part.name, known, part.span)
        return known[part.name]

    return visit(node)


def unsupported(node: Node) -> PerfkbError:
    """The error for a question, list or clause inside a plain expression."""
    if isinstance(node, Call):
        return unknown("function", node.name, FUNCTIONS, node.span)
    return PerfkbError(
        "only names, values, operators and functions can be used here", span=node.span
    )


def is_computed(node: Node) -> bool:
    if isinstance(node, Call):
        is_of_a_list = node.name in ("min", "max") and len(node.arguments) == 1
        return node.name in FUNCTIONS and not is_of_a_list
    return isinstance(node, Literal | Operation)


def compute(node: Node, visit: Callable[[Node], Scalar]) -> Scalar:
    """The value of a literal, operation or function call, whose operands `visit` evaluates."""
    match node:
        case Literal():
            return node.value
        case Call():
            return _arithmetic(
                node, function_of(node).python, [visit(part) for part in node.arguments]
            )
        case Operation():
            return _operate(node, [visit(part) for part in node.operands])
    raise unsupported(node)


def _operate(node: Operation, values: list[Scalar]) -> Scalar:
    match node.operator:
        case "is null":
            return values[0] is None
        case "not":
            return _not(_truth(node, values[0]))
        case "or":
            return _any([_truth(node, value) for value in values])
        case "and":
            return _not(_any([_not(_truth(node, value)) for value in values]))
        case "->":
            return _any([_not(_truth(node, values[0])), _truth(node, values[1])])
        case "in":
            return _any([_compare(node, "=", values[0], value) for value in values[1:]])
        case "between":
            subject, low, high = values
            outside = [_compare(node, "<", subject, low), _compare(node, ">", subject, high)]
            return _not(_any(outside))
        case "like":
            return _like(node, *values)
        case comparator if comparator in COMPARATORS:
            return _compare(node, comparator, *values)
    return _arithmetic(node, _ARITHMETIC[node.operator], values)


def _truth(node: Node, value: Scalar) -> bool | None:
    if value not in (None, 0, 1):
        raise PerfkbError(f"expected true or false, not {value!r}", span=node.span)
    return None if value is None else bool(value)


def _not(value: bool | None) -> bool | None:
    return None if value is None else not value


def _any(values: list[bool | None]) -> bool | None:
    if True in values:
        return True
    return None if None in values else False


def _compare(node: Node, comparator: str, *pair: Scalar) -> bool | None:
    if None in pair:
        return None
    if isinstance(pair[0], str) != isinstance(pair[1], str):
        raise PerfkbError(f"cannot compare {pair[0]!r} with {pair[1]!r}", span=node.span)
    return COMPARATORS[comparator](*pair)


def _like(node: Node, text: Scalar, pattern: Scalar) -> bool | None:
    if text is None or pattern is None:
        return None
    if not (isinstance(text, str) and isinstance(pattern, str)):
        raise PerfkbError("'like' compares text", span=node.span)
    escaped = re.sub(r"[*?[]", r"[\g<0>]", pattern)
    return fnmatchcase(text, escaped.replace("%", "*").replace("_", "?"))


def _arithmetic(node: Node, function: Callable[..., float], values: list[Scalar]) -> float | None:
    for value in values:
        if isinstance(value, str):
            raise PerfkbError(f"expected a number, not {value!r}", span=node.span)
    if None in values:
        return None
    try:
        result = float(function(*values))
    except (ArithmeticError, ValueError):
        result = math.nan
    if not math.isfinite(result):
        raise NotFinite("this has no finite value", span=node.span)
    return result
