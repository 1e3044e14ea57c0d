"""What the analyses share: their array type, work in blocks, ties, medians and ranks."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from perfkb.expressions.rounding import TIE

Array: TypeAlias = np.ndarray[Any, Any]

CACHED_CELLS = 1 << 16
"""A temporary array of this many cells stays in the processor's cache."""
TINY = 1e-300
"""Stands in for a divisor of 0 where the dividend is 0 too."""


def blocks(count: int, width: int, cells: int = CACHED_CELLS) -> Iterator[slice]:
    """Cut `count` rows of that `width` into slices of at most so many `cells`, or of one row."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def size_of(values: Array) -> Array:
    """Return the largest absolute value along the last axis. Rounding is judged against it."""
    return np.asarray(np.maximum(values.max(axis=-1, initial=0), -values.min(axis=-1, initial=0)))


def first_best(values: Array) -> Array:
    """Return the first of the highest values along the last axis, whichever rounding favoured."""
    top = values.max(axis=-1, keepdims=True)
    return np.asarray(np.argmax(values >= top - TIE * np.abs(top), axis=-1))


def median(values: Array) -> float:
    """Return the median of a few values, without the overhead of NumPy's."""
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2


def medians(values: Array) -> Array:
    """Return the medians along the last axis, without the NaNs, and NaN where there is no other."""
    ordered = np.sort(values)
    counts = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True)
    middle = np.concatenate([(counts - 1) // 2, counts // 2], axis=-1)
    found: Array = np.take_along_axis(ordered, middle, axis=-1).mean(axis=-1)
    return found


def midranks(values: Array) -> Array:
    """Return ranks from 1 along the last axis. Equal values share the mean of theirs."""
    order = np.argsort(values)
    ordered = np.take_along_axis(values, order, axis=-1)
    is_first = np.ones(values.shape, bool)
    is_first[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    firsts = np.flatnonzero(is_first)
    ties = np.diff(firsts, append=values.size)
    shared = np.repeat(firsts % values.shape[-1] + (ties + 1) / 2, ties)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, shared.reshape(values.shape), axis=-1)
    return ranks
