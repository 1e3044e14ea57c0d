"""A user's own long table: one run per row, with columns such as algorithm, instance, status and time."""

from dataclasses import replace

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal
from perfkb.names import spell_number
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.attributes import attributes_of
from perfkb.readers.flags import flags_among, with_status_column
from perfkb.readers.namesakes import completed, refuse_hidden_settings
from perfkb.readers.outcomes import Verdicts
from perfkb.readers.request import Request
from perfkb.readers.rows import batch_of_rows, could_be_measure, joined, named_measures, say
from perfkb.readers.source import Source
from perfkb.readers.tables.roles import is_unnamed, without_index
from perfkb.readers.tables.spellings import unified_names
from perfkb.readers.tables.table import Table
from perfkb.readers.tables.totals import without_subtotals, without_total_rows
from perfkb.store.records import Attribute, Batch, Field

_ROLES = {
    *(*vocabulary.STATUS, *vocabulary.RESULT, *vocabulary.REPETITION, *vocabulary.MEMORY, *vocabulary.CUTOFF),
    *("family", "category", "solved", "exit code"),
}


def recognises(source: Source, request: Request) -> bool:
    if source.table.having("option"):
        return False
    table = without_index(source.table, keep_key=True)
    instances = _instance_columns(table, request)
    algorithms = _algorithm_columns(table, request, instances)
    if instances and (algorithms or request.algorithm):
        return True
    measures = _measures_by_name(table, request)
    others = _others(table, [*algorithms, *instances, *measures])
    if algorithms:
        return not others or bool(measures and min(others) > min(measures))
    results = [*measures, *(column for column in Verdicts.of(table)[:1] if column is not None)]
    return bool(instances and results) and all(column > min(results) for column in others)


def read(source: Source, request: Request) -> list[Batch]:
    return [batch_of_long(source, without_total_rows(without_index(source.table, keep_key=True)), request)]


def batch_of_long(source: Source, table: Table, request: Request, layout: str = "long table") -> Batch:
    instances = _instance_columns(table, request)
    algorithms = _algorithm_columns(table, request, instances)
    table = without_subtotals(table, instances[0]) if len(instances) == 1 else table
    algorithms, instances = completed(table, algorithms, instances)
    used = [*algorithms, *instances]
    table = with_status_column(table, [column for column in table.columns if column not in used])
    verdicts, repetition = Verdicts.of(table), table.find(vocabulary.REPETITION)
    measures = named_measures(table, request.measures)
    repetition = None if repetition in (*used, *measures) else repetition
    free = [column for column in table.columns if column not in (*used, *verdicts, *measures, repetition)]
    flags = flags_among(table, free)
    limit = table.find(vocabulary.CUTOFF)
    if limit is not None and limit in free and limit not in flags and table.survey.contents(limit).numbers:
        request, used = replace(request, cutoff=_stated_cutoff(table, limit, request)), [*used, limit]
    free = [column for column in free if column not in (*used, *flags)]
    bare = verdicts.silent and not flags
    if bare:
        table.require_whole_rows()
    guessed = [] if measures else [column for column in free if could_be_measure(table, column)]
    memory = [n for n in free if n == table.find(vocabulary.MEMORY) and could_be_measure(table, n)]
    measures = list(dict.fromkeys([*measures, *guessed, *memory]))
    if not measures and bare:
        raise PerfkbError("no column holds a status or a measure", hint="Name the measure with --measure COLUMN.")
    names = _names(source, table, algorithms, instances, request)
    if repetition is None:
        refuse_hidden_settings(table, names, [n for n in free if n not in measures or n in guessed[:-1]], guessed)
    batch = batch_of_rows(table, layout, names, measures, used, verdicts, repetition, flags=flags)
    for columns, role in ((used, "the cutoff"), (algorithms, "the algorithm"), (instances, "the instance")):
        say(batch, table, columns, role)
    for owner, columns, name in (("algorithm", algorithms, names[0]), ("instance", instances, names[1])):
        if columns and name == f"c{columns[0]}":
            batch.names[owner] = list(table.counts(columns[0]))
    described = [n for n in instances if len(instances) > 1 or vocabulary.key(table.header[n]) in vocabulary.WORKLOAD]
    batch.instance_attributes = attributes_of(table, names[1], described)
    if instances and verdicts.expected is not None:
        batch.instance_attributes += _known_answers(table, names[1], verdicts.expected)
    batch.algorithm_attributes = attributes_of(table, names[0], algorithms if len(algorithms) > 1 else [])
    return cutoffs.settle(table.workspace, batch, request, baked=bare)


def _known_answers(table: Table, instance: str, column: int) -> list[Attribute]:
    """The column of expected answers as the attribute `answer`, which also judges the runs that are added later."""
    stated = table.select(f"{instance}, min(c{column})", f"group by 1 having count(distinct c{column}) = 1")
    answers = {name: vocabulary.answer_of(word) for name, word in stated}
    definite = {"sat", "unsat"} & set(answers.values())
    return [Attribute(Field("answer", "text", "attribute"), answers)] if definite else []


def _measures_by_name(table: Table, request: Request) -> list[int]:
    """A stated measure that no column has may be the name for a wide table's cells."""
    return named_measures(table, [n for n in request.measures if vocabulary.position(n, table.header) is not None])


def _others(table: Table, placed: list[int]) -> list[int]:
    unclaimed = (n for n in table.columns if n not in placed and table.roles.get(n) != "attribute")
    return [column for column in unclaimed if vocabulary.key(table.header[column]) not in _ROLES]


def _instance_columns(table: Table, request: Request) -> list[int]:
    if stated := [*map(table.named, request.instances), *table.having("instance")]:
        return list(dict.fromkeys(stated))
    if (found := table.find(vocabulary.INSTANCE)) is not None:
        return [found]
    vague = table.find([*vocabulary.INSTANCE_TOO, "name"])
    if vague is None and is_unnamed(table, first := table.columns[0]):
        vague = first
    columns = [None if vague is None or table.is_numeric(vague) else vague]
    columns += [table.find([name]) for name in vocabulary.WORKLOAD]
    return [column for column in columns if column is not None]


def _algorithm_columns(table: Table, request: Request, instances: list[int]) -> list[int]:
    """--algorithm may name the column, as --instance does."""
    if stated := table.having("algorithm"):
        return stated
    if (found := table.find(vocabulary.ALGORITHM)) is not None and found not in instances:
        return [found]
    if request.algorithm:
        named = [column for column in table.columns if table.header[column] == request.algorithm]
        return [column for column in named if not table.is_numeric(column)]
    vague, measures = table.find([*vocabulary.ALGORITHM_TOO, "name"]), _measures_by_name(table, request)
    others = [n for n in _others(table, instances) if not measures or n < min(measures)]
    if vague is None or vague in instances or table.is_numeric(vague) or not instances:
        return []
    return [vague] if others == [vague] or not measures else []


def _names(
    source: Source, table: Table, algorithms: list[int], instances: list[int], request: Request
) -> tuple[str, str]:
    """SQL for the algorithm and the instance."""
    algorithm, instance = _algorithm(source, table, algorithms, request), joined(table, instances)
    if len(algorithms) == 1 and algorithm == f"c{algorithms[0]}":
        algorithm = unified_names(table, algorithms[0], instance)
    return algorithm, unified_names(table, instances[0], algorithm) if len(instances) == 1 else instance


def _algorithm(source: Source, table: Table, columns: list[int], request: Request) -> str:
    """SQL for the algorithm's name. A file without one is a single build, named by the user or after the file."""
    name = joined(table, columns)
    if columns and request.algorithm in (None, table.header[columns[0]]):
        return name
    if columns and len(names := [each for (each,) in table.select(f"distinct {name}", "order by 1")]) > 1:
        raise PerfkbError(f"this holds several algorithms, so --algorithm cannot name it: {some(names)}")
    if not request.algorithm:
        if not source.has_name:
            raise PerfkbError("no column names the algorithm", hint="Name it with --algorithm NAME.")
        table.note(f"no column names the algorithm, so it is called '{source.stem}'. --algorithm gives another name.")
    return literal(request.algorithm or source.stem)


def _stated_cutoff(table: Table, column: int, request: Request) -> float:
    table.require_numbers(column)
    number = table.number(column)
    limits = [limit for (limit,) in table.select(f"distinct {number}", f"where {number} is not null order by 1")]
    limits += [request.cutoff] if request.cutoff not in (None, *limits) else []
    if len(limits) > 1 or limits[0] <= 0:
        raise PerfkbError(
            f"the column '{table.header[column]}' must hold the one cutoff of all runs, "
            f"but there is {some(map(spell_number, limits))}",
            hint=f"If it is no cutoff, say --column '{table.header[column]}=attribute'.",
        )
    return float(limits[0])
