"""An answer as CSV, JSON, Markdown, or HTML for a notebook."""

import csv
import io
import json
import math
import re
from typing import TYPE_CHECKING, Any

from perfkb.answers.cells import cell_text, is_number, printable
from perfkb.answers.table import LISTED, columns_of
from perfkb.names import spell_number

if TYPE_CHECKING:
    from perfkb.answers.answer import Answer, Row

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|_(?=_)")
"""What Markdown would interpret. A single underscore inside a word is safe."""


def as_json(answer: "Answer") -> str:
    return json.dumps(_plain({"rows": _rounded(answer, answer.records), "context": answer.context}))


def as_csv(answer: "Answer") -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_for_spreadsheet, answer.columns))
    writer.writerows(map(_for_spreadsheet, row.values()) for row in _rounded(answer, answer.rows))
    return text.getvalue()


def _rounded(answer: "Answer", rows: list["Row"]) -> list["Row"]:
    """Round only where `digits` were asked for, and never a setting."""
    digits = answer.presentation.digits
    if digits is None:
        return rows
    rounded = [name for name in answer.columns if not answer.type_of(name).setting]
    return [
        row | {name: round(row[name], digits) for name in rounded if is_number(row[name])}
        for row in rows
    ]


def _plain(value: Any) -> Any:
    """Return the value in the types of JSON, which has no infinite numbers."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if hasattr(value, "item"):  # NumPy's truth values would pass for numbers
        return _plain(value.item())
    if hasattr(value, "__float__"):
        return float(value) if math.isfinite(value) else None
    return str(value)


def _for_spreadsheet(value: Any) -> str:
    """A leading apostrophe keeps text from running as a formula. An import takes it off again."""
    if isinstance(value, str):
        return f"'{value}" if re.match(r"'*[-+=@\t\r]", value) else value
    if isinstance(value, list | dict):
        return json.dumps(_plain(value), ensure_ascii=False)
    if isinstance(value, float):
        return spell_number(value)
    return str(value) if is_number(value) else cell_text(value)


def as_markdown(answer: "Answer") -> str:
    columns = []
    for column in columns_of(answer):
        cells = column.marked_up(escaped, "**{}**".format)
        columns.append([escaped(column.title), "---:" if column.numeric else "---", *cells])
    lines = ["| " + " | ".join(row) + " |" for row in zip(*columns, strict=True)]
    if not answer.presentation.bare:
        lines += ["", escaped(answer.presentation.caption or answer.caption)]
    return "\n".join([*lines, ""])


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text)).replace("\n", "<br>")


def as_html(answer: "Answer") -> str:
    from html import escape

    columns = []
    for column in columns_of(answer, LISTED):
        side = f'style="text-align:{"right" if column.numeric else "left"}"'
        cells = [f"<td {side}>{cell}</td>" for cell in column.marked_up(escape, "<b>{}</b>".format)]
        columns.append([f"<th {side}>{escape(column.title)}</th>", *cells])
    head, *rows = (f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True))
    table = "\n".join([f"<table><thead>{head}</thead><tbody>", *rows, "</tbody></table>"])
    caption = escape(printable(answer.caption)).replace("\n", "<br>")
    # The classes keep MathJax away from names with a dollar sign.
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}<small>{caption}</small></div>'
