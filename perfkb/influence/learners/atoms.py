"""The factors that a search multiplies into terms: functions of one option each, with their values in a sample."""

import math
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple, TypeAlias

import numpy as np
import sympy

from perfkb.influence.learners.sample import Sample
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Evaluator, Term, inert, level, mentioned, number, step
from perfkb.names import natural
from perfkb.spaces.space import Option

Feature: TypeAlias = tuple[int, ...]
"""A product of atoms, as their sorted numbers; `()` is the constant."""
MAX_STEPS = 16
MAX_KNOTS = 24
_HUGE = 1e100


class Atom(NamedTuple):
    """A term has at most one atom of each `slot`. `cost` is -2 log of the atom's share among those of its option."""

    term: Term
    slot: object
    cost: float = 0.0


class Atoms:
    """The atoms that vary in a sample. Of those with equal values, the first stands for all.

    `values` are scaled to about 1, so that their products cannot overflow.
    """

    def __init__(self, sample: Sample, atoms: Iterable[Atom]) -> None:
        rows = len(sample.target)
        evaluate = Evaluator(sample.columns, rows)
        distinct: dict[bytes, tuple[Atom, Column]] = {}
        for atom in atoms:
            values = evaluate(atom.term) + 0.0
            if 1 / _HUGE < np.abs(values).max() < _HUGE and np.ptp(values) > 0:
                distinct.setdefault(values.tobytes(), (atom, values))
        kept = [atom for atom, _ in distinct.values()]
        self.terms = [atom.term for atom in kept]
        self.costs = np.array([atom.cost for atom in kept])
        self.values = np.array([values for _, values in distinct.values()]).reshape(len(kept), rows)
        self._sizes = 2 ** np.ceil(np.log2(np.abs(self.values).max(axis=1)))
        self.values /= self._sizes[:, None]
        numbers: dict[object, int] = {}
        self.slots = np.array([numbers.setdefault(atom.slot, len(numbers)) for atom in kept], int)

    def take(self, rows: Column) -> "Atoms":
        taken = copy(self)
        taken.values = np.take(self.values, rows, axis=1)
        return taken

    def column(self, feature: Feature) -> Column:
        return np.asarray(self.values[list(feature)].prod(axis=0))

    def design(self, features: Iterable[Feature]) -> Column:
        return np.column_stack([self.column(feature) for feature in features])

    def size(self, feature: Feature) -> float:
        """Its term is so many times its column."""
        return float(self._sizes[list(feature)].prod())

    def term(self, feature: Feature) -> Term:
        return inert(sympy.Mul, *(self.terms[atom] for atom in feature))


def readable(sample: Sample, knowledge: Sequence[Term]) -> Iterator[Atom]:
    """Atoms whose products are canonical terms. Domain knowledge replaces the functions of the option it is about."""
    known = {name for term in knowledge if len(mentioned(term)) == 1 for name in mentioned(term)}
    yield from (Atom(term, term) for term in knowledge)
    yield from switches(sample)
    for name, seen in _numeric(sample):
        if name not in known:
            yield from _functions(name, sample.options.by_name[name], seen)


def piecewise(sample: Sample, knowledge: Sequence[Term]) -> Iterator[Atom]:
    """Atoms for a long sum. It is linear between the measured values of a numeric option, and level beyond them."""
    yield from (Atom(term, term) for term in knowledge)
    yield from switches(sample)
    for name, seen in _numeric(sample):
        cuts, whole = knots(seen), bool((seen % 1 == 0).all())
        spans = [(0, len(cuts) - 1)] if len(cuts) > 1 else []
        for first, last in spans:
            low, high = float(cuts[first]), float(cuts[last])
            yield Atom(
                step(name, low) if whole and high == low + 1 else _ramp(name, low, high), name
            )
            if last > first + 1:
                spans += [(first, (first + last) // 2), ((first + last) // 2, last)]


def knots(seen: Column) -> Column:
    """An option's sorted values, or as many as may be: half spread evenly among them, half crowding at the low end."""
    if len(seen) <= MAX_KNOTS:
        return seen
    places = np.linspace(1, len(seen), MAX_KNOTS // 2), np.geomspace(1, len(seen), MAX_KNOTS // 2)
    return np.asarray(seen[np.unique(np.concatenate(places).round().astype(int)) - 1])


def _ramp(name: str, low: float, high: float) -> Term:
    return inert(
        sympy.Min, inert(sympy.Max, sympy.Symbol(name) - number(low), number(0)), number(high - low)
    )


def switches(sample: Sample) -> Iterator[Atom]:
    for name in sorted(sample.columns, key=natural):
        option, group = sample.options.by_name[name], sample.options.group_of.get(name)
        if option.kind == "categorical":
            yield from (
                Atom(level(name, v), name)
                for v in option.values[0 if option.may_be_absent else 1 :]
            )
        elif option.kind == "binary":
            if not group or group.members[0] != name:
                yield Atom(sympy.Symbol(name), group or name)
            if option.may_be_absent:
                yield Atom(level(name, 0), name)
        elif option.may_be_absent and option.values:
            yield Atom(step(name, math.ceil(min(option.values)) - 1), (name, "step"))


def _numeric(sample: Sample) -> Iterator[tuple[str, Column]]:
    """Each numeric option, with its sorted values in the sample."""
    for name in sorted(sample.columns, key=natural):
        if sample.options.by_name[name].kind == "numeric":
            yield name, np.unique(sample.columns[name][~np.isnan(sample.columns[name])])


def _functions(name: str, option: Option, seen: Column) -> Iterator[Atom]:
    symbol = sympy.Symbol(name)
    if len(seen) > 1:
        yield Atom(symbol, name)
    if len(seen) > 2:
        yield Atom(symbol**2, name, 2)
        # A function must exist at every value of its option, also at those that this sample lacks.
        if min((seen[0], *option.values)) > 0:
            yield Atom(sympy.log(symbol), (name, "log"), 2)
            yield Atom(1 / symbol, name, 2)
        places = np.linspace(-1, len(seen) - 1, min(MAX_STEPS + 2, len(seen) + 1))[1:-1]
        cuts = seen[places.round().astype(int)].tolist()
        yield from (Atom(step(name, cut), (name, "step"), 2 + math.log(len(cuts))) for cut in cuts)
        if len(seen) <= MAX_STEPS:  # the lowest value often switches a feature off
            yield Atom(level(name, float(seen[0])), (name, "step"), 2 + math.log(len(cuts)))
