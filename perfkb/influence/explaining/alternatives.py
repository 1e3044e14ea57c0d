"""The values that each option could have had, and what a model predicts for them.

Options that only changed together count as one, since no measurement tells their effects apart.
"""

from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np

from perfkb.influence.arrays import Column, Columns, column_of, present_values, row_count
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Options
from perfkb.influence.model.support import Pair, following, label_of, nested_under
from perfkb.names import OFF
from perfkb.spaces.space import Group

MAX_VALUES = 33
"""A numeric option with more values is tried at so many of them, evenly spread."""

Value: TypeAlias = float | str
Settings: TypeAlias = dict[str, Value]
Choices: TypeAlias = dict[Value, Settings]
"""The values of an option or a group, each with the settings that it stands for."""


def names_in(choices: Choices) -> set[str]:
    return {name for settings in choices.values() for name in settings}


def leading_name(choices: Choices) -> str:
    """Return the option whose values the choices are, or a member of their group."""
    return next(iter(next(iter(choices.values()))))


def kind_of(choices: Choices, options: Options) -> str:
    """Return the option's kind. A group counts as categorical."""
    is_named = isinstance(next(iter(choices)), str)
    return "categorical" if is_named else options.by_name[leading_name(choices)].kind


def value_numbers(choices: Choices, columns: Columns) -> Column:
    """Return the number of the choice that each row has, or -1."""
    numbers = np.full(row_count(columns), -1)
    for number, settings in enumerate(choices.values()):
        numbers[np.all([columns[name] == settings[name] for name in settings], axis=0)] = number
    return numbers


def with_settings(columns: Columns, settings: Settings) -> dict[str, Column]:
    changed = dict(columns)
    for name, value in settings.items():
        one = column_of([value], columns[name].dtype == object)
        changed[name] = np.repeat(one, row_count(columns))
    return changed


class Varied:
    """One option or group, set to each of its `choices` in all the configurations of the `columns`.

    The options that are nested under it, its `children`, follow its changes. If the `columns` are
    only some of the configurations, `every` one must show which those are.
    """

    def __init__(
        self,
        columns: Columns,
        choices: Choices,
        every: Columns | None = None,
    ) -> None:
        self._columns = columns
        self._choices = choices
        self.children = nested_under(names_in(choices), every or columns)

    def columns_with(self, settings: Settings) -> dict[str, Column]:
        return following(with_settings(self._columns, settings), self.children)

    def predictions(self, model: Model, total: Column) -> Column:
        """Predict by choice and configuration. Only some terms of the `total` are redone."""
        rows, names = len(total), names_in(self._choices) | self.children.keys()
        unaffected = total - model.total(self._columns, rows, of=names)
        changed = map(self.columns_with, self._choices.values())
        affected = [model.total(columns, rows, of=names) for columns in changed]
        return model.from_total(unaffected + np.array(affected))

    def allowed(self, avoided: list[Pair]) -> Column:
        """Mark, by choice and configuration, where no avoided pair arises."""
        pairs = [pair for pair in avoided if not any(side.option in self.children for side in pair)]
        return np.array([allowed_in(own, self._columns, pairs) for own in self._choices.values()])


def allowed_in(settings: Settings, columns: Columns, avoided: list[Pair]) -> Column:
    """Mark the configurations in which these settings make no avoided pair with other options."""
    allowed = np.ones(row_count(columns), bool)
    for first, second in avoided:
        if (first.option in settings) == (second.option in settings):
            continue
        mine, other = (first, second) if first.option in settings else (second, first)
        if settings[mine.option] in mine.values:
            allowed &= ~other.holds(columns)
    return allowed


def choices_of(model: Model, columns: Columns) -> dict[str, Choices]:
    """Return the choices of each option or group that varies, by its label."""
    groups = model.options.groups_in(columns)
    group_of = {member: group for group in groups for member in group.members}
    parents = {group.parent for group in groups if group.parent and group.parent in columns}
    optional = {parent for parent in parents if (columns[parent] == 0).any()}
    # Such a parent has no row of its own: being off is one more value of its group.
    absorbed = {
        parent for parent in optional - group_of.keys() if _only_switches(parent, groups, columns)
    }
    found: dict[str, Choices] = {}
    for name in model.options.by_name:
        if name not in columns or name in absorbed:
            continue
        if group := group_of.get(name):
            name_is_taken = group.name in optional - absorbed
            label = label_of(None if name_is_taken else group.name, group.members)
            switch = group.parent if group.parent in absorbed else None
            found[switch or label] = _group_choices(group, switch, columns)
        elif own := [group for group in groups if _is_switched_by(group, name, optional, columns)]:
            found[name] = _parent_choices(name, own, columns)
        elif len(values := _tried_values(columns[name])) > 1:
            found[name] = {value: {name: value} for value in values}
    return {label: choices for label, choices in found.items() if len(choices) > 1}


def _group_choices(group: Group, switch: str | None, columns: Columns) -> Choices:
    """Return each member that is ever on, and `OFF` if the group has a `switch`."""
    members = [member for member in group.members if member in columns]
    all_off: Settings = dict.fromkeys(members, 0.0)
    choices: Choices = {
        member: {**all_off, member: 1.0} for member in members if (columns[member] == 1).any()
    }
    if switch:
        for settings in choices.values():
            settings[switch] = 1.0
        choices[OFF] = {**all_off, switch: 0.0}
    return choices


def _is_switched_by(group: Group, name: str, optional: set[str], columns: Columns) -> bool:
    """Tell whether the option varies, and is the group's parent or always has the same value."""
    if group.parent not in optional or not (columns[group.parent] == 1).any():
        return False
    return np.array_equal(columns[group.parent], columns[name])


def _parent_choices(parent: str, groups: list[Group], columns: Columns) -> Choices:
    """A parent cannot be on without a member of each group, so it comes with the commonest."""
    members = [member for group in groups for member in group.members if member in columns]
    on = np.array([columns[member] == 1 for member in members]).T[columns[parent] == 1]
    rows, counts = np.unique(~on, axis=0, return_counts=True)
    usual = list(compress(members, ~rows[counts.argmax()]))
    off: Settings = dict.fromkeys([parent, *members], 0.0)
    return {OFF: off, " and ".join(usual): off | dict.fromkeys([parent, *usual], 1.0)}


def _tried_values(column: Column) -> list[Value]:
    values = present_values(column)
    return values if column.dtype == object else evenly_spread(values, MAX_VALUES)


def evenly_spread(values: list[Value], most: int) -> list[Value]:
    places = np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(int)
    return [values[place] for place in places]


def _only_switches(parent: str, groups: tuple[Group, ...], columns: Columns) -> bool:
    """Tell whether the parent does nothing but switch one group on."""
    equal_columns = sum(np.array_equal(column, columns[parent]) for column in columns.values())
    children = sum(group.parent == parent for group in groups)
    return equal_columns == 1 and children == 1


class Joined(NamedTuple):
    """Options that decide each other share their `choices`, under the label `a with b`.

    The `followers` are decided by another option, which they do not decide. `ties` has both kinds.
    """

    choices: dict[str, Choices]
    followers: set[str]
    ties: list[tuple[str, ...]]


def joined(model: Model, columns: Columns) -> Joined:
    choices = choices_of(model, columns)
    numbers = {label: value_numbers(own, columns) for label, own in choices.items()}
    every = np.array(list(numbers.values()))
    decided = [
        (first, second)
        for first in choices
        for second in compress(choices, _decided_by(numbers[first], every))
        if second != first
    ]
    groups = {label: [label] for label in choices}
    for first, second in decided:
        if (second, first) in decided and first in groups and second in groups:
            groups[first] += groups.pop(second)
            partners = list(choices[second].values())
            for number, settings in enumerate(choices[first].values()):
                settings |= partners[numbers[second][numbers[first] == number][0]]
    labels = {first: " with ".join(group) for first, group in groups.items()}
    one_way = [(labels[a], labels[b]) for a, b in decided if a in groups and b in groups]
    return Joined(
        {label: choices[first] for first, label in labels.items()},
        {follower for _, follower in one_way},
        [*(tuple(group) for group in groups.values() if len(group) > 1), *one_way],
    )


def _decided_by(first: Column, every: Column) -> Column:
    """Tell for each row of `every` whether each value of the first option has one value of it.

    With hardly two equal values that is no sign, unless both rise or fall together.
    """
    known = first >= 0
    _, examples, values = np.unique(first[known], return_index=True, return_inverse=True)
    table = every[:, known][:, examples]
    is_decided = (table[:, values] == every[:, known]).all(axis=1) & (table >= 0).all(axis=1)
    steps = np.diff(table, axis=1)
    is_sign = (2 * len(examples) <= known.sum()) | (steps > 0).all(axis=1) | (steps < 0).all(axis=1)
    return np.asarray(is_decided & is_sign & (every[:, ~known] < 0).all(axis=1))
