"""An answer's columns as people read them: with units, one notation each, and the best in bold."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

from perfkb.answers.cells import (
    TextColumn,
    number_format,
    numbers_in,
    printable,
    setting_text,
    text_column,
)
from perfkb.answers.column_types import Head

if TYPE_CHECKING:
    from perfkb.answers.answer import Answer

_TIME_UNITS = {"s": 1.0, "ms": 1e3, "µs": 1e6, "ns": 1e9}
_LEAST_SHOWN = 0.1
"""A smaller unit is taken while a typical column's largest time would be below this."""


def text_columns(answer: "Answer", most: int | None = None) -> list[TextColumn]:
    """A list shows at `most` so many items."""
    values = answer.shown_cells()
    timed = {name: cells for name, cells in values.items() if answer.type_of(name).unit == "s"}
    unit = _time_unit(timed)
    if unit != "s":
        for name, cells in timed.items():
            values[name] = [cell and cell * _TIME_UNITS[unit] for cell in cells]

    heads = answer.heads
    # One figure has the same notation for all algorithms.
    alike = {name: (heads[name].figure,) if name in heads else name for name in values}
    numbers: dict[Hashable, list[Any]] = {}
    for name, cells in values.items():
        numbers.setdefault(alike[name], []).extend(numbers_in(cells))
    formats = {key: number_format(own, answer.presentation.digits) for key, own in numbers.items()}

    columns = []
    for name, cells in values.items():
        if heads and name not in heads:
            cells = ["(none)" if cell is None else cell for cell in cells[:-1]] + cells[-1:]
        head = heads.get(name, Head("", ""))
        title = head.figure or name
        if name in timed and numbers[alike[name]]:
            title += f" ({unit})"
        spelled = setting_text if answer.type_of(name).setting else formats[alike[name]]
        under = printable(head.algorithm) if head.figure else ""
        column = text_column(title, cells, spelled, most)
        columns.append(column._replace(bold=answer.best_in(name), under=under))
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
