"""Writes a plot as Vega-Lite, for image files and for pages.

A row of data is a whole `Layer`, with lists that Vega-Lite flattens. That keeps pages small.
"""

import json
import math
import textwrap
from typing import Any

from perfkb.answers.cells import printable
from perfkb.report import layout, style
from perfkb.report.axes import Scale
from perfkb.report.layout import PRINT_SCALE, Layout, Placed
from perfkb.report.plot import Band, Labels, Layer, Line, Panel, Plot, Points, Segments, Texts

Spec = dict[str, Any]
"""A part of a Vega-Lite specification."""

_FONT_SIZE = 11
_PRINT_FONT_SIZE = 8
_AXIS_ROOM = 48
_CHARACTER = 6
_PHONE_WIDTH = 290
"""In pixels. Names on the horizontal axis are slanted unless they also fit a phone."""
_CAPTION_LENGTH = 115
_CAPTION_CHARACTER = 3.8
"""The width of a character in a printed caption, in points."""
_SLANT = -45
_FLUSH = 12
"""A sparse name within so many pixels of an end of its axis does not reach beyond it."""
_DASH = [5, 4]
_DASH_SHAPE = "M-1,-0.12H1V0.12H-1Z"
_LOOK_ALIKES = {ord("\\"): "\N{SET MINUS}", ord('"'): "\N{RIGHT DOUBLE QUOTATION MARK}"}


def config(for_print: bool = False) -> Spec:
    size = _PRINT_FONT_SIZE if for_print else _FONT_SIZE
    fonts = {"labelFontSize": size, "titleFontSize": size, "titleFontWeight": "normal"}
    legend = {**fonts, "labelLimit": 0, "symbolLimit": 0, "titleLimit": 0, "symbolOpacity": 1}
    title: Spec = {"anchor": "start", "subtitleColor": style.DARK_GREY.colour}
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


def caption_lines(caption: str, print_width: float | None = None) -> list[str]:
    length = int(print_width / _CAPTION_CHARACTER) if print_width else _CAPTION_LENGTH
    lines = printable(caption).splitlines()
    return [part for line in lines for part in textwrap.wrap(line, length)]


def vega_lite(plot: Plot, width: float | None = None, height: float | None = None) -> Spec:
    """Return the specification without `config`. With a `width` in points, it is for print."""
    if len(plot.panels) == 1 and not plot.panels[0].title:
        spec = _panel(plot.panels[0], width and width - _AXIS_ROOM, height)
        if width:
            spec |= {"width": width, "autosize": {"type": "fit-x", "contains": "padding"}}
        return spec
    columns = layout.columns_in_print(plot, width) if width else plot.columns
    inner = width and width / columns - _AXIS_ROOM - _PRINT_FONT_SIZE
    return {
        "concat": [_panel(panel, inner, height) for panel in plot.panels],
        "columns": columns,
        "spacing": _PRINT_FONT_SIZE if width else 20,
        "resolve": {"scale": {"color": "independent", "shape": "independent"}},
    }


def _panel(panel: Panel, print_width: float | None, height: float | None) -> Spec:
    width, usual_height = layout.size_of(panel, print_width)
    zoom = PRINT_SCALE if print_width else 1.0
    found = layout.layout_of(panel, print_width)
    x, y = _channel("x", found.x), _channel("y", found.y)
    if panel.y.names:
        y["scale"]["reverse"] = True
        y["axis"] |= {"ticks": False, "domain": False, "labelPadding": 6, "grid": not panel.x.names}
        y["axis"]["gridOpacity"] = 0.5
        # Vega centres only the first line of a name on its row.
        count = f"length({y['axis']['labelExpr']})"
        y["axis"]["labelOffset"] = {"expr": f"{layout.LINE_HEIGHT / 2} * (1 - {count})"}
    if panel.x.names:
        room = min(width / zoom, _PHONE_WIDTH) / _CHARACTER
        x["axis"] |= {"grid": False, "labelFlush": panel.x.sparse and _FLUSH}
        if panel.y.names:
            x["axis"] |= {"orient": "top", "labelAngle": _SLANT, "labelAlign": "left"}
        elif not panel.x.sparse and found.x.room_for(room) < len(panel.x.names):
            x["axis"] |= {"labelAngle": _SLANT, "labelAlign": "right"}
    spec: Spec = {
        "width": width,
        "height": height or usual_height,
        "encoding": {"x": x, "y": y},
        "layer": _layers(panel, found, zoom, _series(panel, print_width)),
        "usermeta": _for_the_page(panel, found),
    }
    if panel.title:
        font_size = _PRINT_FONT_SIZE if print_width else _FONT_SIZE + 1
        lines = style.wrapped(printable(panel.title), style.PHONE_LABEL, "/._")
        spec["title"] = {"text": lines, "fontSize": font_size, "frame": "group"}
    return spec


def _channel(field: str, scale: Scale) -> Spec:
    axis = scale.axis
    ticks, labels = list(scale.ticks), list(scale.ticks.values())
    if not axis.names:
        labels = [label.replace("-", "\N{MINUS SIGN}") for label in labels]
    # With a space in front, since Vega would take texts such as "if" and "constructor" for code.
    texts = json.dumps([" " + "\n".join(layout.name_lines(printable(own))) for own in labels])
    label = f"slice({texts}[indexof({json.dumps(ticks)}, datum.value)], 1)"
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
            "labelExpr": f"split({label}, '\\n')" if axis.names else label,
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
            "spare": [_row(line, found) for line in spare],
        }
    return meta


def _series(panel: Panel, print_width: float | None) -> Spec:
    """Return the channels of colour and shape, with their legend."""
    legend: Spec = {"orient": "top", "direction": "horizontal"} if panel.y.names else {}
    if print_width:
        legend["columns"] = layout.legend_columns(panel, print_width)
    title = printable(panel.legend) or None
    channel = {"field": "series", "type": "nominal", "title": title, "legend": legend}
    domain = [printable(look.label) for look in panel.series]
    colours = [look.colour for look in panel.series]
    shapes = [_DASH_SHAPE if look.shape == "dash" else look.shape for look in panel.series]
    return {
        "color": channel | {"scale": {"domain": domain, "range": colours}},
        "shape": channel | {"scale": {"domain": domain, "range": shapes}},
    }


def _layers(panel: Panel, found: Layout, zoom: float, series: Spec) -> list[Spec]:
    """Neighbours that differ only in their data share a layer, since each is slow to compile."""
    marks = found.marks
    if panel.series and not any(isinstance(mark.layer, Points) for mark in marks):
        # The legend takes its symbols from a layer of points.
        marks = [*marks, layout.placed(Points([], [], panel.series[0]), found.x, found.y)]
    layers: list[Spec] = []
    for mark in marks:
        row = _row(mark, found)
        lists = [field for field, value in row.items() if isinstance(value, list)]
        frame = {
            "transform": [{"flatten": lists}],
            "mark": _mark(mark.layer, zoom),
            "encoding": _encoding(mark.layer, row, series),
        }
        if not layers or any(layers[-1][key] != frame[key] for key in frame):
            layers.append({"data": {"values": []}, **frame})
        rows = layers[-1]["data"]["values"]
        rows.append(row | {"id": len(rows)})
    return layers


def _row(mark: Placed, found: Layout) -> Spec:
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


def _encoding(layer: Layer, row: Spec, series: Spec) -> Spec:
    encoding: Spec = {field: {"field": field} for field in ("x2", "y2", "text") if field in row}
    if isinstance(layer, Line):
        encoding["detail"] = {"field": "id"}
    if layer.look.label:
        encoding["color"] = series["color"]
        if isinstance(layer, Points):
            encoding["shape"] = series["shape"]
    if layer.tips:
        encoding["tooltip"] = [_tip(f"tip{at}", title) for at, title in enumerate(layer.tips)]
    return encoding


def _tip(field: str, title: str) -> Spec:
    """Vega-Lite pastes titles into an expression as they are, and some, like `image`, mean more."""
    plain = printable(title).translate(_LOOK_ALIKES)
    return {"field": field, "title": " ".join(plain.split()) + "\N{NO-BREAK SPACE}"}
