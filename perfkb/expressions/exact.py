"""Values without rounding, so that `0.1 + 0.2 <= 0.3` holds, and interval arithmetic on them."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.domains import exact
from perfkb.expressions.functions import function_of
from perfkb.expressions.tree import Call, Literal, Name, Node, Operation, children
from perfkb.expressions.values import COMPARATORS, compute

_MAX_BITS = 4096


def _bits(number: Any) -> int:
    return int(max(number.numerator.bit_length(), number.denominator.bit_length()))


def _product(*factors: Any) -> Any:
    if sum(_bits(factor) - 1 for factor in factors) > 2 * _MAX_BITS:
        raise OverflowError
    return math.prod(factors)


def _power(base: Any, exponent: Any) -> Any:
    bits = abs(exponent) * _bits(base)
    if exponent.denominator == 1 and bits < _MAX_BITS:
        return Fraction(base) ** exponent
    return math.pow(base, exponent)


_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: sum(terms),
    "*": _product,
    "negate": lambda operand: -operand,
    "/": Fraction,
    "%": lambda left, right: left - right * math.trunc(Fraction(left, right)),
    "^": _power,
}
_RISING = ("+", "ceil", "exp", "floor", "log", "log10", "log2", "max", "min", "sqrt")


def exactly(value: Any) -> Any:
    return exact(value) if isinstance(value, float) else value


def apply(node: Node, operands: Sequence[Any]) -> Any:
    """An operation or function on exact values. What is undefined, such as `1 / 0`, is null."""
    if isinstance(node, Call):
        function = function_of(node).python
    elif isinstance(node, Operation) and node.operator in _ARITHMETIC:
        function = _ARITHMETIC[node.operator]
    else:
        remaining = iter(operands)
        return exactly(compute(node, lambda _: next(remaining)))
    for operand in operands:
        if isinstance(operand, str):
            raise PerfkbError(f"expected a number, not {operand!r}", span=node.span)
    try:
        return None if None in operands else exact(function(*operands))
    except OverflowError:
        # As a null, it would keep `2 ^ x <= 64` from being false for the largest x.
        raise PerfkbError(
            "this number is too large", span=node.span, hint="Give its options a smaller range."
        ) from None
    except (ArithmeticError, ValueError):
        return None


def exact_value(node: Node, known: Mapping[str, Any]) -> Any:
    if isinstance(node, Name):
        return exactly(known[node.name])
    if isinstance(node, Literal):
        return exactly(node.value)
    return apply(node, [exact_value(part, known) for part in children(node)])


class Between(NamedTuple):
    """Some number from `low` to `high`, never null."""

    low: Any
    high: Any


UNDECIDED = Between(-math.inf, math.inf)
"""Any value, or null."""


def bound(node: Node, operands: Sequence[Any]) -> Any:
    """As `apply`, where operands may be `Between` two numbers. So may the result."""
    if not any(isinstance(operand, Between) for operand in operands):
        return apply(node, operands)
    name = _name_of(node)
    if any(operand is UNDECIDED or isinstance(operand, str) for operand in operands):
        return UNDECIDED
    if name == "is null":
        return False
    if None in operands:
        passes_null_on = name in COMPARATORS or name in _ARITHMETIC or isinstance(node, Call)
        return None if passes_null_on else UNDECIDED
    ranges = [
        operand if isinstance(operand, Between) else Between(operand, operand)
        for operand in operands
    ]
    if name in COMPARATORS:
        return _compared(name, *ranges)
    return _spanning(_extremes(node, name, ranges))


def _name_of(node: Node) -> str:
    if isinstance(node, Operation):
        return node.operator
    return node.name if isinstance(node, Call) else ""


def _compared(comparator: str, left: Between, right: Between) -> bool | Between:
    """The outcome, if it is the same for every sign that `left - right` can have."""
    is_possible = {
        -1: left.low < right.high,
        0: left.low <= right.high and right.low <= left.high,
        1: left.high > right.low,
    }
    outcomes = {COMPARATORS[comparator](sign, 0) for sign in is_possible if is_possible[sign]}
    return outcomes.pop() if len(outcomes) == 1 else UNDECIDED


def _extremes(node: Node, name: str, ranges: list[Between]) -> list[Any]:
    """Values that include the least and the greatest result, or a null if those are not known."""
    first, last = ranges[0], ranges[-1]
    if name in _RISING or name == "negate":
        return [apply(node, ends) for ends in zip(*ranges, strict=True)]
    if name == "abs":
        sizes = [abs(first.low), abs(first.high)]
        return [*sizes, 0] if first.low < 0 < first.high else sizes
    if name == "*":
        products: list[Any] = [1]
        for factor in ranges:
            ends = (min(products), max(products))
            products = [apply(node, (a, b)) for a in ends for b in factor]
        return products
    if (name == "/" and not last.low <= 0 <= last.high) or (name == "^" and first.low > 0):
        return [apply(node, (left, right)) for left in first for right in last]
    return [None]


def _spanning(values: list[Any]) -> Any:
    if None in values:
        return UNDECIDED
    low, high = min(values), max(values)
    return low if low == high else Between(low, high)
