"""Finds the header among a table's first rows, under titles and over a row of units, or finds that
there is none.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.tables import hints
from perfkb.readers.tables.cells.numbers import plain_value, spelling_of
from perfkb.readers.tables.cells.staging import PADDING
from perfkb.readers.tables.cells.units import unit_of

LOOKED_AT = 50
_SEARCHED = 20_000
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


def record(line: int, last: int, cells: Iterable[str]) -> Record:
    return Record(line, last, [cell.strip(PADDING + "\n") for cell in cells])


def find_header(records: Iterable[Record], stated: str | None) -> Header:
    """`stated` are the header's lines, or `none`."""
    rest: Iterable[Record] = (each for each in records if any(each.cells))
    start, _, end = stated.partition("-") if stated and stated != "none" else ("0", "", "")
    titles = [] if start == "0" else list(itertools.islice(rest, _SEARCHED))
    rest = itertools.chain((each for each in titles if each.line >= int(start)), rest)
    first = list(itertools.islice(rest, LOOKED_AT))
    if not first:
        raise PerfkbError(
            "the file is empty" if start == "0" else f"the file ends before line {start}"
        )
    if start == "0":
        names, above, skip = _found(first, rest, stated == "none")
    else:
        own = [each for each in first if each.line <= int(end or start)] or first[:1]
        names, above, skip = (
            own[-1].cells,
            [each for each in titles if each.line < int(start)],
            own[-1].last,
        )
        for groups in reversed(own[:-1]):
            names = _grouped(groups.cells, names, everywhere=True)
    names = [" ".join(word.split()) if "\n" in word else word for word in names]
    names[0] = re.sub(
        r"^# (?=\w)|^#(?=[a-z]+$)", "", names[0]
    )  # a header in a comment, as NumPy writes it
    while len(names) > 1 and not names[-1] and not _is_used(first, len(names) - 1):
        names.pop()
    return Header(
        names,
        [" ".join(each.filled) for each in above],
        skip,
        max(len(each.cells) for each in first),
    )


def _is_used(rows: list[Record], column: int) -> bool:
    return 2 * sum(any(row.cells[column : column + 1]) for row in rows) > len(rows)


def _found(
    first: list[Record], rest: Iterable[Record], headless: bool
) -> tuple[list[str], list[Record], int]:
    """The names, the titles, and the last line before the rows."""
    fullest = max(len(each.filled) for each in first)
    full = [n for n, each in enumerate(first) if len(each.filled) > fullest / 2 or _roles(each) > 1]
    at = full[0] if headless else _header_among(first, full)
    data = next((n for n in full if len(first[n].filled) == fullest and _has_number(first[n])), at)
    # Sorting a file moves its header among the rows.
    if not headless and _has_number(first[at]) and not _roles(first[at]):
        for moved in itertools.chain(first, itertools.islice(rest, _SEARCHED)):
            if _roles(moved) > 1:
                return moved.cells, first[:at], first[at].line - 1
    if headless or _is_data(first[at], first[at + 1 :]):
        return [""] * max(len(each.cells) for each in first), first[:at], first[at].line - 1
    if data < at and _roles(first[at]) > 1 and fullest > 2:
        return first[at].cells, first[:data], first[data].line - 1
    while (
        _repeats(first[at].cells)
        and at + 2 < len(first)
        and _is_labels(first[at + 1])
        and _repeats(first[at + 1].cells)
    ):
        at += 1
    top, names, skip = at, first[at].cells, first[at].last
    while top and _repeats(names) and len(set(first[top - 1].filled)) > 1:
        top -= 1
        names = _grouped(first[top].cells, names)
    for below in first[at + 1 : at + 3]:
        if (merged := _continued(names, below, first[at + 2 :], grouped=top < at)) is None:
            break
        names, skip = merged, below.last
    return _after_neighbours(names), first[:top], skip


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
        [each.cells[n] for each in below if any(each.cells[n : n + 1])]
        for n in range(len(row.cells))
    ]
    numeric = [
        n
        for n, cells in enumerate(columns)
        if 2 * sum(map(bool, map(spelling_of, cells))) > len(cells)
    ]
    texts = [n for n, cells in enumerate(columns) if cells and n not in numeric]
    numbers = [
        row.cells[n] for n in numeric if row.cells[n] and not vocabulary.outcome_of(row.cells[n])
    ]
    if not numbers or not all(map(spelling_of, numbers)):
        return False
    if any(row.cells[n] in columns[n] or vocabulary.outcome_of(row.cells[n]) for n in texts):
        return True
    if any(not row.cells[n] or hints.names_a_key(row.cells[n]) for n in texts) or not row.cells[0]:
        return False
    values = [value for value in map(plain_value, numbers) if value is not None]
    ordered = len(set(values)) == len(numbers) > 1 and values in (
        sorted(values),
        sorted(values, reverse=True),
    )
    if not ordered and any(len(cell.partition(".")[2]) > 1 for cell in numbers):
        return True
    choices = [
        Choice("the first row is data", {"header": "none"}, float(ordered)),
        Choice("the first row is the header", {"header": str(row.line)}, float(not ordered)),
    ]
    raise Doubt(f"the first row may be data, not names of columns: {some(row.filled, 8)}", choices)


def _header_among(first: list[Record], full: list[int]) -> int:
    """The row with most of the usual column names.

    Without one, the first that is neither a remark nor a group.
    """
    best = max(
        full, key=lambda n: (_roles(first[n]), len(first[n].filled) * bool(_roles(first[n])), -n)
    )
    earlier = [n for n in full if n < best and len(first[n].filled) >= len(first[best].filled)]
    if _roles(first[best]) > 1 or (
        _roles(first[best]) and not any(_has_number(first[n]) for n in earlier)
    ):
        return best
    for at, following in itertools.pairwise(full):
        this, below = first[at], first[following]
        remark = this.cells[0].endswith(":") or this.cells[0].startswith("# ")
        gappy = len(set(this.filled)) + (not this.cells[0]) < len(set(below.filled))
        if not (_is_labels(below) and (remark or gappy)) and not (
            remark and len(this.filled) <= 2 < len(below.cells)
        ):
            return at
    return full[-1]


def _has_number(row: Record) -> bool:
    return any(map(spelling_of, row.filled))


def _is_labels(row: Record) -> bool:
    values = {*vocabulary.BLANKS, "-", *vocabulary.SWITCHES} - {
        "y",
        "n",
    }  # these two also head columns
    return not _has_number(row) and not any(cell.lower() in values for cell in row.filled)


def _roles(row: Record) -> int:
    """How many usual column names a row has. One with a number is data, unless it has several."""
    count = len(
        {vocabulary.key(cell.lstrip("#")) for cell in row.filled[:200] if len(cell) < 40} & _ROLES
    )
    return count if count > 1 or (count and not _has_number(row)) else 0


def _carried(cells: list[str]) -> list[str]:
    """Each empty cell with the text of the one before it."""
    carried: list[str] = []
    for cell in cells:
        carried.append(cell or (carried[-1] if carried else ""))
    return carried


def _repeats(names: list[str]) -> bool:
    """Whether names come again, as `time` does under each algorithm."""
    return len(set(filter(None, names))) < len(list(filter(None, names)))


def _grouped(groups: list[str], names: list[str], everywhere: bool = False) -> list[str]:
    """The names after those of their groups.

    A merged cell holds its text in the first of its columns only.
    """
    counts, joined = Counter(names), []
    own = [*groups, *[""] * len(names)][: len(names)]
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
    """The header with the row below it, if that is a rule, a row of units, or the name that pandas
    gives its index.
    """
    cells = [*below.cells, *[""] * len(names)][: len(names)]
    if all(re.fullmatch(r"[-=:+]+", cell) for cell in below.filled):
        return names
    if _has_number(below):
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
        f"{word} ({unit})" if unit_of(unit) else word
        for word, unit in zip(names, units, strict=True)
    ]
