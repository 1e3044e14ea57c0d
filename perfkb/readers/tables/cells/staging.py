"""Brings rows of text into the workspace.

DuckDB's sniffer stays off, since it misreads files silently.
"""

import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted
from perfkb.expressions.sql import literal
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.vocabulary import numbered
from perfkb.store.workspace import Workspace

MOST_COLUMNS = 20_000
MOST_PLAIN_COLUMNS = 24
MAX_ROW_BYTES = 8_000_000
_LARGE = 512 << 20
"""Bytes of text. Staged, it takes twice as much, so beyond this it goes to the disk."""
PADDING = " \t\xa0\u2009\u200b\u202f\u3000\ufeff"


class Text(NamedTuple):
    """A scratch file in UTF-8, with rows of up to `width` cells. Its `marks` call for cleaning."""

    path: Path
    width: int
    delimiter: str = ","
    skip: int = 0
    marks: str = f"{PADDING}\"'"


def stage_text(workspace: Workspace, text: Text, header: Sequence[str]) -> str:
    """A new table with the cleaned cells.

    Its `fit` is -1 for a row that ends early, and 1 for one with more cells.
    """
    if max(text.width, len(header)) > MOST_COLUMNS:
        raise PerfkbError(f"a row has more than {MOST_COLUMNS:,} cells, the limit")
    size = text.path.stat().st_size
    if size > _LARGE and len(header) <= MOST_PLAIN_COLUMNS:
        workspace.spill_beyond(size // 2)
    # One column more than any known row has shows whether a row is too long.
    raw = [f"r{number}" for number in range(max(text.width, len(header)) + 1)]
    own, further = raw[: len(header)], raw[len(header) :]
    is_long = " or ".join(f"{cleaned(column, text.marks)} is not null" for column in further)
    is_short = f"{raw[len(header) - 1]} is null"
    fit = f"(case when {is_long} then 1 when {is_short} then -1 else 0 end)::tinyint"
    return stage_cells(workspace, read_csv(text, raw, pads=True), own, text.marks, fit)


def too_long(name: str, line: int | str) -> PerfkbError:
    place = f"{name}, line {line}" if isinstance(line, int) else f"{name}, {line}"
    limit = f"{MAX_ROW_BYTES // 10**6} MB"
    return PerfkbError(f"this row has more than {limit} of text, the limit", place=place)


def read_csv(text: Text, columns: Sequence[str], pads: bool) -> str:
    """Return SQL for the rows.

    If it `pads`, the cells that a row lacks are null. Otherwise such a row is an error, and the
    empty cells are null.
    """
    null = "\x01" if pads else ""
    types = ", ".join(f"{column}: 'text'" for column in columns)
    is_unquoted = '"' not in text.marks
    return f"""read_csv({literal(str(text.path))}, columns = {{{types}}},
        auto_detect = false, hive_partitioning = false, header = false, compression = 'none',
        delim = {literal(text.delimiter)}, quote = '"', escape = '"', new_line = '\\n',
        skip = {text.skip}, null_padding = {pads}, nullstr = '{null}',
        max_line_size = {MAX_ROW_BYTES}, buffer_size = {2 * MAX_ROW_BYTES},
        parallel = {is_unquoted})"""


def stage_cells(
    workspace: Workspace, relation: str, cells: Sequence[str], marks: str, fit: str = "0"
) -> str:
    if len(cells) > MOST_PLAIN_COLUMNS:
        listed = (
            f"list_transform([{', '.join(cells)}], lambda cell: {cleaned('cell', marks)}) as cells"
        )
    else:
        listed = ", ".join(
            f"{cleaned(cell, marks)} as c{number}" for number, cell in enumerate(cells)
        )
    return workspace.stage(f"select {fit} as fit, {listed} from {relation}")


def cleaned(cell: str, marks: str) -> str:
    """Return SQL for a cell without padding, or the apostrophe that hides a formula."""
    if padding := [mark for mark in PADDING if mark in marks]:
        padded = " or ".join(
            f"{end}({cell}, '{mark}')" for mark in padding for end in ("prefix", "suffix")
        )
        cell = f"if({padded}, trim({cell}, '{''.join(padding)}'), {cell})"
    if "'" in marks:
        cell = rf"if(prefix({cell}, ''''), regexp_replace({cell}, '^''(''*[-+=@])', '\1'), {cell})"
    return f"nullif({cell}, '')"


def column_names(header: Sequence[str]) -> list[str]:
    return numbered([word or f"column {number}" for number, word in enumerate(header, 1)])


def table_of_staged(
    name: str,
    header: Sequence[str],
    staged: str,
    workspace: Workspace,
    locate: Callable[[int], int | str],
    comments: bool = False,
) -> Table:
    """The staged rows, without empty ones and repeated headers, as joined files have them."""
    packed = len(header) > MOST_PLAIN_COLUMNS
    rows = f"(select rowid as row, * from {staged})"
    table = Table(name, column_names(header), rows, workspace, locate, packed=packed)
    cells = [f"cells[{n + 1}]" if packed else f"c{n}" for n in range(len(header))]
    empty = "list_count(cells) = 0" if packed else " and ".join(f"{cell} is null" for cell in cells)
    again = [f"{cell} = {literal(word)}" for cell, word in zip(cells, header, strict=True) if word]
    repeated = " and ".join(again[:MOST_PLAIN_COLUMNS]) or "false"
    is_comment = f"prefix({cells[0]}, '# ')"
    if comments and (count := workspace.value(f"delete from {staged} where {is_comment}")):
        table.note(f"left out {counted(count, 'comment')}: a line that starts with '# ' is no row.")
    workspace.run(f"delete from {staged} where {empty}")
    if headers := workspace.value(f"delete from {staged} where {repeated}"):
        table.note(f"left out {counted(headers, 'row')} that repeated the header.")
    if not workspace.value(f"select 1 from {staged} limit 1"):
        raise PerfkbError("there are no rows under the header", place=name)
    return replace(table, has_short_rows=table.has_row("fit = -1"))


def table_of_rows(
    name: str,
    header: list[str],
    rows: Iterable[Sequence[str]],
    workspace: Workspace,
    locate: Callable[[int], int | str],
) -> Table:
    """A table from rows of Python strings, which may add to the `header` as they come.

    `locate` counts from 0.
    """
    path = workspace.scratch_file()
    width = 0
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
        for number, row in enumerate(rows):
            if writer.writerow(row or [""]) > MAX_ROW_BYTES:
                raise too_long(name, locate(number))
            width = max(width, len(row))
    if not header:
        raise PerfkbError("there are no rows", place=name)
    staged = stage_text(workspace, Text(path, width), header)
    return replace(table_of_staged(name, header, staged, workspace, locate), has_short_rows=False)
