"""Where a configuration leaves what a model's sample measured."""

import numpy as np

from perfkb.influence.arrays import Column, Columns, among
from perfkb.influence.model.model import Model
from perfkb.influence.model.support import label_of, rows_with
from perfkb.spaces.space import Group


def outside(model: Model, columns: Columns, rows: int) -> list[list[str]]:
    """Name, for each configuration, the options in which it leaves the model's sample.

    That is a number beyond the measured range, another value that was never measured, a broken
    one-hot group, or a pair of values that the sample avoids.
    """
    strays = {
        name: _unmeasured(model, name, columns[name]) for name in model.measured if name in columns
    }
    if model.measured:
        for group in model.options.groups:
            label = label_of(group.name, group.members)
            strays[label] = strays.get(label, False) | _broken(group, columns, rows)
    for first, second in model.avoided:
        if first.option in columns and second.option in columns:
            label = f"{first.option} with {second.option}"
            strays[label] = strays.get(label, False) | rows_with((first, second), columns)
    found: list[list[str]] = [[] for _ in range(rows)]
    for name, stray in strays.items():
        for row in np.flatnonzero(stray):
            found[row].append(name)
    return found


def _unmeasured(model: Model, name: str, column: Column) -> Column:
    values = model.measured[name]
    unmeasured = ~among(column, values)
    numbers = [value for value in values if value is not None]
    if model.options.by_name[name].kind == "numeric" and numbers:
        unmeasured &= ~((column >= min(numbers)) & (column <= max(numbers)))
    return unmeasured


def _broken(group: Group, columns: Columns, rows: int) -> Column:
    """Mark the rows with too many members on, or too few if all the columns are given."""
    given = [columns[member] == 1 for member in group.members if member in columns]
    on = np.sum(given, axis=0) + np.zeros(rows)
    allowed = columns[group.parent] == 1 if group.parent and group.parent in columns else 1
    is_complete = len(given) == len(group.members) and group.parent in (None, *columns)
    return np.asarray(on != allowed if is_complete else on > allowed)
