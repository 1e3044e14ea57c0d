"""Compressed files and zip archives, unpacked to scratch files within a limit."""

import bz2
import fnmatch
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, some, suggestion

FREE_BYTES = 256 * 2**20
MOST_EXPANSION = 200
"""Content may be `FREE_BYTES` long, or so many times as long as the file that holds it. Real results reach 50."""
MOST_LAYERS = 3

SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_OPENERS: dict[bytes, Callable[[Path], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


class Unpacked(NamedTuple):
    """A `file` with the plain content, and the archive's `member` that it is. A part that no archive had is left."""

    file: Path
    member: str | None
    left: str | None


def limit_for(path: Path) -> int:
    """The most bytes that this file may unpack to."""
    return max(FREE_BYTES, MOST_EXPANSION * path.stat().st_size)


def unpacked(path: Path, member: str | None, scratch: Callable[[], Path]) -> Unpacked:
    limit, taken = limit_for(path), None
    with readable():
        for _ in range(MOST_LAYERS + 1):
            with path.open("rb") as file:
                start = file.read(8)
            if opener := next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), None):
                path = _copied(opener(path), scratch(), limit)
            elif start.startswith(b"PK\x03\x04"):
                with zipfile.ZipFile(path) as archive:
                    if _WORKBOOK_PARTS.intersection(archive.namelist()):
                        for part in archive.infolist():  # the workbook's reader would unpack these without a limit
                            limit -= _within(part.file_size, limit)
                        break
                    taken, member = _chosen(_files(archive), member), None
                    _within(archive.getinfo(taken).file_size, limit)
                    path = _copied(archive.open(taken), scratch(), limit)
            else:
                break
        else:
            raise PerfkbError(f"this is packed more than {MOST_LAYERS} times over")
    return Unpacked(path, taken, member)


def members(path: Path, pattern: str) -> list[str]:
    """The members of a zip archive that have this name, with or without their folder, or that fit it as a pattern.

    For a workbook, the name is that of a sheet.
    """
    with readable():
        if not zipfile.is_zipfile(path):
            return [pattern]
        with zipfile.ZipFile(path) as archive:
            return [pattern] if _WORKBOOK_PARTS.intersection(archive.namelist()) else _fitting(_files(archive), pattern)


def _files(archive: zipfile.ZipFile) -> list[str]:
    """Without folders, and without the hidden files that macOS adds."""
    names = (entry.filename for entry in archive.infolist() if not entry.is_dir())
    return sorted(name for name in names if not PurePosixPath(name).name.startswith("."))


def _fitting(names: list[str], pattern: str) -> list[str]:
    found = [name for name in names if name == pattern] or [name for name in names if name.endswith(f"/{pattern}")]
    if found := found or [name for name in names if fnmatch.fnmatchcase(name, pattern)]:
        return found
    raise PerfkbError(f"the archive has no member '{pattern}'", hint=suggestion(pattern, names))


def _chosen(names: list[str], member: str | None) -> str:
    names = names if member is None else _fitting(names, member)
    if len(names) != 1:
        hint = "Pick one with --member NAME, or write its path as ARCHIVE.zip/NAME."
        raise PerfkbError(f"the archive holds {len(names):,} files: {some(names, 20)}", hint=hint)
    return names[0]


def _within(size: int, limit: int) -> int:
    if size > limit:
        raise PerfkbError(
            f"this unpacks to more than {FREE_BYTES // 2**20} MiB and {MOST_EXPANSION} times its size, the limit",
            hint="If you trust it, unpack it yourself first.",
        )
    return size


def _copied(packed: Any, target: Path, limit: int) -> Path:
    with packed, target.open("wb") as plain:
        while block := packed.read(2**20):
            limit -= _within(len(block), limit)
            plain.write(block)
    return target


@contextmanager
def readable() -> Iterator[None]:
    try:
        yield
    # zipfile reports a password or an unknown method as a RuntimeError, and some damage as a ValueError.
    except (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise PerfkbError(f"this cannot be read: {getattr(error, 'strerror', None) or error}") from None
