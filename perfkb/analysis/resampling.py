"""The seeded bootstrap, for many samples of one size at once."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from perfkb.analysis.arrays import Array, blocks

_MAX_MERGED = 7
"""So few observations have at most 1,716 distinct resamples, so equal ones are merged."""
_MIN_BLOCK_CELLS = 1 << 14


def cluster_sums(values: Array, clusters: Array) -> Array:
    """Add up the last axis by its `clusters`, which are numbered from 0."""
    order = np.argsort(clusters, kind="stable")
    firsts = np.flatnonzero(np.diff(clusters[order], prepend=-1))
    return np.add.reduceat(values[..., order], firsts, axis=-1)


def resampled_sums(
    values: Array, times: int, random: "np.random.Generator | None" = None
) -> tuple[Array, Array]:
    """Resample the last axis. Return the sums along a new last axis, and how often each came.

    Without `random`, every call draws the same resamples.
    """
    count = values.shape[-1]
    rows = values.reshape(-1, count)
    if random is None and count <= _MAX_MERGED:
        distinct, weights = _distinct_resamples(count, times)
        sums = rows @ distinct.T
    else:
        sums, weights = np.empty((len(rows), times)), np.ones(times, int)
        random = random or np.random.default_rng(0)
        for block in blocks(times, count, max(_MIN_BLOCK_CELLS, rows.size)):
            sums[:, block] = rows @ _resamples(count, block.stop - block.start, random).T
    return sums.reshape(*values.shape[:-1], -1), weights


def resample_columns(count: int, times: int) -> int:
    """Return how long the last axis of `resampled_sums` is, to size blocks of work."""
    return len(_distinct_resamples(count, times)[1]) if count <= _MAX_MERGED else times


def order_statistics(values: Array, weights: Array, places: Sequence[int]) -> list[Array]:
    """Return the values at these places of the sorted last axis, where each stands so often."""
    if weights.max() == 1:
        ordered = np.sort(values)
        return [ordered[..., place] for place in places]
    order = np.argsort(values)
    reached = np.cumsum(weights[order], axis=-1)
    found = np.stack([(reached > place).argmax(axis=-1) for place in places], axis=-1)
    chosen = np.take_along_axis(values, np.take_along_axis(order, found, axis=-1), axis=-1)
    return list(np.unstack(chosen, axis=-1))


def _resamples(count: int, times: int, random: "np.random.Generator") -> Array:
    """Return a row for each resample, which counts the draws of each of `count` observations."""
    drawn = random.integers(count, size=(times, count)) + count * np.arange(times)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float)


@cache
def _distinct_resamples(count: int, times: int) -> tuple[Array, Array]:
    drawn = _resamples(count, times, np.random.default_rng(0))
    codes = drawn @ (count + 1) ** np.arange(count)
    _, firsts, weights = np.unique(codes, return_index=True, return_counts=True)
    return drawn[firsts], weights
