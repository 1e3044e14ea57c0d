"""Writes a plot as Vega-Lite, for image files and for pages.

A row of data is a whole `Layer`, with lists that Vega-Lite flattens. That keeps pages small.
"""

import json
import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from perfkb.answers.cells import printable
from perfkb.report import layout, style
from perfkb.report.axes import Scale
from perfkb.report.layout import AXIS_ROOM, PRINT_SCALE, Layout, Placed
from perfkb.report.plot import (
    Band,
    Labels,
    Layer,
    Line,
    Look,
    Panel,
    Plot,
    Points,
    Segments,
    Size,
    Texts,
)

Spec = dict[str, Any]
"""A part of a Vega-Lite specification."""

_FONT_SIZE = 11
_PRINT_FONT_SIZE = 8
_CHARACTER = 6
_PHONE_WIDTH = 290
"""In pixels. Names on the horizontal axis are slanted unless they also fit a phone."""
_SLANT = -45
_FLUSH = 12
"""A sparse name within so many pixels of an end of its axis does not reach beyond it."""
_DASH = [5, 4]
_LOOK_ALIKES = {ord("\\"): "\N{SET MINUS}", ord('"'): "\N{RIGHT DOUBLE QUOTATION MARK}"}


def config(for_print: bool = False) -> Spec:
    size = _PRINT_FONT_SIZE if for_print else _FONT_SIZE
    fonts = {"labelFontSize": size, "titleFontSize": size, "titleFontWeight": "normal"}
    legend = {**fonts, "labelLimit": 0, "symbolLimit": 0, "titleLimit": 0, "symbolOpacity": 1}
    title: Spec = {"anchor": "start", "subtitleColor": style.DARK_GREY}
    if for_print:
        legend |= {"orient": "bottom", "direction": "horizontal", "offset": 5}
        legend |= {"symbolSize": 30, "rowPadding": 1, "columnPadding": 6}
        title |= {"fontSize": size + 1, "subtitleFontSize": size - 1, "offset": 5}
    else:
        title |= {"fontSize": size + 3, "subtitleFontSize": size, "offset": 12}
    return {
        "font": "Helvetica, Arial, sans-serif",
        "background": "white",
        "padding": {"left": 2, "top": 2, "right": 8, "bottom": 2} if for_print else 10,
        # Vega-Lite would paste the axes' titles, which hold names, into an expression.
        "mark": {"aria": False},
        "view": {"stroke": None},
        "axis": {**fonts, "gridColor": "#ECECEC", "labelLimit": 0},
        "axisX": {"labelSeparation": 6},
        "legend": legend,
        "title": title,
        "text": {"fontSize": size},
    }


def vega_lite(plot: Plot, width: float | None = None, height: float | None = None) -> Spec:
    """Return the specification without `config`. With a `width` in points, it is for print."""
    if len(plot.panels) == 1 and not plot.panels[0].title:
        spec = _panel(plot.panels[0], width and width - AXIS_ROOM, height)
        if width:
            spec |= {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}
        return spec
    columns = layout.columns_in_print(plot, width) if width else plot.columns
    inner = width and width / columns - AXIS_ROOM - _PRINT_FONT_SIZE
    return {
        "concat": [_panel(panel, inner, height) for panel in plot.panels],
        "columns": columns,
        "spacing": _PRINT_FONT_SIZE if width else 20,
        "resolve": {"scale": {"color": "independent", "shape": "independent"}},
    }


def _panel(panel: Panel, print_width: float | None, height: float | None) -> Spec:
    size, zoom = layout.size_of(panel), 1.0
    if print_width:
        size, zoom = Size(print_width, layout.height_in_print(panel, print_width)), PRINT_SCALE
    found = layout.layout_of(panel)
    x = _channel("x", found.x)
    y = _channel("y", found.y)
    if panel.y.names:
        y["scale"]["reverse"] = True
        y["axis"] |= {"ticks": False, "domain": False, "labelPadding": 6, "grid": not panel.x.names}
        y["axis"]["gridOpacity"] = 0.5
    if panel.x.names:
        room = min(size.width / zoom, _PHONE_WIDTH) / _CHARACTER
        x["axis"] |= {"grid": False, "labelFlush": panel.x.sparse and _FLUSH}
        if panel.y.names:
            x["axis"] |= {"orient": "top", "labelAngle": _SLANT, "labelAlign": "left"}
        elif not panel.x.sparse and found.x.room_for(room) < len(panel.x.names):
            x["axis"] |= {"labelAngle": _SLANT, "labelAlign": "right"}
    is_narrow = bool(print_width) and size.width < layout.NARROW
    spec: Spec = {
        "width": size.width,
        "height": height or size.height,
        "encoding": {"x": x, "y": y},
        "layer": _layers(panel, found, zoom, is_narrow),
        "usermeta": _for_the_page(panel, found),
    }
    legend: Spec = {"orient": "top", "direction": "horizontal"} if panel.y.names else {}
    if print_width:
        legend["columns"] = layout.legend_columns(panel.series, print_width)
    for layer in spec["layer"]:
        for channel in {"color", "shape"}.intersection(layer["encoding"]):
            layer["encoding"][channel]["legend"] = legend
    if panel.title:
        font_size = _PRINT_FONT_SIZE if print_width else _FONT_SIZE + 1
        spec["title"] = {"text": printable(panel.title), "fontSize": font_size, "frame": "group"}
    return spec


def _channel(field: str, scale: Scale) -> Spec:
    axis = scale.axis
    ticks, labels = list(scale.ticks), list(scale.ticks.values())
    if not axis.names:
        labels = [label.replace("-", "\N{MINUS SIGN}") for label in labels]
    # With a space in front, since Vega would take texts such as "if" and "constructor" for code.
    texts = json.dumps([f" {printable(label)}" for label in labels])
    return {
        "field": field,
        "type": "quantitative",
        "title": printable(axis.title) or None,
        "stack": None,
        "scale": {
            **({"type": "log"} if axis.log else {"type": "linear", "zero": False}),
            "domain": [scale.low, scale.high],
            "nice": False,
        },
        "axis": {
            "values": ticks,
            "labelExpr": f"slice({texts}[indexof({json.dumps(ticks)}, datum.value)], 1)",
            "labelOverlap": axis.sparse or not axis.names,
        },
    }


def _for_the_page(panel: Panel, found: Layout) -> Spec:
    """Return what a page's script needs to fit the panel to its room, and to highlight curves."""
    meta: Spec = {"layout": "square" if panel.is_square else "wide"}
    if panel.y.names:
        meta = {"layout": "fixed" if panel.x.names else "rows", "rows": len(panel.y.names)}
    if panel.offer:
        spare = [layout.placed(line, found.x, found.y) for line in panel.offer.spare]
        meta["curves"] = {
            "count": panel.offer.total,
            "labels": [[printable(name), label] for name, label in panel.offer.labels.items()],
            "spare": [_row(line, found, False) for line in spare],
        }
    return meta


def _layers(panel: Panel, found: Layout, zoom: float, is_narrow: bool) -> list[Spec]:
    """Neighbours that differ only in their data share a layer, since each is slow to compile."""
    marks = found.marks
    if panel.series and not any(isinstance(mark.layer, Points) for mark in marks):
        # The legend takes its symbols from a layer of points.
        marks = [*marks, layout.placed(Points([], [], panel.series[0]), found.x, found.y)]

    def frame(mark_and_row: tuple[Placed, Spec]) -> Spec:
        (layer, _), row = mark_and_row
        lists = [field for field, value in row.items() if isinstance(value, list)]
        return {
            "transform": [{"flatten": lists}],
            "mark": _mark(layer, zoom),
            "encoding": _encoding(layer, row, panel),
        }

    rows = [_row(mark, found, is_narrow) for mark in marks]
    layers = []
    for shared, group in groupby(zip(marks, rows, strict=True), frame):
        values = [row | {"id": number} for number, (_, row) in enumerate(group)]
        layers.append({"data": {"values": values}, **shared})
    return layers


def _row(mark: Placed, found: Layout, is_narrow: bool) -> Spec:
    layer = mark.layer
    row: Spec = {}
    for field, values in mark.at.items():
        digits = (found.x if field[0] == "x" else found.y).digits
        row[field] = [
            None if math.isnan(value) else float(f"{value:.{digits}g}") for value in values.tolist()
        ]
    texts: dict[str, Texts] = {"series": layer.look.label, "name": layer.name}
    if isinstance(layer, Labels):
        texts |= {"text": layer.text, "brief": layer.brief}
        if is_narrow and layer.brief:
            texts["text"] = layer.brief
    row |= {field: _printable(text) for field, text in texts.items() if len(text)}
    return row | {f"tip{at}": _printable(text) for at, text in enumerate(layer.tips.values())}


def _printable(texts: Texts) -> Texts:
    return printable(texts) if isinstance(texts, str) else [printable(text) for text in texts]


def _mark(layer: Layer, zoom: float) -> Spec:
    mark: Spec = {"type": "rect", "opacity": layer.opacity}
    if not layer.look.label:
        mark["color"] = layer.look.colour
    if isinstance(layer, Line):
        mark |= {"type": "area" if isinstance(layer, Band) else "line", "clip": True}
        mark |= {"order": False, "interpolate": "step-after" if layer.steps else "linear"}
    elif isinstance(layer, Segments):
        mark["type"] = "rule"
    elif isinstance(layer, Points):
        mark |= {"type": "point", "filled": True, "size": layer.size * zoom**2}
        mark["shape"] = "circle" if layer.look.label else layer.look.shape
    elif isinstance(layer, Labels):
        mark |= {"type": "text", "align": layer.align, "dx": layer.dx * zoom, "dy": layer.dy * zoom}
        mark |= {"angle": 270 * layer.upright, "fontWeight": "bold" if layer.bold else "normal"}
    if isinstance(layer, Line | Segments):
        mark |= {"strokeWidth": layer.width * zoom, "strokeDash": _DASH if layer.dashed else []}
    return mark


def _encoding(layer: Layer, row: Spec, panel: Panel) -> Spec:
    encoding: Spec = {field: {"field": field} for field in ("x2", "y2", "text") if field in row}
    if isinstance(layer, Line):
        encoding["detail"] = {"field": "id"}
    if layer.look.label:
        encoding["color"] = _series(panel, [look.colour for look in panel.series])
        if isinstance(layer, Points):
            encoding["shape"] = _series(panel, [_shape(look) for look in panel.series])
    if layer.tips:
        encoding["tooltip"] = [_tip(f"tip{at}", title) for at, title in enumerate(layer.tips)]
    return encoding


def _series(panel: Panel, values: Sequence[str]) -> Spec:
    scale = {"domain": [printable(look.label) for look in panel.series], "range": values}
    title = printable(panel.legend) or None
    return {"field": "series", "type": "nominal", "title": title, "scale": scale}


def _shape(look: Look) -> str:
    return "M-1,-0.12H1V0.12H-1Z" if look.shape == "dash" else look.shape


def _tip(field: str, title: str) -> Spec:
    """Vega-Lite pastes titles into an expression as they are, and some, like `image`, mean more."""
    plain = printable(title).translate(_LOOK_ALIKES)
    return {"field": field, "title": " ".join(plain.split()) + "\N{NO-BREAK SPACE}"}
