"""What all charts share. A chart is a Vega-Lite specification, for files and the report alike."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from perfkb.answers.cells import printable
from perfkb.errors import PerfkbError
from perfkb.names import common_prefix

Spec = dict[str, Any]
"""A part of a Vega-Lite specification."""
Rows = Sequence[Mapping[str, Any]]

COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#882255",
    "#332288",
    "#999933",
    "#8C510A",
)
"""For colour-blind readers: six of Okabe and Ito's, three of Tol's, and a brown."""
SHAPES = (
    "circle",
    "square",
    "triangle-up",
    "cross",
    "triangle-down",
    "triangle-right",
    "triangle-left",
)
BLUE = COLOURS[0]
SKY_BLUE = COLOURS[5]
INK = "#222222"
DARK_GREY = "#555555"
MID_GREY = "#999999"
GREY = "#B5B5B5"
WIDTH = 520
HEIGHT = 360
_CAPTION_WIDTH = 115
_POWERS_OF_TEN = [10.0**power for power in range(-15, 19)]
_LOOK_ALIKES = {ord("\\"): "\N{SET MINUS}", ord('"'): "\N{RIGHT DOUBLE QUOTATION MARK}"}
CONFIG: Spec = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "padding": 10,
    # Vega-Lite would paste the axes' titles, which hold names, into an expression.
    "mark": {"aria": False},
    "view": {"stroke": None},
    "axis": {
        "labelFontSize": 11,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#ECECEC",
    },
    "axisBand": {"labelLimit": 0, "ticks": False, "domain": False, "labelPadding": 6},
    "legend": {
        "labelFontSize": 11,
        "labelLimit": 0,
        "symbolLimit": 0,
        "titleFontWeight": "normal",
        "titleLimit": 0,
    },
    "title": {
        "anchor": "start",
        "fontSize": 14,
        "subtitleFontSize": 11,
        "subtitleColor": DARK_GREY,
        "offset": 12,
    },
    "text": {"fontSize": 11, "color": INK},
}


class Look(NamedTuple):
    """Series differ in both."""

    colour: str
    shape: str


class Trace(NamedTuple):
    """One series by itself, for pgfplots. One without a `label` is not in the legend.

    A `band` is the rectangle between its two points, and `bars` have names as their `y`.
    """

    kind: Literal["line", "steps", "points", "guide", "dashed", "band", "bars"]
    x: Sequence[float]
    y: Sequence[Any]
    look: Look = Look(BLUE, "circle")
    label: str = ""


class Chart(NamedTuple):
    """`notes` say how to read it, and what it leaves out. Some can be drawn from `traces` too."""

    title: str
    spec: Spec
    notes: Sequence[str] = ()
    traces: Sequence[Trace] = ()


def caption_lines(caption: str, length: int = _CAPTION_WIDTH) -> list[str]:
    lines = printable(caption).splitlines()
    return [part for line in lines for part in textwrap.wrap(line, length)]


def labels(names: Iterable[str], most: int = 44) -> list[str]:
    """Distinct labels of about `most` characters. A long name keeps what tells it apart."""
    texts = [" ".join(printable(name).split()) for name in names]
    common = len(common_prefix(texts)) if len(texts) > 1 else 0
    cut = [_cut(text, common, most) for text in texts]
    alike = defaultdict(list)
    for label, text in zip(cut, texts, strict=True):
        alike[label].append(text)
    short: dict[str, None] = {}
    for label, text in zip(cut, texts, strict=True):
        if len(alike[label]) > 1:
            label = _cut(text, len(common_prefix(alike[label])), most)
        unique, number = label, 1
        while unique in short:
            number += 1
            unique = f"{label} #{number}"
        short[unique] = None
    return list(short)


def _cut(text: str, common: int, most: int) -> str:
    """At most so many characters, with those that follow the `common` ones."""
    if len(text) > most and common > most // 3 + 4:
        text = f"{text[: most // 5]}…{text[common - most // 8 :]}"
    if len(text) <= most:
        return text
    head = most * 3 // 5
    tail = most - head - 1
    return f"{text[:head]}…{text[-tail:]}"


def look(number: int) -> Look:
    """That of a series. The first 70 differ."""
    return Look(COLOURS[number % len(COLOURS)], SHAPES[number % len(SHAPES)])


def point_mark(size: int, opacity: float = 1) -> Spec:
    return {"type": "point", "filled": True, "size": size, "opacity": opacity}


def series_channels(looks: Mapping[str, Look], title: str | None) -> Spec:
    """Colour and shape by the field `series`, in one legend."""

    def channel(values: list[str]) -> Spec:
        scale = {"domain": list(looks), "range": values}
        return {"field": "series", "type": "nominal", "title": title, "scale": scale}

    return {
        "color": channel([each.colour for each in looks.values()]),
        "shape": channel([each.shape for each in looks.values()]),
    }


def number_axis(
    field: str, title: str | None, log: bool = False, domain: Sequence[float] | None = None
) -> Spec:
    scale: Spec = {"type": "log" if log else "linear"}
    axis: Spec = {"tickCount": 6, "labelOverlap": True, "labelSeparation": 6, "format": ",.6~g"}
    if domain:
        low, high = domain
        scale |= {"domain": [low, high], "nice": False}
        if log and high / low >= 100:
            axis["values"] = [power for power in _POWERS_OF_TEN if low <= power <= high]
    return {
        "field": field,
        "type": "quantitative",
        "title": title,
        "scale": scale,
        "axis": axis,
        "stack": None,
    }


def not_on_log_axis() -> PerfkbError:
    hint = "Start the range above 0, or add the setting log = false."
    return PerfkbError("this axis is logarithmic, so its range must lie above 0", hint=hint)


def tooltip(*fields: str) -> list[Spec]:
    return [{"field": field} for field in fields]


def titled_tip(field: str, title: str) -> Spec:
    """A line of a tooltip whose title is a user's text.

    Vega-Lite pastes titles into an expression as they are, and some, such as `image`, mean more.
    """
    plain = printable(title).translate(_LOOK_ALIKES)
    return {"field": field, "title": " ".join(plain.split()) + "\N{NO-BREAK SPACE}"}


def rounded(numbers: Iterable[float]) -> list[float | None]:
    """Six digits are more than any picture shows, and keep a page small. NaN becomes None."""
    return [None if math.isnan(number) else float(f"{number:.6g}") for number in numbers]
