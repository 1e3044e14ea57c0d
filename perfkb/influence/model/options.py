"""What a model knows about the options that it speaks of."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from perfkb.errors import PerfkbError, unknown
from perfkb.influence.arrays import Column, Columns, is_present, present_values
from perfkb.influence.model.one_hot import nested_groups, one_hot_groups
from perfkb.names import natural
from perfkb.spaces.space import Group, Option, Space

MAX_LISTED = 1000
"""Of a longer range, a model keeps so many values, evenly spread."""


@dataclass(frozen=True)
class Options:
    """Each option lists the values that it is known to take, which may be none.

    The first value of a categorical option is its reference, as is the first member of a group.
    """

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

    def is_categorical(self, name: str) -> bool:
        return name in self.by_name and self.by_name[name].kind == "categorical"

    def is_reference(self, name: str) -> bool:
        return name in self.group_of and self.group_of[name].members[0] == name

    @cached_property
    def variables(self) -> list[tuple[str, ...]]:
        """The options that are set together: a one-hot group, or any other option alone."""
        names = sorted(self.by_name, key=natural)
        groups = (
            self.group_of[name].members if name in self.group_of else (name,) for name in names
        )
        return list(dict.fromkeys(groups))

    def expand(self, names: Iterable[str]) -> set[str]:
        """Return the named options, where a group's name stands for its members too."""
        groups = {group.name: group.members for group in self.groups if group.name}
        expanded = set()
        for name in names:
            if name not in self.by_name and name not in groups:
                raise unknown("option", name, [*self.by_name, *groups])
            expanded |= {name, *groups.get(name, ())}
        return expanded

    def groups_in(self, columns: Columns) -> tuple[Group, ...]:
        """Return the known groups, and those that the columns show under an optional parent."""
        binaries = {name: column == 1 for name, column in columns.items() if self.is_binary(name)}
        return (*self.groups, *nested_groups(binaries, self.group_of))

    def merged(self, other: "Options") -> "Options":
        """Return what two models know together."""
        by_name = dict(self.by_name)
        for name, theirs in other.by_name.items():
            by_name[name] = _merged(name, by_name.get(name, theirs), theirs)
        # A group must hold for both models, unless one has nothing to say about its members.
        groups = [group for group in self.groups if other._admits(group)]
        for group in other.groups:
            if self._admits(group) and self.group_of.keys().isdisjoint(group.members):
                groups.append(group)
        return Options(by_name, tuple(groups))

    def _admits(self, group: Group) -> bool:
        mine = {self.group_of[member] for member in group.members if member in self.group_of}
        return all(set(known.members) == set(group.members) for known in mine)


def _merged(name: str, mine: Option, theirs: Option) -> Option:
    """An option without values comes from a formula, and is numeric for want of knowing better."""
    if (mine.kind == "categorical") != (theirs.kind == "categorical"):
        raise PerfkbError(f"'{name}' is {mine.kind} in one model and {theirs.kind} in the other")
    if not theirs.values:
        return mine
    if not mine.values:
        return theirs
    kind = mine.kind if mine.kind == theirs.kind else "numeric"
    values = list(dict.fromkeys((*mine.values, *theirs.values)))
    if kind != "categorical":
        values.sort()
    return Option(kind, tuple(values), has_gaps=mine.may_be_absent or theirs.may_be_absent)


def describe(columns: Columns) -> Options:
    """Return the options that a table of configurations shows."""
    by_name = {name: _shown(column) for name, column in columns.items()}
    binaries = {name: columns[name] == 1 for name in by_name if by_name[name].kind == "binary"}
    return Options(by_name, tuple(one_hot_groups(binaries)))


def describe_in(space: Space, columns: Columns) -> Options:
    """Describe the columns with the space's kinds, references and groups."""
    by_name = {}
    for name, column in columns.items():
        shown = _shown(column)
        stated = space.options.get(name, shown)
        values = tuple(
            stated.values if stated.kind == shown.kind == "categorical" else shown.values
        )
        has_gaps = stated.may_be_absent or shown.may_be_absent
        by_name[name] = Option(stated.kind, values, has_gaps=has_gaps)
    groups = [group for group in space.groups if {*group.members, group.parent} <= {*columns, None}]
    return Options(by_name, tuple(groups))


def options_of(space: Space) -> Options:
    """Return a space as a model stores it: without conditions, and with its ranges listed."""
    by_name = {
        name: Option(option.kind, _listed(option), has_gaps=option.may_be_absent)
        for name, option in space.options.items()
    }
    return Options(by_name, space.groups)


def _shown(column: Column) -> Option:
    values = tuple(present_values(column))
    kind = "binary" if set(values) <= {0, 1} else "numeric"
    has_gaps = not is_present(column).all()
    return Option("categorical" if column.dtype == object else kind, values, has_gaps=has_gaps)


def _listed(option: Option) -> tuple[float | str, ...]:
    if option.kind == "categorical":
        return tuple(option.values)
    size = option.size
    count = min(size, MAX_LISTED)
    positions = (at * (size - 1) // max(1, count - 1) for at in range(count))
    return tuple(float(option.values[position]) for position in positions)
