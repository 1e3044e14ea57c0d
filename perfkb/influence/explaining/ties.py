"""Options that only changed together. No measurement can tell their effects apart."""

from collections.abc import Mapping
from itertools import permutations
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
    decided = [(a, b) for a, b in permutations(choices, 2) if _decides(numbers[a], numbers[b])]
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


def _decides(first: Column, second: Column) -> bool:
    """Tell whether each value of one option comes with one value of another.

    With hardly two equal values that is no sign, unless both rise or fall together.
    """
    table = np.full(first.max() + 1, -1)
    table[first[first >= 0]] = second[first >= 0]
    if (table < 0).any() or (np.where(first >= 0, table[first], -1) != second).any():
        return False
    return 2 * len(table) <= int(np.sum(first >= 0)) or set(np.diff(table)) in ({1}, {-1})
