"""Pareto fronts."""

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.expressions.rounding import TIE


def front_of(merits: Array) -> list[int]:
    """The rows that no other beats on all columns, best first in the first. Higher is better.

    Values that differ only by rounding are equal, and equal rows do not beat each other.
    """
    places = np.column_stack([_places(column) for column in merits.T])
    waiting = np.lexsort(places.T[::-1])
    front = []
    while len(waiting):
        first, rest = waiting[0], waiting[1:]
        front.append(int(first))
        gaps = places[rest] - places[first]
        waiting = rest[(gaps < 0).any(axis=1) | ~gaps.any(axis=1)]
    return front


def _places(merits: Array) -> Array:
    """From 0 for the best. Those that tie share a place."""
    order = np.argsort(-merits, kind="stable")
    descending = merits[order]
    is_worse = -np.diff(descending) > TIE * np.abs(descending[:-1])
    places = np.empty(len(merits), int)
    places[order] = np.concatenate([[0], np.cumsum(is_worse)])
    return places
