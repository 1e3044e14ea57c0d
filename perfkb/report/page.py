"""The HTML page: one file with its styles, scripts and data, which needs no network."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import jinja2

from perfkb.answers.answer import Answer
from perfkb.answers.cells import numbers_in, printable
from perfkb.answers.history_answers import Steps
from perfkb.answers.table import LISTED, Column, columns_of
from perfkb.names import abbreviated
from perfkb.report import style
from perfkb.report.plot import Plot
from perfkb.report.rendering import missing_pictures, script_library
from perfkb.report.vega_lite import caption_lines, config, vega_lite
from perfkb.report.wording import MAX_ROWS

NO_TABLE = Answer([], [])


class Part(NamedTuple):
    """A query with what came of it. If it was refused, the `remark` says why.

    Its reader picks one of several `charts`, or with a `picker` two algorithms. One that is
    `folded` shows only its `title` until it is opened. The filter of a `ranking` chooses
    algorithms for the whole page, and the cells of a `heatmap` are shaded by their ranks.
    """

    query: str = ""
    table: Answer = NO_TABLE
    charts: Sequence[Plot] = ()
    caption: str = ""
    remark: str = ""
    picker: dict[str, Any] | None = None
    title: str = ""
    role: Literal["", "folded", "ranking", "heatmap"] = ""


class Section(NamedTuple):
    """Its `findings` also open the page. A `remark` says why something is not there.

    If it is `tabbed`, one part shows at a time. It may offer the page's `choices` of algorithms.
    `standings` has sentences about single ones, which show while the reader has chosen them.
    """

    title: str
    findings: Sequence[str] = ()
    parts: Sequence[Part] = ()
    remark: str = ""
    tabbed: bool = False
    choices: Sequence[str] = ()
    standings: Mapping[str, list[str]] = {}


class Names(NamedTuple):
    """Each algorithm is a `noun`, and is also found by its `aliases`. Instances have `labels`."""

    noun: str = "algorithm"
    aliases: Mapping[str, Sequence[str]] = {}
    labels: Mapping[str, str] = {}


class _Table(NamedTuple):
    """Each row above the totals is about one of the `algorithms`, or about none."""

    columns: list[Column]
    algorithms: list[str | None]
    left_out: int
    last_rank: float


def page(title: str, caption: str, sections: Sequence[Section], names: Names) -> str:
    """Without the extra for pictures, it has the findings and tables alone."""
    has_charts = any(part.charts for section in sections for part in section.parts)
    lack = missing_pictures() if has_charts else ""
    choices = next((section.choices for section in sections[::-1] if section.choices), [])
    settings = {
        "config": config(),
        "algorithms": [printable(name) for name in choices],
        "shortNames": _short_names(choices),
        "aliases": [names.aliases.get(name, ()) for name in choices],
        "colours": style.COLOURS,
        "shapes": style.SHAPES,
        "grey": style.GREY.colour,
        "darkGrey": style.DARK_GREY.colour,
        "ink": style.INK.colour,
    }
    return _template().render(
        title=title,
        caption=caption,
        sections=sections,
        names=names,
        places={name: place for place, name in enumerate(choices)},
        library=script_library() if has_charts and not lack else "",
        lack=lack,
        settings=settings,
    )


def _table(answer: Answer) -> _Table:
    whole = answer.folded() if isinstance(answer, Steps) else answer
    shown = whole.picked(range(min(len(whole.body), MAX_ROWS)))
    columns = columns_of(shown, 5 * LISTED)
    algorithms = [name if isinstance(name, str) else None for name in shown.algorithms]
    ranks = [rank for column in columns if column.algorithm for rank in numbers_in(column.values)]
    left_out = len(whole) - len(shown)
    return _Table(columns, algorithms or [None] * len(shown.body), left_out, max(ranks, default=1))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["asset"] = _asset
    environment.filters |= {
        "printable": printable,
        "abbreviated": abbreviated,
        "labels": style.labels,
        "menu_labels": _short_names,
        "shade": style.shade,
        "caption_lines": caption_lines,
        "table": _table,
        "chart": lambda plot: {"title": plot.title, "spec": vega_lite(plot), "notes": plot.notes},
    }
    return environment.get_template("page.html")


def _short_names(names: Iterable[str]) -> list[str]:
    return style.labels(map(abbreviated, names), style.PHONE_LABEL)


def _asset(name: str) -> str:
    return files("perfkb.report").joinpath(name).read_text("utf-8")
