"""Which algorithms behave alike, instance by instance."""

import numpy as np

from perfkb.analysis.arrays import Array, blocks
from perfkb.expressions.rounding import TIE

_BLOCK_CELLS = 1 << 20


def nearest(q: Array) -> Array:
    """For each row of `q`, the other row at the least distance; the first if several tie."""
    centred = q - np.median(q, axis=0)
    squares = np.einsum("ij,ij->i", centred, centred)
    found = np.empty(len(q), int)
    for rows in blocks(len(q), len(q), _BLOCK_CELLS):
        own = np.arange(rows.start, rows.stop)
        apart = squares - 2 * centred[rows] @ centred.T
        apart[own - rows.start, own] = np.inf
        least = apart.min(axis=1) + TIE * squares[rows]
        found[rows] = np.argmax(apart <= least[:, None], axis=1)
    return found


def distance(first: Array, second: Array) -> float:
    """The root mean square of the differences."""
    return float(np.sqrt(np.mean((first - second) ** 2)))


def rank_correlation(first: Array, second: Array) -> float | None:
    """Spearman's, or None if either is the same on every instance."""
    x, y = _centred_ranks(first), _centred_ranks(second)
    return float(x @ y / np.sqrt((x @ x) * (y @ y))) if x.any() and y.any() else None


def _centred_ranks(values: Array) -> Array:
    _, kind, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[kind] - len(values) / 2)


def linked_groups(neighbours: Array) -> list[int]:
    """Labels the connected components of the graph that joins each row to its neighbour."""
    # Following neighbours ends in a cycle, which names the component by its least member.
    reached = neighbours
    least = np.arange(len(neighbours))
    for _ in range(len(neighbours).bit_length()):
        least = np.minimum(least, least[reached])
        reached = reached[reached]
    return list(least[reached].tolist())
