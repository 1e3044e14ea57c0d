"""A model's sum as a polynomial over independent finite variables, which the optimisers search."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from perfkb.errors import PerfkbError, some
from perfkb.influence.arrays import Column, column_of, row_count, take_rows
from perfkb.influence.model.model import Model
from perfkb.influence.model.terms import Evaluator, Term, factors, mentioned
from perfkb.influence.optimizing.prediction_ranges import Range

if TYPE_CHECKING:
    from perfkb.influence.optimizing.model_bounds import ModelBounds

MAX_STATES = 1_000_000
_LONG_RANGE = 64
_Table: TypeAlias = dict[str, Column]
"""For each option of a variable, the position of its value in each state."""
_Parts: TypeAlias = dict[tuple[Term, ...], int]
"""The products of factors over one variable, each with its number."""


class TriedValues(NamedTuple):
    """The values that an option may take, each with a literal for it. Values may share one."""

    values: Sequence[Any]
    literals: Sequence[int]


class Optimum(NamedTuple):
    """A state for each variable, or None if none was found. If that is `proven`, there is none."""

    states: list[int] | None
    proven: bool


class Variable(NamedTuple):
    """One option, or several that are chosen together: a one-hot group, or those in one function.

    `parts` has a row for each function of the variable that a term uses, with a column per state.
    Row 0 is all ones.
    """

    positions: _Table
    parts: Column

    @property
    def size(self) -> int:
        return int(self.parts.shape[1])


class Polynomial(NamedTuple):
    """A sum of coefficients, each times one part of every variable.

    `terms` (terms by variables) says which parts those are.
    """

    terms: Column
    coefficients: Column

    def value(self, variables: Sequence[Variable], states: Sequence[int]) -> float:
        products = np.ones(len(self.terms))
        for at, variable in enumerate(variables):
            products *= variable.parts[self.terms[:, at], states[at]]
        return float(self.coefficients @ products)


class Objective(NamedTuple):
    """`cost` is to be minimised where the `bounds` hold, whose quantities are the `bounded`."""

    variables: list[Variable]
    cost: Polynomial
    choices: Mapping[str, TriedValues]
    bounds: "ModelBounds | None"
    bounded: list[Polynomial]

    def settings(self, states: Sequence[int]) -> dict[str, int]:
        """Return the position of each option's value."""
        settings = {}
        for variable, state in zip(self.variables, states, strict=True):
            for name, positions in variable.positions.items():
                settings[name] = int(positions[state])
        return settings

    def value(self, states: Sequence[int]) -> float:
        return self.cost.value(self.variables, states)

    def is_within_bounds(self, states: Sequence[int]) -> bool:
        sums = [Range.of(total.value(self.variables, states)) for total in self.bounded]
        return self.bounds is None or bool(self.bounds.may_hold(sums))


def objective_of(
    model: Model,
    sign: int,
    choices: Mapping[str, TriedValues],
    groups: Iterable[Sequence[str]],
    bounds: "ModelBounds | None",
) -> Objective:
    """Return `sign` times the model's sum, less its constant. A group has at most one member on."""
    others = bounds.quantities if bounds else []
    sums = [{term: sign * model.terms[term] for term in model.ordered_terms if factors(term)}]
    sums += [{term: other.terms[term] for term in other.ordered_terms} for other in others]
    used = {factor for terms in sums for term in terms for factor in factors(term)}
    tables = _tables(choices, groups, used)
    place = {name: at for at, table in enumerate(tables) for name in table}
    parts: list[_Parts] = [{(): 0} for _ in tables]
    polynomials = [_polynomial(terms, place, parts) for terms in sums]
    worded: set[str] = set()
    for quantity in (model, *others):
        worded.update(filter(quantity.options.is_categorical, quantity.used_options))
    variables = [_variable(worded, choices, *pair) for pair in zip(tables, parts, strict=True)]
    weights = sum(_shares(total, variables) for total in polynomials) + np.zeros(len(variables))

    def precedence(at: int) -> tuple[bool, float]:
        """What matters most comes first, but long ranges last: they multiply the work below."""
        return variables[at].size > _LONG_RANGE, -weights[at]

    order = sorted(range(len(tables)), key=precedence)
    cost, *bounded = (total._replace(terms=total.terms[:, order]) for total in polynomials)
    return Objective([variables[at] for at in order], cost, choices, bounds, bounded)


def _polynomial(
    terms: Mapping[Term, float], place: Mapping[str, int], parts: list[_Parts]
) -> Polynomial:
    """`place` is each option's variable. The `parts` of the variables gain those that are new."""
    indices = np.zeros((len(terms), len(parts)), np.int32)
    for row, term in enumerate(terms):
        split: dict[int, tuple[Term, ...]] = {}
        for factor in factors(term):
            at = place[min(mentioned(factor))]
            split[at] = (*split.get(at, ()), factor)
        for at, part in split.items():
            indices[row, at] = parts[at].setdefault(part, len(parts[at]))
    return Polynomial(indices, np.array(list(terms.values()), float))


def _shares(polynomial: Polynomial, variables: Sequence[Variable]) -> Column:
    """Return each variable's share of the size of all terms that vary."""
    sizes = np.abs(polynomial.coefficients)
    with np.errstate(over="ignore", invalid="ignore"):
        for at, variable in enumerate(variables):
            sizes = sizes * np.abs(variable.parts).max(axis=1)[polynomial.terms[:, at]]
        if not np.isfinite(sizes.sum()):
            raise PerfkbError("the formula's values are too large to compare")
    is_in = polynomial.terms > 0
    totals = np.array([sizes[column].sum() for column in is_in.T])
    return np.asarray(totals / (sizes[is_in.any(axis=1)].sum() or 1))


def _tables(
    choices: Mapping[str, TriedValues], groups: Iterable[Sequence[str]], used: set[Term]
) -> list[_Table]:
    """Return the `positions` of each variable, given the factors that are `used`."""
    table_of = {name: {name: np.arange(len(own.values))} for name, own in choices.items()}
    for group in groups:
        members = [name for name in group if name in table_of and len(table_of[name]) == 1]
        joint: _Table = {}
        for member in members:
            joint = _product([joint, table_of[member]] if joint else [table_of[member]])
            on = sum(_is_on(choices[name])[at] for name, at in joint.items())
            joint = take_rows(joint, np.asarray(on <= 1))
        table_of |= dict.fromkeys(members, joint)
    for names in sorted(sorted(mentioned(factor)) for factor in used):
        joint = _product(_distinct(table_of[name] for name in names))
        table_of |= dict.fromkeys(joint, joint)
    return _distinct(table_of.values())


def _is_on(choices: TriedValues) -> Column:
    return np.array([value == 1 for value in choices.values])


def _distinct(tables: Iterable[_Table]) -> list[_Table]:
    return list({id(table): table for table in tables}.values())


def _product(tables: list[_Table]) -> _Table:
    """Return every combination of the tables' states."""
    sizes = [row_count(table) for table in tables]
    if math.prod(sizes) > MAX_STATES:
        names = some(name for table in tables for name in table)
        raise PerfkbError(
            f"{names} stand inside one function, "
            f"and have over {MAX_STATES:,} combinations of values"
        )
    product: _Table = {}
    for table, states in zip(tables, np.indices(sizes).reshape(len(sizes), -1), strict=True):
        product |= take_rows(table, states)
    return product


def _variable(
    worded: Container[str], choices: Mapping[str, TriedValues], table: _Table, parts: _Parts
) -> Variable:
    """Leave out the states in which a formula has no value. `worded` options are categorical."""
    columns = {
        name: column_of(choices[name].values, name in worded)[positions]
        for name, positions in table.items()
    }
    evaluate = Evaluator(columns, row_count(table))
    values = np.array([evaluate.product(part) for part in parts])
    defined = np.isfinite(values).all(axis=0)
    if not defined.any():
        raise PerfkbError(f"the formula has no finite value for any allowed value of {some(table)}")
    return Variable(take_rows(table, defined), values[:, defined])
