"""The objects of a JSON document or the rows of a small table, with their places for messages."""

import itertools
import json
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import one_of
from perfkb.readers.markup import require_document, start_of
from perfkb.readers.source import Source
from perfkb.readers.tables import hints
from perfkb.readers.tables.attributes import typed
from perfkb.readers.tables.cells import parquet_rows, workbooks
from perfkb.readers.tables.cells.notation import number_sql, words
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.totals import without_total_rows
from perfkb.readers.vocabulary import WORKLOAD, normal

MOST_VALUES = 50_000_000
_MOST_PREAMBLE = 100
"""A header is sought in this many lines."""
_ADDED = "|".join([hints.ALGORITHM, hints.ALGORITHM_TOO, "model|program|system|variant", *WORKLOAD])
"""The names of columns that someone adds when they join several files."""
PARAMETER = re.compile(r"param(?:s|eter)?[ _.:] ?(.+)", re.IGNORECASE | re.DOTALL)
"""How tools write a parameter's name in a table's header."""
_BLOCK = 2**22
_AFTER_ITEM = re.compile(r"\s*(?:,\s*|(\])(?=\s*[,}]))")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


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
        """None if it is absent or not finite."""
        value = self.values.get(key)
        if value is None:
            return None
        number = number_in(value)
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
        items = self.array(key)
        if not all(isinstance(item, dict) for item in items):
            raise self.error(f"'{key}' must be a list of objects")
        return [Entry(item, f"{self.place}, {key}[{at}]") for at, item in enumerate(items)]

    def numbers(self, key: str) -> list[float | None]:
        return [
            item
            if type(item) is float and math.isfinite(item)
            else Entry({key: item}, self.place).number(key)
            for item in self.array(key)
        ]

    def texts(self, key: str) -> list[str]:
        items = self.array(key)
        if not all(isinstance(item, str) for item in items):
            raise self.error(f"'{key}' must be a list of texts")
        return items

    def arrays(self, key: str) -> list[list[Any]]:
        items = self.array(key)
        if not all(isinstance(item, list) for item in items):
            raise self.error(f"'{key}' must be a list of lists")
        return items

    def plain(self, key: str) -> float | str | None:
        """A value of any type as a number or a text. True is 1."""
        value = self.values.get(key)
        if isinstance(value, bool | float):
            return float(value) if math.isfinite(value) else str(value)
        return value if value is None or isinstance(value, str) else json.dumps(value)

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
    """Whether the file starts as a JSON object with this array and one of these keys, unparsed."""
    if not is_json(source):
        return False
    start = start_of(source.head)
    patterns = (rf'"{array}"\s*:\s*\[', rf'"(?:{"|".join(keys)})"\s*:')
    return all(re.search(pattern.encode(), start) for pattern in patterns)


def has_header(source: Source, *names: str) -> bool:
    """Whether one of the first lines has these columns, in any order.

    Someone who joined several such files, and added a column for the algorithm, has a table of
    their own, which does not count.
    """
    wanted = {normal(name) for name in names}
    for cells in lines_with(source, names[0]):
        header = {normal(cell) for cell in cells}
        others = (name for name in header - wanted if not PARAMETER.fullmatch(name))
        if wanted <= header and not any(hints.says(name, _ADDED) for name in others):
            return True
    return False


def lines_with(source: Source, name: str) -> list[Sequence[str]]:
    """The cells of the lines that may be a header with that name. Text is not parsed."""
    if source.head.startswith(workbooks.MAGIC) or source.head.startswith(parquet_rows.MAGIC):
        return [source.table.header]
    lines = start_of(source.head).replace(b'"', b"").splitlines()[:_MOST_PREAMBLE]
    named = [line for line in lines if name.encode() in line.lower()]
    return [re.split("[,;\t|]", line.decode("latin-1")) for line in named]


def is_json(source: Source) -> bool:
    return start_of(source.head).startswith(b"{")


def is_json_array_with(source: Source, *keys: str) -> bool:
    """Whether the file starts as a JSON array of objects with all these keys, unparsed."""
    start = start_of(source.head)
    patterns = (r"\A\[\s*\{", *(rf'"(?:{key})"\s*:' for key in keys))
    return all(re.search(pattern.encode(), start) for pattern in patterns)


def read_json(source: Source) -> Entry:
    return _object(load_json(source), source.name)


def read_json_array(source: Source) -> list[Entry]:
    document = load_json(source)
    if not isinstance(document, list) or not all(isinstance(item, dict) for item in document):
        raise PerfkbError("this JSON is not an array of objects")
    return [Entry(item, f"{source.name}, entry {at}") for at, item in enumerate(document, 1)]


def streamed_parts(source: Source, key: str) -> Iterator[Entry]:
    """Yield the objects of the document's array `key`, without ever holding all of them."""
    decoder = json.JSONDecoder(parse_int=float)
    with source.opened() as file:
        text = file.read(_BLOCK)
        start = re.search(rf'"{key}"\s*:\s*\[\s*', text)
        at = start.end() if start else 0
        for number in itertools.count() if start else ():
            if len(text) - at < _BLOCK // 2 and (further := file.read(_BLOCK)):
                text, at = text[at:] + further, 0
            try:
                values, end = decoder.raw_decode(text, at)
            except (ValueError, RecursionError):
                break
            after = _AFTER_ITEM.match(text, end)
            if not after or not isinstance(values, dict) or _SURROGATE.search(text, at, end):
                break
            yield Entry(values, f"{source.name}, {key}[{number}]")
            if after[1] == "]":
                return
            at = after.end()
    # Anything unusual is left to the parser of whole documents, which names a fault's place.
    yield from read_json(source).parts(key)[number if start else 0 :]


def leading_part(source: Source, key: str) -> Entry:
    """Return the document's object `key`. If that comes first, the rest is not read."""
    with source.opened() as file:
        text = file.read(_BLOCK)
    if start := re.match(rf'\s*\{{\s*"{key}"\s*:\s*(?=\{{)', text):
        with suppress(ValueError, RecursionError):
            end = json.JSONDecoder().raw_decode(text, start.end())[1]
            return parse_json(text[start.end() : end], f"{source.name}, {key}")
    return read_json(source).part(key)


def load_json(source: Source) -> Any:
    require_document(source)
    text = source.text()
    values = text.count(",") + text.count("[")
    if values > MOST_VALUES:
        raise PerfkbError(f"this JSON has about {values:,} values; the limit is {MOST_VALUES:,}")
    return _parsed(text, source.name)


def parse_json(text: str, name: str) -> Entry:
    return _object(_parsed(text, name), name)


def _parsed(text: str, name: str) -> Any:
    try:
        document = json.loads(text, parse_int=float)
        if _SURROGATE.search(text):
            # Encoding fails on a surrogate without its pair.
            json.dumps(document, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        message = "this JSON has half of a character: an escape \\ud... without its pair"
        raise PerfkbError(message) from None
    except json.JSONDecodeError as error:
        place = f"{name}, line {error.lineno}, column {error.colno}"
        is_cut_short = error.pos >= len(error.doc.rstrip())
        hint = "A tool that was stopped leaves its file unfinished." if is_cut_short else ""
        raise PerfkbError(f"this is not valid JSON: {error.msg}", place=place, hint=hint) from None
    except RecursionError:
        raise PerfkbError("this JSON is nested too deeply") from None
    return document


def _object(document: Any, name: str) -> Entry:
    if not isinstance(document, dict):
        raise PerfkbError("this JSON is not an object")
    return Entry(document, name)


def entries_of(
    table: Table, texts: Sequence[str], numbers: Sequence[str], counters: bool = False
) -> list[Entry]:
    """An entry for each row. `texts` and `numbers` are the format's own columns.

    With `counters`, any other columns are numbers too. Names and numbers may be written as in any
    table: in capitals, or with decimal commas.
    """
    table = without_total_rows(table)
    known = {normal(name): name for name in (*texts, *numbers)}
    keys = [known.get(normal(name), name) for name in table.header]
    numeric = set(keys) - set(texts) if counters else set(numbers)
    cells = [
        f"coalesce({number_sql(table, at)}::text, c{at})" if key in numeric else f"c{at}"
        for at, key in enumerate(keys)
    ]
    return [
        Entry(dict(zip(keys, row, strict=True)), f"{table.name}, data row {number}")
        for number, row in enumerate(table.select(", ".join(cells), "order by row"), 1)
    ]


def typed_entries(
    table: Table,
    columns: Iterable[str],
    texts: Collection[str] = (),
    numbers: Collection[str] = (),
    choices: Collection[str] = (),
) -> list[Entry]:
    """An entry for each row, with these columns.

    Unless one is among the `texts` or `numbers`, it gives numbers if it has nothing else. Where
    other cells have decimal points, one such as `64,32` is a list. The word `None` stays in the
    `choices`, where any other column would take it for an empty cell.
    """
    table = without_total_rows(table)
    has_points = "." in table.evidence.decimal and table.request.decimal != ","
    cells = {}
    for name in columns:
        at = table.header.index(name)
        has_commas = any("," in cell and "." not in cell for cell in table.first_cells(at))
        if name in numbers:
            is_word = one_of(f"c{at}", words(table, at))
            cells[name] = f"if({is_word}, c{at}, {number_sql(table, at)}::text)"
        elif name in texts or (has_points and has_commas):
            cells[name] = f"c{at}"
        else:
            field, cell = typed(table, at, "source")
            cells[name] = f"({cell})::double" if field.type == "number" else cell
    rows = table.select(", ".join(cells.values()), "order by row")
    values = [dict(zip(cells, row, strict=True)) for row in rows]
    for name in choices:
        words_of_rows = table.select(f"c{table.header.index(name)}", "order by row")
        for row, (word,) in zip(values, words_of_rows, strict=True):
            if row[name] is None and word and word.lower() == "none":
                row[name] = word
    return [Entry(row, f"{table.name}, data row {number}") for number, row in enumerate(values, 1)]
