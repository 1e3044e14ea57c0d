"""An in-memory DuckDB connection, which stages files and attaches a knowledge base."""

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import bare_literal, identifier
from perfkb.store.memory import settings_under_cap
from perfkb.store.scratch import scratch_folder

_SMALL_BLOCK, _LARGE_BLOCK = 2**14, 2**18
"""Each table takes a block at least, but many rows compress half as well in small blocks."""
_MANY_ROWS = 500_000
_CHUNK_ROWS = 100_000
_LEAST_BYTES_A_THREAD = 256 << 20
_SECONDS_BETWEEN_INTERRUPTS = 0.05


class DatabaseError(PerfkbError):
    """DuckDB refused a statement."""


class Result(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


class Workspace:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        with ExitStack() as stack, _translated():
            self._folder = stack.enter_context(scratch_folder())
            self._connection = duckdb.connect(
                config={
                    "async_threads": 0,  # they serve remote files, and slow every start
                    "autoinstall_known_extensions": False,
                    "autoload_known_extensions": False,
                    "python_enable_replacements": False,
                    "storage_compatibility_version": "v1.4.0",
                    "temp_directory": str(self._folder / "spill"),
                    **settings_under_cap(),
                }
            )
            stack.callback(self._connection.close)
            self.run("set enable_progress_bar = false")
            self._closing = stack.pop_all()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def fresh_name(self) -> str:
        """A name for a table, which no parameter of a user's question can have."""
        return f"staged${next(self._numbers)}"

    def scratch_file(self) -> Path:
        """A path for a file that lives as long as the workspace."""
        return self._folder / f"file_{next(self._numbers)}"

    def writable_file(self) -> Path:
        """A scratch file that SQL can write even when sealed, since DuckDB spills beside it."""
        (self._folder / "spill").mkdir(exist_ok=True)
        return self._folder / "spill" / self.scratch_file().name

    def seal(self, allowed: Path | None = None) -> None:
        """Deny all later statements the files outside the `allowed` folder, for good."""
        if allowed:
            self.run(f"set allowed_directories = [{file_literal(allowed)}]")
        self.run("set enable_external_access = false; set lock_configuration = true")

    def create_database(self, file: Path, name: str) -> None:
        """Attaches a new file, whose blocks suit the size of what is staged or attached."""
        rows = self.value("select sum(estimated_size) from duckdb_tables()") or 0
        block = _SMALL_BLOCK if rows < _MANY_ROWS else _LARGE_BLOCK
        self.run(f"attach {file_literal(file)} as {name} (type duckdb, block_size {block})")

    def spill_beyond(self, size: int) -> None:
        """Holds about so many bytes in memory, and the rest of the staged tables on the disk."""
        ((threads, limit),) = self.rows(
            """select current_setting('threads'),
                parse_formatted_bytes(current_setting('memory_limit'))"""
        )
        size = max(size, threads * _LEAST_BYTES_A_THREAD)
        self.run(f"set memory_limit = '{min(size, limit)} bytes'")

    def run(self, sql: str, *parameters: object) -> None:
        with _translated():
            self._connection.execute(sql, parameters)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        with _translated():
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first cell, or None where there is no row."""
        return next(iter(self.column(sql, *parameters)), None)

    def arrays(self, sql: str) -> dict[str, Any]:
        """Return each column as a NumPy array, which is masked where it has nulls."""
        with _translated():
            return dict(self._connection.execute(sql).fetchnumpy())

    def parameters_of(self, sql: str) -> set[str]:
        """The `$names` in a user's SQL, which is refused unless it is one SELECT."""
        with _translated():
            statements = self._connection.extract_statements(sql)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise PerfkbError("only one SELECT statement is allowed")
        return set(statements[0].named_parameters)

    def select_for_user(self, sql: str, values: Mapping[str, object]) -> Result:
        """Run a user's SELECT that `check_select` has admitted.

        It may never end, and DuckDB can be deaf to Ctrl-C. So another thread runs it, while this
        one listens.
        """
        from concurrent.futures import ThreadPoolExecutor, wait

        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(self.select, sql, values)
            try:
                return running.result()
            finally:
                while not running.done():
                    self._connection.interrupt()
                    wait([running], _SECONDS_BETWEEN_INTERRUPTS)

    def select(self, sql: str, values: Mapping[str, object]) -> Result:
        """Run a SELECT with the `values` of its parameters."""
        with _translated():
            cursor = self._connection.execute(sql, values)
            columns: list[str] = []
            for name, *_ in cursor.description:
                while name in columns:
                    name += "_"
                columns.append(name)
            return Result(columns, cursor.fetchall())

    def define_views(self, selects: Mapping[str, str]) -> None:
        """DuckDB plans such a view only when a query reads it."""
        for name, select in selects.items():
            self.run(
                f"create or replace temp view {identifier(name)} with (defer_binding) as {select}"
            )

    def stage(self, select: str) -> str:
        """Stores a SELECT's rows, in order, in a new table and returns its name."""
        name = self.fresh_name()
        self.run(f"create temp table {name} as {select}")
        return name

    def stage_compressed(self, columns: Iterable[str], select: str) -> str:
        """Like `stage`, but in a scratch file, which suits millions of rows with few names.

        DuckDB then works on each distinct name once, and holds little in memory. The `columns` are
        declarations.
        """
        database = self.fresh_name()
        self.run(f"attach {file_literal(self.scratch_file())} as {database} (type duckdb)")
        table = f"{database}.main.rows"
        self._closing.callback(self._discard, table)
        self.run(f"create table {table} ({', '.join(columns)}); insert into {table} {select}")
        return table

    def _discard(self, table: str) -> None:
        """Closing would first tidy the table's file."""
        with suppress(DatabaseError):
            self.run(f"drop table if exists {table}")

    def stage_columns(self, columns: Mapping[str, tuple[str, Iterable[object]]]) -> str:
        """A new table from columns of Python values, each given with its SQL type.

        JSON carries them, which is a hundred times faster than binding values one by one.
        """
        name = self.fresh_name()
        declared = ", ".join(f"{key} {kind}" for key, (kind, _) in columns.items())
        self.run(f"create temp table {name} ({declared})")
        self.append_columns(name, columns)
        return name

    def append_columns(
        self, table: str, columns: Mapping[str, tuple[str, Iterable[object]]]
    ) -> None:
        """Adds rows to such a table, a chunk at a time. Its other columns are null."""
        listed = ", ".join(
            f"unnest(from_json(?, '[\"{kind}\"]')) as {key}" for key, (kind, _) in columns.items()
        )
        unread = [iter(values) for _, values in columns.values()]
        while any(chunk := [list(itertools.islice(cells, _CHUNK_ROWS)) for cells in unread]):
            self.run(f"insert into {table} by name select {listed}", *map(json.dumps, chunk))


def file_literal(path: Path) -> str:
    return bare_literal(str(path.absolute()))


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.OutOfMemoryException as error:  # no fault of the statement or its input
        raise MemoryError(str(error).partition("\n")[0]) from None
    except duckdb.Error as error:
        raise DatabaseError(str(error)) from None
    except RuntimeError as error:
        if "interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise
