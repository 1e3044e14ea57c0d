"""The classes that a question's runs fall in, and whether the criterion can judge them lawfully."""

import math
from typing import NamedTuple

from perfkb.criteria.laws import Point, check_points
from perfkb.errors import PerfkbError, counted, some
from perfkb.questions.scope import Scope


class Summary(NamedTuple):
    """The rows of one class."""

    number: int
    rows: int
    valued: int
    low: float | None
    high: float | None
    unmeasured: int


class Classes:
    """`table` has the columns of `CompiledCriterion.judged`."""

    def __init__(self, scope: Scope, table: str) -> None:
        self._scope, self._db, self._criterion, self._table = scope, scope.workspace, scope.criterion, table
        columns = "class, count(*), count(value), min(value), max(value), count(*) filter (unmeasured)"
        rows = self._db.rows(f"select {columns} from {table} group by 1 order by 1")
        self.summaries = [Summary(*row) for row in rows]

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
        """Refuses what breaks the laws; and for a question that `adds_up`, what has no quantification."""
        name, points = self._criterion.criterion.name, []
        for summary in self.summaries:
            kind, quantification = (
                self._criterion.classes[summary.number - 1],
                self._criterion.quantifications[summary.number - 1],
            )
            here = f"class = {summary.number}"
            if kind.value and (
                summary.valued < summary.rows or not math.isfinite((summary.low or 0) + (summary.high or 0))
            ):
                runs = self._examples(f"{here} and isfinite(value) is not true")
                hint = "Exclude such runs from the class with its `when`."
                raise PerfkbError(
                    f"{name} orders the class '{kind.name}' by a value that these runs lack: {runs}", hint=hint
                )
            if quantification is None:
                if adds_up:
                    raise self._unquantified(kind.name, summary)
            elif not kind.value or quantification.line:
                ends = sorted({summary.low, summary.high}, key=lambda value: -kind.sign * (value or 0))
                points += [Point(kind, value, quantification.at(value)) for value in ends]
            else:
                points += [Point(kind, value, quantification.at(value)) for value in self._suspects(here)]
        check_points(self._criterion.criterion, points)

    def _suspects(self, here: str) -> list[float]:
        """Of a class's values, best first: the two ends, and the neighbours whose quantifications are out of order."""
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
