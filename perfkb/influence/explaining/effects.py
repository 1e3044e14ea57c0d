"""How much each option moves a model's prediction."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from perfkb.influence.explaining.alternatives import (
    Value,
    allowed_in,
    choices_of,
    predictions_for,
    row_count,
)
from perfkb.influence.model.model import Model
from perfkb.influence.model.nested_options import following, nested_under
from perfkb.influence.model.options import Column
<<<<<<< HEAD
from perfkb.influence.model.support import Pair
=======
from perfkb.influence.model.support import Pair, Setting, column_of, label_of, values_in
from perfkb.influence.model.terms import mentioned
from perfkb.spaces.space import Group

MAX_VALUES = 33
"""A numeric option with more values is tried at so many of them, evenly spread."""
OFF = "(off)"

_Value: TypeAlias = float | str
_Settings: TypeAlias = dict[str, _Value]
_Choices: TypeAlias = dict[_Value, _Settings]
"""The values of an option or a group, each with the settings that it stands for."""
>>>>>>> main


class Effect(NamedTuple):
    """`lowest` and `highest` are the values with the lowest and the highest mean prediction.

    An option that is not `free` can change in no configuration unless another does too.
    """

    option: str
    influence: float
    lowest: Value | None
    highest: Value | None
    free: bool


def effects(model: Model, columns: Mapping[str, Column], avoided: list[Pair]) -> list[Effect]:
    """For each option, the range of the prediction as it alone changes; largest first.

    The range is averaged over the columns' configurations. A one-hot group is one option, and no
    change leads into an `avoided` pair. The options that are nested under one follow its changes.
    """
    total = model.total(columns, row_count(columns))
    found = []
<<<<<<< HEAD
    for label, choices in choices_of(model, columns).items():
        predictions = predictions_for(model, columns, total, choices)
        allowed = np.array([allowed_in(each, columns, avoided) for each in choices.values()])
=======
    for label, choices in _choices(model, columns).items():
        children = nested_under({name for each in choices.values() for name in each}, columns)
        predictions = _predictions(model, columns, total, choices, children)
        pairs = [pair for pair in avoided if not any(each.option in children for each in pair)]
        allowed = np.array([_allowed(each, columns, pairs) for each in choices.values()])
>>>>>>> main
        found.append(_effect(label, list(choices), predictions, allowed))
    return sorted(found, key=lambda effect: -effect.influence)


<<<<<<< HEAD
def _effect(label: str, values: list[Value], predictions: Column, allowed: Column) -> Effect:
=======
def _predictions(
    model: Model,
    columns: Mapping[str, Column],
    total: Column,
    choices: _Choices,
    children: Mapping[str, Setting],
) -> Column:
    """Choices by configurations. Of the `total` of all terms, only those that change are redone."""
    rows = len(total)
    names = {name for settings in choices.values() for name in settings} | children.keys()
    terms = {term: value for term, value in model.terms.items() if mentioned(term) & names}
    affected = replace(model, terms=terms, scale="linear")
    unaffected = total - affected.evaluate(columns, rows)
    sums = np.empty((len(choices), rows))
    for number, settings in enumerate(choices.values()):
        changed = dict(columns)
        for name, value in settings.items():
            changed[name] = np.repeat(column_of([value], columns[name].dtype == object), rows)
        sums[number] = unaffected + affected.evaluate(following(changed, children), rows)
    with np.errstate(over="ignore"):
        return np.exp(sums) if model.scale == "log" else sums


def _allowed(settings: _Settings, columns: Mapping[str, Column], avoided: list[Pair]) -> Column:
    """The configurations in which these settings make no avoided pair with another option."""
    allowed = np.ones(len(next(iter(columns.values()))), bool)
    for first, second in avoided:
        if (first.option in settings) == (second.option in settings):
            continue
        mine, other = (first, second) if first.option in settings else (second, first)
        if settings[mine.option] in mine.values:
            allowed &= ~other.holds(columns[other.option])
    return allowed


def _choices(model: Model, columns: Mapping[str, Column]) -> dict[str, _Choices]:
    """For each option or group that varies, by its label."""
    groups = model.options.groups_in(columns)
    group_of = {member: group for group in groups for member in group.members}
    parents = {group.parent for group in groups if group.parent and group.parent in columns}
    optional = {parent for parent in parents if (columns[parent] == 0).any()}
    # Such a parent has no row of its own: being off is one more value of its group.
    absorbed = {
        parent for parent in optional - group_of.keys() if _only_switches(parent, groups, columns)
    }
    found: dict[str, _Choices] = {}
    for name in model.options.by_name:
        if name not in columns or name in absorbed:
            continue
        if group := group_of.get(name):
            name_is_taken = group.name in optional - absorbed
            label = label_of(None if name_is_taken else group.name, group.members)
            switch = group.parent if group.parent in absorbed else None
            found[label] = _group_choices(group, switch, columns)
        elif len(values := _tried_values(columns[name])) > 1:
            found[name] = {value: {name: value} for value in values}
    return {label: choices for label, choices in found.items() if len(choices) > 1}


def _group_choices(group: Group, switch: str | None, columns: Mapping[str, Column]) -> _Choices:
    """Each member that is ever on, and `OFF` if the group has a `switch`."""
    members = [member for member in group.members if member in columns]
    all_off: _Settings = dict.fromkeys(members, 0.0)
    choices: _Choices = {
        member: {**all_off, member: 1.0} for member in members if (columns[member] == 1).any()
    }
    if switch:
        for settings in choices.values():
            settings[switch] = 1.0
        choices[OFF] = {**all_off, switch: 0.0}
    return choices


def _tried_values(column: Column) -> list[_Value]:
    values = [value for value in values_in(column) if value is not None]
    if len(values) <= MAX_VALUES or column.dtype == object:
        return values
    places = np.linspace(0, len(values) - 1, MAX_VALUES).round().astype(int)
    return [values[place] for place in places]


def _only_switches(parent: str, groups: tuple[Group, ...], columns: Mapping[str, Column]) -> bool:
    """Whether the parent does nothing but switch one group on."""
    equal_columns = sum(np.array_equal(column, columns[parent]) for column in columns.values())
    children = sum(group.parent == parent for group in groups)
    return equal_columns == 1 and children == 1


def _effect(label: str, values: list[_Value], predictions: Column, allowed: Column) -> Effect:
>>>>>>> main
    """`predictions` and `allowed` are values by configurations."""
    defined = np.isfinite(predictions)
    free = bool(((allowed & defined).sum(axis=0) > 1).any())
    usable = allowed & defined if free else defined
    has_choice = usable.sum(axis=0) > 1
    table = np.ma.masked_array(predictions, ~usable)[:, has_choice]
    with np.errstate(over="ignore"):
        mean_range = (table.max(axis=0) - table.min(axis=0)).mean() if table.size else 0.0
        if not mean_range:
            return Effect(label, 0.0, lowest=None, highest=None, free=True)
        means = (table - table.mean(axis=0)).mean(axis=1)
    influence = float(f"{mean_range:.12g}")  # so that rounding does not order equal ones
    return Effect(label, influence, values[means.argmin()], values[means.argmax()], free)
