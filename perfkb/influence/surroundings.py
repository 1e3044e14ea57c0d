"""Configurations that were not measured but could have been, found by random walks from those that were."""

import numpy as np

from perfkb.influence.coordinates import variables
from perfkb.influence.options import Column
from perfkb.influence.sample import Sample
from perfkb.influence.support import avoided_pairs

_SWEEPS = 3


def surroundings(sample: Sample, count: int, random: np.random.Generator) -> dict[str, Column]:
    """The columns of the measured configurations, followed by `count` others, which may repeat.

    A step gives one variable a measured value, each as likely, unless that makes a pair which the sample avoids.
    Walks have all lengths, so they cover the sample's neighbourhood as well as the rest of the space.
    """
    rows, groups = len(sample.target), variables(sample.options)
    owner = {name: number for number, names in enumerate(groups) for name in names}
    # A point is, for each variable, the measured row that lends it its value.
    lenders = np.tile(np.arange(count) % rows if count > rows else random.permutation(rows)[:count], (len(groups), 1))
    examples = [_examples(sample, names) for names in groups]
    barred: list[list[tuple[Column, int, Column]]] = [[] for _ in groups]
    for pair in avoided_pairs(sample.columns):
        holds = [setting.holds(sample.columns[setting.option]) for setting in pair]
        first, second = (owner[setting.option] for setting in pair)
        if first != second:
            barred[first].append((holds[0], second, holds[1]))
            barred[second].append((holds[1], first, holds[0]))
    pace = random.random(count)
    for _ in range(_SWEEPS):
        for variable in random.permutation(len(groups)):
            offered, moves = random.choice(examples[variable], count), random.random(count) < pace
            for mine, other, theirs in barred[variable]:
                moves &= ~(mine[offered] & theirs[lenders[other]])
            lenders[variable, moves] = offered[moves]
    return {name: np.concatenate([column, column[lenders[owner[name]]]]) for name, column in sample.columns.items()}


def _examples(sample: Sample, names: tuple[str, ...]) -> Column:
    """One row for each value of a variable."""
    values = np.array([sample.columns[name].astype(str) for name in names]).T
    return np.asarray(np.unique(values, axis=0, return_index=True)[1])
