"""What a selector may know about an instance, and what it costs to find out."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.selectors import Features, Step
from perfkb.errors import PerfkbError, counted, some, unknown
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

    `texts` numbers the values of each text feature.
    """

    names: list[str]
    features: Features
    texts: dict[str, dict[Value, int]]
    notes: list[str]

    def encoded(self, name: str, values: Sequence[Value]) -> Array:
        """A text that is new has a number that no known instance has."""
        if name not in self.texts:
            return np.array(values, float)
        numbers = self.texts[name]
        return np.array([None if each is None else numbers.get(each, -1) for each in values], float)


def describe(stack: Stack, named: Sequence[Named] | None, cost: Named | None) -> Described:
    selection = stack.selection
    known = selection.dataset.fields_of("instance")
    for each in [*(named or ()), cost]:
        if each and each.name not in known:
            raise unknown("instance attribute", each.name, known, each.span)
    if named is None:
        names = _default_features(selection, cost)
    else:
        names = list(dict.fromkeys(each.name for each in named))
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
    costs = _Costs(stack)
    steps = _steps(stack, names, cost, costs)
    features = Features(np.stack(columns, axis=1), is_text, steps)
    return Described(names, features, texts, costs.notes())


def _default_features(selection: Selection, cost: Named | None) -> list[str]:
    """A scenario's features, or else every number."""
    dataset = selection.dataset
    fields = dataset.fields_of("instance", "feature")
    if not fields:
        fields = dataset.fields_of("instance", "attribute", "derived")
    excluded = (*_NO_FEATURES, cost.name) if cost else _NO_FEATURES
    kinds = {name: each.field.type for name, each in fields.items() if name not in excluded}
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


class _Costs:
    """Reads the seconds that features took, and remembers where it had to estimate them."""

    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._estimated = np.zeros(stack.instances, bool)

    def read(self, attribute: str | None, presolved: Array) -> Array:
        """A missing cost is the highest recorded one, or 0 where the step solved the instance."""
        fields = self._stack.selection.dataset.fields_of("instance")
        if attribute not in fields:
            return np.zeros(len(presolved))
        refusal = (
            f"'{attribute}' must hold the seconds that the features took: numbers of 0 or more"
        )
        if fields[attribute].field.type != "number":
            raise PerfkbError(refusal)
        seconds = np.array(self._stack.values_of(attribute), float)
        if (seconds < 0).any():
            raise PerfkbError(refusal)
        lacking = np.isnan(seconds) & ~presolved
        self._estimated |= lacking
        recorded = np.nan_to_num(seconds)
        return np.asarray(np.where(lacking, recorded.max(), recorded))

    def notes(self) -> list[str]:
        if not self._estimated.any():
            return []
        count = counted(int(self._estimated.sum()), "instance")
        return [
            f"Where a feature cost is not recorded ({count}), the highest recorded one stands in."
        ]


def _steps(stack: Stack, names: list[str], cost: Named | None, costs: _Costs) -> list[Step]:
    """A scenario's steps. All other features are one more step, which costs `cost` or nothing."""
    columns = {name: at for at, name in enumerate(names)}
    defined = _scenario_steps(stack.selection, cost)
    steps = []
    for name, definition in defined.items():
        statuses = stack.values_of(f"status {name}")
        solves = np.array([status == "presolved" for status in statuses])
        provided = [columns[feature] for feature in definition["provides"] if feature in columns]
        seconds = costs.read(f"cost {name}", solves)
        steps.append(Step(name, provided, _needs(name, defined), seconds, solves))
    rest = set(columns.values()).difference(*(step.columns for step in steps))
    if rest:
        never = np.zeros(stack.instances, bool)
        seconds = costs.read(cost.name if cost else None, never)
        steps.append(Step("", sorted(rest), frozenset([len(steps)]), seconds, never))
    return steps


class _Definition(TypedDict):
    requires: list[str]
    provides: list[str]


def _scenario_steps(selection: Selection, cost: Named | None) -> dict[str, _Definition]:
    """The feature steps of an ASlib scenario. A `cost` replaces them, unless they have costs."""
    fields = selection.dataset.fields_of("instance")
    if cost is None:
        return {
            name.removeprefix("status "): json.loads(each.field.detail)
            for name, each in sorted(fields.items())
            if each.field.role == "step" and each.field.detail
        }
    if any(each.field.role == "cost" for each in fields.values()):
        message = "the scenario says itself what its features cost"
        raise PerfkbError(message, span=cost.span, hint="Leave out `cost`.")
    return {}


def _needs(step: str, defined: Mapping[str, _Definition]) -> frozenset[int]:
    """The positions of a step and of all that it requires, directly or not."""
    needs = [step]
    for each in needs:
        needs += [required for required in defined[each]["requires"] if required not in needs]
    return frozenset(map(list(defined).index, needs))
