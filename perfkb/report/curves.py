"""Cactus plots, CDF plots and performance profiles, of algorithms and their virtual best."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.cells import printable
from perfkb.errors import PerfkbError, counted
from perfkb.report import style
from perfkb.report.drawn_runs import Outcomes
from perfkb.report.kinds import Kind
from perfkb.report.style import Chart, Look, Spec, Trace

_ALL_NAMED = 15
_NAMED = 10
_MOST_GREY = 100
"""Of more than 15 algorithms the best 10 are named, and at most 100 others are drawn in grey."""
_MOST_POINTS = 400
_MOST_GREY_POINTS = 100
_MARKERS = 7
_STAGGER = 0.382
"""The golden section, which keeps the markers of any number of curves apart."""
_MARKER_SKEW = 0.6
"""Moves the markers towards the end of a curve."""
_VIRTUAL_BEST = Look(style.INK, "diamond")
_OTHERS = Look(style.GREY, "M-1,-0.12H1V0.12H-1Z")
"""Its shape is a dash, as an SVG path."""

Curve = Callable[[Array], tuple[Array, Array]]
"""From an algorithm's values to the x and y of its curve."""


class Shared(NamedTuple):
    """What panels agree on: the `order` of algorithms that picks colours, and a `log` scale."""

    order: Sequence[str] = ()
    log: bool | None = None


ALONE = Shared()


class _Frame(NamedTuple):
    """What tells the three kinds apart. `reading` says how to read one."""

    title: str
    curve: Curve
    x: Spec
    y: Spec
    reading: str
    steps: bool = True


def curves(
    kind: Kind,
    every: Outcomes,
    ranked: Sequence[str],
    shared: Shared = ALONE,
    best: str = "",
    offered: Sequence[str] = (),
) -> Chart:
    """Draws the `ranked` algorithms, best first, and the virtual `best` of `every` one.

    The curves of those that are `offered` come along even if they are not drawn, for a page to add.
    """
    named = ranked if len(ranked) <= _ALL_NAMED else ranked[:_NAMED]
    others = ranked[len(named) :]
    grey = _evenly_spaced(others, _MOST_GREY)
    best = best or f"virtual best of {len(every.algorithms):,}"
    spare = sorted(set(offered).difference(named, grey))
    outcomes = every.only([*named, *grey, *spare], best)
    frame = _frame(kind, outcomes, shared.log)
    values = dict(zip(outcomes.algorithms[1:], outcomes.values[1:], strict=True))
    shows_counts = not outcomes.all_solved
    looks: dict[str, Look] = {}
    lines: list[Spec] = []

    def counted_label(label: str, row: Array) -> str:
        return f"{label} ({np.isfinite(row).sum():,})" if shows_counts else label

    def add(name: str, label: str, row: Array, look: Look) -> None:
        series = counted_label(label, row)
        looks[series] = look
        lines.append(_line(frame, name, series, row, _MOST_POINTS))

    if len(every.algorithms) > 1:
        add(best, best, outcomes.values[0], _VIRTUAL_BEST)
    for name, label in zip(named, style.labels(named), strict=True):
        order = shared.order if name in shared.order else named
        add(name, label, values[name], style.look(order.index(name)))
    rest = f"{len(others):,} others"
    if others:
        looks[rest] = _OTHERS
    unnamed = [
        _line(frame, name, rest, values[name], _MOST_GREY_POINTS)
        | {"legend": counted_label(label, values[name])}
        for name, label in zip([*grey, *spare], style.labels([*grey, *spare]), strict=True)
    ]
    grey_lines = unnamed[: len(grey)]

    channels = style.series_channels(looks, "algorithm (solved)" if shows_counts else "algorithm")
    spec = {
        "width": style.WIDTH,
        "height": style.HEIGHT,
        "encoding": {"x": frame.x, "y": frame.y},
        "layer": _layers(frame, lines, grey_lines, channels),
        "usermeta": {"curves": {"count": len(ranked), "spare": unnamed[len(grey) :]}},
    }
    notes = [frame.reading, *every.notes]
    if len(grey) < len(others):
        notes.append(f"{len(grey)} of the {counted(len(others), 'other')} are drawn.")
    shape: Literal["steps", "line"] = "steps" if frame.steps else "line"
    traces = [
        Trace(shape, line["x"], line["y"], looks[line["series"]], line["series"])
        for line in (*lines, *grey_lines)
    ]
    return Chart(frame.title, spec, notes, traces)


def _evenly_spaced(names: Sequence[str], most: int) -> list[str]:
    places = np.linspace(0, len(names) - 1, min(len(names), most)).astype(int)
    return [names[at] for at in np.unique(places)]


def _frame(kind: Kind, outcomes: Outcomes, log: bool | None) -> _Frame:
    if kind == "profile":
        return _profile(outcomes)
    log = outcomes.crowds_zero if log is None else log and outcomes.fits_log_scale
    return _cactus(outcomes, log) if kind == "cactus" else _cdf(outcomes, log)


def _layers(frame: _Frame, lines: list[Spec], grey_lines: list[Spec], channels: Spec) -> list[Spec]:
    """The best curves are drawn last, so that they lie on top."""
    mark = {"type": "line", "interpolate": "step-after" if frame.steps else "linear", "clip": True}
    encoding = {
        "color": channels["color"],
        "detail": {"field": "algorithm"},
        "order": {"field": "at"},
        "tooltip": style.tooltip("algorithm"),
    }
    markers = [_markers(line, number) for number, line in enumerate(lines)]
    marked = channels | {"tooltip": style.tooltip("algorithm", "x", "y")}
    return [
        _layer(grey_lines, mark | {"strokeWidth": 0.7}, encoding),
        _layer(lines[::-1], mark | {"strokeWidth": 1.6}, encoding),
        _layer(markers[::-1], style.point_mark(45), marked),
    ]


def _layer(lines: list[Spec], mark: Spec, encoding: Spec) -> Spec:
    transform = [
        {"flatten": ["x", "y"], "as": ["x", "y"]},
        {"window": [{"op": "row_number", "as": "at"}]},
    ]
    return {"data": {"values": lines}, "transform": transform, "mark": mark, "encoding": encoding}


def _line(frame: _Frame, name: str, series: str, row: Array, most: int) -> Spec:
    """A curve of more than `most` points keeps some that are evenly spaced along it on screen."""
    x, y = frame.curve(row)
    if len(x) > most:
        moves = np.hypot(np.diff(on_screen(x, frame.x)), np.diff(on_screen(y, frame.y)))
        way = np.concatenate([[0], np.cumsum(moves)])
        after = np.searchsorted(way, np.linspace(0, way[-1], most // 2)).clip(0, len(x) - 1)
        kept = np.unique([*after, *(after - 1).clip(0), len(x) - 1])
        x, y = x[kept], y[kept]
    return {
        "algorithm": printable(name),
        "series": series,
        "x": style.rounded(x),
        "y": style.rounded(y),
    }


def on_screen(numbers: Array, axis: Spec) -> Array:
    placed = np.log if axis["scale"]["type"] == "log" else np.asarray
    low, high = placed(axis["scale"]["domain"])
    shares: Array = (placed(numbers) - low) / (high - low)
    return shares


def _markers(line: Spec, number: int) -> Spec:
    """Each curve has its markers at other places, and one at its end."""
    count = len(line["x"])
    shares = (np.arange(2, _MARKERS) + number * _STAGGER % 1) / _MARKERS
    places = sorted({*(shares**_MARKER_SKEW * count).astype(int), count - 1}) if count else []
    return line | {axis: [line[axis][at] for at in places] for axis in ("x", "y")}


def _best_first(outcomes: Outcomes, row: Array, lowest: float) -> Array:
    """The solved values, none of them below the axis."""
    ascending = np.sort(row[np.isfinite(row)]).clip(lowest)
    return ascending if outcomes.lower_is_better else ascending[::-1]


def _count_axis(outcomes: Outcomes, field: str) -> Spec:
    title = "instances"
    if not outcomes.all_solved:
        title += f" solved, of {len(outcomes.instances):,}"
    solved_by_any = int(np.isfinite(outcomes.values).any(axis=0).sum())
    axis = style.number_axis(field, title)
    axis["scale"] |= {"domain": [0, solved_by_any], "nice": True}
    axis["axis"]["tickMinStep"] = 1
    return axis


def _cactus(outcomes: Outcomes, log: bool) -> _Frame:
    low, high = outcomes.extent(log)

    def curve(row: Array) -> tuple[Array, Array]:
        values = _best_first(outcomes, row, low)
        return np.arange(1, len(values) + 1), values

    y = style.number_axis("y", outcomes.measure, log, (low, high))
    reading = f"Further right and {'lower' if outcomes.lower_is_better else 'higher'} is better."
    return _Frame("Cactus plot", curve, _count_axis(outcomes, "x"), y, reading, steps=False)


def _steps(values: Array, start: float, end: float) -> tuple[Array, Array]:
    """How many of the sorted values have been passed, from one end of the axis to the other."""
    x = np.array([start, *values, end])
    count = np.array([*range(len(values) + 1), len(values)])
    last_of_its_value = np.append(x[1:] != x[:-1], True)
    return x[last_of_its_value], count[last_of_its_value]


def _cdf(outcomes: Outcomes, log: bool) -> _Frame:
    low, high = outcomes.extent(log)
    best, worst = (low, high) if outcomes.lower_is_better else (high, low)

    def curve(row: Array) -> tuple[Array, Array]:
        return _steps(_best_first(outcomes, row, low), best, worst)

    x = style.number_axis("x", outcomes.measure, log, (low, high))
    bound = "at most" if outcomes.lower_is_better else "at least"
    reading = f"Instances solved with {bound} that value: higher is better."
    return _Frame("Cumulative distribution", curve, x, _count_axis(outcomes, "y"), reading)


def _profile(outcomes: Outcomes) -> _Frame:
    """Dolan and Moré's performance profile."""
    measure = outcomes.measure
    if not outcomes.fits_log_scale:
        raise PerfkbError(f"a performance profile needs values above 0, but {measure} has others")
    floor, _ = outcomes.extent(log=True)
    best = outcomes.best_of(outcomes.algorithms).clip(floor)

    def ratios(values: Array) -> Array:
        values = values.clip(floor)
        return np.asarray(values / best if outcomes.lower_is_better else best / values)

    # The axis ends a little beyond the worst ratio, and has a width even if all tie.
    end = max(float(np.nanmax(ratios(outcomes.values))) * 1.05, 1.1)

    def curve(row: Array) -> tuple[Array, Array]:
        x, count = _steps(np.sort(ratios(row)[np.isfinite(row)]), 1, end)
        return x, count / len(row)

    quantity = measure.removesuffix(" (s)")
    title = f"{quantity} as a factor of the best"
    if not outcomes.lower_is_better:
        title = f"factor by which the best {quantity} is higher"
    x = style.number_axis("x", title, log=True, domain=(1, end))
    y = style.number_axis("y", "share of instances", domain=(0, 1))
    y["axis"]["format"] = ".0%"
    reading = "Instances solved within that factor of the best algorithm: higher is better."
    if outcomes.solved_values.min() == 0:
        reading += f" A time of 0 counts as {floor:g} s."
    return _Frame("Performance profile", curve, x, y, reading)
