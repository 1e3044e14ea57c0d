"""Marks the files that perfkb writes, so that it can tell them from a user's own."""

import hashlib
import struct
import zlib
from pathlib import Path
from typing import NamedTuple

_NOTICE = "Written by perfkb. The next run overwrites any change."
_WINDOW = 256
"""A signature lies within so many bytes of the file's start or end."""


class _Signature(NamedTuple):
    """The `mark` is the file's start, or else stands just before the last `anchor`.

    The empty anchor is the file's end. A mark elsewhere may be that of an embedded picture.
    """

    mark: bytes
    anchor: bytes | None = None


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


_MARKUP = _Signature(f"\n<!-- {_NOTICE} -->\n".encode(), b"")
_SIGNATURES = {
    ".tex": _Signature(f"% {_NOTICE}\n".encode()),
    ".toml": _Signature(f"# {_NOTICE}\n".encode()),
    ".md": _Signature(f"<!-- {_NOTICE} -->\n\n".encode()),
    ".json": _Signature(b', "written_by": "perfkb"', b"}"),
    ".html": _MARKUP,
    ".htm": _MARKUP,
    ".svg": _MARKUP,
    ".pdf": _Signature(f"% {_NOTICE}\n".encode(), b"startxref"),
    ".png": _Signature(_png_chunk(b"tEXt", b"Software\0perfkb"), _png_chunk(b"IEND", b"")),
}


def signed(file: Path, content: bytes, kind: str) -> dict[Path, bytes]:
    """Return what to write. CSV has no room for a mark, so a receipt beside it has its digest."""
    if kind not in _SIGNATURES:
        return {file: content, _receipt(file): _digest(content)}
    mark, anchor = _SIGNATURES[kind]
    at = 0 if anchor is None else content.rindex(anchor)
    return {file: content[:at] + mark + content[at:]}


def is_signed(file: Path, kind: str) -> bool:
    """Line ends do not count, since version control may have changed them."""
    if kind not in _SIGNATURES:
        receipt = _receipt(file)
        return receipt.is_file() and receipt.read_bytes() == _digest(file.read_bytes())
    mark, anchor = _SIGNATURES[kind]
    with file.open("rb") as opened:
        if anchor is None:
            return opened.read(_WINDOW).startswith(mark.strip())
        opened.seek(max(0, file.stat().st_size - _WINDOW))
        end = opened.read()
    return end[: max(0, end.rfind(anchor))].rstrip().endswith(mark.strip())


def _receipt(file: Path) -> Path:
    return file.with_name(f".{file.name}.perfkb")


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest().encode()
