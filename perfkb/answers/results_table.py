"""The answer of `table`, which knows its best cells and its last rows of totals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from perfkb.answers.answer import Answer, Row
from perfkb.basis import changed


class Line(NamedTuple):
    """The columns of one row's `best` cells, and its algorithm's `rank`, if it has one."""

    best: frozenset[str] = frozenset()
    rank: int | None = None


@dataclass(frozen=True, repr=False)
class ResultsTable(Answer):
    """There is one of the `lines` for each row. The last `footer` rows sum the others up."""

    lines: Sequence[Line] = ()
    footer: int = 0

    @property
    def body(self) -> list[Row]:
        return self.rows[: len(self.rows) - self.footer]

    def best_in(self, column: str) -> frozenset[int]:
        return frozenset(at for at, line in enumerate(self.lines) if column in line.best)

    def picked(self, positions: Sequence[int]) -> Self:
        kept = [*positions, *range(len(self.body), len(self.rows))]
        return changed(super().picked(kept), lines=[self.lines[at] for at in kept])

    def sort_key(self, at: int) -> Sequence[Any]:
        return super().sort_key(at) if self.sorted_by else [self.lines[at].rank]

    def sorted_anew(self, columns: Sequence[str]) -> Self:
        lines = [Line(line.best) for line in self.lines]
        return changed(super().sorted_anew(columns), lines=lines)

    def renamed(self, names: Mapping[str, str]) -> Self:
        lines = [
            line._replace(best=frozenset(names.get(column, column) for column in line.best))
            for line in self.lines
        ]
        return changed(super().renamed(names), lines=lines)
