"""What the analyses share: their array type, work in blocks, and what counts as a tie."""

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
    """Slices of `count` rows of that `width`, each with at most so many `cells`, or one row."""
    step = max(1, cells // max(1, width))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def size_of(values: Array) -> float:
    """The largest absolute value, against which rounding errors are judged."""
    return float(max(values.max(initial=0), -values.min(initial=0)))


def first_best(values: Array) -> int:
    """The first of the highest values, whichever of them rounding has favoured."""
    return int(first_best_of_rows(values[None])[0])


def first_best_of_rows(values: Array) -> Array:
    top = values.max(axis=1, keepdims=True)
    return np.asarray(np.argmax(values >= top - TIE * np.abs(top), axis=1))


def distinct_rows(rows: Array) -> Array:
    """The position of the first of each kind of row, in order."""
    first: dict[bytes, int] = {}
    for at, row in enumerate(rows):
        first.setdefault(row.tobytes(), at)
    return np.array(list(first.values()), int)


def resamples(
    count: int, times: int, random: "np.random.Generator", cells: int = 1 << 14
) -> Iterator[Array]:
    """Bootstrap resamples, in blocks. A row counts the draws of each of `count` observations."""
    for rows in blocks(times, count, cells):
        height = rows.stop - rows.start
        drawn = random.integers(count, size=(height, count)) + count * np.arange(height)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)
