"""An answer's columns as people read them: with units, one notation each, and the best in bold."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from perfkb.answers.cells import (
    TextColumn,
    number_format,
    numbers_in,
    printable,
    setting_text,
    text_column,
)
from perfkb.answers.grid import Grid, Head
from perfkb.answers.presentation import Presentation
from perfkb.answers.sentences import Sentences

_TIME_UNITS = {"s": 1.0, "ms": 1e3, "µs": 1e6, "ns": 1e9}
_LEAST_SHOWN = 0.1
"""A smaller unit is taken while a typical column's largest time would be below this."""


class Shown(Protocol):
    """What is shown of an answer."""

    @property
    def columns(self) -> Sequence[str]: ...
    @property
    def rows(self) -> list[dict[str, Any]]: ...
    @property
    def exact(self) -> bool: ...
    @property
    def caption(self) -> str: ...
    @property
    def seconds(self) -> frozenset[str]: ...
    @property
    def grid(self) -> Grid | None: ...
    @property
    def presentation(self) -> Presentation: ...
    @property
    def sentences(self) -> Sentences | None: ...


def text_columns(answer: Shown, most: int | None = None) -> list[TextColumn]:
    """A list shows at `most` so many items."""
    values = {name: [row[name] for row in answer.rows] for name in answer.columns}
    if answer.sentences:
        values = answer.sentences.columns(values)
    timed = {name: cells for name, cells in values.items() if name in answer.seconds}
    unit = _time_unit(timed)
    if unit != "s":
        for name, cells in timed.items():
            values[name] = [cell and cell * _TIME_UNITS[unit] for cell in cells]

    heads = answer.grid.heads if answer.grid else {}
    lines = answer.grid.lines if answer.grid else ()
    # One figure has the same notation for all algorithms.
    alike = [heads[at].figure if at in heads else at for at in range(len(values))]
    numbers: dict[str | int, list[Any]] = {}
    for key, cells in zip(alike, values.values(), strict=True):
        numbers.setdefault(key, []).extend(numbers_in(cells))
    digits = answer.presentation.digits
    formats = {
        key: setting_text if answer.exact else number_format(each, digits)
        for key, each in numbers.items()
    }

    columns = []
    for at, (name, cells) in enumerate(values.items()):
        if heads and at < min(heads):
            cells = ["(none)" if cell is None else cell for cell in cells[:-1]] + cells[-1:]
        head = heads.get(at, Head("", ""))
        title = head.figure or name
        if name in timed and numbers[alike[at]]:
            title += f" ({unit})"
        column = text_column(title, cells, formats[alike[at]], most)
        bold = frozenset(row for row, line in enumerate(lines) if at in line.best)
        under = printable(head.algorithm) if head.figure else ""
        columns.append(column._replace(bold=bold, under=under))
    return columns


def _time_unit(timed: Mapping[str, list[Any]]) -> str:
    """One for all columns, so that they can be compared. Words may hold seconds, and keep them."""
    if any(isinstance(cell, str) for cells in timed.values() for cell in cells):
        return "s"
    largest = [max(map(abs, numbers_in(cells)), default=0) for cells in timed.values()]
    typical = sorted(filter(None, largest)) or [1]
    median = typical[(len(typical) - 1) // 2]
    suited = (unit for unit, factor in _TIME_UNITS.items() if median * factor >= _LEAST_SHOWN)
    return next(suited, "ns")
