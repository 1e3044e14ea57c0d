"""Delimited text to a table. Python finds the delimiter and the header; DuckDB reads the rows."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import literal
from perfkb.readers.table import Table
from perfkb.readers.vocabulary import ALGORITHM, INSTANCE, normal
from perfkb.store.workspace import DatabaseError, Workspace

_LOOKED_AT = 4_000_000
Record = tuple[int, list[str]]


def read_delimited(text: str, name: str, workspace: Workspace) -> Table:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    start = text[:_LOOKED_AT]
    if "\0" in start:
        raise PerfkbError("this is not a text file", place=name)
    delimiter = _delimiter(start)
    titles, header, skip = _header(start, delimiter, name)
    path, quoted = workspace.scratch_file(), '"' in text
    path.write_text(text, "utf-8", newline="")
    # DuckDB lets a quote that is never closed swallow the rest of the file.
    if quoted and text.count('"') % 2 and (fault := _fault(path, delimiter, len(header), name)):
        raise fault
    # One column more than the header shows whether a row is too long.
    columns = [f"c{number}" for number in range(len(header) + 1)]
    try:
        staged = workspace.stage_csv(path, columns, delimiter, skip, quoted)
    except DatabaseError as error:
        raise _fault(path, delimiter, len(header), name) or error.at(place=name) from None
    padded = any(mark in text for mark in " \xa0") or (delimiter != "\t" and "\t" in text)
    cells = [f"nullif(trim({column}, ' \t\xa0'), '')" if padded else column for column in columns]
    if "'" in text:  # the apostrophe that keeps a spreadsheet from running a cell as a formula
        cells = [rf"regexp_replace({cell}, '^''(''*[-+=@])', '\1')" for cell in cells]
    listed = ", ".join(f"{cell} as {column}" for cell, column in zip(cells, columns, strict=True))
    again = " and ".join(f"c{number} = {literal(word)}" for number, word in enumerate(header) if word)
    rows = f"""(from (select rowid as row, {listed} from {staged})
        where coalesce({", ".join(columns)}) is not null and ({again}) is not true)"""

    def line_of(row: int) -> int:
        with path.open(encoding="utf-8", newline="") as file:
            lines = (line for line, cells in _records(file, delimiter) if line > skip and cells)
            return next(itertools.islice(lines, row, None), 0)

    named = [word or f"column {number}" for number, word in enumerate(header, 1)]
    table = Table(name, named, rows, workspace, line_of, titles)
    table.refuse_where(f"{columns[-1]} is not null", None, f"this row has more than the header's {len(header)} cells")
    if not table.select("1", "limit 1"):
        raise PerfkbError("there are no rows under the header", place=name)
    return table


def _records(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[Record]:
    """Each record with the line that it starts on."""
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict), 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            raise PerfkbError("a quote is not closed where its cell ends", place=f"line {line}") from None


def _filled(text: str, delimiter: str, most: int) -> list[Record]:
    return list(itertools.islice((record for record in _records(io.StringIO(text), delimiter) if any(record[1])), most))


def _delimiter(text: str) -> str:
    """The one that splits most of the first rows, and those into the same number of cells."""

    def evenness(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in _filled(text, delimiter, 50) if len(cells) > 1)
        return widths.total(), max(widths.values(), default=0)

    best = max("\t;,|", key=evenness)
    return best if evenness(best)[0] or evenness(" ")[1] < 2 else " "


def _header(text: str, delimiter: str, name: str) -> tuple[list[str], list[str], int]:
    """The titles above the header, the header, and how many lines come before the rows."""
    records = _filled(text, delimiter, 50)
    if not records:
        raise PerfkbError("the file is empty", place=name)
    fullest = max(sum(map(bool, cells)) for _, cells in records)
    at = next(n for n, (_, cells) in enumerate(records) if sum(map(bool, cells)) > fullest / 2)
    line, header = records[at]
    skip = line + sum(cell.count("\n") for cell in header)
    if any(cell.replace(".", "", 1).isdigit() for cell in header):  # sorting a file moves its header among the rows
        for _, cells in _filled(text, delimiter, 100_000):
            words = set(map(normal, cells))
            if words.intersection(ALGORITHM) and words.intersection(INSTANCE):
                header, skip = cells, line - 1
                break
    while not header[-1]:
        header.pop()
    for word, count in Counter(filter(None, header)).items():
        if count > 1:
            raise PerfkbError(f"{count} columns are called '{word}'", place=f"{name}, line {line}")
    return [" ".join(filter(None, cells)) for _, cells in records[:at]], header, skip


def _fault(path: Path, delimiter: str, width: int, name: str) -> PerfkbError | None:
    """Why DuckDB could not read the rows, in the user's terms."""
    with path.open(encoding="utf-8", newline="") as file:
        try:
            for line, cells in _records(file, delimiter, strict=True):
                if any(cells[width:]):
                    return PerfkbError(
                        f"this row has more than the header's {width} cells", place=f"{name}, line {line}"
                    )
        except PerfkbError as error:
            error.place = f"{name}, {error.place}"
            return error
    return None
