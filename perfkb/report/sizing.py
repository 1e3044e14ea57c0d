"""Gives a chart the ranges and the size that a paper needs."""

from collections.abc import Iterator
from typing import Any

from perfkb.answers.presentation import Presentation, Range
from perfkb.errors import PerfkbError
from perfkb.report import style
from perfkb.report.style import Chart, Spec

ASPECT = 0.62
"""The height of the plotting area, as a share of the picture's width."""
_FONT_SIZE = 8
_CHARACTER = 4.2
_LEGEND_SYMBOL = 20
_AXIS_ROOM = 45
_BAR_STEP = 11
_NARROWEST_PANEL = 200
_MARK_SCALE = 0.6
"""For print, in points: type as in a paper's footnotes, and what depends on it."""


def with_ranges(chart: Chart, shown: Presentation) -> Chart:
    """A square chart has set its ranges itself."""
    spec = chart.spec
    for field, limits in (("x", shown.x), ("y", shown.y)):
        if limits:
            spec = _ranged(spec, field, limits)
    return chart._replace(spec=spec)


def _ranged(spec: Spec, field: str, limits: Range) -> Spec:
    if _layout(spec) == "square":
        return spec
    if "concat" in spec:
        return spec | {"concat": [_ranged(panel, field, limits) for panel in spec["concat"]]}
    axis = spec.get("encoding", {}).get(field, {})
    if axis.get("type") != "quantitative":
        raise PerfkbError(f"the {field} axis of this chart has no numbers that could get a range")
    log = axis.get("scale", {}).get("type") == "log"
    if log and limits[0] <= 0:
        raise style.not_on_log_axis()
    fresh = style.number_axis(field, None, log, limits)
    ticks = axis.get("axis", {}).copy()
    ticks.pop("values", None)
    ranged = axis | {"scale": fresh["scale"], "axis": fresh["axis"] | ticks}
    layers = [layer | {"mark": _clipped(layer["mark"])} for layer in spec["layer"]]
    return spec | {"encoding": spec["encoding"] | {field: ranged}, "layer": layers}


def _clipped(mark: Spec | str) -> Spec:
    return ({"type": mark} if isinstance(mark, str) else mark) | {"clip": True}


def _layout(spec: Spec) -> str:
    return str(spec.get("usermeta", {}).get("layout", ""))


def for_print(spec: Spec, width: float, height: float | None) -> Spec:
    """The whole picture is `width` points wide, with small type, and its legend below."""
    if "concat" in spec:
        columns = spec["columns"] if width > 2 * _NARROWEST_PANEL else 1
        each = width / columns - _AXIS_ROOM - _FONT_SIZE
        panels = [_resized(panel, each, height) for panel in spec["concat"]]
        sized = spec | {"concat": panels, "columns": columns, "spacing": _FONT_SIZE}
        return sized | {"config": _config(spec, each)}
    autosize = {"type": "fit-x", "contains": "padding"}
    return _resized(spec, width, height) | {"autosize": autosize, "config": _config(spec, width)}


def _resized(spec: Spec, width: float, height: float | None) -> Spec:
    usual: Any = width - _AXIS_ROOM if _layout(spec) == "square" else width * ASPECT
    if isinstance(spec.get("height"), dict):  # bars keep the height that follows from their rows
        usual = {"step": _BAR_STEP}
    layers = [layer | {"mark": _smaller(layer["mark"])} for layer in spec.get("layer", ())]
    return (
        spec | {"width": width, "height": height or usual} | ({"layer": layers} if layers else {})
    )


def _smaller(mark: Spec | str) -> Spec | str:
    if isinstance(mark, str):
        return mark
    scales = {"size": _MARK_SCALE**2, "strokeWidth": _MARK_SCALE, "height": _MARK_SCALE}
    sized = {
        name: mark[name] * scale
        for name, scale in scales.items()
        if isinstance(mark.get(name), int | float)
    }
    return mark | sized | ({"fontSize": _FONT_SIZE} if "fontSize" in mark else {})


def _config(spec: Spec, width: float) -> Spec:
    fonts = {"labelFontSize": _FONT_SIZE, "titleFontSize": _FONT_SIZE}
    legend = {
        "orient": "bottom",
        "direction": "horizontal",
        "columns": legend_columns(list(_legend_labels(spec)), width - _AXIS_ROOM),
        "symbolSize": 30,
        "rowPadding": 1,
        "columnPadding": 6,
        "offset": 5,
    }
    changes = {
        "axis": fonts,
        "legend": fonts | legend,
        "text": {"fontSize": _FONT_SIZE},
        "title": {"fontSize": _FONT_SIZE + 1, "subtitleFontSize": _FONT_SIZE - 1, "offset": 5},
    }
    changed = {name: style.CONFIG[name] | each for name, each in changes.items()}
    return style.CONFIG | changed | {"padding": {"left": 2, "top": 2, "right": 8, "bottom": 2}}


def legend_columns(labels: list[str], width: float) -> int:
    entry = max(map(len, labels), default=0) * _CHARACTER + _LEGEND_SYMBOL
    return max(int(width // entry), 1)


def caption_length(width: float) -> int:
    """How many characters a line of the caption holds."""
    return int((width - _FONT_SIZE) / _CHARACTER * _FONT_SIZE / (_FONT_SIZE - 1))


def _legend_labels(spec: Spec) -> Iterator[str]:
    colours = spec.get("encoding", {}).get("color") or {}
    yield from map(str, colours.get("scale", {}).get("domain", ()))
    for part in (*spec.get("layer", ()), *spec.get("concat", ())):
        yield from _legend_labels(part)
