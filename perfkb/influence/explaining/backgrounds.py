"""The configurations over which an option's influence is averaged, where there is no data."""

import itertools
import math
from collections.abc import Iterable, Sequence
from random import Random

from perfkb.errors import PerfkbError
from perfkb.influence.arrays import Column, column_of
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import Pair
from perfkb.spaces.space import Configuration, Space

MAX_DRAWN = 4096


def drawn_configurations(model: Model, space: Space | None) -> dict[str, Column]:
    """Return all the valid configurations, or a uniform draw of them.

    Without a space, they are the combinations of the values that the model knows.
    """
    from perfkb.spaces.sampling import sample

    rows = sample(space, [f"random:{MAX_DRAWN}"]) if space else _combinations(model)
    if not rows:
        raise PerfkbError("the space has no valid configuration")
    columns = {
        name: column_of([row[name] for row in rows], option.kind == "categorical")
        for name, option in model.options.by_name.items()
        if name in rows[0]
    }
    return model.checked_columns(columns, "the space")


def _combinations(model: Model) -> list[Configuration]:
    """An axis is an option or a one-hot group, with the settings that it can make."""
    axes: list[list[Configuration]] = []
    for name, values in model.known_values().items():
        if name not in model.options.group_of:
            axes.append([{name: value} for value in values])
    for group in model.options.groups:
        axes.append([{name: float(name == on) for name in group.members} for on in group.members])
    chosen: Iterable[Sequence[Configuration]]
    if math.prod(map(len, axes)) < MAX_DRAWN:
        chosen = itertools.product(*axes)
    else:
        chance = Random(0)
        chosen = ([chance.choice(axis) for axis in axes] for _ in range(MAX_DRAWN))
    rows = ({name: value for part in parts for name, value in part.items()} for parts in chosen)
    return [row for row in rows if not any(_has(row, pair) for pair in model.avoided)]


def _has(configuration: Configuration, pair: Pair) -> bool:
    return all(configuration.get(setting.option) in setting.values for setting in pair)
