"""Checks configurations that leave options out, and works out those that the space decides."""

from collections.abc import Mapping, Sequence

from perfkb.expressions.domains import Value
from perfkb.spaces.encoding import Encoding, Solver
from perfkb.spaces.soundness import Reasons
from perfkb.spaces.space import Configuration, Space


class Completion:
    """`missing` are the options left out. `undecided` collects those that some configuration leaves open."""

    def __init__(self, space: Space, missing: Sequence[str]) -> None:
        self.space, self.missing, self.undecided = space, missing, set[str]()
        self._encoding = Encoding(space)
        self._solver = Solver(self._encoding)

    def complete(self, partial: Mapping[str, Value]) -> Configuration | None:
        """A valid configuration that has these values, if there is one."""
        encoding, given = self._encoding, self._literals(self._encoding, partial)
        if not self._solver.solve(given):
            return None
        found = encoding.decode(self._solver.model())
        while decided := [name for name in self.missing if name not in self.undecided]:
            same = encoding.all([encoding.literal(name, found[name]) for name in decided])
            if not self._solver.solve([*given, -same]):
                break
            other = encoding.decode(self._solver.model())
            self.undecided.update(name for name in decided if other[name] != found[name])
        return found | dict(partial)

    def broken(self, partial: Mapping[str, Value]) -> list[str]:
        """The rules that together leave these values no valid configuration."""
        reasons = Reasons(self.space)
        return reasons.against(self._literals(reasons.encoding, partial))

    @staticmethod
    def _literals(encoding: Encoding, partial: Mapping[str, Value]) -> list[int]:
        return [encoding.literal(name, value) for name, value in partial.items()]
