"""The quick way to stage a large file as programs write it.

Names are compressed, so that DuckDB works on each distinct one once, and measures are staged as
numbers. The first rows show which columns are which. The file is regular if each row has the
header's width, starts with a cell of data, and has ordinary numbers for those measures.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache

from perfkb.expressions.sql import literal
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.numbers import may_be_infinity_sql, plain_value
from perfkb.readers.tables.cells.staging import (
    MOST_PLAIN_COLUMNS,
    PADDING,
    Text,
    cleaned,
    column_names,
    read_csv,
)
from perfkb.readers.tables.cells.table import FEW_VALUES, MAX_HEAD_ROWS, Numbers, Table
from perfkb.store.workspace import DatabaseError, Workspace

MIN_BYTES = 8 << 20
"""A smaller file gains less than the attempt costs."""
_MIN_KEYS = 2
"""With fewer other columns, the table is wide, and reshaping it needs the text of its numbers."""
_UNCOMPRESSED = "text using compression uncompressed"


def regular_table(
    text: Text,
    header: Sequence[str],
    name: str,
    workspace: Workspace,
    locate: Callable[[int], int | str],
) -> Table | None:
    """Return the table of a large and regular file, and None for any other."""
    if text.path.stat().st_size < MIN_BYTES or not _MIN_KEYS < len(header) <= MOST_PLAIN_COLUMNS:
        return None
    cells = _cells(text, len(header))
    try:
        first_rows = _numbered(workspace.stage(f"{cells} limit {MAX_HEAD_ROWS}"))
        start = Table(name, column_names(header), first_rows, workspace, locate)
        if not start.size or not _has_only_data(start, header[0]):
            return None
        table = _all_rows(start, cells, text.marks)
    except DatabaseError:
        return None
    measures = filter(table.is_ordinary, table.columns)
    are_ordinary = all(_is_ordinary(table, column) for column in measures)
    return table if are_ordinary and _has_only_data(table, header[0]) else None


def _all_rows(start: Table, cells: str, marks: str) -> Table:
    """Stage the file whose first rows are the table `start`."""
    numeric = [column for column in start.columns if _has_many_numbers(start, column)]
    measures = frozenset(column for column in numeric if _is_measure(start, column))
    if len(start.header) - len(measures) < _MIN_KEYS:
        measures = frozenset()

    def stage(typed: Collection[int]) -> str:
        declared, selected = [], []
        for at in start.columns:
            if at in typed:
                declared.append(f"n{at} double")
                selected.append(_number(f"c{at}", marks))
            else:
                declared.append(f"c{at} {_UNCOMPRESSED if at in numeric else 'text'}")
                selected.append(f"c{at}")
        select = f"select {', '.join(selected)} from ({cells})"
        return _numbered(start.workspace.stage_compressed(declared, select))

    @cache
    def stage_text() -> str:
        casts = ", ".join(f"c{at}::double as n{at}" for at in measures)
        return f"(select *, {casts} from {stage(())})"

    numbers = Numbers(measures, start.staged, stage_text) if measures else None
    return replace(start, staged=stage(measures), numbers=numbers)


def _cells(text: Text, width: int) -> str:
    """Return a SELECT of the cells as text, which fails at a row of another width."""
    raw = [f"r{column}" for column in range(width)]
    needs_cleaning = not set(text.marks).isdisjoint(f"{PADDING}'")
    cells = [cleaned(cell, text.marks) for cell in raw] if needs_cleaning else raw
    listed = ", ".join(f"{cell} as c{column}" for column, cell in enumerate(cells))
    return f"select {listed} from {read_csv(text, raw, pads=False)}"


def _number(cell: str, marks: str) -> str:
    """Return SQL that fails at a cell that is no number. A cast alone would take 1_2."""
    if "_" in marks:
        cell = f"if(contains({cell}, '_'), error('no number'), {cell})"
    return f"{cell}::double"


def _numbered(staged: str) -> str:
    return f"(select rowid as row, 0 as fit, * from {staged})"


def _has_many_numbers(table: Table, column: int) -> bool:
    return sum(plain_value(cell) is not None for cell in table.first_cells(column)) > FEW_VALUES


def _is_measure(table: Table, column: int) -> bool:
    is_quantity = hints.mentions(table.header[column], hints.QUANTITY, "seconds")
    return is_quantity and not table.odd_cells(column) and _is_ordinary(table, column)


def _is_ordinary(table: Table, column: int) -> bool:
    """Whether no number may be a mark. To DuckDB, NaN is larger than any number."""
    number = table.number(column)
    return not table.select("1", f"where {number} < 0 or {may_be_infinity_sql(number)} limit 1")


def _has_only_data(table: Table, first_header: str) -> bool:
    """Whether no row may be empty, a comment or the header again."""
    if table.is_ordinary(0):
        return not table.has_gaps(0)
    is_header = f"c0 = {literal(first_header)}"
    return not table.select("1", f"where c0 is null or prefix(c0, '# ') or {is_header} limit 1")
