"""Checks configurations that may leave options out, and works out those that the space decides."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from perfkb.expressions.domains import Value
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.soundness import Reasons
from perfkb.spaces.space import Configuration, Space


class Completion:
    """`undecided` collects those of the `missing` options that some configuration leaves open."""

    def __init__(self, space: Space, missing: Sequence[str]) -> None:
        self._space = space
        self._missing = missing
        self.undecided: set[str] = set()

    @cached_property
    def _solver(self) -> Solver:
        return Solver(Encoding(self._space))

    def complete(self, partial: Configuration) -> Configuration | None:
        """Return a valid configuration that has these values, if there is one."""
        if not self._missing:
            return None if self._space.broken(partial) else partial
        solver = self._solver
        encoding = solver.encoding
        given = _literals(encoding, partial)
        if not solver.solve(given):
            return None
        found = encoding.decode(solver.model())
        while decided := [name for name in self._missing if name not in self.undecided]:
            same = encoding.all([encoding.literal(name, found[name]) for name in decided])
            if not solver.solve([*given, -same]):
                break
            other = encoding.decode(solver.model())
            self.undecided.update(name for name in decided if other[name] != found[name])
        return found | partial

    def broken(self, partial: Configuration) -> list[str]:
        """Return the rules that together leave these values no valid configuration."""
        evident = self._space.stray(partial) if self._missing else self._space.broken(partial)
        if evident:
            return [evident]
        reasons = Reasons(self._space)
        return reasons.against(_literals(reasons.encoding, partial))


def _literals(encoding: Encoding, partial: Mapping[str, Value]) -> list[int]:
    return [encoding.literal(name, value) for name, value in partial.items()]
