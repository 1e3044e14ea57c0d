"""Answers as LaTeX: booktabs tables, and models as formulas."""

import re
import unicodedata

from perfkb.answers.answer import Answer
from perfkb.answers.cells import TextColumn, cell_text, printable, text_columns

_LONG = 40
"""More lines than this do not fit on a page."""
_PAGE, _NARROWEST = 345, 90
"""In points: a line of an article, and the least to which a column of text is wrapped."""
_DIGIT, _LETTER, _CAPITAL, _GAP = 5, 5.2, 7.5, 12
_SPECIAL = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{
        sign: f"{{{sign}}}" for sign in "[]*`"
    },  # after \\, a bracket or star would be read as its argument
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


def escaped(text: str) -> str:
    """Text that pdflatex sets as it is. A character that its fonts lack is spelled as its code point."""
    return re.sub(
        r"-(?=-)", "-{}", "".join(map(_character, unicodedata.normalize("NFC", printable(text))))
    )


def _character(character: str) -> str:
    if character in _SPECIAL or character.isascii() or character in _BEYOND_ACCENTS:
        return _SPECIAL.get(character, character)
    accented = (
        "\u00c0" <= character <= "\u017e"
        and unicodedata.normalize("NFD", character)[-1] in _ACCENTS
    )
    if accented:
        return character
    if "\u03b1" <= character <= "\u03c9" and character not in "\u03bf\u03c2":
        return (
            "$\\" + unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda") + "$"
        )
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
    return (
        "; ".join(escaped(line.strip().removesuffix(".")) for line in answer.caption.splitlines())
        + "."
    )


def _formula(answer: Answer) -> str:
    from perfkb.influence.model.typesetting import display

    settable = re.sub(
        r"[^\x00-\x7f]", lambda found: _character(found[0]), display(answer.as_model())
    )
    return settable + _caption(answer)


def _table(columns: list[TextColumn], caption: str) -> str:
    """One that is wider than a page lies on its side if it has one row. Else its texts wrap, then its type shrinks."""
    head = [
        r"\toprule",
        " & ".join(escaped(column.name) for column in columns) + r" \\",
        r"\midrule",
    ]
    if len(columns[0].cells) == 1 and len(columns) > 2 and sum(map(_width, columns)) > _PAGE:
        names, values = [column.name for column in columns], [column.cells[0] for column in columns]
        columns = [
            TextColumn("", False, names),
            TextColumn("", all(column.numeric for column in columns), values),
        ]
        head = [r"\toprule"]
    layout, cells, small = _fitted(columns)
    end = r" \tabularnewline" if "p" in layout else r" \\"  # \raggedright takes over \\
    rows = [" & ".join(row) + end for row in zip(*cells, strict=True)]
    size = [r"\footnotesize\setlength{\tabcolsep}{3pt}"] * small
    wrapped = sum(
        max(len(cell) for cell in row) // 40
        for row in zip(*(c.cells for c in columns), strict=True)
    )
    if len(rows) + wrapped > _LONG:
        lines = [
            r"% Needs \usepackage{booktabs,longtable}",
            r"\begingroup",
            *size,
            rf"\begin{{longtable}}{{{layout}}}",
        ]
        lines += [rf"\caption{{{caption}}} \\", *head, r"\endfirsthead", *head, r"\endhead"]
        return "\n".join([*lines, *rows, r"\bottomrule", r"\end{longtable}", r"\endgroup"])
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        *size,
    ]
    lines += [rf"\begin{{tabular}}{{{layout}}}", *head, *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*lines, r"\end{table}"])


def _points(text: str) -> float:
    return sum(
        _DIGIT if sign.isdigit() else _CAPITAL if sign.isupper() or sign in "+=" else _LETTER
        for sign in text
    )


def _width(column: TextColumn) -> float:
    cells = (
        cell.replace("e", " x 1") if column.numeric else cell for cell in column.cells
    )  # a power of ten is wider
    return max(map(_points, [column.name, *cells])) + _GAP


def _fitted(columns: list[TextColumn]) -> tuple[str, list[list[str]], bool]:
    """The table's column types, each column's cells, and whether it needs small type."""
    widths = [*map(_width, columns)]
    wraps = [
        sum(widths) > _PAGE and not c.numeric and w > _NARROWEST
        for c, w in zip(columns, widths, strict=True)
    ]
    fixed = [width for width, wrapped in zip(widths, wraps, strict=True) if not wrapped]
    small = sum(fixed) + sum(wraps) * _NARROWEST > _PAGE
    taken = sum((width - _GAP) * 0.85 + _GAP / 2 if small else width for width in fixed)
    room = max((_PAGE - taken) / max(sum(wraps), 1) - _GAP, _NARROWEST / 2)
    layout, cells = "", []
    for column, wrapped in zip(columns, wraps, strict=True):
        layout += (
            rf"p{{{room / _PAGE - 0.005:.2f}\linewidth}}"
            if wrapped
            else "r"
            if column.numeric
            else "l"
        )
        plain = _number if column.numeric else escaped
        cells.append([_breakable(cell, room) if wrapped else plain(cell) for cell in column.cells])
    return layout, cells, small


def _breakable(cell: str, room: float) -> str:
    """A word that may not fit on a line can break after a sign, or after every few letters."""
    words = [
        r"\allowbreak{}".join(map(escaped, re.findall(r"(?:[^\W_]{1,8}|.)[\W_]{0,2}", word, re.S)))
        if _points(word) > room * 0.85
        else escaped(word)
        for word in unicodedata.normalize("NFC", cell).split(" ")
    ]
    return r"\raggedright " + " ".join(words)


def _number(cell: str) -> str:
    if found := re.fullmatch(r"(-?[0-9.]+)e([-+][0-9]+)", cell):
        return rf"${found[1]} \times 10^{{{int(found[2])}}}$" if int(found[2]) else f"${found[1]}$"
    return f"${cell}$" if re.fullmatch(r"-[0-9.]+", cell) else escaped(cell)
