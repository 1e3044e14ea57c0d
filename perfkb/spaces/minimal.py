"""Models in which as many wishes as possible come true, for one set of assumptions after another.

This is the core-guided MaxSAT algorithm OLL (Morgado, Dodaro and Marques-Silva, 2014) on one incremental solver.
What the constraints alone cost is worked out once, and each query goes on from there.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from perfkb.spaces.encoding import Solver

_Goals: TypeAlias = dict[int, tuple[tuple[int, ...], int] | None]
"""Literals to assume. One that says "at most k of these fail" has those literals and k."""


class Optimiser:
    """Among equally good models it leans to the `ties`, and then to the `base`: the best with no assumptions."""

    def __init__(self, solver: Solver, wishes: Iterable[int], ties: Sequence[int]) -> None:
        self._solver = solver
        self._limits: dict[tuple[tuple[int, ...], int], int] = {}
        self._goals: _Goals = dict.fromkeys(wishes := list(wishes))
        self._relax(self._goals, [])
        model = solver.prefer(list(self._goals), [*ties, *(-wish for wish in wishes)])
        self.base, base = solver.encoding.positions(model), set(model)
        self._ties = [*ties, *(wish if wish in base else -wish for wish in wishes)]

    def best(self, assumptions: Sequence[int]) -> dict[str, int] | None:
        """The positions in an optimal model of the assumptions, or None if they have no model."""
        if not self._solver.solve(assumptions):
            return None
        goals = dict(self._goals)
        self._relax(goals, assumptions)
        return self._solver.encoding.positions(
            self._solver.prefer([*assumptions, *goals], self._ties)
        )

    def _relax(self, goals: _Goals, assumptions: Sequence[int]) -> None:
        """Weakens the goals until they can hold. Their models are then exactly the optimal ones."""
        implied = self._solver.implied(assumptions)
        for goal in [goal for goal in goals if -goal in implied]:
            self._weaken(goals, (goal,))
        while not self._solver.solve([*assumptions, *goals]):
            self._weaken(
                goals, tuple(sorted(goal for goal in self._solver.core() if goal in goals))
            )

    def _weaken(self, goals: _Goals, core: tuple[int, ...]) -> None:
        """Lets one of these goals fail, which cannot all hold."""
        weaker = [(limit[0], limit[1] + 1) for goal in core if (limit := goals.pop(goal))]
        for limit in (*weaker, (core, 1)):
            if limit[1] < len(limit[0]):
                goals[self._at_most(*limit)] = limit

    def _at_most(self, literals: tuple[int, ...], failures: int) -> int:
        """A variable of its own, since each goal counts by itself even where two mean the same."""
        encoding = self._solver.encoding
        if (literals, failures) not in self._limits:
            goal, exceeded = (
                encoding.variable(),
                encoding.at_least([-each for each in literals], failures + 1)[-1],
            )
            encoding.add(encoding.any([-goal, -exceeded]))
            self._limits[literals, failures] = goal
        return self._limits[literals, failures]
