"""Answers as LaTeX: booktabs tables that fit a width, and models as formulas.

All widths are estimates, in points.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from perfkb.answers import latex_text
from perfkb.answers.cells import cell_text, printable
from perfkb.answers.latex_text import bold, escaped, in_one_line, number, settable
from perfkb.answers.presentation import COLUMN_WIDTH, PAGE_WIDTH
from perfkb.answers.table import Column, columns_of, in_blocks, key_count

if TYPE_CHECKING:
    from perfkb.answers.answer import Answer

_ARTICLE_WIDTH = 345
_PAGE_LINES = 40
"""More lines than this do not fit on a page of an article."""
_COLUMN_LINES = 45
_SMALL_COLUMN_LINES = 56
"""What fits into a column of a two-column paper, in the usual type and in small type."""
_WRAPPED_LINE = 40
"""About how many characters a line of a wrapped cell holds."""
_NARROWEST = 90
"""Narrower columns of text are not wrapped."""
_DIGIT, _LETTER, _CAPITAL, _NARROW_SIGN, _ROTATED_NAME = 5, 5.2, 7.5, 3.2, 10
_BOLD_SCALE = 1.15
_LONG_WORD = 0.85
"""A word beyond this share of its column may not fit."""
_WORD_PIECE = re.compile(r"(?:[^\W_]{1,11}|.)[\W_]{0,2}", re.S)


class _Type(NamedTuple):
    """How a table is set: the `commands` for its size, and the `gap` between its columns."""

    commands: tuple[str, ...]
    scale: float
    gap: float
    is_rotated: bool = False

    def width(self, column: Column) -> float:
        cells = column.cells
        if column.numeric:
            # An exponent is set as a power of ten, which is wider, as is a minus.
            cells = [cell if " " in cell else cell.replace("e", " + 1") for cell in cells]
            cells = [re.sub(r"[-±\u2212]", "+", cell) for cell in cells]
        widths = [
            _points(cell) * (_BOLD_SCALE if at in column.bold else 1)
            for at, cell in enumerate(cells)
        ]
        name = _ROTATED_NAME if self.is_rotated and column.numeric else _points(column.name)
        return max([name, *widths]) * self.scale + self.gap

    def least(self, columns: Sequence[Column]) -> float:
        """Return the width of all the columns, with long texts wrapped."""
        total = 0.0
        for part in _under_one_head(columns):
            widths = [min(self.width(own), math.inf if own.numeric else _NARROWEST) for own in part]
            total += max(sum(widths), _points(part[0].under) * self.scale + self.gap)
        return total


_USUAL = _Type((), scale=1, gap=12)
_SMALL = _Type((r"\footnotesize\setlength{\tabcolsep}{3pt}",), scale=0.85, gap=6)
_ROTATED = _SMALL._replace(is_rotated=True)


def latex(answer: "Answer") -> str:
    if answer.model is not None:
        formulas = [_formula(answer)]
    elif answer.groups and all(group.model is not None for group in answer.groups.values()):
        by = ", ".join(answer.basis.by)
        formulas = [
            f"{escaped(f'{by} {cell_text(key)}')}:\n{_formula(group)}"
            for key, group in answer.groups.items()
        ]
    else:
        return "\n".join(_table(answer))
    return "% Needs \\usepackage{amsmath}\n" + "\n\n".join(formulas)


def _formula(answer: "Answer") -> str:
    from perfkb.influence.model.typesetting import display

    shown = answer.presentation
    formula = display(answer.as_model())
    text = "".join(sign if sign.isascii() else settable(sign) for sign in formula)
    caption = in_one_line(answer.caption) if shown.caption is None else shown.caption
    return text if shown.bare else text + escaped(caption)


def notebook_formula(answer: "Answer") -> str | None:
    """A notebook has no page breaks and wants dollar signs. A long model gets no formula."""
    from perfkb.influence.model.typesetting import display

    model = answer.as_model()
    if not model._repr_latex_():
        return None
    formula = display(model).replace(r"\displaybreak[0]", "").replace("{align*}", "{aligned}")
    return f"$${formula}$$\n" + re.sub(r"[\\$]", r"\\\g<0>", printable(answer.caption))


def _table(answer: "Answer") -> list[str]:
    """A table that is too wide or too long for its place continues in further ones."""
    shown, columns = answer.presentation, columns_of(answer)
    room = shown.width or _ARTICLE_WIDTH
    cells = zip(*(column.cells for column in columns), strict=True)
    height = sum(1 + max(map(len, row)) // _WRAPPED_LINE for row in cells)
    is_long = height > _PAGE_LINES and shown.width is None and not shown.bare
    is_crowded = height > _COLUMN_LINES and shown.width is not None
    pages = math.ceil(height / _SMALL_COLUMN_LINES) if is_crowded and not shown.bare else 1
    kind, blocks = _fitted(columns, room, _SMALL if is_crowded else _USUAL)
    environment = "table*" if room > (COLUMN_WIDTH + PAGE_WIDTH) / 2 else "table"

    packages = ["booktabs", *["graphicx"] * kind.is_rotated, *["longtable"] * is_long]
    lines = latex_text.preamble(packages, answer.caption, shown)
    caption = latex_text.caption(in_one_line(answer.caption), shown)
    step_back: list[str] = []
    for block in blocks:
        layout, rows = _body(block, kind, room, len(answer.rows) - len(answer.body))
        head = _head(block, kind)
        size = max(math.ceil(len(rows) / pages), 1)
        for start in range(0, len(rows) or 1, size):
            page = [*rows[start : start + size], r"\bottomrule"]
            tabular = _within("tabular", [*head, *page], layout)
            if shown.bare:
                lines += [r"\par\medskip"] * bool(step_back) + _grouped(kind, tabular)
            elif is_long:
                top = [rf"{caption} \\", *head, r"\endfirsthead", *head, r"\endhead"]
                lines += step_back + _grouped(kind, _within("longtable", top + page, layout))
            else:
                top = [r"\centering", *step_back, caption, r"\smallskip", *kind.commands]
                lines += _within(environment, top + tabular)
            caption, step_back = r"\caption[]{Continued.}", [r"\addtocounter{table}{-1}"]
    return lines


def _within(environment: str, lines: list[str], argument: str = "") -> list[str]:
    return [rf"\begin{{{environment}}}{argument}", *lines, rf"\end{{{environment}}}"]


def _grouped(kind: _Type, lines: list[str]) -> list[str]:
    return [r"\begingroup", *kind.commands, *lines, r"\endgroup"] if kind.commands else lines


def _fitted(columns: list[Column], room: float, usual: _Type) -> tuple[_Type, list[list[Column]]]:
    """Until it fits: texts wrap, the type shrinks, names turn, and the columns come in blocks.

    A single row lies on its side instead.
    """
    if len(columns[0].cells) == 1 and len(columns) > 2 and sum(map(usual.width, columns)) > room:
        names = Column("", False, [column.title for column in columns])
        values = [column.cells[0] for column in columns]
        best = frozenset(at for at, column in enumerate(columns) if column.bold)
        return usual, [[names, Column("", all(own.numeric for own in columns), values, best)]]
    smaller = [_SMALL] if any(column.under for column in columns) else [_SMALL, _ROTATED]
    narrowest = min(smaller, key=lambda kind: kind.least(columns))
    kind = next((kind for kind in (usual, *smaller) if kind.least(columns) <= room), narrowest)
    keys = key_count(columns)
    parts = _under_one_head(columns[keys:])
    return kind, in_blocks(columns[:keys], parts, lambda block: kind.least(block) <= room)


def _under_one_head(columns: Sequence[Column]) -> list[list[Column]]:
    """Group the columns by their heads. One that stands under none is by itself."""
    parts: list[list[Column]] = []
    for column in columns:
        if not (column.under and parts and parts[-1][0].under == column.under):
            parts.append([])
        parts[-1].append(column)
    return parts


def _points(text: str) -> float:
    return sum(map(_points_of_character, text))


def _points_of_character(character: str) -> float:
    if character.isdigit():
        return _DIGIT
    if character in " .,il":
        return _NARROW_SIGN
    return _CAPITAL if character.isupper() or character in "+=<mw" else _LETTER


def _body(columns: list[Column], kind: _Type, room: float, footer: int) -> tuple[str, list[str]]:
    """Return the column types and the rows. A rule sets the last `footer` rows apart."""
    overflows = max(sum(map(kind.width, columns)), kind.least(columns)) > room
    texts = [column for column in columns if overflows and not column.numeric]
    long = [column for column in texts if kind.width(column) > _NARROWEST]
    spare = room - kind.least([column for column in columns if column not in long])
    share = max(spare / max(len(long), 1) - kind.gap, _NARROWEST / 2)
    layout, cells = "", []
    for column in columns:
        if column in long:
            layout += rf"p{{{share / room - 0.005:.2f}\linewidth}}"  # rounded down
            cells.append(column.marked_up(partial(_breakable, share), bold))
        else:
            layout += "r" if column.numeric else "l"
            cells.append(column.marked_up(number if column.numeric else escaped, bold))
    # In a wrapped cell, \raggedright takes over \\.
    end = r" \tabularnewline" if long else r" \\"
    rows = [" & ".join(row) + end for row in zip(*cells, strict=True)]
    if 0 < footer < len(rows):
        rows[-footer] = f"\\midrule\n{rows[-footer]}"
    return f"{{{layout}}}", rows


def _head(columns: list[Column], kind: _Type) -> list[str]:
    if not any(column.name for column in columns):
        return [r"\toprule"]
    names = []
    for column in columns:
        name = escaped(column.name)
        names.append(rf"\rotatebox{{90}}{{{name}}}" if kind.is_rotated and column.numeric else name)
    uppers, rules, first = [], [], 1
    for part in _under_one_head(columns):
        under = escaped(part[0].under)
        uppers.append(under and rf"\multicolumn{{{len(part)}}}{{c}}{{{under}}}")
        if under:
            rules.append(rf"\cmidrule(l){{{first}-{first + len(part) - 1}}}")
        first += len(part)
    above = [" & ".join(uppers) + r" \\", " ".join(rules)] if rules else []
    return [r"\toprule", *above, " & ".join(names) + r" \\", r"\midrule"]


def _breakable(room: float, cell: str) -> str:
    """A word that may not fit on a line can break after a sign, or after every few letters."""
    words = []
    for word in unicodedata.normalize("NFC", cell).split(" "):
        pieces = _WORD_PIECE.findall(word) if _points(word) > room * _LONG_WORD else [word]
        words.append(r"\allowbreak{}".join(map(escaped, pieces)))
    return r"\raggedright " + " ".join(words)
