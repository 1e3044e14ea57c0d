"""Runs that a reader collects one by one, as from a JSON or XML document."""

import math
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from perfkb.errors import PerfkbError, unknown
from perfkb.names import spell_number, spell_value
from perfkb.readers.entries import number_in
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import SQL_TYPES, Attribute, Batch, Field, Value

_TAKEN = ("algorithm", "instance", "status", "answer", "repetition", "cutoff", "measured_cutoff")
"""A value of one of these names is stored as `source NAME`."""


_KEYS = ("algorithm", "instance", "status", "answer")
_CHUNK = 50_000
_Run = tuple[str, str, str | None, str | None, Mapping[str, Value]]
"""The `_KEYS`, and the values."""


class Runs:
    """`measures` gives the names of the measures, the main one first, and which way is better.

    Any other value of a run is kept as a source column. A column without a value is left out.
    The runs go to the workspace a chunk at a time, so a file may have any number.
    """

    def __init__(self, source: Source, layout: str, measures: Mapping[str, str | None]) -> None:
        self.measures = dict(measures)
        self.notes: list[str] = []
        self.statuses: set[str | None] = set()
        """Those that the runs have, once `batch` has been called."""
        self._workspace = source.workspace
        self._layout = layout
        self._table = self._workspace.stage_columns(dict.fromkeys(_KEYS, ("text", ())))
        self._types: dict[str, str] = {}
        self._names: dict[str, dict[str, None]] = {"algorithm": {}, "instance": {}}
        self._waiting: list[_Run] = []
        self._described: dict[tuple[str, str, str], dict[str, Value]] = {}

    def add(
        self,
        algorithm: str,
        instance: str,
        status: str | None,
        values: Mapping[str, Value],
        answer: str | None = None,
    ) -> None:
        """Runs of one pair are repetitions, in order. Without a status the run is a missing one."""
        self._waiting.append((composed(algorithm), composed(instance), status, answer, values))
        if len(self._waiting) == _CHUNK:
            self._stage()

    def _stage(self) -> None:
        if not self._waiting:
            return
        *keys, values = zip(*self._waiting, strict=True)
        self._waiting = []
        columns: dict[str, tuple[str, Sequence[Any]]] = {
            key: ("text", cells) for key, cells in zip(_KEYS, keys, strict=True)
        }
        for owner, names in self._names.items():
            names |= dict.fromkeys(columns[owner][1])
        self.statuses.update(columns["status"][1])
        given = (name for run in values for name, value in run.items() if value is not None)
        for name in dict.fromkeys(given):
            cells = [run.get(name) for run in values]
            kind, cells = typed_values(cells, is_text=self._types.get(name) == "text")
            self._make_room(name, kind)
            columns[self._column(name)] = (SQL_TYPES[kind], cells)
        self._workspace.append_columns(self._table, columns)

    def _make_room(self, name: str, kind: str) -> None:
        """Adds a column for the value, or turns its numbers into text."""
        earlier = self._types.get(name)
        self._types[name] = kind
        column = self._column(name)
        if earlier is None:
            self._workspace.run(f"alter table {self._table} add {column} {SQL_TYPES[kind]}")
        elif earlier != kind:
            spelled = rf"regexp_replace({column}::text, '\.0$', '')"
            self._workspace.run(
                f"alter table {self._table} alter {column} type text using {spelled}"
            )

    def _column(self, name: str) -> str:
        return f"c{list(self._types).index(name)}"

    def describe(
        self, owner: str, name: str, values: Mapping[str, Value], role: str = "attribute"
    ) -> None:
        """Gives attributes to an `instance` or `algorithm`."""
        for attribute, value in values.items():
            if value is not None:
                self._described.setdefault((owner, attribute, role), {})[composed(name)] = value

    def batch(self, request: Request, repeats: bool = False) -> Batch:
        """`repeats` says that the format has repetitions."""
        self._stage()
        if not any(self.statuses):
            raise PerfkbError(f"this {self._layout} file holds no finished run")
        fields = self._fields(request.measures)
        values = "".join(f", {self._column(name)} as v{at}" for at, name in enumerate(fields))
        runs = f"select {', '.join(_KEYS)}, rowid as repetition {values} from {self._table}"
        batch = Batch(self._layout, runs, list(fields.values()), repeats=repeats, notes=self.notes)
        batch.names = {owner: list(names) for owner, names in self._names.items()}
        batch.instance_attributes = self._attributes("instance")
        batch.algorithm_attributes = self._attributes("algorithm")
        return batch

    def _fields(self, wanted: Sequence[str]) -> dict[str, Field]:
        """By the values' names: the `wanted` measures, the format's own, and the source columns."""
        for name in wanted:
            if name not in self._types:
                raise unknown("measure", name, self._types)
        measures = dict.fromkeys(wanted) | self.measures
        fields = {}
        for name in measures | self._types:
            if name not in self._types:
                continue
            if name in measures and self._types[name] == "text":
                raise PerfkbError(f"'{name}' holds text, so it cannot be a measure")
            stored = f"source {name}" if name in _TAKEN else name
            role = "measure" if name in measures else "source"
            fields[name] = Field(stored, self._types[name], role, measures.get(name))
        return fields

    def _attributes(self, wanted: str) -> list[Attribute]:
        attributes = []
        for (owner, name, role), values in self._described.items():
            if owner == wanted:
                kind, cells = typed_values(list(values.values()))
                typed = dict(zip(values, cells, strict=True))
                attributes.append(Attribute(Field(name, kind, role), typed))
        return attributes


def composed(name: str) -> str:
    """With one way to write an accent, as in tables. macOS has another in its file names."""
    return unicodedata.normalize("NFC", name)


def typed_values(values: list[Value], is_text: bool = False) -> tuple[str, list[Value]]:
    """A column's type, and its values in that type: text if any of them is."""
    if not is_text and not any(issubclass(kind, str) for kind in set(map(type, values))):
        return "number", values
    return "text", [spell_number(value) if isinstance(value, float) else value for value in values]


def settings_of(spelled: Sequence[Mapping[str, str]]) -> list[dict[str, Value]]:
    """Parameters that a tool wrote as text, as numbers where nothing is lost by that."""
    numeric = numeric_names(spelled)
    return [with_numbers(parameters, numeric) for parameters in spelled]


def numeric_names(spelled: Iterable[Mapping[str, str]]) -> set[str]:
    texts: dict[str, set[str]] = {}
    for parameters in spelled:
        for name, text in parameters.items():
            texts.setdefault(name, set()).add(text)
    numeric = {name for name, words in texts.items() if _are_distinct_numbers(words)}
    return numeric - {"version", "revision"}


def with_numbers(parameters: Mapping[str, str], numeric: set[str]) -> dict[str, Value]:
    return {name: float(text) if name in numeric else text for name, text in parameters.items()}


def _are_distinct_numbers(words: set[str]) -> bool:
    """`1.1` and `1.10` are not."""
    numbers = {number_in(word) for word in words}
    are_finite = all(number is not None and math.isfinite(number) for number in numbers)
    return are_finite and len(numbers) == len(words)


def build_name(source: Source, request: Request) -> str:
    """The algorithm of a file that is one build: as the user names it, else by name or path."""
    if request.algorithm:
        return request.algorithm
    if not source.has_name:
        hint = "Give it with --algorithm NAME."
        raise PerfkbError("these are the runs of one build, which needs a name", hint=hint)
    alike = any(
        other.stem == source.stem and other.path != source.path for other in source.siblings
    )
    return (source.path.parent / source.stem).as_posix() if alike else source.stem


def mixed_units(measures: Mapping[str, str]) -> list[str]:
    """A note on how to ask, if benchmarks differ in their `unit`. Each has its measure here."""
    if len(measures) < 2:
        return []
    unit = "seconds" if "seconds" in measures else next(iter(measures))
    listed = ", ".join(f"{measure} in {name}" for name, measure in measures.items())
    return [
        f"The benchmarks measure different things: {listed}. "
        f"Ask about one kind at a time, as with `where unit = {spell_value(unit)}`."
    ]
