"""The two kinds of file in an ASlib scenario: its YAML description and its ARFF tables."""

import itertools
import math
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, suggestion
from perfkb.names import spell_number
from perfkb.readers.json_documents import parse_json
from perfkb.readers.source import Source

_FAULTS = {
    "BadDataFormat": "this row does not have one value for each @ATTRIBUTE",
    "BadNominalValue": "this row has a value that its @ATTRIBUTE does not list",
    "BadNumericalValue": "this row has text where its @ATTRIBUTE is NUMERIC",
    "BadAttributeName": "two attributes have this name",
}
_NUMERIC_TYPES = ("NUMERIC", "REAL", "INTEGER")
IMPUTED = "Imputed for missing values: "
"""Starts a comment in an exported table. JSON follows, with each column's stand-in for `?`."""
_BARE_UNKNOWN = re.compile(r"^([ \t]*(?:-|[^\s#][^:\n]*:))[ \t]*\?[ \t]*(?:#.*)?\r?$", re.MULTILINE)
"""ASlib writes `?` for what is unknown, but to YAML a bare one starts a key."""


class Relation(NamedTuple):
    """An ARFF table by column. A missing, imputed or infinite number is None."""

    name: str
    columns: dict[str, Sequence[Any]]
    numeric: set[str]

    def column(self, name: str) -> Sequence[Any]:
        return self.columns[self.spelled(name)]

    def spelled(self, name: str) -> str:
        """Return the column of that name, in whatever case the file writes it."""
        if name in self.columns:
            return name
        found = {column.lower(): column for column in self.columns}.get(name.lower())
        if found is None:
            hint = suggestion(name, self.columns)
            raise PerfkbError(f"there is no attribute '{name}'", place=self.name, hint=hint)
        return found

    def require_numeric(self, name: str) -> None:
        if self.spelled(name) not in self.numeric:
            raise PerfkbError(f"the attribute '{name}' must be NUMERIC", place=self.name)

    def numbers(self, name: str) -> Sequence[float | None]:
        self.require_numeric(name)
        return self.column(name)

    def names(self, name: str) -> list[str]:
        cells = self.column(name)
        if None in cells:
            raise PerfkbError(f"data row {cells.index(None) + 1} has no {name}", place=self.name)
        return [cell if isinstance(cell, str) else spell_number(cell) for cell in cells]

    @property
    def others(self) -> list[str]:
        """The columns that are not keys."""
        return [name for name in self.columns if name.lower() not in ("instance_id", "repetition")]


def read_relation(source: Source) -> Relation:
    import arff

    numbers = itertools.count(1)
    lines = (line for line, _ in zip(source.lines(), numbers, strict=False))
    try:
        document = arff.load(lines, return_type=arff.DENSE_GEN)
        cells: list[list[Any]] = [[] for _ in document["attributes"]]
        for row in document["data"]:
            for column, cell in zip(cells, row, strict=True):
                column.append(sys.intern(cell) if isinstance(cell, str) else cell)
    except (arff.ArffException, ValueError) as error:
        # An error's own text is a format string, which a % in the offending line breaks.
        cause = _FAULTS.get(type(error).__name__, "this is not valid ARFF")
        place = f"{source.name}, line {next(numbers) - 1}"
        raise PerfkbError(cause, place=place) from None
    names = [name for name, _ in document["attributes"]]
    numeric = {name for name, kind in document["attributes"] if kind in _NUMERIC_TYPES}
    columns: dict[str, Sequence[Any]] = dict(zip(names, cells, strict=True))
    imputed = _imputed(document["description"], source.name)
    for name in numeric:
        absent = (None, imputed.get(name))
        columns[name] = [
            None if cell in absent or not math.isfinite(cell) else cell for cell in columns[name]
        ]
    return Relation(source.name, columns, numeric)


def _imputed(comment: str, name: str) -> Mapping[str, Any]:
    for line in comment.split("\n"):
        if line.startswith(IMPUTED):
            try:
                return parse_json(line.removeprefix(IMPUTED), name).values
            except PerfkbError:
                message = "the comment that lists imputed values is damaged"
                raise PerfkbError(message, place=name) from None
    return {}


class Description(NamedTuple):
    """A scenario's YAML. Scalars stay text, so that a feature `no` keeps its name."""

    name: str
    entries: dict[str, Any]

    def error(self, message: str) -> PerfkbError:
        return PerfkbError(message, place=self.name)

    def words(self, key: str) -> list[str]:
        """Return a list of words, for which a single one may stand."""
        value = self.entries.get(key, [])
        words = value if isinstance(value, list) else [value]
        if not all(isinstance(word, str) for word in words):
            raise self.error(f"'{key}' must be a word or a list of words")
        return [word for word in words if word not in ("", "?", "null", "~")]

    def sections(self, key: str) -> dict[str, "Description"]:
        value = self.entries.get(key)
        parts = value.items() if isinstance(value, dict) else ()
        return {
            name: Description(self.name, part if isinstance(part, dict) else {})
            for name, part in parts
        }


def read_description(source: Source) -> Description:
    import yaml

    try:
        entries = yaml.load(_BARE_UNKNOWN.sub(r"\1 '?'", source.text()), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise PerfkbError(f"this is not valid YAML: {cause}", place=source.name) from None
    if not isinstance(entries, dict):
        message = "this is not a scenario's description, which has lines of `key: value`"
        raise PerfkbError(message, place=source.name)
    return Description(source.name, entries)
