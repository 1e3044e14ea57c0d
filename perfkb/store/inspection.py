"""Decides whether an attached file is a knowledge base that this version can trust."""

from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.store.workspace import Workspace

FORMAT = 2
TABLES = {"perfkb", "datasets", "sources", "fields", "definitions"}
_VIEWS = "select 'the view ' || view_name from duckdb_views() where database_name = 'kb'"
_OTHER_CODE = """
    select 'the trigger ' || trigger_name from duckdb_triggers() where database_name = 'kb'
    union all select 'a check on ' || table_name from duckdb_constraints()
        where database_name = 'kb' and constraint_type = 'CHECK'
    union all select 'an expression in ' || table_name from duckdb_columns()
        where database_name = 'kb' and (is_generated or column_default is not null)"""


def foreign(path: Path) -> PerfkbError:
    return PerfkbError(
        f"{path} is not a perfkb knowledge base", hint="Name another file with --kb."
    )


def format_of(workspace: Workspace) -> int:
    """Return the number of the attached file's format, or 0 if it states none."""
    return workspace.value("select try_cast(columns(*) as int) from kb.main.perfkb") or 0


def inspect(workspace: Workspace, path: Path) -> None:
    """Refuse a file that is no knowledge base, is too new, or holds code.

    Its macros are harmless: only such code could call them.
    """
    tables = workspace.column(
        "select table_name from duckdb_tables() where database_name = 'kb' and schema_name = 'main'"
    )
    if "perfkb" not in tables:
        raise foreign(path)
    # Views come first, since listing all columns would bind them.
    if code := workspace.value(_VIEWS) or workspace.value(_OTHER_CODE):
        message = f"{path} holds {code}, which perfkb never writes and will not run"
        raise PerfkbError(message, hint="If you added it yourself, drop it with DuckDB.")
    version = format_of(workspace)
    if version > FORMAT:
        message = f"{path} has format {version}, but this perfkb knows only up to {FORMAT}"
        raise PerfkbError(message, hint="Upgrade perfkb to open it.")
    if version < 1 or not TABLES.issubset(tables):
        raise foreign(path)
