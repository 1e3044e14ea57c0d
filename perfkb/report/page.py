"""The HTML page: one file with its styles, scripts and data, which needs no network."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2

from perfkb.answers.answer import Answer
from perfkb.answers.cells import LISTED, TextColumn, is_number, printable
from perfkb.answers.shown_columns import text_columns
from perfkb.report.rendering import converter, missing_pictures
from perfkb.report.sections import Section
from perfkb.report.style import CONFIG, caption_lines

MOST_ROWS = 1000
_MOST_LISTED = 5 * LISTED


class _Cell(NamedTuple):
    """Its text and, if it is a number, the exact value that it sorts by."""

    text: str
    number: Any


class _Table(NamedTuple):
    columns: list[TextColumn]
    rows: list[list[_Cell]]
    left_out: int


def page(title: str, caption: str, sections: Sequence[Section]) -> str:
    """Without the extra for pictures, it has the findings and tables alone."""
    drawn = any(part.charts for section in sections for part in section.parts)
    lack = missing_pictures() if drawn else ""
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.from_string(_asset("page.html")).render(
        title=title,
        caption=caption,
        sections=sections,
        style=_asset("page.css"),
        script=_asset("page.js"),
        library=_library() if drawn and not lack else "",
        lack=lack,
        config=CONFIG,
        table_of=_table,
        caption_lines=caption_lines,
    )


def _asset(name: str) -> str:
    return files("perfkb.report").joinpath(name).read_text("utf-8")


@cache
def _library() -> str:
    """Vega and Vega-Lite, without the texts that would end a script element."""
    bundle = str(converter().javascript_bundle())
    return bundle.replace("</script", r"<\/script").replace("<!--", r"\x3C!--")


def _table(answer: Answer) -> _Table:
    shown = answer.rows[:MOST_ROWS]
    columns = text_columns(replace(answer, rows=shown), _MOST_LISTED)
    rows = []
    for at, row in enumerate(shown):
        numbers = [row[name] if is_number(row[name]) else None for name in answer.columns]
        texts = [column.cells[at] for column in columns]
        rows.append(list(map(_Cell, texts, numbers)))
    return _Table(columns, rows, left_out=len(answer.rows) - len(shown))
