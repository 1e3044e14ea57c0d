"""A model's sum as a polynomial over independent finite variables, which is what the optimisers search."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from perfkb.errors import PerfkbError, some
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import column_of
from perfkb.influence.model.terms import Evaluator, Term, factors, mentioned

MAX_STATES = 1_000_000
_LARGE = 64


class Choices(NamedTuple):
    """The values that an option may take, each with a literal that says it does. Values may share a literal."""

    values: Sequence[Any]
    literals: Sequence[int]


class Variable(NamedTuple):
    """One option, or several that must be chosen together: a one-hot group, or those inside one function.

    `positions` holds, for each option, its value's position in each state. `parts` has a row for each function of the
    variable that a term uses, with a column per state; row 0 is all ones.
    """

    positions: dict[str, Column]
    parts: Column

    @property
    def size(self) -> int:
        return int(self.parts.shape[1])


class Objective(NamedTuple):
    """To be minimised: the sum over `terms` (terms by variables) of a coefficient times one part of each variable."""

    variables: list[Variable]
    terms: Column
    coefficients: Column
    choices: Mapping[str, Choices]

    def settings(self, states: Sequence[int]) -> dict[str, int]:
        """The position of each option's value."""
        chosen = zip(self.variables, states, strict=True)
        return {
            name: int(at[state])
            for variable, state in chosen
            for name, at in variable.positions.items()
        }

    def value(self, states: Sequence[int]) -> float:
        parts = [
            each.parts[self.terms[:, at], states[at]] for at, each in enumerate(self.variables)
        ]
        return float(self.coefficients @ np.prod([np.ones(len(self.terms)), *parts], axis=0))


def objective_of(
    model: Model, sign: int, choices: Mapping[str, Choices], groups: Iterable[Sequence[str]]
) -> Objective:
    """`sign` times the model's sum, without its constant. Of each of the `groups`, at most one member is on."""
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
    # What matters most is decided first, but long ranges last: they would multiply the work below them.
    order = sorted(
        range(len(tables)),
        key=lambda at: (variables[at].size > _LARGE, -sizes[indices[:, at] > 0].sum()),
    )
    return Objective([variables[at] for at in order], indices[:, order], coefficients, choices)


def _tables(
    choices: Mapping[str, Choices], groups: Iterable[Sequence[str]], used: set[Term]
) -> list[dict[str, Column]]:
    """The `positions` of each variable."""
    table_of = {name: {name: np.arange(len(each.values))} for name, each in choices.items()}
    for group in groups:
        members = [name for name in group if name in table_of and len(table_of[name]) == 1]
        joint: dict[str, Column] = {}
        for member in members:
            joint = _product([joint, table_of[member]] if joint else [table_of[member]])
            on = sum(
                np.array([value == 1 for value in choices[name].values])[at]
                for name, at in joint.items()
            )
            joint = {name: at[on <= 1] for name, at in joint.items()}
        table_of |= dict.fromkeys(members, joint)
    for names in sorted(sorted(mentioned(factor)) for factor in used):
        joint = _product(list({id(table_of[name]): table_of[name] for name in names}.values()))
        table_of |= dict.fromkeys(joint, joint)
    return list({id(table): table for table in table_of.values()}.values())


def _product(tables: list[dict[str, Column]]) -> dict[str, Column]:
    sizes = [len(next(iter(table.values()))) for table in tables]
    if math.prod(sizes) > MAX_STATES:
        names = some(name for table in tables for name in table)
        raise PerfkbError(
            f"{names} stand inside one function, and have over {MAX_STATES:,} combinations of values"
        )
    rows = np.indices(sizes).reshape(len(sizes), -1)
    return {
        name: at[row] for table, row in zip(tables, rows, strict=True) for name, at in table.items()
    }


def _variable(
    model: Model,
    choices: Mapping[str, Choices],
    table: dict[str, Column],
    parts: Iterable[tuple[Term, ...]],
) -> Variable:
    """Without the states in which the formula has no value."""
    columns = {
        name: column_of(choices[name].values, model.options.by_name[name].kind == "categorical")[at]
        for name, at in table.items()
    }
    evaluate = Evaluator(columns, len(next(iter(table.values()))))
    values = np.array([evaluate.product(part) for part in parts])
    defined = np.isfinite(values).all(axis=0)
    if not defined.any():
        raise PerfkbError(f"the formula has no finite value for any allowed value of {some(table)}")
    return Variable({name: at[defined] for name, at in table.items()}, values[:, defined])
