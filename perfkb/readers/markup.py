"""XML within limits: no entities, no other files, bounded size and depth."""

import io
import re
from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MOST_BYTES = 2**30
MOST_DEPTH = 100

_PROLOG = re.compile(rb"<!--.*?(?:-->|\Z)|<[?!][^<>]*|<([A-Za-z_][\w:.-]*)", re.DOTALL)


def start_of(head: bytes) -> bytes:
    """A document's first bytes without a byte order mark, with its ASCII readable even if it is UTF-16."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def root_tag(head: bytes) -> str | None:
    """The name of the outermost element, found without parsing; None if these bytes do not start like XML."""
    start = start_of(head)
    tags = (found[1].decode() for found in _PROLOG.finditer(start) if found[1])
    return next(tags, None) if start.startswith(b"<") else None


def parse_xml(data: bytes) -> "Element":
    from defusedxml import DefusedXmlException, ElementTree

    if len(data) > MOST_BYTES:
        raise PerfkbError(f"this XML has {len(data):,} bytes; the limit is {MOST_BYTES:,}")
    parser, depth = ElementTree.DefusedXMLParser(), 0
    # A DOCTYPE's default for an attribute would be copied into every element, and so expand like an entity.
    parser.parser.specified_attributes = True
    events = ElementTree.iterparse(io.BytesIO(data.lstrip()), ("start", "end"), parser)
    try:
        for event, element in events:  # noqa: B007 - the last one to end is the root
            depth += 1 if event == "start" else -1
            if depth > MOST_DEPTH:
                raise PerfkbError(f"this XML is nested more than {MOST_DEPTH} elements deep")
    except DefusedXmlException:
        raise PerfkbError("this XML declares entities, which are refused since they can expand without bound") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:  # the last two: an encoding that it lacks
        raise PerfkbError(f"this is not valid XML: {error}") from None
    root: Element = element
    return root
