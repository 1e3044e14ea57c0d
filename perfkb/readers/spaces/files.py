"""Reads a configuration space from a file in any of its formats."""

import re
from pathlib import Path

from perfkb.errors import PerfkbError
from perfkb.readers.markup import root_tag
from perfkb.readers.source import read_text
from perfkb.readers.spaces import dimacs, toml, uvl, xml
from perfkb.spaces.soundness import refuse_unsound
from perfkb.spaces.space import Space

MAX_BYTES = 20_000_000
_SNIFFED = 65_536
"""An XML file shows its root element within so many characters."""
_DIMACS = re.compile(r"^[ \t]*p[ \t]+cnf\b", re.MULTILINE)
_UVL = re.compile(r"^features[ \t]*(/[/*].*)?\r?$", re.MULTILINE)


def read_space(path: Path) -> Space:
    """Read a space, and refuse one that has no valid configuration."""
    try:
        _refuse_unreadable(path)
        space = _read(path)
        refuse_unsound(space)
    except PerfkbError as error:
        if str(path) not in error.message or error.place:
            error.place = f"{path}, {error.place}" if error.place else str(path)
        raise
    return space


def _refuse_unreadable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise PerfkbError("a space is read from a file, not from a folder, a pipe or a device")
    size = path.stat().st_size if path.is_file() else 0
    if size > MAX_BYTES:
        raise PerfkbError(f"the file has {size:,} bytes; the limit for a space is {MAX_BYTES:,}")


def _read(path: Path) -> Space:
    """The format is known by the content, or else by the file's ending."""
    text = "\n".join(read_text(path).splitlines())
    ending = path.suffix.lower()
    if root_tag(text[:_SNIFFED].encode()) or ending == ".xml":
        return xml.read(path.read_bytes())
    if _DIMACS.search(text) or ending in (".cnf", ".dimacs"):
        return dimacs.read(text)
    if _UVL.search(text) or ending == ".uvl":
        return uvl.read(text)
    return toml.read(text)
