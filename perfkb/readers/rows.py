"""A table with one run per row, once it is known which algorithm and instance a row is about."""

from collections.abc import Collection, Mapping, Sequence

from perfkb.errors import PerfkbError, counted
from perfkb.readers import vocabulary
from perfkb.readers.attributes import typed
from perfkb.readers.outcomes import Verdicts, outcome_columns, refuse_negative, status_of_cell
from perfkb.readers.tables.table import Table
from perfkb.readers.tables.units import split_unit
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
    flags: Mapping[int, str] | None = None,
) -> Batch:
    """`names` is the SQL for algorithm and instance. Columns that are not measures or `used` stay as they are."""
    time = next((column for column in measures if column == table.find(vocabulary.TIME)), time)
    fields = [measure_named(table.header[column], column == time) for column in measures]
    cells = [table.number(column) for column in measures]
    status, answer = outcome_columns(table, verdicts, f"coalesce({', '.join(cells)}) is not null" if cells else "false")
    if flags:
        ran = f"when coalesce({', '.join(f'c{column}' for column in flags)}) is not null then 'solved'"
        otherwise = f"coalesce({status}, case {ran} end)"
        status = f"(case when {status} != 'solved' then {status} {' '.join(flags.values())} else {otherwise} end)"
    for position, column in enumerate(measures):
        worded = status_of_cell(table, column, status)
        status = worded if position == 0 else status
    if time is not None:
        refuse_negative(table, time)
        _refuse_other_clock(table, time)
        _note_untimed(table, time, status)
    numbered = repetition is not None and _is_whole(table, repetition)
    order = table.number(repetition) if repetition is not None and numbered else "row"
    read = {column: f"the measure {field.name}" for column, field in zip(measures, fields, strict=True)}
    read |= {column: "the status" for column in (*verdicts, *(flags or ())) if column is not None}
    read |= {} if repetition is None else {repetition: "the repetition"}
    placed, taken = {*measures, *used, repetition if numbered else None}, {field.name for field in fields}
    for column in table.columns:
        if column not in placed and not (column == verdicts.status and verdicts.result is None):
            if column in (verdicts.result, verdicts.checker):
                field, cell = Field(vocabulary.normal(table.header[column]), "text", "source"), f"c{column}"
            else:
                field, cell = typed(table, column, "source")
            clashes = field.name.lower() in _TAKEN or field.name in taken
            fields.append(field._replace(name=f"source {field.name}") if clashes else field)
            cells.append(cell)
            read.setdefault(column, "kept, as text" if field.type == "text" else "kept, as numbers")
    if len({field.name for field in fields}) < len(fields):
        raise PerfkbError("two columns stand for the same measure", place=table.name)
    values = "".join(f", {cell} as v{number}" for number, cell in enumerate(cells))
    listed = f"""{names[0]} as algorithm, {names[1]} as instance, {order} as repetition, {status} as status,
        {answer} as answer {values}"""
    batch = Batch(layout, f"select {listed} from {table.rows_for(listed)}", fields, numbered=numbered)
    batch.columns = {table.header[column]: read.get(column, "a name") for column in table.columns}
    return batch


def _refuse_other_clock(table: Table, column: int) -> None:
    """A file with wall times alone must not add them to the CPU times of a dataset that has both."""
    name = table.header[column]
    if column not in table.roles and vocabulary.key(name) in set(map(vocabulary.key, table.request.apart)) - {"time"}:
        raise PerfkbError(
            f"the only time here is '{name}', but the dataset keeps that beside the time by which it judges",
            hint=f"Add that other time to the file, or say --column '{name}=time' to judge these runs by this one.",
        )


def _note_untimed(table: Table, column: int, status: str) -> None:
    if table.survey.contents(column).numbers < table.select("count(*)")[0][0]:
        untimed = f"where {table.number(column)} is null and {status} = 'solved' having count(*) > 0"
        for count, row in table.select("count(*), min(row)", untimed):
            table.note(f"the time is missing from {counted(count, 'solved run')}, first on {table.where(row)}.")


def _is_whole(table: Table, column: int) -> bool:
    """Repetitions that are called something else than 1, 2, ... count in the file's order."""
    if not table.survey.contents(column).mostly_numbers:
        return False
    number = table.number(column)
    whole = f"{number} = round({number}) and abs({number}) < 1e15"
    hint = f"If the column is something else, say --column '{table.header[column]}=attribute'."
    table.refuse_where(f"({whole}) is not true", column, "a repetition must be a whole number", hint)
    return True


def measure_named(name: str, is_time: bool = False) -> Field:
    if is_time:
        return Field("time", "number", "measure", "lower")
    if better := vocabulary.DIRECTIONS.get(name[:2]):
        return Field(name[2:].strip(), "number", "measure", better)
    if vocabulary.key(name) in vocabulary.MEMORY:
        return Field("memory", "number", "measure")
    if vocabulary.key(name) in vocabulary.TIME:
        return Field(split_unit(name)[0], "number", "measure", "lower")
    return Field(name, "number", "measure")


def named_measures(table: Table, stated: Sequence[str]) -> list[int]:
    """The measures that the user named, then those that their names give away, the time first."""
    free = (n for n in table.columns if table.roles.get(n) not in vocabulary.CLAIMS)
    found = [table.find(vocabulary.TIME), *(n for n in free if vocabulary.is_measure(table.header[n]))]
    return list(dict.fromkeys([*map(table.named, stated), *(column for column in found if column is not None)]))


def could_be_measure(table: Table, column: int) -> bool:
    """Mostly numbers is enough, so that a slip among them is an error and does not make the column text."""
    contents = table.survey.contents(column)
    if table.roles.get(column) in (*vocabulary.CLAIMS, "text") or vocabulary.is_text(table.header[column]):
        return False
    return bool(contents.numbers) and (contents.mostly_numbers or bool(table.outcome(contents.words[0].example)))


def joined(table: Table, columns: Sequence[int]) -> str:
    """SQL for a name made of these columns, none of which may be empty."""
    for column in columns:
        table.require_filled(column)
    return " || '/' || ".join(f"c{column}" for column in columns) or f"'{ONLY_INSTANCE}'"


def say(batch: Batch, table: Table, columns: Collection[int], role: str) -> None:
    """Records what these columns were read as, for a dry run to show."""
    batch.columns.update({table.header[column]: role for column in columns})
