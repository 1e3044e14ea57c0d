"""The clauses of a question, and the arguments that name algorithms or instances."""

from collections.abc import Hashable
from typing import NamedTuple

from perfkb.basis import StatedScope
from perfkb.errors import Span
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import Node
from perfkb.store.records import Value

VIRTUAL_BEST = "virtual best"
POLICIES = ("worst", "drop")
CLAUSE_OF = {"instance": "where", "algorithm": "among"}


class Named(NamedTuple):
    """A name of data, and where the user wrote it. In `by`, also an expression in parentheses."""

    name: str
    span: Span | None = None


class AlgorithmSet(NamedTuple):
    """One algorithm, or several that act as their virtual best.

    `label` is how the user wrote it.
    """

    members: tuple[Named, ...]
    label: str

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]


class Clauses(NamedTuple):
    """`group` holds the attributes and values to which `by` has narrowed the scope.

    `others` are the datasets that follow the first in `from`. A table's figure chooses its members
    `within` those that the table's clauses have chosen, however it judges their runs.
    """

    dataset: Named | None = None
    using: Node | None = None
    where: Node | None = None
    among: Node | AlgorithmSet | None = None
    cutoff: float | None = None
    missing: str | None = None
    group: tuple[tuple[Named, Value], ...] = ()
    others: tuple[Named, ...] = ()
    within: "Clauses | None" = None

    @property
    def key(self) -> Hashable:
        """Equal for clauses that give the same scope."""
        among = self.among
        return (
            tuple(each.name for each in (self.dataset, *self.others) if each),
            _text(self.using),
            _text(self.where),
            (among.label, *among.names) if isinstance(among, AlgorithmSet) else _text(among),
            self.cutoff,
            self.missing,
            tuple((attribute.name, value) for attribute, value in self.group),
            self.within and self.within.key,
        )

    def stated(self) -> StatedScope:
        """As the user wrote them, which is how a model keeps them."""
        among = self.among
        return StatedScope(
            dataset=self.dataset.name if self.dataset else None,
            others=tuple(each.name for each in self.others),
            using=_text(self.using),
            where=_text(self.where),
            among=tuple(among.names) if isinstance(among, AlgorithmSet) else _text(among),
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
            dataset=Named(stated.dataset) if stated.dataset else None,
            others=tuple(map(Named, stated.others)),
            using=_parsed(stated.using),
            where=_parsed(stated.where),
            among=among,
            cutoff=stated.cutoff,
            missing=stated.missing,
            group=tuple((Named(name), value) for name, value in stated.by),
        )


class Figure(NamedTuple):
    """Of a `table`: some question's `column` under these clauses. `text` is how it was asked."""

    name: str
    column: Named
    clauses: Clauses
    text: str

    @classmethod
    def plain(cls, column: str, clauses: Clauses) -> "Figure":
        return cls(column, Named(column), clauses, column)


def _text(node: Node | None) -> str | None:
    return node.span.text if node else None


def _parsed(text: str | None) -> Node | None:
    return None if text is None else parse_expression(text)
