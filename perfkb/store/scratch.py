"""Private folders for work in progress. Those of killed commands are cleared by the next one.

A folder is in use for as long as its owner holds the lock on a file in it. The system frees that
lock however the owner ends, so no guess from an age or a process id is needed.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PREFIX = ".perfkb-scratch-"
_LOCK = "lock"


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new folder that only this user can read, in `parent` or else in the temporary folder."""
    parent = parent or Path(tempfile.gettempdir())
    clear_abandoned(parent)
    folder, lock = _claimed(parent)
    try:
        yield folder
    finally:
        lock.close()
        shutil.rmtree(folder, ignore_errors=True)


def _claimed(parent: Path) -> tuple[Path, BinaryIO]:
    """Until it is locked, another command may take a new folder for an abandoned one."""
    while True:
        folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
        try:
            lock = (folder / _LOCK).open("ab")
        except FileNotFoundError:
            continue
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # without locks, nobody can find the folder abandoned either
                fcntl.flock(lock, fcntl.LOCK_EX)
        if (folder / _LOCK).exists() and os.fstat(lock.fileno()).st_nlink:
            return folder, lock
        lock.close()


def clear_abandoned(parent: Path) -> None:
    """Removes the scratch folders in `parent` that this user's killed commands left."""
    names: list[str] = []
    with suppress(OSError):
        names = [name for name in os.listdir(parent) if name.startswith(PREFIX)]
    for name in names:
        with suppress(OSError):  # it is in use, or gone already
            _clear(parent / name)


def _clear(folder: Path) -> None:
    if folder.is_symlink():
        return
    if sys.platform == "win32":
        (folder / _LOCK).unlink()  # fails while its owner has it open
        shutil.rmtree(folder)
    elif folder.stat().st_uid == os.geteuid():
        import fcntl

        with (folder / _LOCK).open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder)
