"""Tells the kinds of runner in a history apart, and how far they lie from each other.

A history is a matrix with a row for each job, oldest first, and a column for each benchmark. Higher
values are worse, and NaN is a gap.
"""

import numpy as np

from perfkb.analysis.arrays import Array, median, medians
from perfkb.analysis.noise import ROUNDING

_WINDOW = 60
"""A job is compared with so many earlier ones."""
_NEIGHBOURS = 5
_ALIKE = 1.75
"""Two jobs are alike within this multiple of the usual distance to the `_NEIGHBOURS`th nearest."""
_MIN_WITNESSES, _MAX_WITNESSES = 3, 48
_MAX_TIES = 0.2
"""A benchmark that repeats its value more often is a count, or read from a coarse clock."""
_MIN_TURNS = 4
_MAX_VISIT = 10
"""Runners take turns: at least so often, and mostly after fewer jobs than this. Code does not."""
_COMMON_SHARE = 0.15
"""A kind is common if it has this share of the jobs of the commonest."""


def kinds_of(history: Array) -> Array:
    """Number the groups of jobs that a chain of like jobs connects."""
    count = len(history)
    moves = np.abs(np.diff(history, axis=0))
    known = np.isfinite(moves).sum(axis=0)
    usable = np.flatnonzero((moves == 0).sum(axis=0) < _MAX_TIES * known)
    witnesses = usable[np.argsort(-known[usable], kind="stable")[:_MAX_WITNESSES]]
    if len(witnesses) < _MIN_WITNESSES or count <= 2 * _NEIGHBOURS:
        return np.zeros(count, int)
    scores = history[:, witnesses] / (medians(moves[:, witnesses].T) + ROUNDING)
    distances = np.full((count, _WINDOW), np.inf)
    for lag in range(1, min(_WINDOW + 1, count)):
        distances[lag:, lag - 1] = medians(np.abs(scores[lag:] - scores[:-lag]))
    lags = np.argsort(distances, axis=1, kind="stable")[:, :_NEIGHBOURS]
    nearest = np.take_along_axis(distances, lags, axis=1)
    is_alike = nearest <= _ALIKE * medians(nearest[_NEIGHBOURS:, -1])
    kinds = np.arange(count)
    for job in range(count):
        for kind in set(kinds[job - 1 - lags[job, is_alike[job]]].tolist()):
            kinds[kinds == kinds[job]] = kind
    return np.unique(kinds, return_inverse=True)[1]


def offsets_of(history: Array, kinds: Array, *, are_named: bool) -> Array:
    """Return for each value how much of it is due to its kind of runner.

    Kinds that were only recognised must take turns. Those that follow each other may as well be
    the code before and after a commit, so their difference is left in the history.
    """
    offsets = np.zeros(history.shape)
    sizes = np.bincount(kinds)
    turns = np.zeros((len(sizes), len(sizes)), int)
    np.add.at(turns, (kinds[1:], kinds[:-1]), 1)
    turns += turns.T
    needed = np.ones(len(sizes)) if are_named else _turns_needed(kinds)
    is_left = sizes > 0
    while is_left.any():
        fleet = [int(np.argmax(sizes * is_left))]
        is_left[fleet] = False
        while (may_join := is_left & (turns[fleet].sum(axis=0) >= needed)).any():
            kind = int(np.argmax(sizes * may_join))
            own, others = np.flatnonzero(kinds == kind), np.flatnonzero(np.isin(kinds, fleet))
            offsets[own] = _difference(history - offsets, own, others)
            fleet.append(kind)
            is_left[kind] = False
        # The slowest kind is the likeliest to be the same in the fleets before and after a change.
        common = [kind for kind in fleet if sizes[kind] >= _COMMON_SHARE * sizes[fleet].max()]
        slowest = max(offsets[[np.argmax(kinds == kind) for kind in common]], key=median)
        offsets[np.isin(kinds, fleet)] -= slowest
    return offsets


def _turns_needed(kinds: Array) -> Array:
    """Return how often each kind must meet a fleet to join it. One that stays long never does."""
    firsts = np.flatnonzero(np.diff(kinds, prepend=-1))
    visitors, visits = kinds[firsts], np.diff(firsts, append=len(kinds))
    brief = np.bincount(visitors, weights=visits < _MAX_VISIT)
    return np.where(2 * brief > np.bincount(visitors), _MIN_TURNS, np.inf)


def _difference(history: Array, own: Array, others: Array) -> Array:
    """Return how much higher the `own` jobs lie than the `others`, where they are close in time."""
    gaps = np.abs(own[:, None] - others)
    is_close = gaps.min(axis=1) < gaps.min() + _NEIGHBOURS
    nearest = others[np.argsort(gaps[is_close], axis=1, kind="stable")[:, :_NEIGHBOURS]]
    differences = history[own[is_close]].T - medians(history.T[:, nearest])
    return np.nan_to_num(medians(differences))
