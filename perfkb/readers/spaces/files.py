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
_DIMACS = re.compile(r"^[ \t]*p[ \t]+cnf\b", re.MULTILINE)
_UVL = re.compile(r"^features[ \t]*(/[/*].*)?\r?$", re.MULTILINE)


def read_space(path: Path) -> Space:
    """A space that has a valid configuration. The format is known by the content, or else by the file's ending."""
    try:
        if path.exists() and not path.is_file():
            raise PerfkbError("a space is read from a file, not from a folder, a pipe or a device")
        if path.is_file() and path.stat().st_size > MAX_BYTES:
            raise PerfkbError(
                f"the file has {path.stat().st_size:,} bytes; the limit for a space is {MAX_BYTES:,}"
            )
        text, ending = "\n".join(read_text(path).splitlines()), path.suffix.lower()
        if root_tag(text[:65536].encode()) or ending == ".xml":
            space = xml.read(path.read_bytes())
        elif _DIMACS.search(text) or ending in (".cnf", ".dimacs"):
            space = dimacs.read(text)
        elif _UVL.search(text) or ending == ".uvl":
            space = uvl.read(text)
        else:
            space = toml.read(text)
        refuse_unsound(space)
    except PerfkbError as error:
        if str(path) not in error.message or error.place:
            error.place = ", ".join(filter(None, (str(path), error.place)))
        raise
    return space
