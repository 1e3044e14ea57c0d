"""Cuts noisy series into stretches of one level each, in a way that outliers cannot sway.

This is optimal partitioning under a capped squared loss (Fearnhead and Rigaill, "Changepoint
Detection in the Presence of Outliers", 2019). The levels come from a grid, so many series can be
worked out side by side.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, size_of

OUTLIER = 3.0
"""From so many deviations on, a value's loss grows no further."""
LASTING = 5
"""So many values make a level."""
_PENALTY = 2.0
"""A cut costs this times log(length). That is generous: `step_tests` tests each cut again."""
_LEAST_PENALTY = OUTLIER**2 + 1
"""More than one value can gain, so that a stretch has at least two."""
_USUAL_SHARE = 0.8
"""Of the differences between neighbours, this share is taken to be free of steps and outliers."""
_LEVELS_A_DEVIATION = 3
_MOST_LEVELS = 256
_SIDE_BY_SIDE = 128
_ROUNDING = 1e-9
_FLICKERS = 4
_FLICKER_SHARE = 0.05
"""A series that moves so often, though mostly it stands still, is read from a coarse clock."""


class Segments(NamedTuple):
    """`cuts` are where a new stretch starts, and `levels` has each value's level."""

    cuts: list[int]
    levels: Array
    deviation: float


def segments_of(series: Sequence[Array]) -> list[Segments]:
    deviations = [noise_of(each) for each in series]
    scaled = [
        (each - np.median(each)) / deviation
        for each, deviation in zip(series, deviations, strict=True)
    ]
    grids = [_levels(each) for each in scaled]
    cuts: dict[int, list[int]] = {}
    alike_first = sorted(range(len(series)), key=lambda at: (len(grids[at]), len(series[at])))
    for start in range(0, len(series), _SIDE_BY_SIDE):
        batch = alike_first[start : start + _SIDE_BY_SIDE]
        found = _best_cuts([scaled[at] for at in batch], [grids[at] for at in batch])
        for at, own in zip(batch, found, strict=True):
            cuts[at] = _without_excursions(scaled[at], own)
    return [
        Segments(cuts[at], levels_between(each, cuts[at]), deviations[at])
        for at, each in enumerate(series)
    ]


def _without_excursions(values: Array, cuts: list[int]) -> list[int]:
    """A few values that lie beyond the levels on both sides are outliers, and no stretch."""
    kept: list[int] = []
    for cut, end in zip(cuts, [*cuts[1:], len(values)], strict=False):
        if kept and cut - kept[-1] < LASTING:
            start = kept[-2] if len(kept) > 1 else 0
            before, short, after = map(
                np.median, np.split(values[start:end], [kept[-1] - start, cut - start])
            )
            if (short - before) * (after - short) < 0:
                # What is left of the change lies on the side where the larger move was.
                if abs(after - short) > abs(short - before):
                    kept[-1] = cut
                continue
        kept.append(cut)
    return kept


def levels_between(values: Array, cuts: Sequence[int]) -> Array:
    return np.concatenate([np.full(len(part), np.median(part)) for part in np.split(values, cuts)])


def noise_of(values: Array) -> float:
    """The standard deviation, from differences between neighbours. It is never 0."""
    moves = np.sort(np.abs(np.diff(values)))
    # Even in a short series, a step and an outlier must be able to lie above the chosen one.
    place = max(min(int(_USUAL_SHARE * len(moves)), len(moves) - 4), (len(moves) - 1) // 2)
    share = (place + 1) / (len(moves) + 1)
    deviation = moves[place] / (math.sqrt(2) * NormalDist().inv_cdf((1 + share) / 2))
    rounding = _ROUNDING * max(size_of(values), 1)
    ticks = moves[moves > rounding]
    turns = np.count_nonzero(np.diff(np.sign(np.diff(values)[np.diff(values) != 0])))
    if turns >= max(_FLICKERS, _FLICKER_SHARE * len(moves)) and len(ticks):
        deviation = max(deviation, ticks[0] / 2)
    return float(max(deviation, rounding))


def _levels(values: Array) -> Array:
    """The grid's levels that have values near them; of very many, those that have most."""
    cells, counts = np.unique(np.round(values * _LEVELS_A_DEVIATION), return_counts=True)
    levels: Array = cells[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]] / _LEVELS_A_DEVIATION
    return levels


def _best_cuts(series: Sequence[Array], grids: Sequence[Array]) -> list[list[int]]:
    """Viterbi's algorithm. A series is padded with NaN, which costs the same at every level."""
    values = _padded(series).T
    levels = _padded(grids)
    penalties = np.array([max(_PENALTY * math.log(len(each)), _LEAST_PENALTY) for each in series])
    rows = np.arange(len(series))
    costs = np.zeros(levels.shape)
    starts = np.zeros(levels.shape, np.int32)
    best_starts = np.zeros(values.shape, np.int32)
    for at, column in enumerate(values):
        costs += np.fmin(np.square(column[:, None] - levels), OUTLIER**2)
        best = costs.argmin(axis=1)
        best_starts[at] = starts[rows, best]
        afresh = (costs[rows, best] + penalties)[:, None]
        np.putmask(starts, costs > afresh, at + 1)
        np.minimum(costs, afresh, out=costs)

    found = []
    for row, each in enumerate(series):
        cuts = [len(each)]
        while start := int(best_starts[cuts[-1] - 1, row]):
            cuts.append(start)
        found.append(cuts[:0:-1])
    return found


def _padded(arrays: Sequence[Array]) -> Array:
    padded = np.full((len(arrays), max(map(len, arrays))), np.nan)
    for row, each in zip(padded, arrays, strict=True):
        row[: len(each)] = each
    return padded
