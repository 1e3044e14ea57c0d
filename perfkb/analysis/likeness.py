"""Which algorithms behave alike, instance by instance. `q` is (groups, algorithms, instances)."""

import numpy as np

from perfkb.analysis.arrays import Array, blocks, medians, midranks
from perfkb.expressions.rounding import TIE

_BLOCK_CELLS = 1 << 20


def nearest(q: Array) -> Array:
    """Return for each algorithm the other one at the least distance; the first if several tie."""
    groups, algorithms, _ = q.shape
    centred = q - medians(q.mT)[:, None]
    squares = np.einsum("gij,gij->gi", centred, centred)
    found = np.empty((groups, algorithms), int)
    for rows in blocks(algorithms, groups * algorithms, _BLOCK_CELLS):
        own = np.arange(rows.start, rows.stop)
        apart = squares[:, None] - 2 * centred[:, rows] @ centred.mT
        apart[:, own - rows.start, own] = np.inf
        least = apart.min(axis=2) + TIE * squares[:, rows]
        found[:, rows] = np.argmax(apart <= least[..., None], axis=2)
    return found


def distances(first: Array, second: Array) -> Array:
    """Return the root mean square of the differences along the last axis."""
    return np.asarray(np.sqrt(np.mean((first - second) ** 2, axis=-1)))


def rank_correlations(first: Array, second: Array) -> Array:
    """Return Spearman's along the last axis, or None where either side is constant."""
    x, y = (midranks(values) - (values.shape[-1] + 1) / 2 for values in (first, second))
    spread = np.sqrt(np.vecdot(x, x) * np.vecdot(y, y))
    return np.where(spread, np.vecdot(x, y) / np.where(spread, spread, 1), np.array(None))


def linked_groups(neighbours: Array) -> Array:
    """Label the connected components of the graphs that join each algorithm to its neighbour."""
    # Following neighbours ends in a cycle, which names the component by its least member.
    groups, algorithms = neighbours.shape
    group, least, reached = *np.indices((groups, algorithms)), neighbours
    for _ in range(algorithms.bit_length()):
        least = np.minimum(least, least[group, reached])
        reached = reached[group, reached]
    return np.asarray(least[group, reached])
