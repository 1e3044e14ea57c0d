"""What an ended process means as a run: its status, its answer and its measures."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, at_place
from perfkb.measuring.process import Ended
from perfkb.readers import vocabulary
from perfkb.readers.logs import solver_lines
from perfkb.readers.logs.log_text import program_lines
from perfkb.readers.logs.metrics import Metric, parse_metrics
from perfkb.readers.traces import EVALUATIONS, TracePattern, default_criterion, direction
from perfkb.store.records import Field, Value
from perfkb.store.traces import TIME, Trace, as_text, best_so_far
from perfkb.store.views import RUN_COLUMNS

MEASURES = (
    Field("time", "number", "measure", "lower"),
    Field("cpu", "number", "measure", "lower"),
    Field("memory", "number", "measure", "lower"),
    Field("stdout_bytes", "number", "measure"),
)
DETAILS = (
    Field("exit", "number", "source"),
    *(Field(name, "text", "source") for name in ("machine", "processor", "output")),
)
_SEARCHED = 8 << 20
"""Bytes of each end of a stream in which metrics are sought."""
_SHOWN = 2000
"""Characters of each stream that are kept of a failed run."""
_OPTIMAL = vocabulary.Outcome("solved", "optimal")
"""As an answer, the claim can be refuted by a run with a better `cost`."""
_TAKEN = (*RUN_COLUMNS, "cutoff", *(field.name for field in (*MEASURES, *DETAILS)))


class Outcome(NamedTuple):
    """A judged run. One that failed or lacks a metric has its `output` among the `values`."""

    status: str
    answer: str | None
    values: dict[str, Value]

    def without_output(self) -> "Outcome":
        return self._replace(values=self.values | {"output": None})


class Judge:
    """Turns ended processes into outcomes. `metrics` are NAME=REGEX, and `exits` CODE[=ANSWER].

    Without `exits` it `reads_answers`: a solver's `s` line, as in a log.
    """

    def __init__(
        self, metrics: Sequence[str], exits: Sequence[str | int], discard_stdout: bool
    ) -> None:
        self.metrics = parse_metrics(metrics, _TAKEN)
        self.exits: dict[int, str | None] = {}
        for text in exits:
            with at_place(f"--ok-exit {text}"):
                self._add_exit(str(text))
        self.reads_answers = not self.exits
        self._discarded = discard_stdout
        self.pattern: TracePattern | None = None
        self.criterion: str | None = None
        self._better: str | None = None
        self.keep = _SEARCHED if metrics else 8 * _SHOWN
        self.fields = [
            *MEASURES,
            *(Field(name, "number", "measure") for name in self.metrics),
            *DETAILS,
        ]

    def follow(self, text: str, stated: Mapping[str, str]) -> None:
        """Record the trace that `--trace` names. The criterion may have `stated` its direction."""
        self.pattern = pattern = TracePattern.parse(text)
        clocks = [EVALUATIONS] if pattern.clock == EVALUATIONS else []
        for name in {pattern.measure, *clocks} & {*_TAKEN, *self.metrics}:
            raise PerfkbError(f"a run already has a column called '{name}'", place="--trace")
        self._better = direction(pattern.measure, stated)
        if self._better is None:
            raise PerfkbError(
                f"nothing says whether a lower or a higher {pattern.measure} is better",
                hint=f"Add --using 'lowest({pattern.measure})' or 'highest({pattern.measure})'.",
            )
        self.criterion = default_criterion(pattern.measure, self._better)
        self.fields.append(Field(pattern.measure, "number", "measure", self._better))
        self.fields += [Field(name, "number", "measure") for name in clocks]
        self.fields.append(Trace(pattern.measure, pattern.clock or TIME).field(self._better))

    def _traced(self, pattern: TracePattern, ended: Ended) -> dict[str, Value]:
        """A line that is read after the program's end was printed by then."""
        points = [
            (spent if pattern.clock else round(min(printed, ended.time), 6), value)
            for printed, line in ended.traced
            for spent, value in pattern.points(line)
        ]
        if not (kept := best_so_far(points, self._better)):
            return {}
        spent = {EVALUATIONS: max(points)[0]} if pattern.clock == EVALUATIONS else {}
        return {pattern.measure: kept[-1][1], self.fields[-1].name: as_text(kept), **spent}

    def __call__(self, ended: Ended) -> Outcome:
        streams = [
            stream.decode(errors="replace").replace("\r\n", "\n")
            for stream in (ended.stdout, ended.stderr)
        ]
        status, answer = self._verdict(ended, streams[0])
        values: dict[str, Value] = {
            "time": round(ended.time, 6),
            "cpu": round(ended.cpu, 6),
            "memory": ended.memory,
            "stdout_bytes": None if self._discarded else ended.written,
            **{name: _last_number(metric, streams) for name, metric in self.metrics.items()},
            "exit": ended.exit,
            "machine": ended.machine.host,
            "processor": ended.machine.processor,
        }
        if self.pattern:
            values |= self._traced(self.pattern, ended)
        explained = status != "solved" or any(values[name] is None for name in self.metrics)
        values["output"] = _excerpt(streams) if explained else None
        return Outcome(status, answer, values)

    def _verdict(self, ended: Ended, stdout: str) -> tuple[str, str | None]:
        code = ended.exit
        if ended.is_memout:
            return "memout", None
        if code is None:
            return "timeout", None
        if self.reads_answers and (said := _answer_in(stdout)) and solver_lines.fits(code, said):
            return said
        if code in self.exits:
            answer = self.exits[code]
            return ("unknown", None) if answer == "unknown" else ("solved", answer)
        if code:
            return "crash", None
        # A solver that answers by its exit code ends with 0 when it gives up.
        return "unknown" if any(self.exits.values()) else "solved", None

    def _add_exit(self, text: str) -> None:
        found = re.fullmatch(r"([0-9]{1,3})(?:=(.+))?", text)
        if not found or int(found[1]) > 255:
            raise PerfkbError(
                "give a code from 0 to 255, or CODE=ANSWER", hint="For example: --ok-exit 10=sat"
            )
        if int(found[1]) in self.exits:
            raise PerfkbError("this code is given twice")
        self.exits[int(found[1])] = found[2] and vocabulary.answer_of(found[2])


def _answer_in(stdout: str) -> vocabulary.Outcome | None:
    """Only an `s` line counts, since any program may print a bare word such as `unknown`."""
    lines = solver_lines.SolverLines()
    lines.read(program_lines(stdout))
    word = lines.word if lines.words else None
    if word is None:
        return None
    if lines.is_contradictory:
        return solver_lines.UNKNOWN
    if solver_lines.is_optimum(word):
        return _OPTIMAL
    return solver_lines.meaning_of(word, lines.optimises)


def _last_number(metric: Metric, texts: Sequence[str]) -> float | None:
    """Return the last match in standard output, or else in standard error."""
    matches = (found for found in map(metric.last_in, texts) if found is not None)
    return metric.number(next(matches, None))


def _excerpt(streams: Sequence[str]) -> str:
    """Return the end of each stream."""
    ends = (text.strip()[-_SHOWN:] for text in streams)
    return "\n".join(filter(None, ends)).replace("\0", "\ufffd")
