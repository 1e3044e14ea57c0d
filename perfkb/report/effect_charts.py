"""Charts of what options do: the sentences of `explain`, and a panel for each option."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from perfkb.answers.cells import cell_text, printable
from perfkb.answers.sentences import subject_of
from perfkb.errors import PerfkbError
from perfkb.names import plain
from perfkb.report import bars, style
from perfkb.report.style import Chart, Rows, Spec

if TYPE_CHECKING:
    from perfkb.influence.explaining.profiles import Profile

_MOST_PANELS = 12
_COLUMNS = 3
_PANEL_WIDTH = 190
_PANEL_HEIGHT = 130
_LABEL_LENGTH = 72
_SHORT_LABELS = 24
"""The labels of a panel stand upright if they have no more characters together."""
_MOST_TICKS = 7
_MAX_LOG = 300
_RATIO_TICKS = (
    [1 + share / 50 for share in range(-25, 50)],
    [1 + share / 10 for share in range(-9, 30)],
    [0.25, 0.5, 0.67, 1, 1.5, 2, 3, 4, 6],
    [digit * 10.0**power for power in range(-4, 5) for digit in (1, 2, 5)],
    [10.0**power for power in range(-18, 19)],
)
"""From fine to coarse."""


def statements(rows: Rows, measure: str) -> Chart:
    title = f"What moves {measure}"
    named = []
    for row in rows:
        when = f", when {row['when']}" if row["when"] else ""
        named.append({**row, "label": subject_of(row["option"], row["change"]) + when})
    if "ratio" in rows[0]:
        return factors(title, named, "label", "ratio", f"factor on {measure}")
    axis = f"change in {measure}"
    return bars.intervals(title, named, "label", "difference", axis, label_length=_LABEL_LENGTH)


def factors(title: str, rows: Rows, label: str, value: str, axis: str) -> Chart:
    """Like `bars.intervals`, but on a logarithmic axis with a line at 1."""
    chart = bars.intervals(title, rows, label, value, axis, False, _LABEL_LENGTH)
    points = chart.spec["data"]["values"]
    for point in points:
        point["end"] = max(point["end"], 1)
    low = min(point["low"] for point in points)
    chart.spec["encoding"]["x"] = _ratio_axis("value", axis, low, max(p["end"] for p in points))
    chart.spec["layer"].insert(0, _line_at(1, "value", blank=("y", "tooltip")))
    return chart


def panels(profiles: Sequence["Profile"], measure: str, is_relative: bool, spread: float) -> Chart:
    """All share the vertical axis, so that they can be compared."""
    if not profiles:
        raise PerfkbError("no option has an effect, so there is nothing to draw")
    drawn = profiles[:_MOST_PANELS]

    def shown(effect: float) -> float:
        return math.exp(max(-_MAX_LOG, min(effect, _MAX_LOG))) if is_relative else effect

    low = shown(min(point.low for profile in drawn for point in profile.points))
    high = shown(max(point.high for profile in drawn for point in profile.points))
    if is_relative:
        y = _ratio_axis("mean", f"factor on {measure}", low, high)
    else:
        y = style.number_axis("mean", f"change in {measure}", domain=(low, high))
    concat = []
    for place, profile in enumerate(drawn):
        data = [
            {"mean": shown(each.mean), "low": shown(each.low), "high": shown(each.high)}
            for each in profile.points
        ]
        own_y = y if place % _COLUMNS == 0 else y | {"title": None}
        concat.append(_panel(profile, data, own_y, neutral=shown(0)))
    spec = {"concat": concat, "columns": _COLUMNS, "usermeta": {"layout": "fixed"}}
    notes = [
        "Each value is compared with the option's first. The point is the mean over the other "
        f"options' settings, and {spread:.0%} of those lie in the shaded range."
    ]
    if len(drawn) < len(profiles):
        notes.append(f"The {len(drawn)} largest of {len(profiles):,} options.")
    return Chart("The effect of each option", spec, notes)


def _panel(profile: "Profile", data: list[Spec], y: Spec, neutral: float) -> Spec:
    values = [plain(point.value) for point in profile.points]
    names = [f"{value:.3g}" if isinstance(value, float) else cell_text(value) for value in values]
    if values == [0, 1] and not profile.is_number:
        names = ["off", "on"]
    labels = style.labels((name.removeprefix(f"{profile.option}_") for name in names), 16)
    points = [point | {"label": label} for point, label in zip(data, labels, strict=True)]
    is_short = profile.is_number or sum(map(len, labels)) <= _SHORT_LABELS
    x = {
        "field": "label",
        "type": "ordinal",
        "title": None,
        "scale": {"domain": labels},
        "axis": {"labelAngle": 0 if is_short else -45, "labelOverlap": profile.is_number},
    }
    shade = {"color": style.SKY_BLUE, "opacity": 0.4}
    spread = {"type": "area"} if profile.is_number else {"type": "rule", "strokeWidth": 10}
    layers: list[Spec] = [
        _line_at(neutral, "mean", blank=("x",)),
        {"mark": spread | shade, "encoding": {"y": {"field": "low"}, "y2": {"field": "high"}}},
        {
            "mark": style.point_mark(36) | {"color": style.BLUE},
            "encoding": {"tooltip": style.tooltip("label", "mean", "low", "high")},
        },
    ]
    if profile.is_number:
        layers.append({"mark": {"type": "line", "color": style.BLUE}})
    (title,) = style.labels([profile.option], 30)
    return {
        "title": {"text": title, "fontSize": 12, "frame": "group"},
        "data": {"values": points},
        "width": _PANEL_WIDTH,
        "height": _PANEL_HEIGHT,
        "encoding": {"x": x, "y": y},
        "layer": layers,
    }


def _ratio_axis(field: str, title: str, low: float, high: float) -> Spec:
    low, high = min(low, 1), max(high, 1)
    margin = (high / low) ** 0.04
    low, high = low / margin, high * margin
    axis = style.number_axis(field, printable(title), log=True, domain=(low, high))
    for ticks in _RATIO_TICKS:
        axis["axis"]["values"] = [round(tick, 20) for tick in ticks if low <= tick <= high]
        if len(axis["axis"]["values"]) <= _MOST_TICKS and ticks[0] <= low and high <= ticks[-1]:
            break
    return axis


def _line_at(value: float, field: str, blank: Sequence[str]) -> Spec:
    return {
        "data": {"values": [{field: value}]},
        "mark": {"type": "rule", "color": style.MID_GREY},
        "encoding": dict.fromkeys(blank),
    }
