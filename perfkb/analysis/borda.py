"""The MiniZinc Challenge's pairwise points, without a pass over all pairs where there are many."""

import math

import numpy as np
from numpy.polynomial import chebyshev

from perfkb.analysis.arrays import Array, blocks

_MAX_PAIRED = 200
"""Up to so many algorithms, comparing every pair is the faster way."""
_DIGITS = 15


def borda_points(classes: Array, values: Array, has_result: Array, times: Array) -> Array:
    """Return each algorithm's points against all others. All arrays are algorithms by instances.

    Class 1 is the best, and within a class higher `values` are better. Equal results share a point
    in inverse proportion to their times, or evenly where those are 0 or unknown. Without a result
    there is no point.
    """
    algorithms, instances = classes.shape
    points = np.zeros((algorithms, instances))
    if algorithms > _MAX_PAIRED:
        for at in range(instances):
            points[:, at] = _by_sorting(classes[:, at], values[:, at], times[:, at])
    else:
        for block in blocks(instances, algorithms**2):
            points[:, block] = _by_pairs(classes[:, block], values[:, block], times[:, block])
    return np.where(has_result, points, 0)


def _by_pairs(classes: Array, values: Array, times: Array) -> Array:
    same_class = classes[:, None] == classes
    better = (classes[:, None] < classes) | (same_class & (values[:, None] > values))
    equal = same_class & (values[:, None] == values)
    equal[np.diag_indices(len(classes))] = False
    points: Array = (better + equal * _shares(times)).sum(axis=1)
    return points


def _shares(times: Array) -> Array:
    """Return what each row's algorithm gets of a point that it shares with each column's."""
    together = times[:, None] + times
    shares: Array = np.divide(times, together, out=np.full(together.shape, 0.5), where=together > 0)
    return shares


def _by_sorting(classes: Array, values: Array, times: Array) -> Array:
    """Return the points on one instance: one for each worse result, and the shares among equals."""
    order = np.lexsort((values, -classes))
    differs = (np.diff(classes[order]) != 0) | (np.diff(values[order]) != 0)
    starts = np.flatnonzero(np.concatenate([[True], differs]))
    sizes = np.diff(starts, append=len(order))
    points = np.repeat(starts, sizes).astype(float)
    for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
        equals = slice(start, start + size)
        points[equals] += _summed_shares(times[order[equals]]) - 0.5  # none against itself
    points[order] = points.copy()
    return points


def _summed_shares(times: Array) -> Array:
    if len(times) <= _MAX_PAIRED:
        pairwise: Array = _shares(times).sum(axis=1)
        return pairwise
    is_positive, is_unknown = times > 0, np.isnan(times)
    positive, unknown = is_positive.sum(), is_unknown.sum()
    # A time of 0 takes the whole point from any longer one.
    sums = np.where(is_unknown, len(times) / 2, positive + (len(times) - positive) / 2)
    if positive:
        sums[is_positive] = _interpolated_shares(np.log(times[is_positive])) + unknown / 2
    return sums


def _interpolated_shares(logarithms: Array) -> Array:
    """Return the sums of t_j / (t_i + t_j) over j, to the precision of a float.

    That share is the logistic function of log t_j - log t_i, whose poles are pi away from the real
    line. So a Chebyshev series in each argument converges fast, and separates the double sum.
    """
    middle, radius = (logarithms.max() + logarithms.min()) / 2, np.ptp(logarithms) / 2
    if not radius:
        return np.full(len(logarithms), len(logarithms) / 2)
    degree = math.ceil(_DIGITS * math.log(10) / math.asinh(math.pi / radius))
    nodes = chebyshev.chebpts1(degree + 1)
    to_coefficients = chebyshev.chebvander(nodes, degree).T * 2 / len(nodes)
    to_coefficients[0] /= 2
    at_nodes = (1 + np.tanh(radius * (nodes - nodes[:, None]) / 2)) / 2
    basis = chebyshev.chebvander((logarithms - middle) / radius, degree)
    weights = to_coefficients.T @ basis.sum(axis=0)
    sums: Array = basis @ (to_coefficients @ (at_nodes @ weights))
    return sums
