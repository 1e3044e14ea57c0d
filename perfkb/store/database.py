"""Opening the file: the format check, the lock, and all-or-nothing writes."""

import logging
import os
import random
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

from perfkb.errors import PerfkbError
from perfkb.store.inspection import FORMAT, TABLES, foreign, inspect
from perfkb.store.migration import migrate
from perfkb.store.rewriting import commit_as_new_file
from perfkb.store.scratch import clear_abandoned, scratch_folder
from perfkb.store.store import OWNERS, Store
from perfkb.store.workspace import DatabaseError, Workspace, file_literal

PATIENCE = 120.0
"""Seconds to wait for another process."""
_QUIET_WAIT = 1.0
_LEAST_PAUSE, _LONGEST_PAUSE = 0.02, 0.08
"""Seconds between two tries. They vary, so that two waiting processes do not keep meeting."""

T = TypeVar("T")
_LOG = logging.getLogger("perfkb")
# The operating system's lock belongs to the process, so its threads take turns here.
_TURN = threading.RLock()
_DETACH = ("detach database if exists kb", "detach database if exists draft")


@contextmanager
def reading(path: Path) -> Iterator[Store]:
    """The knowledge base, read-only and sealed. One that does not exist is empty."""
    clear_abandoned(path.resolve().parent)
    with _TURN, Workspace() as workspace:
        _attach_to_read(workspace, path)
        workspace.seal()
        yield Store(workspace, path)


@contextmanager
def visiting(path: Path, workspace: Workspace) -> Iterator[Store]:
    """Attach a knowledge base read-only, to stage some of it in a workspace that goes on."""
    with _TURN:
        _attach_to_read(workspace, path)
        try:
            yield Store(workspace, path)
        finally:
            workspace.run("detach kb")


def copy_in_memory(path: Path, dataset: str | None, workspace: Workspace) -> Store:
    """Return a sealed knowledge base to change at will, with that dataset and the definitions."""
    with visiting(path, workspace) as store:
        tables = [f"kb.main.{table}" for table in TABLES]
        if dataset is not None:
            tables += map(store.dataset(dataset).table, OWNERS)
        copies = {table: workspace.stage(f"from {table}") for table in tables}
    workspace.run("attach ':memory:' as kb")
    _create(workspace)
    for table, copy in copies.items():
        workspace.run(f"create or replace table {table} as from {copy}")
    workspace.seal()
    return Store(workspace, path)


def write(
    path: Path,
    change: Callable[[Store], T],
    workspace: Workspace | None = None,
    *,
    keep: bool = True,
) -> T:
    """Makes a change in one transaction, which is rolled back unless `keep`.

    A new knowledge base is built beside its path and linked into place, so it never exists half
    made. If the change removes something, the file is built anew and holds no trace of it.
    """
    if workspace is None:
        with Workspace() as fresh:
            return write(path, change, fresh, keep=keep)
    if not path.parent.is_dir():
        raise PerfkbError(f"the folder {path.parent} does not exist")
    # Every run finds its names, so filters made from a join's other side only cost time.
    workspace.run("set disabled_optimizers = 'join_filter_pushdown'")
    with _TURN, _scratch_beside(path) as scratch:
        if not path.exists():
            first = _started(workspace, path, scratch)
            result = _transact(Store(workspace, path), first, scratch, change, keep)
            if not keep or _publish(first, path):
                return result
        # Read-only first: merely opening someone else's database for writing can change it.
        _attach(workspace, path, writable=False)
        workspace.run("detach kb")
        _attach(workspace, path, writable=True)
        # Otherwise a large import reaches the file before it is refused, or found to be a dry run.
        workspace.run("set enable_optimistic_write = false")
        workspace.seal(scratch)
        return _transact(Store(workspace, path), path.resolve(), scratch, change, keep)


def _transact(
    store: Store, file: Path, scratch: Path, change: Callable[[Store], T], keep: bool
) -> T:
    """Changes the `file` that is attached, and detaches it."""
    workspace = store.workspace
    workspace.run("begin")
    try:
        migrate(store)
        result = change(store)
        if keep and store.has_removed:
            commit_as_new_file(store, file, scratch / f"{workspace.fresh_name()}.duckdb")
        else:
            workspace.run("commit" if keep else "rollback")
            if file.parent == scratch:
                workspace.run("checkpoint kb")  # a new file leaves its log behind
    except BaseException as error:
        for statement in ("rollback", *_DETACH):
            with suppress(DatabaseError, MemoryError):  # a failed commit has rolled back already
                workspace.run(statement)
        if isinstance(error, DatabaseError | OSError):
            cause = error.message if isinstance(error, DatabaseError) else error.strerror
            raise PerfkbError(f"cannot write {store.path}, which is unchanged: {cause}") from None
        raise
    try:
        for statement in _DETACH:
            workspace.run(statement)
    except (DatabaseError, MemoryError) as error:  # the change is committed, so this is no refusal
        _LOG.warning(
            "Saved, but partly in %s.wal, which must stay beside it: %s", store.path, error
        )
    return result


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a folder on the path's file system, so that a file can be renamed from there."""
    with ExitStack() as stack:
        try:
            scratch = stack.enter_context(scratch_folder(path.resolve().parent))
        except OSError as error:
            raise PerfkbError(f"cannot write in the folder of {path}: {error.strerror}") from None
        yield scratch


def _started(workspace: Workspace, path: Path, scratch: Path) -> Path:
    """Attaches an empty knowledge base that is to become `path`."""
    if Path(f"{path}.wal").exists() and not path.exists():
        raise PerfkbError(
            f"{path}.wal is the log of a knowledge base that is no longer there",
            hint="Put its knowledge base back, or delete it.",
        )
    first = scratch / "first.duckdb"
    try:
        workspace.create_database(first, "kb")
        _create(workspace)
    except DatabaseError as error:
        raise PerfkbError(f"cannot create {path}: {error.message}") from None
    return first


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


def _attach_to_read(workspace: Workspace, path: Path) -> None:
    if path.exists():
        _attach(workspace, path, writable=False)
    else:
        workspace.run("attach ':memory:' as kb")
        _create(workspace)


def _attach(workspace: Workspace, path: Path, writable: bool) -> None:
    if not path.is_file():
        raise foreign(path)
    started, told = time.monotonic(), False
    while not _attached(workspace, path, writable):
        waited = time.monotonic() - started
        if waited > PATIENCE:
            raise PerfkbError(
                f"another process has been using {path} for {PATIENCE:.0f} s; "
                "try again when it is done"
            )
        if waited > _QUIET_WAIT and not told:
            _LOG.warning("Waiting up to %.0f s for another process to leave %s.", PATIENCE, path)
            told = True
        time.sleep(random.uniform(_LEAST_PAUSE, _LONGEST_PAUSE))
    inspect(workspace, path, writable)


def _attached(workspace: Workspace, path: Path, writable: bool) -> bool:
    """False if another process has the lock, or put a new file there before this one got it."""
    before = path.stat()
    try:
        workspace.run(f"attach {file_literal(path)} as kb (type duckdb, read_only {not writable})")
    except DatabaseError as error:
        is_locked = re.search("set lock|already open|another process", error.message)
        if is_locked or not os.path.samestat(before, path.stat()):
            return False
        if re.search("not a valid DuckDB|Could not read enough bytes", error.message):
            raise foreign(path) from None
        raise PerfkbError(f"cannot open {path}: {error.message}") from None
    if os.path.samestat(before, path.stat()):
        return True
    workspace.run("detach kb")
    return False
