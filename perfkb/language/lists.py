"""Lists: how they are written, and the functions that sum them up."""

import math
from collections.abc import Callable

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError
from perfkb.expressions.tree import Call, Items
from perfkb.language.values import Datum, Value, bases_of, items_in

MAX_ITEMS = 1_000_000

AGGREGATES = ("count", "sum", "mean", "median", "min", "max")


def listed(node: Items, *values: Value) -> Datum:
    items = []
    for part, value in zip(node.items, values, strict=True):
        items += items_in(value, part.span)
        if len(items) > MAX_ITEMS:
            raise PerfkbError(f"a list has at most {MAX_ITEMS:,} items", span=node.span)
    return Datum(items, bases_of(*values))


def aggregated(call: Call, *values: Value) -> Datum:
    """An empty cell makes the result empty: leaving it out could hide a failed run."""
    if len(values) != 1 or call.keywords:
        hint = f"As in: {call.name}(rank.score)"
        raise PerfkbError(f"{call.name} takes one list", span=call.span, hint=hint)
    (value,), span = values, call.arguments[0].span
    if call.name == "count":
        if isinstance(value, Answer) and "algorithms" not in value.columns:
            return Datum(len(value.body), bases_of(value))
        return Datum(len(items_in(value, span)), bases_of(value))
    numbers = []
    for item in items_in(value, span):
        if isinstance(item, str):
            raise PerfkbError(f"expected numbers, but this list holds {item!r}", span=span)
        if item is None:
            return Datum(None, bases_of(value))
        numbers.append(float(item))
    try:
        has_value = numbers or call.name == "sum"
        return Datum(_summary(call.name)(numbers) if has_value else None, bases_of(value))
    except OverflowError:
        raise PerfkbError("this has no finite value", span=call.span) from None


def _summary(name: str) -> Callable[[list[float]], float]:
    from statistics import fmean, median

    summaries: dict[str, Callable[[list[float]], float]]
    summaries = {"sum": math.fsum, "mean": fmean, "median": median, "min": min, "max": max}
    return summaries[name]
