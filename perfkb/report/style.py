"""What all charts share. A chart is a Vega-Lite specification, which serves files and the report alike."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from perfkb.answers.cells import printable
from perfkb.names import common_prefix

Spec = dict[str, Any]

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
"""For colour-blind readers: six of Okabe and Ito's, three of Tol's, and a brown. Series also differ in shape."""
SHAPES = (
    "circle",
    "square",
    "triangle-up",
    "cross",
    "triangle-down",
    "triangle-right",
    "triangle-left",
)
BLUE, INK, GREY = COLOURS[0], "#222222", "#B5B5B5"
WIDTH, HEIGHT = 520, 360
CONFIG: Spec = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "padding": 10,
    "mark": {
        "aria": False
    },  # Vega-Lite would paste the axes' titles, which hold names, into an expression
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
        "subtitleColor": "#555555",
        "offset": 12,
    },
    "text": {"fontSize": 11, "color": INK},
}


class Chart(NamedTuple):
    """`notes` say how to read it, and what it leaves out."""

    title: str
    spec: Spec
    notes: Sequence[str] = ()


def labels(names: Iterable[str], most: int = 44) -> list[str]:
    """A short label for each name. A long one keeps the part in which it differs from others. No two are the same."""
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
        numbered = (label if number == 1 else f"{label} #{number}" for number in itertools.count(1))
        short[next(each for each in numbered if each not in short)] = None
    return [*short]


def _cut(text: str, common: int, most: int) -> str:
    """At most so many characters, with those that follow the `common` ones."""
    if len(text) > most and common > most // 3 + 4:
        text = f"{text[: most // 5]}…{text[common - most // 8 :]}"
    return (
        text if len(text) <= most else f"{text[: most * 3 // 5]}…{text[most * 3 // 5 + 1 - most :]}"
    )


def look(number: int) -> tuple[str, str]:
    """The colour and shape of a series. The first 70 pairs differ."""
    return COLOURS[number % len(COLOURS)], SHAPES[number % len(SHAPES)]


def series_channels(looks: Mapping[str, tuple[str, str]], title: str | None) -> Spec:
    """Colour and shape by the field `series`, in one legend."""
    return {
        channel: {
            "field": "series",
            "type": "nominal",
            "title": title,
            "scale": {"domain": [*looks], "range": [each[at] for each in looks.values()]},
        }
        for at, channel in enumerate(("color", "shape"))
    }


def number_axis(
    field: str, title: str | None, log: bool = False, domain: Sequence[float] | None = None
) -> Spec:
    scale: Spec = {"type": "log" if log else "linear"} | (
        {"domain": [*domain], "nice": False} if domain else {}
    )
    axis: Spec = {"tickCount": 6, "labelOverlap": True, "labelSeparation": 6, "format": ",.6~g"}
    if log and domain and domain[1] / domain[0] >= 100:
        axis["values"] = [
            10.0**power for power in range(-15, 19) if domain[0] <= 10.0**power <= domain[1]
        ]
    return {
        "field": field,
        "type": "quantitative",
        "title": title,
        "scale": scale,
        "axis": axis,
        "stack": None,
    }


def tooltip(*fields: str) -> list[Spec]:
    return [{"field": field} for field in fields]


def rounded(numbers: Iterable[float]) -> list[float | None]:
    """Six digits are more than any picture shows, and keep a page small. NaN becomes None."""
    return [float(f"{number:.6g}") if number == number else None for number in numbers]
