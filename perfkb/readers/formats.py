"""The known formats, and which of them a file is in."""

from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, cast

from perfkb.errors import PerfkbError, unknown
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import Batch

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
"""Modules of this package, tried in order. The last one takes whatever no other recognises."""


class Reader(Protocol):
    def recognises(self, source: Source, request: Request) -> bool: ...

    def read(self, source: Source, request: Request) -> list[Batch]: ...


def reader_named(name: str) -> Reader:
    if name not in READERS:
        raise unknown("reader", name, READERS)
    return cast(Reader, import_module(f"perfkb.readers.{name}"))


def read_all(sources: Sequence[Source], request: Request) -> list[Batch]:
    stated = reader_named(request.reader) if request.reader else None
    batches = []
    for source in sources:
        source.siblings = list(sources)
        try:
            fitting = (reader for reader in map(reader_named, READERS) if reader.recognises(source, request))
            reader = stated or next(fitting, None) or reader_named(READERS[-1])
            for batch in reader.read(source, request):
                batch.origins = batch.origins or [source.origin]
                batches.append(batch)
        except PerfkbError as error:
            raise error.at(place=source.name) from None
    return batches
