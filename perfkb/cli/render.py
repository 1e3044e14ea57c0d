"""Prints answers."""

import csv
import json
import math
import os
import re
import shutil
import sys
from typing import Any

import typer

from perfkb import Answer
from perfkb.answers.cells import cell_text, is_number, text_columns
from perfkb.answers.cells import printable as printable
from perfkb.answers.display import table_text
from perfkb.answers.layout import wrapped
from perfkb.cli.parameters import Format
from perfkb.names import spell_number

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|_(?=_)")
"""What Markdown would interpret. A single underscore inside a word is safe."""


def show(answer: Answer, output: Format) -> None:
    if output == Format.json:
        document = _finite({"rows": answer.rows, "context": answer.context})
        print(json.dumps(document, default=_jsonable))
    elif output == Format.csv:
        _csv(answer)
    elif output == Format.markdown:
        print(_markdown(answer))
    elif output == Format.latex:
        from perfkb.report.latex import latex

        print(latex(answer))
    else:
        _table(answer)


def note(text: str) -> None:
    if text:
        print(printable(text), file=sys.stderr)


def _csv(answer: Answer) -> None:
    if not sys.stdout.isatty() and hasattr(sys.stdout, "reconfigure"):
        # A file of data keeps every name, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_for_spreadsheet, answer.columns))
    writer.writerows(map(_for_spreadsheet, row.values()) for row in answer.rows)
    note(answer.caption)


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


def _markdown(answer: Answer) -> str:
    def escaped(text: str) -> str:
        return _MARKUP.sub(r"\\\g<0>", text).replace("\n", "<br>")

    columns = [
        [escaped(name), "---:" if numeric else "---", *map(escaped, cells)]
        for name, numeric, cells in text_columns(answer.columns, answer.rows, exact=answer.exact)
    ]
    lines = ["| " + " | ".join(row) + " |" for row in zip(*columns, strict=True)]
    return "\n".join([*lines, "", escaped(printable(answer.caption)), ""])


def _table(answer: Answer) -> None:
    room = screen_width()
    rule = "─" if "utf" in (sys.stdout.encoding or "utf").lower() else "-"
    print(table_text(answer, room, rule))
    if answer.caption:
        caption = "\n".join(wrapped(printable(answer.caption), room))
        if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
            caption = typer.style(caption, dim=True)
        print(caption)


def screen_width() -> int | None:
    """In a pipe a row stays on one line, for grep, unless COLUMNS says otherwise."""
    if sys.stdout.isatty() or os.environ.get("COLUMNS"):
        return shutil.get_terminal_size().columns
    return None
