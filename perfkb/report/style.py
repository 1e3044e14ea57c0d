"""The colours, shapes and shortened names that all charts share."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from perfkb.answers.cells import printable
from perfkb.names import common_prefix

T = TypeVar("T")

_OKABE_AND_ITO = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
COLOURS = (*_OKABE_AND_ITO, "#882255", "#332288", "#999933", "#8C510A")
"""For colour-blind readers: six of Okabe and Ito's, three of Tol's, and a brown."""
_TURNED_TRIANGLES = ("triangle-down", "triangle-right", "triangle-left")
SHAPES = ("circle", "square", "triangle-up", "cross", *_TURNED_TRIANGLES)
SHADES = ("#08457E", "#2F6BA3", "#7FABD1", "#ADCBE5", "#D3E4F2", "#EDF4FA")
"""The colours of a heatmap, from the first rank to the last."""
PHONE_LABEL = 40
"""So many characters fit across a phone."""


class Look(NamedTuple):
    """How a series is drawn. If it has a `label`, it is in the legend."""

    colour: str
    shape: str = "circle"
    label: str = ""

    def called(self, label: str, shape: str = "circle") -> "Look":
        return Look(self.colour, shape, label)


BLUE = Look(COLOURS[0])
SKY_BLUE = Look(COLOURS[5])
INK = Look("#222222")
DARK_GREY = Look("#555555")
MID_GREY = Look("#999999")
GREY = Look("#B5B5B5")


def look(number: int, label: str = "") -> Look:
    """Return the look of the series with that number. The first 70 differ."""
    return Look(COLOURS[number % len(COLOURS)], SHAPES[number % len(SHAPES)], label)


def looks(names: Iterable[str]) -> list[Look]:
    """Return a look for each series, with its shortened name in the legend."""
    return [look(number, label) for number, label in enumerate(labels(names))]


def labels(names: Iterable[str], most: int = 44) -> list[str]:
    """Return distinct labels of about `most` characters. A long name keeps what tells it apart."""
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
    """Keep at most so many characters, with those that follow the `common` ones."""
    if len(text) > most and common > most // 3 + 4:
        text = f"{text[: most // 5]}…{text[common - most // 8 :]}"
    head = most * 3 // 5
    return text if len(text) <= most else f"{text[:head]}…{text[head + 1 - most :]}"


def wrapped(text: str, most: int, signs: str) -> list[str]:
    """Break a text into lines, if possible after a space or one of the `signs`."""
    breaks = "|".join(f".{{1,{most}}}{end}" for end in ("$", f"(?<=[ {signs}])", ""))
    return re.findall(breaks, text) or [""]


def shade(rank: float, last: float) -> int:
    """Return the number of a rank's shade. The first few ranks differ most."""
    return round((len(SHADES) - 1) * math.log(rank) / math.log(max(last, 2)))


def evenly_spaced(items: Sequence[T], most: int) -> list[T]:
    """Return at most so many of the items, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[place * (len(items) - 1) // (most - 1)] for place in range(most)]
