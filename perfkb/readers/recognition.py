"""The known formats, and which of them a file is in."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import NamedTuple, Protocol, cast

from perfkb.errors import PerfkbError, some, unknown
from perfkb.expressions.sql import literal
from perfkb.readers import discovery
from perfkb.readers.collected import build_name
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.printouts import refuse_unreadable
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.plan import LAYOUTS, Plan
from perfkb.readers.tables.reading import Layout, layout_of, read_table, tidy
from perfkb.readers.tables.roles import under_options_names
from perfkb.store.records import Attribute, Batch

_BATCH_READERS = (
    "aslib",
    "benchexec",
    "benchexec_table",
    "splconqueror",
    "hyperfine",
    "google_benchmark",
    "pytest_benchmark",
    "smtcomp",
    "irace",
    "exported",
    "edacc",
    "satcomp2026",
    "starexec",
)
"""The modules of `formats` that stage their own batches, as tables of millions of rows need."""
_FORMATS = discovery.built_in(_BATCH_READERS)
READERS = (*_BATCH_READERS, *_FORMATS)
"""All that are built in. A file that no reader recognises is read as a table, by its shape."""
_FIRST_TABLE = "exported"
"""The batch readers from this one on read tables. Other readers, and plans, take precedence."""


class Reader(Protocol):
    def recognises(self, source: Source, request: Request) -> bool: ...

    def read(self, source: Source, request: Request) -> list[Batch]: ...


class Reading(NamedTuple):
    """There is a plan for each file that was read as a table. Others may have `parameters`."""

    batches: list[Batch]
    plans: list[Plan]
    parameters: Mapping[Source, list[str]] = {}


def reader_named(name: str) -> Reader:
    if name in _BATCH_READERS:
        return cast(Reader, import_module(f"perfkb.readers.formats.{name}"))
    if reader := _FORMATS.get(name) or _plug_ins().get(name):
        return reader
    raise unknown("reader", name, (*READERS, *_plug_ins(), *LAYOUTS))


@cache
def _plug_ins() -> Mapping[str, Reader]:
    return discovery.plug_ins(taken=(*READERS, *LAYOUTS))


def read_all(
    sources: Sequence[Source], request: Request, plans: Sequence[Plan] = (), insist: bool = False
) -> Reading:
    """A table is read by the one of the `plans` that fits it.

    To `insist` refuses a table that none fits.
    """
    ways: dict[Source, Reader | Table] = {}
    for source in sources:
        source.siblings = list(sources)
        with _in(source):
            way = _recognised(source, request, plans, insist)
            ways[source] = tidy(way) if isinstance(way, Table) else way
    tables = [way for way in ways.values() if isinstance(way, Table)]
    layouts: dict[tuple[str, ...], Layout] = {}
    parameters: dict[Source, list[str]] = {}
    reading = Reading([], [], parameters)
    for source, way in ways.items():
        with _in(source):
            if isinstance(way, Table):
                header = tuple(way.header)
                if header not in layouts:
                    alike = [each for each in tables if each.header == way.header]
                    layouts[header] = layout_of(alike)
                file_name = build_name(source, Request()) if source.has_name else None
                batch, plan = read_table(way, layouts[header], file_name)
                batches = [batch]
                reading.plans.append(plan)
            else:
                batches = way.read(source, request)
                if isinstance(way, discovery.Format):
                    parameters[source] = [name for batch in batches for name in batch.parameters]
                if request.algorithm:
                    batches = [_named(batch, source, request.algorithm) for batch in batches]
            for batch in batches:
                batch.origins = batch.origins or [source.origin]
            reading.batches.extend(batches)
    return reading


@contextmanager
def _in(source: Source) -> Iterator[None]:
    try:
        yield
    except PerfkbError as error:
        raise error.at(place=source.name) from None


def _recognised(
    source: Source, request: Request, plans: Sequence[Plan], insist: bool
) -> Reader | Table:
    if request.reader not in (None, *LAYOUTS):
        return reader_named(request.reader or "")
    if not insist:
        plans = [plan for plan in plans if not plan.is_overruled_by(request)]
    is_open = not request.reader and not insist
    for name in _BATCH_READERS:
        if name == _FIRST_TABLE:
            if is_open and (reader := _discovered(source, request)):
                return reader
            refuse_unreadable(source)
            if table := _planned(source, request, plans, insist):
                return table
        if is_open and reader_named(name).recognises(source, request):
            return reader_named(name)
    # A script that has gained a column still writes the others as it did.
    header = source.table.header
    for plan in reversed(plans):
        narrowed = plan.narrowed_to(header)
        if narrowed and plan.resembles(header) and not plan.changes_cells:
            return replace(source.table, request=narrowed.under(request))
    return source.table


def _discovered(source: Source, request: Request) -> Reader | None:
    """The built-in format that the file is in, or else that of a plug-in."""
    for reader in _FORMATS.values():
        if reader.recognises(source, request):
            return reader
    names = [name for name, each in _plug_ins().items() if each.recognises(source, request)]
    if len(names) > 1:
        choices = [Choice(f"read by '{name}'", {"reader": name}) for name in names]
        raise Doubt(f"several plug-ins recognise this: {some(names)}", choices)
    return reader_named(names[0]) if names else None


def _planned(source: Source, request: Request, plans: Sequence[Plan], insist: bool) -> Table | None:
    """The table under the plan for its headers. To `insist` allows other columns of results."""
    tables = []
    for plan in plans:
        with suppress(PerfkbError):  # under this plan it is no table
            if not plan.changes_cells:
                tables.append((plan, source.table))
            elif insist or plan.settings.get("header") != "none" or not _has_header(source):
                tables.append((plan, source.table_under(plan.under(request))))
    for plan, table in tables:
        if plan.fits(under_options_names(table).header):
            return replace(table, request=plan.under(request))
    if not insist:
        return None
    for plan, table in tables:
        if narrowed := plan.narrowed_to(table.header):
            return replace(table, request=narrowed.under(request))
    planned, found = some(plans[0].columns, 8), some(source.table.header, 8)
    raise PerfkbError(f"the plan is for the columns {planned}, but here are {found}")


def _has_header(source: Source) -> bool:
    with suppress(Doubt):
        header = source.table.header
        return (header[0], header[-1]) != ("column 1", f"column {len(header)}")
    return False


def _named(batch: Batch, source: Source, algorithm: str) -> Batch:
    """The batch with the user's name for its one algorithm."""
    names = source.workspace.column(f"select distinct algorithm from ({batch.runs}) order by 1")
    if len(names) > 1:
        raise PerfkbError(
            f"this holds several algorithms, so --algorithm cannot name it: {some(names)}"
        )
    described = [
        Attribute(f, {algorithm: values.get(names[0])}) for f, values in batch.algorithm_attributes
    ]
    runs = f"select * replace ({literal(algorithm)} as algorithm) from ({batch.runs})"
    names_known = batch.names | {"algorithm": [algorithm]}
    parts = {owner: own for owner, own in batch.name_parts.items() if owner == "instance"}
    return replace(
        batch, runs=runs, algorithm_attributes=described, names=names_known, name_parts=parts
    )
