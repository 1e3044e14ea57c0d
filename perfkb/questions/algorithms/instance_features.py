"""What a selector may know about an instance, and what it costs to find out."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.selectors import Features, Step
from perfkb.errors import PerfkbError, some, unknown
from perfkb.names import spell_name
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.questions.stacks import Stack
from perfkb.store.records import Value

FOLD = "fold"
_NO_FEATURES = (FOLD, "answer")
"""The known answer is what running an algorithm finds out."""


class Described(NamedTuple):
    """The features of the instances in the order of their names.

    `texts` numbers the values of each text feature. So many instances have an `unrecorded` cost.
    """

    names: list[str]
    features: Features
    texts: dict[str, dict[Value, int]]
    unrecorded: int

    def encoded(self, name: str, values: Sequence[Value]) -> Array:
        """A text that is new has a number that no known instance has."""
        if name not in self.texts:
            return np.array(values, float)
        numbers = self.texts[name]
        return np.array(
            [None if value is None else numbers.get(value, -1) for value in values], float
        )


def describe(stack: Stack, named: Sequence[Named] | None, cost: Named | None) -> Described:
    selection = stack.selection
    known = selection.dataset.fields_of("instance")
    for attribute in [*(named or ()), cost]:
        if attribute and attribute.name not in known:
            raise unknown("instance attribute", attribute.name, known, attribute.span)
    if named is None:
        names = _default_features(selection, cost)
    else:
        names = list(dict.fromkeys(feature.name for feature in named))
    if not names:
        raise PerfkbError("a selector needs at least one feature")
    is_text = np.array([selection.columns("instance")[name].type == "text" for name in names])
    texts: dict[str, dict[Value, int]] = {}
    columns = []
    for name, text in zip(names, is_text, strict=True):
        values = stack.values_of(name)
        if text:
            distinct = dict.fromkeys(filter(None, values))
            texts[name] = {value: at for at, value in enumerate(distinct)}
            values = [texts[name].get(value) for value in values]
        columns.append(np.array(values, float))
    if np.isnan(columns).all():
        raise PerfkbError(f"no instance in scope has a value for {some(names)}")
    steps = _steps(stack, names, cost)
    unrecorded = int(np.isnan([step.costs for step in steps]).any(axis=0).sum())
    # The highest recorded cost stands in for one that is missing.
    for step in steps:
        np.nan_to_num(step.costs, copy=False, nan=np.nan_to_num(step.costs).max())
    return Described(names, Features(np.stack(columns, axis=1), is_text, steps), texts, unrecorded)


def _default_features(selection: Selection, cost: Named | None) -> list[str]:
    """Return a scenario's features, or else every number."""
    dataset = selection.dataset
    fields = dataset.fields_of("instance", "feature")
    if not fields:
        fields = dataset.fields_of("instance", "attribute", "derived")
    excluded = (*_NO_FEATURES, cost.name) if cost else _NO_FEATURES
    kinds = {name: stored.field.type for name, stored in fields.items() if name not in excluded}
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    if numbers:
        return sorted(numbers)
    hint = f"Add some with: perfkb import --as {dataset.name} --attributes FILE"
    if kinds:
        example = spell_name("family" if "family" in kinds else min(kinds))
        call = f"selector(features = [{example}])"
        hint = f"A text counts only if you name it, as in `{call}`. {hint}"
    message = f"the instances of '{dataset.name}' have no numeric features to select by"
    raise PerfkbError(message, hint=hint)


def _seconds(stack: Stack, attribute: str | None, presolved: Array) -> Array:
    """Return what a step cost. That is NaN if not recorded, unless the step solved the instance."""
    fields = stack.selection.dataset.fields_of("instance")
    if attribute not in fields:
        return np.zeros(len(presolved))
    if fields[attribute].field.type == "number":
        seconds = np.array(stack.values_of(attribute), float)
        if not (seconds < 0).any():
            return np.where(presolved, np.nan_to_num(seconds), seconds)
    raise PerfkbError(
        f"'{attribute}' must hold the seconds that the features took: numbers of 0 or more"
    )


def _steps(stack: Stack, names: list[str], cost: Named | None) -> list[Step]:
    """Return a scenario's steps, and one for all other features, which costs `cost` or nothing."""
    columns = {name: at for at, name in enumerate(names)}
    defined = _scenario_steps(stack.selection, cost)
    steps = []
    for name, definition in defined.items():
        statuses = stack.values_of(f"status {name}")
        solves = np.array([status == "presolved" for status in statuses])
        provided = [columns[feature] for feature in definition["provides"] if feature in columns]
        seconds = _seconds(stack, f"cost {name}", solves)
        steps.append(Step(name, provided, _needs(name, defined), seconds, solves))
    rest = set(columns.values()).difference(*(step.columns for step in steps))
    if rest:
        never = np.zeros(stack.instances, bool)
        seconds = _seconds(stack, cost.name if cost else None, never)
        steps.append(Step("", sorted(rest), frozenset([len(steps)]), seconds, never))
    return steps


def _scenario_steps(selection: Selection, cost: Named | None) -> dict[str, Mapping[str, list[str]]]:
    """Return an ASlib scenario's feature steps. A `cost` replaces them, unless they have costs."""
    fields = selection.dataset.fields_of("instance")
    if cost is None:
        return {
            name.removeprefix("status "): json.loads(stored.field.detail)
            for name, stored in sorted(fields.items())
            if stored.field.role == "step" and stored.field.detail
        }
    if any(stored.field.role == "cost" for stored in fields.values()):
        message = "the scenario says itself what its features cost"
        raise PerfkbError(message, span=cost.span, hint="Leave out `cost`.")
    return {}


def _needs(step: str, defined: Mapping[str, Mapping[str, list[str]]]) -> frozenset[int]:
    """Return the positions of a step and of all that it requires, directly or not."""
    needs = [step]
    for needed in needs:
        needs += [required for required in defined[needed]["requires"] if required not in needs]
    return frozenset(map(list(defined).index, needs))
