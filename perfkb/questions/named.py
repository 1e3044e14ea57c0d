"""Runs a named query over the views of its scope."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from perfkb.answers.answer import Answer
from perfkb.basis import Basis, changed
from perfkb.errors import PerfkbError
from perfkb.expressions.sql import identifier
from perfkb.questions.catalogue import Question
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.partition import Partition
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import NamedMembers, Performances
from perfkb.questions.query_views import PERFORMANCE_VIEWS, data_views, virtual_best
from perfkb.questions.scope import Scope
from perfkb.store.memo import Memo
from perfkb.store.selects import check_select
from perfkb.store.workspace import DatabaseError, Result

GROUP_ID = "group_id"
_OF_ALL_ALGORITHMS = {*PERFORMANCE_VIEWS, "runs", "algorithms"}


class _Source(NamedTuple):
    """What a query reads for all groups, with the `basis` of this group."""

    partition: Partition
    performances: PerformanceTable | None
    remembered: Memo
    basis: Basis


def run_named(question: Question, scope: Scope, arguments: Mapping[str, Any]) -> Answer:
    """A question that reads only its parameters' views is judged on those algorithms alone."""
    query = _Query(question, scope, arguments)
    read = [] if query.select.tables & _OF_ALL_ALGORITHMS else list(query.sets.values())
    instances = [value for value in arguments.values() if isinstance(value, Named)]
    given = tuple((name, _key(value)) for name, value in arguments.items())
    if question.reads == "runs":
        source = _runs(scope, NamedMembers(read, instances), question.name, given)
    else:
        asked = (question.name, given)
        own = Performances(scope, read, instances, question.reads, question.gaps, asked=asked)
        source = _Source(own.whole.partition, own.whole, own.whole.remembered, own.basis)
        if "algorithm" in source.partition.parts and not read:
            for each in query.sets.values():
                scope.ids("algorithm", each.members)  # refuses a group that lacks one of them

    def result() -> Result:
        return query.result(source.partition, source.performances)

    if not question.grouped:
        return _answer(question, *result(), source.basis)
    columns, rows = source.remembered("rows", lambda: _by_group(question, result()))
    return _answer(question, columns, rows[scope.group_id], source.basis)


def _answer(
    question: Question, columns: list[str], rows: Sequence[Sequence[Any]], basis: Basis
) -> Answer:
    """Without each column of `omit` in which every row has the usual value, unless that is all."""
    omitted = {}
    for name, usual in question.omit.items():
        if name in columns:
            cells = list(map(itemgetter(columns.index(name)), rows))
            if cells.count(usual) == len(cells):
                omitted[name] = usual
    if len(omitted) == len(columns):
        omitted = {}
    shown = [(at, name) for at, name in enumerate(columns) if name not in omitted]
    records = [{name: row[at] for at, name in shown} for row in rows]
    return Answer([name for _, name in shown], records, basis, omitted=omitted)


def _runs(scope: Scope, named: NamedMembers, question: str, arguments: Hashable) -> _Source:
    partition, remembered = scope.for_all_groups(
        question, arguments, lambda whole: (named.narrow(scope.whole, whole), Memo())
    )
    named.require_in(scope, partition)
    basis = changed(
        scope.basis,
        instances=partition.size("instance", scope.group_id),
        algorithms=partition.size("algorithm", scope.group_id),
    )
    return _Source(partition, None, remembered, basis)


class _Query:
    def __init__(self, question: Question, scope: Scope, arguments: Mapping[str, Any]) -> None:
        self._question, self._scope, self._arguments = question, scope, arguments
        self.sets = {
            name: value for name, value in arguments.items() if isinstance(value, AlgorithmSet)
        }
        self.select = scope.store.remembered(
            ("select", question.text), lambda: check_select(scope.workspace, question.text)
        )

    def result(self, partition: Partition, performances: PerformanceTable | None) -> Result:
        """For all groups if the query is grouped.

        Any other sees the rows of its own group, without their key.
        """
        workspace, views = self._scope.workspace, self._views(partition, performances)
        for name, select in views.items():
            if not self._question.grouped:
                own = f"{GROUP_ID} = {self._scope.group_id}"
                select = f"select * exclude ({GROUP_ID}) from ({select}) where {own}"
            workspace.run(f"create or replace temp view {identifier(name)} as {select}")
        if performances:
            self._define_aggregates(performances)
        try:
            return workspace.select(self._question.text, self._values(partition))
        except DatabaseError as error:
            message = f"the question {self._question.name} failed: {error.message}"
            raise PerfkbError(message) from None
        finally:
            for name in views:
                workspace.run(f"drop view if exists {identifier(name)}")

    def _define_aggregates(self, performances: PerformanceTable) -> None:
        macros: dict[str, tuple[Callable[..., str], list[str]]] = {
            "steady_sum": (performances.sum, ["x"]),
            "steady_mean": (performances.mean, ["x"]),
            "mean_score": (performances.mean_score, ["x", "y"]),
        }
        for name, (aggregate, parameters) in macros.items():
            if name in self.select.functions:
                head = f"{name}({', '.join(parameters)})"
                self._scope.workspace.run(
                    f"create or replace temp macro {head} as {aggregate(*parameters)}"
                )

    def _views(self, partition: Partition, performances: PerformanceTable | None) -> dict[str, str]:
        """Those that the query names."""
        whole, wanted = self._scope.whole, self.select.tables
        views = {
            name: select for name, select in data_views(whole, partition).items() if name in wanted
        }
        if performances:
            views |= {
                name: view(performances)
                for name, view in PERFORMANCE_VIEWS.items()
                if name in wanted
            }
            for name, each in self.sets.items():
                ids = whole.table_of(whole.ids("algorithm", each.members))
                if name.lower() in wanted:
                    views[name] = virtual_best(performances, ids)
        return views

    def _values(self, partition: Partition) -> dict[str, object]:
        scope = self._scope
        values = {
            each.name: _bound(self._arguments.get(each.name)) for each in self._question.parameters
        }
        if self._question.reads != "runs" and "linear" not in values:
            values["linear"] = all(each.line for each in scope.criterion.quantifications if each)
        return values | {
            "cutoff": scope.cutoff,
            "measured_cutoff": scope.dataset.cutoff,
            "repeated": scope.dataset.repeated,
            "narrowed": any(partition.members_of(scope.group_id).values()),
        }


def _by_group(
    question: Question, result: Result
) -> tuple[list[str], Mapping[int, list[list[Any]]]]:
    if result.columns[0] != GROUP_ID or len(result.columns) == 1:
        raise PerfkbError(
            f"the question {question.name} is grouped, "
            f"so its columns must follow one called {GROUP_ID}"
        )
    rows = defaultdict(list)
    for group, *row in result.rows:
        rows[group].append(row)
    return result.columns[1:], rows


def _bound(value: object) -> object:
    if isinstance(value, AlgorithmSet):
        return value.label
    return value.name if isinstance(value, Named) else value


def _key(value: object) -> Hashable:
    return (value.label, *value.names) if isinstance(value, AlgorithmSet) else _bound(value)
