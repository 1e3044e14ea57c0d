"""Pareto fronts."""

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.expressions.rounding import TIE


def front_of(merits: Array) -> list[int]:
    """Return the rows that no other beats on all columns, sorted by the first. Higher is better.

    Values that differ only by rounding are equal, and equal rows do not beat each other.
    """
    places = _places(merits)
    waiting = np.lexsort(places.T[::-1])
    front = []
    while len(waiting):
        first, rest = waiting[0], waiting[1:]
        front.append(int(first))
        gaps = places[rest] - places[first]
        waiting = rest[(gaps < 0).any(axis=1) | ~gaps.any(axis=1)]
    return front


def _places(merits: Array) -> Array:
    """Return the places in each column, from 0 for the best. Those that tie share one."""
    order, columns = np.argsort(-merits, axis=0), np.arange(merits.shape[1])
    descending = merits[order, columns]
    is_worse = descending[:-1] - descending[1:] > TIE * np.abs(descending[:-1])
    places = np.zeros(merits.shape, int)
    places[order[1:], columns] = is_worse.cumsum(axis=0)
    return places
