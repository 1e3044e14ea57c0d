"""An answer's columns as people read them: with units, one notation each, and the best in bold."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any

from perfkb.answers.cells import (
    Notation,
    TextColumn,
    number_format,
    numbers_in,
    printable,
    setting_text,
    text_column,
)
from perfkb.answers.column_types import Beside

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

    heads, body = answer.heads, len(answer.body)
    # One figure has the same notation for all algorithms.
    figures = {name: heads[name].figure if name in heads else name for name in values}
    alike = {name: (name in heads, figure) for name, figure in figures.items()}
    numbers: dict[Hashable, list[Any]] = {}
    for name, cells in values.items():
        numbers.setdefault(alike[name], []).extend(numbers_in(cells[:body] if heads else cells))
    digits = answer.presentation.digits
    notations = {key: number_format(own, digits, bool(heads)) for key, own in numbers.items()}

    columns: dict[tuple[str | None, str], TextColumn] = {}
    for name, cells in values.items():
        if heads and name not in heads:
            cells = ["(none)" if cell is None else cell for cell in cells[:body]] + cells[body:]
        kind, notation = answer.type_of(name), notations[alike[name]]
        owner = heads[name].algorithm if name in heads else None
        if kind.beside and (host := columns.get((owner, kind.beside.figure))):
            centre = notations[name in heads, kind.beside.figure]
            spelled = _of_spread(centre, notation, digits)
            added = text_column(name, cells, spelled).cells
            columns[owner, kind.beside.figure] = _joined(host, figures[name], added, kind.beside)
            continue
        title = figures[name] or name
        if name in timed and numbers[alike[name]]:
            title += f" ({unit})"
        column = text_column(title, cells, setting_text if kind.setting else notation, most)
        if heads and not notation.decimals:  # the mean of whole numbers is seldom whole
            column.cells[body:] = (
                text_column(title, [cell], number_format(numbers_in([cell]), digits, True)).cells[0]
                for cell in cells[body:]
            )
        under = printable(owner) if owner and figures[name] else ""
        columns[owner, figures[name]] = column._replace(bold=answer.best_in(name), under=under)
    if len({figure for owner, figure in columns if owner}) == 1:
        suffix = f" ({unit})" if timed else ""
        return [
            column._replace(name=column.under + suffix, under="") if column.under else column
            for column in columns.values()
        ]
    return list(columns.values())


def _of_spread(centre: Notation, own: Notation, digits: int | None) -> Notation:
    """A spread needs no finer digits than its centre has."""
    if centre.has_exponents:
        return Notation(1 if digits is None else digits, has_exponents=True)
    return Notation(centre.decimals or min(own.decimals, 1), least_fixed=centre.least_fixed)


def _joined(host: TextColumn, name: str, added: list[str], beside: Beside) -> TextColumn:
    def joined(first: str, second: str) -> str:
        return f"{first} {beside.template.format(second)}" if first and second else first or second

    is_mark = beside.template == "{}"
    title = host.name if is_mark else joined(host.name, name)
    return host._replace(name=title, cells=list(map(joined, host.cells, added)))


def _time_unit(timed: Mapping[str, list[Any]]) -> str:
    """One for all columns, so that they can be compared. Words may hold seconds, and keep them."""
    if any(isinstance(cell, str) for cells in timed.values() for cell in cells):
        return "s"
    largest = [max(map(abs, numbers_in(cells)), default=0) for cells in timed.values()]
    typical = sorted(filter(None, largest)) or [1]
    median = typical[(len(typical) - 1) // 2]
    suited = (unit for unit, factor in _TIME_UNITS.items() if median * factor >= _LEAST_SHOWN)
    return next(suited, "ns")
