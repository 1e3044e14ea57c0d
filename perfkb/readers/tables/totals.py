"""Rows and columns that are a function of the others, as people add them in a spreadsheet.

One is left out if its numbers show what it is. One that only has the name needs the user's word.
"""

import itertools
import math
import re
import statistics
from collections.abc import Callable, Sequence
from functools import lru_cache

from perfkb.errors import some
from perfkb.expressions.sql import one_of
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.sampled_rows import FILE, NEARLY_ALL, Column, Sample

Statistic = Callable[[Sequence[float]], float]
_STATISTICS: dict[str, Statistic] = {
    r"(sub)?totals?|summe|gesamt|sum|suma|soma|overall": math.fsum,
    r"mean|average|avg|mittelwert|m[eé]dia|moyenne|promedio|overall": statistics.fmean,
    r"geo(m|metric)? ?mean|gmean|sgm": statistics.geometric_mean,
    r"median": statistics.median,
    r"min(imum)?|best|vbs|oracle": min,
    r"max(imum)?|worst|best|vbs|oracle": max,
    r"count|solved|total": len,
    r"std ?(dev)?|stdev|deviation": statistics.stdev,
}
_USUAL: list[Statistic] = [math.fsum, statistics.fmean]
_SUMMARY = "|".join([*_STATISTICS, r"par ?\d+|timeouts|wins|unsolved|score|rank|summary"])
_QUALIFIER = r"grand|all|shifted|arithmetic|standard|virtual|time|runtime|results?|instances|score"
_NAMES_TOO = r"min(imum)?|max(imum)?|count|rank|score|oracle"
"""As likely the name of an algorithm or instance, or an option's value."""
_REMARK = re.compile(r"\S+\s+\S+\s+\S.*|\w+: .*|\*.*", re.DOTALL)
_LAST_ROWS = 12
_MAX_ROWS = 120
_MAX_PAIRED = 12
_THREE_DIGITS = 100
_HALF_A_DIGIT = 0.51
_NEAR = 0.05
"""A row that is called a mean may be off by this share: people miscount by a row."""
_MIN_AGREEING = 3
"""Without a telling name, so many numbers must agree to make a function of others."""


@lru_cache(2**16)
def is_summary(label: str) -> bool:
    """Whether a name says nothing but `total`, `mean` or the like."""
    if re.match(r"(?i)(#|nb\.?|number of|no\. of) [a-z]", label):
        return True
    written = hints.words_of(label.partition(" (")[0])
    words = [word for word in written if not re.fullmatch(_QUALIFIER, word)] or written
    if not words:
        return False
    if hints.says(" ".join(words), _SUMMARY):
        return True
    return all(re.fullmatch(_SUMMARY, word) for word in words)


def is_in_doubt(label: str) -> bool:
    return is_summary(label) and not hints.says(label, _NAMES_TOO)


def without_total_rows(table: Table) -> Table:
    """Return the table without the rows that are totals, remarks or headings."""
    if table.request.totals == "keep" or table.size < 2:
        return table
    sample = Sample.of(table)
    names = [column for column in sample.columns if _holds_labels(column)]
    if sample.is_whole:
        dropped, doubtful = _among_all(sample, names)
    else:
        dropped, doubtful = {}, _labelled(table, names)
    if table.request.totals == "drop":
        dropped |= doubtful
    elif doubtful:
        choices = [
            Choice(f"without {some(dict.fromkeys(doubtful.values()))}", {"totals": "drop"}, 0),
            Choice(f"with {some(dict.fromkeys(doubtful.values()))} as data", {"totals": "keep"}, 2),
        ]
        row, label = next(iter(doubtful.items()))
        raise Doubt(
            f"the row '{label}' may be a total or a heading, and no data", choices, table.place(row)
        )
    if not dropped:
        return table
    table.note(
        f"left out the rows that are totals or remarks: {some(dict.fromkeys(dropped.values()), 8)}."
    )
    return table.without(f"row in ({', '.join(map(str, dropped))})")


def _holds_labels(column: Column) -> bool:
    has_words = column.is_text or (column.at < 2 and column.words)
    if not has_words or column.is_outcome or column.is_truth:
        return False
    return bool(column.counts.keys() - column.failures)


def _labelled(table: Table, names: list[Column]) -> dict[int, str]:
    """Return the rows of a large table that have a total's label like one of its last rows."""
    last = table.skim(f"where row > {table.select('max(row)')[0][0] - _LAST_ROWS}")
    rows: dict[int, str] = {}
    for column in names:
        labels = {row[column.at + 1] for row in last} - {None}
        if found := sorted(filter(is_in_doubt, labels)):
            rows |= dict(
                table.select(f"row, c{column.at}", f"where {one_of(f'c{column.at}', found)}")
            )
    return rows if len(rows) < table.size / 2 else {}


def _among_all(sample: Sample, names: list[Column]) -> tuple[dict[int, str], dict[int, str]]:
    """The labels of the rows to leave out, and of those in doubt, by row."""
    rows = list(zip(*(column.cells for column in sample.columns), strict=True))
    filled = [len(row) - row.count(None) for row in rows]
    fullest = max(filled)
    last_full = max((at for at, count in enumerate(filled) if count > 1), default=-1)
    # Where no other row has gaps, a lone first cell is rather a heading than a run without results.
    has_headings = fullest > 2 and not any(1 < count < fullest for count in filled)
    numeric = [column for column in sample.columns if column.is_numeric]
    dropped: dict[int, str] = {}
    doubtful: dict[int, str] = {}
    data: list[int] = []
    section = 0
    for at, row in enumerate(rows):
        labels = [(name, cell) for name in names if (cell := row[name.at])]
        labels.sort(key=lambda label: not is_summary(label[1]))
        column, label = labels[0] if labels else (None, "")
        is_lone = filled[at] == 1 and len(row) > 1 and row[0] is not None
        is_late = at >= len(rows) - _LAST_ROWS
        if is_lone and at > last_full and _REMARK.fullmatch(row[0]):
            dropped[at] = row[0]
        elif is_lone and has_headings and not is_summary(row[0]) and not _is_listed(row[0], sample):
            doubtful[at] = row[0]
        elif (
            column
            and not _ranks_among_names(column, label)
            and _sums_up(at, label, data, section, numeric)
        ):
            dropped[at], section = label, len(data)
        elif column and is_summary(label):
            lacks_a_key = any(
                row[name.at] is None and name.cells.count(None) <= _LAST_ROWS for name in names
            )
            is_misplaced = column.is_numeric or (lacks_a_key and is_late)
            if at - 1 in dropped or (is_misplaced and is_in_doubt(label)):
                dropped[at] = label
            elif at - 1 in doubtful or is_in_doubt(label):
                doubtful[at] = label
        elif is_late and at - 1 in dropped and filled[at] == filled[at - 1] < fullest:
            dropped[at] = label or "(no name)"
        elif is_late and _lacks_names(row, names) and (at - 1 in dropped or at > len(rows) / 2):
            is_total = at - 1 in dropped or _sums_up(at, "overall", data, section, numeric)
            (dropped if is_total else doubtful)[at] = "(no name)"
        if at not in dropped and at not in doubtful:
            data.append(at)
    for at in sorted(doubtful, reverse=True):
        if at + 1 in dropped and is_summary(doubtful[at]):
            dropped[at] = doubtful.pop(at)
    if not data:
        return {}, {}
    numbers = sample.row_numbers
    dropped_rows = {numbers[at]: dropped[at] for at in sorted(dropped)}
    doubtful_rows = {numbers[at]: doubtful[at] for at in doubtful}
    return dropped_rows, doubtful_rows


def _is_listed(name: str, sample: Sample) -> bool:
    """Whether a name is that of a file, like the others in the first column."""
    return sample.columns[0].style == "files" and bool(FILE.fullmatch(name))


def _lacks_names(row: tuple[str | None, ...], names: list[Column]) -> bool:
    """Whether a row has no text, though some column has a name in all rows but the last few."""
    body = slice(max(len(names[0].cells) - _LAST_ROWS, _MIN_AGREEING)) if names else slice(0)
    are_named = any(None not in column.cells[body] for column in names)
    return are_named and all(row[column.at] is None for column in names)


def _ranks_among_names(column: Column, label: str) -> bool:
    return column.counts[label] > 1 and not is_summary(label)


def _statistics_in(label: str) -> list[Statistic]:
    if not hints.mentions(label, _SUMMARY):  # as with nearly every row
        return []
    return [function for pattern, function in _STATISTICS.items() if hints.mentions(label, pattern)]


def _sums_up(at: int, label: str, data: list[int], section: int, numeric: list[Column]) -> bool:
    """Whether a row is a statistic of all the `data` before it, or of its `section` of that.

    The less its label says, the more of its numbers must agree.
    """
    named = _statistics_in(label)
    is_telling = is_in_doubt(label)
    size = len(numeric[0].cells) if numeric else 0
    if not named and at < size - _LAST_ROWS:
        return False
    present = [column for column in numeric if column.numbers[at] is not None]
    if not named and sum(column.varies for column in present) < _MIN_AGREEING:
        return False
    if not is_telling and len(present) < 2:
        return False
    spans = [data or list(range(at + 1, size)), data[section:] if section else []]
    spans = [span for span in spans if len(span) >= (1 if is_telling else _MIN_AGREEING)]
    tolerated = len(present) - (len(present) / 2 if is_telling else NEARLY_ALL * len(present))
    for function, span in itertools.product(named or _USUAL, spans):
        near = _NEAR if named and len(present) >= _MIN_AGREEING and len(span) > _MIN_AGREEING else 0
        differing = []
        for column in present:
            numbers = [column.numbers[row] for row in span]
            if not _agrees(column, at, function, numbers, near, exactly=not is_telling):
                differing.append(column)
            if len(differing) > tolerated:
                break
        else:
            if any(column.varies for column in present if column not in differing):
                return True
    return False


def _agrees(
    column: Column,
    row: int,
    function: Statistic,
    of: Sequence[float | None],
    near: float = 0,
    exactly: bool = False,
) -> bool:
    """Whether a cell is that function of some numbers, as far as its digits go.

    Without a name to go by, it must agree `exactly`: in three digits at least, and with numbers
    that differ in those.
    """
    value = column.numbers[row]
    numbers = [number for number in of if number is not None]
    try:
        expected = function(numbers)
    except (ValueError, ArithmeticError):
        return False
    if value is None or not numbers:
        return False
    decimals = re.search(r"[.,](\d+)", column.cells[row] or "")
    rounding = 10.0 ** -len(decimals[1]) if decimals else 1
    has_few_digits = abs(value) < _THREE_DIGITS * rounding
    if exactly and (has_few_digits or max(numbers) - min(numbers) < 10 * rounding):
        return False
    return math.isclose(value, expected, abs_tol=_HALF_A_DIGIT * rounding + near * abs(value))


def is_function(column: Column, others: Sequence[Column]) -> bool:
    """Whether a column is a statistic of the others, or the ratio or difference of two."""
    rows = [row for row, number in enumerate(column.numbers) if number is not None][:_MAX_ROWS]
    named: list[Statistic] = _statistics_in(column.header)
    if vocabulary.key(column.header) in vocabulary.VIRTUAL:
        named = [min, max]
    # Without a name to go by, a few small whole numbers may agree by chance.
    is_precise = column.fractions > 0 or column.typical >= _THREE_DIGITS
    is_varied = len({column.numbers[row] for row in rows}) >= _MIN_AGREEING
    if len(others) < 2 or not rows or not (named or (is_precise and is_varied)):
        return False
    ways: list[tuple[Statistic, Sequence[Column]]] = [
        (function, others) for function in named or _USUAL
    ]
    if len(others) <= _MAX_PAIRED:
        pairs = itertools.permutations([other for other in others if other.at < column.at], 2)
        ways += [
            (function, pair)
            for pair in pairs
            for function in (_ratio, _difference, _gain, _percent)
        ]
    for function, sources in ways:
        fits = all(
            _agrees(column, row, function, [source.numbers[row] for source in sources])
            for row in rows
        )
        if fits and (named or all(source.numbers != column.numbers for source in sources)):
            return True
    return False


def _ratio(pair: Sequence[float]) -> float:
    above, below = pair
    return above / below


def _difference(pair: Sequence[float]) -> float:
    first, second = pair
    return first - second


def _gain(pair: Sequence[float]) -> float:
    return _difference(pair) / pair[0]


def _percent(pair: Sequence[float]) -> float:
    return 100 * _gain(pair)
