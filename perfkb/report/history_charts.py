"""A history: each benchmark's values over the commits, with its steps marked."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.cells import printable
from perfkb.errors import PerfkbError
from perfkb.questions.algorithms.steps import Judged, judge, name_of
from perfkb.questions.algorithms.timelines import Timelines
from perfkb.report import style
from perfkb.report.style import Chart, Rows, Spec

_MOST_PANELS = 8
_PANEL_HEIGHT = 110
_SINGLE_HEIGHT = 240
_TICKS = 7
_LABELLED_STEPS = 6
_LINES = 3
_LINE_HEIGHT = 12
_LABEL_LENGTH = 14
_COLOURS = {"worse": style.COLOURS[1], "better": style.COLOURS[2]}
_LOG_SPAN = 10
_USUAL_SHARE = 0.8
_NOISE_SHOWN = 4
"""An axis reaches so many times as far beyond the levels as the usual share of the values."""


class _Benchmark(NamedTuple):
    judged: Judged
    steps: list[Spec]


def history(found: Timelines, rows: Rows, commits: Sequence[str], measure: str) -> Chart:
    """The benchmarks of the first `rows`, or without any the first ones. `commits` are as shown."""
    drawable = [each for each in _benchmarks(found, rows) if each.steps or not rows]
    if not drawable:
        raise PerfkbError("no benchmark has enough successful runs to be drawn")
    labels = style.labels(commits, _LABEL_LENGTH)
    drawn = drawable[:_MOST_PANELS]
    panels = [_panel(*each, labels, measure) for each in drawn]
    panels[-1]["encoding"]["x"]["title"] = printable(found.along)
    notes = _notes(drawn)
    if len(drawable) > _MOST_PANELS:
        notes.append(f"The first {_MOST_PANELS} of {len(drawable):,} benchmarks are drawn.")
    spec = {"concat": panels, "columns": 1, "usermeta": {"layout": "fixed"}}
    return Chart("Steps in the history" if rows else "A history without steps", spec, notes)


def single_histories(found: Timelines, rows: Rows, measure: str) -> Iterator[Chart]:
    """A chart for each benchmark, those of the `rows` first."""
    labels = style.labels(found.commits, _LABEL_LENGTH)
    for benchmark in _benchmarks(found, rows):
        spec = _panel(*benchmark, labels, measure)
        spec["height"] = _SINGLE_HEIGHT
        spec["encoding"]["x"]["title"] = printable(found.along)
        yield Chart(spec.pop("title")["text"], spec, _notes([benchmark]))


def _benchmarks(found: Timelines, rows: Rows) -> list[_Benchmark]:
    """Those with enough successful runs: in the order of the rows, and then the others."""
    judged = {tuple(each.timeline.names.values()): each for each in judge(found.timelines)}
    steps: dict[tuple[str, ...], list[Spec]] = {}
    for row in rows:
        key = tuple(row.get(name, "") for name in found.timelines[0].names)
        steps.setdefault(key, []).append(dict(row))
    keys = [key for key in steps | judged if key in judged]
    return [_Benchmark(judged[key], steps.get(key, [])) for key in keys]


def _notes(drawn: Sequence[_Benchmark]) -> list[str]:
    notes = ["Far outliers are drawn at the edge."]
    if any(not step["certain"] for each in drawn for step in each.steps):
        notes.append("A dashed step is not yet certain.")
    if any(np.isnan(each.judged.timeline.values).any() for each in drawn):
        notes.append("A cross at the top is a failed run.")
    return notes


def _panel(judged: Judged, steps: list[Spec], labels: list[str], measure: str) -> Spec:
    last = len(labels) - 1
    x = style.number_axis("x", None, domain=(-0.01 * last, 1.01 * last))
    ticks = np.unique(np.linspace(0, last, _TICKS).round().astype(int)).tolist()
    named = json.dumps({str(at): labels[at] for at in ticks})
    x["axis"] |= {"values": ticks, "labelExpr": f"{named}[datum.value]", "grid": False}
    values = judged.values
    low, high = _range_of(judged)
    y = style.number_axis("y", measure, judged.is_log and high > _LOG_SPAN * low, (low, high))
    y["scale"] |= {"zero": False, "padding": 14}
    y["axis"]["tickCount"] = 4

    def points(heights: Array) -> list[Spec]:
        pairs = zip(judged.places.tolist(), style.rounded(heights), strict=True)
        return [{"x": at, "y": height, "commit": labels[at]} for at, height in pairs]

    failed = judged.timeline.places[np.isnan(judged.timeline.values)].tolist()
    marks = [
        {"x": last - step["age"] - 0.5, "text": _label(step, labels[last - step["age"]]), **step}
        for step in steps
    ]
    layers: list[Spec] = [
        {
            "data": {"values": points(values.clip(low, high))},
            "mark": style.point_mark(12, 0.7) | {"color": style.BLUE},
            "encoding": {"tooltip": style.tooltip("commit")},
        },
        {
            "data": {"values": points(judged.levels)},
            "mark": {"type": "line", "color": style.INK, "strokeWidth": 1.2, "interpolate": "step"},
        },
        {
            "data": {"values": [{"x": at} for at in failed]},
            "mark": {"type": "text", "text": "\N{MULTIPLICATION SIGN}", "color": _COLOURS["worse"]},
            "encoding": {"y": {"value": 4}},
        },
    ]
    for number, mark in enumerate(marks):
        layers += _marked(mark, last, number if number < _LABELLED_STEPS else None)
    return {
        "title": {"text": printable(name_of(judged.timeline)), "fontSize": 12, "frame": "group"},
        "width": style.WIDTH,
        "height": _PANEL_HEIGHT,
        "encoding": {"x": x, "y": y},
        "layer": layers,
    }


def _range_of(judged: Judged) -> tuple[float, float]:
    """Without far outliers, beside which a small step could not be seen."""
    values, levels = judged.values, judged.levels
    room = _NOISE_SHOWN * float(np.quantile(np.abs(values - levels), _USUAL_SHARE))
    low = max(float(levels.min()) - room, float(values.min()))
    high = min(float(levels.max()) + room, float(values.max()))
    spare = 0 if low < high else abs(low) / 100 or 1
    return low - spare, high + spare


def _label(step: Spec, commit: str) -> str:
    if step["ratio"] is None:
        return f"{commit}: {step['direction']}"
    return f"{commit}: {step['ratio'] - 1:+.1%}"


def _marked(step: Spec, last: int, line: int | None) -> list[Spec]:
    """A rule, and its text above the panel. Neighbours take turns on some lines."""
    colour = _COLOURS[step["direction"]]
    data = {"values": [{"x": step["x"], "text": step["text"]}]}
    rule: Spec = {"type": "rule", "color": colour, "strokeWidth": 1.2}
    if not step["certain"]:
        rule["strokeDash"] = [3, 3]
    layers: list[Spec] = [{"data": data, "mark": rule, "encoding": {"y": None}}]
    if line is not None:
        is_right = step["x"] > last / 2
        text: Spec = {"type": "text", "color": colour, "align": "right" if is_right else "left"}
        text |= {"dx": 2 if is_right else -2, "fontWeight": "bold"}
        encoding = {"y": {"value": -7 - _LINE_HEIGHT * (line % _LINES)}, "text": {"field": "text"}}
        layers.append({"data": data, "mark": text, "encoding": encoding})
    return layers
