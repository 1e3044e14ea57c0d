"""Settles a panel for the writers: its scales, its size, and where each mark lies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.report import style
from perfkb.report.axes import Scale, scale_of
from perfkb.report.plot import Boxes, Labels, Layer, Line, Panel, Plot, Points, Segments

_NAME_LINE = 52
"""So many characters of a row's name fit across a phone."""
_ROW_HEIGHT, LINE_HEIGHT = 18, 13
_CELL_WIDTH = 32
"""In pixels, where an axis has names."""
PRINT_SCALE = 0.6
"""Points on paper for each pixel, which suits type of the size of footnotes."""
_CHARACTER = 4.2
_NARROW = 400
_MIN_HEIGHT = 50
_LEGEND_SYMBOL = 22
"""In points on paper."""
_ALL_MARKED = 20
"""If a panel has a line of more points, each line has only a few markers."""
_MARKERS = 6
_STAGGER = 0.382
"""The golden section, which keeps the markers of any number of lines apart."""


class Placed(NamedTuple):
    """A layer with an array for each of `x` and `y`, and for `x2` and `y2` if it has them."""

    layer: Layer
    at: dict[str, Array]


class Layout(NamedTuple):
    """The marks are in the order of drawing, so the last lie on top."""

    x: Scale
    y: Scale
    marks: list[Placed]


def layout_of(panel: Panel, print_width: float | None = None) -> Layout:
    layers = list(panel.layers)
    if print_width and print_width < _NARROW:
        layers = [
            replace(layer, text=layer.brief) if isinstance(layer, Labels) and layer.brief else layer
            for layer in layers
        ]
    every = [*layers, *(panel.offer.spare if panel.offer else ())]
    x, y = scale_of(panel.x, values_on("x", every)), scale_of(panel.y, values_on("y", every))
    marks = [placed(layer, x, y) for layer in layers]
    marked = [mark for mark in marks if isinstance(mark.layer, Line) and mark.layer.markers]
    if any(len(mark.at["x"]) > _ALL_MARKED for mark in marked):
        marked = [_few_points(mark, number, x, y) for number, mark in enumerate(marked)]
    markers = [
        placed(Points(at["x"], at["y"], line.look, name=line.name, tips=line.tips), x, y)
        for line, at in marked
    ]
    return Layout(x, y, [*reversed(marks), *reversed(markers)])


def _coordinates(layer: Layer) -> dict[str, Array]:
    given = {"x": layer.x, "y": layer.y, "x2": layer.x2, "y2": layer.y2}
    if isinstance(layer, Segments):
        given["x2"] = layer.x if layer.x2 is None else layer.x2
        given["y2"] = layer.y if layer.y2 is None else layer.y2
    arrays = {key: np.array(at, float, ndmin=1) for key, at in given.items() if at is not None}
    return dict(zip(arrays, np.broadcast_arrays(*arrays.values()), strict=True))


def values_on(axis: str, layers: Sequence[Layer]) -> Array:
    given = map(_coordinates, layers)
    return np.concatenate([[], *(at[key] for at in given for key in at if key[0] == axis)])


def placed(layer: Layer, x: Scale, y: Scale) -> Placed:
    """Beyond the axes, lines go on, strokes and boxes end, and other marks become NaN."""
    at = {}
    for key, values in _coordinates(layer).items():
        scale = x if key[0] == "x" else y
        clipped = values.clip(scale.low, scale.high)
        values = np.where(np.isinf(values) | (scale.axis.log & (values <= 0)), clipped, values)
        if isinstance(layer, Segments | Boxes):
            values = clipped
        elif not isinstance(layer, Line):
            values = np.where(values == clipped, values, np.nan)
        at[key] = values
    if not isinstance(layer, Line):
        return Placed(layer, at)
    kept = np.flatnonzero(np.isfinite(list(at.values())).all(axis=0))
    if len(kept) > layer.max_points:
        shares = np.linspace(0, 1, layer.max_points // 2)
        after = _along({key: values[kept] for key, values in at.items()}, shares, x, y)
        # With the point before each, so that steps keep their corners.
        kept = kept[np.unique([0, *after, *(after - 1).clip(0), len(kept) - 1])]
    return Placed(layer, {key: values[kept] for key, values in at.items()})


def _along(line: dict[str, Array], shares: Array, x: Scale, y: Scale) -> Array:
    """Return the indices of the points at these shares of a line's visible length."""
    across, up = x.shares(line["x"]).clip(0, 1), y.shares(line["y"]).clip(0, 1)
    way = np.concatenate([[0], np.cumsum(np.hypot(np.diff(across), np.diff(up)))])
    return np.asarray(np.searchsorted(way, shares * way[-1])).clip(0, len(way) - 1)


def _few_points(line: Placed, number: int, x: Scale, y: Scale) -> Placed:
    """Each line keeps points at other places, and its last one."""
    shares = (np.arange(1, _MARKERS) + number * _STAGGER % 1) / _MARKERS
    last = len(line.at["x"]) - 1
    kept = np.unique([*_along(line.at, shares, x, y), last]) if last > 0 else slice(None)
    return Placed(line.layer, {key: values[kept] for key, values in line.at.items()})


def name_lines(name: str) -> list[str]:
    return style.wrapped(name, _NAME_LINE, ",*")


def size_of(panel: Panel, print_width: float | None = None) -> tuple[float, float]:
    """Return the width and height in pixels, or in points if the width in print is given."""
    if not panel.y.names:
        width = print_width or panel.width
        return width, max(width * panel.height / panel.width, _MIN_HEIGHT)
    lines = max(len(name_lines(name)) for name in panel.y.names)
    height = len(panel.y.names) * (_ROW_HEIGHT + LINE_HEIGHT * (lines - 1))
    if print_width:
        return print_width, height * PRINT_SCALE
    return len(panel.x.names) * _CELL_WIDTH or panel.width, height


def columns_in_print(plot: Plot, width: float) -> int:
    fitting = int(width // (plot.panels[0].width * PRINT_SCALE))
    return max(min(plot.columns, len(plot.panels), fitting), 1)


def legend_columns(panel: Panel, width: float) -> int:
    longest = max((len(look.label) for look in panel.series), default=0)
    return max(int(width // (longest * _CHARACTER + _LEGEND_SYMBOL)), 1)
