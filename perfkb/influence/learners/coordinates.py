"""Configurations as points in a space, in which a Gaussian process can tell how alike two of them are."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perfkb.influence.learners.atoms import knots
from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Evaluator, Term
from perfkb.names import natural

_NUMBER = re.compile(r"[0-9]{1,15}")


class Coordinates(NamedTuple):
    """`values` is points by coordinates. Each coordinate has the number of its variable, and of its family: the steps
    of one option are a family, and so are the members of a group.
    """

    values: Column
    variables: Column
    families: Column


def variables(options: Options) -> list[tuple[str, ...]]:
    """The options that are set together: a one-hot group, or any other option alone."""
    names = sorted(options.by_name, key=natural)
    return list(
        dict.fromkeys(options.group_of[n].members if n in options.group_of else (n,) for n in names)
    )


def coordinates(
    options: Options, columns: Mapping[str, Column], rows: int, knowledge: Sequence[Term]
) -> Coordinates:
    """Of points of which the first `rows` are measured. Coordinates that these do not tell apart count once."""
    evaluate = Evaluator(columns, len(next(iter(columns.values()))))
    described = [list(_families(names, columns, rows)) for names in variables(options)]
    described += [[[evaluate(term)]] for term in knowledge]
    seen: set[bytes] = set()
    kept: list[Column] = []
    labels: list[tuple[int, int]] = []
    for variable, families in enumerate(described):
        for family in families:
            own = []
            for values in (np.asarray(each, float) for each in family):
                if 0 < (spread := np.ptp(values[:rows])) < np.inf:
                    key = (np.abs(values[:rows] - values[0]) / spread).round(9).tobytes()
                    if key not in seen:
                        seen.add(key)
                        own.append((values - values[:rows].mean()) / spread)
            # A variable starts out with the same weight, however many coordinates describe it.
            size = np.sqrt(max(1, 4 * sum(each[:rows].var() for each in own)))
            labels += [(variable, len(kept))] * len(own)
            kept += [each / size for each in own]
    owner, group = (
        np.unique([label[at] for label in labels], return_inverse=True)[1] for at in (0, 1)
    )
    shared = np.bincount(owner[np.unique(group, return_index=True)[1]])[owner]
    return Coordinates(np.array(kept).T / np.sqrt(shared), owner, group)


def _families(
    names: Sequence[str], columns: Mapping[str, Column], rows: int
) -> Iterator[list[Column]]:
    column = columns[names[0]]
    if len(names) > 1:
        yield from _alternatives({name: columns[name] == 1 for name in names}, rows)
    elif column.dtype == object:
        yield from _alternatives(
            {value: column == value for value in values_in(column) if value is not None}, rows
        )
    elif not (absent := np.isnan(column)).all():
        yield [absent]
        yield from _numeric(np.where(absent, np.nanmin(column[:rows]), column), rows)


def _alternatives(members: Mapping[str, Column], rows: int) -> Iterator[list[Column]]:
    """Names that differ only in their numbers, such as `block_32x4` and `block_64x2`, are also read as numbers."""
    yield list(members.values())
    if len(members) > 2 and len({_NUMBER.sub("0", name) for name in members}) == 1:
        for numbers in np.array([_NUMBER.findall(name) for name in members], float).T:
            yield from _numeric(numbers @ np.array(list(members.values())), rows)


def _numeric(column: Column, rows: int) -> Iterator[list[Column]]:
    """Steps and peaks are level beyond the measured values; the three smooth functions carry a trend on."""
    seen = np.unique(column[:rows])
    cuts = knots(seen)
    yield [column]
    if len(seen) > 2:
        yield [np.clip(column, low, high) for low, high in pairwise(cuts)]
        if len(cuts) == len(seen):
            yield [np.interp(column, seen, peak) for peak in np.eye(len(seen))]
        shift = 0 if seen[0] > 0 else seen[1] - 2 * seen[0]
        positive = np.maximum(column + shift, (seen[0] + shift) / 2)
        yield from ([np.log(positive)], [positive.min() / positive])
