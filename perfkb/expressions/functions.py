"""The mathematical functions of the grammar, with their meaning in Python and in SQL."""

import math
from collections.abc import Callable
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, unknown
from perfkb.expressions.tree import Call


class Function(NamedTuple):
    arity: int
    python: Callable[..., float]
    sql: str


FUNCTIONS = {
    "abs": Function(1, abs, "abs({})"),
    "ceil": Function(1, math.ceil, "ceil({})"),
    "exp": Function(1, math.exp, "exp({})"),
    "floor": Function(1, math.floor, "floor({})"),
    "log": Function(1, math.log, "try(ln({}))"),
    "log10": Function(1, math.log10, "try(log10({}))"),
    "log2": Function(1, math.log2, "try(log2({}))"),
    # DuckDB's `least` and `greatest` skip nulls, which would turn a missing value into a good one.
    "max": Function(
        2,
        max,
        "list_transform([[{}, {}]], lambda p: if(p[1] + p[2] is null, null, list_max(p)))[1]",
    ),
    "min": Function(
        2,
        min,
        "list_transform([[{}, {}]], lambda p: if(p[1] + p[2] is null, null, list_min(p)))[1]",
    ),
    "sqrt": Function(1, math.sqrt, "try(sqrt({}))"),
}


def function_of(call: Call) -> Function:
    if call.name not in FUNCTIONS:
        raise unknown("function", call.name, FUNCTIONS, call.span)
    function = FUNCTIONS[call.name]
    if call.keywords or len(call.arguments) != function.arity:
        raise PerfkbError(
            f"{call.name} takes {counted(function.arity, 'argument')}", span=call.span
        )
    return function
