"""Runs that a reader collects one by one, as from a JSON or XML document."""

import math
import unicodedata
from collections.abc import Mapping, Sequence

from perfkb.errors import PerfkbError, unknown
from perfkb.names import spell_number
from perfkb.readers.entries import number_in
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import SQL_TYPES, Attribute, Batch, Field, Value

_KEYS = ("algorithm", "instance", "status", "answer")
_TAKEN = (*_KEYS, "repetition", "cutoff", "measured_cutoff")


class Runs:
    """`measures` gives the names of the measures, the main one first, and which way is better.

    Any other value of a run is kept as a source column. A column without a value is left out.
    """

    def __init__(self, source: Source, layout: str, measures: Mapping[str, str | None]) -> None:
        self._workspace, self._layout, self.measures = source.workspace, layout, dict(measures)
        self._rows: list[tuple[tuple[str, str, str | None, str | None], Mapping[str, Value]]] = []
        self._described: dict[tuple[str, str, str], dict[str, Value]] = {}
        self.notes: list[str] = []

    def add(
        self,
        algorithm: str,
        instance: str,
        status: str | None,
        values: Mapping[str, Value],
        answer: str | None = None,
    ) -> None:
        """Runs of one pair are repetitions, in order. Without a status the run is a missing one."""
        self._rows.append(((_composed(algorithm), _composed(instance), status, answer), values))

    def describe(
        self, owner: str, name: str, values: Mapping[str, Value], role: str = "attribute"
    ) -> None:
        """Gives attributes to an `instance` or `algorithm`."""
        for attribute, value in values.items():
            if value is not None:
                self._described.setdefault((owner, attribute, role), {})[_composed(name)] = value

    def batch(self, request: Request, repeats: bool = False) -> Batch:
        """The measures that the user named come first. `repeats` says that the format has repetitions."""
        if not any(status for (_, _, status, _), _ in self._rows):
            raise PerfkbError(f"this {self._layout} file holds no finished run")
        columns: dict[str, tuple[str, Sequence[object]]] = {
            key: ("text", [keys[at] for keys, _ in self._rows]) for at, key in enumerate(_KEYS)
        }
        columns["repetition"], fields = ("bigint", range(len(self._rows))), list[Field]()
        given = {
            name: None
            for _, values in self._rows
            for name, value in values.items()
            if value is not None
        }
        for name in request.measures:
            if name not in given:
                raise unknown("measure", name, given)
        measures = dict.fromkeys(request.measures) | self.measures
        for name in measures | given:
            kind, cells = _typed([values.get(name) for _, values in self._rows])
            if name in measures and kind == "text":
                raise PerfkbError(f"'{name}' holds text, so it cannot be a measure")
            if name in given:
                columns[f"v{len(fields)}"] = (SQL_TYPES[kind], cells)
                role = "measure" if name in measures else "source"
                fields.append(
                    Field(
                        f"source {name}" if name in _TAKEN else name, kind, role, measures.get(name)
                    )
                )
        runs = f"from {self._workspace.stage_columns(columns)}"
        batch = Batch(self._layout, runs, fields, repeats=repeats, notes=self.notes)
        for (owner, name, role), values in self._described.items():
            kind, cells = _typed(list(values.values()))
            attributes = (
                batch.instance_attributes if owner == "instance" else batch.algorithm_attributes
            )
            attributes.append(
                Attribute(Field(name, kind, role), dict(zip(values, cells, strict=True)))
            )
        return batch


def _composed(name: str) -> str:
    """With one way to write an accent, as in tables. macOS has another in its file names."""
    return unicodedata.normalize("NFC", name)


def _typed(values: list[Value]) -> tuple[str, list[Value]]:
    if not any(isinstance(value, str) for value in values):
        return "number", values
    return "text", [spell_number(value) if isinstance(value, float) else value for value in values]


def settings_of(spelled: Sequence[Mapping[str, str]]) -> list[dict[str, Value]]:
    """Parameters that a tool wrote as text. One is a number if all its values are, and none become equal by it."""
    texts: dict[str, set[str]] = {}
    for name, text in (item for each in spelled for item in each.items()):
        texts.setdefault(name, set()).add(text)
    numeric = set()
    for name, words in texts.items():
        numbers = {
            number
            for number in map(number_in, words)
            if number is not None and math.isfinite(number)
        }
        if len(numbers) == len(words) and name not in ("version", "revision"):
            numeric.add(name)
    return [
        {name: float(text) if name in numeric else text for name, text in each.items()}
        for each in spelled
    ]


def build_name(source: Source, request: Request) -> str:
    """The algorithm of a file that is one build: the user's name for it, else the file's, else its path."""
    if request.algorithm:
        return request.algorithm
    if not source.has_name:
        raise PerfkbError(
            "these are the runs of one build, which needs a name",
            hint="Give it with --algorithm NAME.",
        )
    alike = any(
        other.stem == source.stem and other.path != source.path for other in source.siblings
    )
    return (source.path.parent / source.stem).as_posix() if alike else source.stem
