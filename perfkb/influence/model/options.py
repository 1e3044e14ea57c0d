"""What a model knows about the options that it speaks of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from perfkb.errors import PerfkbError, unknown
from perfkb.influence.model.one_hot import nested_groups, one_hot_groups
from perfkb.names import natural

Column: TypeAlias = np.ndarray[Any, Any]
"""An option's value per configuration: floats with NaN, or objects with None, where it is absent."""


class Option(NamedTuple):
    """`kind` is binary, numeric or categorical. `values` are those it is known to take, in order; the first of a
    categorical option is its reference. An option that `may_be_absent` exists only in some configurations.
    """

    kind: str
    values: tuple[Any, ...] = ()
    may_be_absent: bool = False


class Group(NamedTuple):
    """Binary options of which exactly one is on, if the `parent` is. The first member is the reference."""

    members: tuple[str, ...]
    name: str | None = None
    parent: str | None = None


@dataclass(frozen=True)
class Options:
    by_name: Mapping[str, Option] = field(default_factory=dict)
    groups: tuple[Group, ...] = ()

    @cached_property
    def group_of(self) -> dict[str, Group]:
        return {member: group for group in self.groups for member in group.members}

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.by_name)}

    def is_binary(self, name: str) -> bool:
        return name in self.by_name and self.by_name[name].kind == "binary"

    def expand(self, names: Iterable[str]) -> set[str]:
        """The named options, where a group's name stands for its members too."""
        groups = {group.name: group.members for group in self.groups if group.name}
        expanded = set()
        for name in names:
            if name not in self.by_name and name not in groups:
                raise unknown("option", name, [*self.by_name, *groups])
            expanded |= {name, *groups.get(name, ())}
        return expanded

    def groups_in(self, columns: Mapping[str, Column]) -> tuple[Group, ...]:
        """The known groups, and those that these configurations show under a parent that is sometimes off."""
        binaries = {name: column == 1 for name, column in columns.items() if self.is_binary(name)}
        found = nested_groups(binaries, self.group_of)
        return (*self.groups, *(Group(members, parent, parent) for members, parent in found))

    def merged(self, other: "Options") -> "Options":
        """What two models know together. An option of a formula is numeric only for want of knowing better."""
        by_name = dict(self.by_name)
        for name, theirs in other.by_name.items():
            mine = by_name.setdefault(name, theirs)
            if (mine.kind == "categorical") != (theirs.kind == "categorical"):
                raise PerfkbError(
                    f"'{name}' is {mine.kind} in one model and {theirs.kind} in the other"
                )
            if mine.values and theirs.values:
                values = tuple(dict.fromkeys((*mine.values, *theirs.values)))
                kind = mine.kind if mine.kind == theirs.kind else "numeric"
                values = values if kind == "categorical" else tuple(sorted(values))
                by_name[name] = Option(kind, values, mine.may_be_absent or theirs.may_be_absent)
            elif theirs.values:
                by_name[name] = theirs
        # A group must hold for both models, unless one of them has nothing to say about its members.
        groups = [g for g in self.groups if other._admits(g)]
        groups += [
            g for g in other.groups if self._admits(g) and not self.group_of.keys() & set(g.members)
        ]
        return Options(by_name, tuple(groups))

    def _admits(self, group: Group) -> bool:
        mine = {self.group_of.get(member) for member in group.members} - {None}
        return all(g and set(g.members) == set(group.members) for g in mine)


def describe(columns: Mapping[str, Column]) -> Options:
    """The options that a table of configurations shows."""
    by_name = {}
    for name, column in columns.items():
        if column.dtype == object:
            taken = set(column)
            by_name[name] = Option(
                "categorical", tuple(sorted(taken - {None}, key=natural)), None in taken
            )
        else:
            absent = np.isnan(column)
            values = tuple(np.unique(column[~absent]).tolist())
            binary = set(values) <= {0, 1}
            by_name[name] = Option("binary" if binary else "numeric", values, bool(absent.any()))
    binaries = {
        name: columns[name] == 1 for name, option in by_name.items() if option.kind == "binary"
    }
    return Options(by_name, tuple(Group(*found) for found in one_hot_groups(binaries)))
