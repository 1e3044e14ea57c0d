"""Options that are set only under some values of a parent, as `momentum` is under `sgd`."""

from collections.abc import Collection, Mapping

import numpy as np

from perfkb.influence.model.options import Column
from perfkb.influence.model.support import Setting, among, column_of, listed, values_in

_MOST_PARENT_VALUES = 16


def nesting_in(columns: Mapping[str, Column]) -> dict[str, Setting]:
    """For each such option, the setting under which it is set. Parents come before children."""
    is_set = {name: ~among(column, [None]) for name, column in columns.items()}
    partial = [name for name, rows in is_set.items() if rows.any() and not rows.all()]
    if not partial:
        return {}
    sizes = {name: len(values_in(column)) for name, column in columns.items()}
    # An option with hardly two equal values would seem to decide everything.
    most = min(_MOST_PARENT_VALUES, len(is_set[partial[0]]) / 2)
    parents = sorted((name for name in columns if sizes[name] <= most), key=lambda n: (sizes[n], n))
    nesting = {}
    for child in sorted(partial, key=lambda name: (-is_set[name].sum(), name)):
        for parent in parents:
            if is_set[parent].sum() > is_set[child].sum():
                setting = Setting(parent, values_in(columns[parent][is_set[child]]))
                if np.array_equal(setting.holds(columns[parent]), is_set[child]):
                    nesting[child] = setting
                    break
    return nesting


def below(names: Collection[str], nesting: Mapping[str, Setting]) -> dict[str, Setting]:
    """The part of the nesting that depends on these options."""
    found: dict[str, Setting] = {}
    for child, setting in nesting.items():
        if setting.option in names or setting.option in found:
            found[child] = setting
    return found


def following(columns: Mapping[str, Column], nesting: Mapping[str, Setting]) -> dict[str, Column]:
    """The columns after a change of parents: children are unset, or take their measured values."""
    changed = dict(columns)
    for child, setting in nesting.items():
        column = columns[child].copy()
        was_set, is_set = ~among(column, [None]), setting.holds(changed[setting.option])
        measured = column_of(sorted(listed(column[was_set])), column.dtype == object)
        newly = is_set & ~was_set
        # Evenly spread over the measured values, so that their mean is kept.
        places = (np.arange(newly.sum()) + 0.5) * len(measured) / max(newly.sum(), 1)
        column[newly] = measured[places.astype(int)]
        column[~is_set] = column_of([None], column.dtype == object)[0]
        changed[child] = column
    return changed
