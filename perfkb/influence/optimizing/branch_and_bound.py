"""The least value of an objective under constraints, by branch and bound on many nodes at once.

A node fixes the first variables. What is left of the polynomial is a vector of coefficients, one for each distinct
rest of a term, so terms that cancel do so before they are bounded. Constraints are learned as they are met: a
complete configuration goes to a SAT solver, whose conflict then cuts off every node that shares it.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.influence.model.options import Column
from perfkb.influence.optimizing.objective import Objective

MAX_WORK = 400_000_000
"""Counted in array elements, not in seconds, so that the answer never depends on the machine."""
_MAX_TABLES = 400_000_000
_BATCH = 1 << 17
_CALL = 10_000
"""What a round of NumPy calls costs, in elements."""

Conflict = Callable[[list[int]], Sequence[int] | None]
"""Given literals: None if they can hold together, else some of them that cannot."""


class Optimum(NamedTuple):
    """A state for each variable, or None if none was found. If that is `proven`, there is none."""

    states: list[int] | None
    proven: bool


class _Level(NamedTuple):
    """The distinct rests of the terms from one variable on.

    `factors` (states by rests) are their values at this variable, and `starts` where each run of rests begins that is
    the same from the next variable on. A rest is bounded for each state of its first variable, by `middle` plus or
    minus `radius` (rests by states of those variables, whose columns begin at `offsets`).
    """

    factors: Column
    starts: Column
    middle: Column
    radius: Column
    offsets: Column


class _Nodes(NamedTuple):
    """In ascending order of `bounds`. They keep the first `checked` conflicts."""

    states: Column
    coefficients: Column
    bounds: Column
    checked: int

    def take(self, rows: Column | slice) -> "_Nodes":
        return _Nodes(self.states[rows], self.coefficients[rows], self.bounds[rows], self.checked)


def branch_and_bound(objective: Objective, conflict: Conflict, work: int = MAX_WORK) -> Optimum:
    states = sum(variable.size for variable in objective.variables)
    if objective.terms.size * states > _MAX_TABLES:
        return Optimum(None, False)
    return _Search(objective, conflict, work).run()


class _Search:
    def __init__(self, objective: Objective, conflict: Conflict, work: int) -> None:
        self._objective, self._conflict, self._work = objective, conflict, work
        self._best: list[int] | None = None
        self._value = math.inf
        self._conflicts: list[dict[int, Column]] = []
        self._ending: list[list[dict[int, Column]]] = [[] for _ in objective.variables]

    def run(self) -> Optimum:
        levels, coefficients = _levels(self._objective)
        stack = [_Nodes(np.zeros((1, 0), np.int32), coefficients[None], np.array([-math.inf]), 0)]
        while stack and self._work > 0:
            nodes = stack.pop()
            nodes, depth = (
                nodes.take(slice(np.searchsorted(nodes.bounds, self._value))),
                nodes.states.shape[1],
            )
            count = (
                max(1, _BATCH // levels[depth].factors.size)
                if depth < len(levels)
                else len(nodes.bounds)
            )
            if count < len(nodes.bounds):
                stack.append(nodes.take(slice(count, None)))
            nodes = nodes.take(slice(count))
            nodes = nodes.take(self._keeps(nodes.states, self._conflicts[nodes.checked :]))
            if len(nodes.bounds) and depth < len(levels):
                stack.append(self._children(nodes, levels[depth]))
            elif len(nodes.bounds):
                stack += self._settle(nodes)
        return Optimum(self._best, not stack)

    def _children(self, nodes: _Nodes, level: _Level) -> _Nodes:
        parents, own = np.divmod(
            np.arange(len(nodes.bounds) * len(level.factors)), len(level.factors)
        )
        states = np.column_stack([nodes.states[parents], own])
        kept = self._keeps(states, self._ending[nodes.states.shape[1]])
        products = nodes.coefficients[parents[kept]] * level.factors[own[kept]]
        coefficients = np.add.reduceat(products, level.starts, axis=1)
        lowest = coefficients @ level.middle - np.abs(coefficients) @ level.radius
        bounds = np.minimum.reduceat(lowest, level.offsets, axis=1).sum(axis=1)
        self._work -= (
            _CALL
            + products.size
            + states.size
            + lowest.size
            + len(bounds) * level.middle.size // 32
        )
        children = _Nodes(states[kept], coefficients, bounds, len(self._conflicts))
        return children.take(
            np.argsort(bounds, kind="stable")[: np.count_nonzero(bounds < self._value)]
        )

    def _settle(self, leaves: _Nodes) -> list[_Nodes]:
        """Takes the best leaf if it is valid. Otherwise learns why not, and returns the leaves to look at again."""
        objective, states = self._objective, leaves.states[0].tolist()
        literals = {
            name: objective.choices[name].literals[at]
            for name, at in objective.settings(states).items()
        }
        core = self._conflict(list(literals.values()))
        self._work -= _CALL * (4 + len(literals) // 2)
        if core is None:
            # Bounds are rounded, so what is better only in the last digits is not better.
            self._best, self._value = states, leaves.bounds[0] - 1e-12 * abs(leaves.bounds[0])
            return []
        learned: dict[int, Column] = {}
        for at, variable in enumerate(objective.variables):
            for name, positions in variable.positions.items():
                if literals[name] in core:
                    same = np.array(objective.choices[name].literals)[positions] == literals[name]
                    learned[at] = learned.get(at, True) & same
        self._conflicts.append(learned)
        if learned:
            self._ending[max(learned)].append(learned)
        return [leaves._replace(checked=len(self._conflicts) - 1)]

    def _keeps(self, states: Column, conflicts: list[dict[int, Column]]) -> Column:
        """Which nodes have none of the conflicts."""
        kept = np.ones(len(states), bool)
        for conflict in conflicts:
            if max(conflict, default=-1) < states.shape[1]:
                kept &= ~np.all([masks[states[:, at]] for at, masks in conflict.items()], axis=0)
                self._work -= len(conflict) * (len(states) // 4 + 300)
        return kept


def _levels(objective: Objective) -> tuple[list[_Level], Column]:
    """One level per variable, each with the bounds for its children, and the coefficients of the first."""
    levels: list[_Level] = []
    # From the last variable up. Rest 0 is always the constant, which has a column of its own.
    rest = np.zeros(len(objective.terms) + 1, np.int64)
    low, high, offsets = np.ones((1, 1)), np.ones((1, 1)), np.array([0])
    least, most = np.ones(1), np.ones(1)
    for at, variable in reversed(list(enumerate(objective.variables))):
        own = np.pad(objective.terms[:, at], (0, 1))
        distinct, rest = np.unique(rest * len(variable.parts) + own, return_inverse=True)
        successors, parts = np.divmod(distinct, len(variable.parts))
        factors, starts = variable.parts[parts], np.searchsorted(successors, np.arange(len(least)))
        levels.append(
            _Level(
                np.ascontiguousarray(factors.T), starts, (low + high) / 2, (high - low) / 2, offsets
            )
        )
        ends = factors * least[successors, None], factors * most[successors, None]
        under, over, here = np.minimum(*ends), np.maximum(*ends), (parts > 0)[:, None]
        offsets = np.append(offsets, low.shape[1])
        low = np.hstack([low[successors] * ~here, under * here])
        high = np.hstack([high[successors] * ~here, over * here])
        least, most = under.min(axis=1), over.max(axis=1)
    return levels[::-1], np.bincount(rest[:-1], objective.coefficients, len(least)).astype(float)
