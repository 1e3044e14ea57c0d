"""XML within limits: no entities, no other files, bounded size and depth."""

import re
from collections.abc import Callable
from functools import partial
from typing import IO, TYPE_CHECKING, NoReturn

from perfkb.errors import PerfkbError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from perfkb.readers.source import Source

MAX_BYTES = 2**30
MAX_TAGS = 10_000_000
MAX_DEPTH = 100
_BLOCK = 2**24
Taker = Callable[["Element"], bool]
"""Gets each child of the root as it ends. One that it takes is dropped, which saves its memory."""

_PROLOG = re.compile(rb"<!--.*?(?:-->|\Z)|<[?!][^<>]*|<([A-Za-z_][\w:.-]*)", re.DOTALL)


def start_of(head: bytes) -> bytes:
    """Return a document's first bytes without a byte order mark, and UTF-16's ASCII as such."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def root_tag(head: bytes) -> str | None:
    """Return the outermost element's name without parsing, or None if this is not like XML."""
    start = start_of(head)
    tags = (found[1].decode() for found in _PROLOG.finditer(start) if found[1])
    return next(tags, None) if start.startswith(b"<") else None


def require_document(source: "Source") -> None:
    """Refuse a folder, and a file that is too large to parse whole."""
    if source.file.is_dir():
        raise PerfkbError("this is a folder", hint="Name the files in it.")
    size = source.file.stat().st_size
    if size > MAX_BYTES:
        raise PerfkbError(f"this document has {size:,} bytes; the limit is {MAX_BYTES:,}")


def read_xml(source: "Source", take: Taker | None = None) -> "Element":
    require_document(source)
    with source.file.open("rb") as file:
        return parse_xml(file, take)


def parse_xml(file: IO[bytes], take: Taker | None = None) -> "Element":
    """Parse without namespaces or a DOCTYPE's defaults for attributes, which expand as entities."""
    from xml.etree.ElementTree import TreeBuilder
    from xml.parsers import expat

    tags = sum(block.count(b"<") for block in iter(partial(file.read, _BLOCK), b""))
    if tags > MAX_TAGS:
        raise PerfkbError(f"this XML has {tags:,} tags; the limit is {MAX_TAGS:,}")
    file.seek(0)
    tree = TreeBuilder()
    opened: list[Element] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        opened.append(tree.start(tag, attributes))
        if len(opened) > MAX_DEPTH:
            raise PerfkbError(f"this XML is nested more than {MAX_DEPTH} elements deep")

    def end(tag: str) -> None:
        element = opened.pop()
        tree.end(tag)
        if take and len(opened) == 1 and take(element):
            del opened[0][-1]

    parser = expat.ParserCreate()
    parser.specified_attributes = True
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = tree.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entities
    try:
        parser.Parse(file.read(_BLOCK).lstrip(), False)
        while block := file.read(_BLOCK):
            parser.Parse(block, False)
        parser.Parse(b"", True)
    # An encoding that expat lacks raises one of the last two.
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise PerfkbError(f"this is not valid XML: {error}") from None
    return tree.close()


def _refuse_entities(name: str, *_: object) -> NoReturn:
    raise PerfkbError(
        f"this XML declares entities, such as '{name}', which are refused: "
        "they can expand without bound"
    )
