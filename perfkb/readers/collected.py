"""Runs that a reader collects one by one, as from a JSON or XML document."""

import math
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, unknown
from perfkb.names import spell_number, spell_value
from perfkb.readers.entries import number_in
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import SQL_TYPES, Attribute, Batch, Field, Value

_TAKEN = ("algorithm", "instance", "status", "answer", "repetition", "cutoff", "measured_cutoff")
"""A value of one of these names is stored as `source NAME`."""


class _Run(NamedTuple):
    algorithm: str
    instance: str
    status: str | None
    answer: str | None
    values: Mapping[str, Value]


class Runs:
    """`measures` gives the names of the measures, the main one first, and which way is better.

    Any other value of a run is kept as a source column. A column without a value is left out.
    """

    def __init__(self, source: Source, layout: str, measures: Mapping[str, str | None]) -> None:
        self.measures = dict(measures)
        self.notes: list[str] = []
        self._workspace = source.workspace
        self._layout = layout
        self._runs: list[_Run] = []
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
        self._runs.append(_Run(composed(algorithm), composed(instance), status, answer, values))

    def describe(
        self, owner: str, name: str, values: Mapping[str, Value], role: str = "attribute"
    ) -> None:
        """Gives attributes to an `instance` or `algorithm`."""
        for attribute, value in values.items():
            if value is not None:
                self._described.setdefault((owner, attribute, role), {})[composed(name)] = value

    def batch(self, request: Request, repeats: bool = False) -> Batch:
        """`repeats` says that the format has repetitions."""
        if not any(run.status for run in self._runs):
            raise PerfkbError(f"this {self._layout} file holds no finished run")
        columns: dict[str, tuple[str, Sequence[object]]] = {
            "algorithm": ("text", [run.algorithm for run in self._runs]),
            "instance": ("text", [run.instance for run in self._runs]),
            "status": ("text", [run.status for run in self._runs]),
            "answer": ("text", [run.answer for run in self._runs]),
            "repetition": ("bigint", range(len(self._runs))),
        }
        fields = []
        for at, (field, cells) in enumerate(self._fields(request.measures)):
            columns[f"v{at}"] = (SQL_TYPES[field.type], cells)
            fields.append(field)
        runs = f"from {self._workspace.stage_columns(columns)}"
        batch = Batch(self._layout, runs, fields, repeats=repeats, notes=self.notes)
        batch.instance_attributes = self._attributes("instance")
        batch.algorithm_attributes = self._attributes("algorithm")
        return batch

    def _fields(self, wanted: Sequence[str]) -> Iterator[tuple[Field, list[Value]]]:
        """Each with its cells: the `wanted` measures, the format's own, and the source columns."""
        given = dict.fromkeys(
            name for run in self._runs for name, value in run.values.items() if value is not None
        )
        for name in wanted:
            if name not in given:
                raise unknown("measure", name, given)
        measures = dict.fromkeys(wanted) | self.measures
        for name in measures | given:
            if name not in given:
                continue
            kind, cells = typed_values([run.values.get(name) for run in self._runs])
            if name in measures and kind == "text":
                raise PerfkbError(f"'{name}' holds text, so it cannot be a measure")
            stored = f"source {name}" if name in _TAKEN else name
            role = "measure" if name in measures else "source"
            yield Field(stored, kind, role, measures.get(name)), cells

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


def typed_values(values: list[Value]) -> tuple[str, list[Value]]:
    """A column's type, and its values in that type: text if any of them is."""
    if not any(isinstance(value, str) for value in values):
        return "number", values
    return "text", [spell_number(value) if isinstance(value, float) else value for value in values]


def settings_of(spelled: Sequence[Mapping[str, str]]) -> list[dict[str, Value]]:
    """Parameters that a tool wrote as text, as numbers where nothing is lost by that."""
    texts: dict[str, set[str]] = {}
    for parameters in spelled:
        for name, text in parameters.items():
            texts.setdefault(name, set()).add(text)
    numeric = {name for name, words in texts.items() if _are_distinct_numbers(words)}
    numeric -= {"version", "revision"}
    return [
        {name: float(text) if name in numeric else text for name, text in parameters.items()}
        for parameters in spelled
    ]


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
    listed = ", ".join(f"{measure} in {each}" for each, measure in measures.items())
    return [
        f"The benchmarks measure different things: {listed}. "
        f"Ask about one kind at a time, as with `where unit = {spell_value(unit)}`."
    ]
