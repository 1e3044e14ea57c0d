"""The groups of `by`, as a column `group_id` for any table of runs or performances."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from perfkb.store.records import Dataset
from perfkb.store.workspace import Workspace

OWNERS = ("instance", "algorithm")
Members = Mapping[str, str | None]
"""For instances and for algorithms, a table or subquery with their `id`. None stands for all."""


@dataclass(frozen=True)
class Partition:
    """Each group is one part of the instances with one part of the algorithms.

    `parts` has a table of `id` and `part` for each of the two that `by` splits. Without any, there
    is the one group 0. After `missing drop`, `kept` has the instances' `group_id` and `id`.
    """

    workspace: Workspace
    dataset: Dataset
    members: Members
    parts: Mapping[str, str]
    part_counts: Mapping[str, int]
    kept: str | None = None

    def group_id(self, part: Mapping[str, int]) -> int:
        return part["instance"] * self.part_counts["algorithm"] + part["algorithm"]

    def _part(self, owner: str, group: int) -> int:
        instance, algorithm = divmod(group, self.part_counts["algorithm"])
        return instance if owner == "instance" else algorithm

    def _key(self, part: Mapping[str, str]) -> str:
        """SQL for the `group_id`. As a plain column, a filter on it reaches the table of runs."""
        if len(self.parts) == len(OWNERS):
            return f"{part['instance']} * {self.part_counts['algorithm']} + {part['algorithm']}"
        return next((part[owner] for owner in self.parts), "0")

    def tagged(self, table: str) -> str:
        """A subquery of the table's rows with their `group_id`. They must be of the `members`."""
        key = self._key({owner: f"{owner}s.part" for owner in OWNERS})
        joins = [
            f"join {parts} {owner}s on {owner}s.id = t.{owner}"
            for owner, parts in self.parts.items()
        ]
        if self.kept:
            joins.append(f"semi join {self.kept} k on k.id = t.instance and k.group_id = {key}")
        return f"(select t.*, {key} as group_id from {table} t {' '.join(joins)})"

    def member_rows(self, owner: str) -> str:
        """A subquery of the `group_id` and `id` of each instance or algorithm in each group."""
        if owner == "instance" and self.kept:
            return self.kept
        (other,) = set(OWNERS) - {owner}
        key = self._key({owner: "own.part", other: "other.range::int"})
        others = f", range({self.part_counts[other]}) other" if other in self.parts else ""
        return f"(select {key} as group_id, own.id from {self._ids(owner)} own {others})"

    def _ids(self, owner: str) -> str:
        table = self.parts.get(owner) or self.dataset.table(owner)
        return restricted(table, id=self.members[owner])

    def members_of(self, group: int) -> Members:
        members = dict(self.members)
        for owner in self.parts:
            part = self._part(owner, group)
            members[owner] = f"(select id from {self._ids(owner)} where part = {part})"
        if self.kept:
            members["instance"] = f"(select id from {self.kept} where group_id = {group})"
        return members

    def size(self, owner: str, group: int) -> int:
        """How many instances or algorithms the group has."""
        if owner == "instance" and self.kept:
            return self._kept_sizes.get(group, 0)
        return self._sizes[owner].get(self._part(owner, group), 0)

    @property
    def group_ids(self) -> list[int]:
        """Those of the groups that have both instances and algorithms."""
        return [
            self.group_id({"instance": instance, "algorithm": algorithm})
            for instance in self._sizes["instance"]
            for algorithm in self._sizes["algorithm"]
        ]

    @cached_property
    def _sizes(self) -> dict[str, dict[int, int]]:
        sizes = {}
        for owner in OWNERS:
            part = "part" if owner in self.parts else "0"
            counts = f"select {part}, count(*) from {self._ids(owner)} group by 1 order by 1"
            sizes[owner] = dict(self.workspace.rows(counts))
        return sizes

    @cached_property
    def _kept_sizes(self) -> dict[int, int]:
        return dict(self.workspace.rows(f"select group_id, count(*) from {self.kept} group by 1"))

    def narrowed(self, named: Members) -> "Partition":
        """To these instances or algorithms, which are in scope."""
        members = {}
        for owner, ids in self.members.items():
            members[owner] = restricted(named[owner], id=ids) if named[owner] else ids
        return replace(self, members=members) if any(named.values()) else self

    def only(self, group: int) -> "Partition":
        return replace(self, members=self.members_of(group))


def restricted(table: str | None, **members: str | None) -> str:
    """A subquery of the table's rows whose columns hold ids from the given tables."""
    tests = [f"{column} in (select id from {ids})" for column, ids in members.items() if ids]
    return f"(from {table} where {' and '.join(tests)})" if tests else f"(from {table})"
