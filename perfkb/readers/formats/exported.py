"""perfkb's own export, in which one cell says what every column is, so nothing is inferred."""

import csv
import math
import shutil
from contextlib import suppress
from typing import NamedTuple

from perfkb.criteria.definition import parse_criterion
from perfkb.errors import MALFORMED, PerfkbError
from perfkb.expressions.sql import one_of
from perfkb.readers.entries import Entry
from perfkb.readers.interface import File
from perfkb.readers.json_documents import parse_json
from perfkb.readers.source import Source
from perfkb.readers.tables.attributes import typed
from perfkb.readers.tables.cells.notation import number_sql, require_numbers
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.reading import layout_of, read_table
from perfkb.store.batch import Batch
from perfkb.store.exchange import KEYS, MANIFEST, VERSION, stage_cells
from perfkb.store.records import SQL_TYPES, STATUSES, TRACE, Attribute, Field, Value
from perfkb.store.store import OWNERS
from perfkb.store.traces import POINTS, Trace
from perfkb.store.workspace import DatabaseError

_PARQUET = b"PAR1"


class _Column(NamedTuple):
    """A field of runs, instances or algorithms, and the `sql` for its values."""

    owner: str
    field: Field
    sql: str


def recognises(file: File) -> bool:
    return _is_as_written(file.source) or {*KEYS, MANIFEST} <= set(file.source.table.header)


def read(file: File) -> Batch:
    source = file.source
    table = _exact_table(source) if _is_as_written(source) else source.table
    keys = [table.named(key) for key in KEYS]
    last = table.named(MANIFEST)
    manifest = _manifest(table, last)
    if manifest is None:
        source.table.note(
            f"the column '{MANIFEST}' has lost its first cell, so this is read as a plain table."
        )
        plain, _ = read_table(source.table, layout_of([source.table]), None)
        return plain
    columns: dict[str, list[_Column]] = {owner: [] for owner in OWNERS}
    for at in range(len(table.header)):
        if at in keys or at == last:
            continue
        column = _column(table, at, manifest.part("columns"))
        if any(column.field.name == other.field.name for other in columns[column.owner]):
            raise PerfkbError(f"two columns stand for '{column.field.name}'")
        columns[column.owner].append(column)
    fields = [column.field for column in columns["run"]]
    _check_traces(fields)
    batch = Batch("perfkb export", _runs(table, keys, columns["run"]), fields, numbered=True)
    batch.algorithm_attributes = _attributes(table, table.named("algorithm"), columns["algorithm"])
    batch.instance_attributes = _attributes(table, table.named("instance"), columns["instance"])
    batch.cutoff = manifest.number("cutoff")
    batch.criterion = manifest.text("criterion")
    batch.missing = manifest.text("missing")
    batch.space = manifest.text("space")
    has_sound_cutoff = batch.cutoff is None or 0 < batch.cutoff < math.inf
    if not has_sound_cutoff or batch.missing not in (None, "worst", "drop", "estimate"):
        raise manifest.error("the cutoff or the policy for missing runs is damaged")
    batch.definitions = _definitions(manifest)
    return batch


def _is_as_written(source: Source) -> bool:
    """Tell whether the cells can be taken exactly, with their spaces, unlike a spreadsheet's."""
    if source.head.startswith(_PARQUET):
        footer = _parquet_footer(source)
        # The footer has each column's name after its length.
        return all(bytes([len(name)]) + name.encode() in footer for name in (*KEYS, MANIFEST))
    start = ",".join(KEYS).encode() + b","
    if not source.head.startswith(start):
        return False
    with source.file.open("rb") as file:
        return file.readline().endswith(f",{MANIFEST}\n".encode())


def _parquet_footer(source: Source) -> bytes:
    """A Parquet file ends with its footer, four bytes for the footer's length, and PAR1."""
    with source.file.open("rb") as file:
        file.seek(max(0, source.file.stat().st_size - 8))
        position = file.tell()
        length = int.from_bytes(file.read(4), "little")
        file.seek(max(0, position - length))
        return file.read()


def _exact_table(source: Source) -> Table:
    # DuckDB would take some characters of the user's path for a pattern.
    file = shutil.copyfile(source.file, source.workspace.scratch_file())
    header = None if source.head.startswith(_PARQUET) else next(csv.reader(source.lines()))
    try:
        names, rows = stage_cells(source.workspace, file, header)
    except DatabaseError:
        # It was edited after all. The reader of tables copes, or names the fault.
        return source.table
    first_line = 2 if header else 1
    return Table(source.name, names, rows, source.workspace, lambda row: first_line + row)


def _manifest(table: Table, column: int) -> Entry | None:
    filled = f"where c{column} is not null group by 1 order by 2 limit 2"
    found = table.select(f"c{column}, min(row)", filled)
    if not found:
        return None
    text, row = found[-1]
    place = table.place(row, column)
    if len(found) > 1:
        raise PerfkbError("this is a second export, of other columns or settings", place=place)
    try:
        manifest = parse_json(text, place)
    except PerfkbError:
        hint = "Empty it to read the file as a plain table."
        raise PerfkbError("this cell is damaged", place=place, hint=hint) from None
    if manifest.values.get("export") != VERSION:
        hint = "Upgrade perfkb to read it."
        raise PerfkbError("another version of perfkb wrote this", place=place, hint=hint)
    return manifest


def _column(table: Table, at: int, described: Entry) -> _Column:
    """Return what a column is. One that someone added is a source column."""
    heading = table.header[at]
    if heading not in described.values:
        return _Column("run", *typed(table, at, "source"))
    entry = described.part(heading)
    owner = entry.name("owner")
    kind = entry.name("type")
    better = entry.text("better")
    if owner not in OWNERS or kind not in SQL_TYPES or better not in (None, "lower", "higher"):
        raise entry.error("this description is damaged")
    name = entry.text("name") or heading
    field = Field(name, kind, entry.name("role"), better, entry.text("detail"))
    if kind == "text":
        return _Column(owner, field, f"c{at}")
    if kind == TRACE:
        return _Column("run", field, _points(table, at))
    require_numbers(table, at)
    return _Column(owner, field, number_sql(table, at))


def _points(table: Table, at: int) -> str:
    points = f"try_cast(c{at} as {POINTS})"
    is_sound = f"""list_bool_and(list_transform({points}, lambda point:
        (point.spent >= 0 and isfinite(point.spent + point.value)) is true))"""
    is_damaged = f"c{at} is not null and ({is_sound}) is not true"
    table.refuse_where(is_damaged, at, "a trace is a list such as [(1, 400), (5, 200)]")
    return f"list_sort({points})"


def _check_traces(fields: list[Field]) -> None:
    numbers = {field.name for field in fields if field.type == "number"}
    for field in fields:
        if TRACE in (field.type, field.role):
            with suppress(*MALFORMED):
                trace = Trace.of(field)
                if field == trace.field(field.better) and {trace.measure, trace.clock} <= numbers:
                    continue
            raise PerfkbError(f"the trace '{field.name}' has lost its measure or its clock")


def _runs(table: Table, keys: list[int], columns: list[_Column]) -> str:
    """Check the runs, and return SQL for them."""
    algorithm, instance, repetition, status, answer = keys
    table.require_filled(algorithm)
    table.require_filled(instance)
    is_known = one_of(f"c{status}", STATUSES)
    table.refuse_where(f"not {is_known}", status, f"a status is one of {', '.join(STATUSES)}")
    number = number_sql(table, repetition)
    is_whole = f"({number} = round({number}) and abs({number}) < 1e15) is true"
    is_misnumbered = f"c{status} is not null and not {is_whole}"
    table.refuse_where(is_misnumbered, repetition, "a repetition must be a whole number")
    measured = ", ".join([f"c{repetition}", *(f"{column.sql}::text" for column in columns)])
    lacks_status = f"c{status} is null and coalesce({measured}) is not null"
    table.refuse_where(lacks_status, status, "this run has no status")
    values = "".join(f", {column.sql} as v{at}" for at, column in enumerate(columns))
    return f"""
        select c{algorithm} as algorithm, c{instance} as instance, {number} as repetition,
            c{status} as status, c{answer} as answer {values}
        from {table.rows}"""


def _attributes(table: Table, key: int, columns: list[_Column]) -> list[Attribute]:
    """Return the attributes, which each row repeats unless someone has added it."""
    if not columns:
        return []
    found: list[dict[str, Value]] = [{} for _ in columns]
    listed = ", ".join(column.sql for column in columns)
    for row, name, *cells in table.select(f"min(row), c{key}, {listed}", "group by all order by 1"):
        for column, values, cell in zip(columns, found, cells, strict=True):
            if cell is not None and values.setdefault(name, cell) != cell:
                message = f"'{name}' has another {column.field.name} on an earlier line"
                raise PerfkbError(message, place=table.place(row))
    return [Attribute(column.field, values) for column, values in zip(columns, found, strict=True)]


def _definitions(manifest: Entry) -> dict[tuple[str, str], str]:
    """Return the criteria and the space that came along, checked like a user's own."""
    criteria, spaces = manifest.part("criteria"), manifest.part("spaces")
    for name in criteria.values:
        if parse_criterion(criteria.name(name)).name != name:
            raise criteria.error(f"'{name}' is damaged")
    for name in spaces.values:
        from perfkb.spaces.space import Space

        try:
            Space.from_json(spaces.name(name))
        except PerfkbError:
            raise spaces.error(f"'{name}' is damaged") from None
    kinds = {"criterion": criteria, "space": spaces}
    return {(kind, name): part.name(name) for kind, part in kinds.items() for name in part.values}
