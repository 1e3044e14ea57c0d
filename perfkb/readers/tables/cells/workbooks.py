"""A sheet of an Excel or OpenDocument workbook as a table."""

import datetime
import re
import unicodedata
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError, some, unknown
from perfkb.names import spell_number
from perfkb.readers import archives
from perfkb.readers.request import Request
from perfkb.readers.tables.cells.blocks import picked_lines, unstacked
from perfkb.readers.tables.cells.headers import find_header, is_labels, record
from perfkb.readers.tables.cells.staging import table_of_rows
from perfkb.readers.tables.cells.table import Table
from perfkb.store.workspace import Workspace

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MOST_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb"""\sr=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>/]*>""")


def read_workbook(
    path: Path, sheet: str | None, name: str, workspace: Workspace, request: Request
) -> Table:
    """Read the stated `sheet`, or the only visible one that is more than a column of notes."""
    sheets, merged = _sheets(path, sheet)
    notes = []
    if any(page.width > 1 for page in sheets):
        notes = [page.name for page in sheets if page.width < 2]
    sheets = [page for page in sheets if page.name not in notes]
    if not sheets:
        raise PerfkbError("the workbook is empty")
    if len(sheets) > 1:
        names = [page.name for page in sheets]
        raise archives.which_part(f"the workbook has {len(names)} sheets: {some(names, 20)}", names)
    (chosen,) = sheets
    rows = [[_text(cell) for cell in row] for row in chosen.to_python(preserve_errors=True)]
    top, left = chosen.start or (0, 0)
    records = [record(n, n, row) for n, row in enumerate(rows, top + 1)]
    # Only the first of merged cells has the text. A header's rows need no copy of it.
    for (first, column), (last, _) in chosen.merged_cell_ranges if merged else ():
        own = records[first - top : last - top + 1] if first >= top else []
        if 0 <= column - left < len(rows[0]) and not all(map(is_labels, own)):
            for row in own[1:]:
                row.cells[column - left] = own[0].cells[column - left]
    if request.rows:
        picked = picked_lines(records, request)
        records = [row for row in records if any(row.line in span for span in picked)]
    if rectangle := unstacked(records, request.header):
        table = rectangle.table(name, workspace, "row")
    else:
        header = find_header(records, request.header)
        body = [row for row in records if row.line > header.skip]
        cells = (row.cells for row in body)
        table = table_of_rows(name, header.names, cells, workspace, lambda n: f"row {body[n].line}")
        table = replace(table, titles=header.titles)
    for sheet_name in notes:
        table.note(f"left out the sheet '{sheet_name}', which holds no table.")
    return table


def _sheets(path: Path, sheet: str | None) -> tuple[list["CalamineSheet"], bool]:
    """The sheets that are not empty, and whether their merged cells are known."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    merged = True
    if zipfile.is_zipfile(path):
        with archives.readable(), zipfile.ZipFile(path) as archive:
            # The library cannot tell the merged cells of an OpenDocument file.
            merged = "mimetype" not in archive.namelist()
            for part in archive.namelist():
                _refuse_vast(archive.read(part) if part.lower().endswith(".xml") else b"")
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        visible = {
            s.name: s.visible for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet
        }
        if sheet is not None and sheet not in visible:
            raise unknown("sheet", sheet, visible)
        shown = [title for title in visible if visible[title] == SheetVisibleEnum.Visible]
        names = [sheet] if sheet else shown
        sheets = [book.get_sheet_by_name(title, load_merged_cells=merged) for title in names]
    except CalamineError as error:
        raise PerfkbError(f"this workbook cannot be read: {error}") from None
    return [page for page in sheets if page.height], merged


def _refuse_vast(xml: bytes) -> None:
    """The library allocates the whole rectangle around a sheet's cells, however few they are."""
    letters = b""
    height = 0
    for found in _FILLED_CELL.finditer(xml):
        letters = max(letters, found[1].upper(), key=lambda text: (len(text), text))
        height = max(height, int(found[2]))
    width = 0
    for letter in letters:
        width = 26 * width + letter - ord("A") + 1
    if height * width > MOST_CELLS:
        raise PerfkbError(
            f"a sheet reaches to {letters.decode()}{height}, "
            f"which is more than {MOST_CELLS:,} cells, the limit",
            hint="Delete any stray cell far from the table, or save the sheet as CSV.",
        )


def _text(cell: object) -> str:
    cell = getattr(cell, "value", cell)  # a formula's error, as a CSV file would have it
    if isinstance(cell, datetime.time):  # a duration under a day, in a clock's format
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    if isinstance(cell, datetime.timedelta):
        return f"{spell_number(cell.total_seconds())} s"
    if isinstance(cell, float):
        return spell_number(cell)
    return str(cell).lower() if isinstance(cell, bool) else _plain(str(cell))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
