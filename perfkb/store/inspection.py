"""Decides whether an attached file is a knowledge base that this version can trust."""

import re
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.store.workspace import Workspace

FORMAT = 2
TABLES = {"perfkb", "datasets", "sources", "fields", "definitions"}
_TABLES = "select schema_name, table_name, sql from duckdb_tables() where database_name = 'kb'"
_VIEWS = "select view_name from duckdb_views() where database_name = 'kb'"
_TRIGGERS = "select trigger_name from duckdb_triggers() where database_name = 'kb'"
_EXPRESSION = re.compile(r"\b(CHECK|DEFAULT|GENERATED)\b")
"""Finds code in a table's definition, as DuckDB spells it. Users name no table and no column."""


def foreign(path: Path) -> PerfkbError:
    return PerfkbError(
        f"{path} is not a perfkb knowledge base", hint="Name another file with --kb."
    )


def format_of(workspace: Workspace) -> int:
    """Return the number of the attached file's format, or 0 if it states none."""
    return workspace.value("select try_cast(columns(*) as int) from kb.main.perfkb") or 0


def inspect(workspace: Workspace, path: Path, writable: bool) -> None:
    """Refuse a file that is no knowledge base, is too new, or holds code that could run.

    Its macros are harmless: only such code could call them. Only a write fires a trigger.
    """
    defined = workspace.rows(_TABLES)
    tables = [name for schema, name, _ in defined if schema == "main"]
    if "perfkb" not in tables:
        raise foreign(path)
    code = [f"the view {name}" for name in workspace.column(_VIEWS)]
    code += [f"an expression in {name}" for _, name, sql in defined if _EXPRESSION.search(sql)]
    if writable:
        code += [f"the trigger {name}" for name in workspace.column(_TRIGGERS)]
    if code:
        message = f"{path} holds {code[0]}, which perfkb never writes and will not run"
        raise PerfkbError(message, hint="If you added it yourself, drop it with DuckDB.")
    version = format_of(workspace)
    if version > FORMAT:
        message = f"{path} has format {version}, but this perfkb knows only up to {FORMAT}"
        raise PerfkbError(message, hint="Upgrade perfkb to open it.")
    if version < 1 or not TABLES.issubset(tables):
        raise foreign(path)
