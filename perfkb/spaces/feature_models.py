"""Builds a space from a feature model: a tree of binary options, with further constraints."""

from collections import Counter
from collections.abc import Sequence

from perfkb.errors import PerfkbError
from perfkb.names import spell_name
from perfkb.spaces.limits import refuse_oversized
from perfkb.spaces.space import Constraint, Group, Option, Space


class FeatureTree:
    """The parent None stands for a root that is always on and is no option."""

    def __init__(self) -> None:
        self.options: dict[str, Option] = {}
        self._listed = 0
        self._constraints: dict[str, Constraint] = {}
        self._mandatory: dict[str, str | None] = {}
        self._alternatives: list[tuple[str | None, tuple[str, ...]]] = []

    def add(self, name: str, option: Option) -> None:
        if name in self.options:
            raise PerfkbError(f"the option '{name}' is declared twice")
        self.options[name] = option
        if isinstance(option.values, tuple):
            self._listed += len(option.values)
        refuse_oversized("options", len(self.options))
        refuse_oversized("listed values", self._listed)

    def constrain(self, text: str, written: str = "") -> None:
        self._constraints.setdefault(text, Constraint(text, " ".join(written.split())))
        refuse_oversized("constraints", len(self._constraints))

    def imply(self, name: str | None, text: str) -> None:
        self.constrain(text if name is None else f"{spell_name(name)} -> {text}")

    def choose(self, parent: str | None, members: Sequence[str], least: int, most: int) -> None:
        """Where the parent is on, so many of the members are."""
        spelled = [spell_name(member) for member in members]
        total = " + ".join(spelled)
        if least == len(members) <= most:
            for member in members:
                self._mandatory[member] = parent
                self.imply(parent, spell_name(member))
        elif least == 1 and most >= len(members):
            self.imply(parent, " or ".join(spelled))
        elif least == most:
            self.imply(parent, f"{total} = {least}")
            if least == 1:
                self._alternatives.append((parent, tuple(members)))
        else:
            if least > 0:
                self.imply(parent, f"{total} >= {least}")
            if most < len(members):
                self.imply(parent, f"{total} <= {most}")

    def space(self) -> Space:
        groups = []
        taken: set[str] = set()
        groups_under = Counter(parent for parent, _ in self._alternatives)
        for parent, members in self._alternatives:
            if taken.isdisjoint(members):
                taken.update(members)
                name = parent if groups_under[parent] == 1 and parent != "root" else None
                groups.append(Group(name, members, None if self._is_always_on(parent) else parent))
        return Space(self.options, tuple(self._constraints.values()), tuple(groups))

    def _is_always_on(self, name: str | None) -> bool:
        while name is not None and name in self._mandatory:
            name = self._mandatory[name]
        return name is None
