"""What each algorithm adds to the virtual best."""

import numpy as np

from perfkb.analysis.arrays import Array, blocks


def contributions(q: Array, floor: Array) -> tuple[Array, Array]:
    """Return the marginal contributions and the Shapley values. All are algorithms by instances.

    `floor` is what running no algorithm is worth on each instance. On one instance the game is the
    airport game: each step up from one performance to the next is shared equally by all algorithms
    that reach it. So one sort gives the exact Shapley values.
    """
    algorithms, instances = q.shape
    marginal, shapley = np.zeros((2, instances, algorithms))
    sharers = np.arange(algorithms, 0, -1)
    for columns in blocks(instances, algorithms):
        block = q[:, columns].T
        order = np.argsort(block, axis=1)
        ascending = np.take_along_axis(block, order, axis=1)
        steps = np.diff(ascending, axis=1, prepend=floor[columns, None])
        np.put_along_axis(shapley[columns], order, np.cumsum(steps / sharers, axis=1), axis=1)
        np.put_along_axis(marginal[columns], order[:, -1:], steps[:, -1:], axis=1)
    return marginal.T, shapley.T
