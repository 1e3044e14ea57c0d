"""The "CSV" of BenchExec's table-generator: three header rows, and a group of columns for each run set."""

import csv
import io
import re

from perfkb.errors import PerfkbError, some
from perfkb.readers.formats.benchexec_runs import MEASURES, Results, algorithm_name, task_names
from perfkb.readers.markup import start_of
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.readers.vocabulary import numbered
from perfkb.store.records import Batch

_START = re.compile(rb'(?i)(?:^|[\r\n])("?) *tool *\1([\t,;])[^\r\n]*[\r\n]\s*\1 *run set *\1\2')
_TITLE = re.compile(r"(.*?)(?: \((\w+)\))?", re.DOTALL)
_EXPECTED = re.compile(r"true|false(\(.*\))?")
_HEADERS = 3


def recognises(source: Source, request: Request) -> bool:
    return bool(_START.search(start_of(source.head)))


def read(source: Source, request: Request) -> list[Batch]:
    (tools, run_sets, titles), rows = _rows(source)
    first = next((column for column in range(1, len(tools)) if tools[column]), len(tools))
    groups, results = _groups(tools, run_sets, titles, first), Results(source, "BenchExec table")
    strays = [group for group in groups if "status" not in (titles[column] for column in group)]
    groups = [group for group in groups if group not in strays]
    if not groups:
        raise PerfkbError(
            "no run set has a column 'status'", hint="Import BenchExec's XML files instead."
        )
    if left := [titles[column] for group in strays for column in group if titles[column]]:
        results.runs.notes.append(f"Left out columns of no run set with a status: {some(left)}.")
    algorithms = numbered([algorithm_name(tools[g[0]], "", run_sets[g[0]]) for g in groups])
    # The columns that tell tasks apart have no titles, and each is there only if its values differ.
    keys = range(1, first)
    verdicts = next(
        (
            k
            for k in keys
            if all(not row[k] or _EXPECTED.fullmatch(row[k]) for row in rows.values())
        ),
        None,
    )
    checked = [
        " ".join(row[key] for key in keys if key != verdicts and row[key]) for row in rows.values()
    ]
    tasks = task_names([(row[0], each) for row, each in zip(rows.values(), checked, strict=True)])
    for (line, row), task, each in zip(rows.items(), tasks, checked, strict=True):
        expected = None if verdicts is None else row[verdicts] or None
        results.runs.describe("instance", task, {"property": each or None, "expected": expected})
        for algorithm, group in zip(algorithms, groups, strict=True):
            columns = dict(_column(titles[column], row[column]) for column in group)
            results.add(algorithm, task, columns, expected, f"{source.name}, line {line}")
    if verdicts is None and "category" not in titles:
        results.runs.notes.append(
            "The table says neither what was expected nor what was right, so every answer counts."
        )
    return [results.batch(request)]


def _rows(source: Source) -> tuple[list[list[str]], dict[int, list[str]]]:
    """The header rows, and the others by their line, all of one width."""
    start = _START.search(start_of(source.head))
    if not start:
        raise PerfkbError(
            "this is no table of BenchExec, whose first lines start with 'tool' and 'run set'"
        )
    # BenchExec quotes nothing; a spreadsheet that saved the table may.
    delimiter, rows = start[2].decode(), dict[int, list[str]]()
    lines, quoted = io.StringIO(source.text(), newline=None), start[1] or delimiter != "\t"
    reader = csv.reader(
        lines, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    )
    try:
        for row in reader:
            cells = [_as_written(cell, delimiter) for cell in row]
            if any(cells) and (rows or cells[0].lower() == "tool"):
                rows[reader.line_num] = cells
    except csv.Error as error:
        raise PerfkbError(str(error), place=f"{source.name}, line {reader.line_num}") from None
    if len(rows) <= _HEADERS:
        raise PerfkbError("there are no rows under the header")
    width = len(next(iter(rows.values())))
    for number, (line, row) in enumerate(rows.items()):
        if any(row[width:]) or (number >= _HEADERS and not row[0]):
            fault = (
                f"this row has more than the header's {width} cells"
                if row[0]
                else "this row names no task"
            )
            raise PerfkbError(fault, place=f"{source.name}, line {line}")
        row += [""] * (width - len(row))
    return [rows.pop(line) for line in [*rows][:_HEADERS]], rows


def _as_written(cell: str, delimiter: str) -> str:
    """Undoes what a spreadsheet does to verdicts, spaces and decimal points."""
    cell = cell.replace("\N{NO-BREAK SPACE}", " ").strip()
    if delimiter == ";" and re.fullmatch(r"\d+,\d+([eE][-+]?\d+)?", cell):
        return cell.replace(",", ".")
    return cell.lower() if cell.lower() in ("true", "false") else cell


def _groups(
    tools: list[str], run_sets: list[str], titles: list[str], first: int
) -> list[list[int]]:
    """The columns of each run set. Two that have the same name differ in that the titles start again."""
    groups: list[list[int]] = []
    for column in range(first, len(tools)):
        same = groups and (tools[column], run_sets[column]) == (
            tools[column - 1],
            run_sets[column - 1],
        )
        if not same or titles[column] in (titles[earlier] for earlier in groups[-1]):
            groups.append([])
        groups[-1].append(column)
    return groups


def _column(heading: str, cell: str) -> tuple[str, str]:
    """The column as the XML has it: the unit moves from the title to a measured value."""
    found = _TITLE.fullmatch(heading)
    assert found
    title, unit = found.groups()
    return (title, cell and cell + unit) if unit and title in MEASURES else (heading, cell)
