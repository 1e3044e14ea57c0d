"""Prints answers."""

import os
import shutil
import sys

import typer

from perfkb import Answer
from perfkb.answers.cells import printable as printable
from perfkb.answers.terminal import table_text, wrapped
from perfkb.cli.parameters import Format


def show(answer: Answer, output: Format) -> None:
    """An answer that went `into` a file is only reported."""
    if answer.presentation.file:
        note(f"Wrote {answer.presentation.file}.")
    elif output == Format.json:
        from perfkb.answers.formats import as_json

        print(as_json(answer))
    elif output == Format.csv:
        _csv(answer)
    elif output == Format.markdown:
        print(answer.to_markdown())
    elif output == Format.latex:
        print(answer.to_latex())
    else:
        _table(answer)


def note(text: str) -> None:
    if text:
        print(printable(text), file=sys.stderr)


def _csv(answer: Answer) -> None:
    from perfkb.answers.formats import as_csv

    if not sys.stdout.isatty() and hasattr(sys.stdout, "reconfigure"):
        # A file of data keeps every name, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.writelines(as_csv(answer).splitlines(keepends=True))
    note(answer.caption)


def _table(answer: Answer) -> None:
    room = screen_width()
    rule = "─" if "utf" in (sys.stdout.encoding or "utf").lower() else "-"
    is_styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(table_text(answer, room, rule, bold=is_styled))
    if answer.caption:
        caption = "\n".join(wrapped(printable(answer.caption), room))
        print(typer.style(caption, dim=True) if is_styled else caption)


def screen_width() -> int | None:
    """Return the terminal's width. A pipe has none unless COLUMNS says so, which suits grep."""
    if sys.stdout.isatty() or os.environ.get("COLUMNS"):
        return shutil.get_terminal_size().columns
    return None
