"""Which steps of a history still hold, and what each commit did."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np

from perfkb.answers.answer import Row
from perfkb.questions.algorithms.steps import name_of
from perfkb.questions.algorithms.timelines import Timeline, Timelines
from perfkb.report.wording import listed, moved

Event = Literal["moves", "leaves zero", "starts failing", "runs again"]

_MAX_LOSS = math.log(1000)
"""A failure counts like this ratio, as does a change from 0 or to it."""
_RESIDUE = 0.25
"""A step is undone once less than this share of it is left. Levels are too noisy to ask for 0."""
_NAMED_BENCHMARKS = 3
_STANDS_OUT = 2
"""If the largest step of a commit is so many times its smallest, its benchmark is named."""
_PLURALS = {"starts failing": "start failing", "runs again": "run again"}


class Step(NamedTuple):
    """A `row` of `steps`. Its `loss` is the logarithm of its ratio, and positive if it is worse.

    `undone_at` is the commit that took it back. An improvement that only takes back what had been
    lost is a `recovery`.
    """

    row: Row
    benchmark: str
    event: Event
    loss: float
    undone_at: str | None
    is_recovery: bool


def steps_of(rows: Sequence[Row], found: Timelines) -> list[Step]:
    """Return the steps that still hold first, and among those the largest."""
    timelines = {tuple(timeline.names.values()): timeline for timeline in found.timelines}
    by_benchmark = defaultdict(list)
    for row in sorted(rows, key=lambda row: -row["age"]):
        by_benchmark[tuple(row[name] for name in found.timelines[0].names)].append(row)
    steps = []
    for key, own in by_benchmark.items():
        levels = [0, *accumulate(map(_loss, own))]
        for at, row in enumerate(own):
            loss = _loss(row)
            later = zip(own[at + 1 :], levels[at + 2 :], strict=True)
            undoing = (next_row for next_row, level in later if _is_gone(level - levels[at], loss))
            undone_at = next((next_row["after"] for next_row in undoing), None)
            is_recovery = loss < 0 and _is_gone(levels[at + 1] - min(levels[: at + 1]), loss)
            event = _event(row, timelines[key], found)
            steps.append(Step(row, name_of(timelines[key]), event, loss, undone_at, is_recovery))
    return sorted(steps, key=lambda step: (step.undone_at is not None, -abs(step.loss)))


def _loss(row: Row) -> float:
    ratio = row["ratio"]
    size = min(abs(math.log(ratio)), _MAX_LOSS) if ratio and ratio > 0 else _MAX_LOSS
    return size if row["direction"] == "worse" else -size


def _is_gone(left: float, loss: float) -> bool:
    return left * math.copysign(1, loss) < _RESIDUE * abs(loss)


def _event(row: Row, timeline: Timeline, found: Timelines) -> Event:
    if row["ratio"] is not None:
        return "moves"
    failed = {found.commits[place] for place in timeline.places[np.isnan(timeline.values)]}
    if row["after"] in failed:
        return "starts failing"
    return "runs again" if row["before"] in failed else "leaves zero"


def by_commit(steps: Iterable[Step]) -> list[list[Step]]:
    """Group the steps that one commit takes in the same way, the largest group in sum first."""
    groups = defaultdict(list)
    for step in steps:
        groups[step.row["after"], step.row["direction"], step.event, step.undone_at].append(step)
    return sorted(groups.values(), key=lambda group: -abs(sum(step.loss for step in group)))


def net_changes(steps: Iterable[Step]) -> dict[str, int]:
    """Count the benchmarks that end worse than they began, and those that end better."""
    losses = defaultdict(list)
    for step in steps:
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
        least, most = moved(shares[0]), moved(shares[-1])
        size = most if least == most else f"{least.rpartition(' ')[0]} to {most}"
        text = f"{found.measure} is {size} for {benchmarks}"
        if abs(group[0].loss) > _STANDS_OUT * abs(group[-1].loss):
            text += f", most for {group[0].benchmark}"
    elif event == "leaves zero":
        text = f"{found.measure} gets {group[0].row['direction']} for {benchmarks}, from 0 or below"
    else:
        text = f"{benchmarks} {event if len(group) == 1 else _PLURALS[event]}"
    return text if any(step.row["certain"] for step in group) else f"{text} (not yet certain)"
