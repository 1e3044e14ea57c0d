"""Compressed files, zip and tar archives, unpacked to scratch files within a limit."""

import bz2
import fnmatch
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, some, suggestion
from perfkb.readers.doubts import Choice, Doubt

FREE_BYTES = 256 * 2**20
MOST_EXPANSION = 200
"""Content may be `FREE_BYTES` long, or so many times as long as the file that holds it.

Real results reach 50.
"""
MOST_LAYERS = 3
MOST_MEMBERS = 1_000_000
_OFFERED_PARTS = 8
_TAR_MAGIC, _TAR_MAGIC_AT = b"ustar", 257

SUFFIXES = (".gz", ".bz2", ".xz", ".zip", ".tar", ".tgz")
_OPENERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
_DAMAGE = (zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, *_DAMAGE)
"""zipfile raises RuntimeError for a password or an unknown method, ValueError for some damage."""
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


class Unpacked(NamedTuple):
    """A `file` with the plain content, and the archive's `member` that it is.

    If there was no archive to take the part that was asked for, it is `left`: it may be a sheet.
    """

    file: Path
    member: str | None
    left: str | None


def limit_for(path: Path) -> int:
    """The most bytes that this file may unpack to."""
    return max(FREE_BYTES, MOST_EXPANSION * path.stat().st_size)


def unpacked(path: Path, member: str | None, scratch: Callable[[], Path]) -> Unpacked:
    """Takes off one layer of packing after another. The first archive uses up the `member`."""
    limit = limit_for(path)
    taken = None
    with readable():
        for _ in range(MOST_LAYERS + 1):
            with path.open("rb") as file:
                start = file.read(tarfile.BLOCKSIZE)
            if opener := _opener_for(start):
                path = _copied(opener(path), scratch(), limit)
            elif start.startswith(_TAR_MAGIC, _TAR_MAGIC_AT) and b"\0" in start:
                with tarfile.open(path) as tar:
                    files = _tar_files(tar, limit)
                    taken, member = _chosen(_visible(files), member), None
                    path = _copied(tar.extractfile(files[taken]), scratch(), limit)
            elif start.startswith(b"PK\x03\x04"):
                with zipfile.ZipFile(path) as archive:
                    if _is_workbook(archive):
                        # The workbook's reader would unpack these without a limit.
                        for part in archive.infolist():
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
    """An archive's members with this name, with or without their folder, or that fit this glob.

    For a workbook, the name is that of a sheet.
    """
    with readable():
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if not _is_workbook(archive):
                    return _fitting(_files(archive), pattern)
        elif tarfile.is_tarfile(path):
            with tarfile.open(path) as tar:
                return _fitting(_visible(_tar_files(tar, limit_for(path))), pattern)
    return [pattern]


def _opener_for(start: bytes) -> Callable[[Path], Any] | None:
    return next((opener for magic, opener in _OPENERS.items() if start.startswith(magic)), None)


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


def _files(archive: zipfile.ZipFile) -> list[str]:
    return _visible(entry.filename for entry in archive.infolist() if not entry.is_dir())


def _tar_files(tar: tarfile.TarFile, limit: int) -> dict[str, tarfile.TarInfo]:
    """The plain files by name.

    Links are never followed, and nothing is written under a member's name.
    """
    files = {}
    for number, entry in enumerate(tar):
        _within(entry.offset_data + entry.size, limit)
        if number >= MOST_MEMBERS:
            raise PerfkbError(f"the archive has more than {MOST_MEMBERS:,} members, the limit")
        if entry.isfile():
            files[PurePosixPath(entry.name.lstrip("/")).as_posix()] = entry
    return files


def _visible(names: Iterable[str]) -> list[str]:
    """Without the hidden files that macOS adds."""
    return sorted(name for name in names if not PurePosixPath(name).name.startswith("."))


def which_part(message: str, names: Sequence[str]) -> Doubt:
    choices = [
        Choice(f"from '{name}'", {"members": [name]}, at / 4)
        for at, name in enumerate(names[:_OFFERED_PARTS])
    ]
    return Doubt(message, choices)


def _fitting(names: list[str], pattern: str) -> list[str]:
    found = (
        [name for name in names if name == pattern]
        or [name for name in names if name.endswith(f"/{pattern}")]
        or [name for name in names if fnmatch.fnmatchcase(name, pattern)]
    )
    if not found:
        raise PerfkbError(f"the archive has no member '{pattern}'", hint=suggestion(pattern, names))
    return found


def _chosen(names: list[str], member: str | None) -> str:
    names = names if member is None else _fitting(names, member)
    if len(names) != 1:
        raise which_part(f"the archive holds {len(names):,} files: {some(names, 20)}", names)
    return names[0]


def _within(size: int, limit: int) -> int:
    if size > limit:
        raise PerfkbError(
            f"this unpacks to more than {FREE_BYTES // 2**20} MiB "
            f"and {MOST_EXPANSION} times its size, the limit",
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
    except _UNREADABLE as error:
        reason = getattr(error, "strerror", None) or error
        raise PerfkbError(f"this cannot be read: {reason}") from None
