"""Pairs the configurations that two samples share, so that their scores can be compared."""

from collections import defaultdict
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from perfkb.influence.learners.sample import Repetitions, Sample
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import column_of, listed, values_in
from perfkb.names import natural


class Pairs(NamedTuple):
    """One row per shared configuration, with its mean score in each sample."""

    options: Options
    columns: dict[str, Column]
    before: Column
    after: Column
    repetitions: Repetitions | None = None
    """Of the differences."""

    @property
    def size(self) -> int:
        return len(self.before)


def paired(first: Sample, second: Sample, ignored: str | None = None) -> Pairs:
    """In an order that depends on the configurations alone. The `ignored` option may differ."""
    options = first.options.merged(second.options)
    names = sorted((first.columns.keys() & second.columns.keys()) - {ignored}, key=natural)
    old = _by_configuration(first, names, ignored)
    new = _by_configuration(second, names, ignored)
    shared = sorted(old.keys() & new.keys(), key=repr)
    columns = {
        name: column_of([values[at] for values in shared], options.is_categorical(name))
        for at, name in enumerate(names)
    }
    before = np.array([fmean(first.target[old[values]]) for values in shared])
    after = np.array([fmean(second.target[new[values]]) for values in shared])
    if not (first.repetitions and second.repetitions):
        return Pairs(options, columns, before, after)
    earlier = first.take(np.array([old[values][0] for values in shared], int)).repetitions
    later = second.take(np.array([new[values][0] for values in shared], int)).repetitions
    assert earlier and later
    errors = np.hypot(earlier.errors, later.errors)
    freedom = np.where(np.isnan(errors), 0, earlier.freedom + later.freedom)
    return Pairs(options, columns, before, after, Repetitions(errors, freedom))


def _by_configuration(
    sample: Sample, names: list[str], ignored: str | None
) -> dict[tuple[Any, ...], list[int]]:
    """The rows of each. An option that the other sample lacks must be off, or never vary."""
    comparable = np.ones(len(sample.target), bool)
    for name in sample.columns.keys() - {*names, ignored}:
        if len(values_in(sample.columns[name])) > 1:
            comparable &= [not value for value in listed(sample.columns[name])]
    columns = [listed(sample.columns[name][comparable]) for name in names]
    rows = defaultdict(list)
    for row, *values in zip(np.flatnonzero(comparable).tolist(), *columns, strict=True):
        rows[tuple(values)].append(row)
    return rows
