"""StarExec's job table, as the SAT Competitions of 2016 to 2020 and SMT-COMP until 2023 published it."""

from perfkb.errors import PerfkbError, counted
from perfkb.expressions.sql import literal, one_of
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.attributes import attributes_of
from perfkb.readers.outcomes import Verdicts
from perfkb.readers.request import Request
from perfkb.readers.rows import batch_of_rows, joined, named_measures
from perfkb.readers.source import Source
from perfkb.readers.tables.table import Table
from perfkb.store.records import Attribute, Batch, Field

_COLUMNS = ("benchmark", "solver", "configuration", "result")
_UNFINISHED = (
    *("pending submission", "enqueued", "running", "paused"),
    *("processing results", "awaiting processing", "stage not reached"),
)
_SMT_LIB_PATH = literal(r"(?:^|/)(((?:QF_)?(?:AX?|UF|BV|FP|DT|FF|S|[LN]I?R?A|[IR]DL)+)/(?:([^/]+)/)?.+)$")
"""From the logic on: the path within SMT-LIB, the logic, and the family."""


def recognises(source: Source, request: Request) -> bool:
    return all(source.table.find([name]) is not None for name in _COLUMNS)


def read(source: Source, request: Request) -> list[Batch]:
    benchmark, solver, configuration, _ = map(source.table.named, _COLUMNS)
    table, notes = _finished_runs(source.table, solver)
    instance, described = _instances(table, benchmark)
    algorithm = f"if(c{configuration} = 'default', c{solver}, {joined(table, [solver, configuration])})"
    names = (algorithm, instance)
    measures, score = named_measures(table, request.measures), table.find(["score"])
    if not measures and score is None:
        raise PerfkbError("no column holds a time", hint="Name the measure with --measure COLUMN.")
    score = None if measures else score
    measures += [column for column in (score, table.find(vocabulary.MEMORY)) if column is not None]
    used = (benchmark, solver, configuration)
    batch = batch_of_rows(table, "StarExec", names, list(dict.fromkeys(measures)), used, Verdicts.of(table), time=score)
    batch.algorithm_attributes = attributes_of(table, algorithm, [solver, configuration])
    batch.instance_attributes = [*_known_answers(table, instance), *described]
    batch.notes += notes
    return [cutoffs.settle(source.workspace, batch, request, baked=score is not None)]


def _finished_runs(table: Table, solver: int) -> tuple[Table, list[str]]:
    """The table without the rows that are no runs, and a note on each kind of them."""
    reasons = {"of the virtual best solver, which is no algorithm": one_of(f"lower(c{solver})", vocabulary.VIRTUAL)}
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
    path, logic, family = (f"nullif(regexp_extract({whole}, {_SMT_LIB_PATH}, {group}), '')" for group in (1, 2, 3))
    rows = table.select(f"{path}, min({logic}), min({family}), count(distinct c{key})", "group by 1")
    if any(name is None or benchmarks > 1 for name, _, _, benchmarks in rows):
        return whole, []
    absent = [(at, name) for at, name in enumerate(("logic", "family"), 1) if table.find([name]) is None]
    return path, [Attribute(Field(name, "text", "attribute"), {row[0]: row[at] for row in rows}) for at, name in absent]


def _known_answers(table: Table, instance: str) -> list[Attribute]:
    """The expected answer, or the one that a checker confirmed."""
    verdicts = Verdicts.of(table)
    found: dict[str, set[str]] = {name: set() for (name,) in table.select(f"distinct {instance}")}
    for column in (verdicts.result, verdicts.checker, verdicts.expected):
        for name, word in [] if column is None else table.select(f"distinct {instance}, c{column}"):
            if word and (column == verdicts.expected or "verified" in word.lower()):
                found[name] |= {vocabulary.answer_of(word)} & {"sat", "unsat"}
    values = {name: answers.pop() if len(answers) == 1 else "unknown" for name, answers in found.items()}
    # Answers of one kind alone mean that the other kind went unchecked, not that it does not occur.
    trusted = verdicts.checker is not None or verdicts.expected is not None
    return [Attribute(Field("answer", "text", "attribute"), values)] if trusted else []
