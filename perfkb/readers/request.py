"""What the user has said about the files to read."""

import codecs
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from perfkb.errors import PerfkbError, some
from perfkb.store.records import STATUSES

MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Request:
    """`cutoff` is the stated one, or the dataset's. With `needs_cutoff` false, timeouts may go without one.

    `algorithm` names the algorithm of a file that is one build. `columns` gives roles by header, and `statuses` the
    meaning of words. `options` has the kind of each option of the dataset's space, and `texts` are the names that
    hold text in the dataset. `apart` are the measures that it keeps beside `time`.
    """

    cutoff: float | None = None
    needs_cutoff: bool = True
    measures: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()
    algorithm: str | None = None
    reader: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    totals: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    statuses: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, str] = field(default_factory=dict)
    texts: frozenset[str] = frozenset()
    apart: tuple[str, ...] = ()


def checked(request: Request) -> Request:
    """The request with its words for marks resolved."""
    if request.cutoff is not None and not 0 < request.cutoff < math.inf:
        raise PerfkbError("the cutoff must be a number of seconds above 0")
    if request.algorithm is not None and not request.algorithm.strip():
        raise PerfkbError("the name that --algorithm gives is empty")
    meanings = (*STATUSES, "sat", "unsat")
    for kind, values, known in (
        ("decimal mark", [request.decimal], MARKS),
        ("way to treat totals", [request.totals], ("keep", "drop")),
        ("status", request.statuses.values(), meanings),
    ):
        for value in values:
            if value is not None and value not in known:
                words = (word for word in known if word.isalpha())
                raise PerfkbError(f"unknown {kind} '{value}'", hint=f"Known: {some(words, 9)}.")
    delimiter = request.delimiter and _DELIMITERS.get(request.delimiter, request.delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0\x01'):
        raise PerfkbError("the delimiter must be one character other than a quote, or the word tab")
    try:
        "".encode(codecs.lookup(request.encoding or "utf-8").name)
    except (LookupError, ValueError):
        raise PerfkbError(f"unknown encoding '{request.encoding}'", hint="Examples: utf-8, cp1251, gbk.") from None
    return replace(request, decimal=request.decimal and MARKS[request.decimal], delimiter=delimiter)
