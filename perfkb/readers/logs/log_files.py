"""The files below a pattern's root, in folders and archives. Nothing is unpacked to the disk."""

import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, cast

from perfkb.errors import PerfkbError
from perfkb.readers.archives import MOST_MEMBERS, readable
from perfkb.readers.logs.path_patterns import PathPattern

Opener = Callable[[], IO[bytes]]


class LogFile(NamedTuple):
    """`open` works until the next file is asked for. `share` of all files come before this one.

    A member of an archive names that as its `container`.
    """

    path: str
    open: Opener
    share: float
    container: str | None = None

    def version(self) -> str:
        """Return a text that changes whenever the content may have."""
        status = os.stat(self.container or self.path)
        return f"{self.path}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def files_for(patterns: Sequence[PathPattern]) -> Iterator[LogFile]:
    """Every file below the patterns' roots, whether it matches or not, but for hidden ones."""
    roots = list(dict.fromkeys(pattern.root for pattern in patterns))
    is_archive: dict[str, bool] = {}
    for root in roots:
        if Path(root).is_dir():
            for path in files_in(root):
                leads_in = any(pattern.leads_into(path) for pattern in patterns)
                is_archive.setdefault(path, leads_in)
        else:
            is_archive[_archive_around(root)] = True
    for number, path in enumerate(is_archive):
        if not is_archive[path]:
            yield LogFile(path, partial(_opened, path), number / len(is_archive))
            continue
        prefixes = tuple(map(_prefix, roots))
        for member in _members(path):
            if member.path.startswith(prefixes):
                yield member._replace(share=(number + member.share) / len(is_archive))


def files_in(folder: PurePosixPath, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """A link to a folder is followed, unless it leads back to one of those `above` it."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise PerfkbError(f"cannot read {folder}: {error.strerror}") from None
    prefix = _prefix(folder)
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from files_in(folder / entry.name, above | {real})
        elif entry.is_file():
            yield prefix + entry.name


def _prefix(folder: PurePosixPath) -> str:
    """How the paths below it begin."""
    return f"{folder.as_posix().rstrip('/')}/" if folder.parts else ""


def _opened(path: str) -> IO[bytes]:
    return open(path, "rb")


def _archive_around(root: PurePosixPath) -> str:
    archive = next((each for each in (root, *root.parents) if Path(each).is_file()), None)
    if archive is None:
        raise PerfkbError("this folder does not exist", place=str(root))
    return archive.as_posix()


def _members(archive: str) -> Iterator[LogFile]:
    """In the archive's own order, in which a compressed one is unpacked only once."""
    try:
        with readable(), open(archive, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            entries = _zip_entries if file.read(2) == b"PK" else _tar_entries
            file.seek(0)
            for number, (name, opener) in enumerate(entries(file)):
                if number >= MOST_MEMBERS:
                    raise PerfkbError(f"this has more than {MOST_MEMBERS:,} members, the limit")
                inner = PurePosixPath(name.lstrip("/"))
                if not any(part.startswith(".") for part in inner.parts):
                    yield LogFile(f"{archive}/{inner}", opener, file.tell() / size, archive)
    except PerfkbError as error:
        raise error.at(place=archive) from None


def _zip_entries(file: IO[bytes]) -> Iterator[tuple[str, Opener]]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            if not entry.is_dir():
                yield entry.filename, partial(archive.open, entry)


def _tar_entries(file: IO[bytes]) -> Iterator[tuple[str, Opener]]:
    if not tarfile.is_tarfile(file):
        raise PerfkbError("this is neither a folder nor a zip or tar archive")
    with tarfile.open(fileobj=file) as archive:
        for entry in archive:
            if entry.isfile():
                yield entry.name, cast(Opener, partial(archive.extractfile, entry))
