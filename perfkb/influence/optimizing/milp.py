"""The least value of an objective as a mixed-integer linear programme, solved by HiGHS.

Its bounds know the constraints, so it proves what branch and bound cannot: sparse models over many options.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.optimize import LinearConstraint, milp
from scipy.sparse import coo_array

from perfkb.influence.optimizing.branch_and_bound import Optimum
from perfkb.influence.optimizing.objective import Objective

MAX_PRODUCTS = 6000
MAX_NODES = 2000
MAX_SECONDS = 60
"""The limit on nodes is the one that counts, being the same on every machine. This one only prevents a hang."""
_INFEASIBLE = 2

_Rest = tuple[tuple[int, int], ...]


def solve_programme(objective: Objective, clauses: Sequence[Sequence[int]]) -> Optimum:
    programme = _Programme(objective, clauses)
    costs: dict[int, float] = defaultdict(float)
    for parts, coefficient in zip(objective.terms, objective.coefficients, strict=True):
        column, scale = programme.product(
            tuple((int(at), int(parts[at])) for at in np.flatnonzero(parts))
        )
        costs[column] += coefficient * scale
        if programme.shares > MAX_PRODUCTS:
            return Optimum(None, False)
    return programme.solve(costs)


class _Programme:
    """Column v stands for the clauses' variable v. Each state of a variable has a column that is 1 where it holds."""

    def __init__(self, objective: Objective, clauses: Sequence[Sequence[int]]) -> None:
        self._objective, self.shares = objective, 0
        literals = [*clauses, *(each.literals for each in objective.choices.values())]
        self._columns = [(0.0, 1.0, True)] * (
            1 + max((abs(each) for some in literals for each in some), default=0)
        )
        self._cells: list[tuple[int, int, float]] = []
        self._rows: list[tuple[float, float]] = []
        self._products: dict[_Rest, tuple[int, float]] = {}
        for clause in clauses:
            self._row(
                ((abs(each), np.sign(each)) for each in clause),
                1 - sum(each < 0 for each in clause),
                np.inf,
            )
        self._states = [
            np.array([self._column(0, 1, True) for _ in range(v.size)]) for v in objective.variables
        ]
        for variable, states in zip(objective.variables, self._states, strict=True):
            self._row(((state, 1) for state in states), 1, 1)
            for name, positions in variable.positions.items():
                meant = np.array(objective.choices[name].literals)[positions]
                for literal in np.unique(meant).tolist():
                    cells = [(state, 1.0) for state in states[meant == literal]]
                    self._row([*cells, (abs(literal), -np.sign(literal))], literal < 0, literal < 0)

    def product(self, rest: _Rest) -> tuple[int, float]:
        """A column within -1 and 1, and the scale by which it is the product of these parts of these variables."""
        if rest not in self._products:
            at, part = rest[0]
            values, states = self._objective.variables[at].parts[part], self._states[at]
            scale = float(np.abs(values).max()) or 1.0
            values, low, high = values / scale, 1.0, 1.0
            cells = list(zip(states, values, strict=True))
            if len(rest) > 1:
                # The other factors' product is split into a share for each value here. Only one share is not zero.
                others, their_scale = self.product(rest[1:])
                (low, high, _), scale, cells = self._columns[others], scale * their_scale, []
                for value in np.unique(values):
                    share, self.shares = self._column(min(low, 0), max(high, 0)), self.shares + 1
                    self._row(
                        [(share, 1), *((state, -low) for state in states[values == value])],
                        0,
                        np.inf,
                    )
                    self._row(
                        [(share, 1), *((state, -high) for state in states[values == value])],
                        -np.inf,
                        0,
                    )
                    cells.append((share, value))
                self._row([(others, -1), *((share, 1) for share, _ in cells)], 0, 0)
            ends = np.outer([values.min(), values.max()], [low, high])
            column = self._column(ends.min(), ends.max())
            self._row([(column, -1), *cells], 0, 0)
            self._products[rest] = column, scale
        return self._products[rest]

    def solve(self, costs: Mapping[int, float]) -> Optimum:
        cost = np.zeros(len(self._columns))
        cost[list(costs)] = list(costs.values())
        rows, columns, values = zip(*self._cells, strict=True)
        low, high, whole = np.array(self._columns).T
        matrix = coo_array((values, (rows, columns)), (len(self._rows), len(cost)))
        result = milp(
            cost * 1e4 / (np.abs(cost).max() or 1),  # HiGHS' tolerances are absolute
            constraints=LinearConstraint(matrix, *np.array(self._rows, float).T),
            integrality=whole,
            bounds=(low, high),
            options={"mip_rel_gap": 0, "node_limit": MAX_NODES, "time_limit": MAX_SECONDS},
        )
        if result.x is None:
            return Optimum(None, result.status == _INFEASIBLE)
        return Optimum(
            [int(result.x[states].argmax()) for states in self._states], bool(result.success)
        )

    def _column(self, low: float, high: float, whole: bool = False) -> int:
        self._columns.append((low, high, whole))
        return len(self._columns) - 1

    def _row(self, cells: Iterable[tuple[int, float]], low: float, high: float) -> None:
        self._cells += [(len(self._rows), column, float(value)) for column, value in cells if value]
        self._rows.append((low, high))
