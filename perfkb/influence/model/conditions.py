"""Conditions on single options, from which corners and the contexts of an effect are made.

The range of a numeric option is cut at round numbers, since people read them.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.influence.arrays import Column, Columns, present_values, row_count, significant
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import Term, level, step
from perfkb.names import natural, spell_name, spell_value

_MAX_THRESHOLDS = 24
_OPPOSITE = {"=": "!=", ">": "<="}
_PLAIN_DIGITS = 3
"""A measured value of so few digits is round enough, and so is a whole number."""
_MAX_DIGITS = 15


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

    def holds(self, columns: Columns) -> Column:
        column = columns[self.option]
        met = column > self.value if self.operator == ">" else column == self.value
        return np.asarray(met != self.negated)

    def spelled(self, options: Options) -> str:
        """Spell the condition as `among` reads it."""
        name = spell_name(self.option)
        if self.operator:
            operator = _OPPOSITE[self.operator] if self.negated else self.operator
            text = f"{name} {operator} {spell_value(self.value)}"
        else:
            text = f"not {name}" if self.negated else name
        if self.negated and options.by_name[self.option].may_be_absent:
            return f"({text} or {name} is null)"
        return text


def conditions_in(options: Options, columns: Columns) -> list[Condition]:
    """Return the distinct conditions that divide the rows, and then their opposites."""
    distinct: dict[bytes, Condition] = {}
    stated = [
        condition
        for name in sorted(columns, key=natural)
        for condition in _conditions_on(name, options, columns[name])
    ]
    for condition in [*stated, *(plain.opposite for plain in stated)]:
        met = condition.holds(columns)
        if met.any() and not met.all():
            distinct.setdefault(met.tobytes(), condition)
    return list(distinct.values())


def all_hold(conditions: Sequence[Condition], columns: Columns) -> Column:
    met = np.ones(row_count(columns), bool)
    for condition in conditions:
        met &= condition.holds(columns)
    return met


def _conditions_on(name: str, options: Options, column: Column) -> Iterator[Condition]:
    values = present_values(column)
    if options.is_categorical(name):
        yield from (Condition(name, "=", value) for value in values)
    elif options.is_binary(name):
        yield Condition(name)
    elif values:
        cuts = thresholds(np.array(values), _MAX_THRESHOLDS)
        yield from (Condition(name, ">", cut) for cut in cuts)
        if options.by_name[name].may_be_absent:
            yield Condition(name, ">", math.ceil(values[0]) - 1)


def thresholds(seen: Column, most: int) -> list[float]:
    """Return up to `most` round numbers that divide the sorted values about evenly."""
    gaps = len(seen) - 1
    if gaps <= most:
        pairs = pairwise(seen.tolist())
        return [low if is_plain(low) else roundest(low, high) for low, high in pairs]
    borders = seen[np.linspace(0, gaps, most + 1).round().astype(int)].tolist()
    return [roundest(low, high) for low, high in pairwise(borders)]


def is_plain(value: float) -> bool:
    return value % 1 == 0 or significant(value, _PLAIN_DIGITS) == value


def roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits from `low` up to, but not including, `high`.

    A last digit of 5 goes before the others, and of equals the one nearest the middle is taken.
    """
    if low <= 0 < high:
        return 0.0
    middle = (low + high) / 2
    largest_power = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(largest_power + 1, largest_power - _MAX_DIGITS, -1):
        for last_digit in (5, 1):
            below = math.floor(middle / (last_digit * 10.0**power))
            near = [float(f"{count * last_digit}e{power}") for count in (below, below + 1)]
            if inside := [number for number in near if low <= number < high]:
                return min(inside, key=lambda number: abs(number - middle))
    return low
