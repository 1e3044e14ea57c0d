"""The HTML page: one file with its styles, scripts and data, which asks nothing of the network."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from perfkb.answers.answer import Answer
from perfkb.answers.cells import LISTED, is_number, printable, text_columns
from perfkb.report.picture import caption_lines, converter, missing_pictures
from perfkb.report.style import CONFIG, Chart

MOST_ROWS = 1000


@dataclass
class Part:
    """A query with what came of it. Its reader picks one of several `charts`, or with a `picker` two algorithms."""

    query: str = ""
    table: Answer | None = None
    charts: Sequence[Chart] = ()
    caption: str = ""
    remark: str = ""
    picker: dict[str, Any] | None = None


@dataclass
class Section:
    """Its `findings` also open the page. A `remark` says why something is not there."""

    title: str
    findings: Sequence[str] = ()
    parts: list[Part] = field(default_factory=list)
    remark: str = ""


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
    own = {
        name: files("perfkb.report").joinpath(f"page.{name}").read_text("utf-8")
        for name in ("html", "css", "js")
    }
    return environment.from_string(own["html"]).render(
        title=title,
        caption=caption,
        sections=sections,
        style=own["css"],
        script=own["js"],
        library=_library() if drawn and not lack else "",
        lack=lack,
        config=CONFIG,
        table_of=_table,
        caption_lines=caption_lines,
    )


@cache
def _library() -> str:
    return (
        str(converter().javascript_bundle())
        .replace("</script", r"<\/script")
        .replace("<!--", r"\x3C!--")
    )


def _table(answer: Answer) -> dict[str, Any]:
    """Each cell is its text and, of a number, the exact value that it sorts by."""
    rows = answer.rows[:MOST_ROWS]
    columns = text_columns(answer.columns, rows, LISTED * 5)
    exact = [
        [row[name] if is_number(row[name]) else None for name in answer.columns] for row in rows
    ]
    texts = zip(*(column.cells for column in columns), strict=True)
    cells = [list(zip(*each, strict=True)) for each in zip(texts, exact, strict=True)]
    return {"columns": columns, "rows": cells, "left_out": len(answer.rows) - len(rows)}
