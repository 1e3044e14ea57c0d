"""The public interface for readers: a reader gets a `File`, and gives `Results`.

A reader is a module with `recognises(file) -> bool` and `read(file) -> Results`. Another package
registers one in the entry point group `perfkb.readers`.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from numbers import Real
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, unknown
from perfkb.readers.collected import Repeated, are_finite, repetitions
from perfkb.readers.entries import typed_entries
from perfkb.readers.json_documents import load_json
from perfkb.readers.markup import require_document, start_of
from perfkb.readers.source import Source
from perfkb.readers.spool import Spool
from perfkb.store.records import STATUSES, Origin, Value
from perfkb.store.traces import Point, Trace, as_text, best_so_far

__all__ = ["File", "Results"]

Values = Mapping[str, Value]
_NOTHING: Values = MappingProxyType({})
_DIRECTIONS = ("lower", "higher", None)


class File:
    """A file or folder that the user has named. It is already unpacked.

    `source` and `request` are for the built-in readers, and may change.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.request = source.request

    @property
    def name(self) -> str:
        """The name that the user gave."""
        return self.source.name

    @property
    def path(self) -> Path:
        """The place of its content during the import, which may be a temporary file."""
        return self.source.file

    @cached_property
    def head(self) -> str:
        """The first 64 KiB, to recognise a format by its ASCII words. Empty for a folder."""
        return start_of(self.source.head).decode("latin-1")

    def text(self) -> str:
        require_document(self.source)
        return self.source.text()

    def json(self) -> Any:
        """Return the whole document, with floats for all numbers."""
        return load_json(self.source)

    def rows(self) -> list[Values]:
        """Return a table's rows by header. A column of numbers has floats; None is empty."""
        table = self.source.table
        return [entry.values for entry in typed_entries(table, table.header)]


class Subject(NamedTuple):
    """The algorithm of a run, as far as its reader names it."""

    algorithm: str | None
    attributes: Values


class Case(NamedTuple):
    """What a run was given: its instance, and all that the user can give another role."""

    instance: str | None
    parameters: Values
    qualifiers: Values
    options: Values
    attributes: Values


Run = tuple[int, int, str | list[str], str | None, Repeated]
"""The numbers of a run's subject and case, its status, its answer and its values."""


def _with_slashes(benchmark: str, parameters: Mapping[str, str]) -> str:
    pieces = [benchmark, *(f"{name}={value}" for name, value in parameters.items())]
    return "/".join(filter(None, pieces))


class Results:
    """The runs that a `tool` has recorded.

    `measures` has the names of the measures, the main one first, each with the way that is better:
    `lower`, `higher` or None. `cutoff` is the time limit in seconds, if the file states one.
    `spell` makes an instance's name of a benchmark and its parameters. Each of the `notes` is a
    sentence for the user. If runs have traces of the main measure, `clock` names the measure along
    which: `time`, or one that counts evaluations.
    """

    def __init__(
        self,
        tool: str,
        measures: Mapping[str, str | None],
        *,
        cutoff: float | None = None,
        spell: Callable[[str, Mapping[str, str]], str] = _with_slashes,
        clock: str | None = None,
    ) -> None:
        for name, better in measures.items():
            if better not in _DIRECTIONS:
                raise PerfkbError(f"'{name}' must be better 'lower', 'higher' or None")
        if cutoff is not None and not 0 < cutoff < math.inf:
            raise PerfkbError("the cutoff must be a number of seconds above 0")
        if clock is not None and clock not in list(measures)[1:]:
            raise PerfkbError("the clock must be one of the measures, and not the main one")
        self.tool = tool
        self.trace = Trace(next(iter(measures)), clock, states_status=False) if clock else None
        self.measures = dict(measures)
        self.cutoff = cutoff
        self.spell = spell
        self.notes: list[str] = []
        self.origins: list[Origin] = []
        self.subjects: list[Subject] = []
        self.cases: list[Case] = []
        self.runs = Spool[Run]()
        self._numbers: dict[Hashable, int] = {}
        """The place of each subject and case, which is kept once however many runs it has."""
        self._parts: dict[Hashable, Values] = {}

    def add(
        self,
        status: str | list[str],
        values: Repeated | list[Values],
        *,
        algorithm: str | None = None,
        instance: str | None = None,
        answer: str | None = None,
        parameters: Values = _NOTHING,
        qualifiers: Values = _NOTHING,
        options: Values = _NOTHING,
        instance_attributes: Values = _NOTHING,
        algorithm_attributes: Values = _NOTHING,
        trace: Iterable[Point] = (),
    ) -> None:
        """Add a run. Those with the same algorithm and instance are repetitions.

        `values` has its measures, and whatever else is worth keeping. A list of them adds a run for
        each. So do lists in place of single values, with or without a list of statuses, which is
        much faster.

        Without an `algorithm`, the `options` name one, or else the file is one build. `parameters`
        join the instance's name, and `qualifiers` do so where they tell two instances apart. Those
        called `machine`, `host` or `environment` join the algorithm's name instead. A `trace` has
        pairs of the clock and the main measure, which then is the best of them.
        """
        for word in set(status) if isinstance(status, list) else [status]:
            if word not in STATUSES:
                raise unknown("status", str(word), STATUSES)
        if values == []:
            return
        subject = self._number(Subject, self.subjects, algorithm, algorithm_attributes)
        case = self._number(
            Case, self.cases, instance, parameters, qualifiers, options, instance_attributes
        )
        traced = self._traced(trace) if trace != () else {}
        for given in values if isinstance(values, list) else [values]:
            checked = {**_checked_run(given, status), **traced}
            run = (subject, case, status[:], _name("answer", answer), checked)
            self.runs.append(run, repetitions(checked))

    def _traced(self, points: Iterable[Point]) -> Values:
        finite = sorted((float(s), float(v)) for s, v in points if math.isfinite(s + v))
        if not finite:
            return _NOTHING
        if self.trace is None or finite[0][0] < 0:
            raise PerfkbError("a trace needs Results with a clock, which cannot be negative")
        better = self.measures[self.trace.measure]
        kept = best_so_far(finite, better)
        return {self.trace.measure: kept[-1][1], self.trace.field(better).name: as_text(kept)}

    def _number(self, kind: type, known: list[Any], name: str | None, *parts: Values) -> int:
        """Return the place of a subject or case among the `known`, where it is added if new."""
        shared = [self._shared(part) if part else _NOTHING for part in parts]
        number = self._numbers.setdefault((name, *map(id, shared)), len(known))
        if number == len(known):
            known.append(kind(_name("instance" if kind is Case else "algorithm", name), *shared))
        return number

    def _shared(self, part: Values) -> Values:
        """Return the one checked copy of these values."""
        key = tuple(part.items())
        if key not in self._parts:
            self._parts[key] = {name: _checked(name, value) for name, value in key}
        return self._parts[key]


def _name(kind: str, name: object) -> str | None:
    if name is None or (isinstance(name, str) and name.strip()):
        return name
    raise PerfkbError(f"an {kind} must be a text that is not empty, not {name!r}")


def _checked_run(values: Repeated, status: str | list[str]) -> Repeated:
    checked: dict[str, Any] = {}
    lengths = {len(status)} if isinstance(status, list) else set()
    for name, value in values.items():
        if not isinstance(value, list):
            checked[name] = _checked(name, value)
            continue
        lengths.add(len(value))
        checked[name] = value[:] if are_finite(value) else [_checked(name, v) for v in value]
    if lengths - {repetitions(checked)} or 0 in lengths:
        raise PerfkbError("the lists of a run must have one value for each repetition")
    times = checked.get("time")
    for time in times if isinstance(times, list) else [times]:
        if type(time) is float and time < 0:
            raise PerfkbError("a time cannot be negative")
    return checked


def _checked(name: str, value: object) -> Value:
    """Return a float for any number, and None for one that is not finite."""
    if not isinstance(name, str) or not name.strip():
        raise PerfkbError(f"the name of a value must be a text that is not empty, not {name!r}")
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, (float, Real)):
        return float(value) if math.isfinite(value) else None
    raise PerfkbError(f"'{name}' must be a number or a text, not a {type(value).__name__}")
