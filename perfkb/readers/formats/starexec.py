"""StarExec's job table, as of the SAT Competitions of 2016 to 2020 and SMT-COMP until 2023."""

from perfkb.errors import PerfkbError, counted
from perfkb.expressions.sql import literal, one_of
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.interface import File
from perfkb.readers.request import Role
from perfkb.readers.tables import hints
from perfkb.readers.tables.attributes import attributes_of
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.cells.units import split_unit
from perfkb.readers.tables.naming import Names, joined
from perfkb.readers.tables.roles import stated_roles
from perfkb.readers.tables.runs import Runs
from perfkb.store.batch import Batch
from perfkb.store.records import Attribute, Field
from perfkb.words import EXPECTED

_COLUMNS = ("benchmark", "solver", "configuration", "result")
_UNFINISHED = (
    "pending submission",
    "enqueued",
    "running",
    "paused",
    "processing results",
    "awaiting processing",
    "stage not reached",
    "killed",
    "unknown",
)
_SMT_LIB_PATH = literal(
    r"(?:^|/)(((?:QF_)?(?:AX?|UF|BV|FP|DT|FF|S|[LN]I?R?A|[IR]DL)+)/(?:([^/]+)/)?.+)$"
)
"""From the logic on: the path within SMT-LIB, the logic, and the family."""


def recognises(file: File) -> bool:
    return all(file.source.table.find([name]) is not None for name in _COLUMNS)


def read(file: File) -> Batch:
    source = file.source
    benchmark, solver, configuration, _ = map(source.table.named, _COLUMNS)
    if source.table.find(["correct answers"]) is not None and not _has_results(source.table):
        raise PerfkbError("the incremental track counts answers, so it has no solved runs to rank")
    table, notes = _finished_runs(source.table, solver)
    instance, described = _instances(table, benchmark)
    configured = joined(table, [solver, configuration])
    algorithm = f"if(c{configuration} = 'default', c{solver}, {configured})"
    roles = _roles(table)
    roles[solver] = roles[configuration] = Role("algorithm")
    roles[benchmark] = Role("instance")
    parts = attributes_of(table, algorithm, [solver, configuration], verbatim=True)
    algorithms = Names(algorithm, parts)
    instances = Names(instance, [*_known_answers(table, instance, roles), *described])
    batch = Runs.of(table, roles, algorithms, instances).batch("StarExec")
    batch.notes += notes
    scored = any(
        role.kind == "time" and vocabulary.key(table.header[at]) == "score"
        for at, role in roles.items()
    )
    return cutoffs.settle(source.workspace, batch, file.request, baked=scored)


def _has_results(table: Table) -> bool:
    words = table.counts(table.named("result"))
    return any(vocabulary.answer_of(word) in ("sat", "unsat") for word in words)


def _roles(table: Table) -> dict[int, Role]:
    """Return the roles that the user stated, and otherwise those of StarExec's usual names."""
    roles = stated_roles(table)
    usual = {
        "time": (*vocabulary.TIME, "score"),
        "memory": vocabulary.MEMORY,
        "status": vocabulary.STATUS,
        "result": vocabulary.RESULT,
        "checker": vocabulary.CHECKER,
        "expected": EXPECTED,
    }
    for kind, names in usual.items():
        column = table.find(names)
        if column is None or any(role.kind == kind for role in roles.values()):
            continue
        header = table.header[column]
        unit = hints.time_unit(header) if kind == "time" else split_unit(header)[1]
        if column not in roles or roles[column] == Role("measure"):
            roles[column] = Role(kind, unit)
    if not any(role.kind in ("time", "measure") for role in roles.values()):
        raise PerfkbError("no column holds a time", hint="Name the measure with --measure COLUMN.")
    for column, header in enumerate(table.header):
        is_time = vocabulary.key(header) in vocabulary.TIME
        roles.setdefault(column, Role("measure" if is_time else "keep"))
    return roles


def _finished_runs(table: Table, solver: int) -> tuple[Table, list[str]]:
    """Return the table without the rows that are no runs, and a note on each kind."""
    is_virtual = one_of(f"lower(c{solver})", vocabulary.VIRTUAL)
    reasons = {"of the virtual best solver, which is no algorithm": is_virtual}
    status = table.find(["status"])
    if status is not None:
        reasons["that StarExec had not finished"] = one_of(f"lower(c{status})", _UNFINISHED)
    notes = []
    for reason, condition in reasons.items():
        ((count,),) = table.select("count(*)", f"where {condition}")
        if count:
            table = table.without(condition)
            notes.append(f"Left out {counted(count, 'row')} {reason}.")
    if not table.select("1", "limit 1"):
        raise PerfkbError("the job has no finished run")
    return table, notes


def _instances(table: Table, benchmark: int) -> tuple[str, list[Attribute]]:
    """Return SQL for the instance's name, and the attributes that follow from it.

    In SMT-COMP a path starts with the job's space, so one benchmark has several paths.
    """
    whole = joined(table, [benchmark])
    key = table.find(["benchmark id"])
    if key is None or table.find(["expected"]) is None:
        return whole, []
    path, logic, family = (
        f"nullif(regexp_extract({whole}, {_SMT_LIB_PATH}, {group}), '')" for group in (1, 2, 3)
    )
    listed = f"{path}, min({logic}), min({family}), count(distinct c{key})"
    rows = table.select(listed, "group by 1")
    if any(name is None or benchmarks > 1 for name, _, _, benchmarks in rows):
        return whole, []
    derived = {
        "logic": {name: value for name, value, _, _ in rows},
        "family": {name: value for name, _, value, _ in rows},
    }
    return path, [
        Attribute(Field(attribute, "text", "attribute"), values)
        for attribute, values in derived.items()
        if table.find([attribute]) is None
    ]


def _known_answers(table: Table, instance: str, roles: dict[int, Role]) -> list[Attribute]:
    """Return the expected answer, or the one that a checker confirmed."""
    columns = {
        role.kind: at
        for at, role in roles.items()
        if role.kind in ("result", "checker", "expected")
    }
    # Answers of one kind alone mean that the other kind went unchecked, not that it does not occur.
    if "checker" not in columns and "expected" not in columns:
        return []
    found: dict[str, set[str]] = {name: set() for (name,) in table.select(f"distinct {instance}")}
    for kind, column in columns.items():
        for name, word in table.select(f"distinct {instance}, c{column}"):
            if word and (kind == "expected" or "verified" in word.lower()):
                found[name] |= {vocabulary.answer_of(word)} & {"sat", "unsat"}
    values = {
        name: answers.pop() if len(answers) == 1 else "unknown" for name, answers in found.items()
    }
    return [Attribute(Field("answer", "text", "attribute"), values)]
