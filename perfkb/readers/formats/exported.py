"""perfkb's own export, in which one cell says what every column is, so that nothing has to be inferred."""

import csv
import math

from perfkb.criteria.definition import parse_criterion
from perfkb.errors import PerfkbError
from perfkb.expressions.sql import one_of
from perfkb.readers.entries import Entry, parse_json
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.readers.tables.attributes import typed
from perfkb.readers.tables.cells.notation import number_sql, require_numbers
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.reading import layout_of, read_table
from perfkb.store.exchange import KEYS, MANIFEST, VERSION, stage_cells
from perfkb.store.records import SQL_TYPES, STATUSES, Attribute, Batch, Field, Value
from perfkb.store.store import OWNERS
from perfkb.store.workspace import DatabaseError


def recognises(source: Source, request: Request) -> bool:
    return _is_as_written(source) or {*KEYS, MANIFEST} <= set(source.table.header)


def read(source: Source, request: Request) -> list[Batch]:
    table = _exact_table(source) if _is_as_written(source) else source.table
    keys, last = [table.named(key) for key in KEYS], table.named(MANIFEST)
    manifest = _manifest(table, last)
    if manifest is None:
        source.table.note(
            f"the column '{MANIFEST}' has lost its first cell, so this is read as a plain table."
        )
        return [read_table(source.table, layout_of([source.table]), None)[0]]
    columns: dict[str, list[tuple[Field, str]]] = {owner: [] for owner in OWNERS}
    for column in range(len(table.header)):
        if column not in (*keys, last):
            owner, field, cell = _column(table, column, manifest.part("columns"))
            if any(field.name == other.name for other, _ in columns[owner]):
                raise PerfkbError(f"two columns stand for '{field.name}'")
            columns[owner].append((field, cell))
    batch = Batch(
        "perfkb export",
        _runs(table, keys, columns["run"]),
        [field for field, _ in columns["run"]],
        True,
    )
    batch.algorithm_attributes = _attributes(table, keys[0], columns["algorithm"])
    batch.instance_attributes = _attributes(table, keys[1], columns["instance"])
    batch.cutoff, batch.criterion = manifest.number("cutoff"), manifest.text("criterion")
    batch.missing, batch.space = manifest.text("missing"), manifest.text("space")
    if not 0 < (1 if batch.cutoff is None else batch.cutoff) < math.inf or batch.missing not in (
        None,
        "worst",
        "drop",
    ):
        raise manifest.error("the cutoff or the policy for missing runs is damaged")
    batch.definitions = _definitions(manifest)
    return [batch]


def _is_as_written(source: Source) -> bool:
    """Whether the cells can be taken exactly, with their spaces. A spreadsheet's copy is read like any table."""
    if source.head.startswith(b"PAR1"):
        with source.file.open("rb") as file:
            file.seek(max(0, source.file.stat().st_size - 8))
            file.seek(max(0, file.tell() - int.from_bytes(file.read(4), "little")))
            footer = file.read()
        return all(bytes([len(name)]) + name.encode() in footer for name in (*KEYS, MANIFEST))
    start = ",".join(KEYS).encode() + b","
    if not source.head.startswith(start):
        return False
    with source.file.open("rb") as file:
        return file.readline().endswith(f",{MANIFEST}\n".encode())


def _exact_table(source: Source) -> Table:
    file, header = source.workspace.scratch_file(), None
    if source.head.startswith(b"PAR1"):
        file.write_bytes(source.data())
    else:
        file.write_text(source.text(), "utf-8", newline="")
        with file.open(encoding="utf-8", newline="") as text:
            header = next(csv.reader(text))
    try:
        names, rows = stage_cells(source.workspace, file, header)
    except DatabaseError:
        return (
            source.table
        )  # it was edited after all; the reader of tables copes, or names the fault
    return Table(source.name, names, rows, source.workspace, lambda row: row + (2 if header else 1))


def _manifest(table: Table, column: int) -> Entry | None:
    found = table.select(
        f"c{column}, min(row)", f"where c{column} is not null group by 1 order by 2 limit 2"
    )
    if not found:
        return None
    place = table.place(found[-1][1], column)
    if len(found) > 1:
        raise PerfkbError("this is a second export, of other columns or settings", place=place)
    try:
        manifest = parse_json(found[0][0], place)
    except PerfkbError:
        hint = "Empty it to read the file as a plain table."
        raise PerfkbError("this cell is damaged", place=place, hint=hint) from None
    if manifest.values.get("export") != VERSION:
        raise PerfkbError(
            "another version of perfkb wrote this", place=place, hint="Upgrade perfkb to read it."
        )
    return manifest


def _column(table: Table, column: int, described: Entry) -> tuple[str, Field, str]:
    """Its owner, its field and the SQL for its values. One that someone added is a source column."""
    heading = table.header[column]
    if heading not in described.values:
        return "run", *typed(table, column, "source")
    entry = described.part(heading)
    owner, kind, better = entry.name("owner"), entry.name("type"), entry.text("better")
    if owner not in OWNERS or kind not in SQL_TYPES or better not in (None, "lower", "higher"):
        raise entry.error("this description is damaged")
    field = Field(
        entry.text("name") or heading, kind, entry.name("role"), better, entry.text("detail")
    )
    if kind == "text":
        return owner, field, f"c{column}"
    require_numbers(table, column)
    return owner, field, number_sql(table, column)


def _runs(table: Table, keys: list[int], columns: list[tuple[Field, str]]) -> str:
    algorithm, instance, repetition, status, answer = keys
    table.require_filled(algorithm)
    table.require_filled(instance)
    table.refuse_where(
        f"not {one_of(f'c{status}', STATUSES)}", status, f"a status is one of {', '.join(STATUSES)}"
    )
    number = number_sql(table, repetition)
    whole = f"({number} = round({number}) and abs({number}) < 1e15) is true"
    table.refuse_where(
        f"c{status} is not null and not {whole}", repetition, "a repetition must be a whole number"
    )
    measured = ", ".join([f"c{repetition}", *(f"{cell}::text" for _, cell in columns)])
    table.refuse_where(
        f"c{status} is null and coalesce({measured}) is not null", status, "this run has no status"
    )
    values = "".join(f", {cell} as v{at}" for at, (_, cell) in enumerate(columns))
    return f"""select c{algorithm} as algorithm, c{instance} as instance, {number} as repetition, c{status} as status,
        c{answer} as answer {values} from {table.rows}"""


def _attributes(table: Table, key: int, columns: list[tuple[Field, str]]) -> list[Attribute]:
    """Every row repeats them. A row that someone added may leave them empty."""
    found: list[dict[str, Value]] = [{} for _ in columns]
    listed = "".join(f", {cell}" for _, cell in columns)
    for row, name, *cells in (
        table.select(f"min(row), c{key} {listed}", "group by all order by 1") if columns else ()
    ):
        for (field, _), values, cell in zip(columns, found, cells, strict=True):
            if cell is not None and values.setdefault(name, cell) != cell:
                raise PerfkbError(
                    f"'{name}' has another {field.name} on an earlier line", place=table.place(row)
                )
    return [Attribute(field, values) for (field, _), values in zip(columns, found, strict=True)]


def _definitions(manifest: Entry) -> dict[tuple[str, str], str]:
    """The criteria and the space that came along. They are data, and are checked like any that a user adds."""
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
