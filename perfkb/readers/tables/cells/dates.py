"""Dates with the day or the month first, which would compare wrongly as text."""

import datetime
import re
from collections.abc import Mapping

from perfkb.errors import PerfkbError
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.table import Table

_DATE = re.compile(
    r"(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4})(?P<rest>,? .*)?",
    re.ASCII,
)
_CLOCK = re.compile(r"(?i),? (?P<hour>\d\d?)(?P<rest>:[\d:.]+) ?(?P<half>[ap]m)?")
_MONTHS = 12
_HALF_A_DAY = 12


def date_sql(table: Table, column: int) -> str | None:
    """SQL for a column of such dates as YYYY-MM-DD; None for any other column."""
    if not any(map(_DATE.fullmatch, table.first_cells(column))):
        return None
    cells = notation.words(table, column)
    dates = {cell: found for cell in cells if (found := _DATE.fullmatch(cell))}
    if 2 * len(dates) <= len(cells):
        return None
    order = table.request.dates or _order(table, column, dates)
    meant = []
    for cell, found in dates.items():
        day, month = int(found["first"]), int(found["second"])
        if order == "month-first":
            day, month = month, day
        try:
            date = datetime.date(int(found["year"]), month, day)
        except ValueError:
            place = table.place_of(column, cell)
            raise PerfkbError(f"'{cell}' is no date like the others", place=place) from None
        meant.append(date.isoformat() + _time_of_day(found["rest"] or ""))
    header = table.header[column]
    table.note(
        f"the dates under '{header}' are stored as {meant[0]}, so that they compare by time."
    )
    lookup = table.workspace.stage_columns({"written": ("text", dates), "meant": ("text", meant)})
    return f"coalesce((select meant from {lookup} where written = c{column}), c{column})"


def _order(table: Table, column: int, dates: Mapping[str, re.Match[str]]) -> str:
    """Those who write points between the numbers start with the day."""
    if any(int(date["first"]) > _MONTHS or date["mark"] == "." for date in dates.values()):
        return "day-first"
    unclear = [cell for cell, date in dates.items() if int(date["first"]) != int(date["second"])]
    if not unclear or any(int(date["second"]) > _MONTHS for date in dates.values()):
        return "month-first"
    cell = unclear[0]
    choices = [
        Choice(f"'{cell}' has the day first", {"dates": "day-first"}),
        Choice(f"'{cell}' has the month first", {"dates": "month-first"}),
    ]
    message = f"'{cell}' may start with the day or with the month"
    raise Doubt(message, choices, table.place_of(column, cell))


def _time_of_day(text: str) -> str:
    if not (found := _CLOCK.fullmatch(text)):
        return text
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % _HALF_A_DAY + (_HALF_A_DAY if found["half"].lower() == "pm" else 0)
    return f" {hour:02}{found['rest']}"
