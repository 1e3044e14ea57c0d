"""What a sample shows of its constraints: the pairs of values that it avoids, and nested options.

An option is nested if it is set only under some values of a parent, as `momentum` is under `sgd`.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from perfkb.influence.arrays import Column, Columns, among, column_of, is_present, values_in
from perfkb.influence.model.options import Options
from perfkb.names import VERSUS

CHANCE = 0.01
"""How likely it may be that independent options leave any of the reported pairs out."""
WARY_CHANCE = 0.05
"""The same for each pair by itself."""
_MAX_VALUES = 64
"""The single values of an option that has more are too rare to show a constraint."""
_MAX_PARENT_VALUES = 16
"""An option with more, such as a learning rate, does not decide whether another is present."""


class Setting(NamedTuple):
    """An option having one of these values; None stands for its absence."""

    option: str
    values: tuple[Any, ...]

    def holds(self, columns: Columns) -> Column:
        return among(columns[self.option], self.values)


Pair: TypeAlias = tuple[Setting, Setting]


def rows_with(pair: Pair, columns: Columns) -> Column:
    return np.asarray(pair[0].holds(columns) & pair[1].holds(columns))


def avoided_pairs(columns: Columns, wary: bool = False) -> list[Pair]:
    """Find settings that never meet, and not by chance. They are the trace of a constraint.

    Whether an option is present is never left to chance, so any pair that is about that counts,
    unless its other half is one value among many.
    To be `wary` is to report each pair that is unlikely by itself, for when a missed constraint
    costs more than an imagined one.
    """
    taken = {name: values_in(column) for name, column in columns.items()}
    found = [pair for name in taken for pair in _settings(name, taken[name], columns[name])]
    if not found:
        return []
    settings, about_presence = zip(*found, strict=True)
    holds = np.array([setting.holds(columns) for setting in settings], np.float32)
    rows = holds.shape[1]
    counts = holds.sum(axis=1).astype(int)
    first, second = np.nonzero(np.triu(holds @ holds.T == 0))
    log_chance = _log_chance_apart(rows, counts[first], counts[second])
    grid = math.prod(map(len, taken.values()))
    if rows < grid <= 2 * rows:
        # A sample that has most of the whole grid would hardly miss all the points of one pair.
        shares = np.array([len(one.values) / len(taken[one.option]) for one in settings])
        points = grid * shares[first] * shares[second]
        log_chance = np.minimum(log_chance, points * math.log1p(-rows / grid))
    limit = WARY_CHANCE if wary else CHANCE / math.comb(len(settings), 2)
    is_presence = np.array(about_presence)
    may_decide = is_presence | [len(taken[one.option]) <= _MAX_PARENT_VALUES for one in settings]
    pair = np.array([first, second])
    is_certain = is_presence[pair].any(axis=0) & may_decide[pair].all(axis=0)
    avoided = (log_chance < math.log(limit)) | is_certain
    pairs = zip(first[avoided], second[avoided], strict=True)
    return [
        (settings[i], settings[j]) for i, j in pairs if settings[i].option != settings[j].option
    ]


def avoided_beyond_groups(columns: Columns, options: Options) -> tuple[Pair, ...]:
    """Find the avoided pairs that no one-hot group explains."""

    def is_explained(first: Setting, second: Setting) -> bool:
        group = options.group_of.get(first.option)
        return group is not None and group == options.group_of.get(second.option)

    return tuple(pair for pair in avoided_pairs(columns) if not is_explained(*pair))


def _log_chance_apart(rows: int, a: Column, b: Column) -> Column:
    """Return the log chance that independent settings in `a` and `b` rows never meet."""
    log_factorial = np.array([math.lgamma(number + 1) for number in range(rows + 1)])
    above = log_factorial[rows - a] + log_factorial[rows - b]
    return np.asarray(above - log_factorial[rows] - log_factorial[rows - a - b])


def _settings(name: str, values: tuple[Any, ...], column: Column) -> list[tuple[Setting, bool]]:
    """List an option's settings, each with whether it is about the option's presence."""
    present = tuple(value for value in values if value is not None)
    sets = [(value,) for value in present] if 1 < len(values) <= _MAX_VALUES else []
    if 2 < len(present) <= _MAX_VALUES:
        # Where an option does not apply it rests at a default, which is then its commonest value.
        default = max(present, key=Counter(column.tolist()).__getitem__)
        sets.append(tuple(value for value in present if value != default))
    presence = [present, (None,)] if present and None in values else []
    return [(Setting(name, subset), subset in presence) for subset in (*sets, *presence)]


def unmet_pairs(columns: Columns, configuration: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return the pairs of options whose values here were each measured, but never together."""
    holds = {
        name: among(columns[name], [value])
        for name, value in configuration.items()
        if name in columns
    }
    measured = [name for name, rows in holds.items() if rows.any()]
    return [(a, b) for a, b in combinations(measured, 2) if not (holds[a] & holds[b]).any()]


def label_of(name: str | None, members: Sequence[str]) -> str:
    """Return what answers call a group."""
    return name or VERSUS.join(members)


def nested_under(names: Iterable[str], columns: Columns) -> dict[str, Setting]:
    """Find these options' children, then theirs, each with the setting that it is set under."""
    is_set = {name: is_present(column) for name, column in columns.items()}
    partial = [name for name in sorted(columns) if is_set[name].any() and not is_set[name].all()]
    nesting: dict[str, Setting] = {}
    parents = sorted(names) if partial else []
    for parent in parents:
        column = columns[parent]
        # An option with hardly two equal values would seem to decide everything.
        if len(values_in(column)) > min(_MAX_PARENT_VALUES, len(column) / 2):
            continue
        for child in partial:
            if child not in nesting and is_set[child].sum() < is_set[parent].sum():
                setting = Setting(parent, values_in(column[is_set[child]]))
                if np.array_equal(setting.holds(columns), is_set[child]):
                    nesting[child] = setting
                    parents.append(child)
    return nesting


def following(columns: Columns, nesting: Mapping[str, Setting]) -> dict[str, Column]:
    """Let children follow a change of their parents: they are unset, or take their median."""
    changed = dict(columns)
    for child, setting in nesting.items():
        column = columns[child].copy()
        was_set, is_set = is_present(column), setting.holds(changed)
        measured = np.sort(column[was_set])
        if len(measured):
            column[is_set & ~was_set] = measured[len(measured) // 2]
        column[~is_set] = column_of([None], column.dtype == object)[0]
        changed[child] = column
    return changed
