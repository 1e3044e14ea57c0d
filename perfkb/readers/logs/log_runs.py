"""The logs of an import as one batch of runs, with the plan by which they were read."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from perfkb.errors import PerfkbError, at_place, some, unknown
from perfkb.readers import cutoffs
from perfkb.readers.collected import staged_batch
from perfkb.readers.logs import log_notes
from perfkb.readers.logs.endings import WORD_METRICS, Endings, Run
from perfkb.readers.logs.log_traces import LogTraces
from perfkb.readers.logs.metrics import Metric, parse_metrics
from perfkb.readers.logs.path_patterns import PathPattern
from perfkb.readers.logs.reports import CUT_OFF, Ending
from perfkb.readers.logs.run_names import RunNames, names_of_runs, type_of
from perfkb.readers.logs.scanning import Scan, Sought, first_given, scan
from perfkb.readers.logs.time_limits import (
    CLOCKS,
    Cutoffs,
    clock_of,
    cutoff_of,
    limit_of,
    limits_note,
)
from perfkb.readers.request import Request, Role
from perfkb.readers.tables.plan import LOGS, Plan
from perfkb.readers.traces import TracePattern
from perfkb.store.batch import Batch
from perfkb.store.records import OF_ONE_RUN, Field, Origin, Value
from perfkb.store.views import RUN_COLUMNS
from perfkb.store.workspace import Workspace

_FIGURES = ("time", *CLOCKS, "memory", "cost")
"""The measures that need no metric, each better when lower. A metric of that name replaces one."""
_DETAILS = (
    Field("result", "text", "source", detail=OF_ONE_RUN),
    Field("exit", "number", "source", detail=OF_ONE_RUN),
    Field("machine", "text", "source", detail=OF_ONE_RUN),
)
_TAKEN = {*RUN_COLUMNS, "cutoff", "measured_cutoff", *(field.name for field in _DETAILS)}
Columns = dict[Field, Sequence[Value]]


class LogReader:
    """Reads the files once, however often an import tries other meanings for them."""

    def __init__(self, patterns: Sequence[Path]) -> None:
        self._patterns = list(map(PathPattern, patterns))
        self._scan: Scan | None = None
        self.names = [*self._patterns[0].names, *CLOCKS]
        """The names to which --column can give a role."""

    def read(self, workspace: Workspace, request: Request, plan: Plan | None) -> tuple[Batch, Plan]:
        planned = plan.settings.get("cutoff") if plan else None
        given = Cutoffs(
            stated=(None if request.inherits_cutoff else request.cutoff) or planned,
            stored=request.cutoff if request.joining and request.inherits_cutoff else None,
        )
        if plan:
            request = plan.under(request)
        texts = [f"{label}={expression}" for label, expression in request.metrics.items()]
        metrics = parse_metrics(texts, _TAKEN.difference(WORD_METRICS))
        trace = TracePattern.parse(request.trace or "") if request.is_traced else None
        sought = Sought(metrics, trace, request.encoding, request.decimal)
        self._scan = self._scan or scan(self._patterns, sought)
        with at_place(some(pattern.text for pattern in self._patterns)):
            runs = _Runs(self._scan, sought, request, given)
            batch = runs.batch(workspace)
        batch.origins = [Origin(pattern.short, runs.digest) for pattern in self._patterns]
        return batch, runs.plan()


class _Runs:
    def __init__(self, found: Scan, sought: Sought, request: Request, given: Cutoffs) -> None:
        metrics = sought.metrics
        self._scan, self._metrics, self._request, self._given = found, metrics, request, given
        self._logs = logs = list(found.runs.values())
        _refuse_silence(found, metrics)
        texts = dict(zip(found.names, zip(*found.runs, strict=True), strict=True))
        self._names = names_of_runs(texts, [log.path for log in logs], request)
        self._clock = self._stated_clock() or clock_of(logs)
        self._cutoff = cutoff_of(logs, self._clock, given)
        runs = list(map(Run, self._names.algorithms.names, self._names.instances.names, logs))
        self._judge = Endings(runs, list(metrics), request.statuses)
        self._measures = self._all_measures()
        self._endings = self._timed(self._judge.all())
        self._traces = LogTraces(runs, self._endings, self._clock, sought.trace, request)
        self._traces.complete(self._measures)
        self.digest = hashlib.sha256(repr((*texts.values(), self._measures)).encode()).hexdigest()

    def batch(self, workspace: Workspace) -> Batch:
        names, endings = self._names, self._endings
        keys = [
            (*key, end.status, end.answer) for key, end in zip(names.keys, endings, strict=True)
        ]
        batch = _named(staged_batch(workspace, LOGS, keys, self._columns()), names, self._request)
        batch.unfinished = ("result", CUT_OFF)
        batch.notes = self._notes()
        self._traces.describe(batch)
        if any(limit_of(log, None) for log in self._logs):
            return replace(batch, cutoff=self._cutoff)
        request = replace(self._request, cutoff=self._cutoff)
        return cutoffs.settle(workspace, batch, request)

    def plan(self) -> Plan:
        """Return the plan, with what the logs have settled, so that later ones are read alike."""
        request = self._request
        columns = {name: role for name, role in request.columns.items() if name in self._scan.names}
        if self._clock:
            columns[self._clock] = Role("time")
        statuses = {"": "unknown"} if self._judge.expects_answers else {}
        settings = {
            "cutoff": self._given.stated,
            "encoding": request.encoding,
            "decimal": request.decimal,
            "trace": request.trace,
        }
        return Plan(
            LOGS,
            columns,
            statuses={**statuses, **request.statuses},
            measures=request.measures,
            settings={name: value for name, value in settings.items() if value},
            metrics=request.metrics,
        )

    def _stated_clock(self) -> str | None:
        roles = {name: self._request.columns.get(name) for name in CLOCKS}
        return next((name for name, role in roles.items() if role and role.kind == "time"), None)

    def _all_measures(self) -> dict[str, list[Value]]:
        logs, decimal = self._logs, self._request.decimal
        measures: dict[str, list[Value]] = {"time": []}
        for name in (*CLOCKS, "memory"):
            measures[name] = [
                first_given(getattr(log.figures, name), log.mip.number(name)) for log in logs
            ]
        measures["cost"] = [first_given(log.solver.cost, log.mip.primal) for log in logs]
        measures["bound"] = [log.mip.bound for log in logs]
        for name, metric in self._metrics.items():
            if name not in WORD_METRICS:
                measures[name] = [metric.number(log.matches.get(name), decimal) for log in logs]
        if not measures["time"]:
            measures["time"] = [
                first_given(self._clock and getattr(log.figures, self._clock), log.mip.time)
                for log in logs
            ]
        return measures

    def _timed(self, endings: Sequence[Ending]) -> list[Ending]:
        """A failure at the cutoff is a timeout, and success needs a time if others have one."""
        times = self._measures["time"]
        has_times = any(time is not None for time in times)
        timed = []
        for ending, time, log in zip(endings, times, self._logs, strict=True):
            is_failure = ending.status in ("crash", "unknown") and ending.result != CUT_OFF
            if is_failure and self._cutoff and float(time or 0) >= self._cutoff:
                ending = ending._replace(status="timeout")
            elif ending.status == "solved" and has_times and (time is None or float(time) < 0):
                ending = Ending("unknown", "no time" if log.is_watched else CUT_OFF)
            timed.append(ending)
        return timed

    def _columns(self) -> Columns:
        """A log that was cut off gives no figures, since its last ones are not the final ones."""
        is_whole = [ending.result != CUT_OFF for ending in self._endings]
        expected = {*self._metrics, "time"} if self._clock else self._metrics.keys()
        measures = {
            name: [value if whole else None for value, whole in zip(values, is_whole, strict=True)]
            for name, values in self._measures.items()
            if name in expected or any(value is not None for value in values)
        }
        for name in self._request.measures:
            if name not in measures:
                raise unknown("measure", name, measures)
        columns: Columns = {}
        for name in dict.fromkeys([*self._request.measures, *measures]):
            better = self._traces.better.get(name) or ("lower" if name in _FIGURES else None)
            columns[Field(name, "number", "measure", better)] = measures[name]
        columns |= self._traces.columns()
        result, *others = _DETAILS
        columns[result] = [ending.result for ending in self._endings]
        for field in others:
            values = [getattr(log.figures, field.name) for log in self._logs]
            if any(value is not None for value in values):
                columns[field] = values
        for name, values in self._names.columns.items():
            stored = f"source {name}" if name in (*_TAKEN, *self._measures) else name
            columns[Field(stored, type_of(values), "source")] = values
        return columns

    def _notes(self) -> list[str]:
        logs, endings = self._logs, self._endings
        notes = [*filter(None, [limits_note(logs)]), *log_notes.about_files(self._scan)]
        notes += log_notes.about_endings(logs, endings)
        for name in self._metrics:
            if name not in WORD_METRICS:
                notes += log_notes.about_metric(name, self._measures[name], logs, endings)
        notes += log_notes.about_twins(self._names.instances.names)
        return notes


def _named(batch: Batch, names: RunNames, request: Request) -> Batch:
    owners = {"algorithm": names.algorithms, "instance": names.instances}
    is_configured = bool(names.algorithms.attributes)
    return replace(
        batch,
        numbered=names.is_numbered,
        repeats=True,
        configured=is_configured,
        named_by_options=is_configured and not request.options,
        algorithm_attributes=list(names.algorithms.attributes),
        names={owner: list(dict.fromkeys(named.names)) for owner, named in owners.items()},
        name_parts={owner: named.parts for owner, named in owners.items() if named.parts},
    )


def _refuse_silence(found: Scan, metrics: Mapping[str, Metric]) -> None:
    logs = found.runs.values()
    if any(log.says_anything for log in logs):
        return
    sought = "a report of runlim, runsolver or GNU time, or a solver's answer"
    if metrics:
        sought += f", or a match for {some(metrics)}"
    advice = r"Say what to read, as in --metric 'time=Total time: ([\d.]+)'."
    raise PerfkbError(
        f"no log has {sought}: {some(log.path for log in logs)}",
        hint="\n".join([*log_notes.about_files(found), advice]),
    )
