"""The values of a numeric option, from its ends and its step."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, cast

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.domains import Steps, exact, inexact
from perfkb.expressions.exact import exact_value
from perfkb.expressions.linear import Line, as_line
from perfkb.expressions.tree import Node, names, walk
from perfkb.expressions.values import value_of

MAX_LISTED = 10_000
MAX_PARTS = 30


def stepped(
    low: float, high: float, step: float | Node, name: str, decimals: int | None = None
) -> Sequence[float]:
    """Return the values from `low` to at most `high`.

    A `step` that is a formula gives the next value from `n`, or the option's name. With `decimals`,
    that value is rounded before the next step starts from it.
    """
    if low > high:
        raise PerfkbError(f"the minimum {low} is above the maximum {high}")
    if isinstance(step, int | float):
        return _evenly(low, high, step)
    if sum(1 for _ in walk(step)) > MAX_PARTS:
        raise PerfkbError(f"this step has more than {MAX_PARTS} parts", span=step.span)
    if strangers := names(step) - {"n", name}:
        raise unknown("name", min(strangers), ["n", name], step.span)
    match [as_line(step, variable, {}) for variable in names(step)]:
        case [Line(1, intercept)] if _has_at_most(decimals, low, intercept):
            return _evenly(low, high, intercept)
    values = [inexact(exact(low))]
    while values[-1] < high:
        following = _following(step, {"n": values[-1], name: values[-1]}, decimals)
        if following is None or isinstance(following, str) or following <= exact(values[-1]):
            message = f"this step does not lead from {values[-1]} to a larger number"
            raise PerfkbError(message, span=step.span)
        if following > exact(high):
            break
        if len(values) == MAX_LISTED:
            raise PerfkbError(f"this step gives more than {MAX_LISTED:,} values", span=step.span)
        values.append(inexact(following))
    return tuple(values)


def _evenly(low: float, high: float, step: float) -> Steps:
    if step <= 0:
        raise PerfkbError(f"the step must be positive, not {step}")
    first, distance = exact(low), exact(step)
    is_whole = isinstance(first, int) and isinstance(distance, int)
    if not is_whole and step < math.ulp(max(abs(low), abs(high))):
        raise PerfkbError(f"the step {step} is too small to tell numbers of this size apart")
    return Steps(first, distance, int((exact(high) - first) // distance) + 1)


def _has_at_most(decimals: int | None, *numbers: float) -> bool:
    return decimals is None or all(round(number, decimals) == number for number in numbers)


def _following(step: Node, known: Mapping[str, float], decimals: int | None) -> Any:
    """Return the next value. One to be rounded is computed in floats, which decide on a half."""
    value = exact_value(step, known)
    if decimals is None or not isinstance(value, Fraction):
        return value
    scale = 10**decimals
    return exact(Fraction(round(cast(float, value_of(step, known)) * scale), scale))


def listed(numbers: Sequence[float]) -> tuple[float, ...]:
    return tuple(sorted({inexact(exact(number)) for number in numbers}))
