"""The form in which each column of a large file is staged, chosen from some of its rows."""

from typing import NamedTuple

from perfkb.expressions.sql import bare_literal
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.numbers import may_be_infinity_sql, plain_value
from perfkb.readers.tables.cells.table import FEW_VALUES, Table
from perfkb.store.records import STATUSES

_UNCOMPRESSED = "using compression uncompressed"
_COMMONEST = 3
"""Comparing a cell with so many words is quicker than looking it up."""
_RARE_STATUSES = frozenset(
    spelled(word) for word in (*STATUSES, "error") for spelled in (str.lower, str.upper, str.title)
)


class Form(NamedTuple):
    """A column's `declaration` in the staged table, and the `sql` that makes it from the text.

    That SQL fails at a cell that does not fit.
    """

    declaration: str
    sql: str


def measures_in(sample: Table) -> frozenset[int]:
    """Return the columns that seem to be measures with nothing but ordinary numbers.

    One that may be an algorithm's is left out: reshaping a wide table needs the text.
    """
    return frozenset(
        column
        for column in sample.columns
        if hints.mentions(sample.header[column], hints.QUANTITY, "seconds")
        and hints.has_only_measured_words(sample.header[column])
        and _has_many_numbers(sample, column)
        and not sample.odd_cells(column)
        and has_ordinary_numbers(sample, column)
    )


def has_ordinary_numbers(table: Table, column: int) -> bool:
    """Whether no number may be a mark. To DuckDB, NaN is larger than any number."""
    number = table.number(column)
    return not table.has_row(f"{number} < 0 or {may_be_infinity_sql(number)}")


def as_number(column: int, marks: str) -> Form:
    cell = f"c{column}"
    if "_" in marks:  # the cast would take 1_2
        cell = f"if(contains({cell}, '_'), error('no number'), {cell})"
    return Form(f"n{column} double", f"{cell}::double")


def as_text(sample: Table, column: int) -> Form:
    """Compress names, so that DuckDB works on each distinct one once. Numbers seldom recur."""
    compression = _UNCOMPRESSED if _has_many_numbers(sample, column) else ""
    return Form(f"c{column} text {compression}", f"c{column}")


def as_enum(sample: Table, column: int) -> Form | None:
    """Return the form of a column with few distinct cells: an enum, which SQL treats as text."""
    if not 0 < len(sample.first_cells(column)) <= FEW_VALUES:
        return None
    counts = sample.counts(column)
    # Where the sample has a cell only once, the file is likely to have others that it lacks.
    if len(counts) > FEW_VALUES or 1 in counts.values():
        return None
    cell = f"c{column}"
    enum = f"enum({', '.join(map(bare_literal, sorted({*counts, *_RARE_STATUSES})))})"
    commonest = map(bare_literal, sorted(counts, key=counts.__getitem__, reverse=True)[:_COMMONEST])
    cases = " ".join(f"when {word} then {word}::{enum}" for word in commonest)
    return Form(f"{cell} {enum} {_UNCOMPRESSED}", f"case {cell} {cases} else {cell}::{enum} end")


def _has_many_numbers(sample: Table, column: int) -> bool:
    return sum(plain_value(cell) is not None for cell in sample.first_cells(column)) > FEW_VALUES
