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
from typing import Any, NamedTuple, TypeVar

from perfkb.errors import PerfkbError, unknown
from perfkb.readers.entries import load_json, typed_entries
from perfkb.readers.markup import require_document, start_of
from perfkb.readers.request import Request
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

    def __init__(self, source: Source, request: Request) -> None:
        self.source = source
        self.request = request

    @property
    def name(self) -> str:
        """What the user called it."""
        return self.source.name

    @property
    def path(self) -> Path:
        """Where its content lies during the import, which may be a temporary file."""
        return self.source.file

    @cached_property
    def head(self) -> str:
        """The first 64 KiB, to recognise a format by its ASCII words. Empty for a folder."""
        return start_of(self.source.head).decode("latin-1")

    def text(self) -> str:
        require_document(self.source)
        return self.source.text()

    def json(self) -> Any:
        """All its numbers are floats."""
        return load_json(self.source)

    def rows(self) -> list[Values]:
        """A table's rows, by their headers. A column of numbers has floats; None is empty."""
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


_Record = TypeVar("_Record", Subject, Case)
Run = tuple[int, int, str, str | None, Values]
"""The numbers of its subject and its case, its status, its answer and its values."""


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

    def add(
        self,
        status: str,
        values: Values | list[Values],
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
        """Adds one run. Those with the same algorithm and instance are repetitions.

        `values` has its measures, and whatever else is worth keeping; a list adds a run for each.
        Without an `algorithm`, the `options` name one, or else the file is one build. `parameters`
        join the instance's name, and `qualifiers` do so where they tell two instances apart.
        Those called `machine`, `host` or `environment` join the algorithm's name instead.
        A `trace` has pairs of the clock and the main measure, which then is the best of them.
        """
        if status not in STATUSES:
            raise unknown("status", str(status), STATUSES)
        answer = _name("answer", answer)
        subject = Subject(_name("algorithm", algorithm), _checked(algorithm_attributes))
        parts = map(_checked, (parameters, qualifiers, options, instance_attributes))
        case = Case(_name("instance", instance), *parts)
        traced = self._traced(trace)
        numbers: tuple[int, int] | None = None
        for given in values if isinstance(values, list) else [values]:
            checked = {**_checked(given), **traced}
            time = checked.get("time")
            if isinstance(time, float) and time < 0:
                raise PerfkbError("a time cannot be negative")
            numbers = numbers or (
                self._number(subject, self.subjects),
                self._number(case, self.cases),
            )
            self.runs.append((*numbers, status, answer, checked))

    def _traced(self, points: Iterable[Point]) -> Values:
        finite = sorted((float(s), float(v)) for s, v in points if math.isfinite(s + v))
        if not finite:
            return _NOTHING
        if self.trace is None or finite[0][0] < 0:
            raise PerfkbError("a trace needs Results with a clock, which cannot be negative")
        better = self.measures[self.trace.measure]
        kept = best_so_far(finite, better)
        return {self.trace.measure: kept[-1][1], self.trace.field(better).name: as_text(kept)}

    def _number(self, record: _Record, known: list[_Record]) -> int:
        """Equal subjects or cases are kept once, however many runs they have."""
        key = (record[0], *(tuple(values.items()) for values in record[1:]))
        number = self._numbers.setdefault(key, len(known))
        if number == len(known):
            known.append(record)
        return number


def _name(kind: str, name: object) -> str | None:
    if name is None or (isinstance(name, str) and name.strip()):
        return name
    raise PerfkbError(f"an {kind} must be a text that is not empty, not {name!r}")


def _checked(values: Values) -> Values:
    """A copy with floats for all numbers, and None for those that are not finite."""
    checked: dict[str, Value] = {}
    for name, value in values.items():
        if not isinstance(name, str) or not name.strip():
            raise PerfkbError(f"the name of a value must be a text that is not empty, not {name!r}")
        if value is None or isinstance(value, str):
            checked[name] = value
        elif isinstance(value, (float, Real)):
            checked[name] = float(value) if math.isfinite(value) else None
        else:
            raise PerfkbError(f"'{name}' must be a number or a text, not a {type(value).__name__}")
    return checked
