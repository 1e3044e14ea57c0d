"""Runs that a reader collects one by one, as from a JSON or XML document."""

import math
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.names import spell_number, spell_value
from perfkb.store.batch import Batch
from perfkb.store.records import SQL_TYPES, Attribute, Field, Value
from perfkb.store.workspace import Workspace

if TYPE_CHECKING:
    from perfkb.readers.source import Source

_TAKEN = ("algorithm", "instance", "status", "answer", "repetition", "cutoff", "measured_cutoff")
"""A value of one of these names is stored as `source NAME`."""
_KEYS = ("algorithm", "instance", "status", "answer")
_CHUNK = 20_000
_MANY_RUNS = 1_000_000
"""From so many on, the workspace keeps to its least memory, and holds the rest on the disk."""
Repeated = Mapping[str, Value | Sequence[Value]]
"""A run's values by name. A list has one for each repetition, and the rest hold for all."""


class Runs:
    """Sends runs to the workspace a chunk at a time, so that a file may have any number.

    `measures` gives the names of the measures, the main one first, and which way is better. Any
    other value of a run is kept as a source column. A column without a value is left out.
    """

    def __init__(self, source: "Source", layout: str, measures: Mapping[str, str | None]) -> None:
        self.measures = dict(measures)
        self.notes: list[str] = []
        self.statuses: set[str | None] = set()
        """The statuses of the runs, once `batch` has been called."""
        self._workspace, self._request = source.workspace, source.request
        self._layout = layout
        self._table = self._workspace.stage_columns(dict.fromkeys(_KEYS, ("text", ())))
        self._types: dict[str, str] = {}
        self._names: dict[str, dict[str, None]] = {"algorithm": {}, "instance": {}}
        self._waiting: list[tuple[Any, ...]] = []
        self._count = self._staged = 0
        self._described: dict[tuple[str, str, str], dict[str, Value]] = {}

    def add(
        self,
        algorithm: str,
        instance: str,
        status: str | list[str] | None,
        values: Repeated,
        answer: str | None = None,
    ) -> None:
        """Add a run, or its repetitions in order. Without a status the run is a missing one."""
        count = repetitions(values)
        self._waiting.append(
            (composed(algorithm), composed(instance), status, answer, values, count)
        )
        self._count += count
        if self._count - self._staged >= _CHUNK:
            self._stage()

    def _stage(self) -> None:
        if not self._waiting:
            return
        *keys, values, counts = zip(*self._waiting, strict=True)
        if self._staged < _MANY_RUNS <= self._count:
            self._workspace.spill_beyond(0)
        self._waiting, self._staged = [], self._count
        by_key = dict(zip(_KEYS, keys, strict=True))
        if not any(by_key["answer"]):
            del by_key["answer"]
        columns = {key: ("text", _unrolled(cells, counts)) for key, cells in by_key.items()}
        for owner, names in self._names.items():
            names |= dict.fromkeys(by_key[owner])
        self.statuses.update(columns["status"][1])
        given = (name for run in values for name, value in run.items() if value is not None)
        for name in dict.fromkeys(given):
            cells = _unrolled([run.get(name) for run in values], counts)
            if cells.count(None) < len(cells):
                kind, cells = typed_values(cells, is_text=self._types.get(name) == "text")
                self._make_room(name, kind)
                columns[self._column(name)] = (SQL_TYPES[kind], cells)
        self._workspace.append_columns(self._table, columns)

    def _make_room(self, name: str, kind: str) -> None:
        """Add a column for the value, or turn its numbers into text."""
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
        """Give attributes to an `instance` or `algorithm`."""
        for attribute, value in values.items():
            if value is not None:
                self._described.setdefault((owner, attribute, role), {})[composed(name)] = value

    def batch(self, repeats: bool = False) -> Batch:
        """Return all the runs. `repeats` says that the format has repetitions."""
        self._stage()
        if not any(self.statuses):
            raise PerfkbError(f"this {self._layout} file holds no finished run")
        fields = self._fields(self._request.measures)
        values = "".join(f", {self._column(name)} as v{at}" for at, name in enumerate(fields))
        runs = f"select {', '.join(_KEYS)}, rowid as repetition {values} from {self._table}"
        batch = Batch(self._layout, runs, list(fields.values()), repeats=repeats, notes=self.notes)
        batch.names = {owner: list(names) for owner, names in self._names.items()}
        batch.instance_attributes = self._attributes("instance")
        batch.algorithm_attributes = self._attributes("algorithm")
        return batch

    def _fields(self, wanted: Sequence[str]) -> dict[str, Field]:
        """Return the `wanted` measures, the format's own and the source columns, by name."""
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


def repetitions(values: Repeated) -> int:
    for value in values.values():
        if type(value) is list:
            return len(value)
    return 1


def _unrolled(cells: Sequence[Any], counts: Sequence[int]) -> list[Any]:
    """Return a cell for each repetition."""
    if list not in map(type, cells) and len(cells) == sum(counts):
        return list(cells)
    unrolled: list[Any] = []
    for cell, count in zip(cells, counts, strict=True):
        unrolled += cell if type(cell) is list else [cell] * count
    return unrolled


def staged_batch(
    workspace: Workspace,
    layout: str,
    keys: Sequence[tuple[str, str, float, str | None, str | None]],
    columns: Mapping[Field, Iterable[Value]],
) -> Batch:
    """Stage runs that a reader holds by column.

    Each of the `keys` has a run's algorithm, instance, repetition, status and answer.
    """
    staged: dict[str, tuple[str, Iterable[Any]]] = {}
    for at, key in enumerate(("algorithm", "instance", "repetition", "status", "answer")):
        staged[key] = ("double" if key == "repetition" else "text", [run[at] for run in keys])
    for at, (field, cells) in enumerate(columns.items()):
        staged[f"v{at}"] = ("double" if field.type == "number" else "text", cells)
    return Batch(layout, f"from {workspace.stage_columns(staged)}", list(columns))


def composed(name: str) -> str:
    """Write each accent in one way, as tables do. macOS has another in its file names."""
    return unicodedata.normalize("NFC", name)


def number_in(value: object) -> float | None:
    """Return a number of JSON, or one that a text spells. It may be infinite or NaN."""
    try:
        return float(value) if isinstance(value, (float, str)) else None
    except ValueError:
        return None


def are_finite(items: list[Any]) -> bool:
    """Tell quickly whether a list holds nothing but finite floats."""
    return set(map(type, items)) <= {float} and math.isfinite(sum(items))


def typed_values(values: list[Value], is_text: bool = False) -> tuple[str, list[Value]]:
    """Return a column's type, and its values in that type: text if any of them is."""
    if not is_text and not any(issubclass(kind, str) for kind in set(map(type, values))):
        return "number", values
    return "text", [spell_number(value) if isinstance(value, float) else value for value in values]


def settings_of(spelled: Sequence[Mapping[str, str]]) -> list[dict[str, Value]]:
    """Turn parameters that a tool wrote as text into numbers, where that loses nothing."""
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
    """Tell whether each word is another number, which `1.1` and `1.10` are not."""
    numbers = {number_in(word) for word in words}
    are_finite = all(number is not None and math.isfinite(number) for number in numbers)
    return are_finite and len(numbers) == len(words)


def build_name(source: "Source", siblings: Iterable["Source"] | None = None) -> str:
    """Name a file that is one build after itself, or by its path if a sibling has that name too."""
    if not source.has_name:
        hint = "Give it with --algorithm NAME."
        raise PerfkbError("these are the runs of one build, which needs a name", hint=hint)
    others = (other for other in siblings or source.siblings if other.path != source.path)
    has_namesake = any(other.stem == source.stem for other in others)
    return (source.path.parent / source.stem).as_posix() if has_namesake else source.stem


def left_out(noun: str, names: Collection[str]) -> list[str]:
    """Return a note that lists what was not imported, if there is any."""
    return [f"Left out {counted(len(names), noun)}: {some(names)}."] if names else []


def mixed_units(measures: Mapping[str, str]) -> list[str]:
    """Return a note on how to ask, if benchmarks differ in their `unit`. Each has a measure."""
    if len(measures) < 2:
        return []
    unit = "seconds" if "seconds" in measures else next(iter(measures))
    listed = ", ".join(f"{measure} in {name}" for name, measure in measures.items())
    return [
        f"The benchmarks measure different things: {listed}. "
        f"Ask about one kind at a time, as with `where unit = {spell_value(unit)}`."
    ]
