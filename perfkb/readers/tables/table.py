"""A table of text cells in the workspace, with the means to type its columns and to name a cell's place."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.sql import one_of
from perfkb.readers import vocabulary
from perfkb.readers.request import Request
from perfkb.readers.tables.notation import number_sql
from perfkb.readers.tables.survey import Survey
from perfkb.readers.vocabulary import Outcome
from perfkb.store.workspace import Workspace


@dataclass(frozen=True)
class Table:
    """`staged` is a subquery with the column `row`, and c0, c1, ... for the `header`; an empty cell is null.

    DuckDB is slow with thousands of columns, so a `packed` table has one list, `cells`, in their place. `rows` is
    the same for both. `locate` gives a row's line, or words for its place. `titles` are the texts above the header.
    `delimiter` is None where the cells had types. `short` is the first row that ends early. `roles` are those that
    the user gave to columns. `saved_as` has the file's own name for a column that got another.
    """

    name: str
    header: list[str]
    staged: str
    workspace: Workspace
    locate: Callable[[int], int | str]
    titles: Sequence[str] = ()
    packed: bool = False
    delimiter: str | None = None
    short: int | None = None
    request: Request = field(default_factory=Request)
    roles: Mapping[int, str] = field(default_factory=dict)
    saved_as: Mapping[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def survey(self) -> Survey:
        return Survey(self)

    @cached_property
    def columns(self) -> list[int]:
        """Those that are not ignored."""
        return [column for column in range(len(self.header)) if self.roles.get(column) != "ignore"]

    @cached_property
    def _by_key(self) -> dict[str, int]:
        unclaimed = [column for column in self.columns if self.roles.get(column) not in vocabulary.CLAIMS]
        return {vocabulary.key(self.header[column]).replace(" ", ""): column for column in reversed(unclaimed)}

    @cached_property
    def _numbers(self) -> dict[tuple[int, bool], str]:
        return {}

    @cached_property
    def _counts(self) -> dict[int, dict[str, int]]:
        return {}

    @property
    def rows(self) -> str:
        return self.rows_for(" ".join(f"c{column}" for column in range(len(self.header))))

    def rows_for(self, sql: str) -> str:
        """The rows, with at least the columns that this SQL names."""
        if not self.packed:
            return self.staged
        named = sorted(set(map(int, re.findall(r"\bc(\d{1,9})\b", sql))))
        return f"(select row {''.join(f', cells[{n + 1}] as c{n}' for n in named)} from {self.staged})"

    def cells(self, columns: Sequence[int]) -> str:
        """A subquery with the columns row, col and cell."""
        if len(columns) <= 1 or not self.packed:
            selects = [f"select row, {n} as col, c{n} as cell from {self.rows_for(f'c{n}')}" for n in columns]
            return f"({' union all '.join(selects) or 'select 0 as row, 0 as col, null::text as cell where false'})"
        every = f"(select row, unnest(range({len(self.header)}))::int as col, unnest(cells) as cell from {self.staged})"
        others = ", ".join(map(str, sorted(set(range(len(self.header))) - set(columns))))
        return f"(from {every} where col not in (select unnest([{others}])))" if others else every

    def staged_cells(self, columns: Sequence[int]) -> str:
        """The same as a table, for joins: DuckDB would join a packed table first, and copy a whole row per cell."""
        return self.workspace.stage(f"from {self.cells(columns)}")

    def select(self, columns: str, rest: str = "") -> list[tuple[Any, ...]]:
        return self.workspace.rows(f"select {columns} from {self.rows_for(f'{columns} {rest}')} {rest}")

    def counts(self, column: int) -> dict[str, int]:
        """How often each cell occurs, in no order."""
        if column not in self._counts:
            self._counts[column] = dict(self.select(f"c{column}, count(*)", f"where c{column} is not null group by 1"))
        return self._counts[column]

    def without(self, condition: str) -> "Table":
        dropped = f"select row from {self.rows_for(condition)} where {condition}"
        kept = f"row not in ({dropped})" if self.packed else f"({condition}) is not true"
        return replace(self, staged=f"(from {self.staged} where {kept})")

    def firsts(self, columns: Sequence[int]) -> "Table":
        """At least the first row for each combination of these columns' cells."""
        if self.packed:
            return self
        cells = ", ".join(f"c{column}" for column in columns)
        firsts = f"from {self.staged} where row in (select min(row) from {self.staged} group by {cells})"
        return replace(self, staged=f"(from {self.workspace.stage(firsts)})")

    def renamed(self, header: list[str]) -> "Table":
        saved_as = {new: self.saved_as.get(old, old) for new, old in zip(header, self.header, strict=True)}
        return replace(self, header=header, saved_as=saved_as)

    def ignoring(self, columns: Iterable[int]) -> "Table":
        ignored = dict.fromkeys(columns, "ignore")
        table = replace(self, roles={**self.roles, **ignored})
        table.__dict__["survey"] = self.survey  # the cells are the same
        return table

    def find(self, names: Iterable[str]) -> int | None:
        """The column with the first of these normalised names that the table has. `solverName` is `solver name`."""
        keys = (name.replace(" ", "") for name in names)
        return next((self._by_key[key] for key in keys if key in self._by_key), None)

    def named(self, name: str) -> int:
        """The column that the user named."""
        found = vocabulary.position(name, self.header)
        if found is None:
            raise unknown("column", name, self.header).at(place=self.name)
        return found

    def having(self, role: str) -> list[int]:
        return sorted(column for column, stated in self.roles.items() if stated == role)

    def number(self, column: int, convert: bool = True) -> str:
        """SQL for the cells as numbers; null for one that is none. `convert` turns units into seconds and bytes."""
        if (column, convert) not in self._numbers:
            number = number_sql(self, column, convert)
            if convert and (marks := [word for word in self.request.statuses if re.fullmatch(r"-[\d.]+", word)]):
                number = f"if(try_cast(c{column} as double) in ({', '.join(marks)}), null, {number})"
            self._numbers[column, convert] = number
        return self._numbers[column, convert]

    def words(self, column: int) -> list[str]:
        """The distinct cells that are neither numbers nor stand for a blank, in the file's order."""
        stated = self.request.statuses
        if self.is_numeric(column) and not stated:
            return []
        rest = f"where c{column} is not null and {self.number(column)} is null group by 1 order by min(row)"
        cells = (cell for (cell,) in self.select(f"c{column}", rest))
        return [cell for cell in cells if cell in stated or cell.lower() not in vocabulary.BLANKS]

    def outcome(self, word: str) -> Outcome | None:
        """What a word says about a run, by the user's --status or else by common use."""
        return vocabulary.outcome_of(word, self.request.statuses)

    def is_numeric(self, column: int) -> bool:
        return not self.survey.contents(column).words

    def require_numbers(self, column: int) -> None:
        for kind in self.survey.contents(column).words:
            raise PerfkbError(f"'{kind.example}' is not a number", place=self.place(kind.row, column))

    def require_filled(self, column: int) -> None:
        self.refuse_where(f"c{column} is null", column, "this cell is empty")

    def require_whole_rows(self) -> None:
        """A cell that was lost in the middle of a row would shift the rest into the wrong columns."""
        if self.short is not None and self.select("1", f"where row = {self.short}"):
            message = f"this row has fewer than the header's {len(self.header)} cells"
            raise PerfkbError(message, place=self.place(self.short), hint="Write a separator for each empty cell.")

    def refuse_where(self, condition: str, column: int | None, message: str, hint: str = "") -> None:
        for (row,) in self.select("min(row)", f"where {condition} having count(*) > 0"):
            raise PerfkbError(message, place=self.place(row, column), hint=hint)

    def error_at(self, column: int, cell: str, message: str, hint: str = "") -> PerfkbError:
        """An error about the first cell of the column with this text."""
        ((row,),) = self.select("min(row)", f"where {one_of(f'c{column}', [cell])}")
        return PerfkbError(message, place=self.place(row, column), hint=hint)

    def place(self, row: int, column: int | None = None) -> str:
        return f"{self.name}, {self.where(row, column)}"

    def where(self, row: int, column: int | None = None) -> str:
        found = self.locate(row)
        where = f"line {found}" if isinstance(found, int) else found
        if column is None or ", column '" in where:
            return where
        return f"{where}, column '{self.saved_as.get(self.header[column], self.header[column])}'"

    def note(self, sentence: str) -> None:
        """Tells the user of something that was left out or retyped."""
        if (note := f"{self.name}: {sentence}") not in self.notes:
            self.notes.append(note)
