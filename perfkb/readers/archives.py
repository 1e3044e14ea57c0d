"""Compressed files, zip and tar archives, unpacked to scratch files within a limit."""

import bz2
import fnmatch
import gzip
import lzma
import math
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from perfkb.errors import PerfkbError, some, suggestion
from perfkb.readers.doubts import Choice, Doubt

FREE_BYTES = 256 * 2**20
MAX_EXPANSION = 200
"""Content may be `FREE_BYTES` long, or so many times as long as the file that holds it.

Real results reach 50.
"""
MAX_LAYERS = 3
MAX_MEMBERS = 1_000_000
_OFFERED_PARTS = 8
_TAR_MAGIC, _TAR_MAGIC_AT = b"ustar", 257

COMPRESSIONS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    ".gz": (b"\x1f\x8b", gzip.open),
    ".bz2": (b"BZh", bz2.open),
    ".xz": (b"\xfd7zXZ\0", lzma.open),
}
"""For each suffix: how such a file starts, and what opens it."""
ARCHIVES = (".zip", ".tar", ".tgz")
_ZIP_MAGIC, _EMPTY_ZIP_MAGIC = b"PK\x03\x04", b"PK\x05\x06"
_INDEX = re.compile(r".*\.info|(.*/)?IOHprofiler[^/]*\.json")
_DAMAGE = (zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, *_DAMAGE)
"""zipfile raises RuntimeError for a password or an unknown method, ValueError for some damage."""
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


class Member(NamedTuple):
    """A plain file in an archive."""

    name: str
    size: int
    open: Callable[[], Any]


class Unpacked(NamedTuple):
    """A `file` or folder with the plain content, and the archive's `member` that it is.

    If there was no archive to take the part that was asked for, it is `left`: it may be a sheet.
    """

    file: Path
    member: str | None
    left: str | None


def limit_for(path: Path) -> int:
    """Return the most bytes that this file may unpack to."""
    return max(FREE_BYTES, MAX_EXPANSION * path.stat().st_size)


def unpacked(path: Path, member: str | None, scratch: Callable[[], Path]) -> Unpacked:
    """Take off one layer of packing after another. The first archive uses up the `member`."""
    limit = limit_for(path)
    taken = None
    for _ in range(MAX_LAYERS + 1):
        with readable(), path.open("rb") as file:
            start = file.read(tarfile.BLOCKSIZE)
            file.seek(0)
            if openers := [way for magic, way in COMPRESSIONS.values() if start.startswith(magic)]:
                path = _copied(openers[0](file), scratch(), limit)
                continue
            is_tar = start.startswith(_TAR_MAGIC, _TAR_MAGIC_AT) and b"\0" in start
            if not is_tar and not start.startswith(_ZIP_MAGIC):
                return Unpacked(path, taken, member)
            files = _visible(members_of(file, limit))
            if not is_tar and _is_workbook(files):
                # The workbook's reader would unpack it without a limit.
                _within(sum(part.size for part in members_of(file)), limit)
                return Unpacked(path, taken, member)
            if member is None and _belong_together(files):
                return Unpacked(_extracted(files, scratch(), limit), taken, None)
            taken, member = _chosen(list(files), member), None
            _within(files[taken].size, limit)
            path = _copied(files[taken].open(), scratch(), limit)
    raise PerfkbError(f"this is packed more than {MAX_LAYERS} times over")


def members(path: Path, pattern: str) -> list[str]:
    """Return an archive's members of this name, with or without their folder, or of this glob.

    For a workbook, the name is that of a sheet.
    """
    with readable():
        if not is_archive(path):
            return [pattern]
        with path.open("rb") as file:
            files = _visible(members_of(file, limit_for(path)))
    return [pattern] if _is_workbook(files) else _fitting(list(files), pattern)


def is_archive(path: Path) -> bool:
    return zipfile.is_zipfile(path) or tarfile.is_tarfile(path)


def members_of(file: IO[bytes], limit: float = math.inf) -> Iterator[Member]:
    """Yield an archive's files in its own order, in which a compressed one is unpacked only once.

    Links are never followed. The `limit` is on the bytes that are unpacked to find the files.
    """
    file.seek(0)
    is_zip = file.read(len(_ZIP_MAGIC)) in (_ZIP_MAGIC, _EMPTY_ZIP_MAGIC)
    file.seek(0)
    if is_zip:
        archive = zipfile.ZipFile(file)
        _check_count(len(archive.infolist()))
        for entry in archive.infolist():
            if not entry.is_dir():
                yield Member(entry.filename, entry.file_size, partial(archive.open, entry))
        return
    tar = tarfile.open(fileobj=file)  # noqa: SIM115 - it holds nothing but the caller's file
    for count, info in enumerate(tar, 1):
        _within(info.offset_data + info.size, limit)
        _check_count(count)
        if info.isfile():
            name = PurePosixPath(info.name.lstrip("/")).as_posix()
            yield Member(name, info.size, partial(tar.extractfile, info))


def _check_count(members: int) -> None:
    if members > MAX_MEMBERS:
        raise PerfkbError(f"the archive has more than {MAX_MEMBERS:,} members, the limit")


def _visible(found: Iterable[Member]) -> dict[str, Member]:
    """Return the members by name, without the hidden files that macOS adds."""
    ordered = sorted(found, key=lambda member: member.name)
    return {
        file.name: file for file in ordered if not PurePosixPath(file.name).name.startswith(".")
    }


def _is_workbook(names: Iterable[str]) -> bool:
    return not _WORKBOOK_PARTS.isdisjoint(names)


def _belong_together(names: Collection[str]) -> bool:
    """Tell whether these are a folder of IOHprofiler or COCO: indexes, and the data they list."""
    return any(map(_INDEX.fullmatch, names)) and any(name.endswith(".dat") for name in names)


def _extracted(files: Mapping[str, Member], folder: Path, limit: int) -> Path:
    _within(sum(member.size for member in files.values()), limit)
    for name, member in files.items():
        target = folder / name
        if not target.resolve().is_relative_to(folder.resolve()):
            raise PerfkbError(f"the member {name} lies outside the archive's folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        _copied(member.open(), target, member.size)
    return folder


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


def _within(size: int, limit: float) -> int:
    if size > limit:
        raise PerfkbError(
            f"this unpacks to more than {FREE_BYTES // 2**20} MiB "
            f"and {MAX_EXPANSION} times its size, the limit",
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
