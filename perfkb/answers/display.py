"""How an answer shows itself: when printed, and in a notebook."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from perfkb.answers.cells import LISTED, TextColumn, printable
from perfkb.answers.layout import BOLD, table_lines, wrapped
from perfkb.answers.shown_columns import text_columns

if TYPE_CHECKING:
    from perfkb.answers.answer import Answer
    from perfkb.influence.model.model import Model


def table_text(answer: "Answer", room: int | None, rule: str = "─", bold: bool = False) -> str:
    """With `bold`, it has a terminal's codes for that."""
    if not answer.rows:
        return "(no rows)"
    columns = [column._replace(name=column.title) for column in text_columns(answer, LISTED)]
    if bold:
        columns = [emphasised(column, BOLD) for column in columns]
    return "\n".join(table_lines(columns, room, rule))


def emphasised(column: TextColumn, template: str) -> TextColumn:
    cells = [
        template.format(cell) if at in column.bold else cell for at, cell in enumerate(column.cells)
    ]
    return column._replace(cells=cells)


def as_text(answer: "Answer", room: int | None = None) -> str:
    return "\n".join([table_text(answer, room), *wrapped(printable(answer.caption), room)]).rstrip()


def as_html(answer: "Answer") -> str:
    from html import escape

    columns = [
        emphasised(column._replace(cells=list(map(escape, column.cells))), "<b>{}</b>")
        for column in text_columns(answer, LISTED)
    ]
    sides = ["right" if column.numeric else "left" for column in columns]

    def line(tag: str, texts: Sequence[str]) -> str:
        cells = (
            f'<{tag} style="text-align:{side}">{text}</{tag}>'
            for side, text in zip(sides, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = line("th", [escape(column.title) for column in columns])
    rows = zip(*(column.cells for column in columns), strict=True)
    body = "\n".join(line("td", row) for row in rows)
    caption = escape(printable(answer.caption)).replace("\n", "<br>")
    # The classes keep MathJax away from names with a dollar sign.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><thead>{head}</thead><tbody>\n{body}\n</tbody></table>"
        f"<small>{caption}</small></div>"
    )


def as_mathematics(model: "Model", caption: str) -> str | None:
    """For a notebook, which has no page breaks and wants dollar signs. None if it is too long."""
    from perfkb.influence.model.typesetting import display

    if not model._repr_latex_():
        return None
    formula = display(model).replace(r"\displaybreak[0]", "").replace("{align*}", "{aligned}")
    return f"$${formula}$$\n" + re.sub(r"[\\$]", r"\\\g<0>", printable(caption))
