"""Configurations that could have been measured, found by random walks from those that were."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import Column, Columns, present_values
from perfkb.influence.learners.factors import knots
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.support import avoided_pairs

_PROBES = 1000
"""So many points show what a formula does around the sample."""
_SWEEPS = 3
_FEW_VALUES = 8
"""Between more measured values than this, straight lines will do."""
_OFTEN = 40
"""A sample that has each value of an option so many times is unlikely to have missed another."""
_UNMEASURED = 0.3
"""How much less often a walk takes a value that was not measured."""


class _Conflict(NamedTuple):
    """A variable may not take the donors `mine` while the `other` has one of `theirs`."""

    mine: Column
    other: int
    theirs: Column


def points_around(sample: Sample, count: int = _PROBES, beyond: bool = False) -> Sample:
    """Return the sample's configurations and `count` others, as a sample without a target.

    Only if they may go `beyond` it do numbers leave the measured range.
    """
    columns = surroundings(sample, count, np.random.default_rng(0))
    for name, seen in sample.numeric_values.items():
        if len(seen) and not beyond:
            columns[name] = np.clip(columns[name], seen[0], seen[-1])
    return Sample(sample.options, columns, np.zeros(len(sample.target) + count))


def surroundings(sample: Sample, count: int, random: np.random.Generator) -> dict[str, Column]:
    """Return the measured configurations, followed by `count` others, which may repeat.

    A step gives one variable a new value, unless that makes a pair which the sample avoids. Walks
    have all lengths, so they cover the sample's neighbourhood as well as the rest of the space.
    """
    rows = len(sample.target)
    units = int(sample.units.max()) + 1
    groups = sample.options.variables
    variable_of = {name: number for number, names in enumerate(groups) for name in names}
    # A point has a donor for each variable: the row whose value it takes. Values that were not
    # measured get further rows.
    columns = {
        name: np.append(column, _unmeasured(sample, name, units))
        for name, column in sample.columns.items()
    }
    starts = np.resize(random.permutation(rows), count)
    donors = np.tile(starts, (len(groups), 1))
    examples = [_examples([columns[name] for name in names]) for names in groups]
    conflicts = _conflicts(sample, columns, variable_of)
    pace = random.random(count)
    for _ in range(_SWEEPS):
        for variable in random.permutation(len(groups)):
            offered = random.choice(examples[variable], count)
            moves = random.random(count) < pace * np.where(offered < rows, 1, _UNMEASURED)
            for mine, other, theirs in conflicts[variable]:
                moves &= ~(mine[offered] & theirs[donors[other]])
            donors[variable, moves] = offered[moves]
    return {
        name: np.append(column[:rows], column[donors[variable_of[name]]])
        for name, column in columns.items()
    }


def _conflicts(
    sample: Sample, columns: Columns, variable_of: Mapping[str, int]
) -> defaultdict[int, list[_Conflict]]:
    """Return, for each variable, the pairs that the sample avoids, as masks over the `columns`."""
    conflicts = defaultdict(list)
    for pair in avoided_pairs(sample.columns):
        first, second = (variable_of[setting.option] for setting in pair)
        if first != second:
            of_first, of_second = (setting.holds(columns) for setting in pair)
            conflicts[first].append(_Conflict(of_first, second, of_second))
            conflicts[second].append(_Conflict(of_second, first, of_first))
    return conflicts


def _examples(columns: list[Column]) -> Column:
    """Return one row for each value of a variable."""
    table = np.array([column.astype(str) for column in columns]).T
    _, firsts = np.unique(table, axis=0, return_index=True)
    return firsts


def _unmeasured(sample: Sample, name: str, units: int) -> Column:
    """Return further values of a numeric option: its other known ones, and some nearby."""
    option = sample.options.by_name[name]
    column = sample.columns[name]
    if option.kind != "numeric":
        return column[:0]
    seen = np.array(present_values(column))
    if len(seen) < 2:
        return column[:0]
    further = knots(np.array(option.values))
    if len(seen) <= _FEW_VALUES and units < _OFTEN * len(seen):
        further = np.append(further, _nearby(seen))
    return np.setdiff1d(further, seen)


def _nearby(seen: Column) -> Column:
    """Return values between and beside these. Whole numbers stay whole, and none crosses zero."""
    gaps = np.diff(seen)
    between = seen[:-1] + gaps / 2
    above = [seen[-1] + gaps[-1], seen[-1] + 2 * gaps[-1]]
    below = [seen[0] - gaps[0], seen[0] - 2 * gaps[0], seen[0] / 2]
    if seen[0] >= 0:
        below = [value for value in below if value >= 0]
    nearby = np.array([*between, *above, *below])
    return np.floor(nearby) if (seen % 1 == 0).all() else nearby
