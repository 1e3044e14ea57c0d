"""Answers as LaTeX: booktabs tables, and models as formulas."""

import re
import unicodedata

from perfkb.questions.answer import Answer
from perfkb.questions.cells import TextColumn, printable, text_columns

_LONG = 40
"""More rows than this do not fit on a page."""
_LINE = 72
"""About as many characters as fit on a line of an article."""
_SPECIAL = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},  # after \\, a bracket or star would be read as its argument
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
    return re.sub(r"-(?=-)", "-{}", "".join(map(_character, unicodedata.normalize("NFC", printable(text)))))


def _character(character: str) -> str:
    if character in _SPECIAL or character.isascii() or character in _BEYOND_ACCENTS:
        return _SPECIAL.get(character, character)
    accented = "\u00c0" <= character <= "\u017e" and unicodedata.normalize("NFD", character)[-1] in _ACCENTS
    if accented:
        return character
    if "\u03b1" <= character <= "\u03c9" and character not in "\u03bf\u03c2":
        return "$\\" + unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda") + "$"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def latex(answer: Answer) -> str:
    caption = "; ".join(escaped(line.strip().removesuffix(".")) for line in answer.caption.splitlines()) + "."
    if answer.model is not None:
        from perfkb.influence.latex import display

        return f"% Needs \\usepackage{{amsmath}}\n{display(answer.model)}{caption}"
    columns = text_columns(answer.columns, answer.rows)
    layout = _layout(columns)
    names = " & ".join(escaped(column.name) for column in columns) + r" \\"
    cells = [map(_number if column.numeric else _breakable, column.cells) for column in columns]
    rows = [" & ".join(row) + r" \\" for row in zip(*cells, strict=True)]
    head = [r"\toprule", names, r"\midrule"]
    if len(rows) > _LONG:
        lines = [r"% Needs \usepackage{booktabs,longtable}", rf"\begin{{longtable}}{{{layout}}}"]
        lines += [rf"\caption{{{caption}}} \\", *head, r"\endfirsthead", *head, r"\endhead"]
        return "\n".join([*lines, *rows, r"\bottomrule", r"\end{longtable}"])
    lines = [r"% Needs \usepackage{booktabs}", r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
    lines += [rf"\begin{{tabular}}{{{layout}}}", *head, *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*lines, r"\end{table}"])


def _layout(columns: list[TextColumn]) -> str:
    """Where the table would be wider than a page, its long texts wrap."""
    widths = [max(map(len, [column.name, *column.cells])) + 2 for column in columns]
    long = [not column.numeric and width > 24 for column, width in zip(columns, widths, strict=True)]
    if sum(widths) <= _LINE or not any(long):
        return "".join("r" if column.numeric else "l" for column in columns)
    left = _LINE - sum(width for width, wraps in zip(widths, long, strict=True) if not wraps)
    paragraph = rf"p{{{max(left / sum(long) - 2, 16) / _LINE:.2f}\linewidth}}"
    return "".join(paragraph if wraps else "r" if c.numeric else "l" for c, wraps in zip(columns, long, strict=True))


def _breakable(cell: str) -> str:
    return escaped(cell).replace(r"\_", r"\_\allowbreak{}") if len(cell) > 40 else escaped(cell)


def _number(cell: str) -> str:
    if found := re.fullmatch(r"(-?[0-9.]+)e([-+][0-9]+)", cell):
        return rf"${found[1]} \times 10^{{{int(found[2])}}}$"
    return f"${cell}$" if re.fullmatch(r"-[0-9.]+", cell) else escaped(cell)
