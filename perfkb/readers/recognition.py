"""The known formats, and which of them a file is in."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from perfkb.errors import PerfkbError, at_place, some, unknown
from perfkb.expressions.sql import literal
from perfkb.readers import discovery
from perfkb.readers.collected import build_name
from perfkb.readers.discovery import Reader
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.interface import File
from perfkb.readers.printouts import refuse_unreadable
from perfkb.readers.request import Request
from perfkb.readers.result_batches import batch_of
from perfkb.readers.source import Source
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.plan import LAYOUTS, Plan
from perfkb.readers.tables.reading import Layout, layout_of, read_table, tidy
from perfkb.readers.tables.roles import under_options_names
from perfkb.store.batch import Batch
from perfkb.store.records import Attribute

READERS = discovery.built_in()
"""A file that none of these and no plug-in recognises is read as a table, by its shape."""
_OF_TABLES = ("exported", "edacc", "satcomp2026", "starexec")
"""These readers parse a file as a table to recognise it, so all others and plans come first."""


class Reading(NamedTuple):
    """What an import's files hold. A table has a plan, and a tool's file may have `parameters`."""

    batches: list[Batch]
    plans: list[Plan]
    parameters: dict[Source, list[str]]


def reader_named(name: str) -> Reader:
    if reader := READERS.get(name) or _plug_ins().get(name):
        return reader
    raise unknown("reader", name, (*READERS, *_plug_ins(), *LAYOUTS))


@cache
def _plug_ins() -> Mapping[str, Reader]:
    return discovery.plug_ins(taken=(*READERS, *LAYOUTS))


def read_all(
    sources: Sequence[Source], request: Request, plans: Sequence[Plan] = (), insist: bool = False
) -> Reading:
    """Read each table by the plan that fits it. To `insist` refuses a table that none fits."""
    ways: dict[Source, Reader | Table] = {}
    for source in sources:
        source.siblings = list(sources)
        with at_place(source.name):
            way = _recognised(source, request, plans, insist)
            ways[source] = tidy(way) if isinstance(way, Table) else way
    tables = [way for way in ways.values() if isinstance(way, Table)]
    layouts: dict[tuple[str, ...], Layout] = {}
    reading = Reading([], [], {})
    for source, way in ways.items():
        with at_place(source.name):
            if isinstance(way, Table):
                header = tuple(way.header)
                if header not in layouts:
                    alike = [table for table in tables if table.header == way.header]
                    layouts[header] = layout_of(alike)
                file_name = build_name(source) if source.has_name else None
                batch, plan = read_table(way, layouts[header], file_name)
                reading.plans.append(plan)
            elif found := _read_with(way, File(source), reading.parameters):
                batch = _named(found, source, request.algorithm) if request.algorithm else found
            else:
                continue
            batch.origins = batch.origins or [source.origin]
            reading.batches.append(batch)
    return reading


def _read_with(reader: Reader, file: File, parameters: dict[Source, list[str]]) -> Batch | None:
    found = reader.read(file)
    if isinstance(found, Batch):
        return found
    batch = batch_of(found, file) if found else None
    parameters[file.source] = batch.parameters if batch else []
    return batch


def _recognised(
    source: Source, request: Request, plans: Sequence[Plan], insist: bool
) -> Reader | Table:
    if request.reader not in (None, *LAYOUTS):
        return reader_named(request.reader or "")
    if not insist:
        plans = [plan for plan in plans if not plan.is_overruled_by(request)]
    file, is_open = File(source), not request.reader and not insist
    if is_open and (reader := _tools_reader(file)):
        return reader
    refuse_unreadable(source)
    if table := _planned(source, request, plans, insist):
        return table
    for name in _OF_TABLES if is_open else ():
        if READERS[name].recognises(file):
            return READERS[name]
    # A script that has gained a column still writes the others as it did.
    header = source.table.header
    for plan in reversed(plans):
        narrowed = plan.narrowed_to(header)
        if narrowed and plan.resembles(header) and not plan.changes_cells:
            return replace(source.table, request=narrowed.under(request))
    return source.table


def _tools_reader(file: File) -> Reader | None:
    """Return the built-in reader that recognises the file, or else the plug-in."""
    for name, reader in READERS.items():
        if name not in _OF_TABLES and reader.recognises(file):
            return reader
    names = [name for name, reader in _plug_ins().items() if reader.recognises(file)]
    if len(names) > 1:
        choices = [Choice(f"read by '{name}'", {"reader": name}) for name in names]
        raise Doubt(f"several plug-ins recognise this: {some(names)}", choices)
    return reader_named(names[0]) if names else None


def _planned(source: Source, request: Request, plans: Sequence[Plan], insist: bool) -> Table | None:
    """Return the table under the plan for its header. To `insist` allows other results."""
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
    """Return the batch with the user's name for its one algorithm."""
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
