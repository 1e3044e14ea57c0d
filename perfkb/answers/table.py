"""An answer as people read it. Terminals, Markdown, LaTeX and HTML all show this one table."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from perfkb.answers.cells import (
    TIME_UNITS,
    Notation,
    cell_text,
    cell_texts,
    number_format,
    numbers_in,
    printable,
    setting_text,
)
from perfkb.answers.column_types import Head

if TYPE_CHECKING:
    from perfkb.answers.answer import Answer

T = TypeVar("T")

LISTED = 12
"""How many items of a list a table on a screen shows."""
_LEAST_SHOWN = 0.1
"""A smaller unit is taken while a typical column's largest time would be below this."""
_MAX_KEYS = 3


class Column(NamedTuple):
    """The `cells` spell the `values`, and those at the places in `bold` are the best.

    Neighbouring columns may stand `under` the name of the `algorithm` that they belong to.
    """

    name: str
    numeric: bool
    cells: list[str]
    bold: frozenset[int] = frozenset()
    values: Sequence[Any] = ()
    algorithm: str = ""
    under: str = ""

    @property
    def title(self) -> str:
        return f"{self.under} {self.name}" if self.under else self.name

    def marked_up(self, escape: Callable[[str], str], bold: Callable[[str], str]) -> list[str]:
        cells = enumerate(map(escape, self.cells))
        return [bold(cell) if at in self.bold else cell for at, cell in cells]


def columns_of(answer: "Answer", most: int | None = None) -> list[Column]:
    """Give each figure a unit and one notation. A list shows at `most` so many items."""
    values, heads, body = answer.shown_cells(), answer.heads, len(answer.body)
    digits = answer.presentation.digits
    timed = [name for name in values if answer.type_of(name).unit == "s"]
    unit = _time_unit([values[name] for name in timed])
    if unit != "s":
        values |= {
            name: [time and time * TIME_UNITS[unit] for time in values[name]] for name in timed
        }

    # One figure has the same notation for all algorithms.
    places = {name: heads.get(name, Head("", name)) for name in values}
    numbers = defaultdict[tuple[bool, str], list[Any]](list)
    for name, cells in values.items():
        numbers[name in heads, places[name].figure] += numbers_in(cells[:body] if heads else cells)
    notations = {key: number_format(own, digits, bool(heads)) for key, own in numbers.items()}

    columns: dict[Head, Column] = {}
    for name, cells in values.items():
        kind, (algorithm, figure) = answer.type_of(name), places[name]
        notation = notations[name in heads, figure]
        if kind.beside and (host := Head(algorithm, kind.beside.figure)) in columns:
            spread = _of_spread(notations[name in heads, host.figure], notation, digits)
            added = cell_texts(cells, spread, most)
            columns[host] = _joined(columns[host], figure, added, kind.beside.template)
            continue
        if heads and not algorithm:
            cells = ["(none)" if cell is None else cell for cell in cells[:body]] + cells[body:]
        texts = cell_texts(cells, setting_text if kind.setting else notation, most)
        if heads and not notation.decimals:  # the mean of whole numbers is seldom whole
            texts[body:] = (_total_text(cell, digits) for cell in cells[body:])
        title = printable(figure or name)
        if name in timed and numbers[name in heads, figure]:
            title += f" ({unit})"
        under = printable(algorithm) if figure else ""
        columns[places[name]] = Column(
            title, bool(numbers_in(cells)), texts, answer.best_in(name), cells, algorithm, under
        )
    if len({figure for algorithm, figure in columns if algorithm}) > 1:
        return list(columns.values())
    suffix = f" ({unit})" if timed else ""
    return [
        column._replace(name=column.under + suffix, under="") if column.under else column
        for column in columns.values()
    ]


def _time_unit(columns: Sequence[list[Any]]) -> str:
    """One for all columns, so that they can be compared. Words may hold seconds, and keep them."""
    if any(isinstance(cell, str) for cells in columns for cell in cells):
        return "s"
    largest = [max(map(abs, numbers_in(cells)), default=0) for cells in columns]
    typical = sorted(filter(None, largest)) or [1]
    median = typical[(len(typical) - 1) // 2]
    suited = (unit for unit, factor in TIME_UNITS.items() if median * factor >= _LEAST_SHOWN)
    return next(suited, "ns")


def _of_spread(centre: Notation, own: Notation, digits: int | None) -> Notation:
    """A spread needs no finer digits than its centre has."""
    if centre.has_exponents:
        return Notation(1 if digits is None else digits, has_exponents=True)
    return Notation(centre.decimals or min(own.decimals, 1), least_fixed=centre.least_fixed)


def _joined(host: Column, name: str, added: list[str], template: str) -> Column:
    def joined(first: str, second: str) -> str:
        return f"{first} {template.format(second)}" if first and second else first or second

    is_mark = template == "{}"
    title = host.name if is_mark else joined(host.name, name)
    return host._replace(name=title, cells=list(map(joined, host.cells, added)))


def _total_text(cell: Any, digits: int | None) -> str:
    numbers = numbers_in([cell])
    return number_format(numbers, digits, by_group=True)(cell) if numbers else cell_text(cell)


def key_count(columns: Sequence[Column]) -> int:
    """Return how many of the first columns say whose row it is."""
    if any(column.algorithm for column in columns):
        # The last of the others counts the instances.
        return max(sum(not column.algorithm for column in columns) - 1, 1)
    return next((at for at, column in enumerate(columns[:_MAX_KEYS], 1) if not column.numeric), 1)


def in_blocks(
    keys: list[T], parts: Iterable[list[T]], fits: Callable[[list[T]], bool]
) -> list[list[T]]:
    """Spread the `parts` of a wide table over blocks that fit, each after the `keys`."""
    blocks = [keys]
    for part in parts:
        if len(blocks[-1]) > len(keys) and not fits(blocks[-1] + part):
            blocks.append(keys)
        blocks[-1] = blocks[-1] + part
    return blocks
