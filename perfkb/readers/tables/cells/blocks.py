"""Sheets that are not one rectangle: blocks under titles, and separators inside a cell."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.names import common_prefix
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.request import Request
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.headers import Record, find_header, has_number, is_labels
from perfkb.readers.tables.cells.numbers import spelling_of
from perfkb.readers.tables.cells.staging import table_of_rows
from perfkb.readers.tables.cells.table import Table
from perfkb.store.workspace import Workspace

_DECORATION = "=#*-_~[]<>: "


class Rectangle(NamedTuple):
    """Rows under one header, and a `note` on how they were brought there."""

    names: list[str]
    rows: list[Record]
    note: str

    def table(self, name: str, workspace: Workspace, unit: str) -> Table:
        """Return it staged. A place in it is a `unit` of the file: a line or a row."""
        for row in self.rows:
            if any(row.cells[len(self.names) :]):
                place = f"{name}, {unit} {row.line}"
                raise PerfkbError("this row has more cells than its header", place=place)
        cells = (row.cells for row in self.rows)
        table = table_of_rows(
            name, self.names, cells, workspace, lambda row: f"{unit} {self.rows[row].line}"
        )
        table.note(self.note)
        return table


@dataclass
class _Block:
    """`line` is that of its title, or else of its header."""

    title: str
    names: list[str]
    line: int
    rows: list[Record] = field(default_factory=list)


def picked_lines(records: list[Record], request: Request) -> list[range]:
    """Return the lines that --rows picks, with those of their header."""
    spans = [span.partition("-") for span in f"{request.rows},{request.header}".split(",")]
    lines = [
        range(int(first), int(last or (2**62 if dash else first)) + 1)
        for first, dash, last in spans
        if first.isdigit()
    ]
    start = min(span.start for span in lines)
    above = [row for row in records if row.line < start and _is_header(row)]
    first = next((row for row in records if row.line >= start and len(row.filled) > 1), None)
    if above and first and not _is_header(first) and not request.header:
        lines.append(range(above[-1].line, above[-1].last + 1))
    return lines


def unstacked(records: list[Record], stated_header: str | None) -> Rectangle | None:
    """Return the blocks as one table, aligned by header, unless the sheet is one already."""
    rows = [row for row in records if row.filled]
    blocks = [block for block in _blocks(rows, stated_header) if block.rows] if rows else []
    if len(blocks) < 2:
        return None
    first, *others = blocks
    if all(block.names == first.names and not block.title for block in others):
        return None
    if any(2 * len({*block.names} & {*first.names}) <= len(first.names) for block in others):
        return _side_by_side(blocks)

    names = list(dict.fromkeys(name for block in blocks for name in block.names))
    heading, titles = _as_column([block.title for block in blocks])
    aligned = []
    for block, title in zip(blocks, titles, strict=True):
        for row in block.rows:
            cells = dict(zip(block.names, row.cells, strict=False))
            own = [cells.get(name, "") for name in names] + row.cells[len(block.names) :]
            aligned.append(row._replace(cells=[title, *own] if heading else own))
    note = f"read {len(blocks)} blocks as one table"
    if not heading:
        return Rectangle(names, aligned, f"{note}.")
    return Rectangle([heading, *names], aligned, f"{note}, with their titles under '{heading}'.")


def _blocks(rows: list[Record], stated_header: str | None) -> Iterator[_Block]:
    header = find_header(rows, stated_header or _line_that_comes_again(rows))
    names = vocabulary.numbered([name or f"column {n}" for n, name in enumerate(header.names, 1)])
    above = [row for row in rows if row.line <= header.skip]
    own = [row.cells for row in above[len(header.titles) :]]
    body = rows[len(above) :]
    headings = _headings(body, bool(header.titles))
    block = _Block(header.titles[-1] if header.titles else "", names, rows[0].line)
    for at, row in enumerate(body, len(above)):
        before, is_last = rows[max(at - 1, 0)], row is rows[-1]
        is_set_off = len(before.filled) == 1 or before.last + 1 < row.line
        has_corner_title = bool(own) and is_set_off and row.cells[1:] == own[-1][1:]
        if row.line in headings:
            yield block
            block = _Block(row.filled[0], block.names, row.line)
        elif row.cells in own or (
            not is_last and (has_corner_title or _heads(row, block, is_set_off))
        ):
            title = block.title if not block.rows else ""
            line = block.line if title else row.line
            while block.rows and len(block.rows[-1].filled) == 1:
                banner = block.rows.pop()
                title, line = title or banner.filled[0].strip(_DECORATION), banner.line
            if has_corner_title and row.cells not in own:
                block.title = block.title or names[0]
                title = row.cells[0]
            yield block
            is_same = row.cells in own or has_corner_title
            block = _Block(title, names if is_same else _names_in(row), line)
        else:
            block.rows.append(row)
    yield block


def _names_in(row: Record) -> list[str]:
    last = max(at for at, cell in enumerate(row.cells) if cell)
    cells = enumerate(row.cells[: last + 1], 1)
    return vocabulary.numbered([cell or f"column {number}" for number, cell in cells])


def _line_that_comes_again(rows: list[Record]) -> str | None:
    """Return the line of a header such as `design,0,1,2`, which shows by heading two blocks."""
    first = next((row for row in rows if len(row.filled) > 1), rows[0])
    if not has_number(first) or any("." in cell for cell in first.cells):
        return None
    titled = (row for title, row in pairwise(rows) if len(title.filled) == 1)
    comes_again = any(row.cells == first.cells and row is not first for row in titled)
    return str(first.line) if comes_again else None


def _is_header(row: Record) -> bool:
    cells = row.filled
    if not is_labels(row) or not 1 < len(cells) == len(set(cells)):
        return False
    return not any(vocabulary.outcome_of(cell) for cell in cells[1:])


def _heads(row: Record, block: _Block, is_set_off: bool) -> bool:
    """Whether a row is a header: with most names of the one above, or set off and with new ones."""
    shared = sum(cell in block.names and not spelling_of(cell) for cell in row.filled)
    if shared > 1 and 2 * shared > len(row.filled):
        return True
    if not (is_set_off or row.cells[0] == block.names[0]) or not _is_header(row):
        return False
    recurs = any(set(row.filled) & set(earlier.cells) for earlier in block.rows)
    return not recurs and any(map(has_number, block.rows))


def _headings(body: list[Record], is_titled: bool) -> set[int]:
    """Return the lines of lone cells that head sections in which the same rows come again."""
    lone = [at for at, row in enumerate(body[:-1]) if len(row.filled) == 1]
    starts = [at for at in lone if has_number(body[at + 1]) and at + 1 not in lone]
    if not starts or not (is_titled or starts[0] == 0):
        return set()
    sections = [
        {row.filled[0] for row in body[start + 1 : end] if len(row.filled) > 1}
        for start, end in zip([-1, *starts], [*starts, None], strict=True)
    ]
    first, *others = filter(None, sections)
    come_again = bool(others) and all(2 * len(first & names) > len(names) for names in others)
    return {body[at].line for at in starts} if come_again else set()


def _as_column(titles: list[str]) -> tuple[str, list[str]]:
    """Return a header and cells: `n = 10` and `n = 20` give n. Equal titles give no column."""
    titles = [title.strip(_DECORATION) for title in titles]
    if len(set(titles)) < 2:
        return "", titles
    shared = re.match(r"([^\W\d][\w ]*?) *[ :=] *(?=[^ :=]*$)", common_prefix(titles))
    if shared and all(title[shared.end() :] for title in titles):
        return shared[1], [title[shared.end() :] for title in titles]
    return "title", [title or f"block {number}" for number, title in enumerate(titles, 1)]


def _side_by_side(blocks: list[_Block]) -> Rectangle:
    """Return blocks with other columns as one table, if they have the same rows, or else ask."""
    first, *others = blocks
    keys = [row.cells[0] for row in first.rows]
    if any([row.cells[0] for row in block.rows] != keys for block in others):
        choices = [
            Choice(f"only {some(block.names)}", {"rows": f"{block.line}-{block.rows[-1].last}"}, n)
            for n, block in enumerate(blocks)
        ]
        lines = some(block.line for block in blocks)
        raise Doubt(f"tables with other columns start at the lines {lines}", choices)
    names = first.names[:1] + [name for block in blocks for name in block.names[1:]]
    rows = [row._replace(cells=row.cells[:1]) for row in first.rows]
    for block in blocks:
        for row, own in zip(rows, block.rows, strict=True):
            row.cells.extend((own.cells + [""] * len(block.names))[1 : len(block.names)])
    return Rectangle(names, rows, f"read {len(blocks)} blocks with the same rows side by side.")


def rejoined(records: list[Record], delimiter: str) -> Rectangle | None:
    """Return the table in which one column's text holds the separator, if that explains all rows.

    Text that ends in a number, or that may start with another's decimals, is never joined: `i,1,5`
    and `i,1,5,ok` may have a decimal comma.
    """
    rows = [row for row in records if row.filled]
    header, *body = rows or [Record(0, 0, [])]
    width = len(header.cells)
    long = [row for row in body if any(row.cells[width:])]
    if not long or not all(header.cells) or not _is_header(header):
        return None
    if any(len(row.cells) < width for row in body):
        return None

    def joined(row: Record, at: int) -> Record:
        end = at + len(row.cells) - width + 1
        text = delimiter.join(row.cells[at:end])
        return row._replace(cells=[*row.cells[:at], text, *row.cells[end:]])

    def kinds(row: Record) -> list[bool]:
        return [bool(spelling_of(cell)) for cell in row.cells]

    whole = {tuple(kinds(row)) for row in body if len(row.cells) == width}
    fitting = []
    for at in range(width):
        ends = [row.cells[at + len(row.cells) - width] for row in long]
        shapes = {tuple(kinds(joined(row, at))) for row in long}
        are_alike = shapes <= whole if whole else len(shapes) == 1 and any(*shapes)
        has_decimals = at > 0 and any(
            row.cells[at - 1].isdigit() and row.cells[at].isdigit() for row in long
        )
        if are_alike and not has_decimals and all(end and not spelling_of(end) for end in ends):
            fitting.append(at)
    unnamed = [at for at in fitting if not hints.names_a_key(header.cells[at])]
    if len(unnamed or fitting) != 1:
        return None
    (at,) = unnamed or fitting
    note = f"in {counted(len(long), 'row')}, '{header.cells[at]}' holds the separator."
    return Rectangle(header.cells, [joined(row, at) for row in body], note)
