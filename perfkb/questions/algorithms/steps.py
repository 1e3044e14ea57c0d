"""The question `steps`: which commit made it slower?"""

import math
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.comparisons import magnitude
from perfkb.analysis.histories import LEVEL, SHORTEST, History, Step, chance_of_lasting
from perfkb.analysis.suites import suite_of
from perfkb.answers.history_answers import FOLDED, Steps
from perfkb.errors import PerfkbError, counted, some
from perfkb.names import abbreviated
from perfkb.questions.algorithms.commit_order import Order
from perfkb.questions.algorithms.timelines import Jobs, Timeline, Timelines, timelines_of
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection

_COLUMNS: tuple[str, ...] = ("before", "after", "ratio", "low", "high", "direction")
_COLUMNS += ("certain", "probability", "age", "leeway")
_LASTING_FAILURES = 3


class Judged(NamedTuple):
    """A timeline's successful runs, with the `history` of their values or of their logarithms.

    If it `is_steadied`, the `values` are as the usual machine would have measured them. The history
    is of `turn` times them, so that higher is worse.
    """

    timeline: Timeline
    places: Array
    values: Array
    is_log: bool
    is_steadied: bool
    turn: int
    history: History

    @property
    def levels(self) -> Array:
        levels = self.turn * self.history.levels
        return np.exp(levels) if self.is_log else levels


class _Change(NamedTuple):
    """Between the commits at two places, and surely between `good` and `bad`.

    One to or from failures has no ratios.
    """

    before: int
    after: int
    good: int
    bad: int
    ratios: tuple[float | None, float | None, float | None]
    direction: str
    probability: float


def steps(selection: Selection, along: Named | None = None) -> Steps:
    found = timelines_of(selection, along)
    if len(found.commits) < SHORTEST:
        raise PerfkbError(
            f"a history needs {SHORTEST} {found.along}s to show its noise, "
            f"and this one has {len(found.commits)}",
            hint="Until then, ask `compare`.",
        )
    judged = judge(found)
    changes = [(own, change) for own in found.timelines for change in _failures(own)]
    for own in judged:
        changes += [(own.timeline, _change(own, step)) for step in own.history.steps]
    changes.sort(key=lambda pair: (-pair[1].after, -magnitude(pair[1].ratios[0])))
    rows = [{**timeline.names, **_row(found.order, change)} for timeline, change in changes]
    columns = [*found.timelines[0].names, *_COLUMNS]
    if found.order.subjects:
        columns += ["bisect", "subject"]
    answer = Steps(columns, rows, found.basis)
    return Steps(columns, rows, found.basis.noting(*_notes(found, judged, answer)))


def judge(found: Timelines) -> list[Judged]:
    """Return the timelines that have enough successful runs."""
    return [own for jobs in found.histories for own in _judge(jobs, -1 if found.sign > 0 else 1)]


def _judge(jobs: Jobs, turn: int) -> Iterator[Judged]:
    """Noise grows with the value, hence the logarithms."""
    chosen = np.flatnonzero(np.isfinite(jobs.values).sum(axis=0) >= SHORTEST)
    if not len(chosen):
        return
    values = jobs.values[:, chosen]
    are_logs = np.nanmin(values, axis=0) > 0
    history = turn * np.log(values, out=values.copy(), where=are_logs)
    suite = suite_of(history, jobs.machine_numbers)
    for at, benchmark in enumerate(chosen.tolist()):
        succeeded, is_log = np.isfinite(values[:, at]), bool(are_logs[at])
        steadied = turn * suite.steadied[succeeded, at]
        yield Judged(
            jobs.timeline(benchmark),
            jobs.places[succeeded],
            np.exp(steadied) if is_log else steadied,
            is_log,
            not np.array_equal(suite.steadied[succeeded, at], history[succeeded, at]),
            turn,
            suite.histories[at],
        )


def _change(judged: Judged, step: Step) -> _Change:
    change = judged.turn * step.change
    ends = (change, change - step.margin, change + step.margin)
    level = judged.turn * float(judged.history.levels[step.before])
    ratio = low = high = None
    if judged.is_log:
        ratio, low, high = map(math.exp, ends)
    elif level > 0:
        least = 0 if judged.values.min() >= 0 else -math.inf
        ratio, low, high = (max(1 + end / level, least) for end in ends)
    direction = "worse" if step.change > 0 else "better"
    after, earliest, bad = judged.places[[step.after, step.earliest, step.latest]].tolist()
    # A step may fall between two jobs of one commit. It is then measured against the commit before.
    firsts = np.searchsorted(judged.places, [after, earliest]).clip(1)
    before, good = judged.places[[min(firsts[0] - 1, step.before), firsts[1] - 1]].tolist()
    return _Change(before, after, good, bad, (ratio, low, high), direction, step.probability)


def _failures(timeline: Timeline) -> Iterator[_Change]:
    """Yield where it began to fail for some commits or until now, and where it ceased to."""
    places = np.unique(timeline.places).tolist()

    def change(at: int, direction: str, length: int) -> _Change:
        before, after = places[at - 1 : at + 1]
        chance = 1 if length >= _LASTING_FAILURES else chance_of_lasting(length)
        return _Change(before, after, before, after, (None, None, None), direction, chance)

    start = 0
    for has_failed, together in groupby(np.isin(places, timeline.failures).tolist()):
        end = start + len(list(together))
        is_lasting = end - start >= _LASTING_FAILURES
        if has_failed and start and (is_lasting or end == len(places)):
            yield change(start, "worse", end - start)
        if has_failed and is_lasting and end < len(places):
            yield change(end, "better", len(places) - end)
        start = end


def _row(order: Order, change: _Change) -> dict[str, Any]:
    cells = (
        order.commits[change.before],
        order.commits[change.after],
        *change.ratios,
        change.direction,
        change.probability >= LEVEL,
        change.probability,
        len(order.commits) - 1 - change.after,
        _leeway(order, change),
    )
    row: dict[str, Any] = dict(zip(_COLUMNS, cells, strict=True))
    if order.subjects:
        row["bisect"] = f"{order.commits[change.good]}..{order.commits[change.bad]}"
        row["subject"] = order.subjects[change.after]
    return row


def _leeway(order: Order, change: _Change) -> int:
    """Count the commits from `after` to the furthest that may be the cause, in either order."""
    leeway = 0
    for positions in (order.distances, order.rivals):
        good, after, bad = positions[[change.good, change.after, change.bad]].tolist()
        leeway = max(leeway, abs(after - good - 1), abs(bad - after))
    return leeway


def name_of(timeline: Timeline, labels: Mapping[str, str] = {}) -> str:
    """Return its instance, or the label of that, with what else tells its history apart."""
    instance, *others = (str(name) for name in timeline.names.values() if name is not None)
    instance = labels.get(instance, instance)
    return ", ".join(others if others and instance == "all" else [instance, *others])


def _notes(found: Timelines, judged: list[Judged], answer: Steps) -> Iterator[str]:
    commits = f"{found.along}s"
    first, last = map(abbreviated, (found.commits[0], found.commits[-1]))
    yield (
        f"{counted(len(found.timelines), 'benchmark')} over {len(found.commits):,} {commits}, "
        f"from {first} to {last}. A ratio is after over before, with a 95% interval."
    )
    if not all(answer["certain"]):
        yield f"A change is certain from a probability of {LEVEL:.0%}. Further {commits} raise it."
    if None in answer["ratio"]:
        yield "A change without a ratio is one to or from failed runs, or from a level of 0."
    if len(answer.folded()) < len(answer):
        yield (
            f"Where a {found.along} moves {FOLDED} or more benchmarks, a table has one line with "
            "their median ratio and their range. CSV and JSON have them all."
        )
    if any(jobs.machine_numbers is not None for jobs in found.histories):
        yield "The machine changes in this history. A step needs one that measured both its sides."
    elif any(own.is_steadied for own in judged):
        yield "The benchmarks move together from job to job. That is the runners, and is taken out."
    if odd := [name_of(own.timeline) for own in judged if own.history.ends_oddly]:
        yield f"The last value stands out, but no more than earlier outliers, for {some(odd)}."
    valued = [own for own in found.timelines if np.isfinite(own.values).any()]
    if never := [name_of(own) for own in found.timelines if np.isnan(own.values).all()]:
        yield f"No run has a {found.measure or 'result'} for {some(never)}."
    named = {name_of(own.timeline) for own in judged}
    if short := [name_of(own) for own in valued if name_of(own) not in named]:
        yield f"Fewer than {SHORTEST} successful runs, so only failures count, for {some(short)}."
    if failed := sum(int(np.isnan(own.values).sum()) for own in valued):
        yield f"The levels leave out {counted(failed, 'failed run')}."
