"""Opening the file: the format check, the lock, and all-or-nothing writes."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import literal
from perfkb.store.store import Store
from perfkb.store.workspace import DatabaseError, Workspace

FORMAT = 1
PATIENCE = 120.0
"""Seconds to wait for another process."""

T = TypeVar("T")
# The operating system's lock belongs to the process, so its threads take turns here.
_TURN = threading.RLock()


@contextmanager
def reading(path: Path) -> Iterator[Store]:
    """The knowledge base, read-only and sealed. One that does not exist is empty."""
    with _TURN, Workspace() as workspace:
        if path.exists():
            _attach(workspace, path, writable=False)
        else:
            workspace.run("attach ':memory:' as kb")
            _create(workspace)
        workspace.seal()
        yield Store(workspace, path)


def write(path: Path, change: Callable[[Store], T], workspace: Workspace | None = None, *, keep: bool = True) -> T:
    """Makes a change in one transaction, which is rolled back unless `keep`.

    A new knowledge base is built beside its path and linked into place, so it never exists half made.
    """
    if workspace is None:
        with Workspace() as fresh:
            return write(path, change, fresh, keep=keep)
    with _TURN:
        if not path.exists():
            if not path.parent.is_dir():
                raise PerfkbError(f"the folder {path.parent} does not exist")
            draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
            try:
                workspace.run(f"attach {_quoted(draft)} as kb (type duckdb)")
                _create(workspace)
                result = _transact(Store(workspace, path), change, keep, checkpoint=True)
                if not keep or _publish(draft, path):
                    return result
            finally:
                draft.unlink(missing_ok=True)
                Path(f"{draft}.wal").unlink(missing_ok=True)
        # Read-only first: merely opening someone else's database for writing can change it.
        _attach(workspace, path, writable=False)
        workspace.run("detach kb")
        _attach(workspace, path, writable=True)
        workspace.seal()
        return _transact(Store(workspace, path), change, keep, checkpoint=False)


def _transact(store: Store, change: Callable[[Store], T], keep: bool, checkpoint: bool) -> T:
    workspace = store.workspace
    workspace.run("begin")
    try:
        result = change(store)
    except BaseException:
        workspace.run("rollback; detach kb")
        raise
    workspace.run("commit" if keep else "rollback")
    workspace.run("checkpoint kb; detach kb" if checkpoint else "detach kb")
    return result


def _publish(draft: Path, path: Path) -> bool:
    """False if another process made the file first."""
    try:
        os.link(draft, path)
    except OSError:
        if path.exists():
            return False
        draft.rename(path)  # a file system without hard links
    return True


def _create(workspace: Workspace) -> None:
    schema = files("perfkb.schemas").joinpath(f"format_{FORMAT}.sql").read_text("utf-8")
    workspace.run(f"use kb; {schema}; use memory")


def _quoted(path: Path) -> str:
    return literal(str(path.absolute()))[1:-1]


def _attach(workspace: Workspace, path: Path, writable: bool) -> None:
    foreign = PerfkbError(f"{path} is not a perfkb knowledge base", hint="Name another file with --kb.")
    if not path.is_file():
        raise foreign
    started, told = time.monotonic(), False
    while True:
        try:
            workspace.run(f"attach {_quoted(path)} as kb (type duckdb, read_only {not writable})")
            break
        except DatabaseError as error:
            if re.search("not a valid DuckDB|Could not read enough bytes", error.message):
                raise foreign from None
            if not re.search("set lock|already open|another process", error.message):
                raise PerfkbError(f"cannot open {path}: {error.message}") from None
        waited = time.monotonic() - started
        if waited > PATIENCE:
            raise PerfkbError(f"another process has been using {path} for {PATIENCE:.0f} s; try again when it is done")
        if waited > 1 and not told:
            logging.getLogger("perfkb").warning("Waiting up to %.0f s for another process to leave %s.", PATIENCE, path)
            told = True
        time.sleep(0.02 + os.urandom(1)[0] / 4000)
    tables = workspace.column("select table_name from duckdb_tables() where database_name = 'kb'")
    version = workspace.value("select try_cast(columns(*) as int) from kb.main.perfkb") if "perfkb" in tables else None
    if version is None:
        raise foreign
    if version != FORMAT:
        hint = "Upgrade perfkb to open it."
        raise PerfkbError(f"{path} has format {version}, but this perfkb knows only format {FORMAT}", hint=hint)
