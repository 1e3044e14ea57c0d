"""A dataset as one flat table in a CSV or Parquet file, and such a file's cells as written."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from perfkb.expressions.sql import identifier, literal
from perfkb.store.records import TRACE, Dataset, StoredField
from perfkb.store.store import OWNERS
from perfkb.store.traces import text_sql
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
    columns = _columns(dataset)
    runs, instances, algorithms = map(dataset.table, OWNERS)
    rows = f"""(
        from {runs} union all by name (
            select 0 as algorithm, id as instance from {instances}
            where id not in (select instance from {runs})
            union select id, 0 from {algorithms} where id not in (select algorithm from {runs})
        ))"""
    order = "run.algorithm, run.instance, run.repetition"
    (first_key,) = workspace.rows(f"select {order} from {rows} run order by {order} limit 1")
    is_first = f"({order}) is not distinct from ({', '.join(map(literal, first_key))})"

    guarded = (lambda cell: cell) if parquet else _guarded
    cells = {
        "algorithm": guarded("algorithm.name"),
        "instance": guarded("instance.name"),
        "repetition": "run.repetition",
        "status": "run.status::text",
        "answer": guarded("run.answer"),
    }
    for name, stored in columns.items():
        cell = f"{stored.owner}.{stored.column}"
        cells[name] = {"text": guarded(cell), TRACE: text_sql(cell)}.get(stored.field.type, cell)
    cells[MANIFEST] = f"if({is_first}, {literal(_manifest(dataset, columns, definitions))}, null)"
    headings = _applied(workspace, guarded, cells)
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
    """The header, and a subquery with `row` and the text columns c0, c1, ...

    A file without a given `header` is Parquet.
    """
    path = literal(str(file))
    if header is None:
        read = f"read_parquet({path}, hive_partitioning = false)"
        header = workspace.column(f"select column_name from (describe from {read})")
        cells = [f"#{number + 1}::text" for number in range(len(header))]
    else:
        types = ", ".join(f"t{number}: 'text'" for number in range(len(header)))
        read = f"""read_csv({path}, auto_detect = false, hive_partitioning = false,
            header = true, columns = {{{types}}},
            delim = ',', quote = '"', escape = '"', allow_quoted_nulls = false,
            max_line_size = {_LONGEST_ROW}, buffer_size = {_LONGEST_ROW},
            compression = 'none', parallel = false)"""
        header = _applied(workspace, _unguarded, header)
        cells = [_unguarded(f"t{number}") for number in range(len(header))]
    listed = ", ".join(f"{cell} as c{number}" for number, cell in enumerate(cells))
    staged = workspace.stage(f"select {listed} from {read}")
    return header, f"(select rowid as row, * from {staged})"


def _applied(workspace: Workspace, change: Callable[[str], str], texts: Iterable[str]) -> list[str]:
    """The texts after the same `change`, in SQL, that the cells get."""
    (changed,) = workspace.rows(f"select {', '.join(change(literal(text)) for text in texts)}")
    return list(changed)


def _guarded(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"if(regexp_matches({cell}, {literal('^' + _FORMULA)}), '''' || {cell}, {cell})"


def _unguarded(cell: str) -> str:
    pattern = literal("^'" + _FORMULA)
    is_guarded = f"starts_with({cell}, '''') and regexp_matches({cell}, {pattern})"
    return f"if({is_guarded}, {cell}[2:], {cell})"


def _columns(dataset: Dataset) -> dict[str, StoredField]:
    """The fields by their headings, which differ even without case.

    Derived attributes are derived again.
    """
    used = {*KEYS, MANIFEST}
    columns = {}
    for owner in OWNERS:
        for name, stored in dataset.stored_of(owner).items():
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
    manifest = {"export": VERSION, **settings, "columns": described, **definitions}
    return json.dumps(manifest, separators=(",", ":"))
