"""Configurations as points, so that a Gaussian process can tell how alike two of them are."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from perfkb.influence.arrays import Column, Columns, present_values, row_count
from perfkb.influence.learners.factors import knots
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import Evaluator, Term

_Family: TypeAlias = list[Column]
_NUMBER = re.compile(r"[0-9]{1,15}")
_SWITCH_VARIANCE = 0.25
"""No family varies more than a binary option that is on half of the time."""
_COMPARED_DECIMALS = 9


class Coordinates(NamedTuple):
    """`values` is points by coordinates.

    Each coordinate has the number of its variable, and of its family: the steps of one option are a
    family, and so are the members of a group.
    """

    values: Column
    variables: Column
    families: Column

    def take(self, rows: Column) -> "Coordinates":
        return self._replace(values=self.values[rows])


def rank_coordinates(options: Options, columns: Columns) -> Coordinates:
    """Return a few coordinates per option, which do not depend on what was measured.

    A number goes by its rank among the option's values, so that 1, 2, 4, 8 are evenly spaced. An
    option's extremes lie 1 apart, and so do any two categories.
    """
    blocks = []
    for name, option in options.by_name.items():
        column = columns[name]
        if option.kind == "categorical":
            axes = [(column == value) / np.sqrt(2) for value in option.values]
        else:
            ranks = np.interp(column, option.values, np.linspace(0, 1, len(option.values)))
            axes = [np.nan_to_num(ranks)]
            if option.may_be_absent:
                axes.append(np.isnan(column))
        blocks.append(np.column_stack(axes))
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    return Coordinates(np.hstack(blocks), owners, owners)


def coordinates(
    options: Options, columns: Columns, rows: int, knowledge: Sequence[Term]
) -> Coordinates:
    """Return many coordinates, for points of which the first `rows` are measured.

    Coordinates that the measured points do not tell apart count once.
    """
    evaluate = Evaluator(columns, row_count(columns))
    by_variable = [list(_families(names, columns, rows)) for names in options.variables]
    by_variable += [[[evaluate(term)]] for term in knowledge]
    seen: set[bytes] = set()
    kept: list[_Family] = []
    owners: list[int] = []
    for variable, families in enumerate(by_variable):
        for family in families:
            if new := _standardised(family, rows, seen):
                kept.append(new)
                owners.append(variable)
    family_of = np.repeat(np.arange(len(kept)), [len(family) for family in kept])
    _, renumbered, family_counts = np.unique(owners, return_inverse=True, return_counts=True)
    variable_of = renumbered[family_of]
    values = np.array([coordinate for family in kept for coordinate in family]).T
    # A variable starts out with the same weight, however many families describe it.
    return Coordinates(values / np.sqrt(family_counts[variable_of]), variable_of, family_of)


def _standardised(family: _Family, rows: int, seen: set[bytes]) -> _Family:
    """Centre and scale the coordinates that vary and are not yet `seen`, and add them to it."""
    new = []
    for coordinate in family:
        values = np.asarray(coordinate, float)
        measured = values[:rows]
        spread = np.ptp(measured)
        if not 0 < spread < np.inf:
            continue
        pattern = (np.abs(measured - measured[0]) / spread).round(_COMPARED_DECIMALS).tobytes()
        if pattern not in seen:
            seen.add(pattern)
            new.append((values - measured.mean()) / spread)
    variance = sum(values[:rows].var() for values in new)
    size = np.sqrt(max(1, variance / _SWITCH_VARIANCE))
    return [values / size for values in new]


def _families(names: Sequence[str], columns: Columns, rows: int) -> Iterator[_Family]:
    column = columns[names[0]]
    if len(names) > 1:
        yield from _alternatives({name: columns[name] == 1 for name in names}, rows)
    elif column.dtype == object:
        members = {value: column == value for value in present_values(column)}
        yield from _alternatives(members, rows)
    elif not (absent := np.isnan(column)).all():
        yield [absent]
        yield from _numeric(np.where(absent, np.nanmin(column[:rows]), column), rows)


def _alternatives(members: Columns, rows: int) -> Iterator[_Family]:
    """Names that differ only in numbers, like `block_32x4` and `block_64x2`, count as those too."""
    indicators = list(members.values())
    yield indicators
    patterns = {_NUMBER.sub("0", name) for name in members}
    if len(members) > 2 and len(patterns) == 1:
        for numbers in np.array([_NUMBER.findall(name) for name in members], float).T:
            yield from _numeric(numbers @ np.array(indicators), rows)


def _numeric(column: Column, rows: int) -> Iterator[_Family]:
    """Steps and peaks are level beyond the measured values; `x`, `log(x)` and `1/x` extrapolate."""
    yield [column]
    seen = np.unique(column[:rows])
    if len(seen) <= 2:
        return
    cuts = knots(seen)
    yield [np.clip(column, low, high) for low, high in pairwise(cuts)]
    if len(cuts) == len(seen):
        yield [np.interp(column, seen, peak) for peak in np.eye(len(seen))]
    shift = 0 if seen[0] > 0 else seen[1] - 2 * seen[0]
    positive = np.maximum(column + shift, (seen[0] + shift) / 2)
    yield [np.log(positive)]
    yield [positive.min() / positive]
