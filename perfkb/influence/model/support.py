"""What a sample supports: the measured values, and the pairs of values that it plainly avoids."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from perfkb.influence.model.options import Column, Options
from perfkb.names import natural

CHANCE = 0.01
"""How likely it may be that independent options leave any of the reported pairs out."""
WARY_CHANCE = 0.05
"""The same for each pair by itself."""
_MOST_VALUES = 64
"""The single values of an option that has more are too rare to show a constraint."""
MOST_PARENT_VALUES = 16
"""An option with more, such as a learning rate, does not decide whether another is present."""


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
    return (*present, None) if None in taken else tuple(present)


def column_of(values: Sequence[Any], categorical: bool) -> Column:
    return np.array(values, object if categorical else float)


def among(column: Column, values: Sequence[Any]) -> Column:
    if column.dtype == object:
        wanted = set(values)
        return np.fromiter((value in wanted for value in column), bool, len(column))
    numbers = [value for value in values if value is not None]
    is_absent_wanted = len(numbers) < len(values)
    return np.isin(column, numbers) | (np.isnan(column) & is_absent_wanted)


def avoided_pairs(columns: Mapping[str, Column], wary: bool = False) -> list[Pair]:
    """Settings that are never measured together, and not by chance: the trace of a constraint.

    Whether an option is present is never left to chance, so any pair that is about that counts,
    unless its other half is one value among many.
    To be `wary` is to report each pair that is unlikely by itself, for when a missed constraint
    costs more than an imagined one.
    """
    taken = {name: values_in(column) for name, column in columns.items()}
    found = [each for name in taken for each in _settings(name, taken[name], columns[name])]
    if not found:
        return []
    settings, about_presence = zip(*found, strict=True)
    holds = np.array([setting.holds(columns[setting.option]) for setting in settings], np.float32)
    rows = holds.shape[1]
    counts = holds.sum(axis=1).astype(int)
    first, second = np.nonzero(np.triu(holds @ holds.T == 0))
    log_chance = _log_chance_apart(rows, counts[first], counts[second])
    grid = math.prod(map(len, taken.values()))
    if rows < grid <= 2 * rows:
        # A sample that has most of the whole grid would hardly miss all the points of one pair.
        shares = np.array([len(each.values) / len(taken[each.option]) for each in settings])
        points = grid * shares[first] * shares[second]
        log_chance = np.minimum(log_chance, points * math.log1p(-rows / grid))
    limit = WARY_CHANCE if wary else CHANCE / math.comb(len(settings), 2)
    is_presence = np.array(about_presence)
    may_decide = is_presence | [len(taken[each.option]) <= MOST_PARENT_VALUES for each in settings]
    pair = np.array([first, second])
    is_certain = is_presence[pair].any(axis=0) & may_decide[pair].all(axis=0)
    avoided = (log_chance < math.log(limit)) | is_certain
    pairs = zip(first[avoided], second[avoided], strict=True)
    return [
        (settings[i], settings[j]) for i, j in pairs if settings[i].option != settings[j].option
    ]


def avoided_beyond_groups(columns: Mapping[str, Column], options: Options) -> tuple[Pair, ...]:
    """Without the pairs inside a one-hot group, which the group already explains."""

    def is_explained(first: Setting, second: Setting) -> bool:
        group = options.group_of.get(first.option)
        return group is not None and group == options.group_of.get(second.option)

    return tuple(pair for pair in avoided_pairs(columns) if not is_explained(*pair))


def _log_chance_apart(rows: int, a: Column, b: Column) -> Column:
    """That independent settings, which hold in `a` and in `b` rows, never meet: hypergeometric."""
    log_factorial = np.array([math.lgamma(number + 1) for number in range(rows + 1)])
    above = log_factorial[rows - a] + log_factorial[rows - b]
    return np.asarray(above - log_factorial[rows] - log_factorial[rows - a - b])


def _settings(name: str, values: tuple[Any, ...], column: Column) -> list[tuple[Setting, bool]]:
    """Each with whether it is about the option's presence."""
    present = tuple(value for value in values if value is not None)
    sets = [(value,) for value in present] if 1 < len(values) <= _MOST_VALUES else []
    if 2 < len(present) <= _MOST_VALUES:
        # Where an option does not apply it rests at a default, which is then its commonest value.
        default = max(present, key=Counter(column.tolist()).__getitem__)
        sets.append(tuple(value for value in present if value != default))
    presence = [present, (None,)] if present and None in values else []
    return [(Setting(name, each), each in presence) for each in (*sets, *presence)]


def unmet_pairs(
    columns: Mapping[str, Column], configuration: Mapping[str, Any]
) -> list[tuple[str, str]]:
    """The pairs of options whose values here were each measured, but never together."""
    holds = {
        name: among(columns[name], [value])
        for name, value in configuration.items()
        if name in columns
    }
    measured = [name for name, rows in holds.items() if rows.any()]
    return [(a, b) for a, b in combinations(measured, 2) if not (holds[a] & holds[b]).any()]


def label_of(name: str | None, members: Sequence[str]) -> str:
    """What answers call a group."""
    return name or "|".join(members)
