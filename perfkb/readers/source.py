"""A file or folder that the user named, in the forms that readers ask for."""

import hashlib
from functools import cached_property
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.readers.delimited import read_delimited
from perfkb.readers.table import Table
from perfkb.store.records import Origin
from perfkb.store.workspace import Workspace


class Source:
    """`siblings` are all the sources of the same import."""

    def __init__(self, path: Path, workspace: Workspace, encoding: str | None = None) -> None:
        if not path.exists():
            raise PerfkbError(f"{path} does not exist")
        self.path, self.name, self.workspace, self._encoding = path, str(path), workspace, encoding
        self.siblings: list[Source] = [self]

    @cached_property
    def head(self) -> bytes:
        """The first bytes, by which a format is recognised; none for a folder."""
        if self.path.is_dir():
            return b""
        with self.path.open("rb") as file:
            return file.read(65536)

    @cached_property
    def origin(self) -> Origin:
        with self.path.open("rb") as file:
            return Origin(self.path.name, hashlib.file_digest(file, "sha256").hexdigest())

    @cached_property
    def table(self) -> Table:
        return read_delimited(self.text(), self.name, self.workspace)

    def text(self) -> str:
        return read_text(self.path, self._encoding)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file in the given encoding, else in that of its byte order mark, UTF-8 or Windows-1252."""
    from bs4 import UnicodeDammit

    try:
        data = path.read_bytes()
    except OSError as error:
        raise PerfkbError(f"cannot read {path}: {error.strerror}") from None
    stated = [encoding] if encoding else []
    return UnicodeDammit(data, stated, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
