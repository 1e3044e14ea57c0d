"""The CNF back end: a circuit as clauses for a SAT solver."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

from perfkb.expressions.circuit import FALSE, TRUE, Circuit, Test
from perfkb.expressions.domains import Domain, Value, pairs


class Cnf(Circuit):
    """A circuit whose nodes are the variables of a SAT problem.

    Clauses define each in both directions, so a literal can be assumed, negated or weighed. Names
    have the order encoding: one variable for each threshold "at this position or later" that a test
    needs. So a range of 2^63 values costs no more than the constraints on it.
    """

    def __init__(self, domains: Mapping[str, Domain]) -> None:
        super().__init__(domains)
        self._clauses = [[TRUE]]
        self._defined = TRUE
        self._thresholds: dict[str, list[tuple[int, int]]] = {name: [] for name in domains}

    @property
    def clauses(self) -> list[list[int]]:
        """The list only grows. Read it, and `top`, after making the literals that you need."""
        while self._defined < self.top:
            self._defined += 1
            self._define(self._defined)
        return self._clauses

    def add(self, literal: int) -> None:
        """Makes the literal hold."""
        for conjunct in sorted(self.conjuncts([literal])):
            self._clauses.append([conjunct])

    def positions(self, model: Sequence[int]) -> dict[str, int]:
        """Where each name stands in a solver's model: the first of values that test alike."""
        known = len(model)
        positions = dict.fromkeys(self._thresholds, 0)
        for name, ladder in self._thresholds.items():
            for at, variable in reversed(ladder):
                if variable <= known and model[variable - 1] > 0:
                    positions[name] = at
                    break
        return positions

    def decode(self, model: Sequence[int]) -> dict[str, Value]:
        return {
            name: self.domains[name].at(position)
            for name, position in self.positions(model).items()
        }

    def _define(self, node: int) -> None:
        if node in self.gates:
            self._clauses += [[-node, literal] for literal in self.gates[node]]
            self._clauses.append([node, *(-literal for literal in self.gates[node])])
        elif node in self.tests:
            name, runs = self.tests[node]
            if runs[1] == self.domains[name].positions:
                self._order(node, self.tests[node])
            else:
                same = self.any(
                    [self.all((self._from(name, a), -self._from(name, b))) for a, b in pairs(runs)]
                )
                self._clauses += [[-node, same], [node, -same]]

    def _from(self, name: str, position: int) -> int:
        end = self.domains[name].positions
        return self.test(name, (position, end)) if position < end else FALSE

    def _order(self, node: int, threshold: Test) -> None:
        """Ties a new threshold to its neighbours: it implies the lower, and the higher it."""
        ladder = self._thresholds[threshold.name]
        step = (threshold.runs[0], node)
        at = bisect_left(ladder, step)
        self._clauses += [[-node, lower] for _, lower in ladder[max(at - 1, 0) : at]]
        self._clauses += [[-higher, node] for _, higher in ladder[at : at + 1]]
        ladder.insert(at, step)
