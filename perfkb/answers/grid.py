"""What the answer of `table` knows beyond its rows: which cells are best, and how it is headed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Head(NamedTuple):
    """Of a column that belongs to one algorithm. `figure` is empty if there is only one."""

    algorithm: str
    figure: str

    @property
    def column(self) -> str:
        return f"{self.algorithm} {self.figure}" if self.figure else self.algorithm


class Line(NamedTuple):
    """Of one row: the positions of its `best` cells, and its algorithm's `rank`, if it has one."""

    best: frozenset[int] = frozenset()
    rank: int | None = None


class Grid(NamedTuple):
    """There is one of the `lines` for each row. The last `footer` rows sum the others up.

    `heads` are by the columns' positions.
    """

    lines: Sequence[Line]
    footer: int
    heads: Mapping[int, Head]

    def with_columns_at(self, places: Mapping[int, int]) -> "Grid":
        """After some columns have moved to these places, and the others are gone."""
        lines = [
            line._replace(best=frozenset(places[at] for at in line.best if at in places))
            for line in self.lines
        ]
        heads = {places[at]: head for at, head in self.heads.items() if at in places}
        return Grid(lines, self.footer, heads)
