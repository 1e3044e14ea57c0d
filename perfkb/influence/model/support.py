"""What a sample supports: the values that were measured, and the pairs of values that it plainly avoids."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from perfkb.influence.model.options import Column
from perfkb.names import natural

CHANCE = 0.01
"""How likely it may be that independent options leave any of the reported pairs out."""
WARY_CHANCE = 0.05
_MOST_VALUES = 64


class Setting(NamedTuple):
    """An option having one of these values; None stands for its absence."""

    option: str
    values: tuple[Any, ...]

    def holds(self, column: Column) -> Column:
        return among(column, self.values)


Pair: TypeAlias = tuple[Setting, Setting]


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


def avoided_pairs(columns: Mapping[str, Column], wary: bool = False) -> list[Pair]:
    """Settings that are never measured together, where chance is no explanation: the trace of a constraint.

    Whether an option is present is never left to chance, so any pair that is about that counts. To be `wary` is to
    report each pair that is unlikely by itself, for when a missed constraint costs more than an imagined one.
    """
    taken = {name: values_in(column) for name, column in columns.items()}
    found = [
        each for name, values in taken.items() for each in _settings(name, values, columns[name])
    ]
    if not found:
        return []
    settings, structural = zip(*found, strict=True)
    holds = np.array([setting.holds(columns[setting.option]) for setting in settings], np.float32)
    rows, counts = holds.shape[1], holds.sum(axis=1).astype(int)
    # The chance that two independent settings never meet is hypergeometric.
    factorial = np.array([math.lgamma(number + 1) for number in range(rows + 1)])
    first, second = np.nonzero(np.triu(holds @ holds.T == 0))
    a, b = counts[first], counts[second]
    chance = factorial[rows - a] + factorial[rows - b] - factorial[rows] - factorial[rows - a - b]
    if rows < (grid := math.prod(map(len, taken.values()))) <= 2 * rows:
        # A sample that has most of the whole grid would hardly miss all the points of one pair.
        shares = np.array(
            [len(setting.values) / len(taken[setting.option]) for setting in settings]
        )
        chance = np.minimum(
            chance, grid * shares[first] * shares[second] * math.log1p(-rows / grid)
        )
    limit = WARY_CHANCE if wary else CHANCE / math.comb(len(settings), 2)
    plain = (chance < math.log(limit)) | np.take(structural, [first, second]).any(axis=0)
    pairs = ((settings[i], settings[j]) for i, j in zip(first[plain], second[plain], strict=True))
    return [(one, other) for one, other in pairs if one.option != other.option]


def _settings(name: str, values: tuple[Any, ...], column: Column) -> list[tuple[Setting, bool]]:
    """Each with whether it is about the option's presence."""
    present = tuple(value for value in values if value is not None)
    sets = [(value,) for value in present if 1 < len(values) <= _MOST_VALUES]
    if 2 < len(present) <= _MOST_VALUES:
        # Where an option does not apply it rests at a default, which makes that its most frequent value.
        default = max(present, key=Counter(column.tolist()).__getitem__)
        sets.append(tuple(value for value in present if value != default))
    presence = [present, (None,)] if present and None in values else []
    return [(Setting(name, each), each in presence) for each in (*sets, *presence)]


def unmet_pairs(
    columns: Mapping[str, Column], configuration: Mapping[str, Any]
) -> list[tuple[str, str]]:
    """The pairs of options whose values in the configuration were each measured, but never together."""
    holds = {
        name: among(columns[name], [value])
        for name, value in configuration.items()
        if name in columns
    }
    met = {name: rows for name, rows in holds.items() if rows.any()}
    return [
        (one, other) for one, other in combinations(met, 2) if not (met[one] & met[other]).any()
    ]


def label_of(name: str | None, members: Sequence[str]) -> str:
    """What answers call a group."""
    return name or "|".join(members)
