"""The rows on which a table's readings are found: what columns hold, and how they cross."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Any

from perfkb.names import common_prefix
from perfkb.readers import vocabulary
from perfkb.readers.tables.cells.numbers import plain_value, spelling_of
from perfkb.readers.tables.cells.table import FEW_VALUES, Table
from perfkb.readers.tables.cells.units import is_time_unit, split_unit
from perfkb.words import TRUTH

NEARLY_ALL = 0.8
"""The share of cells or rows that stands for all, so that a few stray ones change nothing."""
FILE = re.compile(r".*[/\\].*[/\\].*|.*\w\.[A-Za-z]\w{1,6}|[0-9a-f]{16,}")
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d([T _].*)?|\d\d?[./]\d\d?[./]\d{4}( .*)?|[\d./-]{4,10} \d\d?:\d\d.*"
)
_UNNAMED = re.compile(r"(?i)column \d+|unnamed: \d+(_level_\d)?|\.\.\.1")
_MAX_CELLS = 10 * FEW_VALUES
"""Of a column's distinct cells, so many are looked at for words and patterns."""
_STRAY_WORDS = 3
_FEW_NAMES = 4
_LARGEST_DRAW = 4
_LONGEST_CAMPAIGN = 1.05
"""The ratio between the last and the first timestamp: under three years."""
_EPOCHS = [(0.9e9 * 1000**n, 2.5e9 * 1000**n) for n in range(4)]
"""The years from 1998 to 2049, counted from 1970 in seconds and in their thousandths."""


@dataclass(eq=False)
class Column:
    """The column at place `at`. `counts` has its distinct cells, from all rows if they are few."""

    at: int
    header: str
    cells: Sequence[str | None]
    counts: dict[str, int]
    table: Table
    _traits: dict[object, bool] = field(default_factory=dict)

    def has(self, trait: Callable[["Column"], bool]) -> bool:
        """Return `trait(self)`, which is computed only once."""
        if trait not in self._traits:
            self._traits[trait] = trait(self)
        return self._traits[trait]

    @cached_property
    def _values(self) -> dict[str, float]:
        grouping = (
            "."
            if self.table.evidence.decimal_commas and "." not in self.table.evidence.decimal
            else ","
        )
        values, foreign_units = {}, set()
        for cell in self.counts:
            value = plain_value(cell)
            if value is None and (spelling := spelling_of(cell)):
                value = spelling.value(grouping)
                foreign_units.update([spelling.unit] if spelling.foreign else [])
            if value is not None:
                values[cell] = value
        return values if len(foreign_units) <= 2 else {}  # `1. parse, 2. print, ...` are names

    @cached_property
    def numbers(self) -> list[float | None]:
        """The number in each row, or None."""
        return [None if cell is None else self._values.get(cell) for cell in self.cells]

    @cached_property
    def values(self) -> list[float]:
        return [number for number in self.numbers if number is not None]

    @cached_property
    def words(self) -> list[str]:
        return [
            cell
            for cell in self.counts
            if cell not in self._values and not vocabulary.is_blank(cell)
        ]

    @cached_property
    def failures(self) -> list[str]:
        """The words that stand for a failure, such as `timeout` and `>60`."""
        return [word for word in self.words[:_MAX_CELLS] if self._is_failure(word)]

    def _is_failure(self, word: str) -> bool:
        outcome = self.table.outcome(word)
        if outcome:
            return outcome.status != "solved"
        is_beyond = word.startswith((">", "\u2265")) or vocabulary.is_infinite(word)
        return is_beyond or vocabulary.is_bracketed_number(word)

    @cached_property
    def is_numeric(self) -> bool:
        """A slip among numbers must be an error, and not make the column text."""
        if not self._values or vocabulary.is_text(self.header):
            return False
        others = set(self.words) - set(self.failures)
        outnumbered = sum(self.counts[word] for word in others) <= sum(
            self.counts[cell] for cell in self._values
        )
        return len(others) <= len(self._values) and (
            outnumbered or (len(others) <= _STRAY_WORDS and self.fractions > 0)
        )

    @cached_property
    def is_text(self) -> bool:
        return not self.is_numeric and bool(self.words or self._values)

    @cached_property
    def fractions(self) -> float:
        """The share of the distinct numbers that are not whole."""
        return sum(value % 1 != 0 for value in self._values.values()) / max(len(self._values), 1)

    @property
    def is_fractional(self) -> bool:
        return 2 * self.fractions > 1

    @cached_property
    def varies(self) -> bool:
        return len(set(self.cells)) > 1

    @property
    def is_unique(self) -> bool:
        """Whether it differs in nearly every row."""
        return len(self.counts) > NEARLY_ALL * len(self.cells)

    @cached_property
    def is_sorted(self) -> bool:
        return sorted(self.values) in (self.values, self.values[::-1])

    @property
    def is_unnamed(self) -> bool:
        return bool(_UNNAMED.fullmatch(self.header))

    @cached_property
    def is_first(self) -> bool:
        """Whether it comes first, but for pandas' row numbers or the margin of a Markdown table."""
        if self.at != 1 or self.is_unnamed or not _UNNAMED.fullmatch(self.table.header[0]):
            return self.at == 0
        return all(map(str.isdigit, self.table.first_cells(0)))

    @cached_property
    def is_truth(self) -> bool:
        cells = {cell.lower() for cell in self.counts if not vocabulary.is_blank(cell)}
        return bool(cells) and cells <= TRUTH.keys()

    @cached_property
    def is_outcome(self) -> bool:
        """Whether its words say how runs ended."""
        if not self.words or self.is_numeric or len(self.counts) > FEW_VALUES:
            return False
        known = {word: outcome for word in self.words if (outcome := self.table.outcome(word))}
        # `TO` or `MLE` alone could as well be a name.
        if any(
            outcome.status in ("timeout", "memout") and len(word) > len("MLE")
            for word, outcome in known.items()
        ):
            return True
        understood = sum(self.counts[word] for word in known)
        others = sum(self.counts[word] for word in self.words) - understood
        if understood == others:
            return any(outcome.status != "solved" for outcome in known.values())
        return understood > others

    @cached_property
    def is_stamp(self) -> bool:
        """Whether it holds dates, or seconds since 1970."""
        if not self.is_numeric:
            return self.share(_DATE) > NEARLY_ALL
        low, high = min(self._values.values()), max(self._values.values())
        recent = any(
            start < low and high < min(end, _LONGEST_CAMPAIGN * low) for start, end in _EPOCHS
        )
        return recent and not is_time_unit(split_unit(self.header)[1])

    @cached_property
    def counts_up(self) -> bool:
        """Whether its numbers are 0, 1, 2, ... or 1, 2, 3, ... in any order."""
        values = sorted(set(self._values.values()))
        return (
            self.is_numeric
            and values[0] in (0, 1)
            and values == [values[0] + n for n in range(len(values))]
        )

    @cached_property
    def has_time_units(self) -> bool:
        spellings = (spelling_of(cell) for cell in self._values if plain_value(cell) is None)
        return any(
            spelling and (is_time_unit(spelling.unit) or ":" in spelling.unit)
            for spelling in spellings
        )

    @cached_property
    def typical(self) -> float:
        return median(map(abs, self.values)) if self.values else 0

    def share(self, pattern: re.Pattern[str]) -> float:
        some = list(self.counts)[:_MAX_CELLS]
        return sum(bool(pattern.fullmatch(cell)) for cell in some) / max(len(some), 1)

    @cached_property
    def style(self) -> str:
        """`numbers`, `files`, `serial` for names such as p01 and p02, or `words`."""
        if self.is_numeric:
            return "numbers"
        if self.share(FILE) > NEARLY_ALL:
            return "files"
        stems = Counter(re.sub(r"\d+", "9", cell) for cell in self.counts)
        numbered = sum(count for stem, count in stems.items() if count > 1)
        prefixed = len(self.counts) > _FEW_NAMES and len(common_prefix(self.counts)) >= len("inst")
        return "serial" if numbered > NEARLY_ALL * len(self.counts) or prefixed else "words"


class Sample:
    """The rows of tables with one header.

    A large table gives all the rows of some of its instances.
    """

    def __init__(self, *tables: Table) -> None:
        table, rows = tables[0], [row for part in tables for row in _rows(part)]
        self.table, self.size = table, len(rows)
        self.is_whole = self.size == sum(part.size for part in tables)
        self.row_numbers, *cells = zip(*rows, strict=True)
        self.columns = []
        for at, own in enumerate(cells):
            counts = Counter(cell for cell in own if cell is not None)
            if not self.is_whole and len(counts) <= FEW_VALUES:
                whole = sum((Counter(part.counts(at)) for part in tables), Counter())
                # The rows were drawn by a few of the instances, of which there may be very many.
                counts = whole if len(whole) <= self.size else counts
            self.columns.append(Column(at, table.header[at], own, counts, table))
        self._groups: dict[frozenset[Column], Counter[Any]] = {}

    @classmethod
    def of(cls, table: Table) -> "Sample":
        """Return the sample of one table, which is drawn only once."""
        return table.remembered("sample", lambda: cls(table))

    def groups(self, columns: Iterable[Column]) -> Counter[Any]:
        """How many rows each combination of these columns' cells has."""
        key = frozenset(columns)
        if key not in self._groups:
            self._groups[key] = Counter(
                zip(*(column.cells for column in key), strict=True) if key else [()] * self.size
            )
        return self._groups[key]

    def distinct(self, columns: Iterable[Column]) -> int:
        return len(self.groups(columns))

    def distinct_in_all_rows(self, columns: Sequence[Column]) -> int:
        """Return what `distinct` would be without sampling. This may read the first table whole."""
        if self.is_whole or not columns:
            return self.distinct(columns)
        cells = ", ".join(f"c{column.at}" for column in columns)
        key = f"count(distinct hash({cells}))"
        return int(self.table.remembered(key, lambda: self.table.select(key)[0][0]))

    def determines(self, keys: Sequence[Column], column: Column) -> bool:
        return self.distinct([*keys, column]) == self.distinct(keys)

    def crossing(self, these: Sequence[Column], those: Sequence[Column]) -> float:
        """1 if these and those occur in every combination; 0 if one side determines the other."""
        sizes = self.distinct(these), self.distinct(those)
        fewest, most = max(sizes), sizes[0] * sizes[1]
        return 1 if most == fewest else (self.distinct([*these, *those]) - fewest) / (most - fewest)

    def evenness(self, columns: Sequence[Column]) -> float:
        """The share of the combinations that come as often as most do."""
        sizes = Counter(self.groups(columns).values())
        return max(sizes.values()) / sizes.total()


def _rows(table: Table) -> list[tuple[Any, ...]]:
    """Rows are drawn by the likeliest instance: single ones would not show which columns cross."""
    if len(table.head) == table.size:
        return table.head
    step = table.size // len(table.head) + 1
    drawn = table.skim(f"where {table.draws('row')}") or table.head
    cells = {column: {row[column + 1] for row in drawn} - {None} for column in table.columns}
    repeating = [column for column in table.columns if 2 * step < len(cells[column]) < len(drawn)]
    named = [column for column in repeating if _are_names(cells[column])]
    named.sort(key=lambda column: -len(cells[column]))
    numbered = [column for column in repeating if _are_whole(cells[column])]
    for instance in [*named, *numbered][:1]:
        drawn = table.skim(
            f"where {table.draws(f'c{instance}')} limit {_LARGEST_DRAW * len(drawn)}"
        )
    return sorted(drawn or table.head, key=lambda row: row[0])


def _are_names(cells: set[str]) -> bool:
    numbers = sum(plain_value(cell) is not None for cell in cells)
    return 2 * numbers < len(cells) and not any(map(spelling_of, sorted(cells)[::100]))


def _are_whole(cells: set[str]) -> bool:
    return all(value % 1 == 0 for value in map(plain_value, cells) if value is not None)
