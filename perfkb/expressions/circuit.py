"""Boolean circuits over tests of names with finite domains."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from perfkb.expressions.domains import Domain, Runs, Value, complement

TRUE, FALSE = 1, -1


class Test(NamedTuple):
    """Whether the name's value stands at one of these positions of its domain."""

    name: str
    runs: Runs


class Circuit:
    """Each node is a positive number, and a literal is a node or its negative.

    A node is one of the `tests`, one of the `gates` (a conjunction of literals), or a free
    variable. Equal nodes are made once. `cases` counts the work of compiling conditions into it.
    """

    def __init__(self, domains: Mapping[str, Domain]) -> None:
        self.domains = domains
        self.top = TRUE
        self.cases = 0
        self.tests: dict[int, Test] = {}
        self.gates: dict[int, tuple[int, ...]] = {}
        self._nodes: dict[Test | tuple[int, ...], int] = {}

    def variable(self) -> int:
        self.top += 1
        return self.top

    def test(self, name: str, runs: Runs) -> int:
        if not runs:
            return FALSE
        if runs[0] == 0:
            return -self.test(name, complement(runs, self.domains[name].positions))
        test = Test(name, runs)
        if test not in self._nodes:
            self._nodes[test] = self.variable()
            self.tests[self.top] = test
        return self._nodes[test]

    def at(self, name: str, position: int) -> int:
        return self.test(name, (position, position + 1))

    def literal(self, name: str, value: Value) -> int:
        """True exactly when the name has this value. None means absent."""
        position = self.domains[name].position(value)
        return FALSE if position is None else self.at(name, position)

    def all(self, literals: Iterable[int]) -> int:
        distinct = set(literals)
        if FALSE in distinct or any(-literal in distinct for literal in distinct):
            return FALSE
        distinct.discard(TRUE)
        if len(distinct) < 2:
            return distinct.pop() if distinct else TRUE
        gate = tuple(sorted(distinct))
        if gate not in self._nodes:
            self._nodes[gate] = self.variable()
            self.gates[self.top] = gate
        return self._nodes[gate]

    def any(self, literals: Iterable[int]) -> int:
        return -self.all([-literal for literal in literals])

    def at_least(self, literals: list[int], most: int) -> list[int]:
        """For each k from 0 to `most`, whether at least k of the literals hold: a totalizer."""
        if len(literals) < 2:
            return [TRUE, *literals, *[FALSE] * most][: most + 1]
        half = len(literals) // 2
        left = self.at_least(literals[:half], min(most, half))
        right = self.at_least(literals[half:], min(most, half + 1))

        def reaches(k: int) -> int:
            splits = [i for i in range(len(left)) if 0 <= k - i < len(right)]
            return self.any([self.all((left[i], right[k - i])) for i in splits])

        return [reaches(k) for k in range(most + 1)]

    def conjuncts(self, literals: Iterable[int]) -> set[int]:
        """The same conjunction, with those inside it taken apart."""
        found = set()
        waiting = list(literals)
        while waiting:
            literal = waiting.pop()
            if literal in self.gates:
                waiting += self.gates[literal]
            elif literal != TRUE:
                found.add(literal)
        return found
