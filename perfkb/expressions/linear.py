"""Recognises expressions that are straight lines, whose behaviour two points tell completely."""

from collections.abc import Mapping
from typing import NamedTuple

from perfkb.expressions.tree import Name, Node, Operation, Scalar, names
from perfkb.expressions.values import value_of


class Line(NamedTuple):
    slope: float
    intercept: float


def as_line(node: Node, variable: str, known: Mapping[str, Scalar]) -> Line | None:
    """The expression as a line in the variable, or None where that is not evident."""
    if variable not in names(node):
        value = value_of(node, known)
        return Line(0.0, value) if isinstance(value, float) else None
    if isinstance(node, Name):
        return Line(1.0, 0.0)
    if not isinstance(node, Operation):
        return None
    lines = [line for part in node.operands if (line := as_line(part, variable, known))]
    if len(lines) < len(node.operands):
        return None
    match node.operator, lines:
        case "+", _:
            return Line(*map(sum, zip(*lines, strict=True)))
        case "negate", [line]:
            return Line(-line.slope, -line.intercept)
        case "/", [line, Line(0, divisor)] if divisor:
            return Line(line.slope / divisor, line.intercept / divisor)
        case "*", [product, *factors] if sum(line.slope != 0 for line in lines) <= 1:
            for slope, intercept in factors:
                product = Line(
                    product.slope * intercept + slope * product.intercept,
                    product.intercept * intercept,
                )
            return product
    return None
