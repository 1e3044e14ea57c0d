"""A cleaned copy of a file, which is written only if cleaning changes something."""

import shutil
from pathlib import Path
from typing import BinaryIO


class LazyCopy:
    """While what is written equals the `original`, nothing reaches the disk.

    If it does so to the end, `path` becomes a link to the original.
    """

    def __init__(self, path: Path, original: Path) -> None:
        self._path, self._original = path, original
        self._unread = original.open("rb")
        self._equal_bytes = 0
        self._copy: BinaryIO | None = None

    def __enter__(self) -> "LazyCopy":
        return self

    def __exit__(self, *_: object) -> None:
        with self._unread:
            if self._copy or self._unread.read(1) or not self._linked():
                self._started().close()

    def write(self, data: bytes) -> None:
        if self._copy is None and self._unread.read(len(data)) == data:
            self._equal_bytes += len(data)
        else:
            self._started().write(data)

    def flush(self) -> None:
        self._started().flush()

    def _started(self) -> BinaryIO:
        if self._copy is None:
            self._copy = self._path.open("wb")
            if self._equal_bytes:
                self._unread.seek(0)
                shutil.copyfileobj(self._unread, self._copy)
                self._copy.truncate(self._equal_bytes)
                self._copy.seek(self._equal_bytes)
        return self._copy

    def _linked(self) -> bool:
        try:
            self._path.symlink_to(self._original.resolve())
        except OSError:  # Windows allows it only to some users
            return False
        return True
