"""StarExec's job table, as the SAT Competitions of 2016 to 2020 and SMT-COMP until 2023 published it."""

from perfkb.errors import PerfkbError, counted
from perfkb.expressions.sql import literal, one_of
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.request import Request, Role
from perfkb.readers.source import Source
from perfkb.readers.tables import hints
from perfkb.readers.tables.attributes import attributes_of
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.cells.units import split_unit
from perfkb.readers.tables.naming import Names, joined
from perfkb.readers.tables.roles import stated_roles
from perfkb.readers.tables.runs import Runs
from perfkb.store.records import Attribute, Batch, Field

_COLUMNS = ("benchmark", "solver", "configuration", "result")
_UNFINISHED = (
    *("pending submission", "enqueued", "running", "paused"),
    *("processing results", "awaiting processing", "stage not reached", "killed", "unknown"),
)
_SMT_LIB_PATH = literal(
    r"(?:^|/)(((?:QF_)?(?:AX?|UF|BV|FP|DT|FF|S|[LN]I?R?A|[IR]DL)+)/(?:([^/]+)/)?.+)$"
)
"""From the logic on: the path within SMT-LIB, the logic, and the family."""


def recognises(source: Source, request: Request) -> bool:
    return all(source.table.find([name]) is not None for name in _COLUMNS)


def read(source: Source, request: Request) -> list[Batch]:
    benchmark, solver, configuration, _ = map(source.table.named, _COLUMNS)
    if source.table.find(["correct answers"]) is not None and not _has_results(source.table):
        raise PerfkbError("the incremental track counts answers, so it has no solved runs to rank")
    table, notes = _finished_runs(source.table, solver)
    instance, described = _instances(table, benchmark)
    algorithm = (
        f"if(c{configuration} = 'default', c{solver}, {joined(table, [solver, configuration])})"
    )
    roles = (
        _roles(table)
        | dict.fromkeys([solver, configuration], Role("algorithm"))
        | {benchmark: Role("instance")}
    )
    algorithms = Names(
        algorithm, attributes_of(table, algorithm, [solver, configuration], verbatim=True)
    )
    instances = Names(instance, [*_known_answers(table, instance, roles), *described])
    batch = Runs.of(table, roles, algorithms, instances).batch("StarExec")
    batch.notes += notes
    scored = any(
        role.kind == "time" and vocabulary.key(table.header[at]) == "score"
        for at, role in roles.items()
    )
    return [cutoffs.settle(source.workspace, batch, request, baked=scored)]


def _has_results(table: Table) -> bool:
    return any(
        answer in ("sat", "unsat")
        for answer in map(vocabulary.answer_of, table.counts(table.named("result")))
    )


def _roles(table: Table) -> dict[int, Role]:
    roles = stated_roles(table)
    usual = {
        "time": (*vocabulary.TIME, "score"),
        "memory": vocabulary.MEMORY,
        "status": vocabulary.STATUS,
        "result": vocabulary.RESULT,
        "checker": vocabulary.CHECKER,
        "expected": vocabulary.EXPECTED,
    }
    for kind, names in usual.items():
        column = table.find(names)
        if column is not None and all(role.kind != kind for role in roles.values()):
            header = table.header[column]
            unit = hints.time_unit(header) if kind == "time" else split_unit(header)[1]
            roles[column] = (
                Role(kind, unit)
                if roles.get(column, Role("measure")) == Role("measure")
                else roles[column]
            )
    if not any(role.kind in ("time", "measure") for role in roles.values()):
        raise PerfkbError("no column holds a time", hint="Name the measure with --measure COLUMN.")
    for column, header in enumerate(table.header):
        roles.setdefault(
            column, Role("measure" if vocabulary.key(header) in vocabulary.TIME else "keep")
        )
    return roles


def _finished_runs(table: Table, solver: int) -> tuple[Table, list[str]]:
    """The table without the rows that are no runs, and a note on each kind of them."""
    reasons = {
        "of the virtual best solver, which is no algorithm": one_of(
            f"lower(c{solver})", vocabulary.VIRTUAL
        )
    }
    if (status := table.find(["status"])) is not None:
        reasons["that StarExec had not finished"] = one_of(f"lower(c{status})", _UNFINISHED)
    notes = []
    for reason, condition in reasons.items():
        if count := table.select("count(*)", f"where {condition}")[0][0]:
            table = table.without(condition)
            notes.append(f"Left out {counted(count, 'row')} {reason}.")
    if not table.select("1", "limit 1"):
        raise PerfkbError("the job has no finished run")
    return table, notes


def _instances(table: Table, benchmark: int) -> tuple[str, list[Attribute]]:
    """SQL for the instance's name. In SMT-COMP a path starts with the job's space, so one benchmark has several."""
    whole, key = joined(table, [benchmark]), table.find(["benchmark id"])
    if key is None or table.find(["expected"]) is None:
        return whole, []
    path, logic, family = (
        f"nullif(regexp_extract({whole}, {_SMT_LIB_PATH}, {group}), '')" for group in (1, 2, 3)
    )
    rows = table.select(
        f"{path}, min({logic}), min({family}), count(distinct c{key})", "group by 1"
    )
    if any(name is None or benchmarks > 1 for name, _, _, benchmarks in rows):
        return whole, []
    absent = [
        (at, name) for at, name in enumerate(("logic", "family"), 1) if table.find([name]) is None
    ]
    return path, [
        Attribute(Field(name, "text", "attribute"), {row[0]: row[at] for row in rows})
        for at, name in absent
    ]


def _known_answers(table: Table, instance: str, roles: dict[int, Role]) -> list[Attribute]:
    """The expected answer, or the one that a checker confirmed."""
    columns = {
        role.kind: at
        for at, role in roles.items()
        if role.kind in ("result", "checker", "expected")
    }
    found: dict[str, set[str]] = {name: set() for (name,) in table.select(f"distinct {instance}")}
    for kind, column in columns.items():
        for name, word in table.select(f"distinct {instance}, c{column}"):
            if word and (kind == "expected" or "verified" in word.lower()):
                found[name] |= {vocabulary.answer_of(word)} & {"sat", "unsat"}
    values = {
        name: answers.pop() if len(answers) == 1 else "unknown" for name, answers in found.items()
    }
    # Answers of one kind alone mean that the other kind went unchecked, not that it does not occur.
    trusted = "checker" in columns or "expected" in columns
    return [Attribute(Field("answer", "text", "attribute"), values)] if trusted else []
