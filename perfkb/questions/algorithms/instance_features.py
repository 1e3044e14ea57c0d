"""What a selector may know about an instance, and what it costs to find out."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.selectors import Features, Step
from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.names import spell_name
from perfkb.questions.clauses import Named
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope
from perfkb.store.records import Value

FOLD = "fold"
_NO_FEATURES = (FOLD, "answer")
"""The known answer is what running an algorithm finds out."""


class Described(NamedTuple):
    """The features of the instances in the order of their names. `texts` numbers the values of each text feature."""

    names: list[str]
    features: Features
    texts: dict[str, dict[Value, int]]
    notes: list[str]

    def encoded(self, name: str, values: Sequence[Value]) -> Array:
        """A text that is new has a number that no known instance has."""
        if name in self.texts:
            values = [
                None if value is None else self.texts[name].get(value, -1) for value in values
            ]
        return np.array(values, float)


def describe(
    performances: Performances, named: Sequence[Named] | None, cost: Named | None
) -> Described:
    scope = performances.scope
    for each in (*(named or ()), *filter(None, [cost])):
        if each.name not in (known := scope.dataset.fields_of("instance")):
            raise unknown("instance attribute", each.name, known, each.span)
    names = (
        _default_features(scope, cost)
        if named is None
        else list(dict.fromkeys(each.name for each in named))
    )
    if not names:
        raise PerfkbError("a selector needs at least one feature")
    is_text = np.array([scope.columns("instance")[name].type == "text" for name in names])
    texts: dict[str, dict[Value, int]] = {}
    columns = []
    for name, text in zip(names, is_text, strict=True):
        values = values_of(performances, name)
        if text:
            texts[name] = {
                value: at for at, value in enumerate(dict.fromkeys(filter(None, values)))
            }
            values = [texts[name].get(value) for value in values]
        columns.append(np.array(values, float))
    if np.isnan(columns).all():
        raise PerfkbError(f"no instance in scope has a value for {some(names)}")
    notes: list[str] = []
    steps = _steps(performances, {name: at for at, name in enumerate(names)}, cost, notes)
    return Described(names, Features(np.stack(columns, axis=1), is_text, steps), texts, notes)


def values_of(performances: Performances, name: str) -> list[Value]:
    column = performances.scope.columns("instance")[name].text
    return performances.scope.workspace.column(
        f"select {column} from {performances.chosen('instance')} order by name"
    )


def _default_features(scope: Scope, cost: Named | None) -> list[str]:
    """A scenario's features, or else every number."""
    dataset = scope.dataset
    fields = dataset.fields_of("instance", "feature") or dataset.fields_of(
        "instance", "attribute", "derived"
    )
    kinds = {
        name: each.field.type
        for name, each in fields.items()
        if name not in (*_NO_FEATURES, cost and cost.name)
    }
    if numbers := [name for name, kind in kinds.items() if kind == "number"]:
        return sorted(numbers)
    hint = f"Add some with: perfkb import --as {dataset.name} --attributes FILE"
    if kinds:
        example = spell_name("family" if "family" in kinds else min(kinds))
        hint = (
            f"A text counts only if you name it, as in `selector(features = [{example}])`. {hint}"
        )
    raise PerfkbError(
        f"the instances of '{dataset.name}' have no numeric features to select by", hint=hint
    )


def _steps(
    performances: Performances, columns: Mapping[str, int], cost: Named | None, notes: list[str]
) -> list[Step]:
    """A scenario's steps. All other features are one more step, which costs `cost` or nothing."""
    fields, count = performances.scope.dataset.fields_of("instance"), performances.basis.instances
    defined = {
        name.removeprefix("status "): json.loads(each.field.detail)
        for name, each in sorted(fields.items())
        if each.field.role == "step" and each.field.detail
    }
    if cost and any(each.field.role == "cost" for each in fields.values()):
        raise PerfkbError(
            "the scenario says itself what its features cost",
            span=cost.span,
            hint="Leave out `cost`.",
        )
    defined, steps, estimated = {} if cost else defined, [], np.zeros(count, bool)

    def costs(attribute: str | None, excused: Array) -> Array:
        if attribute not in fields:
            return np.zeros(count)
        is_number = fields[attribute].field.type == "number"
        if (
            not is_number
            or ((seconds := np.array(values_of(performances, attribute), float)) < 0).any()
        ):
            raise PerfkbError(
                f"'{attribute}' must hold the seconds that the features took: numbers of 0 or more"
            )
        lacking = np.isnan(seconds) & ~excused
        estimated[lacking] = True
        return np.asarray(np.where(lacking, np.nan_to_num(seconds).max(), np.nan_to_num(seconds)))

    for name, definition in defined.items():
        needs = [name]
        for each in needs:
            needs += [required for required in defined[each]["requires"] if required not in needs]
        solves = np.array(
            [status == "presolved" for status in values_of(performances, f"status {name}")]
        )
        provided = [columns[feature] for feature in definition["provides"] if feature in columns]
        positions = frozenset(map([*defined].index, needs))
        steps.append(Step(name, provided, positions, costs(f"cost {name}", solves), solves))
    if rest := sorted({*columns.values()} - {column for step in steps for column in step.columns}):
        never = np.zeros(count, bool)
        steps.append(
            Step(
                "", rest, frozenset([len(steps)]), costs(cost.name if cost else None, never), never
            )
        )
    if estimated.any():
        lacking = counted(int(estimated.sum()), "instance")
        notes.append(
            f"Where a feature cost is not recorded ({lacking}), the highest recorded one stands in."
        )
    return steps
