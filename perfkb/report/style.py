"""What all charts share. A chart is a Vega-Lite specification, which serves files and the report alike."""

import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from perfkb.questions.cells import printable

Spec = dict[str, Any]

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255")
"""From Okabe and Ito's palette for colour-blind readers, and one of Tol's. Series also differ in shape."""
SHAPES = ("circle", "square", "triangle-up", "cross", "triangle-down", "triangle-right")
BLUE, INK, GREY = COLOURS[0], "#222222", "#B5B5B5"
WIDTH, HEIGHT = 520, 360
CONFIG: Spec = {
    "font": "Helvetica, Arial, sans-serif",
    "background": "white",
    "padding": 10,
    "view": {"stroke": None},
    "axis": {"labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": "normal", "gridColor": "#ECECEC"},
    "axisBand": {"labelLimit": 0, "ticks": False, "domain": False, "labelPadding": 6},
    "legend": {"labelFontSize": 11, "labelLimit": 0, "symbolLimit": 0, "titleFontWeight": "normal", "titleLimit": 0},
    "title": {"anchor": "start", "fontSize": 14, "subtitleFontSize": 11, "subtitleColor": "#555555", "offset": 12},
    "text": {"fontSize": 11, "color": INK},
}


class Chart(NamedTuple):
    """`notes` say how to read it, and what it leaves out."""

    title: str
    spec: Spec
    notes: Sequence[str] = ()


def labels(names: Iterable[str], most: int = 44) -> list[str]:
    """A short label for each name. A long one loses what all begin with, or its middle. No two are the same."""
    texts = [" ".join(printable(name).split()) for name in names]
    common = len(os.path.commonprefix(texts)) if len(texts) > 1 and max(map(len, texts)) > most else 0
    short: dict[str, None] = {}
    for text in texts:
        text = f"{text[:10]}…{text[common - 4 :]}" if common > max(most // 2, 15) else text
        text = text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
        numbered = (text if number == 1 else f"{text} #{number}" for number in itertools.count(1))
        short[next(label for label in numbered if label not in short)] = None
    return [*short]


def look(number: int) -> tuple[str, str]:
    """The colour and shape of a series. The first 42 pairs differ."""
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


def number_axis(field: str, title: str | None, log: bool = False, domain: Sequence[float] | None = None) -> Spec:
    scale: Spec = {"type": "log" if log else "linear"} | ({"domain": [*domain], "nice": False} if domain else {})
    axis: Spec = {"tickCount": 6, "labelOverlap": True, "labelSeparation": 6, "format": ",.6~g"}
    if log and domain and domain[1] / domain[0] >= 100:
        axis["values"] = [10.0**power for power in range(-15, 19) if domain[0] <= 10.0**power <= domain[1]]
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def tooltip(*fields: str) -> list[Spec]:
    return [{"field": field} for field in fields]


def rounded(numbers: Iterable[float]) -> list[float | None]:
    """Six digits are more than any picture shows, and keep a page small. NaN becomes None."""
    return [float(f"{number:.6g}") if number == number else None for number in numbers]
