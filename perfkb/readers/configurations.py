"""Measured configurations: one row each, options first, then measures."""

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.attributes import attributes_of, typed
from perfkb.readers.outcomes import Verdicts
from perfkb.readers.request import Request
from perfkb.readers.rows import batch_of_rows, joined, named_measures
from perfkb.readers.source import Source
from perfkb.readers.table import Table
from perfkb.store.records import Attribute, Batch, Field

_SPLIT = "Name the first measure with --measure COLUMN; the columns before it are options."
_OFTEN_MEASURES = (*vocabulary.MEMORY, "cpu", "energy", "size", "throughput", "latency")


def recognises(source: Source, request: Request) -> bool:
    return bool(named_measures(source.table, request.measures))


def read(source: Source, request: Request) -> list[Batch]:
    table = source.table
    measures = named_measures(table, request.measures)
    if not measures:
        raise PerfkbError(f"it is not clear which columns are measures: {some(table.header, 8)}", hint=_SPLIT)
    labels, group = _instance_columns(table, request)
    verdicts, repetition = Verdicts.of(table), table.find(["repetition"])
    free = [n for n in range(len(table.header)) if n not in (*labels, *group, *verdicts, repetition, *measures)]
    options = [column for column in free if column < min(measures)]
    if not options:
        hint = "Add a column 'algorithm', or put the options before the measures."
        raise PerfkbError("no column names an algorithm or holds an option", hint=hint)
    if not request.measures:
        _refuse_unclear_split(table, options)
    measures += [column for column in free if column not in options and table.is_numeric(column)]
    settings = [typed(table, column, "option") for column in options]
    workload = " ".join(f"when {table.number(n)} = 1 then {literal(table.header[n])}" for n in group[1:] or group)
    parts = [f"(case {workload} end)"] * bool(group) + [joined(table, labels)] * bool(labels or not group)
    names = (_name(table, settings), " || '/' || ".join(parts))
    used = (*labels, *group, *options)
    batch = batch_of_rows(table, "configurations", names, measures, used, verdicts, repetition)
    batch.runs, batch.configured = f"from {source.workspace.stage(batch.runs)}", True
    rows = table.select(f"distinct {names[0]}, {', '.join(cell for _, cell in settings)}")
    batch.algorithm_attributes = [
        Attribute(field, {row[0]: row[at] for row in rows}) for at, (field, _) in enumerate(settings, 1)
    ]
    described = [n for n in labels if len(parts) + len(labels) > 2 or vocabulary.normal(table.header[n]) != "instance"]
    batch.instance_attributes = attributes_of(table, names[1], described)
    if group:
        values = dict(table.select(f"distinct {names[1]}, {parts[0]}"))
        batch.instance_attributes.append(Attribute(Field("workload", "text", "attribute"), values))
    baked = request.cutoff is not None and verdicts.status is None
    return [cutoffs.settle(source.workspace, batch, request, baked=baked)]


def _instance_columns(table: Table, request: Request) -> tuple[list[int], list[int]]:
    """The columns whose cells name the instance, and those of a one-hot group that does.

    The group starts with its parent column, or with its first member again where it has none.
    """
    named = [table.named(name) for name in request.instances]
    group = [column for column in named if _is_binary(table, column)]
    if len(group) == 1 and _sum_is(table, group, "min") == 1:
        members = range(group[0] + 1, len(table.header))
        ends = (end for end in members if _is_one_hot(table, list(range(members.start, end + 1))))
        group += range(members.start, next(ends, group[0]) + 1)
    elif len(group) > 1 and _is_one_hot(table, group):
        group.insert(0, group[0])
    group = group if len(group) > 2 else []
    usual = (table.find([name]) for name in ("instance", "benchmark", "problem", *vocabulary.WORKLOAD))
    labels = dict.fromkeys(column for column in (*named, *usual) if column is not None and column not in group)
    return list(labels), group


def _is_binary(table: Table, column: int) -> bool:
    return {value for (value,) in table.select(f"distinct {table.number(column)}")} <= {0, 1}


def _sum_is(table: Table, columns: list[int], extreme: str) -> float | None:
    total: float | None = table.select(f"{extreme}({' + '.join(map(table.number, columns))})")[0][0]
    return total


def _is_one_hot(table: Table, columns: list[int]) -> bool:
    return _sum_is(table, columns, "min") == 1 == _sum_is(table, columns, "max")


def _refuse_unclear_split(table: Table, options: list[int]) -> None:
    """A measure that was taken for an option would explain the others, and make a useless model look good."""
    column = options[-1]
    number = table.number(column)
    ((rows, distinct, fractional),) = table.select(f"count(*), count(distinct {number}), bool_or({number} % 1 != 0)")
    likely = fractional or vocabulary.normal(table.header[column]) in _OFTEN_MEASURES
    if len(options) > 1 and likely and rows >= 4 and distinct > 0.8 * rows:
        raise PerfkbError(f"it is not clear whether '{table.header[column]}' is an option or a measure", hint=_SPLIT)


def _name(table: Table, settings: list[tuple[Field, str]]) -> str:
    """SQL for a configuration's name: the binary options that are on, and the values of the others."""
    tests = (f"bool_and(coalesce({cell} in (0, 1), false))" if f.type == "number" else "false" for f, cell in settings)
    parts = []
    for (field, cell), binary in zip(settings, table.select(", ".join(tests))[0], strict=True):
        if binary:
            parts.append(f"if({cell} = {0 if field.name == 'root' else 1}, {literal(field.name)}, null)")
        else:
            spelled = rf"regexp_replace({cell}::text, '\.0$', '')" if field.type == "number" else cell
            parts.append(f"{literal(field.name + '=')} || {spelled}")
    return f"coalesce(nullif(concat_ws(',', {', '.join(parts)}), ''), '(none)')"
