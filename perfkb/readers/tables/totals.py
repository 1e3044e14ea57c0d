"""Rows and columns that are a function of the others, as people add them in a spreadsheet.

One is left out if its numbers show what it is. One that only has the name needs the user's word.
"""

import itertools
import math
import re
import statistics
from collections.abc import Callable, Sequence

from perfkb.errors import some
from perfkb.expressions.sql import one_of
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.sample import MOST, Column, Sample

Statistic = Callable[[Sequence[float]], float]
_STATISTICS: dict[str, Statistic] = {
    r"(sub)?totals?|summe|gesamt|sum|suma|soma|overall": math.fsum,
    r"mean|average|avg|mittelwert|m[eé]dia|moyenne|promedio|overall": statistics.fmean,
    r"geo(metric)? ?mean|gmean": statistics.geometric_mean,
    r"median": statistics.median,
    r"min(imum)?|best|vbs|oracle": min,
    r"max(imum)?|worst|best|vbs|oracle": max,
    r"count|solved|total": len,
    r"std ?(dev)?|stdev|deviation": statistics.stdev,
}
_USUAL: list[Statistic] = [math.fsum, statistics.fmean]
_SUMMARY = "|".join([*_STATISTICS, r"par ?\d+|timeouts|wins|unsolved|score|rank|summary"])
_QUALIFIER = r"grand|all|arithmetic|standard|virtual|time|runtime|results?|instances|score"
_NAMES_TOO = r"min(imum)?|max(imum)?|count|rank|score|oracle"
"""As likely the name of an algorithm or instance, or an option's value."""
_REMARK = re.compile(r"\S+\s+\S+\s+\S.*|\w+: .*|\*.*", re.DOTALL)
_LAST_ROWS = 12
_NEAR = 0.05
"""A row that is called a mean may be off by this much: people leave out a row, or count one too many."""
_FEWEST = 3
"""So many numbers must agree before something without a telling name is taken for a function of others."""


def is_summary(label: str) -> bool:
    """Whether a name says nothing but `total`, `mean` or the like."""
    label = label.partition(" (")[0]
    words = [word for word in hints.words_of(label) if not re.fullmatch(_QUALIFIER, word)] or hints.words_of(label)
    return hints.says(" ".join(words), _SUMMARY) or all(re.fullmatch(_SUMMARY, word) for word in words or "-")


def is_in_doubt(label: str) -> bool:
    return is_summary(label) and not hints.says(label, _NAMES_TOO)


def without_total_rows(table: Table) -> Table:
    """Without those, and without remarks and headings among the rows."""
    if table.request.totals == "keep" or table.size < 2:
        return table
    sample = Sample(table)
    names = [each for each in sample.columns if each.is_text or (each.at < 2 and each.words)]
    names = [each for each in names if not each.is_outcome and not each.is_truth and each.counts.keys() - each.failures]
    dropped, doubtful = _among_all(sample, names) if sample.is_whole else ({}, _labelled(table, names))
    if table.request.totals == "drop":
        dropped |= doubtful
    elif doubtful:
        choices = [
            Choice(f"without {some(dict.fromkeys(doubtful.values()))}", {"totals": "drop"}, 0),
            Choice(f"with {some(dict.fromkeys(doubtful.values()))} as data", {"totals": "keep"}, 2),
        ]
        row, label = next(iter(doubtful.items()))
        raise Doubt(f"the row '{label}' may be a total or a heading, and no data", choices, table.place(row))
    if not dropped:
        return table
    table.note(f"left out the rows that are totals or remarks: {some(dict.fromkeys(dropped.values()), 8)}.")
    return table.without(f"row in ({', '.join(map(str, dropped))})")


def _labelled(table: Table, names: list[Column]) -> dict[int, str]:
    """Of a large table, only the last rows are looked at, and only for their names."""
    last = table.fetch(f"where row > {table.select('max(row)')[0][0] - _LAST_ROWS}")
    rows: dict[int, str] = {}
    for column in names:
        labels = {row[column.at + 1] for row in last} - {None}
        if found := sorted(filter(is_in_doubt, labels)):
            rows |= dict(table.select(f"row, c{column.at}", f"where {one_of(f'c{column.at}', found)}"))
    return rows if len(rows) < table.size / 2 else {}


def _among_all(sample: Sample, names: list[Column]) -> tuple[dict[int, str], dict[int, str]]:
    """The labels of the rows to leave out, and of those in doubt, by row."""
    rows = list(zip(*(each.cells for each in sample.columns), strict=True))
    filled = [sum(cell is not None for cell in row) for row in rows]
    numeric = [each for each in sample.columns if each.is_numeric]
    gaps = any(1 < count < max(filled) for count in filled)
    dropped: dict[int, str] = {}
    doubtful: dict[int, str] = {}
    data: list[int] = []
    section = 0
    for at, row in enumerate(rows):
        labels = [(each, cell) for each in names if (cell := row[each.at])]
        lone = filled[at] == 1 and len(row) > 1 and row[0] is not None
        column, label = next((each for each in labels if is_summary(each[1])), labels[0] if labels else (None, ""))
        if lone and _REMARK.fullmatch(row[0]) and max(filled[at:]) == 1:
            dropped[at] = row[0]
        elif lone and max(filled) > 2 and not gaps and not is_summary(row[0]):
            doubtful[at] = row[0]
        elif column and not _ranks_among_names(column, label) and _sums_up(at, label, data, section, numeric, rows):
            dropped[at], section = label, len(data)
        elif column and is_summary(label):
            keyless = any(row[each.at] is None and each.cells.count(None) <= _LAST_ROWS for each in names)
            misplaced = column.is_numeric or (keyless and at >= len(rows) - _LAST_ROWS) or at - 1 in dropped
            if misplaced and (is_in_doubt(label) or at - 1 in dropped):
                dropped[at] = label
            elif is_in_doubt(label) or at - 1 in doubtful:
                doubtful[at] = label
        if at not in dropped and at not in doubtful:
            data.append(at)
    for at in sorted(doubtful, reverse=True):
        if at + 1 in dropped and is_summary(doubtful[at]):
            dropped[at] = doubtful.pop(at)
    if not data:
        return {}, {}
    numbers = sample.row_numbers
    return {numbers[at]: dropped[at] for at in sorted(dropped)}, {numbers[at]: doubtful[at] for at in doubtful}


def _ranks_among_names(column: Column, label: str) -> bool:
    return column.counts[label] > 1 and not is_summary(label)


def _sums_up(
    at: int, label: str, data: list[int], section: int, numeric: list[Column], rows: list[tuple[str, ...]]
) -> bool:
    """Whether a row is a statistic of all the `data` before it, or of that from the start of its `section` on."""
    named = [function for pattern, function in _STATISTICS.items() if hints.mentions(label, pattern)]
    present = [each for each in numeric if each.numbers[at] is not None]
    telling = is_summary(label) and not hints.says(label, _NAMES_TOO)
    if not named and (at < len(rows) - _LAST_ROWS or sum(each.varies for each in present) < _FEWEST):
        return False
    spans = [data, data[section:]] if data else [list(range(at + 1, len(rows)))]
    for function, span in itertools.product(named or _USUAL, spans):
        if len(span) < (1 if telling else _FEWEST) or (not telling and len(present) < 2):
            continue
        near = _NEAR if named and len(present) >= _FEWEST and len(span) > _FEWEST else 0
        agreeing = [
            each
            for each in present
            if agrees(each, at, function, [each.numbers[row] for row in span], near, exactly=not telling)
        ]
        if any(each.varies for each in agreeing) and len(agreeing) >= (0.5 if telling else MOST) * len(present):
            return True
    return False


def agrees(
    column: Column, row: int, function: Statistic, of: Sequence[float | None], near: float = 0, exactly: bool = False
) -> bool:
    """Whether a cell is that function of some numbers, as far as its digits go.

    Without a name to go by, it must agree `exactly`: in three digits at least, and with numbers that differ in those.
    """
    value, numbers = column.numbers[row], [number for number in of if number is not None]
    try:
        expected = function(numbers)
    except (ValueError, ArithmeticError):
        return False
    if value is None or not numbers:
        return False
    decimals = re.search(r"[.,](\d+)", column.cells[row] or "")
    rounding = 10.0 ** -len(decimals[1]) if decimals else 1
    if exactly and (rounding > abs(value) / 100 or max(numbers) - min(numbers) < 10 * rounding):
        return False
    return abs(value - expected) <= 0.51 * rounding + abs(value) * (near + 1e-9)


def is_function(column: Column, others: Sequence[Column]) -> bool:
    """Whether a column is a statistic of the others in each row, or the ratio or difference of two of them."""
    rows = [row for row, number in enumerate(column.numbers) if number is not None][: 10 * _LAST_ROWS]
    named = [function for pattern, function in _STATISTICS.items() if hints.mentions(column.header, pattern)]
    if vocabulary.key(column.header) in vocabulary.VIRTUAL:
        named = [min, max]
    if len(others) < 2 or not rows or (not named and len({column.numbers[row] for row in rows}) < _FEWEST):
        return False
    ways: list[tuple[Statistic, Sequence[Column]]] = [(each, others) for each in named or _USUAL]
    for pair in itertools.permutations(others, 2) if len(others) <= _LAST_ROWS else ():
        ways += [(_ratio, pair), (_difference, pair)] if column.at > max(each.at for each in pair) else []
    for function, sources in ways:
        fits = (agrees(column, row, function, [each.numbers[row] for each in sources]) for row in rows)
        precise = named or column.fractions or column.typical >= 100
        if precise and all(fits) and not any(each.numbers == column.numbers for each in sources if not named):
            return True
    return False


def _ratio(pair: Sequence[float]) -> float:
    above, below = pair
    return above / below


def _difference(pair: Sequence[float]) -> float:
    first, second = pair
    return first - second
