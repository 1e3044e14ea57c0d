"""StarExec's job table, as the SAT Competitions of 2016 to 2020 published it."""

from perfkb.errors import PerfkbError, counted
from perfkb.expressions.sql import one_of
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.attributes import attributes_of
from perfkb.readers.outcomes import Verdicts
from perfkb.readers.request import Request
from perfkb.readers.rows import batch_of_rows, joined, named_measures
from perfkb.readers.source import Source
from perfkb.readers.table import Table
from perfkb.store.records import Attribute, Batch, Field

_COLUMNS = ("benchmark", "solver", "configuration", "result")


def recognises(source: Source, request: Request) -> bool:
    return all(source.table.find([name]) is not None for name in _COLUMNS)


def read(source: Source, request: Request) -> list[Batch]:
    benchmark, solver, configuration, _ = map(source.table.named, _COLUMNS)
    virtual = one_of(f"lower(c{solver})", vocabulary.VIRTUAL)
    table, ((left_out,),) = source.table.without(virtual), source.table.select("count(*)", f"where {virtual}")
    algorithm = f"if(c{configuration} = 'default', c{solver}, {joined(table, [solver, configuration])})"
    names = (algorithm, joined(table, [benchmark]))
    measures, score = named_measures(table, request.measures), table.find(["score"])
    if not measures and score is None:
        raise PerfkbError("no column holds a time", hint="Name the measure with --measure COLUMN.")
    score = None if measures else score
    measures += [column for column in (score, table.find(vocabulary.MEMORY)) if column is not None]
    used = (benchmark, solver, configuration)
    batch = batch_of_rows(table, "StarExec", names, list(dict.fromkeys(measures)), used, Verdicts.of(table), time=score)
    batch.algorithm_attributes = attributes_of(table, algorithm, [solver, configuration])
    batch.instance_attributes = _known_answers(table, names[1])
    if left_out:
        batch.notes.append(f"Left out {counted(left_out, 'row')} of the virtual best solver, which is no algorithm.")
    return [cutoffs.settle(source.workspace, batch, request, baked=score is not None)]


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
