"""Rows and columns that sum up the others, as people add them in a spreadsheet.

One is left out if its numbers show what it is. One that only has the name needs the user's word.
"""

import re
from collections.abc import Sequence

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import literal
from perfkb.readers import vocabulary
from perfkb.readers.tables.numbers import spelling_of
from perfkb.readers.tables.table import Table

_HINT = "Leave it out with --totals drop, or say that it is data with --totals keep."
_STATISTICS = {
    r"(grand |sub)?totals?|summe|gesamt|sum": "sum(x)",
    r"(arithmetic )?mean|average|avg\.?|mittelwert": "avg(x)",
    r"geo(metric)? ?mean|gmean": "exp(avg(ln(if(x > 0, x, null))))",
    r"median": "median(x)",
    r"min(imum)?|best": "min(x)",
    r"max(imum)?|worst|best": "max(x)",
    r"count|(# ?|num |number )?solved": "count(x)",
    r"std\.?( ?dev\.?)?|stdev|standard deviation": "stddev_samp(x)",
    r"par ?\d+( score)?|(# ?)?(timeouts|wins|unsolved)|score|rank|overall|summary": "null",
}
_SUFFIX = r"( (run ?)?time| solved| s| result)?:?"
_NAMES_TOO = ("min", "max", "minimum", "maximum", "count", "rank", "score")
"""As likely the name of an algorithm or instance, or an option's value."""
_ANYWHERE = re.compile(r"(?i)((grand |sub)?totals?|average|(geo(metric)? ?)?mean|par-?\d+( score)?):?")
_REMARK = re.compile(r"\S+\s+\S+\s+\S.*|\w+: .*|\*.*", re.DOTALL)
_LAST_ROWS = 12


def _statistics(label: str) -> list[str]:
    word = vocabulary.normal(label) if len(label) < 30 else ""
    return [sql for pattern, sql in _STATISTICS.items() if re.fullmatch(f"({pattern}){_SUFFIX}", word)]


def without_total_rows(table: Table) -> Table:
    """Without those at the table's end, and without the remarks under them."""
    if table.request.totals == "keep":
        return table
    rows: dict[int, dict[int, str]] = {}
    last = f"row > {table.select('max(row)')[0][0] - _LAST_ROWS} and cell is not null"
    for row, column, cell in table.workspace.rows(f"from {table.cells(table.columns)} where {last} order by all"):
        rows.setdefault(row, {})[column] = cell
    while len(rows) > 1 and len(table.columns) > 1 and (remark := _remark(rows[max(rows)])):
        table.note(f"left out the remark under the table: '{remark}'.")
        table = table.without(f"row = {rows.popitem()[0]}")
    labelled: dict[int, tuple[int, str]] = {}
    for row in sorted(rows, reverse=True)[:-1]:
        column, label = next(iter(rows[row].items()))
        if not _statistics(label) or column in map(table.find, (vocabulary.STATUS, vocabulary.RESULT)):
            break
        if table.select(f"count(*) filter (c{column} = {literal(label)})")[0][0] > 1:
            break
        labelled[row] = (column, label)
    if not labelled:
        return table
    data = table.without(f"row >= {min(labelled)}")
    above, names = (
        rows[max(rows.keys() - labelled.keys())],
        map(table.find, (vocabulary.ALGORITHM, vocabulary.INSTANCE)),
    )
    keys = [column for column in names if column is not None]
    dropped, doubtful = [], []
    for row, (column, label) in sorted(labelled.items()):
        named_too = vocabulary.normal(label) in _NAMES_TOO
        misplaced = any(key not in rows[row] for key in keys) or (spelling_of(above.get(column, "")) and not named_too)
        cells = f"(from {table.cells(table.columns)} where row = {row})"
        if misplaced or table.request.totals or _agrees(table, label, cells, data.cells(table.columns), "col"):
            dropped.append(row)
        elif not named_too or len(labelled) > 1:
            doubtful.append(row)
    for row in doubtful if dropped or any(labelled[n][1].lower() not in _NAMES_TOO for n in doubtful) else ():
        column, label = labelled[row]
        raise PerfkbError(f"the row '{label}' may sum up the others", place=table.place(row, column), hint=_HINT)
    if not dropped:
        return table
    table.note(f"left out the totals at its end: {some((labelled[row][1] for row in dropped), 8)}.")
    return table.without(f"row in ({', '.join(map(str, dropped))})")


def _remark(cells: dict[int, str]) -> str | None:
    """A sentence that stands alone in its row."""
    return cells[0] if cells.keys() == {0} and _REMARK.fullmatch(cells[0]) else None


def without_subtotals(table: Table, instance: int) -> Table:
    """Without the rows, wherever they are, whose instance is called something like Total."""
    if table.request.totals == "keep":
        return table
    labels = sorted(filter(_ANYWHERE.fullmatch, table.counts(instance)))
    if not labels:
        return table
    if table.request.totals is None:
        raise table.error_at(instance, labels[0], f"the row '{labels[0]}' may sum up others", _HINT)
    table.note(f"left out the rows called {some(labels, 8)}.")
    return table.without(f"c{instance} in ({', '.join(map(literal, labels))})")


def total_columns(table: Table, columns: Sequence[int]) -> list[int]:
    """Those of a wide table's columns of results that are no algorithm's."""
    virtual = [n for n in columns if vocabulary.key(table.header[n]) in vocabulary.VIRTUAL]
    labelled = [n for n in columns if _statistics(table.header[n]) and table.request.totals != "keep"]
    others, dropped = table.cells([n for n in columns if n not in (*virtual, *labelled)]), []
    for column in labelled if len(columns) > len(labelled) else ():
        label = table.header[column]
        if table.request.totals or (len(columns) > 2 and _agrees(table, label, table.cells([column]), others, "row")):
            dropped.append(column)
        elif vocabulary.normal(label) not in _NAMES_TOO:
            raise PerfkbError(f"the column '{label}' may sum up the others", place=table.name, hint=_HINT)
    for column in (*virtual, *dropped):
        table.note(f"left out the column '{table.header[column]}', which is no algorithm.")
    return [*virtual, *dropped]


def _agrees(table: Table, label: str, cells: str, others: str, key: str) -> bool:
    """Whether each number is what the label says of the others in its row or column, as far as its digits go."""
    number = r"try_cast(replace(regexp_extract(cell, '^[-\d.,eE+]+'), ',', '.') as double)"
    digits = r"strlen(regexp_extract(cell, '[.,](\d+)', 1))"
    return any(
        table.workspace.value(
            f"""select bool_and(coalesce(abs(x - expected) <= 0.51 * 10.0 ** -{digits} + abs(x) * 1e-9, false))
            from (select *, {number} as x from {cells} where x is not null) join (
                select {key}, {statistic}::double as expected from (select *, {number} as x from {others}) group by 1
            ) using ({key})"""
        )
        for statistic in _statistics(label)
    )
