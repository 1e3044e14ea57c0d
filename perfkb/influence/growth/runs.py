"""The single runs of one algorithm at several sizes, and how those of several instances combine."""

from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import Column

_SWEEPS = 8
"""Means alternate so many times. Once is exact where every instance ran at every size."""


class Runs(NamedTuple):
    """`sizes` is runs by parameters. A timeout `is_bound` from below; other failures are NaN."""

    sizes: Column
    values: Column
    is_bound: Column
    instances: Column

    def take(self, rows: Column) -> "Runs":
        return Runs(*(column[rows] for column in self))

    def numbered(self, *, by_instance: bool) -> Column:
        """Number the runs alike that share their sizes, and if asked their instance too."""
        numbers = np.zeros(len(self.values), int)
        for key in [*self.sizes.T, *([self.instances] if by_instance else [])]:
            distinct, ranks = np.unique(key, return_inverse=True)
            numbers = np.unique(numbers * len(distinct) + ranks, return_inverse=True)[1]
        return numbers


def pooled(runs: Runs, instances_have_sizes: bool) -> Runs:
    """Make the runs that have a value into repetitions of their sizes."""
    runs = runs.take(~np.isnan(runs.values))
    if not len(runs.values):
        return runs
    return _medians(runs) if instances_have_sizes else _at_one_level(runs)


def _medians(runs: Runs) -> Runs:
    """Where a size has several instances, those are its repetitions, each with its median run."""
    cells = runs.numbered(by_instance=True)
    if cells.max() == runs.numbered(by_instance=False).max():
        return runs
    counts = np.bincount(cells)
    order = np.lexsort([runs.values, runs.is_bound, cells])
    starts = np.cumsum(counts) - counts
    lower, upper = order[starts + (counts - 1) // 2], order[starts + counts // 2]
    return runs.take(upper)._replace(values=np.sqrt(runs.values[lower] * runs.values[upper]))


def _at_one_level(runs: Runs) -> Runs:
    """Scale each instance's runs to the level of their geometric mean, so that they compare."""
    _, instance_of = np.unique(runs.instances, return_inverse=True)
    if not instance_of.max():
        return runs
    size_of = runs.numbered(by_instance=False)
    logs = np.log(runs.values)
    offsets = np.zeros(instance_of.max() + 1)
    for _ in range(_SWEEPS):
        by_size = np.bincount(size_of, logs - offsets[instance_of]) / np.bincount(size_of)
        offsets = np.bincount(instance_of, logs - by_size[size_of]) / np.bincount(instance_of)
        offsets -= offsets.mean()
    return runs._replace(values=np.exp(logs - offsets[instance_of]))
