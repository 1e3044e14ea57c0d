"""Time slices on one core that solve the most instances.

`times` is (groups, algorithms, instances), and infinite where a run is unsolved.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, blocks
from perfkb.analysis.schedule_search import UNUSED, Schedule, searched_schedule
from perfkb.expressions.rounding import TIE

_MAX_ENUMERATED = 7
"""So many instances can be shared out among slices in 4,140 ways."""


class Turn(NamedTuple):
    """An algorithm's slice, and how many instances are `solved` by the end of it."""

    algorithm: int
    seconds: float
    solved: int


def best_schedules(times: Array, cutoff: float, most: int, seconds: float) -> list[Schedule]:
    """Return each group's schedule of at `most` so many slices. Each may take so many `seconds`."""
    groups, algorithms, instances = times.shape
    if instances > _MAX_ENUMERATED:
        return [searched_schedule(own, cutoff, most, seconds) for own in times]
    width = _shares(instances, most).size + (algorithms << instances)
    parts = (_enumerated(times[block], cutoff, most) for block in blocks(groups, width))
    return [schedule for part in parts for schedule in part]


def turns_of(slices: Array, times: Array, cutoff: float) -> Iterator[list[Turn]]:
    """Yield each group's slices, shortest first. The last one has all the time that is left."""
    order = np.argsort(slices, kind="stable")
    lengths = np.sort(slices)
    solves = np.take_along_axis(times, order[..., None], axis=1) <= lengths[..., None]
    solved = np.logical_or.accumulate(solves, axis=1).sum(axis=2)
    for own in zip(order.tolist(), lengths.tolist(), solved.tolist(), strict=True):
        turns = [Turn(*turn) for turn in zip(*own, strict=True) if turn[1] != UNUSED]
        if turns:
            earlier = sum(turn.seconds for turn in turns[:-1])
            rest = cutoff - earlier
            if earlier + rest > cutoff:
                rest = math.nextafter(rest, 0)
            turns[-1] = turns[-1]._replace(seconds=max(turns[-1].seconds, rest))
        yield turns


def _enumerated(times: Array, cutoff: float, most: int) -> Iterator[Schedule]:
    """Try every way to share out the instances. Ties go to fewer slices, and then to less time."""
    groups, algorithms, instances = times.shape
    needed = np.zeros((groups, algorithms, 1))  # for each set of instances, as a bit mask
    for column in np.unstack(times, axis=2):
        needed = np.concatenate([needed, np.maximum(needed, column[..., None])], axis=2)
    fastest, least = needed.argmin(axis=1), needed.min(axis=1)

    shares = _shares(instances, most)
    solved, used = np.bitwise_count(shares).sum(axis=1, dtype=int), (shares > 0).sum(axis=1)
    spent = least[:, shares.T].sum(axis=1) / cutoff
    losses = used - solved * (instances + 1) + spent / 2
    best = np.where(spent <= 1 + TIE, losses, np.inf).argmin(axis=1)

    group, chosen = np.arange(groups)[:, None], shares[best]
    slices = np.full((groups, algorithms), UNUSED)
    lengths = np.where(chosen, least[group, chosen], UNUSED)
    np.maximum.at(slices, (group, fastest[group, chosen]), lengths)
    return map(Schedule, slices, solved[best].tolist(), solved[best].tolist())


@cache
def _shares(instances: int, most: int) -> Array:
    """Return all ways to give instances to at `most` so many slices, as rows of bit masks."""
    ways: list[list[int]] = [[]]
    for bit in (1 << at for at in range(instances)):
        joined = [
            [*way[:at], way[at] | bit, *way[at + 1 :]] for way in ways for at in range(len(way))
        ]
        ways += joined + [[*way, bit] for way in ways if len(way) < most]
    return np.array([way + [0] * (min(most, instances) - len(way)) for way in ways])
