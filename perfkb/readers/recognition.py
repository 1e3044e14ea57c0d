"""The known formats, and which of them a file is in."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from typing import Protocol, cast

from perfkb.errors import PerfkbError, some, unknown
from perfkb.expressions.sql import literal
from perfkb.readers.printouts import refuse_unreadable
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import Attribute, Batch

READERS = (
    "aslib",
    "benchexec",
    "benchexec_table",
    "splconqueror",
    "hyperfine",
    "google_benchmark",
    "pytest_benchmark",
    "smtcomp",
    "exported",
    "edacc",
    "satcomp2026",
    "starexec",
    "long",
    "wide",
    "configurations",
)
"""Modules of the package `formats`, tried in order. The last one takes whatever no other recognises."""
_FIRST_TABLE = "exported"


class Reader(Protocol):
    def recognises(self, source: Source, request: Request) -> bool: ...

    def read(self, source: Source, request: Request) -> list[Batch]: ...


def reader_named(name: str) -> Reader:
    if name not in READERS:
        raise unknown("reader", name, READERS)
    return cast(Reader, import_module(f"perfkb.readers.formats.{name}"))


def read_all(sources: Sequence[Source], request: Request) -> list[Batch]:
    stated = reader_named(request.reader) if request.reader else None
    batches = []
    for source in sources:
        source.siblings = list(sources)
        try:
            for batch in (stated or _fitting(source, request)).read(source, request):
                batch.origins = batch.origins or [source.origin]
                if request.algorithm and not batch.columns.get(request.algorithm):  # it may name a table's column
                    batch = _named(batch, source, request.algorithm)
                batches.append(batch)
        except PerfkbError as error:
            raise error.at(place=source.name) from None
    return batches


def _fitting(source: Source, request: Request) -> Reader:
    for name in READERS[:-1]:
        if name == _FIRST_TABLE:
            refuse_unreadable(source)
        if reader_named(name).recognises(source, request):
            return reader_named(name)
    return reader_named(READERS[-1])


def _named(batch: Batch, source: Source, algorithm: str) -> Batch:
    """The batch with the user's name for its one algorithm."""
    names = source.workspace.column(f"select distinct algorithm from ({batch.runs}) order by 1")
    if len(names) > 1:
        raise PerfkbError(f"this holds several algorithms, so --algorithm cannot name it: {some(names)}")
    described = [Attribute(f, {algorithm: values.get(names[0])}) for f, values in batch.algorithm_attributes]
    runs = f"select * replace ({literal(algorithm)} as algorithm) from ({batch.runs})"
    return replace(batch, runs=runs, algorithm_attributes=described)
