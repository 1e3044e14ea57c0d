"""Finds a table's header, if it has one: under titles, in several rows, over a row of units."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.numbers import plain_value, spelling_of
from perfkb.readers.tables.cells.staging import PADDING
from perfkb.readers.tables.cells.units import bracketed_unit, unit_of
from perfkb.words import SWITCHES

LOOKED_AT = 50
_SEARCHED = 20_000
"""So many rows are searched for a header that was stated, or that sorting has moved."""
_COMMENT_SIGN = re.compile(r"^# (?=\w)|^#(?=[a-z]+$)")
"""NumPy writes the header in a comment."""
_MEASURED = re.compile(r"-?(\d\d+\.\d\d|\d\.0*[1-9]\d\d)\d*[1-9]0*([eE][-+]?\d+)?")
"""Nobody heads a column with so many digits."""
_IRREGULAR = re.compile(r".*\...+|[1-9]\d{3,}[1-9]")
"""Such numbers head columns only where they are in order."""
_NO_LABELS = {*vocabulary.BLANKS, "-", *SWITCHES} - {"y", "n"}
"""Words that are values. `y` and `n` also head columns."""
_ROLES = {
    *vocabulary.ALGORITHM,
    *vocabulary.INSTANCE,
    *vocabulary.STATUS,
    *vocabulary.TIME,
    *vocabulary.UNDIRECTED,
}


class Record(NamedTuple):
    """The cells of a row, and the lines on which it starts and ends."""

    line: int
    last: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Header(NamedTuple):
    """The rows start after line `skip`. `width` is that of the longest row that was looked at."""

    names: list[str]
    titles: list[str]
    skip: int
    width: int


class _Found(NamedTuple):
    """The names of the columns, the rows above them, and the last line before the data."""

    names: list[str]
    titles: list[Record]
    skip: int


def record(line: int, last: int, cells: Iterable[str]) -> Record:
    return Record(line, last, [cell.strip(PADDING + "\n") for cell in cells])


def find_header(records: Iterable[Record], stated: str | None) -> Header:
    """`stated` are the header's lines, or `none`."""
    rest = (row for row in records if any(row.cells))
    if stated and stated != "none":
        first, found = _at_stated_lines(rest, stated)
    else:
        first = list(itertools.islice(rest, LOOKED_AT))
        if not first:
            raise PerfkbError("the file is empty")
        found = _found(first, rest, headless=stated == "none")
    names = [" ".join(word.split()) if "\n" in word else word for word in found.names]
    names[0] = _COMMENT_SIGN.sub("", names[0])
    while len(names) > 1 and not names[-1] and not _is_used(first, len(names) - 1):
        names.pop()
    titles = [" ".join(row.filled) for row in found.titles]
    return Header(names, titles, found.skip, max(len(row.cells) for row in first))


def _at_stated_lines(records: Iterator[Record], lines: str) -> tuple[list[Record], _Found]:
    """The first rows from the header on, and the header in `lines` such as `3` or `1-2`."""
    start, _, end = lines.partition("-")
    searched = list(itertools.islice(records, _SEARCHED))
    titles = [row for row in searched if row.line < int(start)]
    rest = itertools.chain(searched[len(titles) :], records)
    first = list(itertools.islice(rest, LOOKED_AT))
    if not first:
        raise PerfkbError(f"the file ends before line {start}")
    own = [row for row in first if row.line <= int(end or start)] or first[:1]
    names = own[-1].cells
    for groups in reversed(own[:-1]):
        names = _grouped(groups.cells, names, everywhere=True)
    return first, _Found(names, titles, own[-1].last)


def _is_used(rows: list[Record], column: int) -> bool:
    return 2 * sum(any(row.cells[column : column + 1]) for row in rows) > len(rows)


def _found(first: list[Record], rest: Iterable[Record], headless: bool) -> _Found:
    fullest = max(len(row.filled) for row in first)
    full = [n for n, row in enumerate(first) if len(row.filled) > fullest / 2 or _roles(row) > 1]
    at = full[0] if headless else _header_among(first, full)
    data = next((n for n in full if len(first[n].filled) == fullest and has_number(first[n])), at)
    # Sorting a file moves its header among the rows.
    if not headless and has_number(first[at]) and not _roles(first[at]):
        for moved in itertools.chain(first, itertools.islice(rest, _SEARCHED)):
            if _roles(moved) > 1:
                return _Found(moved.cells, first[:at], first[at].line - 1)
    if headless or _is_data(first[at], first[at + 1 :]):
        width = max(len(row.cells) for row in first)
        return _Found([""] * width, first[:at], first[at].line - 1)
    if data < at and _roles(first[at]) > 1 and fullest > 2:
        return _Found(first[at].cells, first[:data], first[data].line - 1)
    return _with_adjoining_rows(first, at)


def _with_adjoining_rows(first: list[Record], at: int) -> _Found:
    """The header in the row `at`, with the groups above it and the units below it."""
    while (
        _repeats(first[at].cells)
        and at + 2 < len(first)
        and is_labels(first[at + 1])
        and _repeats(first[at + 1].cells)
    ):
        at += 1
    if at + 2 < len(first) and _fills_gaps(first[at], first[at + 1], first[at + 2]):
        at += 1
        names = _grouped(first[at - 1].cells, first[at].cells, everywhere=True)
        return _Found(names, first[: at - 1], first[at].last)
    top = at
    names = first[at].cells
    skip = first[at].last
    while top and _repeats(names) and len(set(first[top - 1].filled)) > 1:
        top -= 1
        names = _grouped(first[top].cells, names)
    for below in first[at + 1 : at + 3]:
        if (merged := _continued(names, below, first[at + 2 :], grouped=top < at)) is None:
            break
        names, skip = merged, below.last
    return _Found(_after_neighbours(names), first[:top], skip)


def _fills_gaps(header: Record, below: Record, data: Record) -> bool:
    """Whether a second row names the numbers that the first leaves unnamed, as `mean` and `max`."""
    columns = list(zip(header.cells, below.cells, data.cells, strict=False))[1:]
    unnamed = [word for name, word, cell in columns if not name and spelling_of(cell)]
    are_names = not has_number(below) and not any(map(vocabulary.outcome_of, unnamed))
    return bool(unnamed) and all(unnamed) and are_names


def _after_neighbours(names: list[str]) -> list[str]:
    """In `ash, time, elm, time`, a name that comes again belongs to the one before it."""
    counts = Counter(names)
    owners = _carried(["" if counts[name] > 1 else name for name in names])
    joined = [
        f"{owner} {name}" if name and counts[name] > 1 else name
        for owner, name in zip(owners, names, strict=True)
    ]
    return names if _repeats(joined) else joined


def _is_data(row: Record, below: list[Record]) -> bool:
    """Whether a row has numbers wherever those below have. Sizes or years may head columns too."""
    columns = [
        [row.cells[n] for row in below if any(row.cells[n : n + 1])] for n in range(len(row.cells))
    ]
    numeric = [n for n, cells in enumerate(columns) if _are_mostly_numbers(cells)]
    texts = [n for n, cells in enumerate(columns) if cells and n not in numeric]
    numbers = [
        row.cells[n] for n in numeric if row.cells[n] and not vocabulary.outcome_of(row.cells[n])
    ]
    if not numbers or not all(map(spelling_of, numbers)):
        return False
    if any(map(_MEASURED.fullmatch, numbers)):
        return True
    if any(row.cells[n] in columns[n] or vocabulary.outcome_of(row.cells[n]) for n in texts):
        return True
    if any(not row.cells[n] or hints.names_a_key(row.cells[n]) for n in texts) or not row.cells[0]:
        return False
    values = [value for value in map(plain_value, numbers) if value is not None]
    are_distinct = len(set(values)) == len(numbers) > 1
    is_series = len(numbers) > 2 or bool(texts)
    ordered = are_distinct and is_series and sorted(values) in (values, values[::-1])
    if not ordered and any(map(_IRREGULAR.fullmatch, numbers)):
        return True
    choices = [
        Choice("the first row is data", {"header": "none"}, float(ordered)),
        Choice("the first row is the header", {"header": str(row.line)}, float(not ordered)),
    ]
    raise Doubt(f"the first row may be data, not names of columns: {some(row.filled, 8)}", choices)


def _are_mostly_numbers(cells: list[str]) -> bool:
    return 2 * sum(1 for cell in cells if spelling_of(cell)) > len(cells)


def _header_among(first: list[Record], full: list[int]) -> int:
    """Return the row with most of the usual headers, or the first that is no remark or group."""

    def likelihood(at: int) -> tuple[int, int]:
        roles = _roles(first[at])
        return roles, len(first[at].filled) if roles else 0

    best = max(full, key=likelihood)
    roles = _roles(first[best])
    earlier = [n for n in full if n < best and len(first[n].filled) >= len(first[best].filled)]
    if roles > 1 or (roles and not any(has_number(first[n]) for n in earlier)):
        return best
    for at, following in itertools.pairwise(full):
        this, below = first[at], first[following]
        remark = this.cells[0].endswith(":") or this.cells[0].startswith("# ")
        gappy = len(set(this.filled)) + (not this.cells[0]) < len(set(below.filled))
        is_above_header = is_labels(below) and (remark or gappy)
        is_short_remark = remark and len(this.filled) <= 2 < len(below.cells)
        if not is_above_header and not is_short_remark:
            return at
    return full[-1]


def has_number(row: Record) -> bool:
    return any(map(spelling_of, row.filled))


def is_labels(row: Record) -> bool:
    return not has_number(row) and not any(cell.lower() in _NO_LABELS for cell in row.filled)


def _roles(row: Record) -> int:
    """How many usual column names a row has. One with a number is data, unless it has several."""
    keys = {vocabulary.key(cell.lstrip("#")) for cell in row.filled[:200] if len(cell) < 40}
    count = len(keys & _ROLES)
    return count if count > 1 or (count and not has_number(row)) else 0


def _carried(cells: list[str]) -> list[str]:
    """Return the cells, each empty one with the text of the one before it."""
    carried = itertools.accumulate(cells, lambda before, cell: cell or before, initial="")
    return list(carried)[1:]


def _fitted(cells: list[str], width: int) -> list[str]:
    return cells[:width] + [""] * (width - len(cells))


def _repeats(names: list[str]) -> bool:
    """Whether names come again, as `time` does under each algorithm."""
    return len(set(filter(None, names))) < len(list(filter(None, names)))


def _grouped(groups: list[str], names: list[str], everywhere: bool = False) -> list[str]:
    """The names after those of their groups.

    A merged cell holds its text in the first of its columns only.
    """
    counts = Counter(names)
    joined = []
    own = _fitted(groups, len(names))
    filled = _carried(own)
    for group, members in itertools.groupby(
        zip(filled, own, names, strict=True), key=lambda column: column[0]
    ):
        columns = list(members)
        shared = everywhere or any(word and counts[word] > 1 for _, _, word in columns)
        joined += [
            f"{group} {word}".strip() if word and shared else word or above
            for _, above, word in columns
        ]
    return joined


def _continued(
    names: list[str], below: Record, later: list[Record], grouped: bool
) -> list[str] | None:
    """The header with the row below, if that is a rule, units, or the name of pandas' index."""
    cells = _fitted(below.cells, len(names))
    if all(re.fullmatch(r"[-=:+]+", cell) for cell in below.filled):
        return names
    if has_number(below):
        return None
    if grouped and below.filled == cells[:1]:
        return [cells[0], *names[1:]]
    units = ["" if vocabulary.is_blank(cell) else cell.strip("()[]") for cell in cells]
    over_numbers = [
        bool(unit_of(unit)) or (bool(unit) and cell[0] in "([")
        for n, (unit, cell) in enumerate(zip(units, cells, strict=True))
        if unit and any(spelling_of(row.cells[n]) for row in later if n < len(row.cells))
    ]
    others = sum(map(bool, units)) - len(over_numbers)
    labelled = others == 0 or (others == 1 and units[0].lower() in ("unit", "units"))
    if not any(over_numbers) or not labelled:
        return None
    return [
        f"{word} ({unit})" if unit_of(unit) and unit != bracketed_unit(word) else word
        for word, unit in zip(names, units, strict=True)
    ]
