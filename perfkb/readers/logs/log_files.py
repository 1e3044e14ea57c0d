"""The files below a pattern's root, in folders and archives. Nothing is unpacked to the disk."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from perfkb.errors import PerfkbError, at_place
from perfkb.readers.archives import is_archive, members_of, readable
from perfkb.readers.logs.path_patterns import PathPattern


class LogFile(NamedTuple):
    """A file, whose `open` works until the next one is asked for.

    A `share` of all files come before it. A member of an archive names that as its `container`.
    """

    path: str
    open: Callable[[], IO[Any]]
    share: float
    container: str | None = None

    def version(self) -> str:
        """Return a text that changes whenever the content may have."""
        status = os.stat(self.container or self.path)
        return f"{self.path}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def files_for(patterns: Sequence[PathPattern]) -> Iterator[LogFile]:
    """Yield every visible file below the patterns' roots, whether it matches or not."""
    roots = list(dict.fromkeys(pattern.root for pattern in patterns))
    is_opened: dict[str, bool] = {}
    for root in roots:
        if Path(root).is_dir():
            for path in files_in(root):
                leads_in = any(pattern.leads_into(path) for pattern in patterns)
                is_opened.setdefault(path, leads_in)
        else:
            is_opened[_archive_around(root)] = True
    for number, path in enumerate(is_opened):
        if not is_opened[path]:
            yield LogFile(path, partial(open, path, "rb"), number / len(is_opened))
            continue
        prefixes = tuple(map(_prefix, roots))
        for member in _members(path):
            if member.path.startswith(prefixes):
                yield member._replace(share=(number + member.share) / len(is_opened))


def files_in(folder: PurePosixPath, above: frozenset[str] = frozenset()) -> Iterator[str]:
    """Yield the files at any depth. A link is followed unless it leads to a folder `above`."""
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
    """Return how the paths below the folder begin."""
    return f"{folder.as_posix().rstrip('/')}/" if folder.parts else ""


def _archive_around(root: PurePosixPath) -> str:
    archive = next(filter(os.path.isfile, (root, *root.parents)), None)
    if archive is None:
        raise PerfkbError("this folder does not exist", place=str(root))
    return archive.as_posix()


def _members(archive: str) -> Iterator[LogFile]:
    with at_place(archive), readable(), open(archive, "rb") as file:
        if not is_archive(Path(archive)):
            raise PerfkbError("this is neither a folder nor a zip or tar archive")
        size = os.fstat(file.fileno()).st_size
        for member in members_of(file):
            inner = PurePosixPath(member.name.lstrip("/"))
            if not any(part.startswith(".") for part in inner.parts):
                yield LogFile(f"{archive}/{inner}", member.open, file.tell() / size, archive)
