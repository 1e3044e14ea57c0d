"""Answers as LaTeX: booktabs tables, and models as formulas."""

import re
import unicodedata
from typing import NamedTuple

from perfkb.answers.answer import Answer
from perfkb.answers.cells import TextColumn, cell_text, printable, text_columns

_PAGE_LINES = 40
"""More lines than this do not fit on a page."""
_WRAPPED_LINE = 40
"""About how many characters a line of a wrapped cell holds."""

# Widths in points.
_PAGE = 345
"""A line of an article."""
_NARROWEST = 90
"""Narrower columns of text are not wrapped."""
_DIGIT = 5
_LETTER = 5.2
_CAPITAL = 7.5
_GAP = 12

_SMALL_TYPE = r"\footnotesize\setlength{\tabcolsep}{3pt}"
_SMALL_SCALE = 0.85
_LONG_WORD = 0.85
"""Widths are estimates, so a word beyond this share of its column may not fit."""
_WORD_PIECE = re.compile(r"(?:[^\W_]{1,8}|.)[\W_]{0,2}", re.S)
_SPECIAL = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    # After \\, a bracket or star would be read as its argument.
    **{sign: f"{{{sign}}}" for sign in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "\n": " ",
    "\t": " ",
}
_BEYOND_ACCENTS = "ßæÆøØœŒłŁµ°±\u00d7·§\u2013—…"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327"
_GREEK_WITHOUT_COMMAND = "\N{GREEK SMALL LETTER OMICRON}\N{GREEK SMALL LETTER FINAL SIGMA}"


class _Fitted(NamedTuple):
    """A table's column types, each column's cells, and whether it needs small type."""

    layout: str
    cells: list[list[str]]
    is_small: bool
    wraps: bool


def escaped(text: str) -> str:
    """Text that pdflatex sets as it is. A character that its fonts lack shows its code point."""
    composed = unicodedata.normalize("NFC", printable(text))
    # Two hyphens would become a dash.
    return re.sub(r"-(?=-)", "-{}", "".join(map(_character, composed)))


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character.isascii() or character in _BEYOND_ACCENTS:
        return character
    is_latin = "\u00c0" <= character <= "\u017e"
    if is_latin and unicodedata.normalize("NFD", character)[-1] in _ACCENTS:
        return character
    is_greek = "\N{GREEK SMALL LETTER ALPHA}" <= character <= "\N{GREEK SMALL LETTER OMEGA}"
    if is_greek and character not in _GREEK_WITHOUT_COMMAND:
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name}$"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def latex(answer: Answer) -> str:
    if answer.model is not None:
        return f"% Needs \\usepackage{{amsmath}}\n{_formula(answer)}"
    if answer.groups and all(group.model is not None for group in answer.groups.values()):
        by = escaped(", ".join(answer.basis.by))
        parts = [
            f"{by} {escaped(cell_text(key))}:\n{_formula(group)}"
            for key, group in answer.groups.items()
        ]
        return "% Needs \\usepackage{amsmath}\n" + "\n\n".join(parts)
    return _table(text_columns(answer.columns, answer.rows, exact=answer.exact), _caption(answer))


def _caption(answer: Answer) -> str:
    lines = [line.strip().removesuffix(".") for line in answer.caption.splitlines()]
    return "; ".join(map(escaped, lines)) + "."


def _formula(answer: Answer) -> str:
    from perfkb.influence.model.typesetting import display

    formula = display(answer.as_model())
    settable = "".join(sign if sign.isascii() else _character(sign) for sign in formula)
    return settable + _caption(answer)


def _table(columns: list[TextColumn], caption: str) -> str:
    """If too wide, one row lies on its side. Otherwise texts wrap, and then the type shrinks."""
    is_too_wide = sum(map(_width, columns)) > _PAGE
    if len(columns[0].cells) == 1 and len(columns) > 2 and is_too_wide:
        columns = _on_its_side(columns)
        head = [r"\toprule"]
    else:
        names = " & ".join(escaped(column.name) for column in columns)
        head = [r"\toprule", names + r" \\", r"\midrule"]
    fitted = _fitted(columns)
    # In a wrapped cell, \raggedright takes over \\.
    end = r" \tabularnewline" if fitted.wraps else r" \\"
    rows = [" & ".join(row) + end for row in zip(*fitted.cells, strict=True)]
    size = [_SMALL_TYPE] if fitted.is_small else []
    if _height(columns) > _PAGE_LINES:
        lines = [
            r"% Needs \usepackage{booktabs,longtable}",
            r"\begingroup",
            *size,
            rf"\begin{{longtable}}{{{fitted.layout}}}",
            rf"\caption{{{caption}}} \\",
            *head,
            r"\endfirsthead",
            *head,
            r"\endhead",
            *rows,
            r"\bottomrule",
            r"\end{longtable}",
            r"\endgroup",
        ]
    else:
        lines = [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            *size,
            rf"\begin{{tabular}}{{{fitted.layout}}}",
            *head,
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table}",
        ]
    return "\n".join(lines)


def _on_its_side(columns: list[TextColumn]) -> list[TextColumn]:
    names = [column.name for column in columns]
    values = [column.cells[0] for column in columns]
    all_numeric = all(column.numeric for column in columns)
    return [TextColumn("", False, names), TextColumn("", all_numeric, values)]


def _height(columns: list[TextColumn]) -> int:
    """In lines, roughly."""
    rows = zip(*(column.cells for column in columns), strict=True)
    return sum(1 + max(map(len, row)) // _WRAPPED_LINE for row in rows)


def _points(text: str) -> float:
    return sum(map(_points_of_character, text))


def _points_of_character(character: str) -> float:
    if character.isdigit():
        return _DIGIT
    return _CAPITAL if character.isupper() or character in "+=" else _LETTER


def _width(column: TextColumn) -> float:
    cells = column.cells
    if column.numeric:
        # An exponent is set as a power of ten, which is wider.
        cells = [cell.replace("e", " x 1") for cell in cells]
    return max(map(_points, [column.name, *cells])) + _GAP


def _fitted(columns: list[TextColumn]) -> _Fitted:
    widths = [_width(column) for column in columns]
    is_too_wide = sum(widths) > _PAGE
    wraps = [
        is_too_wide and not column.numeric and width > _NARROWEST
        for column, width in zip(columns, widths, strict=True)
    ]
    fixed = [width for width, wrapped in zip(widths, wraps, strict=True) if not wrapped]
    is_small = sum(fixed) + sum(wraps) * _NARROWEST > _PAGE
    if is_small:
        fixed = [(width - _GAP) * _SMALL_SCALE + _GAP / 2 for width in fixed]
    room = max((_PAGE - sum(fixed)) / max(sum(wraps), 1) - _GAP, _NARROWEST / 2)
    layout = ""
    cells = []
    for column, wrapped in zip(columns, wraps, strict=True):
        if wrapped:
            # The share is rounded down.
            layout += rf"p{{{room / _PAGE - 0.005:.2f}\linewidth}}"
            cells.append([_breakable(cell, room) for cell in column.cells])
        elif column.numeric:
            layout += "r"
            cells.append([_number(cell) for cell in column.cells])
        else:
            layout += "l"
            cells.append([escaped(cell) for cell in column.cells])
    return _Fitted(layout, cells, is_small, any(wraps))


def _breakable(cell: str, room: float) -> str:
    """A word that may not fit on a line can break after a sign, or after every few letters."""
    words = []
    for word in unicodedata.normalize("NFC", cell).split(" "):
        pieces = _WORD_PIECE.findall(word) if _points(word) > room * _LONG_WORD else [word]
        words.append(r"\allowbreak{}".join(map(escaped, pieces)))
    return r"\raggedright " + " ".join(words)


def _number(cell: str) -> str:
    if found := re.fullmatch(r"(-?[0-9.]+)e([-+][0-9]+)", cell):
        mantissa, power = found[1], int(found[2])
        return rf"${mantissa} \times 10^{{{power}}}$" if power else f"${mantissa}$"
    return f"${cell}$" if re.fullmatch(r"-[0-9.]+", cell) else escaped(cell)
