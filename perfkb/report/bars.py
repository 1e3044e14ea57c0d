"""Charts with a line for each row of an answer: bars, and estimates with intervals."""

import math
from typing import Any, NamedTuple

import numpy as np

from perfkb.answers.cells import cell_text, is_number
from perfkb.errors import PerfkbError, counted
from perfkb.report import style
from perfkb.report.plot import Axis, Labels, Layer, Look, Panel, Plot, Points, Segments, Size
from perfkb.report.style import Rows

MAX_ROWS = 70
_SIZE = Size(400, 0)
_BAR_WIDTH = 13
_INNER_WIDTH = 5
_LABEL_LENGTH = 72
_GREY_TEXT = Look(style.DARK_GREY)


class _Drawn(NamedTuple):
    """The rows that have a number to draw, and `notes` on the others."""

    rows: Rows
    names: list[str]
    values: list[float]
    notes: list[str]

    def plot(self, title: str, x: Axis, layers: list[Layer]) -> Plot:
        y = Axis(names=style.labels(self.names, _LABEL_LENGTH))
        return Plot(title, [Panel(x, y, layers, size=_SIZE)], self.notes)


def bars(
    title: str, rows: Rows, label: str, value: str, axis: str, inner: str | None = None
) -> Plot:
    """An `inner` column is drawn as a narrower bar inside each one."""
    drawn = _drawn(rows, label, value)
    names, values, places = drawn.names, drawn.values, range(len(drawn.rows))
    texts = [_short(number) for number in values]
    look = Look(style.SKY_BLUE, "square", value) if inner else Look()
    tips = {"name": names, "value": texts}
    layers: list[Layer] = [
        Segments(0, places, look, x2=values, width=_BAR_WIDTH, name=names, tips=tips),
        Labels(
            np.maximum(values, 0), places, _GREY_TEXT, text=texts, align="left", dx=6, name=names
        ),
    ]
    if inner:
        parts = [row[inner] for row in drawn.rows]
        look = Look(style.INK, "square", inner)
        layers.insert(0, Segments(0, places, look, x2=parts, width=_INNER_WIDTH, name=names))
    return drawn.plot(title, Axis(axis, low=0 if min(values) >= 0 else None), layers)


def intervals(
    title: str, rows: Rows, label: str, value: str, axis: str, zero: bool = True, log: bool = False
) -> Plot:
    """Draw each `value` with its `low` and `high`, which a row may lack.

    `zero` draws a line at no change: at 0, or on a `log` axis at 1.
    """
    drawn = _drawn(rows, label, value)
    names, values, places = drawn.names, drawn.values, range(len(drawn.rows))
    lows, highs = (
        [float(row[end] if _is_finite(row.get(end)) else row[value]) for row in drawn.rows]
        for end in ("low", "high")
    )
    brief = [_short(number) for number in values]
    texts = [
        text if low == high else f"{text} [{_short(low)} to {_short(high)}]"
        for text, low, high in zip(brief, lows, highs, strict=True)
    ]
    neutral = 1 if log else 0
    ends = np.maximum(highs, values).clip(neutral if zero else -math.inf)
    layers: list[Layer] = [
        Points(values, places, name=names, tips={"name": names, "value": texts}),
        Segments(lows, places, x2=highs, width=2, name=names),
        Labels(ends, places, _GREY_TEXT, text=texts, brief=brief, align="left", dx=6, name=names),
    ]
    if zero:
        layers.append(Segments(neutral, -math.inf, Look(style.MID_GREY), y2=math.inf, width=1))
    return drawn.plot(title, Axis(axis, log=log), layers)


def _is_finite(value: Any) -> bool:
    return is_number(value) and math.isfinite(value)


def _drawn(rows: Rows, label: str, value: str) -> _Drawn:
    numbers = [row for row in rows if _is_finite(row[value])]
    drawn = numbers[:MAX_ROWS]
    if not drawn:
        raise PerfkbError("the answer has no numbers to draw")
    notes = []
    if len(numbers) < len(rows):
        notes.append(f"Left out for having no number: {counted(len(rows) - len(numbers), 'row')}.")
    if len(drawn) < len(numbers):
        notes.append(f"Only the first {len(drawn)} of {len(numbers):,} rows are drawn.")
    names = [cell_text(row[label], most=4) for row in drawn]
    return _Drawn(drawn, names, [float(row[value]) for row in drawn], notes)


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.4g}"
