"""The runs in scope as histories: a timeline for each benchmark, over commits or revisions."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, some
from perfkb.names import VERSIONS, natural, plain, spell_name, spell_value
from perfkb.questions.clauses import Named
from perfkb.questions.matrix import matrix_of
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope
from perfkb.store.records import Value

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST_OUT_OF_ORDER = 0.3
"""Commits are often merged in another order than they were written, but not most of them."""


class Timeline(NamedTuple):
    """`places` are the positions of the commits on which it ran. A failed run's value is NaN."""

    names: dict[str, str]
    places: Array
    values: Array


class Timelines(NamedTuple):
    """`commits` are oldest first. `sign` is 1 if higher values are better."""

    commits: list[str]
    timelines: list[Timeline]
    along: str
    measure: str
    sign: int
    basis: Basis


def timelines_of(scope: Scope, along: Named | None) -> Timelines:
    """Benchmarks may come and go, so a missing run is only a gap, unless a clause says more."""
    policy = scope.clauses.missing or "refuse"
    performances = Performances(scope, reads="order", gaps=True, policy=policy)
    criterion = performances.criterion.criterion
    matrix = matrix_of(performances)
    ran = matrix.classes > 0
    values = np.where(matrix.classes == 1, np.nan_to_num(matrix.value, nan=1), np.nan)

    revision = next((name for name in VERSIONS if name in scope.columns("instance")), None)
    owner = scope.owner_of(along) if along else "instance" if revision else "algorithm"
    if owner == "run":
        raise PerfkbError("a history runs along algorithms or instances, not repetitions")
    attribute = along or (Named(revision) if revision else None)
    keys = _values(performances, owner, attribute) if attribute else [*matrix.algorithms]
    names = matrix.algorithms if owner == "algorithm" else matrix.instances
    for name, key in zip(names, keys, strict=True):
        if key is None and attribute:
            raise PerfkbError(f"the {owner} '{name}' has no {attribute.name}, so it has no place")
    order = list(range(len(keys)))
    if along:
        order.sort(
            key=[natural(key) if isinstance(key, str) else key or 0 for key in keys].__getitem__
        )
    else:
        _refuse_other_dates(performances, owner)

    if owner == "algorithm":
        if along:
            _refuse_parallel_histories(performances, keys, along)
        commits = [names[at] for at in order]
        ran, values = ran[order].T, values[order].T
        timelines = [
            Timeline({"instance": name}, np.flatnonzero(own), row[own])
            for name, own, row in zip(matrix.instances, ran, values, strict=True)
        ]
    else:
        place_of = {key: at for at, key in enumerate(dict.fromkeys(keys[at] for at in order))}
        commits = [key if isinstance(key, str) else spell_value(key) for key in place_of]
        timelines = []
        for workload, columns in _workloads(performances, keys, order).items():
            places = np.array([place_of[keys[at]] for at in columns])
            for name, own, row in zip(
                matrix.algorithms, ran[:, columns], values[:, columns], strict=True
            ):
                timelines.append(
                    Timeline({"instance": workload, "algorithm": name}, places[own], row[own])
                )
    label = attribute.name if attribute else "commit"
    basis = replace(performances.basis, absent=0)
    sign = criterion.classes[0].sign
    return Timelines(commits, timelines, label, criterion.measure, sign, basis)


def _values(performances: Performances, owner: str, attribute: Named) -> list[Value]:
    """In the order of import."""
    scope = performances.scope
    select = (
        f"select {scope.attribute(attribute).column} from {performances.chosen(owner)} order by id"
    )
    return [plain(value) for value in scope.workspace.column(select)]


def _refuse_other_dates(performances: Performances, owner: str) -> None:
    """A file may list the newest first, as `git log` does, and would turn each loss into a gain."""
    for name, each in performances.scope.dataset.fields_of(owner).items():
        if each.field.type != "text":
            continue
        dates = [str(value) for value in _values(performances, owner, Named(name)) if value]
        if not all(map(_DATE.match, dates)):
            continue
        moves = [later > earlier for earlier, later in pairwise(dates) if later != earlier]
        if moves.count(False) > _MOST_OUT_OF_ORDER * len(moves):
            raise PerfkbError(
                f"the {owner}s were not imported in the order of their {name}",
                hint=f"Say which order holds, as in steps(along = {spell_name(name)}).",
            )


def _telling_apart(
    performances: Performances, owner: str, keys: Sequence[Value]
) -> dict[str, list[Value]]:
    """The attributes that differ among those of one key, and whose values come again."""
    found = {}
    for name in performances.scope.dataset.fields_of(owner):
        values = _values(performances, owner, Named(name))
        differs = len(set(zip(keys, values, strict=True))) > len(set(keys))
        if differs and 2 * len(set(values)) <= len(values):
            found[name] = values
    return found


def _refuse_parallel_histories(
    performances: Performances, keys: Sequence[Value], along: Named
) -> None:
    """Commits of one day keep their order of import. But two builds of each are two histories."""
    shared = sum(count > 1 for count in Counter(keys).values())
    if 2 * shared <= len(set(keys)):
        return
    for name, values in _telling_apart(performances, "algorithm", keys).items():
        if len(set(zip(keys, values, strict=True))) == len(keys):
            raise PerfkbError(
                f"each {along.name} has several algorithms, which differ in {name}",
                hint=f"Add `by {spell_name(name)}`, for a history of each.",
            )


def _workloads(
    performances: Performances, keys: Sequence[Value], order: list[int]
) -> dict[str, list[int]]:
    """The instances of each workload, oldest first."""
    attributes = _telling_apart(performances, "instance", keys)
    workloads = defaultdict(list)
    for at in order:
        parts = [str(values[at]) for values in attributes.values()]
        workloads["/".join(parts) or "all"].append(at)
    for members in workloads.values():
        twice = [key for key, count in Counter(keys[at] for at in members).items() if count > 1]
        if twice:
            raise PerfkbError(
                f"several instances stand at {some(map(spell_value, twice))}, "
                "and no attribute tells their histories apart",
                hint="Choose one history with `where`, or ask `by` what tells them apart.",
            )
    return workloads
