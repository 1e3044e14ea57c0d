"""A wide table: columns that describe the instance, and one column per algorithm."""

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import literal
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.attributes import attributes_of
from perfkb.readers.outcomes import status_of_cell
from perfkb.readers.request import Request
from perfkb.readers.rows import joined
from perfkb.readers.source import Source
from perfkb.readers.table import Table
from perfkb.store.records import Batch, Field

_KEYS = (*vocabulary.INSTANCE, "name", "column 1")
_DESCRIPTIVE = (*_KEYS, *vocabulary.KNOWN_ANSWER, *vocabulary.WORKLOAD, "md5", "family", "author", "track")


def recognises(source: Source, request: Request) -> bool:
    table = source.table
    stated = [table.find([vocabulary.normal(name)]) for name in request.measures]
    if any(map(vocabulary.is_measure, table.header)) or any(column is not None for column in stated):
        return False
    return bool(request.instances) or table.find(_KEYS) is not None


def read(source: Source, request: Request) -> list[Batch]:
    table = source.table
    keys = [table.named(name) for name in request.instances] or [table.find(_KEYS) or 0]
    instance, repetition = joined(table, keys), table.find(vocabulary.REPETITION)
    virtual = table.find(vocabulary.VIRTUAL)
    rest = [column for column in range(len(table.header)) if column not in (*keys, virtual, repetition)]
    algorithms = [column for column in rest if _holds_runs(table, column)]
    if not algorithms:
        hint = "If the file describes instances, pass it with --attributes."
        raise PerfkbError("no column holds the results of an algorithm", hint=hint)
    cells = ", ".join(
        f"""{{algorithm: {literal(table.header[n])}, v0: {table.number(n)},
        status: {status_of_cell(table, n, f"if({table.number(n)} is null, null, 'solved')")}::text}}"""
        for n in algorithms
    )
    runs = source.workspace.stage(
        f"""select {instance} as instance, row as repetition, null::text as answer, unnest([{cells}], recursive := true)
        from {table.rows}"""
    )
    batch = Batch("wide table", f"from {runs}", [_measure(source, request, runs)])
    described = [column for column in (*rest, *(keys if len(keys) > 1 else ())) if column not in algorithms]
    batch.instance_attributes = attributes_of(table, instance, described)
    if virtual is not None:
        batch.notes.append(f"Left out the column '{table.header[virtual]}', which is no algorithm.")
    if batch.fields[0].name == "time":
        for column in algorithms:
            table.refuse_where(f"{table.number(column)} < 0", column, "a time cannot be negative")
    return [cutoffs.settle(source.workspace, batch, request, baked=True)]


def _holds_runs(table: Table, column: int) -> bool:
    """A column with any number is an algorithm's, so that a typo in it is an error and not an attribute."""
    if vocabulary.normal(table.header[column]) in _DESCRIPTIVE:
        return False
    outcomes = map(vocabulary.outcome_of, table.words(column))
    failures = all(outcome and outcome.status != "solved" for outcome in outcomes)
    return failures or bool(table.select("1", f"where {table.number(column)} is not null limit 1"))


def _measure(source: Source, request: Request, runs: str) -> Field:
    """Nothing in the header says what the cells are. They are times only if a cutoff or a timeout shows it."""
    name = request.measures[0] if request.measures else "value"
    timed = request.cutoff is not None or source.table.find(["hash", "cnf"]) is not None
    timed = timed or source.workspace.value(f"select 1 from {runs} where status = 'timeout' limit 1")
    if name == "time" or (timed and not request.measures):
        return Field("time", "number", "measure", "lower")
    return Field(name, "number", "measure")
