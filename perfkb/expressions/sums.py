"""A comparison of a sum with a number, as an ordered decision diagram.

Once some terms are set, what is left of it depends only on their total. So counting meets few
distinct cases, where a totalizer would remember which terms made up that total.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from perfkb.expressions.circuit import FALSE, TRUE, Circuit
from perfkb.expressions.domains import Exact
from perfkb.expressions.values import COMPARATORS

MAX_TERMS = 100
"""The diagram is as deep as the sum is long, and is walked recursively."""


def _suffix_sums(numbers: Sequence[Exact]) -> list[Exact]:
    """For each position, and for the end, the sum of the numbers from there on."""
    return list(itertools.accumulate(reversed(numbers), initial=0))[::-1]


def compared_sum(
    circuit: Circuit,
    terms: Sequence[Mapping[Exact, int]],
    comparator: str,
    limit: Exact,
    spend: Callable[[int], None],
) -> int:
    """Each term gives, for each of its values, the literal that says it has that value."""
    least = _suffix_sums([min(term) for term in terms])
    most = _suffix_sums([max(term) for term in terms])

    @cache
    def rest(at: int, left: Exact) -> int:
        totals = (least[at], most[at], min(max(left, least[at]), most[at]))
        outcomes = {COMPARATORS[comparator](total, left) for total in totals}
        if len(outcomes) == 1:
            return TRUE if outcomes.pop() else FALSE
        spend(len(terms[at]))
        branches = [
            circuit.all((literal, rest(at + 1, left - value)))
            for value, literal in terms[at].items()
        ]
        return circuit.any(branches)

    return rest(0, limit)
