"""The HTML page: one file with its styles, scripts and data, which needs no network."""

import re
from collections.abc import Iterable
from functools import cache, partial
from importlib.resources import files

import jinja2

from perfkb.answers.cells import printable
from perfkb.names import abbreviated
from perfkb.report import style
from perfkb.report.page_tables import table_of
from perfkb.report.plot import Plot
from perfkb.report.rendering import converter, missing_pictures
from perfkb.report.sections import Contents
from perfkb.report.style import caption_lines
from perfkb.report.vega_lite import Spec, config, vega_lite

_SCRIPTS = (
    "page_memory.js",
    "page_choice.js",
    "page_sorting.js",
    "page_scrolling.js",
    "page_fitting.js",
    "page_highlights.js",
    "page_hover.js",
    "page_pair.js",
    "page_instances.js",
    "page_figures.js",
    "page.js",
)
"""An inline module cannot import, so these are joined into one. Each uses only earlier ones."""


def page(title: str, contents: Contents) -> str:
    """Without the extra for pictures, it has the findings and tables alone."""
    drawn = any(part.charts for section in contents.sections for part in section.parts)
    lack = missing_pictures() if drawn else ""
    places = {name: at for at, name in enumerate(contents.algorithms)}
    settings = {
        "config": config(),
        "algorithms": [printable(name) for name in contents.algorithms],
        "shortNames": _short_names(contents.algorithms),
        "aliases": [contents.aliases.get(name, ()) for name in contents.algorithms],
        "colours": style.COLOURS,
        "shapes": style.SHAPES,
        "grey": style.GREY,
        "darkGrey": style.DARK_GREY,
        "ink": style.INK,
    }
    return _template().render(
        title=title,
        caption=contents.caption,
        sections=contents.sections,
        noun=contents.noun,
        places=places,
        style=_asset("page.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
        library=_library() if drawn and not lack else "",
        lack=lack,
        settings=settings,
        table_of=partial(table_of, places=places, files=contents.files),
        caption_lines=caption_lines,
    )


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
    environment.filters |= {
        "printable": printable,
        "menu_labels": _short_names,
        "abbreviated": abbreviated,
        "name_parts": _name_parts,
        "for_the_script": _for_the_script,
    }
    return environment.get_template("page.html")


def _short_names(names: Iterable[str]) -> list[str]:
    return style.labels(map(abbreviated, names), style.PHONE_LABEL)


def _name_parts(text: str) -> list[str]:
    """A line may end after each."""
    return re.split(r"(?<=[*_,/])", text)


def _for_the_script(chart: Plot) -> Spec:
    return {"title": chart.title, "spec": vega_lite(chart), "notes": list(chart.notes)}


def _asset(name: str) -> str:
    return files("perfkb.report").joinpath(name).read_text("utf-8")


@cache
def _library() -> str:
    """Vega and Vega-Lite, without the texts that would end a script element."""
    bundle = str(converter().javascript_bundle())
    return bundle.replace("</script", r"<\/script").replace("<!--", r"\x3C!--")
