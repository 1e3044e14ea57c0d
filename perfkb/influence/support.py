"""What a sample supports: the values that were measured, and the pairs of values that it plainly avoids."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from perfkb.influence.model import Model
from perfkb.influence.options import Column
from perfkb.names import natural

CHANCE = 0.01
"""How likely it may be that independent options leave any of the reported pairs out."""
_MOST_VALUES = 64


class Setting(NamedTuple):
    """An option having one of these values; None stands for its absence."""

    option: str
    values: tuple[Any, ...]

    def holds(self, column: Column) -> Column:
        return among(column, self.values)


def listed(column: Column) -> list[Any]:
    """A column's values, with None where the option is absent."""
    return [None if value != value else value for value in column.tolist()]


def values_in(column: Column) -> tuple[Any, ...]:
    """The distinct values in order, with None last."""
    taken = set(listed(column))
    present = sorted(taken - {None}, key=natural if column.dtype == object else None)
    return (*present, *[None] * (None in taken))


def column_of(values: Sequence[Any], categorical: bool) -> Column:
    return np.array(values, object if categorical else float)


def among(column: Column, values: Sequence[Any]) -> Column:
    if column.dtype == object:
        wanted = set(values)
        return np.fromiter((value in wanted for value in column), bool, len(column))
    numbers = [value for value in values if value is not None]
    return np.isin(column, numbers) | (np.isnan(column) & (len(numbers) < len(values)))


def avoided_pairs(columns: Mapping[str, Column]) -> list[tuple[Setting, Setting]]:
    """Settings that are never measured together, where chance is no explanation: the trace of a constraint.

    Whether an option is present is never left to chance, so any pair that is about that counts.
    """
    settings, structural = [], []
    for name, column in columns.items():
        values = values_in(column)
        single = [(value,) for value in values if value is not None and 1 < len(values) <= _MOST_VALUES]
        presence = [values[:-1], (None,)] if None in values and len(values) > 1 else []
        settings += [Setting(name, each) for each in (*single, *presence)]
        structural += [False] * len(single) + [True] * len(presence)
    if not settings:
        return []
    holds = np.array([setting.holds(columns[setting.option]) for setting in settings], np.float32)
    rows, counts = holds.shape[1], holds.sum(axis=1).astype(int)
    # The chance that two independent settings never meet is hypergeometric.
    factorial = np.array([math.lgamma(number + 1) for number in range(rows + 1)])
    first, second = np.nonzero(np.triu(holds @ holds.T == 0))
    a, b = counts[first], counts[second]
    chance = factorial[rows - a] + factorial[rows - b] - factorial[rows] - factorial[rows - a - b]
    plain = (chance < math.log(CHANCE / math.comb(len(settings), 2))) | np.take(structural, first)
    pairs = ((settings[i], settings[j]) for i, j, p in zip(first, second, plain, strict=True) if p or structural[j])
    return [(one, other) for one, other in pairs if one.option != other.option]


def outside(model: Model, columns: Mapping[str, Column], rows: int) -> list[list[str]]:
    """For each configuration, the options in which it leaves what the model's sample measured.

    That is a number beyond the measured range, another value that was never measured, or a broken one-hot group.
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
    found: list[list[str]] = [[] for _ in range(rows)]
    for name, stray in strays.items():
        for row in np.flatnonzero(stray):
            found[row].append(name)
    return found


def label_of(name: str | None, members: Sequence[str]) -> str:
    """What answers call a group."""
    return name or "|".join(members)
