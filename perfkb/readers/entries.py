"""The objects of a JSON document or the rows of a small table, each with its place for messages."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError
from perfkb.readers.markup import require_document, start_of
from perfkb.readers.source import Source
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells import workbooks
from perfkb.readers.tables.cells.notation import number_sql
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.totals import without_total_rows
from perfkb.readers.vocabulary import WORKLOAD, normal

MOST_VALUES = 50_000_000
_MOST_PREAMBLE = 100
_ADDED = "|".join([hints.ALGORITHM, hints.ALGORITHM_TOO, "model|program|system|variant", *WORKLOAD])


class Entry(NamedTuple):
    """Values by key. The accessors check the type, and take an absent key and null alike."""

    values: Mapping[str, Any]
    place: str

    def error(self, message: str) -> PerfkbError:
        return PerfkbError(message, place=self.place)

    def text(self, key: str) -> str | None:
        return self._typed(key, str, "text") or None

    def name(self, *keys: str) -> str:
        """The text of the first of these keys that is there."""
        found = next(filter(None, map(self.text, keys)), None)
        if found is None:
            raise self.error(f"'{keys[-1]}' is missing")
        return found

    def number(self, key: str) -> float | None:
        value = self.values.get(key)
        number = math.nan if value is None else number_in(value)
        if number is None:
            raise self.error(f"'{key}' must be a number, not {json.dumps(value)[:40]}")
        return number if math.isfinite(number) else None

    def seconds(self, key: str) -> float:
        number = self.number(key)
        if number is None or number < 0:
            raise self.error(f"'{key}' must be a time of 0 or more")
        return number

    def array(self, key: str) -> list[Any]:
        return self._typed(key, list, "a list") or []

    def part(self, key: str) -> "Entry":
        return Entry(self._typed(key, dict, "an object") or {}, f"{self.place}, {key}")

    def parts(self, key: str) -> list["Entry"]:
        if not all(isinstance(each, dict) for each in self.array(key)):
            raise self.error(f"'{key}' must be a list of objects")
        return [
            Entry(each, f"{self.place}, {key}[{at}]") for at, each in enumerate(self.array(key))
        ]

    def _typed(self, key: str, kind: type, called: str) -> Any:
        value = self.values.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.error(f"'{key}' must be {called}")
        return value


def number_in(value: object) -> float | None:
    """A number of JSON, or one that a text spells. It may be infinite or NaN."""
    try:
        return float(value) if isinstance(value, float | str) else None
    except ValueError:
        return None


def is_json_with(source: Source, array: str, *keys: str) -> bool:
    """Whether the file starts as a JSON object that has this array and one of these keys. Nothing is parsed."""
    start = start_of(source.head)
    patterns = (rf'"{array}"\s*:\s*\[', rf'"(?:{"|".join(keys)})"\s*:')
    return start.startswith(b"{") and all(
        re.search(pattern.encode(), start) for pattern in patterns
    )


def has_header(source: Source, *names: str) -> bool:
    """Whether one of the first lines has these columns, in any order. Nothing is parsed, unless it is a workbook.

    A table in which someone has joined several such files, and added a column for the algorithm, is their own.
    """
    if source.head.startswith(workbooks.MAGIC):
        lines = [source.table.header]
    else:
        start = start_of(source.head).replace(b'"', b"").splitlines()[:_MOST_PREAMBLE]
        lines = [
            re.split("[,;\t|]", line.decode("latin-1"))
            for line in start
            if names[0].encode() in line.lower()
        ]
    own, headers = {*map(normal, names)}, ({*map(normal, cells)} for cells in lines)
    return any(
        header >= own and not any(hints.says(name, _ADDED) for name in header - own)
        for header in headers
    )


def is_json(source: Source) -> bool:
    return start_of(source.head).startswith(b"{")


def read_json(source: Source) -> Entry:
    require_document(source)
    text = source.text()
    if (values := text.count(",") + text.count("[")) > MOST_VALUES:
        raise PerfkbError(f"this JSON has about {values:,} values; the limit is {MOST_VALUES:,}")
    return parse_json(text, source.name)


def parse_json(text: str, name: str) -> Entry:
    try:
        document = json.loads(text, parse_int=float)
        if re.search(r"\\u[dD][89a-fA-F]", text):
            json.dumps(document, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise PerfkbError(
            "this JSON has half of a character: an escape \\ud... without its pair"
        ) from None
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}, column {error.colno}"
        hint = (
            "A tool that was stopped leaves its file unfinished."
            if error.pos >= len(error.doc.rstrip())
            else ""
        )
        raise PerfkbError(f"this is not valid JSON: {error.msg}", place=place, hint=hint) from None
    except RecursionError:
        raise PerfkbError("this JSON is nested too deeply") from None
    if not isinstance(document, dict):
        raise PerfkbError("this JSON is not an object")
    return Entry(document, name)


def entries_of(
    table: Table, texts: Sequence[str], numbers: Sequence[str], counters: bool = False
) -> list[Entry]:
    """The rows. `texts` and `numbers` are the format's own columns; with `counters`, any others are numbers too.

    Names and numbers may be written as in any table: in capitals, or with decimal commas.
    """
    table = without_total_rows(table)
    known = {normal(name): name for name in (*texts, *numbers)}
    keys = [known.get(normal(name), name) for name in table.header]
    numeric = set(keys) - set(texts) if counters else set(numbers)
    cells = [
        f"coalesce({number_sql(table, n)}::text, c{n})" if key in numeric else f"c{n}"
        for n, key in enumerate(keys)
    ]
    return [
        Entry(dict(zip(keys, row, strict=True)), f"{table.name}, data row {number}")
        for number, row in enumerate(table.select(", ".join(cells), "order by row"), 1)
    ]
