"""The runs in scope as histories: a timeline for each benchmark, over commits or revisions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.chronology import are_out_of_order, contradicts_order, oldest_first
from perfkb.analysis.histories import SHORTEST
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, some
from perfkb.names import VERSIONS, plain, spell_name, spell_value
from perfkb.questions.clauses import Named
from perfkb.questions.matrix import matrix_of
from perfkb.questions.performances import Performances, performances_of
from perfkb.questions.selection import Selection
from perfkb.store.records import Value

_NEARLY_ALL = 0.9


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


def timelines_of(selection: Selection, along: Named | None) -> Timelines:
    """Benchmarks may come and go, so a missing run is only a gap, unless a clause says more."""
    policy = selection.clauses.missing or "refuse"
    performances = performances_of(selection, reads="order", gaps=True, policy=policy)
    criterion = performances.criterion.criterion
    matrix = matrix_of(performances)
    ran = matrix.classes > 0
    values = np.where(matrix.classes == 1, np.nan_to_num(matrix.value, nan=1), np.nan)

    attribute, owner = _axis(selection, along)
    names = matrix.algorithms if owner == "algorithm" else matrix.instances
    keys = _values(performances, owner, attribute) if attribute else [*names]
    for name, key in zip(names, keys, strict=True):
        if key is None and attribute:
            raise PerfkbError(f"the {owner} '{name}' has no {attribute.name}, so it has no place")
    if owner == "algorithm":
        _refuse_parallel_histories(performances)
    if along is None:
        _refuse_another_order(performances, owner, attribute, keys)
    order = oldest_first(keys) if along else list(range(len(keys)))

    if owner == "algorithm":
        commits = [names[at] for at in order]
        timelines = [
            Timeline({"instance": name}, np.flatnonzero(own), row[own])
            for name, own, row in zip(matrix.instances, ran[order].T, values[order].T, strict=True)
        ]
    else:
        place_of = {key: at for at, key in enumerate(dict.fromkeys(keys[at] for at in order))}
        commits = list(map(_spelled, place_of))
        timelines = []
        for workload, columns in _workloads(performances, keys, order).items():
            places = np.array([place_of[keys[at]] for at in columns])
            for at, name in enumerate(matrix.algorithms):
                own, row = ran[at, columns], values[at, columns]
                named = {"instance": workload, "algorithm": name}
                timelines.append(Timeline(named, places[own], row[own]))
    label = attribute.name if attribute and attribute.name != owner else "commit"
    basis = replace(performances.basis, absent=0)
    sign = criterion.classes[0].sign
    return Timelines(commits, timelines, label, criterion.measure, sign, basis)


def _axis(selection: Selection, along: Named | None) -> tuple[Named | None, str]:
    """The attribute that tells the commits apart, if not their names, and whose it is."""
    revision = next((name for name in VERSIONS if name in selection.columns("instance")), None)
    if along is None and revision is None and selection.dataset.fields_of("algorithm", "option"):
        hint = "If one of the options is the commit, name it: steps(along = OPTION)."
        raise PerfkbError("these algorithms are configurations, and no history", hint=hint)
    if along is None:
        return (Named(revision), "instance") if revision else (None, "algorithm")
    owner = selection.owner_of(along)
    if owner == "run":
        raise PerfkbError("a history runs along algorithms or instances, not repetitions")
    return along, owner


def _spelled(key: Value) -> str:
    return key if isinstance(key, str) else spell_value(key)


def _values(performances: Performances, owner: str, attribute: Named) -> list[Value]:
    """In the order of import. Instances and algorithms may both have an attribute of this name."""
    selection = performances.selection
    stored = selection.dataset.fields_of(owner).get(attribute.name) or selection.attribute(
        attribute
    )
    select = f"select {stored.column} from {performances.chosen(owner)} order by id"
    return [plain(value) for value in selection.workspace.column(select)]


def _refuse_another_order(
    performances: Performances, owner: str, attribute: Named | None, keys: Sequence[Value]
) -> None:
    """A file may list the newest first, as `git log` does, and would turn each loss into a gain."""
    firsts = {key: at for at, key in reversed(list(enumerate(keys)))}
    places = sorted(firsts.values())
    for name in performances.selection.dataset.fields_of(owner):
        values = _values(performances, owner, Named(name))
        if contradicts_order(name, [values[at] for at in places]):
            raise PerfkbError(
                f"the history was not imported in the order of its {name}",
                hint=f"Say which order holds, as in steps(along = {spell_name(name)}).",
            )
    names = [_spelled(keys[at]) for at in places]
    if len(names) >= SHORTEST and are_out_of_order(names):
        by_name = spell_name(attribute.name if attribute else owner)
        raise PerfkbError(
            f"the order of import seems to be no order of time: {some(names, 5)}",
            hint=f"Sort by their numbers with steps(along = {by_name}), or by a date with "
            "steps(along = date), or import them oldest first.",
        )


def _telling_apart(
    performances: Performances, owner: str, keys: Sequence[Value]
) -> dict[str, list[Value]]:
    """The attributes that differ among those of one key, and whose values come again."""
    found = {}
    for name in performances.selection.dataset.fields_of(owner):
        values = _values(performances, owner, Named(name))
        differs = len(set(zip(keys, values, strict=True))) > len(set(keys))
        if differs and 2 * len(set(values)) <= len(values):
            found[name] = values
    return found


def _refuse_parallel_histories(performances: Performances) -> None:
    """Where each commit comes in several builds, two attributes cross. Each build is a history."""
    attributes = {
        name: _values(performances, "algorithm", Named(name))
        for name in performances.selection.dataset.fields_of("algorithm")
    }
    sizes = {name: len(set(values)) for name, values in attributes.items()}
    for fewer, more in combinations(sorted(sizes, key=sizes.__getitem__), 2):
        pairs = set(zip(attributes[fewer], attributes[more], strict=True))
        is_crossed = len(pairs) >= _NEARLY_ALL * sizes[fewer] * sizes[more]
        if sizes[fewer] > 1 and sizes[more] >= SHORTEST and is_crossed:
            raise PerfkbError(
                f"each {more} has several algorithms, which differ in {fewer}",
                hint=f"Add `by {spell_name(fewer)}`, for a history of each.",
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
