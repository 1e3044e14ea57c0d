"""How an answer shows itself: when printed, and in a notebook."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from perfkb.answers.cells import LISTED, printable, text_columns
from perfkb.answers.layout import table_lines, wrapped

if TYPE_CHECKING:
    from perfkb.influence.model.model import Model


class Shown(Protocol):
    """What is shown of an answer."""

    @property
    def columns(self) -> Sequence[str]: ...
    @property
    def rows(self) -> list[dict[str, Any]]: ...
    @property
    def exact(self) -> bool: ...
    @property
    def caption(self) -> str: ...


def table_text(answer: Shown, room: int | None, rule: str = "─") -> str:
    if not answer.rows:
        return "(no rows)"
    columns = text_columns(answer.columns, answer.rows, LISTED, answer.exact)
    return "\n".join(table_lines(columns, room, rule))


def as_text(answer: Shown, room: int | None = None) -> str:
    return "\n".join([table_text(answer, room), *wrapped(printable(answer.caption), room)]).rstrip()


def as_html(answer: Shown) -> str:
    from html import escape

    columns = text_columns(answer.columns, answer.rows, LISTED, answer.exact)
    sides = ["right" if column.numeric else "left" for column in columns]

    def line(tag: str, texts: Sequence[str]) -> str:
        cells = (
            f'<{tag} style="text-align:{side}">{escape(text)}</{tag}>'
            for side, text in zip(sides, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>"

    head = line("th", [column.name for column in columns])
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
