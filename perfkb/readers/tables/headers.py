"""Finds the header among a table's first rows, under titles and over a row of units."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.readers import vocabulary
from perfkb.readers.tables.numbers import spelling_of
from perfkb.readers.tables.staging import PADDING
from perfkb.readers.tables.units import UNITS

LOOKED_AT = 50
_SEARCHED = 20_000
_ROLES = {*vocabulary.ALGORITHM, *vocabulary.INSTANCE, *vocabulary.STATUS, *vocabulary.TIME, *vocabulary.UNDIRECTED}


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


def find_header(records: Iterable[Record], name: str, row_word: str = "line") -> Header:
    rest = (each for each in records if any(each.cells))
    first = list(itertools.islice(rest, LOOKED_AT))
    if not first:
        raise PerfkbError("the file is empty", place=name)
    fullest = max(len(each.filled) for each in first)
    full = [n for n, each in enumerate(first) if len(each.filled) > fullest / 2 or _roles(each) > 1]
    at = _header_among(first, full)
    top, names, skip = at, first[at].cells, first[at].last
    data = next((n for n in full if len(first[n].filled) == fullest and _has_number(first[n])), at)
    # Sorting a file moves its header among the rows.
    if data == at and not _roles(first[at]):
        moved = (each for each in itertools.chain(first, itertools.islice(rest, _SEARCHED)) if _roles(each) > 1)
        names, skip = next(((each.cells, first[at].line - 1) for each in moved), (names, skip))
    elif data < at and _roles(first[at]) > 1 and fullest > 2:
        top, skip = data, first[data].line - 1
    else:
        if at and _needs_groups(first[at], first[at - 1]):
            top, names = at - 1, _grouped(first[at - 1].cells, names)
        for below in first[at + 1 : at + 3]:
            if (merged := _continued(names, below, first[at + 2 :], grouped=top < at)) is None:
                break
            names, skip = merged, below.last
    width = max(len(each.cells) for each in first)
    names = [" ".join(word.split()) if "\n" in word else word for word in names]
    names[0] = re.sub(r"^# (?=\w)|^#(?=[a-z]+$)", "", names[0])  # a header in a comment, as NumPy writes it
    while not names[-1]:
        names.pop()
    for word, count in Counter(filter(None, names)).items():
        if count > 1:
            raise PerfkbError(f"{count} columns are called '{word}'", place=f"{name}, {row_word} {first[at].line}")
    return Header(names, [" ".join(each.filled) for each in first[:top]], skip, width)


def _header_among(first: list[Record], full: list[int]) -> int:
    """The row with most of the usual column names. Without one, the first that is neither a remark nor a group."""
    best = max(full, key=lambda n: (_roles(first[n]), len(first[n].filled) * bool(_roles(first[n])), -n))
    earlier = [n for n in full if n < best and len(first[n].filled) >= len(first[best].filled)]
    if _roles(first[best]) > 1 or (_roles(first[best]) and not any(_has_number(first[n]) for n in earlier)):
        return best
    for at, following in itertools.pairwise(full):
        this, below = first[at], first[following]
        remark = this.cells[0].endswith(":") or this.cells[0].startswith("# ")
        gappy = len(set(this.filled)) + (not this.cells[0]) < len(set(below.filled))
        if not (_is_labels(below) and (remark or gappy)) and not (remark and len(this.filled) <= 2 < len(below.cells)):
            return at
    return full[-1]


def _has_number(row: Record) -> bool:
    return any(map(spelling_of, row.filled))


def _is_labels(row: Record) -> bool:
    values = {*vocabulary.BLANKS, *vocabulary.SWITCHES} - {"y", "n"}  # these two also head columns
    return not _has_number(row) and not any(cell.lower() in values for cell in row.filled)


def _roles(row: Record) -> int:
    """How many usual column names a row has. One with a number is data, unless it has several."""
    count = len({vocabulary.key(cell.lstrip("#")) for cell in row.filled[:200] if len(cell) < 40} & _ROLES)
    return count if count > 1 or (count and not _has_number(row)) else 0


def _needs_groups(header: Record, above: Record) -> bool:
    """Whether the names repeat under those of a row above, as `time` does under each algorithm."""
    return len(set(header.filled)) < len(header.filled) and len(set(above.filled)) > 1


def _grouped(groups: list[str], names: list[str]) -> list[str]:
    """A merged cell holds its text in the first of its columns only."""
    counts, group, joined = Counter(names), "", []
    for own, word in zip([*groups, *[""] * len(names)], names, strict=False):
        group = own or group
        joined.append(f"{group} {word}".strip() if word and counts[word] > 1 else word or own)
    return joined


def _continued(names: list[str], below: Record, later: list[Record], grouped: bool) -> list[str] | None:
    """The header with the row below it, if that is a rule, a row of units, or the name that pandas gives its index."""
    cells = [*below.cells, *[""] * len(names)][: len(names)]
    if all(re.fullmatch(r"[-=:+]+", cell) for cell in below.filled):
        return names
    if _has_number(below):
        return None
    if grouped and not names[0] and below.filled == cells[:1]:
        return [cells[0], *names[1:]]
    units = ["" if cell.lower() in vocabulary.BLANKS else cell.strip("()[]") for cell in cells]
    over_numbers = [
        unit.lower() in UNITS or (bool(unit) and cell[0] in "([")
        for n, (unit, cell) in enumerate(zip(units, cells, strict=True))
        if unit and any(spelling_of(row.cells[n]) for row in later if n < len(row.cells))
    ]
    others = sum(map(bool, units)) - len(over_numbers)
    labelled = others == 0 or (others == 1 and units[0].lower() in ("unit", "units"))
    if not any(over_numbers) or not labelled:
        return None
    return [f"{word} ({unit})" if unit.lower() in UNITS else word for word, unit in zip(names, units, strict=True)]
