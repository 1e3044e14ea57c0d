"""The clauses of a question, and the arguments that name algorithms or instances."""

import logging
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from perfkb.basis import Evaluations, StatedScope
from perfkb.errors import Span
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import Node, word
from perfkb.names import spell_value
from perfkb.store.records import Value

VIRTUAL_BEST = "virtual best"
POLICIES = ("worst", "drop", "estimate")
OWNERS = ("instance", "algorithm")
CLAUSE_OF = {"instance": "where", "algorithm": "among"}
_PROGRESS = logging.getLogger("perfkb.progress")

Key = tuple[Value, ...]
"""A group's value of each attribute of `by`."""


class Named(NamedTuple):
    """A name of data, and where the user wrote it. In `by`, also an expression in parentheses."""

    name: str
    span: Span | None = None


def as_attribute(node: Node) -> Named:
    return Named(word(node) or f"({node.span.text})", node.span)


class AlgorithmSet(NamedTuple):
    """One algorithm, or several that act as their virtual best.

    `label` is how the user wrote it.
    """

    members: tuple[Named, ...]
    label: str

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]


class Grouping(NamedTuple):
    """One attribute of `by`, and the name of its column."""

    attribute: Named
    label: str


def spell_group(by: Sequence[Grouping], key: Key) -> str:
    pairs = zip(by, key, strict=True)
    return ", ".join(f"{label} = {spell_value(value)}" for (_, label), value in pairs)


class Clauses(NamedTuple):
    """A question is asked for the groups with these `keys`, which are values of `by`.

    Without `by`, there is one group with an empty key. A question that is asked for one of several
    groups has that `group` as attributes with their values. A table's figure chooses its members
    `within` those that the table's clauses have chosen, however it judges their runs.

    `top` tells a question that only so many of its rows will be kept, with their ties.
    """

    datasets: tuple[Named, ...] = ()
    using: Node | None = None
    where: Node | None = None
    among: Node | AlgorithmSet | None = None
    cutoff: float | Evaluations | None = None
    missing: str | None = None
    by: tuple[Grouping, ...] = ()
    keys: tuple[Key, ...] = ((),)
    group: tuple[tuple[Named, Value], ...] = ()
    within: "Clauses | None" = None
    top: float | None = None

    @property
    def dataset(self) -> Named | None:
        """The first one that `from` names."""
        return self.datasets[0] if self.datasets else None

    @property
    def ungrouped(self) -> "Clauses":
        return self._replace(by=(), keys=((),), group=())

    def of_group(self, key: Key) -> "Clauses":
        own = zip((grouping.attribute for grouping in self.by), key, strict=True)
        return self._replace(by=(), keys=((),), group=(*self.group, *own))

    @property
    def identity(self) -> Hashable:
        """Equal for clauses that give the same selection."""
        among = self.among
        return (
            tuple(dataset.name for dataset in self.datasets),
            text_of(self.using),
            text_of(self.where),
            (among.label, *among.names) if isinstance(among, AlgorithmSet) else text_of(among),
            self.cutoff,
            self.missing,
            tuple(grouping.attribute.name for grouping in self.by),
            self.keys,
            tuple((attribute.name, value) for attribute, value in self.group),
            self.within and self.within.identity,
        )

    def stated(self) -> StatedScope:
        """Return the clauses as the user wrote them, which is how a model keeps them."""
        among = self.among
        return StatedScope(
            dataset=self.dataset.name if self.dataset else None,
            others=tuple(dataset.name for dataset in self.datasets[1:]),
            using=text_of(self.using),
            where=text_of(self.where),
            among=tuple(among.names) if isinstance(among, AlgorithmSet) else text_of(among),
            cutoff=self.cutoff,
            missing=self.missing,
            by=tuple((attribute.name, value) for attribute, value in self.group),
        )

    @classmethod
    def of(cls, stated: StatedScope) -> "Clauses":
        among: Node | AlgorithmSet | None
        if isinstance(stated.among, tuple):
            among = AlgorithmSet(tuple(map(Named, stated.among)), "the model's configurations")
        else:
            among = _parsed(stated.among)
        return cls(
            datasets=tuple(Named(name) for name in (stated.dataset, *stated.others) if name),
            using=_parsed(stated.using),
            where=_parsed(stated.where),
            among=among,
            cutoff=stated.cutoff,
            missing=stated.missing,
            group=tuple((Named(name), value) for name, value in stated.by),
        )


def text_of(node: Node | None) -> str | None:
    return node.span.text if node else None


def _parsed(text: str | None) -> Node | None:
    return None if text is None else parse_expression(text)


def announce(clauses: Clauses, group: int) -> None:
    """Show on the status line which group of `by` is being worked on."""
    if clauses.by and _PROGRESS.isEnabledFor(logging.DEBUG):
        label = spell_group(clauses.by, clauses.keys[group])
        _PROGRESS.debug("Group %d of %d: %s", group + 1, len(clauses.keys), label)
