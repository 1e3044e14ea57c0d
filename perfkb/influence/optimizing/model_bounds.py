"""Conditions on what models predict, such as `bytes <= 61`, in a form that a search can prune by.

A condition is about `quantities`: the models that it names, and its parts that name only options.
A part that is itself a condition, as `fast` is in `fast or bytes <= 61`, becomes a switch that the
SAT solver ties to the options. So it means exactly what it means in any other constraint.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

import numpy as np
import sympy

from perfkb.errors import PerfkbError
from perfkb.expressions.exact import exact_value
from perfkb.expressions.linear import as_line
from perfkb.expressions.tree import Name, Node, Operation, conjuncts, names
from perfkb.expressions.values import value_of
from perfkb.influence.arrays import Column, columns_of_one
from perfkb.influence.model.from_formula import read_formula
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Options, options_of
from perfkb.influence.optimizing.objective import TriedValues
from perfkb.influence.optimizing.prediction_ranges import OPPOSITE, Range, nudged
from perfkb.spaces.encoding import Encoding
from perfkb.spaces.space import Configuration

_CANCELLED = 1e-12
"""A sum that is a smaller share of its coefficients is 0, but for rounding."""
_Test: TypeAlias = Callable[[Sequence[Range]], Column]
"""Given a range for each quantity: whether a condition may be true."""
_Number: TypeAlias = Callable[[Sequence[Range]], Range]


class Limit(NamedTuple):
    """The sum of the quantity with this number lies between `low` and `high`."""

    quantity: int
    low: float
    high: float


class _Switch(NamedTuple):
    condition: Node
    literal: int


class ModelBounds:
    """The `condition` over the `models` and the options of the encoding, which gains literals."""

    def __init__(self, condition: Node, models: Mapping[str, Model], encoding: Encoding) -> None:
        self.condition = condition
        self.models = models
        self.quantities = list(models.values())
        self._encoding = encoding
        self._switches: dict[str, _Switch] = {}
        self._test = self._compiled(condition, is_negated=False)
        self._zeros = [_CANCELLED * sum(map(abs, own.terms.values())) for own in self.quantities]

    @property
    def used_options(self) -> list[str]:
        used = (name for quantity in self.quantities for name in quantity.used_options)
        return list(dict.fromkeys(used))

    @property
    def switches(self) -> dict[str, TriedValues]:
        return {
            name: TriedValues([0, 1], [-switch.literal, switch.literal])
            for name, switch in self._switches.items()
        }

    def may_hold(self, sums: Sequence[Range]) -> Column:
        """Tell whether the bounds may hold, given the range of each quantity's sum of terms."""
        with np.errstate(all="ignore"):
            ranges = [
                Range(*(_predicted(quantity, end, zero) for end in ends))
                for quantity, ends, zero in zip(self.quantities, sums, self._zeros, strict=True)
            ]
            return self._test(ranges)

    def hold_for(self, configuration: Configuration) -> bool:
        """Tell whether the bounds hold. They do not if an option that they need is lacking."""
        conditions = {name: switch.condition for name, switch in self._switches.items()}
        if set(self.used_options).union(*map(names, conditions.values())) - configuration.keys():
            return False
        columns = columns_of_one(configuration)
        for name, condition in conditions.items():
            columns[name] = np.array([bool(exact_value(condition, configuration))], float)
        for quantity in self.quantities:
            for name in quantity.used_options:
                if columns[name].dtype == object and not quantity.options.is_categorical(name):
                    columns[name] = np.array([np.nan])  # a word where a number belongs
        sums = [Range.of(quantity.total(columns, 1)) for quantity in self.quantities]
        return bool(self.may_hold(sums))

    def limits(self) -> list[Limit]:
        """Return what the condition plainly demands of single models' sums. It may demand more."""
        found = []
        for part in conjuncts(self.condition):
            if len(names(part)) == 1:
                (name,) = names(part)
                low, high = _allowed(part, name)
                model = self.models[name]
                if (low, high) != (-math.inf, math.inf):
                    ends = _sum_from(model, nudged(low, -1)), _sum_to(model, nudged(high, 1))
                    found.append(Limit(list(self.models).index(name), *ends))
        return found

    def _compiled(self, node: Node, is_negated: bool) -> _Test:
        """Negations move inwards, so that "may be true" needs no "may be false" beside it."""
        if names(node).isdisjoint(self.models):
            return self._switch(Operation("not", (node,), node.span) if is_negated else node)
        match _spelled_out(node):
            case Operation("not", (operand,)):
                return self._compiled(operand, not is_negated)
            case Operation("and" | "or" as operator, operands):
                tests = [self._compiled(operand, is_negated) for operand in operands]
                join = np.logical_and if (operator == "and") != is_negated else np.logical_or
                return lambda ranges: reduce(join, (test(ranges) for test in tests))
            case Operation(operator, (first, second)) if operator in OPPOSITE:
                comparator = OPPOSITE[operator] if is_negated else operator
                left, right = self._number(first), self._number(second)
                return lambda ranges: left(ranges).may_be(comparator, right(ranges))
        raise PerfkbError(
            "a model predicts a number, and this is no comparison of numbers",
            span=node.span,
            hint=f"Bound it, as in `{min(names(node) & self.models.keys())} <= 100`.",
        )

    def _switch(self, condition: Node) -> _Test:
        name = f"({condition.span.text}) {len(self._switches)}"
        resolved = self._encoding.space.resolve(condition)
        self._switches[name] = _Switch(resolved, self._encoding.condition(condition))
        number = self._quantity(Model({sympy.Symbol(name): 1.0}, Options()))
        return lambda ranges: number(ranges).high > 1 / 2

    def _number(self, node: Node) -> _Number:
        if not names(node):
            value = value_of(node, {})
            if not isinstance(value, float):
                raise PerfkbError("a prediction can be compared only with a number", span=node.span)
            return lambda _: Range.of(value)
        if names(node).isdisjoint(self.models):
            space = self._encoding.space
            space.resolve(node)
            options = options_of(space)
            return self._quantity(Model(read_formula(node, options), options))
        match node:
            case Name(name):
                at = list(self.models).index(name)
                return lambda ranges: ranges[at]
            case Operation("+" | "*" as operator, operands):
                parts = [self._number(operand) for operand in operands]
                join = Range.plus if operator == "+" else Range.times
                return lambda ranges: reduce(join, (part(ranges) for part in parts))
            case Operation("negate", (operand,)):
                inner = self._number(operand)
                return lambda ranges: inner(ranges).negated()
            case Operation("/", (first, second)):
                above, below = self._number(first), self._number(second)
                return lambda ranges: above(ranges).times(below(ranges).inverted())
        raise PerfkbError(
            "in `require`, a prediction can only be added, subtracted, multiplied and divided",
            span=node.span,
        )

    def _quantity(self, model: Model) -> _Number:
        at = len(self.quantities)
        self.quantities.append(model)
        return lambda ranges: ranges[at]


def _spelled_out(node: Node) -> Node:
    """Rewrite `between`, `in` and `->` as the plainer conditions that they stand for."""
    match node:
        case Operation("between", (subject, low, high), span):
            sides = Operation(">=", (subject, low), span), Operation("<=", (subject, high), span)
            return Operation("and", sides, span)
        case Operation("in", (subject, *listed), span) if listed:
            equalities = (Operation("=", (subject, value), span) for value in listed)
            return Operation("or", tuple(equalities), span)
        case Operation("->", (premise, conclusion), span):
            return Operation("or", (Operation("not", (premise,), span), conclusion), span)
    return node


def _allowed(condition: Node, name: str) -> tuple[float, float]:
    """Return a closed range that holds every value of the name for which the condition is true."""
    match _spelled_out(condition):
        case Operation("and", operands):
            lows, highs = zip(*(_allowed(operand, name) for operand in operands), strict=True)
            return max(lows), min(highs)
        case Operation("<" | "<=" | "=" | ">=" | ">" as comparator, (first, second)):
            left, right = as_line(first, name, {}), as_line(second, name, {})
            if left and right and left.slope != right.slope:
                limit = (right.intercept - left.intercept) / (left.slope - right.slope)
                if comparator == "=":
                    return limit, limit
                is_upper = ("<" in comparator) == (left.slope > right.slope)
                return (-math.inf, limit) if is_upper else (limit, math.inf)
    return -math.inf, math.inf


def _sum_from(model: Model, lowest: Column) -> float:
    """Return the least sum of terms that predicts so much. At its floor, any lower sum does."""
    if model.floor is not None and lowest <= model.floor:
        return -math.inf
    return _sum_to(model, lowest)


def _sum_to(model: Model, prediction: Column) -> float:
    if model.scale == "linear":
        return float(prediction)
    return math.log(prediction) if prediction > 0 else -math.inf


def _predicted(model: Model, total: Column, zero: float) -> Column:
    """Predict as `Model.from_total` does, but let the end of a range be infinite."""
    if model.scale == "log":
        return np.asarray(np.exp(total))
    total = np.where(np.abs(total) < zero, 0, total)
    return total if model.floor is None else np.maximum(total, model.floor)
