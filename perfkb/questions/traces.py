"""Goes back in time along the traces: each run as it was at the cutoff."""

from functools import cached_property
from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError, counted, unknown
from perfkb.expressions.sql import Sql, literal
from perfkb.questions.optima import KNOWN_SOLUTIONS, number_attribute
from perfkb.store.records import OF_ONE_RUN
from perfkb.store.traces import TIME, Trace, traces_of

if TYPE_CHECKING:
    from perfkb.questions.judging import Judging

ROUNDING = 1e-10
"""A value within this share of a target reaches it. Solvers print about eleven digits."""
PUBLISHED_ROUNDING = 1e-6
"""The same for an attribute with a fraction, as from a `.solu` file. `gap` has it too."""
_DISBELIEVED = "status in ('wrong', 'unverified')"
_FAILED = f"({_DISBELIEVED} or status = 'crash')"
"""The solutions of such a run count nowhere along its trace."""


class Traces:
    """A dataset's traces. `limits` has the cutoff on each of their clocks."""

    def __init__(self, judging: "Judging") -> None:
        self._judging, self._dataset, self._db = judging, judging.dataset, judging.workspace
        self.columns = traces_of(self._dataset)
        self._fields = self._dataset.fields_of("run")
        self.notes: list[str] = []
        """What to know about the criterion's primal integrals, once it is compiled."""
        self._budget = budget = judging.budget
        limits = {t.clock: judging.cutoff if t.clock == TIME else budget for t in self.columns}
        self.limits = {clock: limit for clock, limit in limits.items() if limit}
        if budget and not self.limits.keys() - {TIME}:
            raise PerfkbError(f"the dataset '{self._dataset.name}' has no traces in evaluations")

    def of(self, measure: str | None = None) -> Trace:
        """Return the trace of a measure, or else the main one. The cutoff's clock goes first."""
        if not self.columns:
            raise PerfkbError(
                f"the runs of '{self._dataset.name}' have no traces",
                hint="Import or measure them with --trace.",
            )
        traces = [trace for trace in self.columns if measure in (None, trace.measure)]
        if not traces:
            raise unknown("traced measure", measure or "", [t.measure for t in self.columns])
        return min(traces, key=lambda trace: bool(self._budget) and trace.clock == TIME)

    @cached_property
    def runs(self) -> str:
        """A subquery of the judged runs as they were at the cutoff."""
        if not self.limits:
            return self._whole
        without_points = f"select * exclude ({', '.join(self.columns.values())})"
        return f"(from {self._db.stage(f'{without_points} from {self._rewound}')})"

    @property
    def _whole(self) -> str:
        return self._judging.verdicts.applied(self._dataset.table("run"))

    @property
    def _rewound(self) -> str:
        runs = self._whole
        for clock, limit in self.limits.items():
            runs = self._back_to(runs, clock, limit)
        return runs

    def _back_to(self, runs: str, clock: str, limit: float) -> str:
        """A run that went on is a timeout, of which only the traced measures are known."""
        traces = {t: column for t, column in self.columns.items() if t.clock == clock}
        then, end = literal(limit), self._fields[clock].column
        went_on = f"coalesce({end} > {then}, status = 'timeout' or {clock != TIME})"
        if clock == TIME and limit == self._dataset.cutoff:  # a timeout ends a moment later
            went_on += " and status = 'solved'"
        went_on += "".join(f" or {column}[-1].spent > {then}" for column in traces.values())

        changed = {"answer": "if(went_on, null, answer)"}
        for name, stored in self._fields.items():
            if stored.field.role == "measure" or stored.field.detail == OF_ONE_RUN:
                known = then if name == clock else "null"
                changed[stored.column] = f"if(went_on, {known}, {stored.column})"
        for trace, column in traces.items():
            measure = self._fields[trace.measure].column
            changed[measure] = f"coalesce({column}[-1].value, {changed[measure]})"
        main, points = next(iter(traces.items()))
        status = "'timeout'"
        if not main.states_status:
            status = f"if(len({points}) > 0, 'solved', 'timeout')"
        changed["status"] = f"if(went_on and not {_DISBELIEVED}, {status}, status)"

        earlier = ", ".join(
            f"list_filter({column}, lambda point: point.spent <= {then}) as {column}"
            for column in traces.values()
        )
        return f"""(
            select * exclude (went_on)
                replace ({", ".join(f"{sql} as {column}" for column, sql in changed.items())})
            from (select * replace ({earlier}), ({went_on}) is true as went_on from {runs}))"""

    def points(self, trace: Trace) -> str:
        """A subquery of each run's key and status, its `points` up to the cutoff, and its `ended`.

        A run without a trace has one point, at its end. Where the source does not say that a run
        ended, it is taken to have used all its time.
        """
        column, measure = self.columns[trace], self._fields[trace.measure].column
        limit = literal(self.limits.get(trace.clock))
        ends = [self._fields[trace.clock].column, limit, f"{column}[-1].spent"]
        if trace.clock == TIME:
            ends.insert(0, f"if(status = 'timeout' or {not trace.states_status}, {limit}, null)")
        return f"""(
            select algorithm, instance, repetition, status,
                least(coalesce({", ".join(ends)}), {limit}) as ended,
                case when {_FAILED} or {measure} is null or ended is null then []
                    else coalesce({column}, [{{spent: ended, value: {measure}}}]) end as points
            from {self._rewound})"""

    @property
    def cutoff(self) -> float | None:
        return self.horizon(self.of()) if self.columns else None

    def horizon(self, trace: Trace) -> float:
        """Return the cutoff on the trace's clock, or else the length of the longest run."""
        longest = f"select coalesce(max(ended), 0) from {self.points(trace)}"
        return float(self.limits.get(trace.clock) or self._db.value(longest))

    def best(self, trace: Trace, sign: int, known: str | None = None) -> str:
        """A subquery of each `instance` and its `best` value: the known one, unless a run beat it.

        All runs of the dataset count to their end, so that no clause moves the goal. `known` is SQL
        over a run.
        """
        measure = self._fields[trace.measure].column
        attribute = number_attribute(self._dataset, KNOWN_SOLUTIONS)
        given = f"max({sign} * {known})" if known else "null"
        return f"""(
            select instance, {sign} * greatest(found, coalesce(given, {sign} * attribute)) as best
            from (
                select instance, max({sign} * {measure}) filter (not {_FAILED}) as found,
                    {given} as given
                from {self._whole} group by 1
            ) join (
                select id as instance, {attribute} as attribute
                from {self._dataset.table("instance")}
            ) using (instance))"""

    def primal_integral(self, measure: str, known: str, sign: int) -> Sql:
        """Return a run's integral of the primal gap (Berthold 2013), up to the horizon.

        A proof that there is no solution closes the gap.
        """
        trace = self.of(measure)
        horizon = literal(self.horizon(trace))
        step = f"coalesce(points[place + 1].spent, {horizon}) - point.spent"
        areas = f"""list_transform(points,
            lambda point, place: {primal_gap("point.value", "best")} * ({step}))"""
        integral = f"""coalesce(
            points[1].spent + list_sum({areas}), if(status = 'solved', ended, null), {horizon})"""
        table = self._db.stage(
            f"""select algorithm as a, instance as i, repetition as r,
                least({integral}, {horizon}) as integral,
                best = 0 and points[-1].value != 0 as misses_zero
            from {self.points(trace)} join {self.best(trace, sign, known)} using (instance)"""
        )
        if count := self._db.value(f"select count(distinct i) from {table} where misses_zero"):
            self.notes = [
                f"On {counted(count, 'instance')} of the dataset the best value is 0, so all runs "
                "that miss it have the same primal integral. `ecdf` and `ert` tell them apart."
            ]
        same_run = "a = algorithm and i = instance and r = repetition"
        return Sql(f"(select integral from {table} where {same_run})", "number")


def primal_gap(value: str, best: str) -> str:
    """SQL for a number from 0, at the best value, to 1, which it also is where the signs differ."""
    relative = f"abs({value} - {best}) / greatest(abs({value}), abs({best}))"
    return f"if({value} = {best} or {relative} <= {ROUNDING}, 0, least({relative}, 1))"
