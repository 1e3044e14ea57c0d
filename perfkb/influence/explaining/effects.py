"""How much each option moves a model's prediction."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import Pair, column_of, label_of, values_in
from perfkb.influence.model.terms import mentioned
from perfkb.spaces.space import Group

MOST_VALUES = 33
"""A numeric option with more values is tried at so many of them, evenly spread."""
OFF = "(off)"


class Effect(NamedTuple):
    """`lowest` and `highest` are the values that give the lowest and the highest prediction on average.

    An option that is not `free` can change in no configuration unless another does too.
    """

    option: str
    influence: float
    lowest: Any
    highest: Any
    free: bool


def effects(model: Model, columns: Mapping[str, Column], avoided: list[Pair]) -> list[Effect]:
    """For each option, the range of the prediction as it alone goes through its values, averaged over the columns'
    configurations; largest first. A one-hot group is one option, and no change leads into an `avoided` pair.
    """
    rows = len(next(iter(columns.values())))
    total = replace(model, scale="linear").evaluate(columns, rows)
    found = []
    for label, choices in _choices(model, columns).items():
        names = {name for settings in choices.values() for name in settings}
        terms = {term: value for term, value in model.terms.items() if mentioned(term) & names}
        part = replace(model, terms=terms, scale="linear")
        others = total - part.evaluate(columns, rows)
        pairs = [pair for pair in avoided if (pair[0].option in names) != (pair[1].option in names)]
        sums, allowed = np.empty((len(choices), rows)), np.ones((len(choices), rows), bool)
        for at, settings in enumerate(choices.values()):
            changed = {**columns}
            for name, value in settings.items():
                changed[name] = np.repeat(column_of([value], columns[name].dtype == object), rows)
            sums[at] = others + part.evaluate(changed, rows)
            for pair in pairs:
                mine, other = pair if pair[0].option in names else pair[::-1]
                if settings[mine.option] in mine.values:
                    allowed[at] &= ~other.holds(columns[other.option])
        with np.errstate(over="ignore"):
            found.append(
                _effect(
                    label, list(choices), np.exp(sums) if model.scale == "log" else sums, allowed
                )
            )
    return sorted(found, key=lambda effect: -effect.influence)


def _choices(model: Model, columns: Mapping[str, Column]) -> dict[str, dict[Any, dict[str, Any]]]:
    """For each option or group that varies, the settings that each of its values stands for."""
    choices: dict[str, dict[Any, dict[str, Any]]] = {}
    groups = model.options.groups_in(columns)
    group_of = {member: group for group in groups for member in group.members}
    varying = {
        g.parent
        for g in groups
        if g.parent and g.parent in columns and (columns[g.parent] == 0).any()
    }
    switches = {
        parent for parent in varying - group_of.keys() if _only_switches(parent, groups, columns)
    }
    for name in (
        name for name in model.options.by_name if name in columns and name not in switches
    ):
        if group := group_of.get(name):
            members = [member for member in group.members if member in columns]
            settings = {
                on: {each: float(each == on) for each in members}
                for on in members
                if (columns[on] == 1).any()
            }
            if group.parent in switches:
                settings = {on: {**each, group.parent: 1.0} for on, each in settings.items()}
                settings[OFF] = dict.fromkeys([*members, group.parent], 0.0)
            choices[
                label_of(None if group.name in varying - switches else group.name, group.members)
            ] = settings
        elif len(values := [value for value in values_in(columns[name]) if value is not None]) > 1:
            if len(values) > MOST_VALUES and columns[name].dtype != object:
                values = [
                    values[at]
                    for at in np.linspace(0, len(values) - 1, MOST_VALUES).round().astype(int)
                ]
            choices[name] = {value: {name: value} for value in values}
    return {label: each for label, each in choices.items() if len(each) > 1}


def _only_switches(parent: str, groups: tuple[Group, ...], columns: Mapping[str, Column]) -> bool:
    """Whether the parent does nothing but switch one group on, so that being off is one more value of that group."""
    twins = sum(np.array_equal(column, columns[parent]) for column in columns.values())
    return twins == 1 == sum(group.parent == parent for group in groups)


def _effect(label: str, values: list[Any], predictions: Column, allowed: Column) -> Effect:
    """`predictions` and `allowed` are values by configurations."""
    defined = np.isfinite(predictions)
    free = bool(((allowed & defined).sum(axis=0) > 1).any())
    usable = allowed & defined if free else defined
    table = np.ma.masked_array(predictions, ~usable)[:, usable.sum(axis=0) > 1]
    influence = (
        float(f"{(table.max(axis=0) - table.min(axis=0)).mean():.12g}") if table.size else 0.0
    )
    if not influence:
        return Effect(label, 0.0, None, None, True)
    means = (table - table.mean(axis=0)).mean(axis=1)
    return Effect(label, influence, values[means.argmin()], values[means.argmax()], free)
