"""A model's sum as a polynomial over independent finite variables, which the optimisers search."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from perfkb.errors import PerfkbError, some
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import column_of
from perfkb.influence.model.terms import Evaluator, Term, factors, mentioned

MAX_STATES = 1_000_000
_LONG_RANGE = 64
_Table: TypeAlias = dict[str, Column]
"""For each option of a variable, the position of its value in each state."""


class Choices(NamedTuple):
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


class Objective(NamedTuple):
    """To be minimised: a sum of coefficients, each times one part of every variable.

    `terms` (terms by variables) says which parts those are.
    """

    variables: list[Variable]
    terms: Column
    coefficients: Column
    choices: Mapping[str, Choices]

    def settings(self, states: Sequence[int]) -> dict[str, int]:
        """The position of each option's value."""
        settings = {}
        for variable, state in zip(self.variables, states, strict=True):
            for name, positions in variable.positions.items():
                settings[name] = int(positions[state])
        return settings

    def value(self, states: Sequence[int]) -> float:
        products = np.ones(len(self.terms))
        for at, variable in enumerate(self.variables):
            products *= variable.parts[self.terms[:, at], states[at]]
        return float(self.coefficients @ products)


def objective_of(
    model: Model, sign: int, choices: Mapping[str, Choices], groups: Iterable[Sequence[str]]
) -> Objective:
    """`sign` times the model's sum, less its constant. At most one member of each group is on."""
    terms = [term for term in model.ordered_terms if factors(term)]
    tables = _tables(choices, groups, {factor for term in terms for factor in factors(term)})
    place = {name: at for at, table in enumerate(tables) for name in table}
    parts: list[dict[tuple[Term, ...], int]] = [{(): 0} for _ in tables]
    indices = np.zeros((len(terms), len(tables)), np.int32)
    for row, term in enumerate(terms):
        split: dict[int, tuple[Term, ...]] = {}
        for factor in factors(term):
            at = place[min(mentioned(factor))]
            split[at] = (*split.get(at, ()), factor)
        for at, part in split.items():
            indices[row, at] = parts[at].setdefault(part, len(parts[at]))
    variables = [_variable(model, choices, *each) for each in zip(tables, parts, strict=True)]
    coefficients = sign * np.array([model.terms[term] for term in terms])
    sizes = np.abs(coefficients)
    with np.errstate(over="ignore"):
        for at, variable in enumerate(variables):
            sizes = sizes * np.abs(variable.parts).max(axis=1)[indices[:, at]]
        if not np.isfinite(sizes.sum()):
            raise PerfkbError("the formula's values are too large to compare")

    def precedence(at: int) -> tuple[bool, float]:
        """What matters most comes first, but long ranges last: they multiply the work below."""
        return variables[at].size > _LONG_RANGE, -sizes[indices[:, at] > 0].sum()

    order = sorted(range(len(tables)), key=precedence)
    return Objective([variables[at] for at in order], indices[:, order], coefficients, choices)


def _tables(
    choices: Mapping[str, Choices], groups: Iterable[Sequence[str]], used: set[Term]
) -> list[_Table]:
    """The `positions` of each variable, given the factors that are `used`."""
    table_of = {name: {name: np.arange(len(each.values))} for name, each in choices.items()}
    for group in groups:
        members = [name for name in group if name in table_of and len(table_of[name]) == 1]
        joint: _Table = {}
        for member in members:
            joint = _product([joint, table_of[member]] if joint else [table_of[member]])
            on = sum(_is_on(choices[name])[at] for name, at in joint.items())
            joint = {name: at[on <= 1] for name, at in joint.items()}
        table_of |= dict.fromkeys(members, joint)
    for names in sorted(sorted(mentioned(factor)) for factor in used):
        joint = _product(_distinct(table_of[name] for name in names))
        table_of |= dict.fromkeys(joint, joint)
    return _distinct(table_of.values())


def _is_on(choices: Choices) -> Column:
    return np.array([value == 1 for value in choices.values])


def _distinct(tables: Iterable[_Table]) -> list[_Table]:
    return list({id(table): table for table in tables}.values())


def _states_in(table: _Table) -> int:
    return len(next(iter(table.values())))


def _product(tables: list[_Table]) -> _Table:
    """Every combination of their states."""
    sizes = [_states_in(table) for table in tables]
    if math.prod(sizes) > MAX_STATES:
        names = some(name for table in tables for name in table)
        raise PerfkbError(
            f"{names} stand inside one function, "
            f"and have over {MAX_STATES:,} combinations of values"
        )
    product: _Table = {}
    for table, states in zip(tables, np.indices(sizes).reshape(len(sizes), -1), strict=True):
        product |= {name: positions[states] for name, positions in table.items()}
    return product


def _variable(
    model: Model, choices: Mapping[str, Choices], table: _Table, parts: Iterable[tuple[Term, ...]]
) -> Variable:
    """Without the states in which the formula has no value."""
    columns = {
        name: column_of(choices[name].values, model.options.is_categorical(name))[positions]
        for name, positions in table.items()
    }
    evaluate = Evaluator(columns, _states_in(table))
    values = np.array([evaluate.product(part) for part in parts])
    defined = np.isfinite(values).all(axis=0)
    if not defined.any():
        raise PerfkbError(f"the formula has no finite value for any allowed value of {some(table)}")
    return Variable({name: at[defined] for name, at in table.items()}, values[:, defined])
