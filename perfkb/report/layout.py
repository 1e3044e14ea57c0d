"""Settles a panel for the writers: its scales, its size, and where each mark lies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.report.axes import Scale, scale_of
from perfkb.report.plot import Boxes, Layer, Line, Look, Panel, Plot, Points, Segments, Size

ROW_HEIGHT = 18
CELL_WIDTH = 32
"""In pixels, where an axis has names."""
PRINT_SCALE = 0.6
"""Points on paper for each pixel, which suits type of the size of footnotes."""
CHARACTER = 4.2
AXIS_ROOM = 48
NARROW = 400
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


def layout_of(panel: Panel) -> Layout:
    given = [_coordinates(layer) for layer in panel.layers]
    spare = [_coordinates(line) for line in panel.offer.spare] if panel.offer else []
    x = scale_of(panel.x, _values_on("x", given + spare))
    y = scale_of(panel.y, _values_on("y", given + spare))
    marks = [placed(layer, x, y) for layer in panel.layers]
    marked = [mark for mark in marks if isinstance(mark.layer, Line) and mark.layer.markers]
    if any(len(mark.at["x"]) > _ALL_MARKED for mark in marked):
        marked = [_few_points(mark, number, x, y) for number, mark in enumerate(marked)]
    markers = [
        placed(Points(at["x"], at["y"], line.look, name=line.name, tips=line.tips), x, y)
        for line, at in marked
    ]
    return Layout(x, y, [*reversed(marks), *reversed(markers)])


def sharing_y(panels: Sequence[Panel]) -> list[Panel]:
    """Return the panels with one vertical axis, which holds the marks of all."""
    given = [_coordinates(layer) for panel in panels for layer in panel.layers]
    scale = scale_of(panels[0].y, _values_on("y", given))
    y = replace(scale.axis, low=scale.low, high=scale.high, ticks=list(scale.ticks))
    return [replace(panel, y=y) for panel in panels]


def _coordinates(layer: Layer) -> dict[str, Array]:
    given = {"x": layer.x, "y": layer.y, "x2": layer.x2, "y2": layer.y2}
    if isinstance(layer, Segments):
        given["x2"] = layer.x if layer.x2 is None else layer.x2
        given["y2"] = layer.y if layer.y2 is None else layer.y2
    arrays = {key: np.array(at, float, ndmin=1) for key, at in given.items() if at is not None}
    return dict(zip(arrays, np.broadcast_arrays(*arrays.values()), strict=True))


def _values_on(axis: str, layers: Sequence[dict[str, Array]]) -> Array:
    return np.concatenate([[], *(at[key] for at in layers for key in at if key[0] == axis)])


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


def size_of(panel: Panel) -> Size:
    """Return the size on a screen."""
    if not panel.y.names:
        return panel.size
    width = len(panel.x.names) * CELL_WIDTH or panel.size.width
    return Size(width, len(panel.y.names) * ROW_HEIGHT)


def height_in_print(panel: Panel, width: float) -> float:
    """Return the height in points of a panel whose plotting area is that wide."""
    if panel.y.names:
        return size_of(panel).height * PRINT_SCALE
    return max(width * panel.size.height / panel.size.width, _MIN_HEIGHT)


def columns_in_print(plot: Plot, width: float) -> int:
    fitting = int(width // (plot.panels[0].size.width * PRINT_SCALE))
    return max(min(plot.columns, len(plot.panels), fitting), 1)


def legend_columns(series: Sequence[Look], width: float) -> int:
    entry = max((len(look.label) for look in series), default=0) * CHARACTER + _LEGEND_SYMBOL
    return max(int(width // entry), 1)
