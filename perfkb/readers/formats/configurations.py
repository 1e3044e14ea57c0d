"""Measured configurations: one row each, options first, then measures."""

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.attributes import attributes_of, typed
from perfkb.readers.flags import flags_among, with_status_column
from perfkb.readers.formats.stray_options import refuse_stray_options
from perfkb.readers.formats.workloads import Workloads, workloads_of
from perfkb.readers.outcomes import Verdicts
from perfkb.readers.request import Request
from perfkb.readers.rows import batch_of_rows, could_be_measure, named_measures, say
from perfkb.readers.source import Source
from perfkb.readers.tables.numbers import spelling_of
from perfkb.readers.tables.roles import require_name, without_index
from perfkb.readers.tables.table import Table
from perfkb.readers.tables.totals import without_total_rows
from perfkb.store.records import Attribute, Batch, Field

_SPLIT = "Name the first measure with --measure COLUMN; the columns before it are options."
_OFTEN_MEASURES = (*vocabulary.MEMORY, "cpu", "energy", "size", "throughput", "latency")
_REPETITION = ("repetition", "rep", "run", "trial", "attempt", "seed")
_REMARKS = ("comment", "comments", "note", "notes", "date", "timestamp")
_LABELS = ("id", "name", "label", "config", "config id", "configuration", "configuration id")


def recognises(source: Source, request: Request) -> bool:
    return bool(source.table.having("option") or named_measures(source.table, request.measures))


def read(source: Source, request: Request) -> list[Batch]:
    return [batch_of_configurations(source.table, request)]


def batch_of_configurations(table: Table, request: Request) -> Batch:
    if request.algorithm:
        raise PerfkbError("a configuration is named after its settings, so --algorithm cannot name it")
    table = without_total_rows(without_index(table))
    table.require_whole_rows()
    workloads = workloads_of(table, request)
    named, options, rest = _split(table, request, workloads)
    table = with_status_column(table, rest)
    verdicts, flags, repetition = Verdicts.of(table), flags_among(table, rest), table.find(_REPETITION)
    repetition = repetition if repetition in rest else None
    rest = [column for column in rest if column not in (*verdicts, *flags, repetition)]
    further = (n for n in rest if _is_measure(table, n) and not (n < options[0] and _is_label(table, n, [n, *options])))
    measures = [*named, *further]
    if not measures:
        raise PerfkbError("no column holds a measure", hint="Name it with --measure COLUMN.")
    harmless = (*_REMARKS, *_LABELS, *_OFTEN_MEASURES, *vocabulary.REPETITION)
    unplaced = [column for column in rest if vocabulary.key(table.header[column]) not in harmless]
    keys = [*options, *workloads.columns, *([] if repetition is None else [repetition])]
    refuse_stray_options(table, keys, named, [column for column in unplaced if column not in table.roles])
    settings = [typed(table, column, "option") for column in options]
    distinct = table.firsts(options)
    names = (_name(distinct, settings), workloads.name)
    used = (*workloads.columns, *options)
    batch = batch_of_rows(table, "configurations", names, measures, used, verdicts, repetition, flags=flags)
    say(batch, table, options, "an option")
    say(batch, table, workloads.columns, "the instance")
    batch.runs, batch.configured = f"from {table.workspace.stage(batch.runs)}", True
    batch.algorithm_attributes = _settings(distinct, names[0], settings)
    batch.instance_attributes = attributes_of(table, workloads.name, workloads.described)
    if workloads.member:
        values = dict(table.select(f"distinct {workloads.name}, {workloads.member}"))
        batch.instance_attributes.append(Attribute(Field("workload", "text", "attribute"), values))
    baked = request.cutoff is not None and verdicts.status is None and not flags
    return cutoffs.settle(table.workspace, batch, request, baked=baked)


def _split(table: Table, request: Request, workloads: Workloads) -> tuple[list[int], list[int], list[int]]:
    """The named measures, the options, and the columns that are neither."""
    measures, stated = named_measures(table, request.measures), table.having("option")
    if not measures and not stated:
        if any(map(spelling_of, table.header)) and table.find(vocabulary.ALGORITHM) is None:
            message = f"the first row looks like data, not like names of columns: {some(table.header, 8)}"
            raise PerfkbError(message, hint="Add a header, such as algorithm,instance,status,time.")
        if table.find(vocabulary.ALGORITHM) is not None:
            hint = "Name one with --measure COLUMN. If each column is an instance, say --reader wide."
        else:
            hint = (
                "For one run per row, say --column NAME=algorithm, --instance COLUMN and --measure COLUMN.\n"
                "For one column per algorithm, say --instance COLUMN.\n"
                "For configurations, name the first measure with --measure COLUMN."
            )
        raise PerfkbError(f"it is not clear which columns are measures: {some(table.header, 8)}", hint=hint)
    placed = {*measures, *workloads.columns, *stated}
    free = [column for column in table.columns if column not in placed]
    others = {*Verdicts.of(table), table.find(_REPETITION), *table.having("attribute")}
    others |= {table.find([name]) for name in (*_REMARKS, "solved", "success")}
    before = [n for n in free if n < min(measures, default=max(stated, default=0)) and n not in others]
    before = [n for n in before if not request.options or table.header[n] == "root" or n < max(stated, default=n + 1)]
    options = sorted([*stated, *before])
    options = [column for column in options if column in stated or not _is_label(table, column, options)]
    if not options:
        hint = (
            "Add a column 'algorithm', name one with --column NAME=algorithm, or put the options before the measures."
        )
        raise PerfkbError("no column names an algorithm or holds an option", hint=hint)
    for column in options:
        require_name(table, column)
    if not request.measures and options[-1] not in stated:
        _refuse_unclear_split(table, options)
    if len(options) > 1:
        table.refuse_where(" and ".join(f"c{n} is null" for n in options[:50]), None, "this row has no option's value")
    return measures, options, sorted(set(free) - set(options))


def _is_measure(table: Table, column: int) -> bool:
    """Whether a column that is no option is a further measure."""
    return vocabulary.key(table.header[column]) not in (*_REMARKS, *_LABELS) and could_be_measure(table, column)


def _is_label(table: Table, column: int, options: list[int]) -> bool:
    """A name that only stands for the other options' values would explain everything, and predict nothing."""
    others = ", ".join(f"c{each}" for each in options if each != column)
    if not others or not (vocabulary.key(table.header[column]) in _LABELS or _names_rows(table, column, options)):
        return False
    alone, rest, both = (f"count(distinct hash({cells}))" for cells in (f"c{column}", others, f"c{column}, {others}"))
    return bool(table.select(f"{alone} = {both} and {rest} = {both} and {both} > 2")[0][0])


def _names_rows(table: Table, column: int, options: list[int]) -> bool:
    """Whether a column at the edge of several options numbers the rows, or has another text in each."""
    if len(options) < 3 or column not in (min(options), max(options)):
        return False
    ((rows, distinct),) = table.select(f"count(*), count(distinct c{column})")
    if not rows == distinct >= 10:
        return False
    if not table.survey.contents(column).mostly_numbers:
        return True
    steps = f"count(distinct try_cast(c{column} as double) - row)"
    return column == min(options) and bool(table.select(steps)[0][0] == 1)


def _refuse_unclear_split(table: Table, options: list[int]) -> None:
    """A measure that was taken for an option would explain the others, and make a useless model look good."""
    column = options[-1]
    if len(options) < 2 or not table.survey.contents(column).mostly_numbers:
        return
    number = table.number(column, convert=False)
    ((rows, distinct, fractional),) = table.select(f"count(*), count(distinct {number}), bool_or({number} % 1 != 0)")
    likely = fractional or vocabulary.key(table.header[column]) in _OFTEN_MEASURES
    if likely and rows >= 4 and distinct > 0.8 * rows:
        raise PerfkbError(f"it is not clear whether '{table.header[column]}' is an option or a measure", hint=_SPLIT)


def _name(table: Table, settings: list[tuple[Field, str]]) -> str:
    """SQL for a configuration's name: the binary options that are on, and the values of the others."""
    tests = (f"bool_and(coalesce({cell} in (0, 1), false))" if f.type == "number" else "false" for f, cell in settings)
    parts = []
    for (field, cell), binary in zip(settings, table.select(", ".join(tests))[0], strict=True):
        if binary and table.request.options.get(field.name, "binary") == "binary":
            parts.append(f"if({cell} = {0 if field.name == 'root' else 1}, {literal(field.name)}, null)")
        else:
            spelled = rf"regexp_replace({cell}::double::text, '\.0$', '')" if field.type == "number" else cell
            parts.append(f"{literal(field.name + '=')} || {spelled}")
    return f"coalesce(nullif(concat_ws(',', {', '.join(parts)}), ''), '(none)')"


def _settings(table: Table, name: str, settings: list[tuple[Field, str]]) -> list[Attribute]:
    firsts = f"where row in (select min(row) from {table.rows_for(name)} group by {name})"
    cells = ", ".join(f"{cell}::double" if field.type == "number" else cell for field, cell in settings)
    names, *columns = zip(*table.select(f"{name}, {cells}", firsts), strict=True)
    return [
        Attribute(field, dict(zip(names, values, strict=True)))
        for (field, _), values in zip(settings, columns, strict=True)
    ]
