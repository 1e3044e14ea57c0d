"""A history: each benchmark's values over the commits, with its steps marked."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from perfkb.analysis.comparisons import magnitude
from perfkb.answers.answer import Row
from perfkb.errors import PerfkbError
from perfkb.names import abbreviated
from perfkb.questions.algorithms.steps import Judged, judge, name_of
from perfkb.questions.algorithms.timelines import Timeline, Timelines, timelines_of
from perfkb.questions.selection import Selection
from perfkb.report import axes, style
from perfkb.report.drawing import Drawing
from perfkb.report.lasting_changes import by_benchmark, event_of
from perfkb.report.plot import Axis, Labels, Layer, Line, Panel, Plot, Points, Segments
from perfkb.report.wording import INSTANCE_LENGTH, only_first, other_names, short_names, with_unit

_MAX_PANELS = 8
_MEGA = 1e6
_LABELLED_STEPS, _LINE_HEIGHT = 5, 12
_LOOKS = {"worse": style.Look(style.COLOURS[1]), "better": style.Look(style.COLOURS[2])}
_USUAL_SHARE, _NOISE_SHOWN = 0.8, 4
"""An axis reaches four times as far beyond the levels as 80% of the values do."""


def history(drawing: Drawing) -> Plot:
    found = timelines_of(drawing.selection, drawing.arguments.get("along"))
    drawing.check_unchanged(found.basis)
    commits = drawing.shown.display_names(found.commits)
    return stacked(drawing.selection, found, drawing.answer.rows, commits)


def stacked(
    selection: Selection, found: Timelines, steps: Sequence[Row], commits: Sequence[str]
) -> Plot:
    """Draw the benchmarks of the first `steps`, or without any the first ones."""
    charts = list(single_histories(selection, found, steps, commits, only_changed=bool(steps)))
    if not charts:
        raise PerfkbError("no benchmark has enough successful runs to be drawn")
    drawn = charts[:_MAX_PANELS]
    titles = style.labels((chart.title for chart in drawn), INSTANCE_LENGTH)
    panels = []
    for title, (_, (panel,), *_) in zip(titles, drawn, strict=True):
        x = panel.x if title == titles[-1] else replace(panel.x, title="")
        panels.append(replace(panel, x=x, title=title, height=110))
    notes = list(dict.fromkeys(note for chart in drawn for note in chart.notes))
    notes += only_first(_MAX_PANELS, charts, "benchmarks")
    return Plot("Steps in the history" if steps else "A history without steps", panels, notes)


def single_histories(
    selection: Selection,
    found: Timelines,
    steps: Sequence[Row],
    commits: Sequence[str],
    only_changed: bool = False,
) -> Iterator[Plot]:
    """Draw each benchmark that has enough successful runs, those of the `steps` first."""
    x = Axis(found.along, names=style.labels(map(abbreviated, commits), 14), sparse=True)
    judged = {tuple(own.timeline.names.values()): own for own in judge(found)}
    labels, units = short_names(selection), other_names(selection, "instance", ["unit"])
    rows = by_benchmark(steps, found)
    for key in rows if only_changed else rows | judged:
        if key in judged:
            title = name_of(judged[key].timeline, labels)
            (unit,) = units.get(str(key[0]), [""])
            yield _chart(title, judged[key], rows.get(key, []), x, found.measure, unit)


def _chart(title: str, judged: Judged, steps: list[Row], x: Axis, measure: str, unit: str) -> Plot:
    values, levels, places = judged.values, judged.levels, judged.places
    if unit == "bytes" and levels.max() >= _MEGA:
        values, levels, unit = values / _MEGA, levels / _MEGA, "MB"
    # Beside far outliers, a small step could not be seen.
    room = _NOISE_SHOWN * np.quantile(np.abs(values - levels), _USUAL_SHARE)
    values = values.clip(levels.min() - room, levels.max() + room)
    failed = judged.timeline.places[np.isnan(judged.timeline.values)].tolist()
    layers: list[Layer] = []
    for number, step in enumerate(sorted(steps, key=lambda step: -magnitude(step["ratio"]))):
        layers += _marked(step, x.names, number, judged.timeline)
    edges = np.append(places - 0.5, places[-1] + 0.5)
    tips = {"commit": [x.names[place] for place in places]}
    layers += [
        Labels(failed, math.inf, _LOOKS["worse"], text="\N{MULTIPLICATION SIGN}"),
        Line(edges, np.append(levels, levels[-1]), style.INK, width=1.2, steps=True),
        Points(places, values, size=12, opacity=0.7, tips=tips),
    ]
    notes = ["Far outliers are drawn at the edge."]
    if judged.is_steadied:
        notes.append("The differences between machines are taken out of the values.")
    if not all(step["certain"] for step in steps):
        notes.append("A dashed step is not yet certain.")
    if failed:
        notes.append("A cross at the top is a failed run.")
    y = Axis(with_unit(measure, unit), log=axes.spans(values))
    return Plot(title, [Panel(x, y, layers, height=240)], notes)


def _marked(step: Row, commits: Sequence[str], number: int, timeline: Timeline) -> list[Layer]:
    """Draw a rule, and for the first few a text above the panel, each on a line of its own."""
    look, place = _LOOKS[step["direction"]], len(commits) - 1 - step["age"]
    x = place - 0.5
    rule = Segments(x, -math.inf, look, y2=math.inf, width=1.2, dashed=not step["certain"])
    if number >= _LABELLED_STEPS:
        return [rule]
    change: str = event_of(step, timeline, len(commits))
    if step["ratio"] is not None:
        change = f"{step['ratio'] - 1:+.1%}"
    text = Labels(x, math.inf, look, text=f"{commits[place]}: {change}", bold=True)
    dy = -9 - _LINE_HEIGHT * number
    return [rule, replace(text, align="right" if place > len(commits) / 2 else "left", dy=dy)]
