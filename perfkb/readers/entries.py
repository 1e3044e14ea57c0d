"""The objects of a JSON document or the rows of a table, with their places for messages."""

import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import one_of
from perfkb.readers.collected import are_finite, number_in
from perfkb.readers.markup import start_of
from perfkb.readers.source import Source
from perfkb.readers.spool import Spool
from perfkb.readers.tables import hints
from perfkb.readers.tables.attributes import typed
from perfkb.readers.tables.cells import parquet_rows, workbooks
from perfkb.readers.tables.cells.notation import number_sql, words
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.totals import without_total_rows
from perfkb.readers.vocabulary import WORKLOAD
from perfkb.words import normal

_MAX_PREAMBLE = 100
"""A header is sought in this many lines."""
_ADDED = "|".join([hints.ALGORITHM, hints.ALGORITHM_TOO, "model|program|system|variant", *WORKLOAD])
"""The names of columns that someone adds when they join several files."""
PARAMETER = re.compile(r"param(?:s|eter)?[ _.:] ?(.+)", re.IGNORECASE | re.DOTALL)
"""How tools write a parameter's name in a table's header."""
_ROWS_AT_ONCE = 50_000


class Entry(NamedTuple):
    """Values by key. The accessors check the type, and take an absent key and null alike."""

    values: Mapping[str, Any]
    place: str

    def error(self, message: str) -> PerfkbError:
        return PerfkbError(message, place=self.place)

    def text(self, key: str) -> str | None:
        return self._typed(key, str, "text") or None

    def name(self, *keys: str) -> str:
        """Return the text of the first of these keys that is there."""
        for key in keys:
            if text := self._typed(key, str, "text"):
                return str(text)
        raise self.error(f"'{keys[-1]}' is missing")

    def number(self, key: str) -> float | None:
        """Return the number, or None if it is absent or not finite."""
        return self.as_number(key, self.values.get(key))

    def as_number(self, key: str, value: object) -> float | None:
        """Check a value that stands somewhere under this key, as `number` does."""
        if value is None:
            return None
        number = value if type(value) is float else number_in(value)
        if number is None:
            shown = json.dumps(value, default=lambda _: "...")[:40]
            raise self.error(f"'{key}' must be a number, not {shown}")
        return number if math.isfinite(number) else None

    def seconds(self, key: str) -> float:
        number = self.number(key)
        if number is None or number < 0:
            raise self.error(f"'{key}' must be a time of 0 or more")
        return number

    def plain(self, key: str) -> float | str | None:
        """Return a value of any type as a number or a text. True is 1."""
        value = self.values.get(key)
        if isinstance(value, bool | float):
            return float(value) if math.isfinite(value) else str(value)
        return value if value is None or isinstance(value, str) else json.dumps(value)

    def part(self, key: str) -> "Entry":
        return Entry(self._typed(key, (dict, Mapping), "an object") or {}, f"{self.place}, {key}")

    def parts(self, key: str) -> "Entries":
        return Entries(self.stream(key), lambda at: f"{self.place}, {key}[{at}]")

    def stream(self, key: str) -> list[Any] | Spool[Any]:
        """Return a list that may be too large to unpack at once."""
        return self._typed(key, (list, Spool), "a list") or []

    def array(self, key: str) -> list[Any]:
        return list(self.stream(key))

    def numbers(self, key: str) -> list[float | None]:
        return self.as_numbers(key, self.array(key))

    def as_numbers(self, key: str, items: list[Any]) -> list[float | None]:
        return items if are_finite(items) else [self.as_number(key, item) for item in items]

    def amounts(self, key: str) -> list[float]:
        numbers: list[Any] = self.numbers(key)
        if None in numbers or min(numbers, default=0) < 0:
            raise self.error(f"each of the '{key}' must be a number of 0 or more")
        return numbers

    def texts(self, key: str) -> list[str]:
        return self._list_of(key, str, "texts")

    def arrays(self, key: str) -> list[list[Any]]:
        return self._list_of(key, list, "lists")

    def _list_of(self, key: str, kind: type, called: str) -> list[Any]:
        items = self.array(key)
        if not all(isinstance(item, kind) for item in items):
            raise self.error(f"'{key}' must be a list of {called}")
        return items

    def _typed(self, key: str, kind: type | tuple[type, ...], called: str) -> Any:
        value = self.values.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.error(f"'{key}' must be {called}")
        return value


class Entries:
    """A list of objects or rows, which makes each an `Entry` only as it is gone through."""

    def __init__(self, items: Iterable[Any], place_of: Callable[[int], str]) -> None:
        self._items, self._place_of = items, place_of

    def __iter__(self) -> Iterator[Entry]:
        for at, item in enumerate(self._items):
            if not isinstance(item, dict):
                raise PerfkbError("this must be an object", place=self._place_of(at))
            yield Entry(item, self._place_of(at))


def has_header(source: Source, *names: str) -> bool:
    """Tell whether one of the first lines has these columns, in any order.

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
    """Return the cells of the lines that may be a header with that name, without parsing text."""
    if source.head.startswith(workbooks.MAGIC) or source.head.startswith(parquet_rows.MAGIC):
        return [source.table.header]
    lines = start_of(source.head).replace(b'"', b"").splitlines()[:_MAX_PREAMBLE]
    named = [line for line in lines if name.encode() in line.lower()]
    return [re.split("[,;\t|]", line.decode("latin-1")) for line in named]


def rows_of(table: Table, cells: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """Yield these SQL expressions for each row in order, fetching a chunk at a time."""
    listed = ", ".join(cells)
    ((last,),) = table.select("coalesce(max(row), -1)")
    for first in range(0, last + 1, _ROWS_AT_ONCE):
        chunk = f"where row between {first} and {first + _ROWS_AT_ONCE - 1} order by row"
        yield from table.select(listed, chunk)


def entries_of(
    table: Table, texts: Sequence[str], numbers: Sequence[str], counters: bool = False
) -> Entries:
    """Return an entry for each row. `texts` and `numbers` are the format's own columns.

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
    return _spooled(table, (dict(zip(keys, row, strict=True)) for row in rows_of(table, cells)))


def typed_entries(
    table: Table,
    columns: Iterable[str],
    texts: Collection[str] = (),
    numbers: Collection[str] = (),
    choices: Collection[str] = (),
) -> Entries:
    """Return an entry for each row, with these columns.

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
    nones = [f"if(lower(c{at}) = 'none', c{at}, null)" for at in map(table.header.index, choices)]

    def values_of(row: Sequence[Any]) -> dict[str, Any]:
        chosen = zip(choices, row[len(cells) :], strict=True)
        return dict(zip(cells, row, strict=False)) | {name: word for name, word in chosen if word}

    return _spooled(table, map(values_of, rows_of(table, [*cells.values(), *nones])))


def _spooled(table: Table, rows: Iterable[dict[str, Any]]) -> Entries:
    return Entries(Spool(rows), lambda at: f"{table.name}, data row {at + 1}")
