"""XML within limits: no entities, no other files, bounded size and depth."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NoReturn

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
    """A document's first bytes without a byte order mark. ASCII is readable even from UTF-16."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def root_tag(head: bytes) -> str | None:
    """The name of the outermost element, found without parsing; None if this is not like XML."""
    start = start_of(head)
    tags = (found[1].decode() for found in _PROLOG.finditer(start) if found[1])
    return next(tags, None) if start.startswith(b"<") else None


def require_document(source: "Source") -> None:
    """A document is parsed whole, in memory."""
    if source.file.is_dir():
        raise PerfkbError("this is a folder", hint="Name the files in it.")
    size = source.file.stat().st_size
    if size > MAX_BYTES:
        raise PerfkbError(f"this document has {size:,} bytes; the limit is {MAX_BYTES:,}")


def read_xml(source: "Source", take: Taker | None = None) -> "Element":
    require_document(source)
    with source.file.open("rb") as file:
        _limit_tags(iter(partial(file.read, _BLOCK), b""))
        file.seek(0)
        return _parsed(iter(partial(file.read, _BLOCK), b""), take)


def parse_xml(data: bytes) -> "Element":
    _limit_tags([data])
    return _parsed(iter([data]), None)


def _limit_tags(blocks: Iterable[bytes]) -> None:
    tags = sum(block.count(b"<") for block in blocks)
    if tags > MAX_TAGS:
        raise PerfkbError(f"this XML has {tags:,} tags; the limit is {MAX_TAGS:,}")


def _parsed(blocks: Iterator[bytes], take: Taker | None) -> "Element":
    """Without namespaces or a DOCTYPE's defaults for attributes, which expand like entities."""
    from xml.etree.ElementTree import TreeBuilder
    from xml.parsers import expat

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
        for block in chain([next(blocks, b"").lstrip()], blocks):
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
