"""The performances that a question reads: one per algorithm and instance, with gaps settled and the laws checked."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from perfkb.criteria.laws import Point, check_points
from perfkb.errors import PerfkbError, counted, some
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.means import steady_mean
from perfkb.questions.scope import Scope, restricted

READS = ("runs", "performances", "order", "quantifications")
"""What a question needs, each more than the last: raw runs; a criterion; its direction; a number for every run."""


class NothingLeft(PerfkbError):
    """`missing drop` has dropped all instances."""

    dropped = 0


class _Summary(NamedTuple):
    """The runs of one class."""

    number: int
    runs: int
    valued: int
    low: float | None
    high: float | None
    unmeasured: int


class Performances:
    """`table` is a subquery of algorithm, instance (ids), class and value. `members` are tables of the ids read.

    `sets` and `instances` narrow it to what the question names. With `gaps`, missing runs are no reason to refuse.
    `policy` stands in for the scope's. A question that is not `directed` does not care which way is better.
    """

    def __init__(
        self,
        scope: Scope,
        sets: Sequence[AlgorithmSet] = (),
        instances: Sequence[Named] = (),
        reads: str = "quantifications",
        gaps: bool = False,
        policy: str | None = None,
        directed: bool = True,
    ) -> None:
        self.scope, self._db = scope, scope.workspace
        if directed and reads != "performances":
            scope.require_direction()
        self.criterion = scope.criterion
        self.members = members_read(scope, sets, instances)
        self.context: dict[str, Any] = {**scope.context(), "criterion": self.criterion.criterion.name}
        if not scope.is_directed:
            self.context["criterion"] = f"{self.criterion.criterion.measure} (no direction)"
        if named := {each.label: each.names for each in sets if each.names != [each.label]}:
            self.context["sets"] = named
        self.table = f"({self.criterion.judged(scope.runs_of(self.members))})"
        if scope.dataset.repeated:
            self.table = self._db.stage(self.criterion.merged(self.table))
            self.context["repetitions"] = self.criterion.criterion.repetitions
        self._classes = summaries = self._settle_gaps(policy or scope.policy, gaps)
        self._check(summaries, adds_up=reads == "quantifications")
        if unmeasured := sum(summary.unmeasured for summary in summaries):
            measure = self.criterion.criterion.measure
            self.context["notes"] = [f"{counted(unmeasured, 'solved run')} without a {measure} counted as unsolved."]

    def chosen(self, owner: str) -> str:
        """A subquery of the instances or algorithms that are read, with all their columns."""
        return restricted(self.scope.dataset.table(owner), id=self.members[owner])

    def mean(self, column: str) -> str:
        """The aggregate for the mean of a quantification or score over the instances."""
        sizes = [
            size or 0
            for summary in self._classes
            if (quantification := self.criterion.quantifications[summary.number - 1])
            for value in (summary.low, summary.high)
            for size in (value, quantification.at(value), quantification.score_at(value))
        ]
        return steady_mean(column, self.context["instances"], sizes)

    def _count(self) -> int:
        self.context |= {f"{owner}s": self.scope.count(owner, ids) for owner, ids in self.members.items()}
        return int(self.context["instances"] * self.context["algorithms"])

    def _summaries(self) -> list[_Summary]:
        columns = "class, count(*), count(value), min(value), max(value), count(*) filter (unmeasured)"
        return [_Summary(*row) for row in self._db.rows(f"select {columns} from {self.table} group by 1 order by 1")]

    def _settle_gaps(self, policy: str | None, tolerated: bool) -> list[_Summary]:
        summaries = self._summaries()
        missing = self._count() - sum(summary.runs for summary in summaries)
        if not missing:
            return summaries
        if policy == "worst":
            self._fill(missing)
        elif policy == "drop":
            self._drop()
        elif tolerated:
            self.context["absent"] = missing
            return summaries
        else:
            raise PerfkbError(
                f"{counted(missing, 'run')} {'is' if missing == 1 else 'are'} missing: {self._gaps()}",
                hint="Add `missing worst` to count them as the worst class, or `missing drop` to keep only the "
                "instances that every algorithm ran.",
            )
        return self._summaries()

    def _fill(self, missing: int) -> None:
        worst = self.criterion.classes[-1]
        if worst.value:
            message = f"a missing run has no {worst.value.span.text}, which the worst class '{worst.name}' needs"
            raise PerfkbError(message, hint="Use `missing drop`.")
        self.table = f"""(
            select a.id as algorithm, i.id as instance, coalesce(class, {len(self.criterion.classes)}) as class, value,
                unmeasured
            from {self.chosen("algorithm")} a cross join {self.chosen("instance")} i
            left join {self.table} p on p.algorithm = a.id and p.instance = i.id)"""
        self.context["filled"] = missing

    def _drop(self) -> None:
        gaps, before = self._gaps(), self.context["instances"]
        self.members["instance"] = self._db.stage(
            f"select instance as id from {self.table} group by 1 having count(*) = {self.context['algorithms']}"
        )
        self.table = restricted(self.table, instance=self.members["instance"])
        if not self._count():
            error = NothingLeft(
                f"`missing drop` leaves no instance: {gaps}", hint="Choose fewer algorithms with `among`."
            )
            error.dropped = before
            raise error
        self.context["dropped"] = before - self.context["instances"]

    def _gaps(self) -> str:
        lacking = self._db.rows(
            f"""select id, name, {self.context["instances"]} - coalesce(n, 0) as absent from {self.chosen("algorithm")}
            left join (select algorithm as id, count(*) as n from {self.table} group by 1) using (id)
            where absent > 0 order by absent desc, name"""
        )
        texts = []
        for number, name, absent in lacking[:3]:
            ran = f"select instance from {self.table} where algorithm = {number}"
            first = self._db.value(f"select min(name) from {self.chosen('instance')} where id not in ({ran})")
            texts.append(f"'{name}' on '{first}'" + (f" and {absent - 1:,} more" if absent > 1 else ""))
        return "; ".join(texts) + (f"; and {counted(len(lacking) - 3, 'more algorithm')}" if len(lacking) > 3 else "")

    def _check(self, summaries: list[_Summary], adds_up: bool) -> None:
        name, points = self.criterion.criterion.name, []
        for summary in summaries:
            kind, quantification = (
                self.criterion.classes[summary.number - 1],
                self.criterion.quantifications[summary.number - 1],
            )
            here = f"class = {summary.number}"
            if kind.value and (
                summary.valued < summary.runs or not math.isfinite((summary.low or 0) + (summary.high or 0))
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
        check_points(self.criterion.criterion, points)

    def _suspects(self, here: str) -> list[float]:
        """Of a class's values, best first: the two ends, and the neighbours whose quantifications are out of order."""
        return self._db.column(
            f"""select value from (
                select value, {self.criterion.merit} as merit, {self.criterion.q} as q
                from (select distinct class, value from {self.table} where {here})
            )
            window best_first as (order by merit desc)
            qualify (lag(q) over best_first > q and q > lead(q) over best_first and isfinite(q)) is not true
            order by merit desc"""
        )

    def _unquantified(self, kind: str, summary: _Summary) -> PerfkbError:
        criterion = self.criterion.criterion
        ways = f"Give the class a `quantify` in {criterion.name}"
        if criterion.classes[summary.number - 1].quantify:
            word = "minimize" if criterion.classes[0].sign < 0 else "maximize"
            ways = f"Give them a value, as in `using {word}({criterion.measure}, penalty = NUMBER)`"
        return PerfkbError(
            f"{counted(summary.runs, 'run')} of the class '{kind}' cannot be added up, since {criterion.name} gives it "
            f"no quantification: {self._examples(f'class = {summary.number}')}",
            hint=f"{ways}, use a criterion such as `solved` or `par2`, or leave them out with `where` or `among`.",
        )

    def _examples(self, condition: str) -> str:
        dataset = self.scope.dataset
        rows = self._db.rows(
            f"""select a.name, i.name from (from {self.table} where {condition}) p
            join {dataset.table("algorithm")} a on a.id = p.algorithm
            join {dataset.table("instance")} i on i.id = p.instance
            order by all limit 4"""
        )
        return some([f"'{a}' on '{i}'" for a, i in rows[:3]]) + (", ..." if len(rows) > 3 else "")


def members_read(scope: Scope, sets: Sequence[AlgorithmSet], instances: Sequence[Named]) -> dict[str, str | None]:
    """Tables of the algorithms and instances that a question names, or else of those in scope."""
    named = {"algorithm": [member for each in sets for member in each.members], "instance": instances}
    return {o: scope.table_of(scope.ids(o, names)) if names else scope.members(o) for o, names in named.items()}
