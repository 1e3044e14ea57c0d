"""irace's `experiments` and `allConfigurations`, as R's `write.csv` saves them."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

from perfkb.errors import PerfkbError
from perfkb.readers.collected import Runs, number_in
from perfkb.readers.entries import typed_entries
from perfkb.readers.interface import File
from perfkb.readers.markup import start_of
from perfkb.readers.source import Source
from perfkb.store.batch import Batch

_ID = ".ID."
_MIN_SHARE_MISSING = 0.1
"""Without its configurations, only its gaps tell a race from any other numbered matrix."""


def recognises(file: File) -> bool:
    if not _is_numbered_matrix(file.source):
        return _has_configurations(file.source)
    is_sparse = len(re.findall(r"[,;]NA\b", file.head)) > _MIN_SHARE_MISSING * file.head.count(",")
    return is_sparse or any(map(_has_configurations, file.source.siblings))


def _has_configurations(source: Source) -> bool:
    return bool(re.match(rb'(""[,;])?"?\.ID\."?[,;]', start_of(source.head)))


def _is_numbered_matrix(source: Source) -> bool:
    return bool(re.match(rb'(""[,;])?"1"[,;]"2"[,;]', start_of(source.head)))


def read(file: File) -> Batch | None:
    """An instance is a row of the race, which stands for an input with a seed."""
    source = file.source
    if _has_configurations(source):
        if not any(map(_is_numbered_matrix, source.siblings)):
            hint = "Name the file with its `experiments` in the same import."
            raise PerfkbError("these are irace's configurations, without results", hint=hint)
        return None
    table = source.table_under(replace(file.request, header="1"))
    names = table.header
    runs = Runs(source, "irace", {"cost": "lower"})
    first = int(names[0] != "1")
    if first:
        table.require_filled(0)
    raced = set()
    for number, (_, *cells) in enumerate(table.fetch("order by row"), 1):
        for name, cell in zip(names[first:], cells[first:], strict=False):
            if cell in (None, "", "NA"):
                continue
            cost = number_in(cell.replace(",", "."))
            if cost is None:
                raise PerfkbError(f"'{cell}' is no cost", place=f"{table.name}, data row {number}")
            # irace gives a configuration that it rejects the cost Inf.
            status, cost = ("solved", cost) if math.isfinite(cost) else ("crash", None)
            runs.add(name, cells[0] if first else str(number), status, {"cost": cost})
            raced.add(name)
    described = _distinct(filter(_has_configurations, source.siblings))
    if max(len(described), len(_distinct(filter(_is_numbered_matrix, source.siblings)))) > 1:
        raise PerfkbError("each race numbers its configurations anew, so import one at a time")
    for sibling in described:
        _describe(runs, sibling, raced)
    batch = replace(runs.batch(), missing="estimate")
    batch.origins = [source.origin, *(sibling.origin for sibling in described)]
    batch.notes.append("A race drops configurations early, so `missing estimate` is the policy.")
    return batch


def _distinct(sources: Iterable[Source]) -> list[Source]:
    return list({source.origin: source for source in sources}.values())


def _describe(runs: Runs, source: Source, raced: set[str]) -> None:
    header = source.table.header
    options = [name for name in header[header.index(_ID) :] if not re.fullmatch(r"\..+\.", name)]
    unknown = set(raced)
    for entry in typed_entries(source.table, [_ID, *options], texts=[_ID], choices=options):
        name = entry.name(_ID)
        if name in raced:
            runs.describe("algorithm", name, {key: entry.values[key] for key in options}, "option")
            unknown.discard(name)
    if unknown:
        raise PerfkbError(f"the configuration {min(unknown)} is missing", place=source.name)
