"""What the user has said about the files to read."""

import codecs
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from perfkb.errors import PerfkbError
from perfkb.options import check_word, options_of, require_known
from perfkb.readers import vocabulary
from perfkb.readers.logs.metrics import parse_metrics
from perfkb.readers.options import ImportOptions
from perfkb.readers.tables.cells.units import split_unit
from perfkb.store.records import STATUSES

NAMING = ("algorithm", "instance", "repetition")
KEYS = (*NAMING, "option")
MEASURES = ("time", "memory", "measure")
FLAGS = {
    "timeout": (True, "timeout"),
    "memout": (True, "memout"),
    "crash": (True, "crash"),
    "wrong": (True, "wrong"),
    "correct": (False, "wrong"),
    "verified": (False, "unverified"),
    "failed": (True, "unknown"),
    "solved": (False, "unknown"),
}
"""For each role of a column of true and false: the value that means failure, and its status."""
VERDICTS = ("status", "result", "answer", "checker", "exit code", "error", *FLAGS)
KEPT = ("attribute", "text", "number", "keep")
ROLES = (*KEYS, *MEASURES, *VERDICTS, "expected", "unit", "metric", "cutoff", *KEPT, "ignore")
NO_TRACE = "none"
_HEADER_LINES = re.compile(r"none|[1-9][0-9]{0,3}(-[1-9][0-9]{0,3})?")
_LINES = re.compile(r"(?:[1-9][0-9]{0,11}(?:-[0-9]{0,12})?(?:,(?=.)|$))+")
_MARKS: dict[str, Literal[".", ","]] = {"point": ".", "comma": ",", ".": ".", ",": ","}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class Role(NamedTuple):
    """What a column is.

    One that belongs to a single algorithm is `of` that, and its `kind` is then a name for what it
    holds, which all algorithms' columns of that kind share.
    """

    kind: str
    unit: str | None = None
    of: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Role":
        """Parse `instance`, `time (ms)` or `time (ms) of kissat`."""
        held, found, owner = text.rpartition(" of ")
        return cls(*split_unit(held, bracketed=True), owner) if found else cls(*split_unit(text))

    def __str__(self) -> str:
        unit = f" ({self.unit})" if self.unit else ""
        owner = f" of {self.of}" if self.of else ""
        return self.kind + unit + owner


@dataclass(frozen=True, kw_only=True)
class Request(ImportOptions):
    """The options of an import, parsed, and what the dataset adds to them.

    `cutoff` is the stated one, or that of the dataset which the runs are `joining`. The request
    `inherits_cutoff` if it leaves that open, and `is_unlimited` if it says that there was none.

    With `needs_cutoff` false, timeouts may go without one. `options` has the kind of each option of
    the dataset's space, and `texts` are the names that hold text in the dataset. `apart` are its
    measures beside `time`. `metrics` has the regular expression for each name to find in logs.
    `judged` are the names that the criterion uses, and `better` has the direction of each
    measure of which the criterion or the dataset states one. `negated` says of each instance
    of a dataset with bounds whether its objective is stored negated.
    """

    measures: tuple[str, ...] = ()
    instances: tuple[str, ...] = ()
    across: str | None = None  # type: ignore[assignment]
    header: str | None = None
    columns: Mapping[str, Role] = field(default_factory=dict)  # type: ignore[assignment]
    metrics: Mapping[str, str] = field(default_factory=dict)  # type: ignore[assignment]
    cutoff: float | None = None
    is_unlimited: bool = False
    needs_cutoff: bool = True
    judged: frozenset[str] = frozenset()
    better: Mapping[str, str] = field(default_factory=dict)
    negated: Mapping[str, bool] = field(default_factory=dict)
    joining: bool = False
    inherits_cutoff: bool = False
    options: Mapping[str, str] = field(default_factory=dict)
    texts: frozenset[str] = frozenset()
    apart: tuple[str, ...] = ()

    @property
    def is_traced(self) -> bool:
        return self.trace not in (None, NO_TRACE)

    @classmethod
    def of(cls, options: ImportOptions) -> "Request":
        metrics = parse_metrics(options.metrics, taken=()).values()
        parsed: dict[str, Any] = {
            "cutoff": None if options.cutoff == "none" else options.cutoff,
            "is_unlimited": options.cutoff == "none",
            "header": None if options.header is None else str(options.header),
            "columns": {name: Role.parse(role) for name, role in options.columns.items()},
            "statuses": {str(word): status for word, status in options.statuses.items()},
            "metrics": {metric.label: metric.expression.pattern for metric in metrics},
        }
        return checked(cls(**vars(options) | parsed))

    def for_header(self, header: Sequence[str]) -> "Request":
        """Return the request with the columns that its patterns mean. A name overrules those."""
        meant = {
            name: role
            for pattern, role in self.columns.items()
            for name in vocabulary.matching(pattern, header)
        }
        if not meant:
            return self
        for at in {vocabulary.position(name, header) for name in self.columns}:
            if at is not None:
                meant.pop(header[at], None)
        return replace(self, columns={**meant, **self.columns})


def checked(request: Request) -> Request:
    """Refuse options that make no sense, and return the request with its marks resolved."""
    if request.cutoff is not None and not 0 < request.cutoff < math.inf:
        raise PerfkbError("the cutoff must be a number of seconds above 0")
    if request.algorithm is not None and not request.algorithm.strip():
        raise PerfkbError("the name that --algorithm gives is empty")
    for option in options_of(ImportOptions).values():
        check_word(option, getattr(request, option.keyword))
    for status in request.statuses.values():
        require_known("status", status, (*STATUSES, "sat", "unsat"))
    for role in request.columns.values():
        if not role.of:
            require_known("role", role.kind, ROLES)
    if request.header is not None and not _HEADER_LINES.fullmatch(request.header):
        raise PerfkbError("--header takes a line such as 3, lines such as 1-2, or the word none")
    if request.rows is not None and not _LINES.fullmatch(request.rows):
        raise PerfkbError("--rows takes lines such as 3-163, 20- or 1-9,40-49")
    delimiter = request.delimiter and _DELIMITERS.get(request.delimiter, request.delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0\x01'):
        raise PerfkbError("the delimiter must be one character other than a quote, or the word tab")
    try:
        "".encode(codecs.lookup(request.encoding or "utf-8").name)
    except (LookupError, ValueError):
        raise PerfkbError(
            f"unknown encoding '{request.encoding}'", hint="Examples: utf-8, cp1251, gbk."
        ) from None
    return replace(
        request, decimal=request.decimal and _MARKS[request.decimal], delimiter=delimiter
    )
