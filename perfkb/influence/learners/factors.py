"""Factors: the basis functions of single options that a search multiplies into terms."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple, TypeAlias

import numpy as np
import sympy

from perfkb.influence.arrays import Column, numbered
from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.canonical import exact
from perfkb.influence.model.conditions import is_plain, roundest, thresholds
from perfkb.influence.model.support import nested_under
from perfkb.influence.model.terms import Evaluator, Term, inert, level, mentioned, number, step
from perfkb.names import natural

Feature: TypeAlias = tuple[int, ...]
"""A product of factors, as their sorted numbers; `()` is the constant."""
MAX_STEPS = 16
MAX_KNOTS = 24
_KNOT_LEEWAY = 0.05
"""A knot may move by this share of the way to the next."""
_CURVE_COST = 2
_GROWTH_COST = 4
_GROWTH_POWERS = (sympy.Rational(1, 2), sympy.Rational(3, 2), 3)
_WIDE_RANGE = 16
"""An option whose values span this ratio is a size, with which things grow by powers."""
_MIN_GROWTH_LEVELS = 5
_HUGE = 1e100


class Factor(NamedTuple):
    """A term has at most one factor of each `slot`.

    `cost` makes a search prefer plain options to curves and steps. It is -2 log of the factor's
    share among those of its option. `summands` is the number of canonical terms that it expands to.
    """

    term: Term
    slot: Hashable
    cost: float = 0.0
    summands: int = 1


class Factors:
    """The factors that vary in a sample. Of those with equal values, the first stands for all.

    `values` is factors by rows, scaled to about 1 so that their products cannot overflow.
    """

    def __init__(self, sample: Sample, factors: Iterable[Factor]) -> None:
        rows = len(sample.target)
        evaluate = Evaluator(sample.columns, rows)
        distinct: dict[bytes, tuple[Factor, Column]] = {}
        for factor in factors:
            values = evaluate(factor.term) + 0.0  # -0.0 has other bytes than 0.0
            if 1 / _HUGE < np.abs(values).max() < _HUGE and np.ptp(values) > 0:
                distinct.setdefault(values.tobytes(), (factor, values))
        kept = [factor for factor, _ in distinct.values()]
        self.terms = [factor.term for factor in kept]
        self.costs = np.array([factor.cost for factor in kept])
        self.summands = [factor.summands for factor in kept]
        self.slots = numbered(factor.slot for factor in kept)
        self.values = np.array([values for _, values in distinct.values()]).reshape(len(kept), rows)
        # Dividing by a power of two does not round.
        self._sizes = 2 ** np.ceil(np.log2(np.abs(self.values).max(axis=1)))
        self.values /= self._sizes[:, None]

    @property
    def plain(self) -> Column:
        """The values of the factors that are neither curves nor steps, as rows by factors."""
        return np.asarray(self.values[self.costs == 0].T)

    def take(self, rows: Column) -> "Factors":
        taken = copy(self)
        taken.values = np.take(self.values, rows, axis=1)
        return taken

    def column(self, feature: Feature) -> Column:
        column = np.ones(self.values.shape[1])
        for factor in feature:
            column *= self.values[factor]
        return column

    def design(self, features: Iterable[Feature]) -> Column:
        return np.column_stack([self.column(feature) for feature in features])

    def size(self, feature: Feature) -> float:
        """The feature's term is so many times its column."""
        return float(self._sizes[list(feature)].prod())

    def weighted(
        self, features: Sequence[Feature], coefficients: Sequence[float]
    ) -> list[tuple[Term, float]]:
        """Return the terms of a sum, given the coefficients of the features' columns."""
        pairs = zip(features, coefficients, strict=True)
        return [(self.term(feature), value / self.size(feature)) for feature, value in pairs]

    def term(self, feature: Feature) -> Term:
        return inert(sympy.Mul, *(self.terms[factor] for factor in feature))


def without_one_factor(feature: Feature) -> list[Feature]:
    return [feature[:place] + feature[place + 1 :] for place in range(len(feature))]


def described_by(knowledge: Sequence[Term]) -> set[str]:
    """Return the options whose standard functions are replaced by a term of domain knowledge."""
    return {name for term in knowledge if len(mentioned(term)) == 1 for name in mentioned(term)}


def readable(
    sample: Sample, knowledge: Sequence[Term], straight: Collection[str] = ()
) -> Iterator[Factor]:
    """Yield factors for a short sum, which is linear between the values of `straight` options."""
    yield from (Factor(term, term) for term in knowledge)
    yield from switches(sample)
    described = described_by(knowledge)
    for name, seen in sample.numeric_values.items():
        if name in described or len(seen) < 2:
            continue
        if name in straight or len(seen) == 2:
            yield Factor(sympy.Symbol(name), name)
            yield from _hinges(name, seen)
        else:
            yield from _curves(name, sample, seen)
            yield from _steps(name, seen)


def piecewise(sample: Sample, knowledge: Sequence[Term]) -> Iterator[Factor]:
    """Yield factors for a long sum: linear between measured values, and level beyond them."""
    yield from (Factor(term, term) for term in knowledge)
    yield from switches(sample)
    for name, seen in sample.numeric_values.items():
        whole_numbers = bool((seen % 1 == 0).all())
        for low, high in _nested_spans(_round_knots(seen)):
            is_step = whole_numbers and high == low + 1
            yield Factor(step(name, low) if is_step else _ramp(name, low, high), name)


def switches(sample: Sample) -> Iterator[Factor]:
    """Yield the factors that are 0 or 1: all but the reference of each choice, and being present.

    Where a parent decides whether an option is present, the effect of that is the parent's.
    """
    nested = nested_under(sample.columns, sample.columns)
    for name in sorted(sample.columns, key=natural):
        option = sample.options.by_name[name]
        has_presence = option.may_be_absent and name not in nested
        if option.kind == "categorical":
            values = option.values if has_presence else option.values[1:]
            yield from (Factor(level(name, value), name) for value in values)
        elif option.kind == "binary":
            if not sample.options.is_reference(name):
                yield Factor(sympy.Symbol(name), sample.options.group_of.get(name, name))
            if has_presence:
                yield Factor(level(name, 0), name)
        elif has_presence and option.values:
            is_present = step(name, math.ceil(min(option.values)) - 1)
            yield Factor(is_present, (name, "step"))


def knots(seen: Column) -> Column:
    """Pick at most `MAX_KNOTS` sorted values: half spread evenly, half crowded at the low end."""
    if len(seen) <= MAX_KNOTS:
        return seen
    even = np.linspace(1, len(seen), MAX_KNOTS // 2)
    geometric = np.geomspace(1, len(seen), MAX_KNOTS // 2)
    ranks = np.unique(np.concatenate([even, geometric]).round().astype(int))
    return np.asarray(seen[ranks - 1])


def _round_knots(seen: Column) -> Column:
    """A knot with many digits moves to a round number nearby, and those at the ends outwards."""
    cuts = knots(seen)
    if len(cuts) < 2:
        return cuts
    gaps = np.diff(cuts) * _KNOT_LEEWAY
    lows = cuts - np.concatenate([gaps[:1], gaps[:-1], [0]])
    highs = cuts + np.concatenate([[0], gaps[1:], gaps[-1:]])
    places = zip(cuts.tolist(), lows.tolist(), highs.tolist(), strict=True)
    return np.array([cut if is_plain(cut) else roundest(low, high) for cut, low, high in places])


def _nested_spans(cuts: Column) -> Iterator[tuple[float, float]]:
    """Yield the whole range, then its halves, then theirs, down to neighbouring cuts."""
    queue = [(0, len(cuts) - 1)] if len(cuts) > 1 else []
    while queue:
        first, last = queue.pop(0)
        yield float(cuts[first]), float(cuts[last])
        if last > first + 1:
            middle = (first + last) // 2
            queue += [(first, middle), (middle, last)]


def _ramp(name: str, low: float, high: float) -> Term:
    above = inert(sympy.Max, sympy.Symbol(name) - number(low), number(0))
    return inert(sympy.Min, above, number(float(exact(high) - exact(low))))


def _curves(name: str, sample: Sample, seen: Column) -> Iterator[Factor]:
    symbol = sympy.Symbol(name)
    # A function must exist at every value of its option, also at those that this sample lacks.
    is_positive = min((seen[0], *sample.options.by_name[name].values)) > 0
    is_size = is_positive and seen[-1] >= _WIDE_RANGE * seen[0]
    if is_size and sample.is_logarithm:
        # In a product, log(x) is a power of x, and x itself would grow exponentially.
        yield Factor(sympy.log(symbol), name)
        curves = (symbol, sympy.log(symbol) ** 2, 1 / symbol)
        yield from (Factor(curve, name, _CURVE_COST) for curve in curves)
        return
    yield Factor(symbol, name)
    yield Factor(symbol**2, name, _CURVE_COST)
    if is_positive:
        yield Factor(sympy.log(symbol), (name, "log"), _CURVE_COST)
        yield Factor(1 / symbol, name, _CURVE_COST)
    if is_size and len(seen) >= _MIN_GROWTH_LEVELS:
        yield from (Factor(symbol**power, name, _GROWTH_COST) for power in _GROWTH_POWERS)


def _steps(name: str, seen: Column) -> Iterator[Factor]:
    cuts = thresholds(seen, MAX_STEPS)
    slot = (name, "step")
    cost = _CURVE_COST + math.log(len(cuts))
    yield from (Factor(step(name, cut), slot, cost) for cut in cuts)
    if len(seen) <= MAX_STEPS and is_plain(seen[0]):  # the lowest often switches a feature off
        yield Factor(level(name, float(seen[0])), slot, cost)


def _hinges(name: str, seen: Column) -> Iterator[Factor]:
    """Yield hinges in the plain option's slot, so that no product of them is curved."""
    for knot in _round_knots(seen)[1:-1].tolist():
        hinge = inert(sympy.Min, sympy.Symbol(name), number(knot))
        yield Factor(hinge, name, _CURVE_COST)
