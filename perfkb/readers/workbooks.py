"""A sheet of an Excel or OpenDocument workbook as a table."""

import datetime
from dataclasses import replace
from pathlib import Path

from perfkb.errors import PerfkbError, some, unknown
from perfkb.names import spell_number
from perfkb.readers.headers import find_header, record
from perfkb.readers.staging import table_of_rows
from perfkb.readers.table import Table
from perfkb.store.workspace import Workspace

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_workbook(path: Path, sheet: str | None, name: str, workspace: Workspace) -> Table:
    """Without a stated `sheet`, the only one that is visible and not empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        visible = {s.name: s.visible for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet}
        if sheet is not None and sheet not in visible:
            raise unknown("sheet", sheet, visible)
        names = [sheet] if sheet else [each for each in visible if visible[each] == SheetVisibleEnum.Visible]
        sheets = [each for each in map(book.get_sheet_by_name, names) if each.height]
    except CalamineError as error:
        raise PerfkbError(f"this workbook cannot be read: {error}") from None
    if len(sheets) > 1:
        message = f"the workbook has {len(sheets)} sheets: {some((each.name for each in sheets), 20)}"
        raise PerfkbError(message, hint="Pick one with --sheet NAME, or write its path as BOOK.xlsx/NAME.")
    rows = [[_text(cell) for cell in row] for each in sheets for row in each.to_python()]
    first = (sheets[0].start or (0, 0))[0] + 1 if sheets else 1
    header = find_header((record(n, n, row) for n, row in enumerate(rows, first)), name, "row")
    body = rows[header.skip + 1 - first :]
    table = table_of_rows(name, header.names, body, workspace, lambda row: f"row {header.skip + 1 + row}")
    return replace(table, titles=header.titles)


def _text(cell: object) -> str:
    if isinstance(cell, datetime.time):  # a duration under a day, in a clock's format
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    if isinstance(cell, datetime.timedelta):
        return f"{spell_number(cell.total_seconds())} s"
    if isinstance(cell, float):
        return spell_number(cell)
    return str(cell).lower() if isinstance(cell, bool) else str(cell).replace("\r\n", "\n").replace("\r", "\n")
