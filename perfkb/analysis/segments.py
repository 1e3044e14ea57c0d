"""Cuts noisy series into stretches of one level each, in a way that outliers cannot sway.

This is optimal partitioning under a capped squared loss (Fearnhead and Rigaill, "Changepoint
Detection in the Presence of Outliers", 2019). The levels come from a grid, so many series can be
worked out side by side.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, median
from perfkb.analysis.noise import noise_of

OUTLIER = 3.0
"""From so many deviations on, a value's loss grows no further."""
LASTING = 5
"""So many values make a level."""
_PENALTY = 2.0
"""A cut costs this times log(length). That is generous: `step_tests` tests each cut again."""
_MIN_PENALTY = OUTLIER**2 + 1
"""More than one value can gain, so that a stretch has at least two."""
_LEVELS_A_DEVIATION = 3
_MAX_LEVELS = 256
_SIDE_BY_SIDE = 128
_AROUND = 60
_NEAR = 0.25
_MAX_RETURNING = 0.15
"""A cut goes if this share of the `_AROUND` values on one side lie at the other's level, to within
`_NEAR` times the change."""


class Segments(NamedTuple):
    """`cuts` are where a new stretch starts. Each value has its level, and its noise."""

    cuts: list[int]
    levels: Array
    deviations: Array


def segments_of(series: Sequence[Array]) -> list[Segments]:
    deviations = [noise_of(values) for values in series]
    grids = list(map(_grid, series, deviations))
    cuts: dict[int, list[int]] = {}
    alike_first = sorted(range(len(series)), key=lambda at: (len(grids[at]), len(series[at])))
    for start in range(0, len(series), _SIDE_BY_SIDE):
        batch = alike_first[start : start + _SIDE_BY_SIDE]
        found = _best_cuts(*([own[at] for at in batch] for own in (series, deviations, grids)))
        for at, own in zip(batch, found, strict=True):
            cuts[at] = _without_returns(series[at], _without_excursions(series[at], own))
    return [
        Segments(cuts[at], levels_between(values, cuts[at]), deviations[at])
        for at, values in enumerate(series)
    ]


def _without_returns(values: Array, cuts: list[int]) -> list[int]:
    """Drop the cuts at which two levels only take turns, the plainest case first."""
    ends = [0, *cuts, len(values)]

    def share_at(number: int) -> float:
        start, cut, end = ends[number : number + 3]
        return _returning_share(values[start:cut][-_AROUND:], values[cut:end][:_AROUND])

    shares = [share_at(number) for number in range(len(cuts))]
    while shares and max(shares) > _MAX_RETURNING:
        worst = int(np.argmax(shares))
        del ends[worst + 1], shares[worst]
        for number in range(max(worst - 1, 0), min(worst + 1, len(shares))):
            shares[number] = share_at(number)
    return ends[1:-1]


def _returning_share(before: Array, after: Array) -> float:
    """Return the share of one side's values at the other's level, beyond what noise explains.

    A step moves the runs of fast and slow machines alike, so both sides scatter in the same way.
    A new mix of machines leaves some runs where they were.
    """
    old, new = median(before), median(after)
    change = new - old

    def share(values: Array, level: float) -> float:
        return np.count_nonzero(np.abs(values - level) < _NEAR * abs(change)) / len(values)

    # One value may be an outlier.
    came_back = share(after, old) - share(before, old - change) - 1 / len(after)
    came_early = share(before, new) - share(after, new + change) - 1 / len(before)
    return max(came_back, came_early)


def _without_excursions(values: Array, cuts: list[int]) -> list[int]:
    """A few values that lie beyond the levels on both sides are outliers, and no stretch."""
    kept: list[int] = []
    for cut, end in zip(cuts, [*cuts[1:], len(values)], strict=False):
        if kept and cut - kept[-1] < LASTING:
            start = kept[-2] if len(kept) > 1 else 0
            before, short, after = map(
                median, np.split(values[start:end], [kept[-1] - start, cut - start])
            )
            if (short - before) * (after - short) < 0:
                # What is left of the change lies on the side where the larger move was.
                if abs(after - short) > abs(short - before):
                    kept[-1] = cut
                continue
        kept.append(cut)
    return kept


def levels_between(values: Array, cuts: Sequence[int]) -> Array:
    return np.concatenate([np.full(len(part), median(part)) for part in np.split(values, cuts)])


def _grid(values: Array, deviations: Array) -> Array:
    """Return the levels that have values near them; of very many, those that have most."""
    spacing = deviations / _LEVELS_A_DEVIATION
    cells, counts = np.unique(np.round(values / spacing) * spacing, return_counts=True)
    levels: Array = cells[np.argsort(-counts, kind="stable")[:_MAX_LEVELS]]
    return levels


def _best_cuts(
    series: Sequence[Array], deviations: Sequence[Array], grids: Sequence[Array]
) -> list[list[int]]:
    """Viterbi's algorithm. A series is padded with NaN, which costs the same at every level."""
    values, noises = _padded(series).T, _padded(deviations).T
    levels = _padded(grids)
    penalties = np.array([max(_PENALTY * math.log(len(own)), _MIN_PENALTY) for own in series])
    rows = np.arange(len(series))
    costs = np.zeros(levels.shape)
    starts = np.zeros(levels.shape, np.int32)
    best_starts = np.zeros(values.shape, np.int32)
    for at, (column, noise) in enumerate(zip(values, noises, strict=True)):
        costs += np.fmin(np.square((column[:, None] - levels) / noise[:, None]), OUTLIER**2)
        best = costs.argmin(axis=1)
        best_starts[at] = starts[rows, best]
        afresh = (costs[rows, best] + penalties)[:, None]
        np.putmask(starts, costs > afresh, at + 1)
        np.minimum(costs, afresh, out=costs)

    found = []
    for row, own in enumerate(series):
        cuts = [len(own)]
        while start := int(best_starts[cuts[-1] - 1, row]):
            cuts.append(start)
        found.append(cuts[:0:-1])
    return found


def _padded(arrays: Sequence[Array]) -> Array:
    padded = np.full((len(arrays), max(map(len, arrays))), np.nan)
    for row, values in zip(padded, arrays, strict=True):
        row[: len(values)] = values
    return padded
