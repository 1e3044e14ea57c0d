"""What a criterion may assume about a measure: which way it is better, and when it counts."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import (
    Call,
    Name,
    Node,
    Operation,
    children,
    names,
    substitute,
    walk,
    word,
)

SIGNS = {"lower": -1, "higher": 1}
UNKNOWN = 0
"""The sign of a measure of which nobody has said which way it is better."""
_STATED_BY = {"minimize": "lower", "lowest": "lower", "maximize": "higher", "highest": "higher"}
_TIME = r"((run|cpu|wall)?time|seconds|elapsed|duration|latency|cpu|wall)( ([mun]?s|secs?))?"
_MEMORY = r"(memory|mem|(max)?rss)( usage)?( ([kmg]i?b|bytes))?"
_FINISHED = "status = 'solved' and (cutoff is null or time is null or time <= cutoff)"
_MET_THE_LIMIT = """status in ('timeout', 'memout')
    and (cutoff is null or cutoff = measured_cutoff or time <= cutoff)"""


def stated_by(criterion: str | None) -> dict[str, str]:
    """Return the direction that a criterion such as `lowest(cost)` gives its measure."""
    call = parse_expression(criterion) if criterion else None
    if isinstance(call, Call):
        measure = call.arguments[0] if call.arguments else call.keywords.get("measure")
        keyword = call.keywords.get("better")
        better = _STATED_BY.get(call.name) or (keyword and word(keyword))
        if measure and (name := word(measure)) and better in SIGNS:
            return {name: better}
    return {}


def is_time(name: str) -> bool:
    """Whether the name is that of a time, such as `compile_time` or `latency (ms)`."""
    return _ends_with(name, _TIME)


def is_resource(name: str) -> bool:
    """Whether the name is that of a time or of memory."""
    return is_time(name) or _ends_with(name, _MEMORY)


def _ends_with(name: str, pattern: str) -> bool:
    """A rate, such as `ops per cpu`, is no amount of what it ends with."""
    words = re.findall(r"[a-z]+|/", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]{2})", " ", name).lower())
    is_rate = "per" in words or "/" in words
    return not is_rate and bool(re.fullmatch(f"(.* )?{pattern}", " ".join(words)))


def counts(measure: Node) -> Node:
    """Return the condition under which a run's value of the measure is a result.

    A solution counts though its run met the limit. The time and memory of such a run do not.
    """
    ended = _FINISHED
    if not any(map(is_resource, names(measure))):
        ended += f" or {_MET_THE_LIMIT}"
    return substitute(parse_expression(f"measure is not null and ({ended})"), {"measure": measure})


class Ratio(NamedTuple):
    """A value that divides by a `measure` or by its best. A negative divisor reverses the order."""

    measure: str
    allows_negatives: bool


def is_best(node: Node) -> bool:
    return isinstance(node, Call) and node.name == "best" and 1 <= len(node.arguments) <= 2


def ratio_in(value: Node | None) -> Ratio | None:
    """Return what kind of ratio to the best a class's value is, if it is one."""
    parts = list(walk(value)) if value else []
    measure = next((children(part)[0] for part in parts if is_best(part)), None)
    quotients = (part for part in parts if isinstance(part, Operation) and part.operator == "/")
    divisors = [quotient.operands[-1] for quotient in quotients]
    if measure is None or not any(names(divisor) & names(measure) for divisor in divisors):
        return None
    signed = {name for divisor in divisors for name in _signed_names(divisor)}
    return Ratio(measure.span.text, allows_negatives=not signed & names(measure))


def _signed_names(node: Node) -> Iterator[str]:
    """Yield the names whose sign can reach the node's value."""
    match node:
        case Name(name):
            yield name
        case Call(name="abs") | Operation(operator="=" | "!=" | "<" | "<=" | ">" | ">="):
            pass
        case _:
            for part in children(node):
                yield from _signed_names(part)


def direction(measure: Node, signs: Mapping[str, int]) -> int:
    """Return 1 if a better run has a higher value, as of `ops / 1000` or `1 / time`, else -1."""
    trends = _trends(measure, signs)
    if len(trends) != 1 or UNKNOWN in trends:
        raise PerfkbError(
            f"nothing says whether a lower or a higher {measure.span.text} is better",
            span=measure.span,
            hint="Give the criterion the argument `better = lower` or `better = higher`.",
        )
    return trends.pop()


def _trends(node: Node, signs: Mapping[str, int]) -> set[int]:
    """The ways in which better measures move it. Measures and factors are taken to be positive."""
    if isinstance(node, Name):
        return {signs[node.name]} if node.name in signs else set()
    if isinstance(node, Call) and node.name == "best":
        return set()
    parts = [_trends(part, signs) for part in children(node)]
    if isinstance(node, Operation) and node.operator in ("negate", "/"):
        parts[-1] = {-trend for trend in parts[-1]}
    return set().union(*parts)
