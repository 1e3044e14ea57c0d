"""Delimited text to a table. Python finds the delimiter and the header; DuckDB reads the rows."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.request import Request
from perfkb.readers.tables.cells.blocks import Rectangle, picked_lines, rejoined, unstacked
from perfkb.readers.tables.cells.headers import LOOKED_AT, Header, Record, find_header, record
from perfkb.readers.tables.cells.lazy_copy import LazyCopy
from perfkb.readers.tables.cells.numbers import spelling_of
from perfkb.readers.tables.cells.regular_files import regular_table
from perfkb.readers.tables.cells.staging import (
    MAX_ROW_BYTES,
    PADDING,
    Text,
    stage_text,
    table_of_staged,
    too_long,
)
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.cells.units import bracketed_unit
from perfkb.store.workspace import DatabaseError, Workspace

_QUOTE_HINT = 'A quote inside a quoted cell is written twice: "5"" disk".'
_MARKDOWN = re.compile(r"\*\*([^*|\n]+)\*\*|`([^`|\n]+)`|\[([^\[\]|\n]+)\]\([^()|\n]*\)")
"""Bold text, code and links."""
_PIPED_ROW = re.compile(r"^[> ]*\|.*\|", re.MULTILINE)
_QUOTED_ROW = re.compile(r"^> *(?=\|)", re.MULTILINE)
_ALIGNMENT = re.compile(r'("[^"\n]*")|^[ \t]+|[ \t]+$|([ \t])[ \t]*', re.MULTILINE)
"""A quoted cell, or the spaces that line up columns."""
_SEARCHED_FOR_BLOCKS = 2000
_EVEN_SHARE = 0.7
"""Spaces are the delimiter if more than this share of the lines have the same number of words."""


class _Copied(NamedTuple):
    """The marks in a text that call for cleaning, and how many quotes it has."""

    marks: str
    quotes: int


def read_delimited(
    blocks: Iterator[str], original: Path, name: str, workspace: Workspace, request: Request
) -> Table:
    """`blocks` are the text in pieces of whole lines, so that a large file is never held whole."""
    start = next(blocks, "")
    path = workspace.scratch_file()
    delimiter = request.delimiter
    if said := re.match(r'"?sep=(.)"?[,;\t]*\n', start):  # a line that tells Excel the delimiter
        start = "\n" + start[said.end() :]
        delimiter = delimiter or said[1]
    if name.lower().endswith(".md") and _PIPED_ROW.search(start):
        start, delimiter = _without_prose(start), "|"
    delimiter = delimiter or _delimiter(start)
    blocks = itertools.chain([start], blocks)
    if request.rows:
        picked = picked_lines(list(_records(io.StringIO(start), delimiter)), request)
        blocks = _only(picked, blocks)
    marks, quotes = _copy(blocks, original, path, delimiter, name)
    if rectangle := _rearranged(path, delimiter, request, name):
        return replace(rectangle.table(name, workspace, "line"), delimiter=delimiter)
    header = find_header(_read(path, delimiter), request.header)
    if delimiter == " ":
        header = header._replace(names=_with_units_attached(header.names))
    if delimiter in "\t " and _has_row_names(_read(path, delimiter), header):
        header = header._replace(names=["", *header.names])
    text = Text(path, header.width, delimiter, header.skip, marks)
    width = len(header.names)

    def locate(row: int) -> int:
        starts = (row.line for row in _body(_read(path, text.delimiter), header))
        return next(itertools.islice(starts, row, None), 0)

    def may_have_lost(rows: int) -> bool:
        """DuckDB lets a stray quote swallow the rows after it."""
        return bool(quotes and (quotes % 2 or rows != _count_lines(path) - header.skip))

    if table := regular_table(text, header.names, name, workspace, locate):
        if may_have_lost(table.size):
            _checked_width(text, width, name, request)
        return replace(table, titles=header.titles, delimiter=delimiter)
    try:
        staged = stage_text(workspace, text, header.names)
    except DatabaseError:
        widest = _checked_width(text, width, name, request)
        staged = stage_text(workspace, text._replace(width=widest), header.names)
    ((rows, fit),) = workspace.rows(f"select count(*), max(fit) from {staged}")
    if fit == 1 or may_have_lost(rows):
        _checked_width(text, width, name, request)
    table = table_of_staged(name, header.names, staged, workspace, locate, comments="#" in marks)
    return replace(table, titles=header.titles, delimiter=delimiter)


def _without_prose(document: str) -> str:
    """Return the tables of a Markdown document, each with its heading. No line is moved."""
    lines = document.split("\n")
    lacks_heading = False
    for at, line in reversed(list(enumerate(lines))):
        if _PIPED_ROW.match(line):
            lacks_heading = True
        elif lacks_heading and (heading := re.match(r"[> ]*#+ +([^|]+)$", line)):
            lines[at], lacks_heading = heading[1], False
        else:
            lines[at] = ""
    return "\n".join(lines)


def _only(picked: list[range], blocks: Iterable[str]) -> Iterator[str]:
    """Yield the text with all other lines empty, so that each line keeps its number."""
    numbers = itertools.count(1)
    for block in blocks:
        lines = zip(io.StringIO(block), numbers, strict=False)
        yield "".join(line if any(n in span for span in picked) else "\n" for line, n in lines)


def _rearranged(path: Path, delimiter: str, request: Request, name: str) -> Rectangle | None:
    """Return the rows of a file that is no rectangle. Its first rows must show that."""

    def rectangle(records: list[Record]) -> Rectangle | None:
        may_join = delimiter != " " and not request.ragged and not request.header
        joined = rejoined(records, delimiter) if may_join else None
        return joined or unstacked(records, request.header)

    first = list(itertools.islice(_read(path, delimiter), _SEARCHED_FOR_BLOCKS))
    return rectangle(first) and rectangle(list(_read(path, delimiter, strict_for=name)))


def _body(records: Iterable[Record], header: Header) -> Iterator[Record]:
    return (row for row in records if row.line > header.skip and row.cells)


def _with_units_attached(words: list[str]) -> list[str]:
    """Where spaces set off the columns, `Time (ms)` is still one header."""
    names = words[:1]
    for word in words[1:]:
        if word.startswith(("(", "[")) and bracketed_unit(f"{names[-1]} {word}"):
            names[-1] += f" {word}"
        else:
            names.append(word)
    return names


def _has_row_names(records: Iterable[Record], header: Header) -> bool:
    """R's write.table gives the first column no cell in the header."""
    rows = list(itertools.islice(_body(records, header), LOOKED_AT))
    longer = all(len(row.cells) == len(header.names) + 1 and row.cells[-1] for row in rows)
    return longer and len({row.cells[0] for row in rows}) == len(rows) > 1


def _copy(blocks: Iterable[str], original: Path, path: Path, delimiter: str, name: str) -> _Copied:
    """Write the text in the form that DuckDB reads."""
    marks: set[str] = set()
    quotes = 0
    with LazyCopy(path, original) as file:
        for block in blocks:
            if "\0" in block:
                file.flush()
                line = _count_lines(path) + block.count("\n", 0, block.index("\0")) + 1
                raise PerfkbError(
                    "this is not text: it holds a NUL character",
                    place=f"{name}, line {line}",
                    hint="If it is text in UTF-16 without a byte order mark, "
                    "say --encoding utf-16-le.",
                )
            if delimiter == " ":
                block = _ALIGNMENT.sub(_squeezed, block)
            if delimiter == "|":
                block = _QUOTED_ROW.sub("", block)
                block = _MARKDOWN.sub(lambda found: found[1] or found[2] or found[3], block)
            if '"' in block:
                quotes += block.count('"')
                if ' "' in block:
                    block = re.sub(rf'(?<=[{re.escape(delimiter)}\n]) +(?="[^"])', "", block)
            marks.update(mark for mark in f"{PADDING}\"'#_" if mark != delimiter and mark in block)
            encoded = block.encode()
            if len(encoded) > MAX_ROW_BYTES:
                file.flush()
                for line, row in enumerate(encoded.split(b"\n"), _count_lines(path) + 1):
                    if len(row) > MAX_ROW_BYTES:
                        raise too_long(name, line)
            file.write(encoded)
    if quotes and delimiter in PADDING:
        marks.add(delimiter)
    return _Copied("".join(marks), quotes)


def _count_lines(path: Path) -> int:
    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**18) + file.readline(), b"")
        return sum(block.count(b"\n") + (not block.endswith(b"\n")) for block in blocks)


def _squeezed(found: re.Match[str]) -> str:
    return found[1] or (" " if found[2] else "")


def _read(path: Path, delimiter: str, strict_for: str = "") -> Iterator[Record]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from _records(file, delimiter, strict_for)


def _records(lines: Iterable[str], delimiter: str, strict_for: str = "") -> Iterator[Record]:
    """With the name of a file to be strict for, a stray quote is refused."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=bool(strict_for)
    )
    line = 1
    try:
        for cells in reader:
            yield record(line, reader.line_num, cells)
            line = reader.line_num + 1
    except csv.Error:
        if strict_for:
            place = f"{strict_for}, line {line}"
            raise PerfkbError(
                "a quote is not closed where its cell ends", place=place, hint=_QUOTE_HINT
            ) from None


def _delimiter(text: str) -> str:
    """Return the mark that splits most of the first rows, into the same number of cells."""
    lines = list(itertools.islice(io.StringIO(text), 4 * LOOKED_AT))

    def evenness(delimiter: str) -> tuple[int, int]:
        filled = (row.cells for row in _records(lines, delimiter) if any(row.cells))
        rows = itertools.islice(filled, LOOKED_AT)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return widths.total(), max(widths.values(), default=0)

    best = max("\t;,|&", key=evenness)
    if 2 * evenness(best)[0] > evenness(" ")[0]:
        return best
    # Spaces in a single column of names do not make it two columns.
    widths = Counter(len(line.split()) for line in lines if line.strip())
    is_even = max(widths.values(), default=0) > _EVEN_SHARE * widths.total()
    has_columns = is_even or any(map(spelling_of, " ".join(lines).split()))
    return " " if evenness(" ")[0] >= 2 and has_columns and len(lines[-1].split()) != 1 else best


def _checked_width(text: Text, width: int, name: str, request: Request) -> int:
    """Return the most cells in a row, and refuse what DuckDB cannot read or would misread."""
    widest = width
    for row in _read(text.path, text.delimiter, strict_for=name):
        place = f"{name}, line {row.line}"
        widest = max(widest, len(row.cells))
        if row.line <= text.skip or not row.cells or row.cells[0].startswith("# "):
            continue
        swallowed = sum(cell.count(text.delimiter) for cell in row.cells if "\n" in cell)
        lacks_cells = len(row.cells) < width or swallowed >= width - 1
        if row.last > row.line and width > 1 and lacks_cells:
            message = f"a quote opens here and swallows the rows up to line {row.last}"
            raise PerfkbError(message, place=place, hint=_QUOTE_HINT)
        if any(row.cells[width:]) and not request.ragged:
            message = f"this row has more than the header's {width} cells"
            if not _has_shifted_cells(text, width):
                raise Doubt(message, [Choice("further cells are remarks", {"ragged": True})], place)
            hint = "A cell that holds the separator needs quotes."
            raise PerfkbError(message, place=place, hint=hint)
    return widest


def _has_shifted_cells(text: Text, width: int) -> bool:
    """Whether a long row has a number past the header, or where the first whole rows have text.

    A spreadsheet pads the header for the notes beside a table. Only decimals show a shift there.
    """
    above = itertools.takewhile(lambda row: row.line <= text.skip, _read(text.path, text.delimiter))
    padded = max((len(row.cells) for row in above), default=0)

    def body() -> Iterator[list[str]]:
        rows = (row for row in _read(text.path, text.delimiter) if row.line > text.skip)
        return (row.cells for row in rows if row.cells and not row.cells[0].startswith("# "))

    whole = (cells for cells in body() if not any(cells[width:]))
    filled = [
        (column, cell)
        for cells in itertools.islice(whole, LOOKED_AT)
        for column, cell in enumerate(cells)
        if cell
    ]
    numeric = {column for column, cell in filled if spelling_of(cell)}
    textual = {column for column, _ in filled} - numeric

    def is_shifted(cells: list[str]) -> bool:
        if len(cells) == padded and not cells[width].isdigit():
            cells = cells[:width]
        return any(
            spelling_of(cell) for at, cell in enumerate(cells) if at >= width or at in textual
        )

    return any(is_shifted(cells) for cells in body() if any(cells[width:]))
