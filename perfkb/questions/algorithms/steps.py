"""The question `steps`: which commit made it slower?"""

import math
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.histories import SHORTEST, History, Step, histories_of
from perfkb.analysis.segments import LASTING
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted, some
from perfkb.questions.algorithms.timelines import Timeline, Timelines, timelines_of
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection

_COLUMNS = ("before", "after", "ratio", "low", "high", "direction", "certain", "age", "leeway")
_LASTING_FAILURES = 3


class Judged(NamedTuple):
    """A timeline's successful runs, with the `history` of their values or of their logarithms."""

    timeline: Timeline
    places: Array
    values: Array
    is_log: bool
    history: History

    @property
    def levels(self) -> Array:
        return np.exp(self.history.levels) if self.is_log else self.history.levels


class _Change(NamedTuple):
    """Between the commits at two places. One to or from failures has no ratios."""

    before: int
    after: int
    ratios: tuple[float | None, float | None, float | None]
    is_better: bool
    certain: bool
    leeway: int = 0


def steps(selection: Selection, along: Named | None = None) -> Answer:
    found = timelines_of(selection, along)
    if len(found.commits) < SHORTEST:
        raise PerfkbError(
            f"a history needs {SHORTEST} {found.along}s to show its noise, "
            f"and this one has {len(found.commits)}",
            hint="Until then, ask `compare`.",
        )
    judged = judge(found.timelines)
    changes = [(each, change) for each in found.timelines for change in _failures(each)]
    for each in judged:
        changes += [(each.timeline, _change(each, step, found.sign)) for step in each.history.steps]
    changes.sort(key=lambda pair: (-pair[1].after, -_size(pair[1])))
    rows = [{**timeline.names, **_row(found, change)} for timeline, change in changes]
    basis = found.basis.noting(*_notes(found, judged, rows))
    return Answer([*found.timelines[0].names, *_COLUMNS], rows, basis)


def judge(timelines: list[Timeline]) -> list[Judged]:
    """Those with enough successful runs. Noise grows with the value, hence the logarithms."""
    chosen = []
    for each in timelines:
        succeeded = np.isfinite(each.values)
        values = each.values[succeeded]
        if len(values) >= SHORTEST:
            chosen.append((each, each.places[succeeded], values, bool(values.min() > 0)))
    histories = histories_of(
        [np.log(values) if is_log else values for *_, values, is_log in chosen]
    )
    return [Judged(*each, history) for each, history in zip(chosen, histories, strict=True)]


def _change(judged: Judged, step: Step, sign: int) -> _Change:
    ends = (step.change, step.change - step.margin, step.change + step.margin)
    level = float(judged.history.levels[step.at - 1])
    ratio = low = high = None
    if judged.is_log:
        ratio, low, high = map(math.exp, ends)
    elif level > 0:
        least = 0 if judged.values.min() >= 0 else -math.inf
        ratio, low, high = (max(1 + end / level, least) for end in ends)
    before, after = judged.places[step.at - 1 : step.at + 1].tolist()
    is_better = step.change * sign > 0
    return _Change(before, after, (ratio, low, high), is_better, step.certain, step.leeway)


def _failures(timeline: Timeline) -> Iterator[_Change]:
    """Where it began to fail for some commits or until now, and where it ceased to."""
    places = timeline.places.tolist()
    start = 0
    for has_failed, together in groupby(np.isnan(timeline.values).tolist()):
        end = start + len(list(together))
        is_lasting = end - start >= _LASTING_FAILURES
        if has_failed and start and (is_lasting or end == len(places)):
            yield _Change(places[start - 1], places[start], (None, None, None), False, is_lasting)
        if has_failed and is_lasting and end < len(places):
            certain = len(places) - end >= _LASTING_FAILURES
            yield _Change(places[end - 1], places[end], (None, None, None), True, certain)
        start = end


def _size(change: _Change) -> float:
    ratio = change.ratios[0]
    return abs(math.log(ratio)) if ratio and ratio > 0 else math.inf


def _row(found: Timelines, change: _Change) -> dict[str, Any]:
    cells = (
        found.commits[change.before],
        found.commits[change.after],
        *change.ratios,
        "better" if change.is_better else "worse",
        change.certain,
        len(found.commits) - 1 - change.after,
        change.leeway,
    )
    return dict(zip(_COLUMNS, cells, strict=True))


def name_of(timeline: Timeline) -> str:
    instance, *algorithm = timeline.names.values()
    return algorithm[0] if algorithm and instance == "all" else ", ".join([instance, *algorithm])


def _notes(found: Timelines, judged: list[Judged], rows: list[dict[str, Any]]) -> Iterator[str]:
    commits = f"{found.along}s"
    yield (
        f"From {found.commits[0]} to {found.commits[-1]}. "
        "A ratio is after over before, with a 95% interval."
    )
    if any(not row["certain"] for row in rows):
        yield f"A change is not yet certain until {LASTING} {commits} on each side bear it out."
    if any(row["ratio"] is None for row in rows):
        yield "A change without a ratio is one to or from failed runs, or from a level of 0."
    if odd := [name_of(each.timeline) for each in judged if each.history.ends_oddly]:
        yield f"The last value stands out, but no more than earlier outliers, for {some(odd)}."
    valued = [each for each in found.timelines if np.isfinite(each.values).any()]
    if never := [name_of(each) for each in found.timelines if np.isnan(each.values).all()]:
        yield f"No run has a {found.measure or 'result'} for {some(never)}."
    named = {name_of(each.timeline) for each in judged}
    if short := [name_of(each) for each in valued if name_of(each) not in named]:
        yield f"Fewer than {SHORTEST} successful runs, so only failures count, for {some(short)}."
    if failed := sum(int(np.isnan(each.values).sum()) for each in valued):
        yield f"The levels leave out {counted(failed, 'failed run')}."
