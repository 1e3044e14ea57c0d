"""Turns a doubt into complete commands.

Each way to settle it is tried, as a dry run, until no point is left open.
"""

import heapq
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from perfkb.answers.answer import Answer
from perfkb.errors import Offer, PerfkbError, Unclear, counted
from perfkb.readers.doubts import MOST_OFFERS, Doubt, Options, merged

_MOST_ATTEMPTS = 30


class _Way(NamedTuple):
    """Choices that were made so far.

    Of two that are as likely, the one that was found first comes first.
    """

    cost: float
    number: int
    options: Options
    meanings: Sequence[str]
    doubts: Sequence[Doubt]


def unclear(
    first: Doubt,
    options: Options,
    attempt: Callable[[Options], Answer],
    arguments: Callable[[Options], list[str]],
    can_repeat: bool,
) -> PerfkbError:
    """The error to raise for an import that ended in this doubt."""
    ways: list[_Way] = []
    numbers = itertools.count()

    def branch(way: _Way, doubt: Doubt) -> None:
        for choice in doubt.choices:
            further = merged(way.options, choice.options)
            if further != way.options:
                meanings = [*way.meanings, choice.meaning]
                heapq.heappush(
                    ways,
                    _Way(
                        way.cost + choice.cost,
                        next(numbers),
                        further,
                        meanings,
                        [*way.doubts, doubt],
                    ),
                )

    branch(_Way(0, 0, options, (), ()), first)
    offers: dict[str, Offer] = {}
    points: dict[str, Doubt] = {first.message: first}
    obstacle: PerfkbError | None = None
    for _ in range(_MOST_ATTEMPTS):
        if not ways or len(offers) == MOST_OFFERS:
            break
        way = heapq.heappop(ways)
        try:
            answer = attempt({**way.options, "dry_run": True, "save_plan": None})
        except PerfkbError as error:
            if isinstance(error, Doubt) and error.choices:
                branch(way, error)
            else:
                obstacle = obstacle or error
            continue
        changed = {key: value for key, value in way.options.items() if value is not options[key]}
        meaning = _meaning(answer, way.meanings)
        offers.setdefault(_effect(answer, way), Offer(meaning, arguments(way.options), changed))
        points |= {doubt.message: doubt for doubt in way.doubts}
    if not offers:
        return obstacle or first
    lines = [first.message]
    for doubt in list(points.values())[1:]:
        lines.append(
            f"{doubt.place}: {doubt.message}" if doubt.place != first.place else doubt.message
        )
    return Unclear("\n".join(lines), list(offers.values()), first.place, can_repeat)


def _rows(answer: Answer) -> dict[str, str]:
    return {row["property"]: row["value"] for row in answer.rows}


def _meaning(answer: Answer, choices: Sequence[str]) -> str:
    rows, basis = _rows(answer), answer.basis
    names = rows["algorithms"].partition(": ")[2].split(", ")
    listed = ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
    shape = f"{counted(basis.algorithms, 'algorithm')} ({listed}) on {counted(basis.instances, 'instance')}"
    measure = rows.get("measure", "").partition(", from")[0]
    parts = [", ".join(filter(None, [shape, measure])), rows["runs"].partition(": ")[2], *choices]
    return "; ".join(filter(None, parts))


def _effect(answer: Answer, way: _Way) -> str:
    """Two ways with the same effect are one offer."""
    rows = _rows(answer)
    return repr(
        [rows[key] for key in rows if not key.startswith("role ")]
        + [way.options["decimal"], way.options["dates"]]
    )
