"""The least value of an objective as a mixed-integer linear programme, solved by HiGHS.

Its bounds know the constraints, so it proves what branch and bound cannot: sparse models over many
options.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import coo_array

from perfkb.influence.arrays import Column
from perfkb.influence.optimizing.objective import Objective, Optimum, Polynomial, Variable

MAX_PRODUCTS = 6000
MAX_NODES = 2000
"""This limit is the one that counts, being the same on every machine."""
MAX_SECONDS = 60
"""This one only prevents a hang."""
_MAX_ATTEMPTS = 8
"""So many optima may turn out to break a bound, and be cut off."""
_LARGEST_COST = 1e4
"""Costs are scaled to this, because HiGHS' tolerances are absolute."""
_INFEASIBLE = 2
"""SciPy's status."""

_Factors: TypeAlias = tuple[tuple[int, int], ...]
"""Variables, each with the number of one of its parts."""
_Cell: TypeAlias = tuple[int, float]
"""A column, with its coefficient in a row."""


class _Bounds(NamedTuple):
    low: float
    high: float
    is_integer: bool = False


_BINARY = _Bounds(0.0, 1.0, is_integer=True)


def solve_milp(objective: Objective, clauses: Sequence[Sequence[int]]) -> Optimum:
    """The programme knows only the plain limits among the bounds, and those within a tolerance.

    So it allows too much, and its optimum is the true one if it meets all the bounds.
    """
    programme = _Programme(objective, clauses)
    costs = programme.linear(objective.cost)
    for limit in objective.bounds.limits() if objective.bounds else ():
        programme.keep_between(objective.bounded[limit.quantity], limit.low, limit.high)
    if programme.shares > MAX_PRODUCTS:
        return Optimum(None, False)
    for _ in range(_MAX_ATTEMPTS):
        found = programme.solve(costs)
        if found.states is None or objective.is_within_bounds(found.states):
            return found
        if not found.proven:
            break
        programme.cut_off(found.states)
    return Optimum(None, False)


class _Programme:
    """Column v is the clauses' variable v. Each state has a column that is 1 where it holds."""

    def __init__(self, objective: Objective, clauses: Sequence[Sequence[int]]) -> None:
        self._objective = objective
        self.shares = 0
        literals = [*clauses, *(choices.literals for choices in objective.choices.values())]
        highest = max((abs(literal) for some in literals for literal in some), default=0)
        self._columns = [_BINARY] * (1 + highest)
        self._cells: list[tuple[int, int, float]] = []
        self._rows: list[tuple[float, float]] = []
        self._products: dict[_Factors, tuple[int, float]] = {}
        for clause in clauses:
            negated = sum(literal < 0 for literal in clause)
            self._row(((abs(literal), np.sign(literal)) for literal in clause), 1 - negated, np.inf)
        self._states = [self._state_columns(variable) for variable in objective.variables]
        for variable, states in zip(objective.variables, self._states, strict=True):
            self._tie_to_literals(variable, states)

    def _state_columns(self, variable: Variable) -> Column:
        return np.array([self._column(_BINARY) for _ in range(variable.size)])

    def _tie_to_literals(self, variable: Variable, states: Column) -> None:
        """Exactly one state holds, and a literal is true exactly in the states that mean it."""
        self._row(((state, 1) for state in states), 1, 1)
        for name, positions in variable.positions.items():
            meant = np.array(self._objective.choices[name].literals)[positions]
            for literal in np.unique(meant).tolist():
                cells = [(state, 1.0) for state in states[meant == literal]]
                total = 1 if literal < 0 else 0
                self._row([*cells, (abs(literal), -np.sign(literal))], total, total)

    def linear(self, polynomial: Polynomial) -> dict[int, float]:
        """Return coefficients by column, without the constant. Stop beyond `MAX_PRODUCTS`."""
        cells: dict[int, float] = defaultdict(float)
        for parts, coefficient in zip(*polynomial, strict=True):
            factors = tuple((int(at), int(parts[at])) for at in np.flatnonzero(parts))
            if factors and self.shares <= MAX_PRODUCTS:
                column, scale = self._product(factors)
                cells[column] += coefficient * scale
        return cells

    def keep_between(self, polynomial: Polynomial, low: float, high: float) -> None:
        cells = self.linear(polynomial)
        constant = polynomial.coefficients[~polynomial.terms.any(axis=1)].sum()
        scale = max(map(abs, cells.values()), default=0) or 1
        # No column is larger than 1, so these ends say as much as any further ones.
        reach = len(cells) + 1
        ends = np.clip([(low - constant) / scale, (high - constant) / scale], -reach, reach)
        scaled = ((column, _LARGEST_COST * value / scale) for column, value in cells.items())
        self._row(scaled, *(_LARGEST_COST * ends))

    def cut_off(self, states: Sequence[int]) -> None:
        cells = [(columns[state], 1.0) for columns, state in zip(self._states, states, strict=True)]
        self._row(cells, 0, len(cells) - 1)

    def _product(self, factors: _Factors) -> tuple[int, float]:
        """Return a column between -1 and 1, and the scale that makes it the factors' product."""
        if factors not in self._products:
            at, part = factors[0]
            values = self._objective.variables[at].parts[part]
            scale = float(np.abs(values).max()) or 1.0
            values = values / scale
            if len(factors) == 1:
                bounds = _Bounds(1.0, 1.0)
                cells = list(zip(self._states[at], values, strict=True))
            else:
                others, their_scale = self._product(factors[1:])
                scale *= their_scale
                bounds = self._columns[others]
                cells = self._shares_of(others, self._states[at], values)
            ends = np.outer([values.min(), values.max()], [bounds.low, bounds.high])
            column = self._column(_Bounds(ends.min(), ends.max()))
            self._row([(column, -1), *cells], 0, 0)
            self._products[factors] = column, scale
        return self._products[factors]

    def _shares_of(self, column: int, states: Column, values: Column) -> list[_Cell]:
        """Split a column into a share for each value, which is 0 unless a state has that value."""
        low, high, _ = self._columns[column]
        cells = []
        for value in np.unique(values):
            share = self._column(_Bounds(min(low, 0), max(high, 0)))
            having = states[values == value]
            self._row([(share, 1), *((state, -low) for state in having)], 0, np.inf)
            self._row([(share, 1), *((state, -high) for state in having)], -np.inf, 0)
            cells.append((share, value))
        self._row([(column, -1), *((share, 1) for share, _ in cells)], 0, 0)
        self.shares += len(cells)
        return cells

    def solve(self, costs: Mapping[int, float]) -> Optimum:
        cost = np.zeros(len(self._columns))
        cost[list(costs)] = list(costs.values())
        rows, columns, values = zip(*self._cells, strict=True)
        low, high, is_integer = np.array(self._columns).T
        matrix = coo_array((values, (rows, columns)), (len(self._rows), len(cost)))
        result = milp(
            cost * _LARGEST_COST / (np.abs(cost).max() or 1),
            constraints=LinearConstraint(matrix, *np.array(self._rows, float).T),
            integrality=is_integer,
            bounds=(low, high),
            options={"mip_rel_gap": 0, "node_limit": MAX_NODES, "time_limit": MAX_SECONDS},
        )
        if result.x is None:
            return Optimum(None, proven=result.status == _INFEASIBLE)
        states = [int(result.x[columns].argmax()) for columns in self._states]
        return Optimum(states, proven=bool(result.success))

    def _column(self, bounds: _Bounds) -> int:
        self._columns.append(bounds)
        return len(self._columns) - 1

    def _row(self, cells: Iterable[_Cell], low: float, high: float) -> None:
        self._cells += [(len(self._rows), column, float(value)) for column, value in cells if value]
        self._rows.append((low, high))
