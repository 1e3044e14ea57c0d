"""Models in which as many wishes as possible come true, for one set of assumptions after another.

This is the core-guided MaxSAT algorithm OLL (Morgado, Dodaro and Marques-Silva, 2014) on one
incremental solver. What the constraints alone cost is worked out once, and each query goes on from
there.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from perfkb.spaces.encoding import Solver


class _AtMost(NamedTuple):
    """At most so many of the literals fail."""

    literals: tuple[int, ...]
    failures: int


_Goals: TypeAlias = dict[int, _AtMost | None]
"""Literals to assume, each with what it says. An original wish has None."""


class Optimiser:
    """`base` is the best model without assumptions. Ties lean to the `ties`, then to the base."""

    def __init__(self, solver: Solver, wishes: Sequence[int], ties: Sequence[int]) -> None:
        self._solver = solver
        self._literals: dict[_AtMost, int] = {}
        self._goals: _Goals = dict.fromkeys(wishes)
        self._relax(self._goals, [])
        model = solver.prefer(list(self._goals), [*ties, *(-wish for wish in wishes)])
        self.base = solver.encoding.positions(model)
        true = set(model)
        self._ties = [*ties, *(wish if wish in true else -wish for wish in wishes)]

    def best(self, assumptions: Sequence[int]) -> dict[str, int] | None:
        """Return the positions in an optimal model of the assumptions, or None if there is none."""
        if not self._solver.solve(assumptions):
            return None
        goals = dict(self._goals)
        self._relax(goals, assumptions)
        model = self._solver.prefer([*assumptions, *goals], self._ties)
        return self._solver.encoding.positions(model)

    def _relax(self, goals: _Goals, assumptions: Sequence[int]) -> None:
        """Weaken the goals until they can hold. Their models are then exactly the optimal ones."""
        implied = self._solver.implied(assumptions)
        for goal in [goal for goal in goals if -goal in implied]:
            self._weaken(goals, (goal,))
        while not self._solver.solve([*assumptions, *goals]):
            core = sorted(goal for goal in self._solver.core() if goal in goals)
            self._weaken(goals, tuple(core))

    def _weaken(self, goals: _Goals, core: tuple[int, ...]) -> None:
        """Let one of these goals fail, which cannot all hold."""
        dropped = [goals.pop(goal) for goal in core]
        weaker = [_AtMost(limit.literals, limit.failures + 1) for limit in dropped if limit]
        for limit in (*weaker, _AtMost(core, 1)):
            if limit.failures < len(limit.literals):
                goals[self._literal(limit)] = limit

    def _literal(self, limit: _AtMost) -> int:
        """Give each goal a variable, since it counts by itself even where two mean the same."""
        encoding = self._solver.encoding
        if limit not in self._literals:
            goal = encoding.variable()
            failed = [-literal for literal in limit.literals]
            exceeded = encoding.at_least(failed, limit.failures + 1)[-1]
            encoding.add(encoding.any([-goal, -exceeded]))
            self._literals[limit] = goal
        return self._literals[limit]
