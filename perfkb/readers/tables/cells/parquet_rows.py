"""A Parquet file as a table."""

import shutil
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import literal
from perfkb.readers import archives
from perfkb.readers.tables.cells.staging import stage_cells, table_of_staged
from perfkb.readers.tables.cells.table import Table
from perfkb.store.workspace import DatabaseError, Workspace

MAGIC = b"PAR1"
_BYTES_PER_CELL = 4


def read_parquet(path: Path, name: str, workspace: Workspace) -> Table:
    # DuckDB takes a path for a pattern.
    copy = shutil.copyfile(path, workspace.scratch_file())
    read = f"read_parquet({literal(str(copy))}, hive_partitioning = false)"
    try:
        columns = [(column, kind) for column, kind, *_ in workspace.rows(f"describe from {read}")]
        rows = workspace.value(
            f"select sum(num_rows) from parquet_file_metadata({literal(str(copy))})"
        )
        if rows * len(columns) > (most := archives.limit_for(path) // _BYTES_PER_CELL):
            raise PerfkbError(
                f"this unpacks to more than {most:,} cells, "
                "the limit for a Parquet file of its size"
            )
        cells = [_text(f"r{number}", kind) for number, (_, kind) in enumerate(columns)]
        aliases = ", ".join(f"r{number}" for number in range(len(columns)))
        staged = stage_cells(workspace, f"{read} t({aliases})", cells, " ")
    except DatabaseError as error:
        cause = error.message.splitlines()[0].replace(str(copy), name)
        raise PerfkbError(f"this Parquet file cannot be read: {cause}") from None
    header = ["" if column == "__index_level_0__" else column.strip() for column, _ in columns]
    return table_of_staged(name, header, staged, workspace, lambda row: f"row {row + 1}")


def _text(cell: str, kind: str) -> str:
    """pandas writes NaN for an empty cell, and whole numbers as doubles once a column has one."""
    if kind not in ("FLOAT", "DOUBLE"):
        return f"{cell}::text"
    is_whole = f"{cell} % 1 = 0 and abs({cell}) < 1e15"
    return f"""(case when isnan({cell}) then null when {is_whole} then {cell}::bigint::text
        else {cell}::text end)"""
