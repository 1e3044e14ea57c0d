"""The classes that a question's runs fall in, and whether the criterion can judge them lawfully."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from perfkb.criteria.laws import Point, check_points
from perfkb.errors import PerfkbError, counted, some
from perfkb.questions.scope import Scope
from perfkb.store.workspace import Workspace


class Summary(NamedTuple):
    """The rows of one class."""

    number: int
    rows: int
    valued: int
    low: float | None
    high: float | None
    unmeasured: int


def summaries_by_group(workspace: Workspace, table: str) -> defaultdict[int, list[Summary]]:
    columns = "class, count(*), count(value), min(value), max(value), count(*) filter (unmeasured)"
    summaries = defaultdict(list)
    for group, *row in workspace.rows(
        f"select group_id, {columns} from {table} group by 1, 2 order by 2"
    ):
        summaries[group].append(Summary(*row))
    return summaries


def combined(groups: Iterable[list[Summary]]) -> list[Summary]:
    """The summaries of all the groups' rows together."""
    by_class = defaultdict(list)
    for summaries in groups:
        for summary in summaries:
            by_class[summary.number].append(summary)
    totals = []
    for number, parts in sorted(by_class.items()):
        ends = [end for each in parts for end in (each.low, each.high) if end is not None]
        ends.sort(
            key=lambda end: (math.isnan(end), end)
        )  # as in DuckDB, NaN is greater than everything
        totals.append(
            Summary(
                number,
                rows=sum(each.rows for each in parts),
                valued=sum(each.valued for each in parts),
                low=ends[0] if ends else None,
                high=ends[-1] if ends else None,
                unmeasured=sum(each.unmeasured for each in parts),
            )
        )
    return totals


class Classes:
    """`table` has the columns of `CompiledCriterion.judged`, and the `summaries` are of its rows."""

    def __init__(self, scope: Scope, table: str, summaries: list[Summary]) -> None:
        self._scope, self._db, self._criterion = scope, scope.workspace, scope.criterion
        self._table, self.summaries = table, summaries

    def lowest_quantification(self) -> float:
        ends = [
            quantification.at(value)
            for summary in self.summaries
            if (quantification := self._criterion.quantifications[summary.number - 1])
            for value in (summary.low, summary.high)
        ]
        return min(end for end in ends if end is not None)

    def sizes(self) -> list[float]:
        """The ends of each class's values, quantifications and scores."""
        return [
            size or 0
            for summary in self.summaries
            if (quantification := self._criterion.quantifications[summary.number - 1])
            for value in (summary.low, summary.high)
            for size in (value, quantification.at(value), quantification.score_at(value))
        ]

    def check(self, adds_up: bool) -> None:
        """Refuses what breaks the laws; and for a question that `adds_up`, what has no
        quantification.
        """
        name, points = self._criterion.criterion.name, []
        for summary in self.summaries:
            kind = self._criterion.classes[summary.number - 1]
            quantification = self._criterion.quantifications[summary.number - 1]
            here = f"class = {summary.number}"
            is_finite = math.isfinite((summary.low or 0) + (summary.high or 0))
            if kind.value and (summary.valued < summary.rows or not is_finite):
                runs = self._examples(f"{here} and isfinite(value) is not true")
                raise PerfkbError(
                    f"{name} orders the class '{kind.name}' by a value that these runs lack: {runs}",
                    hint="Exclude such runs from the class with its `when`.",
                )
            if quantification is None:
                if adds_up:
                    raise self._unquantified(kind.name, summary)
            elif not kind.value or quantification.line:
                ends = sorted(
                    {summary.low, summary.high}, key=lambda value: -kind.sign * (value or 0)
                )
                points += [Point(kind, value, quantification.at(value)) for value in ends]
            else:
                points += [
                    Point(kind, value, quantification.at(value)) for value in self._suspects(here)
                ]
        check_points(self._criterion.criterion, points)

    def _suspects(self, here: str) -> list[float]:
        """Of a class's values, best first: the two ends, and the neighbours whose quantifications
        are out of order.
        """
        return self._db.column(
            f"""select value from (
                select value, {self._criterion.merit} as merit, {self._criterion.q} as q
                from (select distinct class, value from {self._table} where {here})
            )
            window best_first as (order by merit desc)
            qualify (lag(q) over best_first > q and q > lead(q) over best_first and isfinite(q)) is not true
            order by merit desc"""
        )

    def _unquantified(self, kind: str, summary: Summary) -> PerfkbError:
        criterion = self._criterion.criterion
        ways = f"Give the class a `quantify` in {criterion.name}"
        if criterion.classes[summary.number - 1].quantify:
            word = "minimize" if criterion.classes[0].sign < 0 else "maximize"
            ways = f"Give them a value, as in `using {word}({criterion.measure}, penalty = NUMBER)`"
        runs = self._db.value(f"select sum(runs) from {self._table} where class = {summary.number}")
        return PerfkbError(
            f"{counted(runs, 'run')} of the class '{kind}' cannot be added up, since {criterion.name} gives it "
            f"no quantification: {self._examples(f'class = {summary.number}')}",
            hint=f"{ways}, use a criterion such as `solved` or `par2`, or leave them out with `where` or `among`.",
        )

    def _examples(self, condition: str) -> str:
        dataset = self._scope.dataset
        rows = self._db.rows(
            f"""select distinct a.name, i.name from (from {self._table} where {condition}) p
            join {dataset.table("algorithm")} a on a.id = p.algorithm
            join {dataset.table("instance")} i on i.id = p.instance
            order by all limit 4"""
        )
        return some([f"'{a}' on '{i}'" for a, i in rows[:3]]) + (", ..." if len(rows) > 3 else "")
