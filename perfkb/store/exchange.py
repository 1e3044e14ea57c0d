"""A dataset as one flat table in a CSV or Parquet file, and such a file's cells exactly as they
were written.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from perfkb.expressions.sql import identifier, literal
from perfkb.store.records import Dataset, StoredField
from perfkb.store.store import OWNERS
from perfkb.store.workspace import Workspace, file_literal

KEYS = ("algorithm", "instance", "repetition", "status", "answer")
MANIFEST = "perfkb"
"""The last column. Its first cell holds, as JSON, all that the rows do not say."""
VERSION = 1

_FORMULA = r"'*[-+=@\t\r]"
_LONGEST_ROW = 2**25


def write_table(
    workspace: Workspace,
    dataset: Dataset,
    definitions: Mapping[str, Mapping[str, str]],
    parquet: bool,
) -> Path:
    """Writes a file that lives as long as the workspace.

    A name that has no run gets a row without a status.
    """
    columns, (runs, instances, algorithms) = _columns(dataset), map(dataset.table, OWNERS)
    guarded = (lambda cell: cell) if parquet else _guarded
    cells = {"algorithm": guarded("algorithm.name"), "instance": guarded("instance.name")}
    cells |= {
        "repetition": "run.repetition",
        "status": "run.status::text",
        "answer": guarded("run.answer"),
    }
    for name, each in columns.items():
        cell = f"{each.owner}.{each.column}"
        cells[name] = guarded(cell) if each.field.type == "text" else cell
    unused = f"""select 0 as algorithm, id as instance from {instances} where id not in (select instance from {runs})
        union select id, 0 from {algorithms} where id not in (select algorithm from {runs})"""
    rows = f"(from {runs} union all by name ({unused}))"
    order = "run.algorithm, run.instance, run.repetition"
    first = ", ".join(
        map(literal, workspace.rows(f"select {order} from {rows} run order by {order} limit 1")[0])
    )
    manifest = literal(_manifest(dataset, columns, definitions))
    cells[MANIFEST] = f"if(({order}) is not distinct from ({first}), {manifest}, null)"
    headings = workspace.rows(f"select {', '.join(guarded(literal(name)) for name in cells)}")[0]
    listed = ", ".join(
        f"{cell} as {identifier(name)}" for name, cell in zip(headings, cells.values(), strict=True)
    )
    file = workspace.writable_file()
    workspace.run(
        f"""copy (
            select {listed} from {rows} run
            join (from {algorithms}) algorithm on algorithm.id = run.algorithm
            join (from {instances}) instance on instance.id = run.instance order by {order}
        ) to {file_literal(file)} (format {"parquet" if parquet else "csv, header"})"""
    )
    return file


def stage_cells(
    workspace: Workspace, file: Path, header: list[str] | None
) -> tuple[list[str], str]:
    """The header, and a subquery with `row` and the text columns c0, c1, ... Without a `header` it
    is Parquet.
    """
    path = literal(str(file))
    if header is None:
        read = f"read_parquet({path}, hive_partitioning = false)"
        header = workspace.column(f"select column_name from (describe from {read})")
        cells = [f"#{number + 1}::text" for number in range(len(header))]
    else:
        types = ", ".join(f"t{number}: 'text'" for number in range(len(header)))
        read = f"""read_csv({path}, auto_detect = false, hive_partitioning = false, header = true,
            columns = {{{types}}}, delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false,
            max_line_size = {_LONGEST_ROW}, buffer_size = {_LONGEST_ROW}, compression = 'none', parallel = false)"""
        header = [
            *workspace.rows(f"select {', '.join(_unguarded(literal(name)) for name in header)}")[0]
        ]
        cells = [_unguarded(f"t{number}") for number in range(len(header))]
    staged = workspace.stage(
        f"select {', '.join(f'{cell} as c{n}' for n, cell in enumerate(cells))} from {read}"
    )
    return header, f"(select rowid as row, * from {staged})"


def _guarded(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"if(regexp_matches({cell}, {literal('^' + _FORMULA)}), '''' || {cell}, {cell})"


def _unguarded(cell: str) -> str:
    pattern = literal("^'" + _FORMULA)
    return (
        f"if(starts_with({cell}, '''') and regexp_matches({cell}, {pattern}), {cell}[2:], {cell})"
    )


def _columns(dataset: Dataset) -> dict[str, StoredField]:
    """The fields by their headings, which differ even without case.

    Derived attributes are derived again.
    """
    used, columns = {*KEYS, MANIFEST}, {}
    for owner in OWNERS:
        for name, stored in dataset.fields_of(owner).items():
            if stored.field.role != "derived":
                heading = " ".join(name.split())
                while not heading or heading.lower() in used:
                    heading = f"{owner}_{heading}"
                used.add(heading.lower())
                columns[heading] = stored
    return columns


def _manifest(
    dataset: Dataset, columns: Mapping[str, StoredField], definitions: Mapping[str, object]
) -> str:
    described = {}
    for heading, (_, owner, field) in columns.items():
        stated = field._replace(name="") if field.name == heading else field
        described[heading] = {
            "owner": owner,
            **{key: value for key, value in stated._asdict().items() if value},
        }
    settings = {key: getattr(dataset, key) for key in ("cutoff", "criterion", "missing", "space")}
    return json.dumps(
        {"export": VERSION, **settings, "columns": described, **definitions}, separators=(",", ":")
    )
