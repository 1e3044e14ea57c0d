"""Dates with the day or the month first, which would compare wrongly as text."""

import datetime
import re

from perfkb.errors import PerfkbError
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.table import Table

_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})(,? .*)?", re.ASCII)
_MONTHS = 12


def date_sql(table: Table, column: int) -> str | None:
    """SQL for a column of such dates as YYYY-MM-DD; None for any other column."""
    if not any(map(_DATE.fullmatch, table.first_cells(column))):
        return None
    cells = notation.words(table, column)
    dates = {cell: found for cell in cells if (found := _DATE.fullmatch(cell))}
    if 2 * len(dates) <= len(cells):
        return None
    order = table.request.dates
    if order is None and any(int(each[1]) > _MONTHS or each[2] == "." for each in dates.values()):
        order = "day-first"
    elif order is None and any(int(each[3]) > _MONTHS for each in dates.values()):
        order = "month-first"
    for cell in (
        cell for cell, each in dates.items() if order is None and int(each[1]) != int(each[3])
    ):
        choices = [
            Choice(f"'{cell}' has the {part} first", {"dates": f"{part}-first"})
            for part in ("day", "month")
        ]
        raise Doubt(
            f"'{cell}' may start with the day or with the month",
            choices,
            table.place_of(column, cell),
        )
    meant = []
    for cell, each in dates.items():
        day, month = (each[3], each[1]) if order == "month-first" else (each[1], each[3])
        try:
            meant.append(
                datetime.date(int(each[4]), int(month), int(day)).isoformat()
                + _time_of_day(each[5])
            )
        except ValueError:
            raise PerfkbError(
                f"'{cell}' is no date like the others", place=table.place_of(column, cell)
            ) from None
    table.note(
        f"the dates under '{table.header[column]}' are stored as {meant[0]}, so that they compare by time."
    )
    lookup = table.workspace.stage_columns({"written": ("text", dates), "meant": ("text", meant)})
    return f"coalesce((select meant from {lookup} where written = c{column}), c{column})"


def _time_of_day(text: str | None) -> str:
    found = re.fullmatch(r"(?i),? (\d\d?)(:[\d:.]+) ?([ap]m)?", text or "")
    if not found:
        return text or ""
    hour = int(found[1]) % 12 + 12 * (found[3].lower() == "pm") if found[3] else int(found[1])
    return f" {hour:02}{found[2]}"
