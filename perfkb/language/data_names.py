"""Where instances or algorithms are expected: a word names one, and a list or an answer several."""

from contextlib import suppress
from functools import cache

from perfkb.errors import PerfkbError
from perfkb.expressions.tree import Column, Items, Literal, Name, Node, Operation, unwrapped
from perfkb.language.context import Context
from perfkb.language.values import Value, label_of, named_by, names_in
from perfkb.names import HASH
from perfkb.names import named_by as known_name
from perfkb.questions.clauses import AlgorithmSet, Clauses, Named
from perfkb.questions.judging import judging_of
from perfkb.questions.per_group import PerGroup, mapped


def algorithms_of(
    context: Context, node: Node, clauses: Clauses, may_be_empty: bool = False
) -> PerGroup[AlgorithmSet]:
    label = label_of(node)

    @cache
    def known() -> set[str]:
        table = judging_of(context.store, clauses).dataset.table("algorithm")
        return set(context.store.workspace.column(f"select name from {table}"))

    def in_full(member: Named) -> Named:
        """Tables abbreviate a commit's hash, so any of its forms names it."""
        if not HASH.fullmatch(member.name):
            return member
        with suppress(PerfkbError):
            return member._replace(name=known_name("algorithm", member.name, known()))
        return member

    def as_set(members: tuple[Named, ...]) -> AlgorithmSet:
        if not members and not may_be_empty:
            raise PerfkbError("this names no algorithm", span=node.span)
        return AlgorithmSet(tuple(map(in_full, members)), label)

    return mapped(clauses, as_set, names_of(context, node, "algorithm", clauses))


def names_of(
    context: Context, node: Node, owner: str, clauses: Clauses
) -> PerGroup[tuple[Named, ...]]:
    """The instances or algorithms that the node spells, or that its value names, each once."""
    inner = unwrapped(node)
    if isinstance(inner, Items):
        listed = (names_of(context, item, owner, clauses) for item in inner.items)
        return mapped(clauses, _union, *listed)
    if _spells_name(context, inner, owner):
        return dict.fromkeys(clauses.keys, (named_by(inner),))

    @cache
    def as_named(names: tuple[str, ...]) -> tuple[Named, ...]:
        if isinstance(inner, Name) and inner.name in names and inner.name not in ("sbs", "vbs"):
            hint = f"For the {owner}, write '{inner.name}' in quotes."
            raise PerfkbError(f"this is both a question and an {owner}", span=node.span, hint=hint)
        return tuple(Named(name, node.span) for name in dict.fromkeys(names))

    def in_value(value: Value) -> tuple[Named, ...]:
        return as_named(tuple(names_in(value, owner, node.span)))

    return mapped(clauses, in_value, context.value(node, clauses))


def _union(*lists: tuple[Named, ...]) -> tuple[Named, ...]:
    return tuple({named.name: named for listed in lists for named in listed}.values())


def _spells_name(context: Context, node: Node, owner: str) -> bool:
    match node:
        case Name(name):
            return owner == "instance" or name not in context.catalogue
        case Column(subject=Name(name)):  # such as `glucose.simp`
            return name not in context.catalogue
    return isinstance(node, Literal | Operation)
