"""The colours, shapes and shortened names that all charts share."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from perfkb.answers.cells import printable
from perfkb.names import common_prefix, plain

Item = TypeVar("Item")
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
SHADES = ("#08457E", "#2F6BA3", "#7FABD1", "#ADCBE5", "#D3E4F2", "#EDF4FA")
"""Of a heatmap, from the first rank to the last."""
PHONE_LABEL = 40
"""So many characters fit across a phone."""
_CAPTION_WIDTH = 115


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


def shade(rank: float, last: float) -> int:
    """Return the number of a rank's shade. The first few ranks differ most."""
    return round((len(SHADES) - 1) * math.log(rank) / math.log(max(last, 2)))


def evenly_spaced(items: Sequence[Item], most: int) -> list[Item]:
    """Return at most so many of the items, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[place * (len(items) - 1) // (most - 1)] for place in range(most)]


def exact(numbers: Iterable[float]) -> list[float | None]:
    """Return all digits but a float's rounding noise, and whole numbers as such. NaN is None."""
    cleaned = (float(f"{number:.15g}") for number in numbers)
    return [None if math.isnan(number) else plain(number) for number in cleaned]
