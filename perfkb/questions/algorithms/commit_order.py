"""The order of a history's commits, and the reasons to distrust the order of import."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.chronology import are_out_of_order, contradicts_order, oldest_first
from perfkb.analysis.histories import SHORTEST
from perfkb.errors import PerfkbError, some
from perfkb.names import SETTINGS, plain, spell_name, spell_value
from perfkb.questions.clauses import Named
from perfkb.questions.performances import Performances
from perfkb.questions.selection import Selection
from perfkb.store.records import Value

_NEARLY_ALL = 0.9


class Order(NamedTuple):
    """`commits` are oldest first, and `places` has each algorithm's or instance's among them.

    `distances` count the commits along the history, with those that git knows and nobody measured.
    `rivals` are the commits' places by their dates, where nothing says which order holds.
    """

    commits: list[str]
    places: Array
    distances: Array
    rivals: Array
    subjects: list[Value] | None = None


def commits_of(selection: Selection) -> dict[str, str]:
    """Return each algorithm's commit, which is its name without the machine and environment."""
    commits = {name: name for name in selection.described("algorithm")}
    for setting in filter(selection.dataset.fields_of("algorithm").get, reversed(SETTINGS)):
        for name, value in selection.described("algorithm", setting).items():
            part = spelled(value)
            commits[name] = commits[name].removesuffix(f"/{part}").removeprefix(f"{part}/")
    return commits


def order_of_algorithms(
    performances: Performances, names: Sequence[str], along: Named | None
) -> Order:
    """Algorithms that differ only in their machine or environment are one commit."""
    fields = performances.selection.dataset.fields_of("algorithm")
    attributes = {
        name: values_of(performances, "algorithm", Named(name))
        for name in fields
        if name not in SETTINGS
    }
    commits = list(map(commits_of(performances.selection).__getitem__, names))
    _refuse_parallel_histories(attributes)

    order = list(range(len(names)))
    generations = None
    if along:
        order = oldest_first(keys_of(performances, "algorithm", names, along))
    elif "generation" in fields and fields["generation"].field.type == "number":
        # What the repository does not know stays behind the commit that was imported before it.
        known = np.array([generation or 0 for generation in attributes["generation"]], int)
        generations = known[np.maximum.accumulate(np.where(known > 0, order, 0))]
        order = np.argsort(generations, kind="stable").tolist()
    else:
        refuse_another_order(attributes, "algorithm", commits)

    members: dict[str, int] = {}
    for at in order:
        members.setdefault(commits[at], at)
    place_of = {commit: place for place, commit in enumerate(members)}
    firsts = list(members.values())
    distances = rivals = np.arange(len(members))
    dates = [attributes["date"][at] for at in firsts] if "date" in attributes else [None]
    if generations is not None:
        distances = np.cumsum(np.diff(generations[firsts], prepend=0).clip(1))
    elif not along and None not in dates:
        rivals = np.argsort(oldest_first(dates))
    subjects = [attributes["subject"][at] for at in firsts] if "subject" in attributes else None
    places = np.array([place_of[commit] for commit in commits])
    return Order(list(members), places, distances, rivals, subjects)


def order_of_revisions(keys: Sequence[Value], is_stated: bool) -> Order:
    order = oldest_first(keys) if is_stated else range(len(keys))
    place_of = {key: at for at, key in enumerate(dict.fromkeys(keys[at] for at in order))}
    counted = np.arange(len(place_of))
    places = np.array([place_of[key] for key in keys])
    return Order(list(map(spelled, place_of)), places, counted, counted)


def spelled(key: Value) -> str:
    return key if isinstance(key, str) else spell_value(key)


def values_of(performances: Performances, owner: str, attribute: Named) -> list[Value]:
    """Return an attribute in the order of import. Both owners may have one of this name."""
    selection = performances.selection
    stored = selection.dataset.fields_of(owner).get(attribute.name)
    column = (stored or selection.attribute(attribute)).column
    select = f"select {column} from {performances.chosen(owner)} order by id"
    return [plain(value) for value in selection.workspace.column(select)]


def keys_of(
    performances: Performances, owner: str, names: Sequence[str], attribute: Named
) -> list[Value]:
    keys = values_of(performances, owner, attribute)
    if None in keys:
        name = names[keys.index(None)]
        raise PerfkbError(f"the {owner} '{name}' has no {attribute.name}, so it has no place")
    return keys


def refuse_another_order(
    attributes: dict[str, list[Value]], along: str, keys: Sequence[Value]
) -> None:
    """A file may list the newest first, as `git log` does, and would turn each loss into a gain."""
    firsts = {key: at for at, key in reversed(list(enumerate(keys)))}
    places = sorted(firsts.values())
    for name, values in attributes.items():
        if contradicts_order(name, [values[at] for at in places]):
            raise PerfkbError(
                f"the history was not imported in the order of its {name}",
                hint=f"Say which order holds, as in steps(along = {spell_name(name)}), "
                "or import with --git.",
            )
    names = [spelled(keys[at]) for at in places]
    is_dated = len(set(attributes.get("date", ()))) > len(names) / 2
    if len(names) >= SHORTEST and not is_dated and are_out_of_order(names):
        raise PerfkbError(
            f"the order of import seems to be no order of time: {some(names, 5)}",
            hint=f"Sort by their numbers with steps(along = {spell_name(along)}), or by a date "
            "with steps(along = date), or import them oldest first or with --git.",
        )


def _refuse_parallel_histories(attributes: dict[str, list[Value]]) -> None:
    """Where each commit comes in several builds, two attributes cross. Each build is a history."""
    sizes = {name: len(set(values)) for name, values in attributes.items()}
    for fewer, more in combinations(sorted(sizes, key=sizes.__getitem__), 2):
        pairs = set(zip(attributes[fewer], attributes[more], strict=True))
        is_crossed = len(pairs) >= _NEARLY_ALL * sizes[fewer] * sizes[more]
        if sizes[fewer] > 1 and sizes[more] >= SHORTEST and is_crossed:
            raise PerfkbError(
                f"each {more} has several algorithms, which differ in {fewer}",
                hint=f"Add `by {spell_name(fewer)}`, for a history of each.",
            )
