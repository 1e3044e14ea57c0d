"""A table of text cells in the workspace, with the means to type its columns and to name a cell's place."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.sql import one_of
from perfkb.readers.vocabulary import BLANKS, normal
from perfkb.store.workspace import Workspace


class Table:
    """`rows` is a subquery with the column `row`, and c0, c1, ... for the `header`; an empty cell is null.

    `titles` are the texts above the header. `line_of` gives the line in the file of a `row`.
    """

    def __init__(
        self,
        name: str,
        header: list[str],
        rows: str,
        workspace: Workspace,
        line_of: Callable[[int], int],
        titles: Sequence[str] = (),
    ) -> None:
        self.name, self.header, self.rows, self.workspace = name, header, rows, workspace
        self.line_of, self.titles = line_of, titles
        self.words = cache(self._words)

    def find(self, names: Iterable[str]) -> int | None:
        """The column with the first of these normalised names that the table has."""
        header = [normal(name) for name in self.header]
        return next((header.index(name) for name in names if name in header), None)

    def named(self, name: str) -> int:
        """The column that the user named."""
        for spellings in (self.header, [column.removeprefix("<$").removeprefix(">$") for column in self.header]):
            if name in spellings:
                return spellings.index(name)
        found = self.find([normal(name)])
        if found is None:
            raise unknown("column", name, self.header).at(place=self.name)
        return found

    def select(self, columns: str, rest: str = "") -> list[tuple[Any, ...]]:
        return self.workspace.rows(f"select {columns} from {self.rows} {rest}")

    def number(self, column: int) -> str:
        """SQL for the column's cells as numbers; null for a cell that is none."""
        return f"if(isfinite(try_cast(c{column} as double)), try_cast(c{column} as double), null)"

    def _words(self, column: int) -> list[str]:
        """The distinct cells that are neither numbers nor stand for a blank, in the file's order."""
        rest = f"where c{column} is not null and {self.number(column)} is null group by 1 order by min(row)"
        return [cell for (cell,) in self.select(f"c{column}", rest) if cell.lower() not in BLANKS]

    def is_numeric(self, column: int) -> bool:
        return not self.words(column)

    def require_numbers(self, column: int) -> None:
        for word in self.words(column):
            raise self.error_at(column, word, f"'{word}' is not a number")

    def require_filled(self, column: int) -> None:
        self.refuse_where(f"c{column} is null", column, "this cell is empty")

    def refuse_where(self, condition: str, column: int | None, message: str, hint: str = "") -> None:
        for (row,) in self.select("min(row)", f"where {condition} having count(*) > 0"):
            raise PerfkbError(message, place=self.place(row, column), hint=hint)

    def error_at(self, column: int, cell: str, message: str, hint: str = "") -> PerfkbError:
        """An error about the first cell of the column with this text."""
        ((row,),) = self.select("min(row)", f"where {one_of(f'c{column}', [cell])}")
        return PerfkbError(message, place=self.place(row, column), hint=hint)

    def place(self, row: int, column: int | None = None) -> str:
        return f"{self.name}, line {self.line_of(row)}" + (
            "" if column is None else f", column '{self.header[column]}'"
        )

    def without(self, condition: str) -> "Table":
        rows = f"(from {self.rows} where ({condition}) is not true)"
        return Table(self.name, self.header, rows, self.workspace, self.line_of, self.titles)
