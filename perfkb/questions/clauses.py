"""The clauses that a question is asked under, and the arguments that name algorithms or instances."""

from typing import NamedTuple

from perfkb.errors import Span
from perfkb.expressions.tree import Node
from perfkb.store.records import Value

POLICIES = ("worst", "drop")


class Named(NamedTuple):
    """A name of data, and where the user wrote it."""

    name: str
    span: Span | None = None


class AlgorithmSet(NamedTuple):
    """One algorithm, or several that act as their virtual best. `label` is how the user wrote it."""

    members: tuple[Named, ...]
    label: str

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]


class Clauses(NamedTuple):
    """`group` holds the attributes and values to which `by` has narrowed the scope."""

    dataset: Named | None = None
    using: Node | None = None
    where: Node | None = None
    among: Node | AlgorithmSet | None = None
    cutoff: float | None = None
    missing: str | None = None
    group: tuple[tuple[Named, Value], ...] = ()
