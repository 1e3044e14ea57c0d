"""Options that are set only under some values of a parent, as `momentum` is under `sgd`."""

from collections.abc import Iterable, Mapping

import numpy as np

from perfkb.influence.model.options import Column
from perfkb.influence.model.support import MOST_PARENT_VALUES, Setting, column_of, values_in


def nested_under(names: Iterable[str], columns: Mapping[str, Column]) -> dict[str, Setting]:
    """The children of these options, then theirs, each with the setting under which it is set."""
    is_set = {name: _is_set(column) for name, column in columns.items()}
    partial = [name for name in sorted(columns) if is_set[name].any() and not is_set[name].all()]
    nesting: dict[str, Setting] = {}
    parents = sorted(names) if partial else []
    for parent in parents:
        column = columns[parent]
        # An option with hardly two equal values would seem to decide everything.
        if len(values_in(column)) > min(MOST_PARENT_VALUES, len(column) / 2):
            continue
        for child in partial:
            if child not in nesting and is_set[child].sum() < is_set[parent].sum():
                setting = Setting(parent, values_in(column[is_set[child]]))
                if np.array_equal(setting.holds(column), is_set[child]):
                    nesting[child] = setting
                    parents.append(child)
    return nesting


def following(columns: Mapping[str, Column], nesting: Mapping[str, Setting]) -> dict[str, Column]:
    """The columns after a change of parents: children are unset, or take their median."""
    changed = dict(columns)
    for child, setting in nesting.items():
        column = columns[child].copy()
        was_set, is_set = _is_set(column), setting.holds(changed[setting.option])
        measured = np.sort(column[was_set])
        if len(measured):
            column[is_set & ~was_set] = measured[len(measured) // 2]
        column[~is_set] = column_of([None], column.dtype == object)[0]
        changed[child] = column
    return changed


def _is_set(column: Column) -> Column:
    absent = column_of([None], categorical=True)
    return np.asarray(column != absent if column.dtype == object else ~np.isnan(column))
