"""An answer as CSV, JSON or Markdown."""

import csv
import io
import json
import math
import re
from typing import TYPE_CHECKING, Any

from perfkb.answers.cells import cell_text, is_number, printable
from perfkb.answers.display import emphasised
from perfkb.answers.shown_columns import text_columns
from perfkb.names import spell_number

if TYPE_CHECKING:
    from perfkb.answers.answer import Answer

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|_(?=_)")
"""What Markdown would interpret. A single underscore inside a word is safe."""


def as_json(answer: "Answer") -> str:
    rows = _rounded(answer, answer.records)
    return json.dumps(_finite({"rows": rows, "context": answer.context}), default=_jsonable)


def as_csv(answer: "Answer") -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_for_spreadsheet, answer.columns))
    writer.writerows(map(_for_spreadsheet, row.values()) for row in _rounded(answer, answer.rows))
    return text.getvalue()


def _rounded(answer: "Answer", rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Only where `digits` were asked for, and never a setting."""
    digits = answer.presentation.digits
    if digits is None:
        return rows
    rounded = [name for name in answer.columns if not answer.type_of(name).setting]
    return [
        row | {name: round(row[name], digits) for name in rounded if is_number(row[name])}
        for row in rows
    ]


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _jsonable(value: Any) -> Any:
    if hasattr(value, "item"):  # NumPy's truth values would pass for numbers
        return value.item()
    return float(value) if hasattr(value, "__float__") else str(value)


def _for_spreadsheet(value: Any) -> str:
    """A leading apostrophe keeps text from running as a formula. An import takes it off again."""
    if isinstance(value, str):
        return f"'{value}" if re.match(r"'*[-+=@\t\r]", value) else value
    if isinstance(value, list | dict):
        return json.dumps(_finite(value), ensure_ascii=False, default=_jsonable)
    if isinstance(value, float):
        return spell_number(value)
    return str(value) if is_number(value) else cell_text(value)


def as_markdown(answer: "Answer") -> str:
    columns = []
    for column in text_columns(answer):
        cells = emphasised(column._replace(cells=list(map(escaped, column.cells))), "**{}**").cells
        columns.append([escaped(column.title), "---:" if column.numeric else "---", *cells])
    lines = ["| " + " | ".join(row) + " |" for row in zip(*columns, strict=True)]
    if not answer.presentation.bare:
        lines += ["", escaped(printable(answer.presentation.caption or answer.caption))]
    return "\n".join([*lines, ""])


def escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).replace("\n", "<br>")
