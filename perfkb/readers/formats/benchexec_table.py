"""The "CSV" of BenchExec's table-generator: three header rows, and columns for each run set."""

import csv
import re
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.readers.formats.benchexec_runs import (
    MEASURES,
    BenchExecRuns,
    algorithm_name,
    task_names,
)
from perfkb.readers.interface import File
from perfkb.readers.vocabulary import numbered
from perfkb.store.batch import Batch

_START = re.compile(r'(?i)(?:^|[\r\n])("?) *tool *\1([\t,;])[^\r\n]*[\r\n]\s*\1 *run set *\1\2')
_TITLE = re.compile(r"(.*?)(?: \((\w+)\))?", re.DOTALL)
_EXPECTED = re.compile(r"true|false(\(.*\))?")
_HEADERS = 3


class _Header(NamedTuple):
    tools: list[str]
    run_sets: list[str]
    titles: list[str]

    @property
    def first_result(self) -> int:
        """The columns before this one tell tasks apart."""
        columns = range(1, len(self.tools))
        return next((column for column in columns if self.tools[column]), len(self.tools))

    def groups(self) -> list[list[int]]:
        """Return the columns of each run set. A set ends where its titles start again."""
        names = list(zip(self.tools, self.run_sets, strict=True))
        groups: list[list[int]] = []
        for column in range(self.first_result, len(names)):
            continues = groups and names[column] == names[column - 1]
            if not continues or self.titles[column] in self.titles_of(groups[-1]):
                groups.append([])
            groups[-1].append(column)
        return groups

    def titles_of(self, columns: list[int]) -> list[str]:
        return [self.titles[column] for column in columns]

    def algorithm_of(self, group: list[int]) -> str:
        return algorithm_name(self.tools[group[0]], "", self.run_sets[group[0]])


def recognises(file: File) -> bool:
    return bool(_START.search(file.head))


def read(file: File) -> Batch:

    header, by_line = _header_and_rows(file)
    rows = list(by_line.values())
    results = BenchExecRuns(file.source, "BenchExec table")
    groups = [group for group in header.groups() if "status" in header.titles_of(group)]
    if not groups:
        hint = "Import BenchExec's XML files instead."
        raise PerfkbError("no run set has a column 'status'", hint=hint)
    strays = [column for group in header.groups() if group not in groups for column in group]
    left_out = [title for title in header.titles_of(strays) if title]
    if left_out:
        note = f"Left out columns of no run set with a status: {some(left_out)}."
        results.runs.notes.append(note)
    algorithms = numbered([header.algorithm_of(group) for group in groups])

    # The columns that tell tasks apart have no titles, and each is there only if its values differ.
    keys = range(1, header.first_result)
    verdicts = next((key for key in keys if _holds_verdicts(rows, key)), None)
    properties = [
        " ".join(row[key] for key in keys if key != verdicts and row[key]) for row in rows
    ]
    tasks = task_names([(row[0], checked) for row, checked in zip(rows, properties, strict=True)])
    for (line, row), task, checked in zip(by_line.items(), tasks, properties, strict=True):
        expected = None if verdicts is None else row[verdicts] or None
        results.runs.describe("instance", task, {"property": checked or None, "expected": expected})
        for algorithm, group in zip(algorithms, groups, strict=True):
            columns = dict(_column(header.titles[column], row[column]) for column in group)
            results.add(algorithm, task, columns, expected, f"{file.name}, line {line}")
    if verdicts is None and "category" not in header.titles:
        results.runs.notes.append(
            "The table says neither what was expected nor what was right, so every answer counts."
        )
    return results.batch()


def _holds_verdicts(rows: list[list[str]], column: int) -> bool:
    return all(not row[column] or _EXPECTED.fullmatch(row[column]) for row in rows)


def _header_and_rows(file: File) -> tuple[_Header, dict[int, list[str]]]:
    """Return the header, and the rows by their line, all as wide as the header."""
    rows = _lines(file)
    if len(rows) <= _HEADERS:
        raise PerfkbError("there are no rows under the header")
    header_lines = list(rows)[:_HEADERS]
    width = len(rows[header_lines[0]])
    for line, row in rows.items():
        is_too_long = any(row[width:])
        if not row[0] and (is_too_long or line not in header_lines):
            raise PerfkbError("this row names no task", place=f"{file.name}, line {line}")
        if is_too_long:
            message = f"this row has more than the header's {width} cells"
            raise PerfkbError(message, place=f"{file.name}, line {line}")
        row += [""] * (width - len(row))
    return _Header(*(rows.pop(line) for line in header_lines)), rows


def _lines(file: File) -> dict[int, list[str]]:
    """Return the cells of each line that has any, from the header on."""
    start = _START.search(file.head)
    if not start:
        raise PerfkbError(
            "this is no table of BenchExec, whose first lines start with 'tool' and 'run set'"
        )
    delimiter = start[2]
    # BenchExec quotes nothing; a spreadsheet that saved the table may.
    is_quoted = start[1] or delimiter != "\t"
    reader = csv.reader(
        file.source.lines(),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
    )
    rows: dict[int, list[str]] = {}
    try:
        for row in reader:
            cells = [_as_written(cell, delimiter) for cell in row]
            if any(cells) and (rows or cells[0].lower() == "tool"):
                rows[reader.line_num] = cells
    except csv.Error as error:
        raise PerfkbError(str(error), place=f"{file.name}, line {reader.line_num}") from None
    return rows


def _as_written(cell: str, delimiter: str) -> str:
    """Undo what a spreadsheet does to verdicts, spaces and decimal points."""
    cell = cell.replace("\N{NO-BREAK SPACE}", " ").strip()
    if delimiter == ";" and re.fullmatch(r"\d+,\d+([eE][-+]?\d+)?", cell):
        return cell.replace(",", ".")
    return cell.lower() if cell.lower() in ("true", "false") else cell


def _column(heading: str, cell: str) -> tuple[str, str]:
    """Return the column as the XML has it, with the unit on the value and not the title."""
    found = _TITLE.fullmatch(heading)
    assert found
    title, unit = found.groups()
    return (title, cell and cell + unit) if unit and title in MEASURES else (heading, cell)
