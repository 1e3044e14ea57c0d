"""Clauses resolved against the store: which dataset, criterion, instances and algorithms."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial
from typing import TypeVar

from perfkb.basis import Basis
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.criteria.definition import Criterion, apply, built_in
from perfkb.errors import PerfkbError, Span, some, suggestion
from perfkb.expressions.parser import parse_expression, quoting_advice
from perfkb.expressions.sql import Sql
from perfkb.expressions.tree import Node, conjunction
from perfkb.names import plain, spell_name, spell_number
from perfkb.questions.clauses import CLAUSE_OF, AlgorithmSet, Clauses, Named
from perfkb.questions.columns import NamedColumns
from perfkb.questions.directions import measure_signs
from perfkb.questions.facts import on_instance
from perfkb.questions.partition import OWNERS, Members, Partition, restricted
from perfkb.questions.several_datasets import Joined, joined
from perfkb.questions.splitting import Attribute, Key, Split
from perfkb.questions.verdicts import Verdicts, verdicts_of
from perfkb.store.dependents import criterion_called
from perfkb.store.memo import Memo
from perfkb.store.records import Dataset, Value
from perfkb.store.store import Store
from perfkb.store.workspace import DatabaseError

T = TypeVar("T")
_MOST_VARIANTS = 16
"""With more different arguments than this, a question is worked out for one group at a time."""


def criterion_texts(store: Store) -> dict[str, str]:
    """Stored criteria never hide a built-in one."""
    return store.definitions("criterion") | built_in()


class NoneMeets(PerfkbError):
    """`where` or `among` leaves no instance or no algorithm, which is the `owner`."""

    def __init__(self, owner: str, dataset: str, span: Span | None) -> None:
        super().__init__(f"no {owner} of '{dataset}' meets this condition", span=span)
        self.owner = owner


class Scope:
    """Everything is resolved when first needed, so a question about models alone needs no dataset.

    The scopes of the groups of `by` share the `ungrouped` one, in which that happens once for all.
    """

    def __init__(self, store: Store, clauses: Clauses) -> None:
        self.store, self.workspace, self.clauses = store, store.workspace, clauses
        self._splits: dict[tuple[str, ...], Split] = {}
        self._decided = Memo()
        self._group_attributes = [attribute for attribute, _ in clauses.group]
        self._group_key: Key = tuple(value for _, value in clauses.group)
        self.ungrouped: Scope = whole_scope(store, clauses) if clauses.group else self
        self.whole: Scope = self if clauses.group and self.sets_apart([]) else self.ungrouped
        """The scope whose runs are judged at once. Usually that is for all the groups."""
        self._repetition: Value = None
        for attribute, value in clauses.group if self.whole is self else ():
            if self.owner_of(attribute) == "run":
                self._repetition = value

    def sets_apart(self, further: Sequence[Named]) -> bool:
        """Whether each group, by these attributes too, must choose its runs and members itself."""
        ungrouped, attributes = self.ungrouped, [*self._group_attributes, *further]

        def decide() -> bool:
            if self.clauses.within and whole_scope(self.store, self.clauses.within).sets_apart(
                attributes
            ):
                return True
            owners = {self.owner_of(attribute) for attribute in attributes}
            dependent = {owner for owner, (parts, _) in ungrouped._conditions.items() if parts}
            if "instance" in dependent and "algorithm" in owners:
                return True
            return "run" in owners or "algorithm" in dependent

        return ungrouped._decided(tuple(attribute.name for attribute in attributes), decide)

    @cached_property
    def _joined(self) -> Joined:
        first, others = self.clauses.dataset, self.clauses.others
        if first and others:
            return joined(self.store, [first, *others])
        name, span = first or (None, None)
        return Joined(self.store.dataset(name, span))

    @property
    def dataset(self) -> Dataset:
        dataset = self.ungrouped._joined.dataset
        return dataset if self._repetition is None else dataset._replace(repeated=False)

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
        self._require_one_criterion()
        if not self.is_directed:
            measure = self._first_measure
            raise PerfkbError(
                f"nothing says whether a lower or a higher {measure} is better",
                hint=f"Add `using minimize({measure})` or `using maximize({measure})`, "
                "or import with --using.",
            )

    def _require_one_criterion(self) -> None:
        criteria = self.ungrouped._joined.criteria
        if len(criteria) > 1 and not self.clauses.using:
            raise PerfkbError(
                f"the datasets have different criteria: {some(criteria)}",
                hint=f"Choose one, as in `using {criteria[0]}`.",
            )

    @property
    def criterion(self) -> CompiledCriterion:
        """Without a direction, the first measure as it is."""
        return self.ungrouped._criterion

    @cached_property
    def _criterion(self) -> CompiledCriterion:
        self._require_one_criterion()
        default = self.dataset.criterion or f"minimize({self._first_measure})"
        using = self.clauses.using or parse_expression(default)
        criterion = apply(using, criterion_texts(self.store), measure_signs(self.dataset))
        if self.clauses.cutoff is not None:
            self._check_cutoff(self.clauses.cutoff, criterion)
        columns = self._columns.for_criteria()
        aggregated = partial(on_instance, self)
        return CompiledCriterion(criterion, columns, self.cutoff, self.dataset.cutoff, aggregated)

    @property
    def criterion_label(self) -> str:
        criterion = self.criterion.criterion
        return criterion.name if self.is_directed else f"{criterion.measure} (no direction)"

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
        return NamedColumns(self) if self.ungrouped is self else self.ungrouped._columns

    def columns(self, owner: str) -> dict[str, Sql]:
        """The columns of runs, instances or algorithms, by the names that users know."""
        return self._columns.of[owner]

    def owner_of(self, attribute: Named) -> str:
        return self._columns.owner_of(attribute)

    def attribute(self, attribute: Named) -> Attribute:
        """An attribute, a fact or an expression over those, as SQL."""
        if self.clauses.within:
            return whole_scope(self.store, self.clauses.within).attribute(attribute)
        owner = self.owner_of(attribute)
        if owner == "run":
            return Attribute(attribute.name, owner, "repetition")
        node = self._columns.expression(attribute)
        translator = self._columns.translator(owner, node, self, lambda: self.members)
        try:
            return Attribute(attribute.name, owner, translator.translate(node).text)
        except PerfkbError as error:
            error.span = attribute.span  # the expression was read again from its text
            raise

    @cached_property
    def members(self) -> Members:
        """Conditions on outcomes come last: first those of `among`, and then those of `where`."""
        if self.whole is not self:
            return self._split.partition.members_of(self.group_id)
        members = dict(self._before_outcomes)
        for owner in ("algorithm", "instance"):
            if dependent := self._conditions[owner][0]:
                members[owner] = self._meeting(owner, conjunction(*dependent), members)
        return members

    @cached_property
    def _conditions(self) -> dict[str, tuple[list[Node], list[Node]]]:
        """Of `where` and `among`: the parts that depend on outcomes, and the others."""
        conditions: dict[str, tuple[list[Node], list[Node]]] = {}
        for owner, stated in (("instance", self.clauses.where), ("algorithm", self.clauses.among)):
            if stated is None or isinstance(stated, AlgorithmSet):
                conditions[owner] = [], []
            else:
                dependent, others = self._columns.on_outcomes(owner, stated)
                conditions[owner] = dependent, others if dependent else [stated]
        return conditions

    @cached_property
    def _before_outcomes(self) -> Members:
        clauses = self.clauses
        members: dict[str, str | None] = dict.fromkeys(OWNERS)
        if clauses.within:
            table = clauses.within._replace(group=clauses.group)
            members = dict(shared_scope(self.store, table).members)
        elif self.ungrouped is not self:
            split = self.ungrouped._split_by(self._group_attributes)
            return split.partition.members_of(self._id_in(split))
        if isinstance(clauses.among, AlgorithmSet):
            listed = self.table_of(self._find("algorithm", clauses.among.members))
            members["algorithm"] = (
                restricted(listed, id=members["algorithm"]) if clauses.within else listed
            )
        for owner, (_, others) in self._conditions.items():
            if others:
                members[owner] = self._meeting(owner, conjunction(*others), members)
        return members

    def _meeting(self, owner: str, condition: Node, members: Members) -> str:
        """A table of those of the members that meet the condition."""
        test = self._columns.translator(owner, condition, self, lambda: members).condition(
            condition
        )
        candidates = restricted(self.dataset.table(owner), id=members[owner])
        try:
            table = self.workspace.stage(f"select id from {candidates} where {test}")
        except DatabaseError as error:  # such as for a pattern of `extract`
            raise PerfkbError(error.message, span=condition.span) from None
        if not self.workspace.rows(f"from {table} limit 1"):
            raise self._none_left(owner, condition.span)
        return table

    def _none_left(self, owner: str, span: Span | None = None) -> PerfkbError:
        return NoneMeets(owner, self.dataset.name, span)

    def groups_by(self, attributes: Sequence[Named]) -> list[Key]:
        """The combinations of values that they take in scope, in natural order, with None last."""
        every = [*self._group_attributes, *attributes]
        keys = self.ungrouped._split_by(every).keys_after(self._group_key)
        if not keys:
            raise self._none_left(self.owner_of(every[0]))
        return keys

    def values_of(self, attribute: Named) -> list[Value]:
        return [value for (value,) in self.groups_by([attribute])]

    @cached_property
    def _split(self) -> Split:
        return self.whole._split_by([] if self.whole is self else self._group_attributes)

    def _split_by(self, attributes: Sequence[Named]) -> Split:
        names = tuple(attribute.name for attribute in attributes)
        if names not in self._splits:
            is_apart = attributes and self.sets_apart(attributes)
            members = self._before_outcomes if is_apart else self.members
            resolved = [self.attribute(each) for each in attributes]
            self._splits[names] = Split(self.workspace, self.dataset, members, resolved)
        return self._splits[names]

    @cached_property
    def group_id(self) -> int:
        return 0 if self.whole is self else self._id_in(self._split)

    def _id_in(self, split: Split) -> int:
        if self._group_key not in split.group_ids:
            raise self._none_left(self.owner_of(self._group_attributes[0]))
        return split.group_ids[self._group_key]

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
        runs = restricted(self.dataset.table("run"), **members)
        if self._repetition is not None:
            runs = f"(from {runs} where repetition = {int(self._repetition)})"
        return self.verdicts.applied(runs)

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

    @property
    def basis(self) -> Basis:
        """The dataset and the conditions, which every answer in this scope rests on."""
        return self.ungrouped._basis

    @cached_property
    def _basis(self) -> Basis:
        where, among = map(_spelled, (self.clauses.where, self.clauses.among))
        basis = Basis(self.dataset.name, cutoff=plain(self.cutoff), where=where, among=among)
        default = self.dataset.criterion
        using = self.clauses.using or (parse_expression(default) if default else None)
        name = using and criterion_called(using)
        if name in built_in() and name in self.store.definitions("criterion"):
            basis = basis.noting(f"The built-in criterion {name} hides a stored one of that name.")
        return basis.noting(*self._joined.notes)


def shared_scope(store: Store, clauses: Clauses) -> Scope:
    """The same object for the same clauses, so that what it has resolved serves again."""
    scope = Scope(store, clauses)
    return (
        store.remembered(("scope", clauses.key), lambda: scope) if scope.whole is scope else scope
    )


def whole_scope(store: Store, clauses: Clauses) -> Scope:
    whole = clauses._replace(group=())
    return store.remembered(("scope", whole.key), lambda: Scope(store, whole))


def _spelled(condition: Node | AlgorithmSet | None) -> str | None:
    if condition is None:
        return None
    text = condition.label if isinstance(condition, AlgorithmSet) else condition.span.text
    return " ".join(text.split())
