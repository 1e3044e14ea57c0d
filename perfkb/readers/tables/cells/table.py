"""A table of text cells in the workspace: what its columns hold, and where each cell came from."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.sql import one_of
from perfkb.names import EXACT_DIGITS
from perfkb.readers import vocabulary
from perfkb.readers.request import Request
from perfkb.readers.tables.cells.numbers import Evidence, plain_sql, plain_value
from perfkb.store.workspace import Workspace

HEAD_CELLS = 100_000
FEW_VALUES = 30
_MIN_HEAD_ROWS = 50
MAX_HEAD_ROWS = 5000
_MAX_HASH = 2**64 - 1
_EVERY_CELL = "true"
_Made = TypeVar("_Made")


class Numbers(NamedTuple):
    """The `columns` of a table that are staged as numbers, n2 in the place of c2, for speed.

    Their cells are ordinary: empty, or plain numbers that are neither negative nor may stand for
    infinity. The subquery `first_rows` has them as text, and `stage_text()` returns one that has
    both forms, for all rows.
    """

    columns: frozenset[int]
    first_rows: str
    stage_text: Callable[[], str]


@dataclass(frozen=True)
class Table:
    """`staged` is a subquery with `row`, and c0, c1, ... for the `header`. Empty cells are null.

    DuckDB is slow with thousands of columns, so a `packed` table has one list, `cells`, in their
    place, and a large file may have `numbers`. `rows` is the same for all of them. `locate` gives
    a row's line, or words for its place. `titles` are the texts above the header. `delimiter` is
    None where the cells had types. A table that was reshaped knows `where_in_file` a cell came
    from.
    """

    name: str
    header: list[str]
    staged: str
    workspace: Workspace
    locate: Callable[[int], int | str]
    titles: Sequence[str] = ()
    where_in_file: Callable[[int, int | None], str] | None = None
    packed: bool = False
    numbers: Numbers | None = None
    delimiter: str | None = None
    has_short_rows: bool = False
    request: Request = field(default_factory=Request)
    notes: list[str] = field(default_factory=list)
    _made: dict[Hashable, object] = field(default_factory=dict, init=False, compare=False)
    _counts: dict[tuple[str, int], dict[str, int]] = field(default_factory=dict, init=False)
    """The counts made so far, by the SQL condition on the cells and the column."""

    @property
    def columns(self) -> range:
        return range(len(self.header))

    @property
    def rows(self) -> str:
        return self.rows_for(" ".join(f"c{column}" for column in self.columns))

    def rows_for(self, sql: str) -> str:
        """The rows, with at least the columns that this SQL names."""
        if not self.packed and not self.numbers:
            return self.staged
        named = sorted(set(map(int, re.findall(r"\bc(\d{1,9})\b", sql))))
        if self.numbers:
            needs_text = any(map(self.is_ordinary, named))
            return self.numbers.stage_text() if needs_text else self.staged
        unpacked = "".join(f", cells[{n + 1}] as c{n}" for n in named)
        return f"(select * {unpacked} from {self.staged})"

    def is_ordinary(self, column: int) -> bool:
        """Whether the column is known to hold nothing but ordinary numbers."""
        return self.numbers is not None and column in self.numbers.columns

    def held(self, column: int) -> str:
        """Return SQL for the column's cells as they are staged, as text or as numbers."""
        return f"n{column}" if self.is_ordinary(column) else f"c{column}"

    def number(self, column: int) -> str:
        """Return SQL that casts the column's cells to numbers."""
        return f"n{column}" if self.is_ordinary(column) else f"try_cast(c{column} as double)"

    def select(self, columns: str, rest: str = "") -> list[tuple[Any, ...]]:
        return self.workspace.rows(
            f"select {columns} from {self.rows_for(f'{columns} {rest}')} {rest}"
        )

    def fetch(self, rest: str) -> list[tuple[Any, ...]]:
        """Return whole rows, each led by its number."""
        if self.packed:
            return [(row, *cells) for row, cells in self.select("row, cells", rest)]
        return self.select(", ".join(["row", *(f"c{n}" for n in self.columns)]), rest)

    def skim(self, rest: str) -> list[tuple[Any, ...]]:
        """Like `fetch`, but stages no text: ordinary numbers come in their shortest spelling."""
        if not self.numbers:
            return self.fetch(rest)
        cells = (_spelled(f"n{n}") if self.is_ordinary(n) else f"c{n}" for n in self.columns)
        return self.select(", ".join(["row", *cells]), rest)

    @cached_property
    def size(self) -> int:
        return int(self.select("count(*)")[0][0])

    @cached_property
    def head(self) -> list[tuple[Any, ...]]:
        """The first rows, which in most tables are all."""
        most = min(max(HEAD_CELLS // len(self.header), _MIN_HEAD_ROWS), MAX_HEAD_ROWS)
        as_written = self.holding(self.numbers.first_rows) if self.numbers else self
        return sorted(as_written.fetch(f"limit {most}"), key=lambda row: row[0])

    def draws(self, key: str) -> str:
        """Return a condition that holds for about as many rows as the `head` has, by their key."""
        return f"hash({key}) <= {_MAX_HASH * len(self.head) // self.size}::ubigint"

    def first_cells(self, column: int) -> Counter[str]:
        return self._first_cells[column]

    @cached_property
    def _first_cells(self) -> list[Counter[str]]:
        _, *columns = zip(*self.head, strict=True)
        return [Counter(filter(None, cells)) for cells in columns]

    @cached_property
    def evidence(self) -> Evidence:
        """What the first rows show about the whole table's decimal marks."""
        columns = (n for n in self.columns if not vocabulary.is_text(self.header[n]))
        return Evidence.of(cell for column in columns for cell in self.first_cells(column))

    def remembered(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """Return `make()`, which is called only once for a key."""
        if key not in self._made:
            self._made[key] = make()
        return cast(_Made, self._made[key])

    def counts(self, column: int) -> dict[str, int]:
        """How often each cell occurs, in the file's order."""
        return self._counted(column, _EVERY_CELL)

    def odd_cells(self, column: int, commas: bool = False) -> dict[str, int]:
        """Count the cells that a cast would not read, or would lose something of, as of 007.

        With `commas`, a plain number may have a decimal comma.
        """
        if self.is_ordinary(column):
            return {}
        if len(self.head) == self.size or self._is_counted(column):
            return {
                cell: count for cell, count in self.counts(column).items() if _is_odd(cell, commas)
            }
        plain = plain_sql("replace(cell, ',', '.')" if commas else "cell")
        leading_zero = "cell >= '00' and cell < '0:'"
        too_long = f"strlen(cell) > {EXACT_DIGITS} and not contains(cell, '.')"
        return self._counted(column, f"not {plain} or ({leading_zero}) or ({too_long})")

    def cells_where(self, column: int, condition: str, most: int) -> list[str]:
        """Return the first few distinct cells for which an SQL condition holds."""
        if (condition, column) not in self._counts:
            rest = f"where {condition} group by 1 order by min(row) limit {most}"
            self._counts[condition, column] = dict(self.select(f"c{column}, count(*)", rest))
        return list(self._counts[condition, column])

    def _is_counted(self, column: int) -> bool:
        return (_EVERY_CELL, column) in self._counts

    def _counted(self, column: int, condition: str) -> dict[str, int]:
        if len(self.head) == self.size:
            return self.first_cells(column)
        counts = self._counts
        if (condition, column) not in counts:
            columns = self._counted_with(column, condition)
            counts.update({(condition, at): {} for at in columns})
            place, cells = self._cells(columns)
            for at, cell, count in self.workspace.rows(
                f"""select {place}, cell, count(*) from ({cells})
                where cell is not null and ({condition}) group by all order by min(row)"""
            ):
                counts[condition, at][cell] = count
        return counts[condition, column]

    def _cells(self, columns: Sequence[int]) -> tuple[str, str]:
        """Return SQL for a cell's column, and a SELECT with `row` and `cell`."""
        if not self.packed:
            cell = f"c{columns[0]}"
            return str(columns[0]), f"select row, {cell} as cell from {self.rows_for(cell)}"
        places = f"unnest([{', '.join(map(str, columns))}])"
        cells = f"unnest(list_select(cells, [{', '.join(str(n + 1) for n in columns)}]))"
        return "col", f"select row, {places} as col, {cells} as cell from {self.staged}"

    def _counted_with(self, column: int, condition: str) -> list[int]:
        """A packed table answers for all columns of a kind at once."""
        if not self.packed:
            return [column]
        if condition != _EVERY_CELL:
            return list(self.columns)
        if len(self.first_cells(column)) > FEW_VALUES:
            return [column]
        return [at for at in self.columns if len(self.first_cells(at)) <= FEW_VALUES]

    def holding(self, staged: str, **changes: Any) -> "Table":
        """Return the table with other rows, whose cells are all text."""
        return replace(self, staged=staged, numbers=None, **changes)

    def as_text(self) -> "Table":
        """Return the table in a form that does not need its file any more."""
        return self.holding(self.rows) if self.numbers else self

    def without(self, condition: str) -> "Table":
        if not self.packed:
            return self.holding(f"(from {self.rows} where ({condition}) is not true)")
        dropped = f"select row from {self.rows_for(condition)} where {condition}"
        return self.holding(f"(from {self.staged} where row not in ({dropped}))")

    def with_cells(self, column: int, cell: str) -> "Table":
        """The table with this SQL in the place of a column."""
        if self.packed:
            changed = f"row, fit, cells[:{column}] || [{cell}] || cells[{column + 2}:] as cells"
            select = f"select {changed} from {self.rows_for(cell)}"
        else:
            select = f"select * replace ({cell} as c{column}) from {self.rows}"
        return self.holding(f"(from {self.workspace.stage(f'{select} order by row')})")

    def find(self, names: Iterable[str]) -> int | None:
        """The column with the first of these normalised names that the table has.

        `solverName` is `solver name`.
        """
        keys = {
            vocabulary.key(self.header[column]).replace(" ", ""): column
            for column in reversed(self.columns)
        }
        return next((keys[key] for name in names if (key := name.replace(" ", "")) in keys), None)

    def named(self, name: str) -> int:
        """The column that the user named."""
        found = vocabulary.position(name, self.header)
        if found is None:
            raise unknown("column", name, self.header).at(place=self.name)
        return found

    def outcome(self, word: str) -> vocabulary.Outcome | None:
        """What a word says about a run, by the user's --status or else by common use."""
        return vocabulary.outcome_of(word, self.request.statuses)

    def has_row(self, condition: str) -> bool:
        return bool(self.select("1", f"where {condition} limit 1"))

    def has_gaps(self, column: int) -> bool:
        return self.has_row(f"{self.held(column)} is null")

    def require_filled(self, column: int) -> None:
        if not self._is_counted(column) or sum(self.counts(column).values()) < self.size:
            self.refuse_where(f"c{column} is null", column, "this cell is empty")

    def refuse_where(self, condition: str, column: int | None, message: str) -> None:
        if place := self.place_where(condition, column):
            raise PerfkbError(message, place=place)

    def place_where(self, condition: str, column: int | None = None) -> str:
        """Return the place of the first row for which the condition holds, or an empty text."""
        ((row,),) = self.select("min(row)", f"where {condition}")
        return "" if row is None else self.place(row, column)

    def place_of(self, column: int, cell: str) -> str:
        return self.place_where(one_of(f"c{column}", [cell]), column)

    def place(self, row: int, column: int | None = None) -> str:
        return f"{self.name}, {self.where(row, column)}"

    def where(self, row: int, column: int | None = None) -> str:
        if self.where_in_file:
            return self.where_in_file(row, column)
        found = self.locate(row)
        where = f"line {found}" if isinstance(found, int) else found
        return where if column is None else f"{where}, column '{self.header[column]}'"

    def note(self, sentence: str) -> None:
        """Tell the user of something that was left out or retyped."""
        if (note := f"{self.name}: {sentence}") not in self.notes:
            self.notes.append(note)


def is_code(cell: str) -> bool:
    """Whether a number would lose something of the cell: a leading zero, or its last digits."""
    if re.match(r"0\d", cell):
        return True
    is_long = cell.isascii() and cell.isdigit() and len(cell) > EXACT_DIGITS
    return is_long and f"{float(cell):.0f}" != cell


def _spelled(number: str) -> str:
    return f"regexp_replace({number}::text, '[.]0$', '')"


def _is_odd(cell: str, commas: bool) -> bool:
    return plain_value(cell.replace(",", ".") if commas else cell) is None or is_code(cell)
