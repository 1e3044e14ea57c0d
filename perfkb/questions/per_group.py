"""A result for each group of `by`, and how results are made from others.

A group for which the clauses leave nothing has the reason in the place of its result. That passes
through everything that is made from it, until `by` leaves the group out and says so.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeAlias, TypeVar

from perfkb.errors import PerfkbError
from perfkb.expressions.tree import Node
from perfkb.questions.clauses import Clauses, Key, spell_group

T = TypeVar("T")
V = TypeVar("V")


class Nothing(PerfkbError):
    """The clauses leave no run to ask about."""


PerGroup: TypeAlias = Mapping[Key, T | Nothing]


def only(results: PerGroup[T]) -> T:
    """The result of the one group that there is without `by`."""
    (result,) = results.values()
    return required(result)


def required(result: T | Nothing) -> T:
    if isinstance(result, Nothing):
        raise result
    return result


def mapped(clauses: Clauses, function: Callable[..., T], *operands: PerGroup[Any]) -> PerGroup[T]:
    """The function of each group's operands. A refusal names the group that caused it."""
    results: dict[Key, T | Nothing] = {}
    for key in clauses.keys:
        values = [operand[key] for operand in operands]
        try:
            reasons = [value for value in values if isinstance(value, Nothing)]
            results[key] = reasons[0] if reasons else function(*values)
        except Nothing as reason:
            results[key] = reason
        except PerfkbError as error:
            raise error.at(place=f"for {spell_group(clauses.by, key)}" if key else "") from None
    return results


def together(
    clauses: Clauses, variants: PerGroup[V], evaluate: Callable[[Clauses, V], PerGroup[T]]
) -> PerGroup[T]:
    """Evaluates once for all the groups that have the same variant, which usually is all."""
    results: dict[Key, T | Nothing] = {}
    alike: dict[Hashable, list[Key]] = defaultdict(list)
    for key in clauses.keys:
        variant = variants[key]
        if isinstance(variant, Nothing):
            results[key] = variant
        else:
            alike[variant.span.text if isinstance(variant, Node) else variant].append(key)
    for keys in alike.values():
        own = clauses._replace(keys=tuple(keys))
        results |= evaluate(own, required(variants[keys[0]]))
    return results
