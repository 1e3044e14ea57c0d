"""Where a configuration leaves what a model's sample measured."""

from collections.abc import Mapping

import numpy as np

from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import among, label_of


def outside(model: Model, columns: Mapping[str, Column], rows: int) -> list[list[str]]:
    """For each configuration, the options in which it leaves what the model's sample measured.

    That is a number beyond the measured range, another value that was never measured, a broken one-hot group, or a
    pair of values that the sample avoids.
    """
    strays = {}
    for name in (name for name in model.measured if name in columns):
        column, values = columns[name], model.measured[name]
        strays[name] = ~among(column, values)
        numbers = [value for value in values if value is not None]
        if model.options.by_name[name].kind == "numeric" and numbers:
            strays[name] &= ~((column >= min(numbers)) & (column <= max(numbers)))
    for group in model.options.groups if model.measured else ():
        given = [columns[member] == 1 for member in group.members if member in columns]
        on = np.sum(given, axis=0) + np.zeros(rows)
        allowed = columns[group.parent] == 1 if group.parent and group.parent in columns else 1
        complete = len(given) == len(group.members) and group.parent in (None, *columns)
        label = label_of(group.name, group.members)
        strays[label] = strays.get(label, False) | (on != allowed if complete else on > allowed)
    for first, second in model.avoided:
        if first.option in columns and second.option in columns:
            label = f"{first.option} with {second.option}"
            both = first.holds(columns[first.option]) & second.holds(columns[second.option])
            strays[label] = strays.get(label, False) | both
    found: list[list[str]] = [[] for _ in range(rows)]
    for name, stray in strays.items():
        for row in np.flatnonzero(stray):
            found[row].append(name)
    return found
