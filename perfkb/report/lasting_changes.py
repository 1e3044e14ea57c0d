"""Which steps of a history still hold, and what each commit did."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, compress
from typing import Literal, NamedTuple

import numpy as np

from perfkb.analysis.comparisons import magnitude
from perfkb.analysis.segments import LASTING
from perfkb.answers.answer import Row
from perfkb.questions.algorithms.steps import name_of
from perfkb.questions.algorithms.timelines import Timeline, Timelines
from perfkb.report.wording import agreeing, listed, percentage
from perfkb.store.records import Value

Event = Literal["moves", "leaves zero", "starts failing", "runs again", "starts working"]
Fate = Literal["in force", "undone", "a return", "discontinued"]

_LOSS_WITHOUT_RATIO = math.log(1000)
"""A failure counts like this ratio, as does a change from 0 or to it."""
_LONGEST_DIP = 10
"""An improvement that holds for more commits is lost by a regression."""
_RESIDUE = 0.25
"""A step is undone once less than this share of it is left. Levels are too noisy to ask for 0."""
_NAMED_BENCHMARKS = 3
_STANDS_OUT = 2
"""If the largest step of a commit is so many times its smallest, its benchmark is named."""


class Step(NamedTuple):
    """A `row` of `steps`. Its `loss` is the logarithm of its ratio, and positive if it is worse.

    `undone_at` is the commit that took it back. A step is `a return` if it only takes back a
    regression, or ends a short dip. It is `discontinued` if its benchmark no longer runs.
    """

    row: Row
    benchmark: str
    event: Event
    loss: float
    fate: Fate
    undone_at: str | None


def steps_of(rows: Sequence[Row], found: Timelines, labels: Mapping[str, str]) -> list[Step]:
    """Return the regressions in force first, then the improvements, each largest first."""
    timelines = {tuple(timeline.names.values()): timeline for timeline in found.timelines}
    steps: list[Step] = []
    for key, own in by_benchmark(sorted(rows, key=lambda row: -row["age"]), found).items():
        steps += _steps(own, timelines[key], len(found.commits), name_of(timelines[key], labels))
    return sorted(
        steps, key=lambda step: (step.fate != "in force", step.loss <= 0, -abs(step.loss))
    )


def by_benchmark(rows: Iterable[Row], found: Timelines) -> dict[tuple[Value, ...], list[Row]]:
    """Group the rows of `steps` by the names of their timeline."""
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row.get(name, "") for name in found.timelines[0].names)].append(row)
    return groups


def _steps(rows: Sequence[Row], timeline: Timeline, commits: int, name: str) -> Iterator[Step]:
    """Judge the `rows` of one benchmark, oldest first."""
    events = [event_of(row, timeline, commits) for row in rows]
    losses = list(map(_loss, rows, events))
    levels = [0, *accumulate(losses)]
    # A benchmark that has paused for as long before may just be paused again.
    pause = max(np.diff(timeline.places).max(initial=0), LASTING)
    has_ended = commits - timeline.places[-1] > pause
    for at, (row, event, loss) in enumerate(zip(rows, events, losses, strict=True)):
        later = zip(rows[at + 1 :], levels[at + 2 :], strict=True)
        undoing = (own["after"] for own, level in later if _is_gone(level - levels[at], loss))
        undone_at = next(undoing, None) if loss else None
        fate: Fate = "discontinued" if has_ended else "in force"
        recent = (own["age"] - row["age"] <= _LONGEST_DIP for own in rows[:at])
        ends_dip = any(
            _is_gone(abs(levels[at + 1] - own), loss) for own in compress(levels, recent)
        )
        is_recovery = _is_gone(levels[at + 1] - min(levels[: at + 1]), loss)
        if (loss > 0 and ends_dip) or (loss < 0 and is_recovery):
            fate = "a return"
        yield Step(row, name, event, loss, "undone" if undone_at else fate, undone_at)


def event_of(row: Row, timeline: Timeline, commits: int) -> Event:
    if row["ratio"] is not None:
        return "moves"
    place, failures = commits - 1 - row["age"], timeline.failures
    earlier = timeline.places[timeline.places < place]
    if place in failures:
        return "starts failing"
    if not np.isin(earlier[-1:], failures).any():
        return "leaves zero"
    return "starts working" if np.isin(earlier, failures).all() else "runs again"


def _loss(row: Row, event: Event) -> float:
    """asv also runs a new benchmark on old commits, so a first success is no improvement."""
    if event == "starts working":
        return 0
    size = magnitude(row["ratio"]) if (row["ratio"] or 0) > 0 else _LOSS_WITHOUT_RATIO
    return size if row["direction"] == "worse" else -size


def _is_gone(left: float, loss: float) -> bool:
    return left * math.copysign(1, loss) < _RESIDUE * abs(loss)


def by_commit(steps: Iterable[Step]) -> list[list[Step]]:
    """Group the steps that one commit takes in the same way, the largest group in sum first."""
    groups = defaultdict(list)
    for step in steps:
        way = step.row["direction"], step.event, step.fate, step.undone_at
        groups[step.row["after"], way].append(step)
    return sorted(groups.values(), key=lambda group: -abs(sum(step.loss for step in group)))


def net_changes(steps: Sequence[Step]) -> dict[str, int]:
    """Count the benchmarks that still run and are worse than they began, and those better."""
    ended = {step.benchmark for step in steps if step.fate == "discontinued"}
    losses = defaultdict(list)
    for step in steps:
        if step.loss and step.benchmark not in ended:
            losses[step.benchmark].append(step.loss)
    # What is left of a step that was undone is noise.
    net = [sum(own) for own in losses.values() if not _is_gone(abs(sum(own)), min(map(abs, own)))]
    return {"worse": sum(loss > 0 for loss in net), "better": sum(loss < 0 for loss in net)}


def told(group: Sequence[Step], found: Timelines) -> str:
    """Return `time is 8.0% to 12% higher for 25 of 30 benchmarks`. The largest step is first."""
    benchmarks = listed([step.benchmark for step in group])
    if len(group) > _NAMED_BENCHMARKS:
        benchmarks = f"{len(group):,} of {len(found.timelines):,} benchmarks"
    event = group[0].event
    if event == "moves":
        shares = sorted((step.row["ratio"] - 1 for step in group), key=abs)
        size = " to ".join(dict.fromkeys(map(percentage, (shares[0], shares[-1]))))
        way = "higher" if shares[0] > 0 else "lower"
        text = f"{found.measure} is {size} {way} for {benchmarks}"
        stands_out = abs(group[0].loss) > _STANDS_OUT * abs(group[-1].loss)
        if stands_out and len(group) > _NAMED_BENCHMARKS:
            text += f", most for {group[0].benchmark}"
    elif event == "leaves zero":
        text = f"{found.measure} gets {group[0].row['direction']} for {benchmarks}, from 0 or below"
    else:
        text = f"{benchmarks} {agreeing(group, event, event.replace('s ', ' '))}"
    return text if any(step.row["certain"] for step in group) else f"{text} (not yet certain)"
