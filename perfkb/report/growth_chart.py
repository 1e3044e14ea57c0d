"""The chart of `scaling`: runs and their laws, on logarithmic axes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from perfkb.answers.cells import printable
from perfkb.errors import PerfkbError
from perfkb.report import style
from perfkb.report.style import Chart, Spec

MOST_LAWS = 10
_MOST_RUNS = 300
"""Of each law."""
_STEPS = 24
_MARGIN = 1.15
_REACH = 30
"""An interval widens the axis by at most this factor."""
_BAR_GAP = 4
"""In pixels. The intervals stand side by side, to the right of the predictions."""


class Drawn(NamedTuple):
    """One algorithm's runs, its law as a model, and its row of the answer."""

    sizes: Any
    values: Any
    is_bound: Any
    model: Any
    row: Mapping[str, Any]


def growth(laws: Mapping[str, Drawn], size: str, measure: str, at: float | None) -> Chart:
    if not laws:
        raise PerfkbError("the answer has no law to draw")
    labels = style.labels(laws)[:MOST_LAWS]
    looks = {label: style.look(number) for number, label in enumerate(labels)}
    runs, bounds, lines, beyond, predicted = [], [], [], [], []
    for label, law in zip(labels, laws.values(), strict=False):
        kept = np.unique(np.linspace(0, len(law.sizes) - 1, _MOST_RUNS).astype(int))
        solved, cut_off = kept[~law.is_bound[kept]], kept[law.is_bound[kept]]
        runs += _points(label, law.sizes[solved], law.values[solved])
        bounds += _points(label, law.sizes[cut_off], law.values[cut_off])
        measured = law.sizes[~law.is_bound]
        first, last = measured.min(), measured.max()
        lines += _curve(label, law, size, first, last)
        if at is not None and law.row.get("prediction"):
            ends = {end: law.row.get(end, law.row["prediction"]) for end in ("low", "high")}
            predicted.append({"series": label, "x": at, "y": law.row["prediction"], **ends})
            if not first <= at <= last:
                beyond += _curve(label, law, size, last if at > last else first, at)

    every = [*runs, *bounds, *lines, *beyond, *predicted]
    heights = [point["y"] for point in every]
    floor, ceiling = min(heights) / _REACH, max(heights) * _REACH
    is_cut = any(point["low"] < floor or point["high"] > ceiling for point in predicted)
    for point in predicted:
        point |= {"low": max(point["low"], floor), "high": min(point["high"], ceiling)}
        heights += [point["low"], point["high"]]
    channels = style.series_channels(looks, None)
    encoding = {
        "x": _axis("x", size, [point["x"] for point in every]),
        "y": _axis("y", measure, heights),
        "color": channels["color"],
    }
    encoding["x"]["scale"]["range"] = [0, {"expr": f"width - {_BAR_GAP * (len(predicted) + 2)}"}]
    marked = {"shape": channels["shape"], "tooltip": style.tooltip("series", "x", "y")}
    ranges = {"y": {"field": "low"}, "y2": {"field": "high"}}
    layers = [
        _layer(lines, {"type": "line", "strokeWidth": 1.6}),
        _layer(beyond, {"type": "line", "strokeWidth": 1.6, "strokeDash": [5, 4]}),
        *(
            _layer([point], {"type": "rule", "strokeWidth": 2, "xOffset": _BAR_GAP * place}, ranges)
            for place, point in enumerate(predicted, 2)
        ),
        _layer(bounds, {"type": "text", "text": "↑", "fontSize": 14, "dy": -5}),
        _layer([*runs, *predicted], style.point_mark(36, 0.8), marked),
    ]
    spec = {"width": style.WIDTH, "height": style.HEIGHT, "encoding": encoding, "layer": layers}
    notes = ["Both axes are logarithmic, so a power is a straight line."]
    if predicted:
        notes[0] += " The bars are the predictions' intervals."
    if is_cut:
        notes[0] += " One that reaches the edge goes on beyond it."
    if bounds:
        notes[0] += " An arrow is a timeout."
    if len(laws) > MOST_LAWS:
        notes.append(f"The first {MOST_LAWS} of {len(laws):,} are drawn.")
    return Chart(f"Growth with {printable(size)}", spec, notes)


def _points(label: str, sizes: Any, values: Any) -> list[Spec]:
    pairs = zip(style.rounded(sizes), style.rounded(values), strict=True)
    return [{"series": label, "x": x, "y": y} for x, y in pairs if y]


def _curve(label: str, law: Drawn, size: str, start: float, end: float) -> list[Spec]:
    sizes = np.geomspace(start, end, _STEPS)
    return _points(label, sizes, law.model.evaluate({size: sizes}, _STEPS))


def _axis(field: str, title: str, values: Sequence[float]) -> Spec:
    domain = (min(values) / _MARGIN, max(values) * _MARGIN)
    return style.number_axis(field, printable(title), log=True, domain=domain)


def _layer(points: list[Spec], mark: Spec, encoding: Spec | None = None) -> Spec:
    return {"data": {"values": points}, "mark": mark, "encoding": encoding or {}}
