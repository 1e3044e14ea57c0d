"""Charts with a line for each row of an answer: bars, and estimates with intervals."""

import math
from typing import Any, NamedTuple

from perfkb.answers.cells import cell_text, is_number, printable
from perfkb.errors import PerfkbError, counted
from perfkb.report import style
from perfkb.report.style import Chart, Rows, Spec, Trace

MOST_ROWS = 70
_BAR_HEIGHT = 13
_INNER_HEIGHT = 5
_LABEL_LENGTH = 52


class _Frame(NamedTuple):
    """The `rows` that are drawn. `spec` holds a point for each, and lacks only its layers."""

    rows: Rows
    points: list[Spec]
    spec: Spec
    notes: list[str]


def bars(
    title: str, rows: Rows, label: str, value: str, axis: str, inner: str | None = None
) -> Chart:
    """An `inner` column is drawn as a narrower bar inside each one."""
    frame = _frame(rows, label, value, axis)
    for point, row in zip(frame.points, frame.rows, strict=True):
        if inner:
            point["inner"] = row[inner]
        point["end"] = max(point["value"], 0)
    if inner:
        colours = {"domain": [value, inner], "range": [style.SKY_BLUE, style.INK]}
        layers = [
            _named_bar("value", value, _BAR_HEIGHT, colours),
            _named_bar("inner", inner, _INNER_HEIGHT, colours),
        ]
    else:
        layers = [{"mark": {"type": "bar", "height": _BAR_HEIGHT, "color": style.BLUE}}]
    values, names = ([point[field] for point in frame.points] for field in ("value", "label"))
    traces = [] if inner else [Trace("bars", values, names)]
    return Chart(title, frame.spec | {"layer": [*layers, _numbers()]}, frame.notes, traces)


def intervals(
    title: str,
    rows: Rows,
    label: str,
    value: str,
    axis: str,
    zero: bool = True,
    label_length: int = _LABEL_LENGTH,
) -> Chart:
    """Each `value` with its `low` and `high`, which a row may lack. `zero` draws a line at 0."""
    frame = _frame(rows, label, value, axis, label_length)
    for point, row in zip(frame.points, frame.rows, strict=True):
        for end in ("low", "high"):
            point[end] = row[end] if _is_finite(row.get(end)) else point["value"]
        rightmost = max(point["high"], point["value"])
        point["end"] = max(rightmost, 0) if zero else rightmost
        if point["low"] != point["high"]:
            point["text"] += f"  [{_short(point['low'])} to {_short(point['high'])}]"
    frame.spec["encoding"]["y"]["axis"] = {"grid": True, "gridColor": "#F4F4F4"}
    frame.spec["encoding"]["x"]["scale"] = {"zero": zero, "nice": False, "padding": 10}
    line_at_zero = {
        "data": {"values": [{"value": 0}]},
        "mark": {"type": "rule", "color": style.MID_GREY},
        "encoding": {"y": None, "tooltip": None},
    }
    ranges = {
        "mark": {"type": "rule", "color": style.BLUE, "strokeWidth": 2},
        "encoding": {"x": {"field": "low"}, "x2": {"field": "high"}},
    }
    estimates = {"mark": style.point_mark(40) | {"color": style.BLUE}}
    layers: list[Spec] = [ranges, estimates, _numbers()]
    if zero:
        layers.insert(0, line_at_zero)
    return Chart(title, frame.spec | {"layer": layers}, frame.notes)


def _is_finite(value: Any) -> bool:
    return is_number(value) and math.isfinite(value)


def _frame(
    rows: Rows, label: str, value: str, axis: str, label_length: int = _LABEL_LENGTH
) -> _Frame:
    numbers = [row for row in rows if _is_finite(row[value])]
    drawn = numbers[:MOST_ROWS]
    if not drawn:
        raise PerfkbError("the answer has no numbers to draw")
    names = [cell_text(row[label], most=4) for row in drawn]
    labels = style.labels(names, label_length)
    points = [
        {"label": short, "name": name, "value": float(row[value]), "text": _short(row[value])}
        for row, name, short in zip(drawn, names, labels, strict=True)
    ]
    spec = {
        "data": {"values": points},
        "width": 400,
        "height": {"step": 18},
        "encoding": {
            "y": {"field": "label", "type": "nominal", "title": None, "scale": {"domain": labels}},
            "x": style.number_axis("value", printable(axis)),
            "tooltip": [{"field": "name"}, {"field": "text", "title": "value"}],
        },
        "usermeta": {"layout": "rows"},
    }
    notes = []
    if len(numbers) < len(rows):
        notes.append(f"Left out for having no number: {counted(len(rows) - len(numbers), 'row')}.")
    if len(drawn) < len(numbers):
        notes.append(f"Only the first {len(drawn)} of {len(numbers):,} rows are drawn.")
    return _Frame(drawn, points, spec, notes)


def _named_bar(field: str, name: str, height: int, colours: Spec) -> Spec:
    legend = {"title": None, "orient": "top", "direction": "horizontal"}
    return {
        "mark": {"type": "bar", "height": height},
        "encoding": {
            "x": {"field": field},
            "color": {"datum": name, "scale": colours, "legend": legend},
        },
    }


def _numbers() -> Spec:
    """The layer that writes each value at the `end` of its line."""
    return {
        "mark": {"type": "text", "align": "left", "dx": 6, "color": style.DARK_GREY},
        "encoding": {"x": {"field": "end"}, "text": {"field": "text"}},
    }


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.4g}"
