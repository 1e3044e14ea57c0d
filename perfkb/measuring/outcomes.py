"""What an ended process means as a run: its status, its answer and its measures."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.measuring.credentials import without_credentials
from perfkb.measuring.process import Ended
from perfkb.readers.vocabulary import answer_of
from perfkb.store.records import Field, Value
from perfkb.store.views import RUN_COLUMNS

MEASURES = (
    Field("time", "number", "measure", "lower"),
    Field("cpu", "number", "measure", "lower"),
    Field("memory", "number", "measure", "lower"),
    Field("stdout_bytes", "number", "measure"),
)
DETAILS = (
    Field("exit", "number", "source"),
    *(Field(n, "text", "source") for n in ("machine", "processor", "output")),
)
_SEARCHED = 8 << 20
"""Bytes of each end of a stream in which metrics are sought."""
_SHOWN = 2000
"""Characters of each stream that are stored with a failed run."""
_WITH_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


class Outcome(NamedTuple):
    status: str
    answer: str | None
    values: dict[str, Value]


class Judge:
    """`metrics` are NAME=REGEX, and `exits` are CODE or CODE=ANSWER."""

    def __init__(
        self, metrics: Sequence[str], exits: Sequence[str | int], discard_stdout: bool
    ) -> None:
        self.metrics: dict[str, re.Pattern[str]] = {}
        self.exits: dict[int, str | None] = {}
        for flag, add, texts in (
            ("--metric", self._add_metric, metrics),
            ("--ok-exit", self._add_exit, exits),
        ):
            for text in texts:
                try:
                    add(str(text))
                except PerfkbError as error:
                    raise error.at(place=f"{flag} {text}") from None
        self._discarded = discard_stdout
        self.keep = _SEARCHED if metrics else 8 * _SHOWN
        self.fields = [
            *MEASURES,
            *(Field(name, "number", "measure") for name in self.metrics),
            *DETAILS,
        ]

    def __call__(self, ended: Ended) -> Outcome:
        status, answer = self._verdict(ended.exit)
        streams = [
            stream.decode(errors="replace").replace("\r\n", "\n")
            for stream in (ended.stdout, ended.stderr)
        ]
        values: dict[str, Value] = {
            "time": round(ended.time, 6),
            "cpu": round(ended.cpu, 6),
            "memory": ended.memory,
            "stdout_bytes": None if self._discarded else ended.written,
            **{name: _last_number(pattern, streams) for name, pattern in self.metrics.items()},
            "exit": ended.exit,
            "machine": ended.machine.host,
            "processor": ended.machine.processor,
        }
        explained = status != "solved" or any(values[name] is None for name in self.metrics)
        values["output"] = _excerpt(streams, ended.credentials) if explained else None
        return Outcome(status, answer, values)

    def _verdict(self, code: int | None) -> tuple[str, str | None]:
        if code is None:
            return "timeout", None
        if code in self.exits:
            answer = self.exits[code]
            return ("unknown", None) if answer == "unknown" else ("solved", answer)
        if code:
            return "crash", None
        # A solver that answers by its exit code ends with 0 when it gives up.
        return "unknown" if any(self.exits.values()) else "solved", None

    def _add_metric(self, text: str) -> None:
        name, _, source = text.partition("=")
        if not re.fullmatch(r"\w[\w.-]*", name) or not source:
            raise PerfkbError(
                "a metric is NAME=REGEX", hint=r"For example: --metric 'size=size: (\d+)'"
            )
        own = (field.name for field in (*MEASURES, *DETAILS))
        if name in (*RUN_COLUMNS, "cutoff", *self.metrics, *own):
            raise PerfkbError(
                f"a run already has a column called '{name}'", hint="Choose another name."
            )
        try:
            self.metrics[name] = re.compile(source, re.MULTILINE)
        except (re.error, OverflowError, RecursionError) as error:
            raise PerfkbError(f"this is no regular expression: {error}") from None
        if self.metrics[name].groups > 1:
            raise PerfkbError(
                "only the number may be in a group", hint="Write the other groups as (?:...)."
            )

    def _add_exit(self, text: str) -> None:
        found = re.fullmatch(r"([0-9]{1,3})(?:=(.+))?", text)
        if not found or int(found[1]) > 255:
            raise PerfkbError(
                "give a code from 0 to 255, or CODE=ANSWER", hint="For example: --ok-exit 10=sat"
            )
        if int(found[1]) in self.exits:
            raise PerfkbError("this code is given twice")
        self.exits[int(found[1])] = found[2] and answer_of(found[2])


def _excerpt(streams: Sequence[str], credentials: Sequence[str]) -> str:
    """The end of each stream. Credentials go before it is cut, which could leave half of one."""
    searched = _SHOWN * 8 + max(map(len, credentials), default=0)
    ends = (
        without_credentials(text.strip()[-searched:], credentials)[-_SHOWN:] for text in streams
    )
    return "\n".join(filter(None, ends)).replace("\0", "\ufffd")


def _last_number(pattern: re.Pattern[str], streams: Sequence[str]) -> float | None:
    """The last match in standard output, or else in standard error. Commas may part thousands."""
    matches = next(filter(None, map(pattern.findall, streams)), [""])
    found = matches[-1].strip()
    if _WITH_THOUSANDS.fullmatch(found):
        found = found.replace(",", "")
    try:
        number = float(found)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
