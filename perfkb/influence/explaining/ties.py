"""Options that only changed together. No measurement can tell their effects apart."""

from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

import numpy as np

from perfkb.influence.explaining.alternatives import Choices, choices_of, value_numbers
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column


class Joined(NamedTuple):
    """Options that decide each other share their `choices`, under the label `a with b`.

    The `followers` are decided by another option, which they do not decide. `ties` has both kinds.
    """

    choices: dict[str, Choices]
    followers: set[str]
    ties: list[tuple[str, ...]]


def joined(model: Model, columns: Mapping[str, Column]) -> Joined:
    choices = choices_of(model, columns)
    numbers = {label: value_numbers(own, columns) for label, own in choices.items()}
    every = np.array(list(numbers.values()))
    decided = [
        (first, second)
        for first in choices
        for second in compress(choices, _decided_by(numbers[first], every))
        if second != first
    ]
    groups = {label: [label] for label in choices}
    for first, second in decided:
        if (second, first) in decided and first in groups and second in groups:
            groups[first] += groups.pop(second)
            partners = list(choices[second].values())
            for number, settings in enumerate(choices[first].values()):
                settings |= partners[numbers[second][numbers[first] == number][0]]
    labels = {first: " with ".join(group) for first, group in groups.items()}
    one_way = [(labels[a], labels[b]) for a, b in decided if a in groups and b in groups]
    return Joined(
        {label: choices[first] for first, label in labels.items()},
        {follower for _, follower in one_way},
        [*(tuple(group) for group in groups.values() if len(group) > 1), *one_way],
    )


def _decided_by(first: Column, every: Column) -> Column:
    """Tell for each row of `every` whether each value of the first option has one value of it.

    With hardly two equal values that is no sign, unless both rise or fall together.
    """
    known = first >= 0
    _, examples, values = np.unique(first[known], return_index=True, return_inverse=True)
    table = every[:, known][:, examples]
    is_decided = (table[:, values] == every[:, known]).all(axis=1) & (table >= 0).all(axis=1)
    steps = np.diff(table, axis=1)
    is_sign = (2 * len(examples) <= known.sum()) | (steps > 0).all(axis=1) | (steps < 0).all(axis=1)
    return np.asarray(is_decided & is_sign & (every[:, ~known] < 0).all(axis=1))
