"""The members of each group, as tables that give any table of runs the column `group_id`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from perfkb.questions.clauses import OWNERS
from perfkb.store.records import Dataset
from perfkb.store.workspace import Workspace

REPETITION = "repetition"


class Members(NamedTuple):
    """A table or subquery with the `id` of instances, algorithms or repetitions. None is all.

    All groups share them, unless the table `is_keyed` by `group_id`.
    """

    table: str | None = None
    is_keyed: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Groups:
    """Groups of runs, numbered from 0. Each has its instances, algorithms and repetitions."""

    workspace: Workspace
    dataset: Dataset
    count: int = 1
    members: Mapping[str, Members] = field(default_factory=dict)

    def of(self, owner: str) -> Members:
        return self.members.get(owner, Members())

    def having(self, owner: str, members: Members) -> "Groups":
        return replace(self, members={**self.members, owner: members})

    def only(self, group: int) -> "Groups":
        """Return one of the groups, as group 0."""
        own = {
            owner: Members(
                f"(select id from {table} where group_id = {group})" if is_keyed else table
            )
            for owner, (table, is_keyed) in self.members.items()
        }
        return Groups(self.workspace, self.dataset, 1, own)

    def united(self, parts: Sequence[Members]) -> Members:
        """The algorithms that are in any of the parts."""
        is_keyed = any(part.is_keyed for part in parts)
        if is_keyed:
            selects = [
                f"group_id, id from {self.having('algorithm', part).rows('algorithm')}"
                for part in parts
            ]
        else:
            selects = [f"id from {part.table}" for part in parts]
        union = " union ".join(f"select {select}" for select in selects)
        return Members(self.workspace.stage(union), is_keyed)

    @property
    def has_repetitions(self) -> bool:
        """Whether a group can have several runs of one algorithm on one instance."""
        return self.dataset.repeated and REPETITION not in self.members

    def tagged(self, runs: str) -> str:
        """A subquery of those of the runs that are in a group, with their `group_id`."""
        keyed = {owner: table for owner, (table, is_keyed) in self.members.items() if is_keyed}
        shared = {owner: table for owner, (table, _) in self.members.items() if owner not in keyed}
        if not keyed:
            return f"(select *, 0 as group_id from {restricted(runs, **shared)})"
        group_id = f"{next(iter(keyed))}s.group_id"
        joins = " ".join(
            f"join {table} {owner}s on {owner}s.id = t.{owner}"
            + (f" and {owner}s.group_id = {group_id}" if at else "")
            for at, (owner, table) in enumerate(keyed.items())
        )
        return f"(select t.*, {group_id} from {restricted(runs, **shared)} t {joins})"

    def chosen(self, owner: str) -> str:
        """A subquery of the instances or algorithms in any group, with all their columns."""
        return restricted(self.dataset.table(owner), id=self.of(owner).table)

    def rows(self, owner: str) -> str:
        """A subquery of each group's instances or algorithms, with `group_id` and all columns."""
        table, is_keyed = self.of(owner)
        if is_keyed:
            return f"(from {self.dataset.table(owner)} join {table} using (id))"
        return (
            f"(from {self.chosen(owner)}, (select range::int as group_id from range({self.count})))"
        )

    @cached_property
    def sizes(self) -> dict[str, list[int]]:
        """How many instances and how many algorithms each group has."""
        return {owner: self._sizes(owner) for owner in OWNERS}

    def _sizes(self, owner: str) -> list[int]:
        table, is_keyed = self.of(owner)
        if not is_keyed:
            return [self.workspace.value(f"select count(*) from {self.chosen(owner)}")] * self.count
        found = dict(self.workspace.rows(f"select group_id, count(*) from {table} group by 1"))
        return [found.get(group, 0) for group in range(self.count)]

    def fetch(self, select: str) -> defaultdict[int, list[tuple[Any, ...]]]:
        """Return each group's rows of a query, without its first column, which is `group_id`."""
        found = defaultdict(list)
        for row in self.workspace.rows(select):
            found[row[0]].append(row[1:])
        return found

    def cells(self, group: int) -> int:
        """How many pairs of an algorithm and an instance the group has."""
        return self.sizes["instance"][group] * self.sizes["algorithm"][group]


def of_group(table: str, group: int) -> str:
    """A subquery of the table's rows of one group, without their `group_id`."""
    return f"(select * exclude (group_id) from {table} where group_id = {group})"


def restricted(table: str, **members: str | None) -> str:
    """A subquery of the table's rows whose columns hold ids from the given tables."""
    tests = [f"{column} in (select id from {ids})" for column, ids in members.items() if ids]
    return f"(from {table} where {' and '.join(tests)})" if tests else f"(from {table})"
