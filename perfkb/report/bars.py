"""Charts with one line of the picture for each row of an answer: bars, and estimates with intervals."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from perfkb.answers.cells import cell_text, is_number, printable
from perfkb.errors import PerfkbError, counted
from perfkb.report import style
from perfkb.report.style import Chart, Spec

MOST_ROWS = 70
Rows = Sequence[Mapping[str, Any]]


def bars(
    title: str, rows: Rows, label: str, value: str, axis: str, inner: str | None = None
) -> Chart:
    """An `inner` column is drawn as a narrower bar inside each one."""
    data, spec, notes = _frame(rows, label, value, axis)
    layers = [{"mark": {"type": "bar", "height": 13, "color": style.BLUE}}]
    if inner:
        for point, row in zip(data, _drawn(rows, value), strict=False):
            point["inner"] = row[inner]
        colours = {"domain": [value, inner], "range": [style.COLOURS[5], style.INK]}
        legend = {"title": None, "orient": "top", "direction": "horizontal"}
        layers = [
            {
                "mark": {"type": "bar", "height": height},
                "encoding": {
                    "x": {"field": field},
                    "color": {"datum": name, "scale": colours, "legend": legend},
                },
            }
            for field, name, height in (("value", value, 13), ("inner", inner, 5))
        ]
    for point in data:
        point["end"] = max(point["value"], 0)
    return Chart(title, spec | {"layer": [*layers, _numbers()]}, notes)


def intervals(
    title: str, rows: Rows, label: str, columns: Sequence[str], axis: str, zero: bool = True
) -> Chart:
    """`columns` are those of the estimate and of its interval's ends, which a row may lack."""
    data, spec, notes = _frame(rows, label, columns[0], axis)
    for point, row in zip(data, _drawn(rows, columns[0]), strict=False):
        low, high = (
            row[end] if _is_finite(row.get(end)) else point["value"] for end in columns[1:]
        )
        point |= {"low": low, "high": high, "end": max(high, point["value"], *[0] * zero)}
        point["text"] += "" if low == high else f"  [{_short(low)} to {_short(high)}]"
    spec["encoding"]["y"]["axis"] = {"grid": True, "gridColor": "#F4F4F4"}
    spec["encoding"]["x"]["scale"] = {"zero": zero, "nice": False, "padding": 10}
    layers = [
        {
            "data": {"values": [{"value": 0}]},
            "mark": {"type": "rule", "color": "#999999"},
            "encoding": {"y": None, "tooltip": None},
        },
        {
            "mark": {"type": "rule", "color": style.BLUE, "strokeWidth": 2},
            "encoding": {"x": {"field": "low"}, "x2": {"field": "high"}},
        },
        {"mark": {"type": "point", "filled": True, "size": 40, "opacity": 1, "color": style.BLUE}},
        _numbers(),
    ]
    return Chart(title, spec | {"layer": layers[not zero :]}, notes)


def _drawn(rows: Rows, value: str) -> Rows:
    return [row for row in rows if _is_finite(row[value])]


def _is_finite(value: Any) -> bool:
    return is_number(value) and math.isfinite(value)


def _frame(rows: Rows, label: str, value: str, axis: str) -> tuple[list[Spec], Spec, list[str]]:
    numbers = _drawn(rows, value)
    drawn = numbers[:MOST_ROWS]
    if not drawn:
        raise PerfkbError("the answer has no numbers to draw")
    names = [cell_text(row[label], 4) for row in drawn]
    data = [
        {"label": short, "name": name, "value": float(row[value]), "text": _short(row[value])}
        for row, name, short in zip(drawn, names, style.labels(names, 52), strict=True)
    ]
    encoding = {
        "y": {
            "field": "label",
            "type": "nominal",
            "title": None,
            "scale": {"domain": [p["label"] for p in data]},
        },
        "x": style.number_axis("value", printable(axis)),
        "tooltip": [{"field": "name"}, {"field": "text", "title": "value"}],
    }
    spec = {"data": {"values": data}, "width": 400, "height": {"step": 18}, "encoding": encoding}
    notes = [f"Left out for having no number: {counted(len(rows) - len(numbers), 'row')}."] * (
        len(numbers) < len(rows)
    )
    notes += [f"Only the first {len(data)} of {len(numbers):,} rows are drawn."] * (
        len(data) < len(numbers)
    )
    return data, spec | {"usermeta": {"layout": "rows"}}, notes


def _numbers() -> Spec:
    encoding = {"x": {"field": "end"}, "text": {"field": "text"}}
    return {
        "mark": {"type": "text", "align": "left", "dx": 6, "color": "#555555"},
        "encoding": encoding,
    }


def _short(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number + 0:.4g}"
