"""A file or folder that the user named, in the forms that readers ask for."""

import hashlib
import shutil
import sys
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.readers import archives
from perfkb.readers.delimited import read_delimited
from perfkb.readers.table import Table
from perfkb.store.records import Origin
from perfkb.store.workspace import Workspace

STANDARD_INPUT = Path("-")


class Source:
    """A file, a folder, `-` for standard input, or `ARCHIVE.zip/MEMBER`. Readers see the unpacked content.

    `file` holds that content, and `stem` is the file's name without its suffixes. `siblings` are all the sources of
    the same import.
    """

    def __init__(self, path: Path, workspace: Workspace, encoding: str | None = None) -> None:
        self.path, self.workspace, self._encoding = path, workspace, encoding
        self.name = "standard input" if path == STANDARD_INPUT else str(path)
        self.siblings: list[Source] = [self]
        try:
            self.file, member = (path, None) if path.is_dir() else self._unpacked()
        except OSError as error:
            raise PerfkbError(f"cannot read {self.name}: {error.strerror}") from None
        except PerfkbError as error:
            raise error.at(place=self.name) from None
        self._called = Path(member or self.name)

    def _unpacked(self) -> tuple[Path, str | None]:
        path, scratch = self.path, self.workspace.scratch_file
        if path != STANDARD_INPUT and not path.exists():
            for archive in filter(Path.is_file, path.parents):
                return archives.unpacked(archive, path.relative_to(archive).as_posix(), scratch)
            raise PerfkbError("this file does not exist")
        if path == STANDARD_INPUT or not path.is_file():  # a pipe can be read only once
            pipe = nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb")
            path = scratch()
            with pipe as content, path.open("wb") as copy:
                shutil.copyfileobj(content, copy)
        return archives.unpacked(path, None, scratch)

    @property
    def stem(self) -> str:
        called = self._called
        return (called.with_suffix("") if called.suffix.lower() in archives.SUFFIXES else called).stem

    @cached_property
    def head(self) -> bytes:
        """The first bytes, by which a format is recognised; none for a folder."""
        if self.file.is_dir():
            return b""
        with self.file.open("rb") as file:
            return file.read(65536)

    @cached_property
    def origin(self) -> Origin:
        with self.file.open("rb") as file:
            return Origin(self._called.name, hashlib.file_digest(file, "sha256").hexdigest())

    @cached_property
    def table(self) -> Table:
        return read_delimited(self.text(), self.name, self.workspace)

    def data(self) -> bytes:
        return self.file.read_bytes()

    def text(self) -> str:
        return read_text(self.file, self._encoding)


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file in the given encoding, else in that of its byte order mark, UTF-8 or Windows-1252."""
    from bs4 import UnicodeDammit

    try:
        data = path.read_bytes()
    except OSError as error:
        raise PerfkbError(f"cannot read {path}: {error.strerror}") from None
    stated = [encoding] if encoding else []
    return UnicodeDammit(data, stated, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
