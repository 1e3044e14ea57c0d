"""A wide table: columns that describe the instance, and one column per algorithm."""

import re
from collections.abc import Collection
from dataclasses import replace

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import literal
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.attributes import attributes_of
from perfkb.readers.formats.grouped import as_long, groups_of
from perfkb.readers.formats.long import batch_of_long
from perfkb.readers.formats.melting import batch_of_cells
from perfkb.readers.namesakes import completed
from perfkb.readers.request import Request
from perfkb.readers.rows import joined, named_measures, say
from perfkb.readers.source import Source
from perfkb.readers.tables.numbers import spelling_of
from perfkb.readers.tables.roles import is_unnamed, require_name, without_index
from perfkb.readers.tables.table import Table
from perfkb.readers.tables.totals import total_columns, without_subtotals, without_total_rows
from perfkb.store.records import Batch

_KEYS = (*vocabulary.INSTANCE, "name", *vocabulary.INSTANCE_TOO)
_DESCRIPTIVE = {
    *(*_KEYS, *vocabulary.KNOWN_ANSWER, *vocabulary.WORKLOAD, *vocabulary.CUTOFF, *vocabulary.REPETITION),
    *("md5", "family", "author", "track", "category", "year", "id", "index", "size", "n", "optimum", "best known"),
    *("speedup", "ratio", "difference", "density", "lower bound", "upper bound", "lb", "ub", "bks"),
}
_SIZE = re.compile(
    r"(# ?|n ?|num ?|number of )?"
    r"(variables|vars|clauses|literals|constraints|nodes|vertices|edges|arcs|rows|columns|cols|nonzeros|jobs|machines)"
)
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
    if table.find(vocabulary.ALGORITHM) not in keys:
        keys = completed(table, [], keys)[1]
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
    # Nothing says that two files without a key have the same rows, so the file's name is part of the row's.
    key = joined(table, keys) if keys else f"{literal(source.stem + ' row ')} || (row + 1)"
    batch = batch_of_cells(table, key, algorithms, request, turned)
    described = sorted({*rest, *(keys if len(keys) > 1 else ())} - {*results, table.find(vocabulary.REPETITION)})
    attributes = attributes_of(table, key, described)
    batch.algorithm_attributes, batch.instance_attributes = (attributes, []) if turned else ([], attributes)
    for column in described:
        if column > algorithms[0] and not _is_descriptive(table, column):
            table.note(f"the column '{table.header[column]}' holds no number, so it is an attribute.")
    say(batch, table, described, "an attribute")
    say(batch, table, keys, "the algorithm" if turned else "the instance")
    say(batch, table, algorithms, "an instance" if turned else "an algorithm")
    return [cutoffs.settle(source.workspace, batch, request, baked=True)]


def _is_descriptive(table: Table, column: int) -> bool:
    name = vocabulary.key(table.header[column])
    size = _SIZE.fullmatch(name) or (name == "m" and table.find(["n"]) == column - 1)
    return column in table.roles or name.lstrip("#") in _DESCRIPTIVE or bool(size)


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
