"""Clauses resolved against the store: which dataset, criterion, instances and algorithms."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from perfkb.basis import Basis
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.criteria.definition import Criterion, apply, built_in
from perfkb.errors import PerfkbError, Span, suggestion
from perfkb.expressions.parser import parse_expression, quoting_advice
from perfkb.expressions.sql import Sql
from perfkb.expressions.tree import Node
from perfkb.names import plain, spell_name, spell_number
from perfkb.questions.clauses import CLAUSE_OF, AlgorithmSet, Clauses, Named
from perfkb.questions.columns import NamedColumns
from perfkb.questions.partition import OWNERS, Members, Partition, restricted
from perfkb.questions.splitting import Key, Split
from perfkb.questions.verdicts import Verdicts, verdicts_of
from perfkb.store.records import Dataset, Value
from perfkb.store.store import Store

T = TypeVar("T")
_MOST_VARIANTS = 16
"""With more different arguments than this, a question is worked out for one group at a time."""


def criterion_texts(store: Store) -> dict[str, str]:
    """Stored criteria never hide a built-in one."""
    return store.definitions("criterion") | built_in()


class Scope:
    """Everything is resolved when first needed, so a question about models alone needs no dataset.

    The scopes of the groups of `by` share one `whole` scope, in which that happens once for all.
    """

    def __init__(self, store: Store, clauses: Clauses) -> None:
        self.store, self.workspace, self.clauses = store, store.workspace, clauses
        self._splits: dict[tuple[str, ...], Split] = {}
        self.whole: Scope = whole_scope(store, clauses) if clauses.group else self

    @cached_property
    def dataset(self) -> Dataset:
        if self.whole is not self:
            return self.whole.dataset
        name, span = self.clauses.dataset or (None, None)
        return self.store.dataset(name, span)

    @property
    def policy(self) -> str | None:
        return self.clauses.missing or self.dataset.missing

    @property
    def cutoff(self) -> float | None:
        return self.clauses.cutoff or self.dataset.cutoff

    @property
    def is_directed(self) -> bool:
        """Whether anyone has said which way is better."""
        return bool(self.clauses.using or self.dataset.criterion)

    def require_direction(self) -> None:
        if not self.is_directed:
            measure = self._first_measure
            raise PerfkbError(
                f"nothing says whether a lower or a higher {measure} is better",
                hint=f"Add `using minimize({measure})` or `using maximize({measure})`, "
                "or import with --using.",
            )

    @cached_property
    def criterion(self) -> CompiledCriterion:
        """Without a direction, the first measure as it is."""
        if self.whole is not self:
            return self.whole.criterion
        default = self.dataset.criterion or f"minimize({self._first_measure})"
        using = self.clauses.using or parse_expression(default)
        criterion = apply(using, criterion_texts(self.store))
        if self.clauses.cutoff is not None:
            self._check_cutoff(self.clauses.cutoff, criterion)
        columns = self._columns.for_criteria()
        return CompiledCriterion(criterion, columns, self.cutoff, self.dataset.cutoff)

    @property
    def _first_measure(self) -> str:
        return spell_name(next(iter(self.dataset.fields_of("run", "measure")), "time"))

    def _check_cutoff(self, cutoff: float, criterion: Criterion) -> None:
        measured = self.dataset.cutoff
        if measured is not None and cutoff > measured:
            raise PerfkbError(
                f"the runs were cut off at {spell_number(measured)} s, "
                f"so nothing is known about {spell_number(cutoff)} s"
            )
        if not criterion.heeds_cutoff:
            raise PerfkbError(
                f"{criterion.name} ignores the cutoff", hint="Use one that heeds it, such as par2."
            )
        if "time" not in self.columns("run"):
            raise PerfkbError(
                f"the dataset '{self.dataset.name}' has no times that a cutoff could apply to"
            )
        if measured is not None:
            return
        if self.workspace.rows(f"from {self.runs()} where status = 'timeout' limit 1"):
            hint = "Import the file again with --cutoff."
            raise PerfkbError("the dataset has timeouts, but no record of their limit", hint=hint)

    @cached_property
    def _columns(self) -> NamedColumns:
        if self.whole is not self:
            return self.whole._columns
        return NamedColumns(self.workspace, self.dataset)

    def columns(self, owner: str) -> dict[str, Sql]:
        """The columns of runs, instances or algorithms, by the names that users know."""
        return self._columns.of[owner]

    def owner_of(self, attribute: Named) -> str:
        return self._columns.owner_of(attribute)

    @cached_property
    def members(self) -> Members:
        if self.whole is not self:
            return self._split.partition.members_of(self.group_id)
        return {owner: self._meeting_condition(owner) for owner in OWNERS}

    def _meeting_condition(self, owner: str) -> str | None:
        stated = self.clauses.where if owner == "instance" else self.clauses.among
        if stated is None:
            return None
        if isinstance(stated, AlgorithmSet):
            return self.table_of(self._find(owner, stated.members))
        condition = self._columns.condition(owner, stated)
        meeting = f"select id from {self.dataset.table(owner)} where {condition}"
        table = self.workspace.stage(meeting)
        if not self.workspace.rows(f"from {table} limit 1"):
            raise self._none_left(owner, stated.span)
        return table

    def _none_left(self, owner: str, span: Span | None = None) -> PerfkbError:
        return PerfkbError(f"no {owner} of '{self.dataset.name}' meets this condition", span=span)

    def groups_by(self, attributes: Sequence[Named]) -> list[Key]:
        """The combinations of values that they take in scope, in natural order, with None last."""
        split = self.whole._split_by([*self._group_attributes, *attributes])
        keys = split.keys_after(self._group_key)
        if not keys:
            raise self._none_left(self.owner_of(self._group_attributes[0]))
        return keys

    def values_of(self, attribute: Named) -> list[Value]:
        return [value for (value,) in self.groups_by([attribute])]

    @property
    def _group_attributes(self) -> list[Named]:
        return [attribute for attribute, _ in self.clauses.group]

    @property
    def _group_key(self) -> Key:
        return tuple(value for _, value in self.clauses.group)

    @cached_property
    def _split(self) -> Split:
        return self.whole._split_by(self._group_attributes)

    def _split_by(self, attributes: Sequence[Named]) -> Split:
        names = tuple(attribute.name for attribute in attributes)
        if names not in self._splits:
            self._splits[names] = Split(
                self.workspace, self.dataset, self._columns, self.members, attributes
            )
        return self._splits[names]

    @cached_property
    def group_id(self) -> int:
        if self._group_key not in self._split.group_ids:
            raise self._none_left(self.owner_of(self._group_attributes[0]))
        return self._split.group_ids[self._group_key]

    def for_all_groups(
        self, question: str, arguments: Hashable, make: Callable[[Partition], T]
    ) -> T:
        """What `make` works out for this group and all the others, whose scopes then share it."""
        partition, results = self._split.partition, self._split.results[question]
        if self.whole is self:
            return make(partition)
        if arguments not in results and len(results) == _MOST_VARIANTS:
            return make(partition.only(self.group_id))
        return results(arguments, lambda: make(partition))

    def chosen(self, owner: str) -> str:
        """A subquery of the instances or algorithms in scope, with all their columns."""
        return restricted(self.dataset.table(owner), id=self.members[owner])

    @property
    def verdicts(self) -> Verdicts:
        return verdicts_of(self.store, self.dataset)

    def runs(self) -> str:
        """A subquery of the runs in scope, with their answers judged."""
        return self.runs_of(self.members)

    def runs_of(self, members: Members) -> str:
        """A subquery of the runs of these instances and algorithms, which are in scope."""
        return self.verdicts.applied(restricted(self.dataset.table("run"), **members))

    def ids(self, owner: str, named: Sequence[Named]) -> list[int]:
        """The ids of instances or algorithms that the user named, which must be in scope."""
        ids = self._find(owner, named) if named else []
        members = self.members[owner] if ids else None
        if members:
            found = f"select id from {members} semi join {self.table_of(ids)} using (id)"
            inside = set(self.workspace.column(found))
            for (name, span), number in zip(named, ids, strict=True):
                if number not in inside:
                    message = f"`{CLAUSE_OF[owner]}` leaves out the {owner} '{name}'"
                    raise PerfkbError(message, span=span)
        return ids

    def _find(self, owner: str, named: Sequence[Named]) -> list[int]:
        table = self.dataset.table(owner)
        sought = self.workspace.stage_columns({"name": ("text", (each.name for each in named))})
        rows = self.workspace.rows(f"select name, id from {table} semi join {sought} using (name)")
        found = dict(rows)
        for name, span in named:
            if name not in found:
                known = self.workspace.column(f"select name from {table} order by id")
                advice = quoting_advice(span) if span and span.text == name else ""
                raise PerfkbError(
                    f"unknown {owner} '{name}'", span=span, hint=advice or suggestion(name, known)
                )
        return [found[each.name] for each in named]

    def table_of(self, ids: Iterable[int]) -> str:
        return self.workspace.stage_columns({"id": ("integer", sorted(set(ids)))})

    @cached_property
    def basis(self) -> Basis:
        """The dataset and the conditions, which every answer in this scope rests on."""
        if self.whole is not self:
            return self.whole.basis
        where, among = map(_spelled, (self.clauses.where, self.clauses.among))
        return Basis(self.dataset.name, cutoff=plain(self.cutoff), where=where, among=among)


def whole_scope(store: Store, clauses: Clauses) -> Scope:
    """The scope without its group, which is the same object for each group."""
    whole = clauses._replace(group=())
    label = clauses.among.label if isinstance(clauses.among, AlgorithmSet) else None
    return store.remembered(("scope", whole.stated(), label), lambda: Scope(store, whole))


def _spelled(condition: Node | AlgorithmSet | None) -> str | None:
    if condition is None:
        return None
    text = condition.label if isinstance(condition, AlgorithmSet) else condition.span.text
    return " ".join(text.split())
