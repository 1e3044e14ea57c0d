"""What each algorithm adds to the virtual best."""

from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, blocks


class Contributions(NamedTuple):
    """Sums over the instances, one per algorithm."""

    marginal: Array
    shapley: Array


def total_contributions(q: Array, floor: Array) -> Contributions:
    """The marginal contributions and Shapley values. `q` is algorithms by instances.

    `floor` is what running no algorithm is worth on each instance. On one instance the game is the
    airport game: each step up from one performance to the next is shared equally by all algorithms
    that reach it. So one sort gives the exact Shapley values.
    """
    algorithms, instances = q.shape
    marginal, shapley = np.zeros(algorithms), np.zeros(algorithms)
    sharers = np.arange(algorithms, 0, -1)
    for columns in blocks(instances, algorithms):
        block = q[:, columns].T
        order = np.argsort(block, axis=1)
        ascending = np.take_along_axis(block, order, axis=1)
        steps = np.diff(ascending, axis=1, prepend=floor[columns, None])
        shares = np.cumsum(steps / sharers, axis=1)
        shapley += np.bincount(order.ravel(), shares.ravel(), algorithms)
        marginal += np.bincount(order[:, -1], steps[:, -1], algorithms)
    return Contributions(marginal, shapley)
