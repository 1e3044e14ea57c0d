"""Turns a doubt into complete commands.

Each way to settle it is tried, as a dry run, until no point is left open. The search is best-first.
"""

import heapq
import itertools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from perfkb.api.summary import Summary
from perfkb.errors import Offer, PerfkbError, Unclear, counted
from perfkb.readers.doubts import MOST_OFFERS, Choice, Doubt, merged
from perfkb.readers.options import ImportOptions

_MOST_ATTEMPTS = 30
_UNLIKELY = 5
"""The cost of a way that is 150 times less likely than the likeliest."""


class _Way(NamedTuple):
    """The choices made so far. The `number` puts the earlier of two equally likely ways first.

    Its `promise` is a first choice that is always offered.
    """

    cost: float
    number: int
    options: ImportOptions
    meanings: Sequence[str]
    doubts: Sequence[Doubt]
    promise: Choice | None = None


def unclear(
    first: Doubt,
    options: ImportOptions,
    attempt: Callable[[ImportOptions], Summary],
    arguments: Callable[[ImportOptions], list[str]],
    can_repeat: bool,
) -> PerfkbError:
    """The error to raise for an import that ended in this doubt."""
    ways: list[_Way] = []
    numbers = itertools.count()

    def branch(way: _Way, doubt: Doubt) -> None:
        for choice in doubt.choices:
            further = ImportOptions(**merged(vars(way.options), choice.options))
            if further != way.options:
                cost = way.cost + choice.cost
                meanings = [*way.meanings, choice.meaning]
                doubts = [*way.doubts, doubt]
                promise = way.promise or (choice if choice.always and not way.doubts else None)
                heapq.heappush(ways, _Way(cost, next(numbers), further, meanings, doubts, promise))

    branch(_Way(0, 0, options, (), ()), first)
    offers: dict[Hashable, Offer] = {}
    points = {first.message: first}
    obstacle: PerfkbError | None = None
    kept: list[Choice | None] = [None]
    attempts = 0
    while ways and attempts < _MOST_ATTEMPTS:
        way = heapq.heappop(ways)
        is_needless = len(offers) >= MOST_OFFERS or (offers and way.cost > _UNLIKELY)
        if is_needless and way.promise in kept:
            continue
        attempts += 1
        try:
            summary = attempt(replace(way.options, dry_run=True, save_plan=None))
        except PerfkbError as error:
            if isinstance(error, Doubt) and error.choices:
                branch(way, error)
            else:
                obstacle = obstacle or error
            continue
        # Ways with the same effect are one offer. A summary shows neither decimals nor dates.
        effect = (summary.effect, way.options.decimal, way.options.dates)
        meaning = _meaning(summary, way.meanings)
        changes = {
            keyword: value
            for keyword, value in vars(way.options).items()
            if value is not getattr(options, keyword)
        }
        offers.setdefault(effect, Offer(meaning, arguments(way.options), changes))
        kept.append(way.promise)
        points |= {doubt.message: doubt for doubt in way.doubts}
    if not offers:
        return obstacle or first
    lines = [first.message]
    for doubt in list(points.values())[1:]:
        place = "" if doubt.place == first.place else f"{doubt.place}: "
        lines.append(place + doubt.message)
    return Unclear("\n".join(lines), list(offers.values()), first.place, can_repeat)


def _meaning(summary: Summary, choices: Sequence[str]) -> str:
    """Describe an offer, as in `2 algorithms (a, b) on 2 instances; 2 solved, 2 timeout`."""
    basis = summary.answer.basis
    names = ", ".join(summary.first_algorithms)
    if basis.algorithms > len(summary.first_algorithms):
        names += ", ..."
    algorithms = counted(basis.algorithms, "algorithm")
    shape = f"{algorithms} ({names}) on {counted(basis.instances, 'instance')}"
    if summary.measure:
        shape += f", {summary.measure}"
    statuses = ", ".join(f"{count:,} {status}" for status, count in summary.statuses.items())
    return "; ".join(filter(None, [shape, statuses, *dict.fromkeys(choices)]))
