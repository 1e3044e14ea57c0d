"""Reads each log once, and gathers what the files of one run say."""

import json
import logging
import os
import re
import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from perfkb.errors import MALFORMED, PerfkbError, at_place, counted, some
from perfkb.readers.archives import COMPRESSIONS, readable
from perfkb.readers.logs.gnu_time import GNU_TIME
from perfkb.readers.logs.job_messages import JOB
from perfkb.readers.logs.log_cache import LogCache
from perfkb.readers.logs.log_files import LogFile, files_for
from perfkb.readers.logs.log_text import blocks_of, program_lines, without_comments
from perfkb.readers.logs.metrics import Metric
from perfkb.readers.logs.mip_logs import MipLog
from perfkb.readers.logs.path_patterns import PathPattern
from perfkb.readers.logs.reports import Ending, Report, Watcher
from perfkb.readers.logs.runlim import RUNLIM
from perfkb.readers.logs.runsolver import RUNSOLVER, VARIABLES
from perfkb.readers.logs.solver_lines import SolverLines
from perfkb.readers.tables import hints
from perfkb.readers.traces import Stamped, TracePattern, stamped_points

WATCHERS = (RUNLIM, RUNSOLVER, VARIABLES, GNU_TIME, JOB)
"""Where several have watched one run, the figures of the first count."""
_PROGRESS = logging.getLogger("perfkb.progress")
_BAR_WIDTH = 24
_SECONDS_BETWEEN_BARS = 0.1
_NEXT_INSTANCE = re.compile(r"\n@01 (\S+).*")
"""SCIP's test scripts put many runs into one log, each after such a line with its model's path."""
_ONE_RUN = (
    "If they are two runs, add a name such as {repetition} to the pattern. "
    "If not, let it match only one of them."
)


class Sought(NamedTuple):
    """What the user wants of each log, and how the logs are written."""

    metrics: Mapping[str, Metric]
    trace: TracePattern | None = None
    encoding: str | None = None
    decimal: str | None = None


@dataclass
class Log:
    """What one file says, or all those of a run. `path` is the first that says anything.

    `reports` are by watcher, and `matches` by metric. `points` are the costs under timestamps, or
    else what the pattern of a trace has found. `is_damaged` says that a compressed file ends
    early, and `reported_twice` has the watchers of which one file has several reports.
    `instance` is the one that the log itself names.
    """

    path: str
    instance: str = ""
    reports: dict[str, Report] = field(default_factory=dict)
    solver: SolverLines = field(default_factory=SolverLines)
    mip: MipLog = field(default_factory=MipLog)
    points: list[Stamped] = field(default_factory=list)
    matches: dict[str, str] = field(default_factory=dict)
    ends_within_line: bool = False
    is_damaged: bool = False
    reported_twice: set[str] = field(default_factory=set)

    @property
    def says_anything(self) -> bool:
        return bool(
            self.reports or self.matches or self.solver.word or self.mip.solver or self.points
        )

    @property
    def is_watched(self) -> bool:
        return any(name != JOB.name for name in self.reports)

    @cached_property
    def figures(self) -> Report:
        """Each figure from the first watcher that has it, once all files have been added."""
        reports = [
            self.reports[watcher.name] for watcher in WATCHERS if watcher.name in self.reports
        ]
        return Report(*map(first_given, *reports)) if reports else Report()

    def to_json(self) -> str:
        plain = {"solver": vars(self.solver), "reported_twice": sorted(self.reported_twice)}
        return json.dumps(vars(self) | plain | {"mip": vars(self.mip)})

    @classmethod
    def from_json(cls, text: str) -> "Log":
        fields = json.loads(text)
        reports = {
            watcher: Report(is_whole, failure and Ending(*failure), *figures)
            for watcher, (is_whole, failure, *figures) in fields.pop("reports").items()
        }
        solver, twice = SolverLines(**fields.pop("solver")), set(fields.pop("reported_twice"))
        fields["mip"] = MipLog(**fields["mip"])
        return cls(reports=reports, solver=solver, reported_twice=twice, **fields)

    def add(self, other: "Log") -> None:
        """Take in another file of the same run."""
        both = f"{self.path} and {other.path} are one run by the pattern"
        for name in self.reports.keys() & other.reports.keys() - {JOB.name}:
            raise PerfkbError(f"{both}, but each has a report of {name}", hint=_ONE_RUN)
        for name in self.matches.keys() & other.matches.keys():
            if self.matches[name] != other.matches[name]:
                values = f"{self.matches[name]} in one and {other.matches[name]} in the other"
                hint = f"Narrow the metric's expression. {_ONE_RUN}"
                raise PerfkbError(f"{both}, but '{name}' is {values}", hint=hint)
        if not self.says_anything and other.says_anything:
            self.path = other.path
        for name, report in other.reports.items():
            if name not in self.reports or report.failure:
                self.reports[name] = report
        self.solver.add(other.solver)
        self.mip = max(self.mip, other.mip, key=lambda log: (len(log.found), len(log.incumbents)))
        self.points = self.points or other.points
        self.matches |= other.matches
        self.ends_within_line |= other.ends_within_line
        self.is_damaged |= other.is_damaged
        self.reported_twice |= other.reported_twice


class Scan(NamedTuple):
    """The `runs` by the values of the patterns' `names`.

    `strays` match no pattern, and `ambiguous` paths could be split into names in another way.
    """

    names: Sequence[str]
    runs: Mapping[tuple[str, ...], Log]
    strays: Sequence[str]
    ambiguous: Mapping[str, Mapping[str, str]]


def first_given(*values: Any) -> Any:
    for value in values:
        if value is not None:
            return value
    return None


def scan(patterns: Sequence[PathPattern], sought: Sought) -> Scan:
    names = patterns[0].names
    for pattern in patterns:
        if set(pattern.names) != set(names):
            message = f"{patterns[0].text} and {pattern.text} must have the same names in braces"
            raise PerfkbError(message)
    files: list[tuple[dict[str, str], list[Log]]] = []
    strays, ambiguous = [], {}
    unused = list(patterns)
    expressions = {name: metric.expression.pattern for name, metric in sought.metrics.items()}
    trace = sought.trace and (sought.trace.expression.pattern, sought.decimal)
    cache = LogCache(([pattern.text for pattern in patterns], expressions, sought.encoding, trace))
    for file in _with_progress(files_for(patterns)):
        for pattern in patterns:
            if (values := pattern.values_in(file.path)) is not None:
                break
        else:
            strays.append(_as_text(file.path))
            continue
        if pattern in unused:
            unused.remove(pattern)
        logs = _cached_logs(file, sought, cache)
        if pattern.is_ambiguous(file.path, values):
            ambiguous[logs[0].path] = values
        files.append((values, logs))
    if unused:
        there = f"Others there: {some(strays)}." if strays else ""
        raise PerfkbError("no file matches this pattern", place=unused[0].text, hint=there)
    cache.save()
    return Scan(*_runs_of(files, names), strays, ambiguous)


def _runs_of(
    files: Sequence[tuple[dict[str, str], list[Log]]], names: list[str]
) -> tuple[list[str], dict[tuple[str, ...], Log]]:
    """Return the names and the runs. A log names its instance where its path cannot."""
    in_path = [name for name in names if name == "instance"]
    in_path += [name for name in names if hints.says(name, hints.INSTANCE)]
    instance = in_path[0] if in_path else "instance"
    if not in_path and any(logs[0].instance for _, logs in files):
        names = [*names, instance]
    runs: dict[tuple[str, ...], Log] = {}
    for values, logs in files:
        for log in logs:
            if len(logs) > 1 or not in_path:
                values = values | {instance: log.instance or _model_name(log.path)}
            key = tuple(_as_text(values[name]) for name in names)
            if runs.setdefault(key, log) is not log:
                runs[key].add(log)
    return names, runs


def _model_name(path: str) -> str:
    file = PurePosixPath(path)
    return PurePosixPath(file.stem).stem if file.suffix in COMPRESSIONS else file.stem


def _cached_logs(file: LogFile, sought: Sought, cache: LogCache) -> list[Log]:
    version = file.version()  # before reading, so that a log which grows meanwhile is read again
    if text := cache.get(version):
        with suppress(*MALFORMED):
            logs = [Log.from_json(line) for line in text.split("\n")]
            cache.keep(version, text)
            return logs
    logs = read_logs(file, sought)
    cache.keep(version, "\n".join(log.to_json() for log in logs))
    return logs


def read_logs(file: LogFile, sought: Sought) -> list[Log]:
    """Return a log for each instance that the file names, or else one for the whole file."""
    path = _as_text(file.path)
    part = _Part(Log(path), sought)
    named: dict[str, _Part] = {}
    with at_place(path), readable(), file.open() as stream:
        try:
            for block in blocks_of(stream, file.path, sought.encoding):
                first, *others = _NEXT_INSTANCE.split("\n" + block)
                part.read(first[1:])
                for model, text in zip(others[::2], others[1::2], strict=True):
                    part.log.ends_within_line = False
                    name = _model_name(model)
                    part = named.setdefault(name, _Part(Log(path), sought) if named else part)
                    part.log.instance = name
                    part.read(text)
        except EOFError:
            part.log.is_damaged = True
    return [part.finish() for part in named.values() or [part]]


class _Part:
    """Reads the blocks of a file that belong to one run."""

    def __init__(self, log: Log, sought: Sought) -> None:
        self.log, self._sought = log, sought
        self._entries = defaultdict[Watcher, dict[str, str]](dict)

    def read(self, block: str) -> None:
        log, lines = self.log, program_lines(block)
        outline = without_comments(lines)
        for watcher in WATCHERS:
            for key, value in watcher.entries(outline):
                if key in watcher.once and key in self._entries[watcher]:
                    log.reported_twice.add(watcher.name)
                self._entries[watcher][key] = value
        log.solver.read(outline)
        log.mip.read(lines, outline)
        log.points += stamped_points(block, self._sought.trace, self._sought.decimal)
        for name, metric in self._sought.metrics.items():
            if (found := metric.last_in(block)) is not None:
                log.matches[name] = found
        log.ends_within_line = not block.endswith("\n")

    def finish(self) -> Log:
        log = self.log
        for watcher, entries in self._entries.items():
            if report := watcher.report(entries):
                log.reports[watcher.name] = report
        log.ends_within_line &= log.says_anything  # a proof or a marker file may end anyhow
        return log


def _as_text(name: str) -> str:
    """Return a file's name, which may hold any bytes, as text with one way to write an accent."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def _with_progress(files: Iterable[LogFile]) -> Iterable[LogFile]:
    _PROGRESS.info("Looking for logs")
    shown = 0.0
    for number, file in enumerate(files):
        if (now := time.monotonic()) - shown >= _SECONDS_BETWEEN_BARS:
            shown = now
            bar = ("#" * round(file.share * _BAR_WIDTH)).ljust(_BAR_WIDTH, ".")
            _PROGRESS.info(
                "Reading logs [%s] %d%%, %s", bar, 100 * file.share, counted(number, "file")
            )
        yield file
