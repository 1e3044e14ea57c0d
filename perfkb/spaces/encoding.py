"""A space as clauses, and a SAT solver over them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from perfkb.errors import PerfkbError
from perfkb.expressions.circuit import Circuit
from perfkb.expressions.cnf import Cnf
from perfkb.expressions.logic import truth
from perfkb.expressions.tree import Node
from perfkb.spaces.space import Space

MAX_CONFLICTS = 50_000
MAX_PROPAGATIONS = 20_000_000
_CONFLICTS_PER_CALL = 100
_MAX_NEEDED = 200
"""A conflict with more literals is not made minimal."""


class TooHard(PerfkbError):
    """The SAT solver reached its limit."""


def rule_literals(space: Space, circuit: Circuit) -> list[int]:
    """Return for each of the space's rules the literal that says it is kept."""
    try:
        return [-truth(circuit, rule.condition)[1] for rule in space.rules]
    except PerfkbError as error:
        raise error.at(place="in a condition") from None


class Encoding(Cnf):
    """The models of `clauses` are the valid configurations.

    `literal(option, value)` is true exactly when the option has the value. `all` and `any` combine
    literals, `variable()` is a fresh one, and `top` is the highest. `decode(model)` is a solver's
    model as a configuration. Unless `enforced`, the `rules` hold only where they are assumed.
    """

    def __init__(self, space: Space, enforced: bool = True) -> None:
        super().__init__(space.domains)
        self.space = space
        self.rules = rule_literals(space, self)
        if enforced:
            for literal in self.rules:
                self.add(literal)

    def condition(self, node: Node) -> int:
        """Return the literal for a further condition being true, not false or null."""
        return truth(self, self.space.resolve(node))[0]

    def require(self, node: Node) -> None:
        self.add(self.condition(node))


class Solver:
    """One incremental solver, which follows the encoding as it grows, and never hangs.

    Its calls share an allowance of conflicts, to which each adds a little. So easy calls are never
    too many, and hard ones soon are. No clock is read: the outcome is the same on every machine.
    """

    def __init__(self, encoding: Encoding) -> None:
        from pysat.solvers import Glucose4

        self.encoding = encoding
        self.sat = Glucose4()
        self._given = 0
        self._conflicts = 0
        self._limit = MAX_CONFLICTS

    def solve(self, assumptions: Sequence[int] = ()) -> bool:
        self._follow()
        allowed = min(MAX_CONFLICTS, max(0, self._limit - self._conflicts) + _CONFLICTS_PER_CALL)
        self._limit = self._conflicts + allowed
        self.sat.conf_budget(allowed)
        self.sat.prop_budget(MAX_PROPAGATIONS)
        # Otherwise python-sat takes over Ctrl-C, and turns it into an error of its own.
        outcome: bool | None = self.sat.solve_limited(assumptions, expect_interrupt=True)
        self._conflicts = self.sat.accum_stats()["conflicts"]
        if outcome is None:
            raise TooHard(
                "the constraints are too hard: "
                f"the SAT solver gave up after {self._conflicts:,} conflicts"
            )
        return outcome

    def implied(self, assumptions: Sequence[int]) -> set[int]:
        """Return what unit propagation derives from the assumptions, which must have a model."""
        self._follow()
        return set(self.sat.propagate(assumptions)[1])

    def model(self) -> list[int]:
        return list(self.sat.get_model())

    def core(self) -> list[int]:
        """Return assumptions of the last call that cannot hold together."""
        return self.sat.get_core() or []

    def prefer(self, required: Sequence[int], wishes: Iterable[int]) -> list[int]:
        """Return a model of the `required` literals. Of wishes in conflict, the last gives way."""
        implied = self.implied(required)
        rank = {wish: number for number, wish in enumerate(wishes) if -wish not in implied}
        while not self.solve([*required, *rank]):
            del rank[max((wish for wish in self.core() if wish in rank), key=rank.__getitem__)]
        return self.model()

    def conflict(self, literals: Sequence[int], given: Sequence[int] = ()) -> list[int]:
        """Return some of the literals that cannot hold together with the given ones.

        None of them can be spared, unless there are too many, or it is too hard, to find out.
        """
        needed: list[int] = []
        candidates = list(dict.fromkeys(literals))
        with suppress(TooHard):
            while candidates and len(needed) < _MAX_NEEDED:
                if self.solve([*given, *needed, *candidates[:-1]]):
                    needed.append(candidates.pop())
                else:
                    core = set(self.core())
                    candidates = [literal for literal in candidates[:-1] if literal in core]
        return [*candidates, *reversed(needed)]

    def _follow(self) -> None:
        clauses = self.encoding.clauses
        if self._given < len(clauses):
            self.sat.append_formula(clauses[self._given :])
            self._given = len(clauses)
