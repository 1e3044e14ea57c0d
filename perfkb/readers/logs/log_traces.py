"""The traces in an import's logs, and the way in which their objective is optimised."""

from collections.abc import Sequence

from perfkb.errors import PerfkbError, counted, some
from perfkb.readers import traces
from perfkb.readers.logs.endings import Run
from perfkb.readers.logs.reports import CUT_OFF, Ending
from perfkb.readers.logs.time_limits import limit_of
from perfkb.readers.request import NO_TRACE, Request
from perfkb.store.batch import Batch
from perfkb.store.records import Attribute, Field, Value
from perfkb.store.traces import TIME, Point, Trace, as_text, best_so_far


class LogTraces:
    """A measure has one direction, so an instance that is optimised the other way is negated.

    `watched` is the watcher's clock by which the runs are judged, if there is one.
    """

    def __init__(
        self,
        runs: Sequence[Run],
        endings: Sequence[Ending],
        watched: str | None,
        pattern: traces.TracePattern | None,
        request: Request,
    ) -> None:
        self._runs, self._endings, self._watched, self._pattern = runs, endings, watched, pattern
        self._is_wanted = request.trace != NO_TRACE
        measure = pattern.measure if pattern else "cost"
        self._is_bare = not any(
            log.reports or log.matches or log.solver.word or log.mip.solver for *_, log in runs
        )
        clock = (pattern and pattern.clock) or TIME
        self._trace = Trace(measure, clock, states_status=not self._is_bare)
        senses = {run.instance: sense for run in runs if (sense := run.log.mip.better)}
        if pattern:
            senses = {}
        shown = "higher" if set(senses.values()) == {"higher"} else None
        self._better = request.better.get(measure) or shown or traces.direction(measure, {})
        self.better = {measure: self._better}
        self._negated = {name for name, sense in senses.items() if sense != self._better}
        for name in senses.keys() & request.negated.keys():
            if request.negated[name] != (name in self._negated) and not request.replace:
                raise PerfkbError(
                    f"'{name}' is optimised the other way here than in the dataset",
                    hint="Import all its logs at once, with --replace.",
                )
        self._negated |= {run.instance for run in runs if request.negated.get(run.instance)}
        self._points: list[list[Point]] = []

    def complete(self, measures: dict[str, list[Value]]) -> None:
        """Find the traces, and make the measures agree with their ends."""
        measure, clock, _ = self._trace
        for name in (measure, clock):
            measures.setdefault(name, [None] * len(self._runs))
        for at, run in enumerate(self._runs):
            points = self._printed(run, self._endings[at], measures[TIME][at])
            if run.instance in self._negated:
                points = [(spent, -value) for spent, value in points]
                for name in (measure, "bound"):
                    measures[name][at] = measures[name][at] and -float(measures[name][at] or 0)
            if not self._better and traces.goes_both_ways(points):
                raise traces.unknown_direction(measure)
            kept = best_so_far(points, self._better)
            self._points.append(kept)
            if points:
                measures[measure][at] = kept[-1][1]
                if measures[clock][at] is None:
                    measures[clock][at] = max(spent for spent, _ in points)
        if self._pattern and not any(self._points):
            raise PerfkbError(f"no log has a point of the trace '{measure}'")

    def _printed(self, run: Run, ending: Ending, end: Value) -> list[Point]:
        """Return a run's points. What it prints as it is stopped counts as found at its limit."""
        log = run.log
        if ending.result == CUT_OFF:
            return []
        points = [(cpu if self._watched == "cpu" else wall, v) for cpu, wall, v in log.points]
        if not points and not self._pattern:
            points = log.mip.points(None if end is None else float(end))
        limit = limit_of(log, self._watched)
        if limit and ending.status == "timeout" and self._trace.clock == TIME:
            return [(min(spent, limit), value) for spent, value in points]
        return points

    def columns(self) -> dict[Field, list[Value]]:
        if not (self._is_wanted and any(self._points)):
            return {}
        return {self._trace.field(self._better): list(map(as_text, self._points))}

    def describe(self, batch: Batch) -> None:
        if self._is_bare:
            batch.criterion = traces.default_criterion(self._trace.measure, self._better)
        if self._negated:
            marks = dict.fromkeys(self._negated, 1.0)
            field = Field(traces.NEGATED, "number", "attribute")
            batch.instance_attributes = [*batch.instance_attributes, Attribute(field, marks)]
            batch.notes.append(
                f"Negated the objective of {counted(len(marks), 'instance')}, "
                f"so that {self._better} is better everywhere: {some(sorted(marks))}."
            )
