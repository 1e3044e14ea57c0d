"""Opening the file: the format check, the lock, and all-or-nothing writes."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import literal
from perfkb.store.inspection import FORMAT, foreign, inspect
from perfkb.store.store import Store
from perfkb.store.workspace import DatabaseError, Workspace

PATIENCE = 120.0
"""Seconds to wait for another process."""

T = TypeVar("T")
_LOG = logging.getLogger("perfkb")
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
            with _draft(path) as draft:
                workspace.run(f"attach {_quoted(draft)} as kb (type duckdb)")
                _create(workspace)
                result = _transact(Store(workspace, path), change, keep)
                workspace.run("checkpoint kb; detach kb")
                if not keep or _publish(draft, path):
                    return result
        # Read-only first: merely opening someone else's database for writing can change it.
        _attach(workspace, path, writable=False)
        workspace.run("detach kb")
        _attach(workspace, path, writable=True)
        workspace.seal()
        result = _transact(Store(workspace, path), change, keep)
        try:
            workspace.run("detach kb")
        except DatabaseError as error:  # the change is committed to the log, so this is no refusal
            _LOG.warning("Saved, but partly in %s.wal, which must stay beside it: %s", path, error.message)
        return result


def _transact(store: Store, change: Callable[[Store], T], keep: bool) -> T:
    workspace = store.workspace
    workspace.run("begin")
    try:
        result = change(store)
        workspace.run("commit" if keep else "rollback")
    except BaseException as error:
        for statement in ("rollback", "detach kb"):
            with suppress(DatabaseError):  # a failed commit has rolled back already
                workspace.run(statement)
        if isinstance(error, DatabaseError):
            raise PerfkbError(f"cannot write {store.path}, which is unchanged: {error.message}") from None
        raise
    return result


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    if not path.parent.is_dir():
        raise PerfkbError(f"the folder {path.parent} does not exist")
    if Path(f"{path}.wal").exists() and not path.exists():
        hint = "Put its knowledge base back, or delete it."
        raise PerfkbError(f"{path}.wal is the log of a knowledge base that is no longer there", hint=hint)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.draft")
    try:
        yield draft
    except DatabaseError as error:
        raise PerfkbError(f"cannot create {path}: {error.message}") from None
    finally:
        draft.unlink(missing_ok=True)
        Path(f"{draft}.wal").unlink(missing_ok=True)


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
    if not path.is_file():
        raise foreign(path)
    started, told = time.monotonic(), False
    while True:
        try:
            workspace.run(f"attach {_quoted(path)} as kb (type duckdb, read_only {not writable})")
            break
        except DatabaseError as error:
            if re.search("not a valid DuckDB|Could not read enough bytes", error.message):
                raise foreign(path) from None
            if not re.search("set lock|already open|another process", error.message):
                raise PerfkbError(f"cannot open {path}: {error.message}") from None
        waited = time.monotonic() - started
        if waited > PATIENCE:
            raise PerfkbError(f"another process has been using {path} for {PATIENCE:.0f} s; try again when it is done")
        if waited > 1 and not told:
            _LOG.warning("Waiting up to %.0f s for another process to leave %s.", PATIENCE, path)
            told = True
        time.sleep(0.02 + os.urandom(1)[0] / 4000)
    inspect(workspace, path)
