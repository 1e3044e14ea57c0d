"""A file or folder that the user named, in the forms that readers ask for."""

import hashlib
import io
import itertools
import logging
import re
import shutil
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from perfkb.errors import PerfkbError, at_place
from perfkb.readers import archives, solu
from perfkb.readers.logs.pattern_hints import hint_for_folder
from perfkb.readers.request import Request
from perfkb.readers.tables.cells import json_rows, parquet_rows, workbooks
from perfkb.readers.tables.cells.delimited import read_delimited
from perfkb.readers.tables.cells.table import Table
from perfkb.store.records import Origin
from perfkb.store.workspace import Workspace

if TYPE_CHECKING:
    from bs4 import UnicodeDammit

FRAME = Path("the DataFrame")
STANDARD_INPUT = Path("-")
_HEAD = 2**16
_FIRST_BLOCK = 2**22
_BLOCK = 2**18
"""Later blocks fit the processor's cache, which makes each pass over them several times faster."""
_MAX_AT_ONCE = 2**25
"""The size in bytes up to which a file is decoded in memory."""
_DECORATION = re.compile(
    r"\x1b\[[\d;]*m|^```\w*$|^[-=+|: ]*(---|===)[-=+|: ]*$|"
    r"^ *\\(begin|end)\{tab.*|( *\\\\)?( *\\(hline|(top|mid|bottom)rule))+ *$|(?<=[ \d}$])\\\\ *$",
    re.MULTILINE,
)
"""A terminal's colours, and the fences and rules of Markdown, terminals and LaTeX."""
_SIGNS_OF_DECORATION = ("\x1b", "```", "---", "===", "\\\\")


class Source:
    """A file, a folder, `-` for standard input, `ARCHIVE.zip/MEMBER` or `BOOK.xlsx/SHEET`.

    `file` holds the unpacked content, and `stem` is its name without suffixes. `siblings` are all
    the sources of the same import. `request` says how to decode it, and how to read it as a table.
    A `copy` stands in for a pipe or a DataFrame, which then has no name to give to an algorithm.
    """

    def __init__(
        self,
        path: Path,
        workspace: Workspace,
        request: Request | None = None,
        copy: Path | None = None,
    ) -> None:
        self.path = path
        self.workspace = workspace
        self.request = request or Request()
        self.name = "standard input" if path == STANDARD_INPUT else str(path)
        if copy is None and is_pipe(path):
            copy = copy_of_pipe(path, workspace.scratch_file())
        self._copy = copy
        self.has_name = self._copy is None
        self.siblings: list[Source] = [self]
        self.notes: list[str] = []
        try:
            found = archives.Unpacked(path, None, None) if path.is_dir() else self._unpacked()
            self.file, self._member, self._sheet = found
            if self._sheet is not None and not self.head.startswith(workbooks.MAGIC):
                raise PerfkbError(
                    f"this is neither a zip archive nor a workbook, "
                    f"so it has no part '{self._sheet}'"
                )
        except OSError as error:
            raise PerfkbError(f"cannot read {self.name}: {error.strerror}") from None
        except PerfkbError as error:
            raise error.at(place=self.name) from None

    def _unpacked(self) -> archives.Unpacked:
        path = self._copy or self.path
        if path.exists():
            return archives.unpacked(path, None, self.workspace.scratch_file)
        archive = next(filter(Path.is_file, path.parents), None)
        if archive is None:
            raise PerfkbError("this file does not exist")
        member = path.relative_to(archive).as_posix()
        return archives.unpacked(archive, member, self.workspace.scratch_file)

    def inside(self, name: str | Path) -> "Source":
        """Return a file of this folder, which may be an unpacked archive."""
        return Source(self.path / name, self.workspace, self.request, self.file / name)

    def or_inside(self, *names: str) -> "Source":
        """Return the first of these files that this folder holds, or else this source itself."""
        return next((self.inside(name) for name in names if (self.file / name).is_file()), self)

    @property
    def stem(self) -> str:
        if self._sheet:
            return self._sheet
        called = Path(self._member or self.name)
        if called.suffix.lower() in (*archives.COMPRESSIONS, *archives.ARCHIVES):
            called = called.with_suffix("")
        return called.stem

    @property
    def head(self) -> bytes:
        """The first bytes, by which a format is recognised; none for a folder.

        They are not kept, since an import may have thousands of files.
        """
        if self.file.is_dir():
            return b""
        with self.file.open("rb") as file:
            return file.read(_HEAD)

    @cached_property
    def origin(self) -> Origin:
        name = Path(self._member or self.name).name
        if self._sheet:
            name = "/".join(self.path.parts[-2:])
        with self.file.open("rb") as file:
            return Origin(name, hashlib.file_digest(file, "sha256").hexdigest())

    @cached_property
    def table(self) -> Table:
        return self.table_under(self.request)

    def table_under(self, request: Request) -> Table:
        with at_place(self.name):
            table = self._read_table(request)
        self.notes += table.notes
        return replace(table, request=request, notes=self.notes)

    def _read_table(self, request: Request) -> Table:
        if self.file.is_dir():
            raise PerfkbError("this is a folder", hint=hint_for_folder(self.file))
        if self.head.startswith(workbooks.MAGIC):
            return workbooks.read_workbook(
                self.file, self._sheet, self.name, self.workspace, request
            )
        if self.head.startswith(parquet_rows.MAGIC):
            return parquet_rows.read_parquet(self.file, self.name, self.workspace)
        blocks = self._blocks()
        start = next(blocks, "")
        blocks = itertools.chain([start], blocks)
        if found := json_rows.START.match(start):
            return json_rows.read_json_rows(blocks, bool(found[1]), self.name, self.workspace)
        if solu.START.match(start):
            blocks = solu.as_csv(blocks)
        return read_delimited(blocks, self.file, self.name, self.workspace, request)

    def _blocks(self) -> Iterator[str]:
        """Yield the text in pieces of whole lines, with one kind of line end and of accent."""
        with self.opened() as file:
            size = _FIRST_BLOCK
            while block := file.read(size) + file.readline():
                size = _BLOCK
                if any(sign[0] in block and sign in block for sign in _SIGNS_OF_DECORATION):
                    block = _DECORATION.sub("", block)
                yield unicodedata.normalize("NFC", block)

    def lines(self) -> Iterator[str]:
        """Yield the text a line at a time, with one kind of line end."""
        with self.opened() as file:
            yield from file

    @contextmanager
    def opened(self) -> Iterator[TextIO]:
        """Open the text. A large file is not held in memory, so its encoding is not recognised."""
        if self.file.is_dir():
            raise PerfkbError("this is a folder", hint="Name the files in it.")
        if self.file.stat().st_size <= _MAX_AT_ONCE:
            yield io.TextIOWrapper(io.BytesIO(self.text().encode()), "utf-8")
            return
        with self.file.open(encoding=self.request.encoding or "utf-8-sig") as file:
            try:
                yield file
            except UnicodeError:
                raise self._not_text(self.request.encoding or "UTF-8") from None

    def _not_text(self, encodings: str) -> PerfkbError:
        hint = "Name its encoding with --encoding."
        return PerfkbError(f"this is not text in {encodings}", place=self.name, hint=hint)

    def text(self) -> str:
        stated = self.request.encoding
        decoded = _decoded(self.file.read_bytes(), stated)
        used = decoded.original_encoding or "utf-8"
        if decoded.markup and decoded.unicode_markup is None:
            raise MemoryError  # the library hides that it ran out of memory
        is_other = stated is not None and used != stated.lower()
        if decoded.markup and (decoded.contains_replacement_characters or is_other):
            raise self._not_text(stated or "UTF-8, UTF-16 or Windows-1252")
        if not stated and not used.startswith("utf"):
            note = f"read as {used}, since it is not UTF-8. --encoding names another."
            self.notes.append(f"{self.name}: {note}")
        return decoded.unicode_markup or ""


def is_pipe(path: Path) -> bool:
    return path == STANDARD_INPUT or (path.exists() and not path.is_file() and not path.is_dir())


def copy_of_pipe(path: Path, copy: Path) -> Path:
    """Save what a pipe holds, since it can be read only once."""
    opened = nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb")
    with opened as pipe, copy.open("wb") as file:
        shutil.copyfileobj(pipe, file)
    return copy


def copy_of_frame(frame: Any, copy: Path) -> Path:
    """Write a DataFrame of pandas or Polars as CSV."""
    if hasattr(frame, "to_csv"):  # pandas' index counts only if it has a name, or holds names
        frame.to_csv(copy, index=any(frame.index.names) or frame.index.dtype.kind != "i")
    elif hasattr(frame, "write_csv"):
        frame.write_csv(copy)
    else:
        raise PerfkbError(f"a table is a path or a DataFrame, not a {type(frame).__name__}")
    return copy


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return a file's text: in the `encoding`, by its byte order mark, UTF-8 or Windows-1252."""
    try:
        return _decoded(path.read_bytes(), encoding).unicode_markup or ""
    except OSError as error:
        raise PerfkbError(f"cannot read {path}: {error.strerror}") from None


def _decoded(data: bytes, encoding: str | None) -> "UnicodeDammit":
    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True
    return UnicodeDammit(
        data, [encoding] if encoding else [], user_encodings=["utf-8", "windows-1252"]
    )
