"""A wide table: columns that describe the instance, and one column per algorithm."""

import re
from collections.abc import Collection
from dataclasses import replace

from perfkb.errors import PerfkbError
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.attributes import attributes_of
from perfkb.readers.grouped import as_long, groups_of
from perfkb.readers.long import batch_of_long
from perfkb.readers.numbers import spelling_of
from perfkb.readers.outcomes import refuse_negative, status_of_cell
from perfkb.readers.request import Request
from perfkb.readers.roles import is_unnamed, require_name, without_index
from perfkb.readers.rows import joined, measure_named, named_measures, say
from perfkb.readers.source import Source
from perfkb.readers.table import Table
from perfkb.readers.totals import total_columns, without_subtotals, without_total_rows
from perfkb.readers.units import UNITS, split_unit
from perfkb.store.records import Batch

_KEYS = (*vocabulary.INSTANCE, "name", *vocabulary.INSTANCE_TOO)
_DESCRIPTIVE = {
    *(*_KEYS, *vocabulary.KNOWN_ANSWER, *vocabulary.WORKLOAD, *vocabulary.CUTOFF, *vocabulary.REPETITION),
    *("md5", "family", "author", "track", "category", "year", "id", "index", "size", "n", "optimum", "best known"),
    *("variables", "vars", "clauses", "constraints", "nodes", "vertices", "edges", "speedup", "ratio", "difference"),
}
_ODD_RESULT = re.compile(r"(?i)[<>\u2264\u2265] ?\d.*|\d[\d.,]* ?\w* ?(\xb1|\+/-).*|dn[fs]|inf(inity)?|\u221e")


def recognises(source: Source, request: Request) -> bool:
    table = source.table
    stated = any(vocabulary.position(name, table.header) is not None for name in request.measures)
    if table.having("option") or stated or named_measures(table, ()):
        return False
    table = without_index(table, keep_key=True)
    if request.instances or table.having("instance") or table.find(_KEYS) is not None:
        return True
    first = table.columns[0]
    if is_unnamed(table, first):
        return True
    # With no usual name to go by, a number in the header suggests that it is a row of data.
    if request.cutoff is None or table.find(vocabulary.ALGORITHM) is not None or any(map(spelling_of, table.header)):
        return False
    if table.is_numeric(first) or _is_all_times(table):
        return _is_all_times(table)
    return sum(_holds_runs(table, n) for n in table.columns[1:]) > 1


def _is_all_times(table: Table) -> bool:
    """Whether no column can name the instance, since the first one holds fractions like the others."""
    survey = table.survey
    timed = [n for n in table.columns if survey.plain(n).decimal_point or survey.contents(n).written]
    return len(timed) > 1 and timed[0] == table.columns[0] and all(_holds_runs(table, n) for n in table.columns)


def read(source: Source, request: Request) -> list[Batch]:
    """With --reader wide, a table whose key is the algorithm has one column per instance."""
    table = without_total_rows(without_index(source.table, keep_key=True))
    table.require_whole_rows()
    found = table.find((*_KEYS, *vocabulary.ALGORITHM))
    keys = [*map(table.named, request.instances), *table.having("instance")]
    if not keys and found is None and not is_unnamed(table, table.columns[0]) and _is_all_times(table):
        table.note("no column names the instances, so they are named after their rows. --instance names one.")
    elif not keys:
        keys = [found or table.columns[0]]
    table = without_subtotals(table, keys[0]) if len(keys) == 1 else table
    if groups := groups_of(table):
        return [batch_of_long(source, as_long(table, groups, keys), replace(request, instances=()), "wide table")]
    rest = [column for column in table.columns if column not in keys]
    results = [column for column in rest if _holds_runs(table, column)]
    totals = set(total_columns(table, results))
    algorithms = [column for column in results if column not in totals]
    if not algorithms:
        hint = "If the file describes instances, pass it with --attributes."
        raise PerfkbError("no column holds the results of an algorithm", hint=hint)
    if request.algorithm and len(algorithms) > 1:
        raise PerfkbError(f"this holds {len(algorithms):,} algorithms, so --algorithm cannot name it")
    turned = not request.instances and keys == [table.find(vocabulary.ALGORITHM)]
    batch = _batch(table, keys, algorithms, request, turned)
    described = sorted({*rest, *(keys if len(keys) > 1 else ())} - {*results, table.find(vocabulary.REPETITION)})
    attributes = attributes_of(table, _key(table, keys), described)
    batch.algorithm_attributes, batch.instance_attributes = (attributes, []) if turned else ([], attributes)
    for column in described:
        if column > algorithms[0] and not _is_descriptive(table, column):
            table.note(f"the column '{table.header[column]}' holds no number, so it is an attribute.")
    say(batch, table, described, "an attribute")
    say(batch, table, keys, "the algorithm" if turned else "the instance")
    say(batch, table, algorithms, "an instance" if turned else "an algorithm")
    return [cutoffs.settle(source.workspace, batch, request, baked=True)]


def _is_descriptive(table: Table, column: int) -> bool:
    return column in table.roles or vocabulary.key(table.header[column]).lstrip("#") in _DESCRIPTIVE


def _holds_runs(table: Table, column: int) -> bool:
    """A column with any number is an algorithm's, so that a typo in it is an error and not an attribute."""
    if _is_descriptive(table, column):
        return False
    contents = table.survey.contents(column)
    if not contents.numbers and contents.words and not _tells_of_runs(table, table.counts(column)):
        return False
    require_name(table, column)
    return True


def _tells_of_runs(table: Table, words: Collection[str]) -> bool:
    """Whether a column without a number is that of an algorithm which solved nothing, or has odd results."""
    statuses = [outcome and outcome.status for outcome in map(table.outcome, words)]
    if "timeout" in statuses or "memout" in statuses or any(map(_ODD_RESULT.fullmatch, words)):
        return True
    return not {None, "solved"}.intersection(statuses)


def _batch(table: Table, keys: list[int], algorithms: list[int], request: Request, turned: bool) -> Batch:
    heads = [_without_time_unit(table.header[column]) for column in algorithms]
    if len({name for name, _ in heads}) < len(heads):
        raise PerfkbError("two columns differ only in their unit", place=table.name)
    layout = table.workspace.stage_columns(
        {
            "col": ("integer", algorithms),
            "head": ("text", (request.algorithm or name for name, _ in heads)),
            "unit": ("text", (unit for _, unit in heads)),
        }
    )
    cells = _melted(table, algorithms, layout, {unit for _, unit in heads}, request)
    field, number, key = measure_named(split_unit(cells.header[0], True)[0]), cells.number(0), _key(table, keys)
    field = field._replace(name=request.measures[0]) if request.measures and field.name != "time" else field
    if field.name == "time":
        refuse_negative(cells, 0)
    status = status_of_cell(cells, 0, f"if({number} is null, null, 'solved')")
    names = "key as algorithm, head as instance" if turned else "head as algorithm, key as instance"
    lines = table.workspace.stage(f"select row as line, {key} as key from {table.rows_for(key)}")
    runs = f"""select {names}, line as repetition, {status}::text as status, null::text as answer, {number} as v0
        from {cells.rows} join {layout} using (col) join {lines} using (line)"""
    return Batch("wide table", f"from {table.workspace.stage(runs)}", [field])


def _key(table: Table, keys: list[int]) -> str:
    return joined(table, keys) if keys else "'row ' || (row + 1)"


def _without_time_unit(name: str) -> tuple[str, str | None]:
    """`kissat (ms)` has a unit, but `model (S)` and `plan (b)` are names."""
    bare, unit = split_unit(name, bracketed=True)
    return (bare, unit) if unit in UNITS and UNITS[unit].base == "s" else (name, None)


def _melted(table: Table, columns: list[int], layout: str, units: set[str | None], request: Request) -> Table:
    """The columns' cells as one column, under the name of their measure, so that they are all read alike."""
    width, cells, cell = len(table.header), table.staged_cells(columns), "cell"
    if len(units) > 1:
        cells = f"{cells} join {layout} using (col)"
        cell = r"if(regexp_matches(cell, '^[\d.,]+$'), concat_ws(' ', cell, unit), cell)"
    melted = replace(
        table,
        header=["value"],
        staged=f"(select row * {width} + col as row, row as line, col, {cell} as c0 from {cells})",
        locate=lambda row: table.where(row // width, row % width),
        packed=False,
        roles={},
    )
    # Nothing in the header says what the cells are. They are times only if a cutoff, a unit or a timeout shows it.
    timed = request.cutoff is not None or units != {None} or table.find(["hash", "cnf"]) is not None
    name = request.measures[0] if request.measures else "time" if timed or _shows_times(melted) else "value"
    unit = next(iter(units)) if len(units) == 1 else None
    return replace(melted, header=[f"{name} ({unit})" if unit else name])


def _shows_times(cells: Table) -> bool:
    if any(kind.spelling and kind.spelling.is_time for kind in cells.survey.contents(0).written):
        return True
    return any(outcome.status == "timeout" for outcome in filter(None, map(cells.outcome, cells.words(0))))
