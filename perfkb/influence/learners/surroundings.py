"""Configurations that were not measured but could have been, found by random walks from those that were."""

import numpy as np

from perfkb.influence.learners.atoms import knots
from perfkb.influence.learners.coordinates import variables
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import avoided_pairs, values_in

_SWEEPS = 3
_FEW = 8
"""Between more measured values than this, straight lines will do."""
_OFTEN = 40
"""A sample that has each value of an option so many times is unlikely to have missed another."""
_UNMEASURED = 0.3
"""How much less often a walk takes a value that was not measured."""


def surroundings(sample: Sample, count: int, random: np.random.Generator) -> dict[str, Column]:
    """The columns of the measured configurations, followed by `count` others, which may repeat.

    A step gives one variable a new value, unless that makes a pair which the sample avoids. Walks have all lengths,
    so they cover the sample's neighbourhood as well as the rest of the space.
    """
    rows, groups = len(sample.target), variables(sample.options)
    units = int(sample.units.max()) + 1
    owner = {name: number for number, names in enumerate(groups) for name in names}
    # A point is, for each variable, the row that lends it its value. Values that were not measured get further rows.
    columns = {
        name: np.append(column, _unmeasured(sample, name, units))
        for name, column in sample.columns.items()
    }
    lenders = np.tile(np.resize(random.permutation(rows), count), (len(groups), 1))
    examples = [_examples([columns[name] for name in names]) for names in groups]
    barred: list[list[tuple[Column, int, Column]]] = [[] for _ in groups]
    for pair in avoided_pairs(sample.columns):
        holds = [setting.holds(columns[setting.option]) for setting in pair]
        first, second = (owner[setting.option] for setting in pair)
        if first != second:
            barred[first].append((holds[0], second, holds[1]))
            barred[second].append((holds[1], first, holds[0]))
    pace = random.random(count)
    for _ in range(_SWEEPS):
        for variable in random.permutation(len(groups)):
            offered = random.choice(examples[variable], count)
            moves = random.random(count) < pace * np.where(offered < rows, 1, _UNMEASURED)
            for mine, other, theirs in barred[variable]:
                moves &= ~(mine[offered] & theirs[lenders[other]])
            lenders[variable, moves] = offered[moves]
    return {
        name: np.append(column[:rows], column[lenders[owner[name]]])
        for name, column in columns.items()
    }


def _examples(columns: list[Column]) -> Column:
    """One row for each value of a variable."""
    return np.asarray(
        np.unique(np.array([each.astype(str) for each in columns]).T, axis=0, return_index=True)[1]
    )


def _unmeasured(sample: Sample, name: str, units: int) -> Column:
    """Further values of a numeric option: those that it is known to take, and some between and beside the others.

    A whole number stays whole, and no value crosses zero.
    """
    option, column = sample.options.by_name[name], sample.columns[name]
    seen = np.array(
        [value for value in values_in(column) if value is not None]
        if option.kind == "numeric"
        else []
    )
    if len(seen) < 2:
        return column[:0]
    near = []
    if len(seen) <= _FEW and units < _OFTEN * len(seen):
        gaps = np.diff(seen)
        near += [*(seen[:-1] + gaps / 2), seen[-1] + gaps[-1], seen[-1] + 2 * gaps[-1]]
        near += [
            low
            for low in (seen[0] - gaps[0], seen[0] - 2 * gaps[0], seen[0] / 2)
            if low >= 0 or seen[0] < 0
        ]
    return np.setdiff1d(
        [*knots(np.array(option.values)), *(np.floor(near) if (seen % 1 == 0).all() else near)],
        seen,
    )
