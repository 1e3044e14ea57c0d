"""Conditions on single options, from which corners and the contexts of an effect are made."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.influence.model.options import Column, Options
from perfkb.influence.model.support import values_in
from perfkb.influence.model.terms import Term, level, step
from perfkb.influence.model.thresholds import thresholds
from perfkb.names import natural, spell_name, spell_value

_MAX_THRESHOLDS = 24
_OPPOSITE = {"=": "!=", ">": "<="}


class Condition(NamedTuple):
    """A switch is on, or with an `operator` an option is `=` or `>` a value; or else `negated`.

    An absent option meets only the negated conditions.
    """

    option: str
    operator: str | None = None
    value: float | str = 1.0
    negated: bool = False

    @property
    def opposite(self) -> "Condition":
        return self._replace(negated=not self.negated)

    @property
    def indicator(self) -> Term:
        """The factor that is 1 where the condition holds, before any negation."""
        if self.operator == ">":
            return step(self.option, float(self.value))
        return level(self.option, self.value) if self.operator else sympy.Symbol(self.option)

    def holds(self, columns: Mapping[str, Column]) -> Column:
        column = columns[self.option]
        met = column > self.value if self.operator == ">" else column == self.value
        return np.asarray(met != self.negated)

    def spelled(self, options: Options) -> str:
        """As `among` reads it."""
        name = spell_name(self.option)
        if self.operator:
            operator = _OPPOSITE[self.operator] if self.negated else self.operator
            text = f"{name} {operator} {spell_value(self.value)}"
        else:
            text = f"not {name}" if self.negated else name
        if self.negated and options.by_name[self.option].may_be_absent:
            return f"({text} or {name} is null)"
        return text


def conditions_in(options: Options, columns: Mapping[str, Column]) -> list[Condition]:
    """Those that divide the rows, and then their opposites. The first stands for all its like."""
    distinct: dict[bytes, Condition] = {}
    stated = [
        condition
        for name in sorted(columns, key=natural)
        for condition in _conditions_on(name, options, columns[name])
    ]
    for condition in [*stated, *(each.opposite for each in stated)]:
        met = condition.holds(columns)
        if met.any() and not met.all():
            distinct.setdefault(met.tobytes(), condition)
    return list(distinct.values())


def all_hold(conditions: Sequence[Condition], columns: Mapping[str, Column]) -> Column:
    met = np.ones(len(next(iter(columns.values()))), bool)
    for condition in conditions:
        met &= condition.holds(columns)
    return met


def _conditions_on(name: str, options: Options, column: Column) -> Iterator[Condition]:
    values = [value for value in values_in(column) if value is not None]
    if options.is_categorical(name):
        yield from (Condition(name, "=", value) for value in values)
    elif options.is_binary(name):
        yield Condition(name)
    elif values:
        cuts = thresholds(np.array(values), _MAX_THRESHOLDS)
        yield from (Condition(name, ">", cut) for cut in cuts)
        if options.by_name[name].may_be_absent:
            yield Condition(name, ">", math.ceil(values[0]) - 1)
