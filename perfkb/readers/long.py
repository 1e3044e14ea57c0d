"""A user's own long table: one run per row, with columns such as algorithm, instance, status and time."""

from perfkb.errors import PerfkbError
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.attributes import attributes_of
from perfkb.readers.outcomes import Verdicts
from perfkb.readers.request import Request
from perfkb.readers.rows import batch_of_rows, joined, named_measures
from perfkb.readers.source import Source
from perfkb.readers.table import Table
from perfkb.store.records import Batch

_ROLES = (*vocabulary.ALGORITHM, *vocabulary.STATUS, *vocabulary.RESULT, *vocabulary.REPETITION, *vocabulary.MEMORY)


def recognises(source: Source, request: Request) -> bool:
    table = source.table
    if table.find(vocabulary.ALGORITHM) is None:
        return False
    measures = named_measures(table, request.measures)
    others = [n for n, name in enumerate(table.header) if vocabulary.normal(name) not in _ROLES and n not in measures]
    return bool(_instance_columns(table, request)) or not others


def read(source: Source, request: Request) -> list[Batch]:
    table = source.table
    algorithm, instances = table.find(vocabulary.ALGORITHM), _instance_columns(table, request)
    if algorithm is None:
        raise PerfkbError(f"no column is called {' or '.join(vocabulary.ALGORITHM)}")
    verdicts, repetition = Verdicts.of(table), table.find(vocabulary.REPETITION)
    repetition = None if repetition in instances else repetition
    names, used = (joined(table, [algorithm]), joined(table, instances)), [algorithm, *instances]
    free = [column for column in range(len(table.header)) if column not in (*used, *verdicts, repetition)]
    measures = named_measures(table, request.measures) or [column for column in free if table.is_numeric(column)]
    measures += [n for n in free if n == table.find(vocabulary.MEMORY) and n not in measures and table.is_numeric(n)]
    if not measures and verdicts.status is None and verdicts.result is None:
        raise PerfkbError("no column holds a status or a measure", hint="Name the measure with --measure COLUMN.")
    if repetition is None:
        _refuse_hidden_settings(table, names, [column for column in free if column not in measures])
    batch = batch_of_rows(table, "long table", names, measures, used, verdicts, repetition)
    described = [
        n for n in instances if len(instances) > 1 or vocabulary.normal(table.header[n]) in vocabulary.WORKLOAD
    ]
    batch.instance_attributes = attributes_of(table, names[1], described)
    bare = verdicts.status is None and verdicts.result is None
    return [cutoffs.settle(source.workspace, batch, request, baked=bare)]


def _instance_columns(table: Table, request: Request) -> list[int]:
    if request.instances:
        return [table.named(name) for name in request.instances]
    found = table.find(vocabulary.INSTANCE)
    workloads = (table.find([name]) for name in vocabulary.WORKLOAD)
    return [column for column in workloads if column is not None] if found is None else [found]


def _refuse_hidden_settings(table: Table, names: tuple[str, str], columns: list[int]) -> None:
    """Runs that differ in a column such as `threads` must not pass for repetitions of one another."""
    for column in columns:
        pairs = f"(select count(distinct c{column}) as n from {table.rows} group by {names[0]}, {names[1]} || '')"
        most = table.workspace.value(f"select max(n) from {pairs}")
        if most > 1 and table.select(f"count(distinct c{column})")[0][0] <= 2 * most:
            name = table.header[column]
            raise PerfkbError(
                f"runs of one algorithm on one instance differ in the column '{name}', so they may not be repetitions",
                hint=f"If they are, call the column 'repetition'. If '{name}' is part of the instance, name all the "
                "instance's columns with --instance. If it is an option, add --reader configurations.",
            )
