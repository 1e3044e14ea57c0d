"""The least value of an objective under constraints, by branch and bound on many nodes at once.

A node fixes the first variables. What is left of the polynomial is a vector of coefficients, one
for each distinct rest of a term, so terms that cancel do so before they are bounded. Constraints
are learned as they are met: a complete configuration goes to a SAT solver, whose conflict then cuts
off every node that shares it. A model that is bounded has such a vector too, which gives the range
of its predictions below the node.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from perfkb.influence.arrays import Column
from perfkb.influence.optimizing.objective import Objective, Optimum, Polynomial, Variable
from perfkb.influence.optimizing.prediction_ranges import Range

MAX_WORK = 400_000_000
"""Counted in array elements, not in seconds, so that the answer never depends on the machine."""
_MAX_TABLES = 400_000_000
_BATCH = 1 << 17
"""The elements of the nodes that are expanded together."""
_CALL = 10_000
"""What a round of NumPy calls costs, in elements."""
_MASK_CALL = 300
"""What looking up one mask of a conflict costs, beside its rows."""
_MATRIX_SPEEDUP = 32
"""So many elements of a matrix product count as one."""
_IMPROVEMENT = 1e-12
"""Bounds are rounded, so what is better by a smaller share is not better."""

Conflict = Callable[[list[int]], Sequence[int] | None]
"""Given literals: None if they can hold together, else some of them that cannot."""
_Nogood: TypeAlias = dict[int, Column]
"""A learned conflict: for some variables, a mask of states. Not all may be in those at once."""


class _Level(NamedTuple):
    """The distinct rests of the terms from one variable on.

    `factors` (states by rests) are their values at this variable, and `starts` is where each run
    of rests begins that is the same from the next variable on. A rest is bounded for each state of
    its first variable, by `middle` plus or minus `radius` (rests by states of those variables,
    whose columns begin at `offsets`).
    """

    factors: Column
    starts: Column
    middle: Column
    radius: Column
    offsets: Column

    def fixed(self, coefficients: Column, states: Column) -> Column:
        """Return what is left of each row's coefficients with this variable in the row's state."""
        return np.add.reduceat(coefficients * self.factors[states], self.starts, axis=1)

    def lowest(self, coefficients: Column) -> Column:
        """Return a lower bound for each row of coefficients that are left."""
        lowest = coefficients @ self.middle - np.abs(coefficients) @ self.radius
        return np.asarray(np.minimum.reduceat(lowest, self.offsets, axis=1).sum(axis=1))

    def range(self, coefficients: Column) -> Range:
        middle, radius = coefficients @ self.middle, np.abs(coefficients) @ self.radius
        low = np.minimum.reduceat(middle - radius, self.offsets, axis=1)
        high = np.maximum.reduceat(middle + radius, self.offsets, axis=1)
        return Range(low.sum(axis=1), high.sum(axis=1))

    def work(self, rows: int) -> int:
        """Return the work of fixing and bounding so many rows."""
        elements = self.factors.shape[1] + self.middle.shape[1]
        return int(_CALL + rows * elements + rows * self.middle.size // _MATRIX_SPEEDUP)


class _Nodes(NamedTuple):
    """In ascending order of `bounds`. None has any of the first `checked` nogoods.

    There are `coefficients` for the cost, and then for each polynomial that is bounded.
    """

    states: Column
    coefficients: list[Column]
    bounds: Column
    checked: int

    def take(self, rows: Column | slice) -> "_Nodes":
        coefficients = [of_sum[rows] for of_sum in self.coefficients]
        return _Nodes(self.states[rows], coefficients, self.bounds[rows], self.checked)


def branch_and_bound(objective: Objective, conflict: Conflict, work: int = MAX_WORK) -> Optimum:
    states = sum(variable.size for variable in objective.variables)
    if (
        sum(total.terms.size for total in (objective.cost, *objective.bounded)) * states
        > _MAX_TABLES
    ):
        return Optimum(None, False)
    if not objective.variables and not objective.is_within_bounds([]):
        return Optimum(None, True)
    return _Search(objective, conflict, work).run()


class _Search:
    def __init__(self, objective: Objective, conflict: Conflict, work: int) -> None:
        self._objective = objective
        self._conflict = conflict
        self._work = work
        self._best: list[int] | None = None
        self._value = math.inf
        self._nogoods: list[_Nogood] = []
        self._nogoods_ending_at: list[list[_Nogood]] = [[] for _ in objective.variables]

    def run(self) -> Optimum:
        objective = self._objective
        sums = (objective.cost, *objective.bounded)
        tables = [_levels(polynomial, objective.variables) for polynomial in sums]
        levels = list(zip(*(of_sum for of_sum, _ in tables), strict=True))
        roots = [coefficients[None] for _, coefficients in tables]
        stack = [_Nodes(np.zeros((1, 0), np.int32), roots, np.array([-math.inf]), 0)]
        while stack and self._work > 0:
            nodes = stack.pop()
            nodes = nodes.take(slice(np.searchsorted(nodes.bounds, self._value)))
            depth = nodes.states.shape[1]
            are_leaves = depth == len(levels)
            if not are_leaves:
                batch = max(1, _BATCH // sum(level.factors.size for level in levels[depth]))
                if batch < len(nodes.bounds):
                    stack.append(nodes.take(slice(batch, None)))
                    nodes = nodes.take(slice(batch))
            nodes = nodes.take(self._keeps(nodes.states, self._nogoods[nodes.checked :]))
            if not len(nodes.bounds):
                continue
            if are_leaves:
                stack += self._settle(nodes)
            else:
                stack.append(self._children(nodes, levels[depth]))
        return Optimum(self._best, proven=not stack)

    def _children(self, nodes: _Nodes, levels: Sequence[_Level]) -> _Nodes:
        """`levels` has one for each of the nodes' polynomials."""
        branches = len(levels[0].factors)
        parents, own = np.divmod(np.arange(len(nodes.bounds) * branches), branches)
        states = np.column_stack([nodes.states[parents], own])
        kept = self._keeps(states, self._nogoods_ending_at[nodes.states.shape[1]])
        coefficients = [
            level.fixed(of_sum[parents[kept]], own[kept])
            for level, of_sum in zip(levels, nodes.coefficients, strict=True)
        ]
        bounds = levels[0].lowest(coefficients[0])
        if self._objective.bounds:
            sums = list(map(_Level.range, levels[1:], coefficients[1:]))
            bounds = np.where(self._objective.bounds.may_hold(sums), bounds, np.inf)
        self._work -= states.size + sum(level.work(len(bounds)) for level in levels)
        children = _Nodes(states[kept], coefficients, bounds, len(self._nogoods))
        promising = np.count_nonzero(bounds < self._value)
        return children.take(np.argsort(bounds, kind="stable")[:promising])

    def _settle(self, leaves: _Nodes) -> list[_Nodes]:
        """Take the best leaf if it is valid. Else learn why not, and give the leaves back."""
        choices = self._objective.choices
        states = leaves.states[0].tolist()
        settings = self._objective.settings(states)
        literals = {name: choices[name].literals[at] for name, at in settings.items()}
        core = self._conflict(list(literals.values()))
        self._work -= _CALL * (4 + len(literals) // 2)
        if core is None:
            self._best = states
            self._value = leaves.bounds[0] - _IMPROVEMENT * abs(leaves.bounds[0])
            return []
        nogood: _Nogood = {}
        for at, variable in enumerate(self._objective.variables):
            for name, positions in variable.positions.items():
                if literals[name] in core:
                    same = np.array(choices[name].literals)[positions] == literals[name]
                    nogood[at] = nogood.get(at, True) & same
        self._nogoods.append(nogood)
        if nogood:
            self._nogoods_ending_at[max(nogood)].append(nogood)
        return [leaves._replace(checked=len(self._nogoods) - 1)]

    def _keeps(self, states: Column, nogoods: list[_Nogood]) -> Column:
        """Mark the nodes that have none of the nogoods."""
        kept = np.ones(len(states), bool)
        for nogood in nogoods:
            if max(nogood, default=-1) < states.shape[1]:
                kept &= ~np.all([mask[states[:, at]] for at, mask in nogood.items()], axis=0)
                self._work -= len(nogood) * (len(states) // 4 + _MASK_CALL)
        return kept


def _levels(polynomial: Polynomial, variables: Sequence[Variable]) -> tuple[list[_Level], Column]:
    """Return a level per variable, with bounds for its children, and the root's coefficients."""
    levels: list[_Level] = []
    # From the last variable up. Rest 0 is always the constant, which has a column of its own.
    rest = np.zeros(len(polynomial.terms) + 1, np.int64)
    offsets = np.array([0])
    low, high = np.ones((1, 1)), np.ones((1, 1))  # of each rest, by its first variable's state
    least, most = np.ones(1), np.ones(1)  # of each rest, over all states
    for at, variable in reversed(list(enumerate(variables))):
        own = np.pad(polynomial.terms[:, at], (0, 1))
        distinct, rest = np.unique(rest * len(variable.parts) + own, return_inverse=True)
        successors, parts = np.divmod(distinct, len(variable.parts))
        factors = variable.parts[parts]
        starts = np.searchsorted(successors, np.arange(len(least)))
        middle, radius = (low + high) / 2, (high - low) / 2
        levels.append(_Level(np.ascontiguousarray(factors.T), starts, middle, radius, offsets))

        ends = factors * least[successors, None], factors * most[successors, None]
        under, over = np.minimum(*ends), np.maximum(*ends)
        starts_here = (parts > 0)[:, None]
        offsets = np.append(offsets, low.shape[1])
        low = np.hstack([low[successors] * ~starts_here, under * starts_here])
        high = np.hstack([high[successors] * ~starts_here, over * starts_here])
        least, most = under.min(axis=1), over.max(axis=1)
    return levels[::-1], np.bincount(rest[:-1], polynomial.coefficients, len(least)).astype(float)
