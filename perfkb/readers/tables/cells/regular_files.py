"""The quick way to stage a large file as programs write it.

A sample from all over the file shows the form in which each column is best held. The file is
regular if each row has the header's width, starts with a cell of data, and has ordinary numbers
for one or more measures. Any other is left to the general way.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from perfkb.expressions.sql import literal
from perfkb.readers.tables.cells import column_forms
from perfkb.readers.tables.cells.column_forms import Form, has_ordinary_numbers
from perfkb.readers.tables.cells.staging import (
    MOST_PLAIN_COLUMNS,
    PADDING,
    Text,
    cleaned,
    column_names,
    read_csv,
)
from perfkb.readers.tables.cells.table import MAX_HEAD_ROWS, Numbers, Table
from perfkb.store.workspace import DatabaseError, Workspace

MIN_BYTES = 16 << 20
"""A smaller file gains less than the attempt costs."""
_SLICES, _SLICE_BYTES = 500, 2048


def regular_table(
    text: Text,
    header: Sequence[str],
    name: str,
    workspace: Workspace,
    locate: Callable[[int], int | str],
) -> Table | None:
    """Return the table of a large and regular file, and None for any other."""
    if text.path.stat().st_size < MIN_BYTES or not 1 < len(header) <= MOST_PLAIN_COLUMNS:
        return None
    try:
        rows = _numbered(workspace.stage(_cells(_slices(text, workspace), len(header))))
        sample = Table(name, column_names(header), rows, workspace, locate)
        if not sample.size or not _has_only_data(sample, header[0]):
            return None
        if not (measures := column_forms.measures_in(sample)):
            return None
        table = _whole_file(text, sample, measures)
    except DatabaseError:
        return None
    are_ordinary = all(has_ordinary_numbers(table, column) for column in measures)
    return table if are_ordinary and _has_only_data(table, header[0]) else None


def _slices(text: Text, workspace: Workspace) -> Text:
    """Return a file with lines from evenly spread places, and from the end, which is often odd."""
    path, size = workspace.scratch_file(), text.path.stat().st_size
    with text.path.open("rb") as whole, path.open("wb") as slices:
        for _ in range(text.skip):
            whole.readline()
        while lines := whole.readlines(_SLICE_BYTES):
            slices.writelines(lines)
            whole.seek(size // _SLICES, os.SEEK_CUR)
            whole.readline()
        whole.seek(-_SLICE_BYTES, os.SEEK_END)
        slices.writelines([b"\n", *whole.readlines()[1:]])
    return text._replace(path=path, skip=0)


def _whole_file(text: Text, sample: Table, measures: frozenset[int]) -> Table:
    workspace, cells = sample.workspace, _cells(text, len(sample.header))
    texts = {at: column_forms.as_text(sample, at) for at in sample.columns}
    numbers = {at: column_forms.as_number(at, text.marks) for at in measures}
    enums = {at: form for at in sample.columns if (form := column_forms.as_enum(sample, at))}

    def stage(forms: dict[int, Form]) -> str:
        declarations, values = zip(*forms.values(), strict=True)
        select = f"select {', '.join(values)} from ({cells})"
        return _numbered(workspace.stage_compressed(declarations, select))

    @cache
    def stage_text() -> str:
        casts = ", ".join(f"c{at}::double as n{at}" for at in measures)
        return f"(select *, {casts} from {stage(texts)})"

    staged = stage(texts | enums | numbers)
    first_rows = _numbered(workspace.stage(f"{cells} limit {MAX_HEAD_ROWS}"))
    return replace(sample, staged=staged, numbers=Numbers(measures, first_rows, stage_text))


def _cells(text: Text, width: int) -> str:
    """Return a SELECT of the cells as text, which fails at a row of another width."""
    raw = [f"r{column}" for column in range(width)]
    needs_cleaning = not set(text.marks).isdisjoint(f"{PADDING}'")
    cells = [cleaned(cell, text.marks) for cell in raw] if needs_cleaning else raw
    listed = ", ".join(f"{cell} as c{column}" for column, cell in enumerate(cells))
    return f"select {listed} from {read_csv(text, raw, pads=False)}"


def _numbered(staged: str) -> str:
    return f"(select rowid as row, 0 as fit, * from {staged})"


def _has_only_data(table: Table, first_header: str) -> bool:
    """Whether no row may be empty, a comment or the header again."""
    if table.is_ordinary(0):
        return not table.has_gaps(0)
    is_header = f"c0 = {literal(first_header)}"
    return not table.has_row(f"c0 is null or prefix(c0, '# ') or {is_header}")
