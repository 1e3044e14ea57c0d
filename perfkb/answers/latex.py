"""Answers as LaTeX: booktabs tables, and models as formulas."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from perfkb.answers.cells import TextColumn, cell_text
from perfkb.answers.latex_fitting import ARTICLE_WIDTH, Fitted, fitted, lines_of
from perfkb.answers.latex_text import comment, escaped, in_one_line, settable
from perfkb.answers.presentation import COLUMN_WIDTH, PAGE_WIDTH
from perfkb.answers.shown_columns import text_columns

if TYPE_CHECKING:
    from perfkb.answers.answer import Answer

_PAGE_LINES = 40
"""More lines than this do not fit on a page of an article."""
_COLUMN_LINES = 45
_SMALL_COLUMN_LINES = 56
"""What fits into a column of a two-column paper, in the usual type and in small type."""
_SMALL_TYPE = r"\footnotesize\setlength{\tabcolsep}{3pt}"


def latex(answer: "Answer") -> str:
    if answer.model is not None:
        return f"% Needs \\usepackage{{amsmath}}\n{_formula(answer)}"
    if answer.groups and all(group.model is not None for group in answer.groups.values()):
        by = escaped(", ".join(answer.basis.by))
        parts = [
            f"{by} {escaped(cell_text(key))}:\n{_formula(group)}"
            for key, group in answer.groups.items()
        ]
        return "% Needs \\usepackage{amsmath}\n" + "\n\n".join(parts)
    return _table(answer)


def _caption(answer: "Answer") -> str:
    if answer.presentation.caption is not None:
        return escaped(answer.presentation.caption)
    return escaped(in_one_line(answer.caption))


def _formula(answer: "Answer") -> str:
    from perfkb.influence.model.typesetting import display

    formula = display(answer.as_model())
    text = "".join(sign if sign.isascii() else settable(sign) for sign in formula)
    return text if answer.presentation.bare else text + _caption(answer)


def _table(answer: "Answer") -> str:
    """A table that is too wide or too long for its place continues in further ones."""
    shown = answer.presentation
    columns = text_columns(answer)
    height = lines_of(columns)
    is_long = height > _PAGE_LINES and shown.width is None and not shown.bare
    is_crowded = height > _COLUMN_LINES and shown.width is not None
    keys = _key_count(answer, columns)
    blocks = fitted(columns, keys, shown.width or ARTICLE_WIDTH, small=is_crowded)
    footer = len(answer.rows) - len(answer.body)

    packages = ["booktabs"]
    if any(block.is_rotated for block in blocks):
        packages.append("graphicx")
    if is_long:
        packages.append("longtable")
    lines = [rf"% Needs \usepackage{{{','.join(packages)}}}"]
    if shown.bare or shown.caption is not None:
        lines += comment(answer.caption)

    pages = -(-height // _SMALL_COLUMN_LINES) if is_crowded and not shown.bare else 1
    pieces = [(block, rows) for block in blocks for rows in _paged(block.rows(footer), pages)]
    for number, (block, rows) in enumerate(pieces):
        caption = _caption_lines(answer, continues=number > 0)
        if shown.bare:
            lines += [r"\par\medskip"] if number else []
            lines += _grouped(block, _tabular(block, rows))
        elif is_long:
            lines += [r"\addtocounter{table}{-1}"] if number else []
            lines += _grouped(block, _longtable(block, rows, caption))
        else:
            lines += _float(block, rows, caption, number > 0, shown.width)
    return "\n".join(lines)


def _key_count(answer: "Answer", columns: Sequence[TextColumn]) -> int:
    """How many of the first columns say whose row it is."""
    if answer.heads:
        return len(answer.columns) - len(answer.heads)
    return next((at + 1 for at, column in enumerate(columns[:3]) if not column.numeric), 1)


def _paged(rows: list[str], pages: int) -> list[list[str]]:
    size = max(-(-len(rows) // pages), 1)
    return [rows[start : start + size] for start in range(0, len(rows) or 1, size)]


def _caption_lines(answer: "Answer", continues: bool) -> str:
    if continues:
        return r"\caption[]{Continued.}"
    label = answer.presentation.label
    return rf"\caption{{{_caption(answer)}}}" + (rf"\label{{{label}}}" if label else "")


def _tabular(block: Fitted, rows: list[str]) -> list[str]:
    begin = rf"\begin{{tabular}}{{{block.layout}}}"
    return [begin, *block.head, *rows, r"\bottomrule", r"\end{tabular}"]


def _grouped(block: Fitted, lines: list[str]) -> list[str]:
    return [r"\begingroup", _SMALL_TYPE, *lines, r"\endgroup"] if block.is_small else lines


def _longtable(block: Fitted, rows: list[str], caption: str) -> list[str]:
    return [
        rf"\begin{{longtable}}{{{block.layout}}}",
        rf"{caption} \\",
        *block.head,
        r"\endfirsthead",
        *block.head,
        r"\endhead",
        *rows,
        r"\bottomrule",
        r"\end{longtable}",
    ]


def _float(
    block: Fitted, rows: list[str], caption: str, continues: bool, width: float | None
) -> list[str]:
    spans_columns = (width or 0) > (COLUMN_WIDTH + PAGE_WIDTH) / 2
    name = "table*" if spans_columns else "table"
    lines = [rf"\begin{{{name}}}", r"\centering"]
    if continues:
        lines.append(r"\addtocounter{table}{-1}")
    lines += [caption, r"\smallskip"]
    if block.is_small:
        lines.append(_SMALL_TYPE)
    return [*lines, *_tabular(block, rows), rf"\end{{{name}}}"]
