"""A history: each benchmark's values over the commits, with its steps marked."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from perfkb.errors import PerfkbError
from perfkb.names import abbreviated
from perfkb.questions.algorithms.steps import Judged, judge, name_of
from perfkb.questions.algorithms.timelines import Timelines
from perfkb.report import style
from perfkb.report.plot import Axis, Labels, Layer, Line, Look, Panel, Plot, Points, Segments, Size
from perfkb.report.style import Rows

_MAX_PANELS = 8
_PANEL = Size(520, 110)
_SINGLE = Size(520, 240)
_LABELLED_STEPS = 6
_LINES = 3
_LINE_HEIGHT = 12
_LABEL_LENGTH = 14
_LOOKS = {"worse": Look(style.COLOURS[1]), "better": Look(style.COLOURS[2])}
_LOG_SPAN = 10
_USUAL_SHARE = 0.8
_NOISE_SHOWN = 4
"""An axis reaches so many times as far beyond the levels as the usual share of the values."""


Step = Mapping[str, Any]


class _Benchmark(NamedTuple):
    judged: Judged
    steps: list[Step]


def history(found: Timelines, rows: Rows, commits: Sequence[str]) -> Plot:
    """The benchmarks of the first `rows`, or without any the first ones. `commits` are as shown."""
    drawable = [benchmark for benchmark in _benchmarks(found, rows) if benchmark.steps or not rows]
    if not drawable:
        raise PerfkbError("no benchmark has enough successful runs to be drawn")
    x = Axis(names=_labels(commits), sparse=True)
    drawn = drawable[:_MAX_PANELS]
    titles = style.labels(
        (name_of(benchmark.judged.timeline) for benchmark in drawn), style.PHONE_LABEL
    )
    panels = [
        replace(_panel(benchmark, x, found.measure), title=title)
        for benchmark, title in zip(drawn, titles, strict=True)
    ]
    panels[-1] = replace(panels[-1], x=replace(x, title=found.along))
    notes = _notes(drawn)
    if len(drawable) > _MAX_PANELS:
        notes.append(f"The first {_MAX_PANELS} of {len(drawable):,} benchmarks are drawn.")
    return Plot("Steps in the history" if rows else "A history without steps", panels, notes)


def single_histories(found: Timelines, rows: Rows) -> Iterator[Plot]:
    """A chart for each benchmark, those of the `rows` first."""
    x = Axis(found.along, names=_labels(found.commits), sparse=True)
    for benchmark in _benchmarks(found, rows):
        panel = replace(_panel(benchmark, x, found.measure), size=_SINGLE)
        yield Plot(name_of(benchmark.judged.timeline), [panel], _notes([benchmark]))


def _labels(commits: Sequence[str]) -> list[str]:
    return style.labels(map(abbreviated, commits), _LABEL_LENGTH)


def _benchmarks(found: Timelines, rows: Rows) -> list[_Benchmark]:
    """Those with enough successful runs: in the order of the rows, and then the others."""
    judged = {tuple(own.timeline.names.values()): own for own in judge(found)}
    steps: dict[tuple[Any, ...], list[Step]] = {}
    for row in rows:
        key = tuple(row.get(name, "") for name in found.timelines[0].names)
        steps.setdefault(key, []).append(row)
    keys = [key for key in steps | judged if key in judged]
    return [_Benchmark(judged[key], steps.get(key, [])) for key in keys]


def _notes(drawn: Sequence[_Benchmark]) -> list[str]:
    notes = ["Far outliers are drawn at the edge."]
    if any(judged.is_steadied for judged, _ in drawn):
        notes.append("The differences between machines are taken out of the values.")
    if any(not step["certain"] for _, steps in drawn for step in steps):
        notes.append("A dashed step is not yet certain.")
    if any(np.isnan(judged.timeline.values).any() for judged, _ in drawn):
        notes.append("A cross at the top is a failed run.")
    return notes


def _panel(benchmark: _Benchmark, x: Axis, measure: str) -> Panel:
    judged, steps = benchmark
    low, high = _range_of(judged)
    layers: list[Layer] = []
    failed = judged.timeline.places[np.isnan(judged.timeline.values)].tolist()
    for number, step in enumerate(steps):
        layers += _marked(step, x.names, number, failed)
    commits = [x.names[place] for place in judged.places]
    edges = np.append(judged.places - 0.5, judged.places[-1] + 0.5)
    levels = np.append(judged.levels, judged.levels[-1])
    layers += [
        Labels(failed, math.inf, _LOOKS["worse"], text="\N{MULTIPLICATION SIGN}"),
        Line(edges, levels, Look(style.INK), width=1.2, steps=True),
        Points(
            judged.places,
            judged.values.clip(low, high),
            size=12,
            opacity=0.7,
            tips={"commit": commits},
        ),
    ]
    y = Axis(
        "time (s)" if measure == "time" else measure,
        log=bool(judged.is_log and high > _LOG_SPAN * low),
    )
    return Panel(x, y, layers, size=_PANEL)


def _range_of(judged: Judged) -> tuple[float, float]:
    """Without far outliers, beside which a small step could not be seen."""
    values, levels = judged.values, judged.levels
    room = _NOISE_SHOWN * float(np.quantile(np.abs(values - levels), _USUAL_SHARE))
    low = max(float(levels.min()) - room, float(values.min()))
    high = min(float(levels.max()) + room, float(values.max()))
    spare = 0 if low < high else abs(low) / 100 or 1
    return low - spare, high + spare


def _label(step: Step, commit: str, has_failed: bool) -> str:
    if step["ratio"] is None:
        return f"{commit}: {'fails' if has_failed else step['direction']}"
    return f"{commit}: {step['ratio'] - 1:+.1%}"


def _marked(step: Step, commits: Sequence[str], number: int, failed: list[int]) -> list[Layer]:
    """A rule, and for the first few a text above the panel. Neighbours take turns on some lines."""
    look = _LOOKS[step["direction"]]
    place = len(commits) - 1 - step["age"]
    x = place - 0.5
    rule = Segments(x, -math.inf, look, y2=math.inf, width=1.2, dashed=not step["certain"])
    if number >= _LABELLED_STEPS:
        return [rule]
    text = Labels(x, math.inf, look, text=_label(step, commits[place], place in failed), bold=True)
    dy = -9 - _LINE_HEIGHT * (number % _LINES)
    return [rule, replace(text, align="right" if place > len(commits) / 2 else "left", dy=dy)]
