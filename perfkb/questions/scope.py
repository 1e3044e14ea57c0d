"""Clauses resolved against the store: which dataset, criterion, instances and algorithms."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar

from perfkb.criteria.compiled import CompiledCriterion
from perfkb.criteria.definition import Criterion, apply, built_in
from perfkb.errors import PerfkbError, suggestion, unknown
from perfkb.expressions.parser import parse_expression, quoting_advice
from perfkb.expressions.sql import Sql, Translator, literal
from perfkb.expressions.tree import Name, Node, Scalar, walk
from perfkb.names import VERSIONS, natural, plain, spell_name, spell_number
from perfkb.questions.clauses import AlgorithmSet, Clauses, Named
from perfkb.questions.partitions import runs_of_group
from perfkb.questions.verdicts import Verdicts, verdicts_of
from perfkb.store.records import STATUSES, Dataset, Value
from perfkb.store.store import Store

T = TypeVar("T")
_CLAUSE = {"instance": "where", "algorithm": "among"}
_NOT_BY_RUN = "Leaving out runs would flatter their algorithms. Judge them with `cutoff` or `using`, or see: perfkb sql"


def criterion_texts(store: Store) -> dict[str, str]:
    """Stored criteria never hide a built-in one."""
    return store.definitions("criterion") | built_in()


class Scope:
    """Everything is resolved when first needed, so a question about models alone needs no dataset."""

    def __init__(self, store: Store, clauses: Clauses) -> None:
        self.store, self.workspace, self.clauses = store, store.workspace, clauses
        self.columns, self.members = cache(self._columns), cache(self._members)

    @cached_property
    def dataset(self) -> Dataset:
        name, span = self.clauses.dataset or (None, None)
        return self._for_all_groups(("dataset", name), lambda: self.store.dataset(name, span))

    def _for_all_groups(self, key: Hashable, make: Callable[[], T]) -> T:
        """What is the same for each group of `by` is worked out once."""
        return self.store.remembered(key, make) if self.clauses.group else make()

    @property
    def policy(self) -> str | None:
        return self.clauses.missing or self.dataset.missing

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
        using = self.clauses.using
        return self._for_all_groups((self.dataset.id, using and using.span.text, self.cutoff), self._compile)

    def _compile(self) -> CompiledCriterion:
        default = self.clauses.using or parse_expression(self.dataset.criterion or f"minimize({self._first_measure})")
        criterion = apply(default, criterion_texts(self.store))
        if self.clauses.cutoff is not None:
            self._check_cutoff(self.clauses.cutoff, criterion)
        return CompiledCriterion(criterion, self._judged_by(), self.cutoff, self.dataset.cutoff)

    def _judged_by(self) -> dict[str, Sql]:
        """A run's columns, then its instance's attributes, such as the best known cost."""
        run, table = self.columns("run"), self.dataset.table("instance")
        return run | {
            name: Sql(f"(select own.{each.column} from {table} own where own.id = instance)", each.field.type)
            for name, each in self.dataset.fields_of("instance").items()
            if name not in (*run, "time")
        }

    @property
    def cutoff(self) -> float | None:
        return self.clauses.cutoff or self.dataset.cutoff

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
            raise PerfkbError(f"{criterion.name} ignores the cutoff", hint="Use one that heeds it, such as par2.")
        if "time" not in self.columns("run"):
            raise PerfkbError(f"the dataset '{self.dataset.name}' has no times that a cutoff could apply to")
        runs = Scope(self.store, self.clauses._replace(group=())).runs
        if measured is None and self.workspace.value(f"select 1 from {runs()} where status = 'timeout' limit 1"):
            hint = "Import the file again with --cutoff."
            raise PerfkbError("the dataset has timeouts, but no record of their limit", hint=hint)

    def _columns(self, owner: str) -> dict[str, Sql]:
        """The columns of runs, instances or algorithms, by the names that users know."""

        def column(sql: str, kind: str, name: str, checked: bool = owner != "run") -> Sql:
            def values() -> list[Scalar]:
                return self.workspace.column(f"select distinct {sql} from {self.dataset.table(owner)} order by 1")

            return Sql(sql, kind, cache(values) if checked else None, natural=name in VERSIONS)

        fields = {name: column(f.column, f.field.type, name) for name, f in self.dataset.fields_of(owner).items()}
        if owner != "run":
            own = [name for name in ("name", owner) if name not in fields]  # an option may be called so
            return {**fields, **dict.fromkeys(own, column("name", "text", "name"))}
        return {**fields, "status": Sql("status", "text", lambda: STATUSES), "answer": Sql("answer", "text")}

    def _members(self, owner: str) -> str | None:
        """A table with the id of each instance or algorithm in scope; None if all are."""
        stated = self.clauses.where if owner == "instance" else self.clauses.among
        tests = [
            f"{self.columns(owner)[attribute.name].text} is not distinct from {literal(value)}"
            for attribute, value in self.clauses.group
            if self.owner_of(attribute) == owner
        ]
        if isinstance(stated, AlgorithmSet):
            tests.append(f"id in (from {self.table_of(self._find(owner, stated.members))})")
        elif stated is not None:
            tests.append(self._condition(owner, stated))
        if not tests:
            return None
        table = self.workspace.stage(f"select id from {self.dataset.table(owner)} where {' and '.join(tests)}")
        if not self.count(owner, table):
            span = None if isinstance(stated, AlgorithmSet | None) else stated.span
            raise PerfkbError(f"no {owner} of '{self.dataset.name}' meets this condition", span=span)
        return table

    def count(self, owner: str, ids: str | None) -> int:
        """How many instances or algorithms a table of ids holds; with None, the dataset."""
        select = f"select count(*) from {ids or self.dataset.table(owner)}"
        return int(self._for_all_groups(select, lambda: self.workspace.value(select)))

    def _condition(self, owner: str, node: Node) -> str:
        other = "algorithm" if owner == "instance" else "instance"
        for part in walk(node):
            if not isinstance(part, Name) or part.name in self.columns(owner):
                continue
            for kind, hint in ((other, f"Use `{_CLAUSE[other]}`."), ("run", _NOT_BY_RUN)):
                if part.name in self.columns(kind) and (kind, part.name) != ("run", "answer"):
                    message = f"'{part.name}' describes {kind}s, but `{_CLAUSE[owner]}` chooses {owner}s"
                    raise PerfkbError(message, span=part.span, hint=hint)
        return Translator(self.columns(owner), f"{owner} attribute").condition(node)

    def owner_of(self, attribute: Named) -> str:
        for owner in _CLAUSE:
            if attribute.name in self.columns(owner):
                return owner
        known = [name for owner in _CLAUSE for name in self.columns(owner)]
        raise unknown("attribute", attribute.name, known, attribute.span)

    def values_of(self, attribute: Named) -> list[Value]:
        """The values that an attribute or option takes in scope, in natural order, with None last."""
        owner = self.owner_of(attribute)
        values = self.workspace.column(
            f"select distinct {self.columns(owner)[attribute.name].text} from {self.chosen(owner)}"
        )
        present = sorted((v for v in values if v is not None), key=lambda v: natural(v) if isinstance(v, str) else v)
        return [*map(plain, present), *[None] * (None in values)]

    def chosen(self, owner: str) -> str:
        """A subquery of the instances or algorithms in scope, with all their columns."""
        return restricted(self.dataset.table(owner), id=self.members(owner))

    @property
    def verdicts(self) -> Verdicts:
        return verdicts_of(self.store, self.dataset)

    def runs(self) -> str:
        """A subquery of the runs in scope, with their answers judged."""
        return self.runs_of({owner: self.members(owner) for owner in _CLAUSE})

    def runs_of(self, members: Mapping[str, str | None]) -> str:
        """A subquery of the runs of these instances and algorithms, which are in scope."""
        table = self.dataset.table("run")
        for attribute, value in self.clauses.group[:1]:
            owner = self.owner_of(attribute)
            table = runs_of_group(self.store, self.dataset, owner, self.columns(owner)[attribute.name].text, value)
        return self.verdicts.applied(restricted(table, **members))

    def ids(self, owner: str, named: Sequence[Named]) -> list[int]:
        """The ids of instances or algorithms that the user named, which must be in scope."""
        ids = self._find(owner, named)
        inside = set(
            self.workspace.column(f"select id from {self.chosen(owner)} semi join {self.table_of(ids)} using (id)")
        )
        for each, number in zip(named, ids, strict=True):
            if number not in inside:
                raise PerfkbError(f"`{_CLAUSE[owner]}` leaves out the {owner} '{each.name}'", span=each.span)
        return ids

    def _find(self, owner: str, named: Sequence[Named]) -> list[int]:
        sought = self.workspace.stage_columns({"name": ("text", (each.name for each in named))})
        found = dict(
            self.workspace.rows(f"select name, id from {self.dataset.table(owner)} semi join {sought} using (name)")
        )
        for name, span in named:
            if name not in found:
                known = self.workspace.column(f"select name from {self.dataset.table(owner)} order by id")
                hint = (span and quoting_advice(span)) if span and span.text == name else ""
                raise PerfkbError(f"unknown {owner} '{name}'", span=span, hint=hint or suggestion(name, known))
        return [found[each.name] for each in named]

    def table_of(self, ids: Iterable[int]) -> str:
        return self.workspace.stage_columns({"id": ("integer", sorted(set(ids)))})

    def context(self) -> dict[str, Any]:
        """The dataset and the conditions, which every answer in this scope rests on."""
        context: dict[str, Any] = {"dataset": self.dataset.name, "cutoff": plain(self.cutoff)}
        for key, stated in (("where", self.clauses.where), ("among", self.clauses.among)):
            if stated is not None:
                text = stated.label if isinstance(stated, AlgorithmSet) else stated.span.text
                context[key] = " ".join(text.split())
        return context


def restricted(table: str, **members: str | None) -> str:
    """A subquery of the table's rows whose columns hold ids from the given tables."""
    tests = [f"{column} in (select id from {ids})" for column, ids in members.items() if ids]
    return f"(from {table} where {' and '.join(tests)})" if tests else f"(from {table})"
