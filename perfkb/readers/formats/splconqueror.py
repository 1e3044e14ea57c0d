"""SPL Conqueror's XML measurements, read as the table of configurations that its CSV would be."""

import math
import re
from collections import Counter
from dataclasses import replace
from itertools import zip_longest
from typing import TYPE_CHECKING, NamedTuple

from perfkb.errors import PerfkbError, at_place, counted
from perfkb.readers.collected import number_in
from perfkb.readers.interface import File
from perfkb.readers.markup import read_xml, root_tag
from perfkb.readers.request import Role
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.reading import layout_of, read_table
from perfkb.store.batch import Batch

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_BINARY = ("Configuration", "BinaryOptions")
_NUMERIC = ("Variable Features", "NumericOptions")
_NO_MEASURES = (
    "ConfigID",
    "CompilerOptions",
    "ConfigFileOptions",
    "ParameterOptions",
    "ProgramName",
    "StartupBegin",
    "StartupEnd",
)
_FAILED = "-1.0"
_BETWEEN_SETTINGS = re.compile(r",(?!\d+\s*(?:,|$))")
"""A comma, unless only digits follow it: then it is a decimal one."""


class _Row(NamedTuple):
    selected: list[str]
    numeric: dict[str, str]
    measured: dict[str, list[str]]


def recognises(file: File) -> bool:
    return root_tag(file.source.head) == "results" and "<data" in file.head


def read(file: File) -> Batch:
    source, request = file.source, file.request
    root = read_xml(source)
    rows = []
    for number, element in enumerate(root.findall("row"), 1):
        with at_place(f"{source.name}, row {number}"):
            rows.append(_row(element, root))
    binary = sorted({name for row in rows for name in row.selected})
    numeric = sorted({name for row in rows for name in row.numeric})
    measures = [*dict.fromkeys(name for row in rows for name in row.measured)]
    header = [*binary, *numeric, *measures]
    if not measures or not (binary or numeric):
        raise PerfkbError("no row holds options and a measure")
    twice = [name for name, count in Counter(header).items() if count > 1]
    if twice:
        raise PerfkbError(
            f"'{twice[0]}' is more than one of a binary option, a numeric option and a measure"
        )

    # A line of cells for each repetition, and the number of the row that it comes from.
    cells = []
    numbers = []
    for number, row in enumerate(rows, 1):
        selected = {"root", *row.selected}
        switches = ["1" if name in selected else "0" for name in binary]
        settings = [row.numeric.get(name) for name in numeric]
        for values in zip_longest(*(row.measured.get(name, [None]) for name in measures)):
            cells.append([*switches, *settings, *values])
            numbers.append(number)
    columns = {f"c{at}": ("text", column) for at, column in enumerate(zip(*cells, strict=True))}
    staged = f"(select rowid as row, * from {source.workspace.stage_columns(columns)})"
    # Without its role, an option called `seed` or `status` would be taken for something else.
    roles = {} if request.instances else dict.fromkeys([*binary, *numeric], Role("option"))
    stated = replace(
        request,
        reader="configurations",
        measures=(*request.measures, *measures),
        columns={**roles, **request.columns},
    )
    table = Table(source.name, header, staged, source.workspace, lambda row: f"row {numbers[row]}")
    table = replace(table, request=stated, notes=source.notes)
    batch, _ = read_table(table, layout_of([table]), None)
    empty = sum(not any(row.measured.values()) for row in rows)
    if empty:
        batch.notes.append(f"{counted(empty, 'row')} of {source.name} have no measurement.")
    return replace(batch, layout="SPL Conqueror", repeats=len(cells) > len(rows))


def _row(row: "Element", root: "Element") -> _Row:
    """A cell's key is its first attribute, whatever that is called."""
    cells: dict[str, str] = {}
    for data in row.findall("data"):
        key = next(iter(data.attrib.values()), "").strip()
        if not key:
            raise PerfkbError("a <data> has no attribute that names it")
        if key in cells:
            raise PerfkbError(f"'{key}' comes twice")
        cells[key] = (data.text or "").strip()
    if not any(key in cells for key in (*_BINARY, *_NUMERIC)):
        raise PerfkbError(f"there is neither a '{_BINARY[0]}' nor '{_BINARY[1]}'")
    switches = ",".join(cells.pop(key, "") for key in _BINARY)
    selected = [name.strip() for name in switches.split(",") if name.strip()]
    numeric = _settings(",".join(cells.pop(key, "") for key in _NUMERIC))
    listed = "separator" in root.attrib or next(iter(row.attrib.values()), "").lower() == "true"
    measured = {
        key: _values(key, text, root, listed)
        for key, text in cells.items()
        if key not in _NO_MEASURES
    }
    return _Row(selected, numeric, measured)


def _settings(text: str) -> dict[str, str]:
    """Parse `x;1,y;2`."""
    settings = {}
    for part in _BETWEEN_SETTINGS.split(text):
        setting = part.strip(", \t\r\n")
        if not setting:
            continue
        name, _, value = setting.partition(";") if ";" in setting else setting.rpartition(" ")
        settings[name.strip()] = _number(name.strip() or setting, value.replace(",", "."))
    return settings


def _values(key: str, text: str, root: "Element", listed: bool) -> list[str]:
    """Parse one measurement, or a list of repetitions in which -1 stands for a failure."""
    separator = root.get("separator") or ","
    point = root.get("decimalDelimiter") or ","
    may_be_decimal = point == separator and text.count(separator) == 1 and "." not in text
    if listed or (separator in text and not may_be_decimal):
        parts = [part for part in text.split(separator) if part.strip()]
        values = [_number(key, part.replace(point, ".")) for part in parts]
        return ["crash" if value == _FAILED else value for value in values]
    return [_number(key, text.replace(point, "."))] if text else []


def _number(key: str, text: str) -> str:
    number = number_in(text)
    if number is None or not math.isfinite(number):
        raise PerfkbError(f"'{key}' must be a number, not '{text[:40]}'")
    return repr(number)
