"""Runs a question in SQL over the views of its selection."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.basis import Basis, changed
from perfkb.errors import PerfkbError
from perfkb.expressions.sql import identifier
from perfkb.questions.catalogue import Question
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.groups import Groups, of_group
from perfkb.questions.mean_ranks import with_disagreement, worth_checking
from perfkb.questions.named_members import Arguments, NamedMembers
from perfkb.questions.per_group import Nothing, PerGroup, mapped
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Reading, each_group
from perfkb.questions.query_views import PERFORMANCE_VIEWS, data_views, virtual_best
from perfkb.questions.selection import Selection
from perfkb.store.selects import check_select
from perfkb.store.workspace import DatabaseError, Result

GROUP_ID = "group_id"
_OF_ALL_ALGORITHMS = {*PERFORMANCE_VIEWS, "runs", "algorithms"}


class SqlQuestion:
    """A question in SQL, asked once for all groups. Their `$parameters` must be the same."""

    def __init__(
        self,
        question: Question,
        selection: Selection,
        arguments: PerGroup[Arguments],
        top: float | None,
    ) -> None:
        self._question, self._selection, self._top = question, selection, top
        self._select = selection.store.remembered(
            ("select", question.text), lambda: check_select(selection.workspace, question.text)
        )
        self._named = NamedMembers(question, selection, arguments)
        self._groups: Groups = selection.groups
        self._performances: PerformanceTable | None = None

    def answers(self) -> PerGroup[Answer]:
        """A question that reads only its parameters' views is judged on those algorithms alone."""
        question, selection = self._question, self._selection
        is_narrow = not self._select.tables & _OF_ALL_ALGORITHMS
        self._groups = self._named.groups(only_named=is_narrow)
        if question.reads == "runs":
            if selection.clauses.using:
                _ = selection.criterion  # which refuses one that does not exist
            bases = mapped(selection.clauses, self._basis_of_runs, selection.group_ids)
        else:
            reading = Reading(question.reads or "quantifications", question.gaps)
            found = each_group(
                selection, self._groups, reading, self._named.sets if is_narrow else {}
            )
            for performances in found.values():
                if not isinstance(performances, Nothing):
                    self._performances, self._groups = performances.whole, performances.whole.groups
            bases = mapped(selection.clauses, lambda performances: performances.basis, found)
            if not self._performances:
                return mapped(selection.clauses, partial(Answer, [], []), bases)
        results = self._all_at_once() if question.grouped else self._result
        checked = self._performances if question.checks_ranks else None
        ranks = worth_checking(checked) if checked else {}

        def answer(group: int, basis: Basis) -> Answer:
            found = _answer(question, *results(group), basis)
            return with_disagreement(found, ranks[group]) if ranks else found

        return mapped(selection.clauses, answer, selection.group_ids, bases)

    def _basis_of_runs(self, group: int) -> Basis:
        instances, algorithms = (sizes[group] for sizes in self._groups.sizes.values())
        return changed(self._selection.basis, instances=instances, algorithms=algorithms)

    def _all_at_once(self) -> Callable[[int], Result]:
        result = self._result(None)
        if result.columns[0] != GROUP_ID or len(result.columns) == 1:
            raise PerfkbError(
                f"the question {self._question.name} is grouped, "
                f"so its columns must follow one called {GROUP_ID}"
            )
        rows = defaultdict(list)
        for row in result.rows:
            rows[row[0]].append(row)
        return lambda group: Result(result.columns, rows[group])

    def _result(self, group: int | None) -> Result:
        """Run the query for all groups, or for one, whose views then lack `group_id`."""
        workspace, views = self._selection.workspace, self._views()
        if group is not None:
            views = {name: of_group(f"({view})", group) for name, view in views.items()}
        workspace.define_views(views)
        if self._performances:
            self._define_aggregates(self._performances)
        select = workspace.select if self._question.is_built_in else workspace.select_for_user
        try:
            return select(self._question.text, self._values())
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
            if name in self._select.functions:
                head = f"{name}({', '.join(parameters)})"
                self._selection.workspace.run(
                    f"create or replace temp macro {head} as {aggregate(*parameters)}"
                )

    def _views(self) -> dict[str, str]:
        """Return the views that the query names."""
        views = data_views(self._selection.judging, self._groups)
        wanted, performances = self._select.tables, self._performances
        if performances:
            views |= {
                name: view(performances)
                for name, view in PERFORMANCE_VIEWS.items()
                if name in wanted
            }
            views |= {
                name: virtual_best(performances, members)
                for name, members in self._named.algorithms.items()
            }
        return {name: select for name, select in views.items() if name.lower() in wanted}

    def _values(self) -> dict[str, object]:
        judging, given = self._selection.judging, self._named.first
        values = {name: as_parameter(given.get(name)) for name, *_ in self._question.parameters}
        if self._performances and "linear" not in values:
            quantifications = filter(None, judging.criterion.quantifications)
            values["linear"] = all(quantification.line for quantification in quantifications)
        values.setdefault("top", self._top)
        values |= {
            "cutoff": judging.cutoff,
            "measured_cutoff": judging.dataset.cutoff,
            "repeated": self._groups.has_repetitions,
            "narrowed": bool(self._groups.members),
        }
        return {name: values[name] for name in values.keys() & self._select.parameters}


def _answer(
    question: Question, columns: list[str], rows: Sequence[Sequence[Any]], basis: Basis
) -> Answer:
    """Return the rows without the columns of `omit` that hold only their usual value."""
    skipped = int(question.grouped)  # for the group's id
    omitted = {}
    for name, usual in question.omit.items():
        if name in columns:
            cells = list(map(itemgetter(columns.index(name)), rows))
            if cells.count(usual) == len(cells):
                omitted[name] = usual
    if len(omitted) == len(columns) - skipped:
        omitted = {}
    shown = [(at, name) for at, name in enumerate(columns) if at >= skipped and name not in omitted]
    records = [{name: row[at] for at, name in shown} for row in rows]
    return Answer([name for _, name in shown], records, basis, omitted=omitted)


def as_parameter(value: object) -> object:
    if isinstance(value, AlgorithmSet):
        return value.label
    return value.name if isinstance(value, Named) else value
