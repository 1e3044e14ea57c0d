"""Prints answers."""

import csv
import json
import math
import re
import sys
from typing import Any

from perfkb import Answer
from perfkb.cli.parameters import Format
from perfkb.names import spell_number


def show(answer: Answer, output: Format) -> None:
    if output == Format.json:
        print(json.dumps(_finite({"rows": answer.rows, "context": answer.context}), default=_jsonable))
    elif output == Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_for_spreadsheet, answer.columns))
        writer.writerows(map(_for_spreadsheet, row.values()) for row in answer.rows)
        note(answer.caption)
    elif output == Format.markdown:
        print(_markdown(answer))
    else:
        _table(answer)


def note(text: str) -> None:
    if text:
        print(printable(text), file=sys.stderr)


def printable(text: str) -> str:
    """Text that cannot steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found[0])[1:-1], text)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _jsonable(value: Any) -> Any:
    return float(value) if hasattr(value, "__float__") else str(value)


def _for_spreadsheet(value: Any) -> str:
    """A leading apostrophe keeps text from running as a formula; perfkb's readers take it off again."""
    if isinstance(value, str):
        return f"'{value}" if re.match(r"'*[-+=@\t\r]", value) else value
    if isinstance(value, list | dict):
        return json.dumps(_finite(value), ensure_ascii=False, default=_jsonable)
    return spell_number(value) if isinstance(value, float) else cell_text(value)


def cell_text(value: Any, most: int | None = None, whole: bool = True) -> str:
    """A cell for people: three decimals, or four digits of a small number; at `most` so many items of a list."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if whole and value.is_integer() and abs(value) < 1e15:
            return str(int(value))
        case float():
            return f"{value + 0.0:.3f}" if 1 <= abs(value) < 1e15 or not value else f"{value:#.4g}"
        case dict():
            return ", ".join(f"{key}={cell_text(each)}" for key, each in value.items())
        case list():
            more = f" and {len(value) - most} more" if most and len(value) > most else ""
            return ", ".join(map(cell_text, value[:most])) + more
    return printable(str(value))


def text_columns(answer: Answer, most: int | None = None) -> list[tuple[str, bool, list[str]]]:
    """Each column's name, whether it holds numbers, and its cells as text."""
    columns = []
    for name in answer.columns:
        values = [row[name] for row in answer.rows]
        numbers = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
        whole = all(float(number).is_integer() for number in numbers)
        columns.append((printable(name), bool(numbers), [cell_text(value, most, whole) for value in values]))
    return columns


def _markdown(answer: Answer) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|_(?=_)", r"\\\g<0>", text).replace("\n", "<br>")

    columns = [
        [escaped(name), "---:" if numeric else "---", *map(escaped, cells)]
        for name, numeric, cells in text_columns(answer)
    ]
    lines = ["| " + " | ".join(row) + " |" for row in zip(*columns, strict=True)]
    return "\n".join([*lines, "", escaped(printable(answer.caption)), ""])


def _table(answer: Answer) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    columns = text_columns(answer, most=12)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, numeric, _ in columns:
        table.add_column(Text(name), justify="right" if numeric else "left", no_wrap=numeric, overflow="fold")
    for row in zip(*(cells for _, _, cells in columns), strict=True):
        table.add_row(*map(Text, row))
    console = Console(highlight=False, width=None if sys.stdout.isatty() else 100_000)
    console.print(table if answer.rows else "(no rows)")
    console.print(Text(printable(answer.caption), "dim"))
