"""Commits a change by putting a new file in the old one's place.

DuckDB only marks rows as deleted and blocks as free, so what a change removes would stay in the
file's bytes. The new file is built from the rows that remain, and never held the others.
"""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from perfkb.expressions.sql import identifier
from perfkb.store.inspection import TABLES
from perfkb.store.store import Store
from perfkb.store.workspace import Workspace, file_literal

_LISTING = "select schema_name, table_name, sql from duckdb_tables() where database_name = ?"


def commit_as_new_file(store: Store, file: Path, draft: Path) -> None:
    """Ends the open transaction on `file`. Its change takes effect at one moment: the renaming.

    Both files are locked until then and beyond, so nobody opens the new one while the old one can
    still touch the log that goes by their name. The caller detaches `kb`, and then `draft`.
    """
    workspace = store.workspace
    tables = _tables(workspace, "kb")
    # A transaction writes to one database only, so the changed tables cross over in files.
    changed = {f"kb.main.{name}" for name in TABLES} | store.changed_tables
    saved = {
        table: _saved(workspace, table)
        for table, (plain_name, _) in tables.items()
        if plain_name in changed
    }
    workspace.run("rollback")
    workspace.run("checkpoint kb")  # a log that a killed command left must not meet the new file

    workspace.create_database(draft, "draft")
    workspace.run("copy from database kb to draft (schema)")
    for table in _tables(workspace, "draft"):
        if table in saved or table not in tables:
            workspace.run(f"drop table draft.{table}")
    for table, (_, definition) in tables.items():
        rows = f"kb.{table}"
        if table in saved:
            workspace.run(f"use draft; {definition}; use memory")
            rows = f"read_parquet({file_literal(saved[table])}, hive_partitioning = false)"
        workspace.run(f"insert into draft.{table} from {rows}")
    workspace.run("checkpoint draft")

    _copy_permissions(file, draft)
    if sys.platform == "win32":  # which renames no file that is open, here or in another process
        workspace.run("detach kb; detach draft")
    os.replace(draft, file)
    _sync(file.parent)


def _tables(workspace: Workspace, database: str) -> dict[str, tuple[str, str]]:
    """By their quoted names: the name as perfkb spells it, and the statement that creates them."""
    return {
        f"{identifier(schema)}.{identifier(name)}": (f"kb.{schema}.{name}", definition)
        for schema, name, definition in workspace.rows(_LISTING, database)
    }


def _saved(workspace: Workspace, table: str) -> Path:
    file = workspace.writable_file()
    workspace.run(f"copy (from kb.{table}) to {file_literal(file)} (format parquet)")
    return file


def _copy_permissions(file: Path, draft: Path) -> None:
    """Nothing here opens the files, which would drop their locks."""
    if sys.platform != "win32":
        status = file.stat()
        for owner in (-1, status.st_uid):
            with suppress(OSError):  # only root may give a file away
                os.chown(draft, owner, status.st_gid)
    shutil.copystat(file, draft)
    os.utime(draft)


def _sync(folder: Path) -> None:
    """Makes the renaming survive a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
