"""A table with one run per row, once it is known which algorithm and instance a row is about."""

from collections.abc import Collection, Sequence

from perfkb.errors import PerfkbError
from perfkb.readers import vocabulary
from perfkb.readers.attributes import typed
from perfkb.readers.outcomes import Verdicts, outcome_columns, status_of_cell
from perfkb.readers.table import Table
from perfkb.store.records import Batch, Field

ONLY_INSTANCE = "all"
_TAKEN = ("status", "answer", "cutoff", "measured_cutoff", "time")


def batch_of_rows(
    table: Table,
    layout: str,
    names: tuple[str, str],
    measures: Sequence[int],
    used: Collection[int],
    verdicts: Verdicts,
    repetition: int | None = None,
    time: int | None = None,
) -> Batch:
    """`names` is the SQL for algorithm and instance. Columns that are not measures or `used` stay as they are."""
    time = next((column for column in measures if column == table.find(vocabulary.TIME)), time)
    fields = [_measure(table.header[column], column == time) for column in measures]
    cells = [table.number(column) for column in measures]
    status, answer = outcome_columns(table, verdicts, f"coalesce({', '.join(cells)}) is not null" if cells else "false")
    for position, column in enumerate(measures):
        worded = status_of_cell(table, column, status)
        status = worded if position == 0 else status
    if time is not None:
        table.refuse_where(f"{table.number(time)} < 0", time, "a time cannot be negative")
    order = "row"
    if repetition is not None:
        order = table.number(repetition)
        whole = f"{order} = round({order}) and abs({order}) < 1e15"
        table.refuse_where(f"({whole}) is not true", repetition, "a repetition must be a whole number")
    for column in range(len(table.header)):
        plain_status = column == verdicts.status and verdicts.result is None
        if column not in (*measures, *used, repetition) and not plain_status:
            field, cell = typed(table, column, "source")
            if column in (verdicts.result, verdicts.checker):
                field, cell = Field(vocabulary.normal(field.name), "text", "source"), f"c{column}"
            taken = field.name.lower() in _TAKEN or field.name in (each.name for each in fields)
            fields.append(field._replace(name=f"source {field.name}") if taken else field)
            cells.append(cell)
    if len({field.name for field in fields}) < len(fields):
        raise PerfkbError("two columns stand for the same measure", place=table.name)
    values = "".join(f", {cell} as v{number}" for number, cell in enumerate(cells))
    runs = f"""select {names[0]} as algorithm, {names[1]} as instance, {order} as repetition, {status} as status,
        {answer} as answer {values} from {table.rows}"""
    return Batch(layout, runs, fields, numbered=repetition is not None)


def _measure(name: str, is_time: bool) -> Field:
    if is_time:
        return Field("time", "number", "measure", "lower")
    if name.startswith(("<$", ">$")):
        return Field(name[2:].strip(), "number", "measure", "lower" if name[0] == "<" else "higher")
    if vocabulary.normal(name) in vocabulary.MEMORY:
        return Field("memory", "number", "measure")
    return Field(name, "number", "measure", "lower" if vocabulary.normal(name) in vocabulary.TIME else None)


def named_measures(table: Table, stated: Sequence[str]) -> list[int]:
    """The measures that the user named, then those that their names give away, the time first."""
    found = [table.find(vocabulary.TIME), *(n for n, name in enumerate(table.header) if vocabulary.is_measure(name))]
    return list(dict.fromkeys([*map(table.named, stated), *(column for column in found if column is not None)]))


def joined(table: Table, columns: Sequence[int]) -> str:
    """SQL for a name made of these columns, none of which may be empty."""
    for column in columns:
        table.require_filled(column)
    return " || '/' || ".join(f"c{column}" for column in columns) or f"'{ONLY_INSTANCE}'"
