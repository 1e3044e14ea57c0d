"""Clauses resolved against the store: which dataset, criterion, instances and algorithms."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar, cast

from perfkb.basis import Basis
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.criteria.definition import Criterion, apply, built_in
from perfkb.errors import PerfkbError, Span, suggestion, unknown
from perfkb.expressions.parser import parse_expression, quoting_advice
from perfkb.expressions.sql import Sql, Translator
from perfkb.expressions.tree import Name, Node, Scalar, walk
from perfkb.names import VERSIONS, natural, plain, spell_name, spell_number
from perfkb.questions.clauses import AlgorithmSet, Clauses, Named
from perfkb.questions.partition import OWNERS, Members, Partition, restricted
from perfkb.questions.verdicts import Verdicts, verdicts_of
from perfkb.store.records import STATUSES, Dataset, Value
from perfkb.store.store import Store

T = TypeVar("T")
_CLAUSE = {"instance": "where", "algorithm": "among"}
_NOT_BY_RUN = "Leaving out runs would flatter their algorithms. Judge them with `cutoff` or `using`, or see: perfkb sql"
_MOST_VARIANTS = 16
"""With more different arguments than this, a question is worked out for one group at a time."""


def criterion_texts(store: Store) -> dict[str, str]:
    """Stored criteria never hide a built-in one."""
    return store.definitions("criterion") | built_in()


class _Split(NamedTuple):
    """A partition by some attributes, each group's id by its values, and what was worked out for
    all groups.
    """

    partition: Partition
    group_ids: dict[tuple[Value, ...], int]
    results: defaultdict[str, dict[Hashable, Any]]


class Scope:
    """Everything is resolved when first needed, so a question about models alone needs no dataset.

    The scopes of the groups of `by` share one `whole` scope, in which that happens once for all.
    """

    def __init__(self, store: Store, clauses: Clauses) -> None:
        self.store, self.workspace, self.clauses = store, store.workspace, clauses
        self._columns: dict[str, dict[str, Sql]] = {}
        self._splits: dict[tuple[str, ...], _Split] = {}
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
                hint=f"Add `using minimize({measure})` or `using maximize({measure})`, or import with --using.",
            )

    @cached_property
    def criterion(self) -> CompiledCriterion:
        """Without a direction, the first measure as it is."""
        if self.whole is not self:
            return self.whole.criterion
        default = self.dataset.criterion or f"minimize({self._first_measure})"
        criterion = apply(
            self.clauses.using or parse_expression(default), criterion_texts(self.store)
        )
        if self.clauses.cutoff is not None:
            self._check_cutoff(self.clauses.cutoff, criterion)
        return CompiledCriterion(criterion, self._judged_by(), self.cutoff, self.dataset.cutoff)

    def _judged_by(self) -> dict[str, Sql]:
        """A run's columns, then its instance's attributes, such as the best known cost."""
        run, table = self.columns("run"), self.dataset.table("instance")
        return run | {
            name: Sql(
                f"(select own.{each.column} from {table} own where own.id = instance)",
                each.field.type,
            )
            for name, each in self.dataset.fields_of("instance").items()
            if name not in (*run, "time")
        }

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
        if measured is None and self.workspace.rows(
            f"from {self.runs()} where status = 'timeout' limit 1"
        ):
            hint = "Import the file again with --cutoff."
            raise PerfkbError("the dataset has timeouts, but no record of their limit", hint=hint)

    def columns(self, owner: str) -> dict[str, Sql]:
        """The columns of runs, instances or algorithms, by the names that users know."""
        known = self.whole._columns
        if owner not in known:
            known[owner] = self._run_columns() if owner == "run" else self._attributes(owner)
        return known[owner]

    def _run_columns(self) -> dict[str, Sql]:
        columns = {
            name: Sql(each.column, each.field.type, natural=name in VERSIONS)
            for name, each in self.dataset.fields_of("run").items()
        }
        return columns | {
            "status": Sql("status", "text", lambda: STATUSES),
            "answer": Sql("answer", "text"),
        }

    def _attributes(self, owner: str) -> dict[str, Sql]:
        def column(sql: str, kind: str, name: str) -> Sql:
            def values() -> list[Scalar]:
                return self.workspace.column(
                    f"select distinct {sql} from {self.dataset.table(owner)} order by 1"
                )

            return Sql(sql, kind, cache(values), natural=name in VERSIONS)

        fields = self.dataset.fields_of(owner)
        columns = {
            name: column(each.column, each.field.type, name) for name, each in fields.items()
        }
        own = [name for name in ("name", owner) if name not in fields]  # an option may be called so
        return columns | dict.fromkeys(own, column("name", "text", "name"))

    def owner_of(self, attribute: Named) -> str:
        for owner in OWNERS:
            if attribute.name in self.columns(owner):
                return owner
        known = [name for owner in OWNERS for name in self.columns(owner)]
        raise unknown("attribute", attribute.name, known, attribute.span)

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
        condition = self._condition(owner, stated)
        table = self.workspace.stage(
            f"select id from {self.dataset.table(owner)} where {condition}"
        )
        if not self.workspace.rows(f"from {table} limit 1"):
            raise self._none_left(owner, stated.span)
        return table

    def _none_left(self, owner: str, span: Span | None = None) -> PerfkbError:
        return PerfkbError(f"no {owner} of '{self.dataset.name}' meets this condition", span=span)

    def _condition(self, owner: str, node: Node) -> str:
        other = "algorithm" if owner == "instance" else "instance"
        for part in walk(node):
            if not isinstance(part, Name) or part.name in self.columns(owner):
                continue
            for kind, hint in ((other, f"Use `{_CLAUSE[other]}`."), ("run", _NOT_BY_RUN)):
                if part.name in self.columns(kind) and (kind, part.name) != ("run", "answer"):
                    message = (
                        f"'{part.name}' describes {kind}s, but `{_CLAUSE[owner]}` chooses {owner}s"
                    )
                    raise PerfkbError(message, span=part.span, hint=hint)
        return Translator(self.columns(owner), f"{owner} attribute").condition(node)

    def groups_by(self, attributes: Sequence[Named]) -> list[tuple[Value, ...]]:
        """The combinations of values that they take in scope, in natural order, with None last."""
        own = tuple(value for _, value in self.clauses.group)
        split = self.whole._split_by(
            [*(attribute for attribute, _ in self.clauses.group), *attributes]
        )
        found = [values[len(own) :] for values in split.group_ids if values[: len(own)] == own]
        if not found:
            raise self._none_left(self.owner_of(self.clauses.group[0][0]))
        return sorted(found, key=lambda values: [_in_order(value) for value in values])

    def values_of(self, attribute: Named) -> list[Value]:
        return [value for (value,) in self.groups_by([attribute])]

    @cached_property
    def _split(self) -> _Split:
        return self.whole._split_by([attribute for attribute, _ in self.clauses.group])

    def _split_by(self, attributes: Sequence[Named]) -> _Split:
        names = tuple(attribute.name for attribute in attributes)
        if names in self._splits:
            return self._splits[names]
        owners = [self.owner_of(attribute) for attribute in attributes]
        parts: dict[str, str] = {}
        values: dict[str, list[dict[str, Value]]] = {owner: [{}] for owner in OWNERS}
        for owner in dict.fromkeys(owners):
            own = [name for name, each in zip(names, owners, strict=True) if each == owner]
            parts[owner], values[owner] = self._parts(owner, own)
        counts = {owner: len(each) for owner, each in values.items()}
        partition = Partition(self.workspace, self.dataset, self.members, parts, counts)
        group_ids = {}
        for instance, of_instance in enumerate(values["instance"]):
            for algorithm, of_algorithm in enumerate(values["algorithm"]):
                key = tuple((of_instance | of_algorithm)[name] for name in names)
                group_ids[key] = partition.group_id({"instance": instance, "algorithm": algorithm})
        self._splits[names] = _Split(partition, group_ids, defaultdict(dict))
        return self._splits[names]

    def _parts(self, owner: str, names: list[str]) -> tuple[str, list[dict[str, Value]]]:
        """A table of each instance's or algorithm's part, and the attributes' values in each part."""
        columns = [self.columns(owner)[name].text for name in names]
        listed = ", ".join(f"{column} as v{number}" for number, column in enumerate(columns))
        part = f"(dense_rank() over (order by {', '.join(columns)}))::int - 1"
        table = self.workspace.stage(
            f"select id, {part} as part, {listed} from {self.chosen(owner)}"
        )
        rows = self.workspace.rows(f"select distinct * exclude (id) from {table} order by part")
        values: list[dict[str, Value]] = [
            dict(zip(names, map(plain, row), strict=True)) for _, *row in rows
        ]
        return f"(select id, part from {table})", values

    @cached_property
    def group_id(self) -> int:
        values = tuple(value for _, value in self.clauses.group)
        if values not in self._split.group_ids:
            raise self._none_left(self.owner_of(self.clauses.group[0][0]))
        return self._split.group_ids[values]

    def for_all_groups(
        self, question: str, arguments: Hashable, make: Callable[[Partition], T]
    ) -> T:
        """What `make` works out for this group and all the others, whose scopes then share it."""
        partition, results = self._split.partition, self._split.results[question]
        if self.whole is self:
            return make(partition)
        if arguments not in results:
            if len(results) == _MOST_VARIANTS:
                return make(partition.only(self.group_id))
            results[arguments] = make(partition)
        return cast(T, results[arguments])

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
        if ids and self.members[owner]:
            inside = (
                f"select id from {self.members[owner]} semi join {self.table_of(ids)} using (id)"
            )
            outside = set(ids) - set(self.workspace.column(inside))
            for each, number in zip(named, ids, strict=True):
                if number in outside:
                    raise PerfkbError(
                        f"`{_CLAUSE[owner]}` leaves out the {owner} '{each.name}'", span=each.span
                    )
        return ids

    def _find(self, owner: str, named: Sequence[Named]) -> list[int]:
        table = self.dataset.table(owner)
        sought = self.workspace.stage_columns({"name": ("text", (each.name for each in named))})
        found = dict(
            self.workspace.rows(f"select name, id from {table} semi join {sought} using (name)")
        )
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
    stated = clauses.stated(with_group=False)
    label = clauses.among.label if isinstance(clauses.among, AlgorithmSet) else None
    return store.remembered(
        ("scope", stated, label), lambda: Scope(store, clauses._replace(group=()))
    )


def _spelled(condition: Node | AlgorithmSet | None) -> str | None:
    if condition is None:
        return None
    return " ".join(
        (condition.label if isinstance(condition, AlgorithmSet) else condition.span.text).split()
    )


def _in_order(value: Value) -> tuple[bool, Any]:
    return value is None, natural(value) if isinstance(value, str) else value
