"""Fits a table's columns into a width. All widths are estimates, in points."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from perfkb.answers.cells import TextColumn
from perfkb.answers.latex_text import bold, escaped, number

ARTICLE_WIDTH = 345
_NARROWEST = 90
"""Narrower columns of text are not wrapped."""
_DIGIT = 5
_LETTER = 5.2
_CAPITAL = 7.5
_NARROW_SIGN = 3.2
_BOLD_SCALE = 1.15
_ROTATED = 10
_GAP = 12
_SMALL_GAP = 6
_SMALL_SCALE = 0.85
_WRAPPED_LINE = 40
"""About how many characters a line of a wrapped cell holds."""
_LONG_WORD = 0.85
"""A word beyond this share of its column may not fit."""
_WORD_PIECE = re.compile(r"(?:[^\W_]{1,11}|.)[\W_]{0,2}", re.S)


class Fitted(NamedTuple):
    """One tabular: its column types, the lines of its head, and each column's cells."""

    layout: str
    head: list[str]
    cells: list[list[str]]
    is_small: bool
    is_rotated: bool

    def rows(self, footer: int) -> list[str]:
        """A rule sets the last `footer` rows apart."""
        # In a wrapped cell, \raggedright takes over \\.
        end = r" \tabularnewline" if "p{" in self.layout else r" \\"
        rows = [" & ".join(row) + end for row in zip(*self.cells, strict=True)]
        if 0 < footer < len(rows):
            rows[-footer] = f"\\midrule\n{rows[-footer]}"
        return rows


class _Type(NamedTuple):
    is_small: bool
    is_rotated: bool

    def width(self, column: TextColumn) -> float:
        cells = column.cells
        if column.numeric:
            # An exponent is set as a power of ten, which is wider, as is a minus.
            cells = [cell if " " in cell else cell.replace("e", " + 1") for cell in cells]
            cells = [re.sub(r"[-±\u2212]", "+", cell) for cell in cells]
        widths = [
            _points(cell) * (_BOLD_SCALE if at in column.bold else 1)
            for at, cell in enumerate(cells)
        ]
        widths.append(_ROTATED if self.is_rotated and column.numeric else _points(column.name))
        return self.scaled(max(widths))

    def scaled(self, points: float) -> float:
        return points * _SMALL_SCALE + _SMALL_GAP if self.is_small else points + _GAP

    def least(self, columns: Sequence[TextColumn]) -> float:
        """The width of them all, with long texts wrapped."""
        total = 0.0
        for under, together in _under_one_head(columns):
            widths = [self.width(each) for each in together]
            wrapped = [
                width if each.numeric else min(width, _NARROWEST)
                for each, width in zip(together, widths, strict=True)
            ]
            total += max(sum(wrapped), self.scaled(_points(under)))
        return total


def fitted(columns: list[TextColumn], keys: int, room: float, small: bool) -> list[Fitted]:
    """Until it fits: texts wrap, the type shrinks, names turn, and the columns come in blocks.

    Each block repeats the first columns, the `keys`. A single row lies on its side instead.
    """
    usual = _Type(small, is_rotated=False)
    if len(columns[0].cells) == 1 and len(columns) > 2 and sum(map(usual.width, columns)) > room:
        return [_block(_on_its_side(columns), usual, room)._replace(head=[r"\toprule"])]
    kinds = [usual, _Type(is_small=True, is_rotated=False)]
    if not any(column.under for column in columns):
        kinds.append(_Type(is_small=True, is_rotated=True))
    narrowest = min(kinds[1:], key=lambda kind: kind.least(columns))
    kind = next((kind for kind in kinds if kind.least(columns) <= room), narrowest)
    blocks = [columns[:keys]]
    for _, together in _under_one_head(columns[keys:]):
        if len(blocks[-1]) > keys and kind.least([*blocks[-1], *together]) > room:
            blocks.append(columns[:keys])
        blocks[-1] += together
    return [_block(block, kind, room) for block in blocks]


def lines_of(columns: Sequence[TextColumn]) -> int:
    rows = zip(*(column.cells for column in columns), strict=True)
    return sum(1 + max(map(len, row)) // _WRAPPED_LINE for row in rows)


def _under_one_head(columns: Sequence[TextColumn]) -> list[tuple[str, list[TextColumn]]]:
    """A column that stands under none is by itself."""
    groups: list[tuple[str, list[TextColumn]]] = []
    for column in columns:
        if not (column.under and groups and groups[-1][0] == column.under):
            groups.append((column.under, []))
        groups[-1][1].append(column)
    return groups


def _on_its_side(columns: list[TextColumn]) -> list[TextColumn]:
    names = [column.title for column in columns]
    values = [column.cells[0] for column in columns]
    all_numeric = all(column.numeric for column in columns)
    best = frozenset(at for at, column in enumerate(columns) if column.bold)
    return [TextColumn("", False, names), TextColumn("", all_numeric, values, best)]


def _points(text: str) -> float:
    return sum(map(_points_of_character, text))


def _points_of_character(character: str) -> float:
    if character.isdigit():
        return _DIGIT
    if character in " .,il":
        return _NARROW_SIGN
    return _CAPITAL if character.isupper() or character in "+=<mw" else _LETTER


def _block(columns: list[TextColumn], kind: _Type, room: float) -> Fitted:
    widths = [kind.width(column) for column in columns]
    overflow = max(sum(widths), kind.least(columns)) > room
    wraps = [
        overflow and not column.numeric and width > _NARROWEST
        for column, width in zip(columns, widths, strict=True)
    ]
    fixed = kind.least([each for each, wrapped in zip(columns, wraps, strict=True) if not wrapped])
    each_room = max((room - fixed) / max(sum(wraps), 1) - kind.scaled(0), _NARROWEST / 2)
    layout = ""
    cells = []
    for column, wrapped in zip(columns, wraps, strict=True):
        if wrapped:
            # The share is rounded down.
            layout += rf"p{{{each_room / room - 0.005:.2f}\linewidth}}"
            sources = [_breakable(cell, each_room) for cell in column.cells]
        else:
            layout += "r" if column.numeric else "l"
            sources = list(map(number if column.numeric else escaped, column.cells))
        cells.append([bold(each) if at in column.bold else each for at, each in enumerate(sources)])
    return Fitted(layout, _head(columns, kind), cells, *kind)


def _head(columns: list[TextColumn], kind: _Type) -> list[str]:
    names = [escaped(column.name) for column in columns]
    if kind.is_rotated:
        names = [
            rf"\rotatebox{{90}}{{{name}}}" if column.numeric else name
            for name, column in zip(names, columns, strict=True)
        ]
    uppers, rules, first = [], [], 1
    for under, together in _under_one_head(columns):
        last = first + len(together) - 1
        uppers.append(under and rf"\multicolumn{{{len(together)}}}{{c}}{{{escaped(under)}}}")
        if under:
            rules.append(rf"\cmidrule(l){{{first}-{last}}}")
        first = last + 1
    above = [" & ".join(uppers) + r" \\", " ".join(rules)] if rules else []
    return [r"\toprule", *above, " & ".join(names) + r" \\", r"\midrule"]


def _breakable(cell: str, room: float) -> str:
    """A word that may not fit on a line can break after a sign, or after every few letters."""
    words = []
    for word in unicodedata.normalize("NFC", cell).split(" "):
        pieces = _WORD_PIECE.findall(word) if _points(word) > room * _LONG_WORD else [word]
        words.append(r"\allowbreak{}".join(map(escaped, pieces)))
    return r"\raggedright " + " ".join(words)
