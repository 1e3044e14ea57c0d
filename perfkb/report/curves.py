"""Cactus plots, CDF plots and performance profiles: one curve per algorithm, and one for the virtual best."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.answers.cells import printable
from perfkb.errors import PerfkbError, counted
from perfkb.questions.matrix import Array
from perfkb.report import style
from perfkb.report.drawn_runs import Outcomes
from perfkb.report.style import Chart, Spec

_ALL_NAMED, _NAMED, _GREY = 15, 10, 100
"""Of more than 15 algorithms the best 10 are named, and at most 100 others are drawn in grey."""
_MARKERS = 7

Curve = Callable[[Array], tuple[Array, Array]]
"""From an algorithm's values to the x and y of its curve."""


class _Frame(NamedTuple):
    title: str
    curve: Curve
    x: Spec
    y: Spec
    reading: str
    steps: bool = True


def curves(kind: str, every: Outcomes, ranked: Sequence[str], order: Sequence[str] = ()) -> Chart:
    """Draws the `ranked` algorithms, best first. An algorithm's place in `order` picks its colour."""
    named = ranked if len(ranked) <= _ALL_NAMED else ranked[:_NAMED]
    others = ranked[len(named) :]
    grey = [
        others[at]
        for at in np.unique(np.linspace(0, len(others) - 1, min(len(others), _GREY)).astype(int))
    ]
    outcomes = every.only([*named, *grey], best := f"virtual best of {len(every.algorithms):,}")
    frame = {"cactus": _cactus, "cdf": _cdf, "profile": _profile}[kind](outcomes)
    values = dict(zip(outcomes.algorithms[1:], outcomes.values[1:], strict=True))
    looks, lines, rest, counts = {}, [], f"{len(others):,} others", not outcomes.all_solved

    def add(name: str, label: str, row: Array, look: tuple[str, str]) -> None:
        series = label + f" ({np.isfinite(row).sum():,})" * counts
        looks[series] = look
        lines.append(_line(frame, name, series, row, 400))

    if len(every.algorithms) > 1:
        add(best, best, outcomes.values[0], (style.INK, "diamond"))
    for name, label in zip(named, style.labels(named), strict=True):
        add(name, label, values[name], style.look((order if name in order else named).index(name)))
    if others:
        looks[rest] = (style.GREY, "M-1,-0.12H1V0.12H-1Z")
    channels = style.series_channels(looks, "algorithm" + " (solved)" * counts)
    drawn = {"type": "line", "interpolate": "step-after" if frame.steps else "linear", "clip": True}
    encoding = {
        "color": channels["color"],
        "detail": {"field": "algorithm"},
        "order": {"field": "at"},
        "tooltip": style.tooltip("algorithm"),
    }
    layers = [
        _layer(
            [_line(frame, name, rest, values[name], 100) for name in grey],
            drawn | {"strokeWidth": 0.7},
            encoding,
        ),
        _layer(lines[::-1], drawn | {"strokeWidth": 1.6}, encoding),
        _layer(
            [_markers(line, number) for number, line in enumerate(lines)][::-1],
            {"type": "point", "filled": True, "size": 45, "opacity": 1},
            channels | {"tooltip": style.tooltip("algorithm", "x", "y")},
        ),
    ]
    spec = {
        "width": style.WIDTH,
        "height": style.HEIGHT,
        "encoding": {"x": frame.x, "y": frame.y},
        "layer": layers,
    }
    thinned = (
        [f"{len(grey)} of the {counted(len(others), 'other')} are drawn."]
        if len(grey) < len(others)
        else []
    )
    return Chart(frame.title, spec, [frame.reading, *every.notes, *thinned])


def _layer(lines: list[Spec], mark: Spec, encoding: Spec) -> Spec:
    transform = [
        {"flatten": ["x", "y"], "as": ["x", "y"]},
        {"window": [{"op": "row_number", "as": "at"}]},
    ]
    return {"data": {"values": lines}, "transform": transform, "mark": mark, "encoding": encoding}


def _line(frame: _Frame, name: str, series: str, row: Array, most: int) -> Spec:
    """A curve of more than `most` points keeps those that are evenly spaced along it, as it is seen."""
    x, y = frame.curve(row)
    if len(x) > most:
        moves = [
            np.diff(_on_screen(numbers, axis)) for numbers, axis in ((x, frame.x), (y, frame.y))
        ]
        way = np.concatenate([[0], np.cumsum(np.hypot(*moves))])
        after = np.searchsorted(way, np.linspace(0, way[-1], most // 2)).clip(0, len(x) - 1)
        kept = np.unique([*after, *(after - 1).clip(0), len(x) - 1])
        x, y = x[kept], y[kept]
    return {
        "algorithm": printable(name),
        "series": series,
        "x": style.rounded(x),
        "y": style.rounded(y),
    }


def _on_screen(numbers: Array, axis: Spec) -> Array:
    placed = np.log if axis["scale"]["type"] == "log" else np.asarray
    low, high = placed(axis["scale"]["domain"])
    shares: Array = (placed(numbers) - low) / (high - low)
    return shares


def _markers(line: Spec, number: int) -> Spec:
    """Each curve has its markers at other places, and one at its end."""
    count = len(line["x"])
    shares = (np.arange(2, _MARKERS) + number * 0.382 % 1) / _MARKERS
    places = sorted({*(shares**0.6 * count).astype(int), count - 1}) if count else []
    return line | {axis: [line[axis][at] for at in places] for axis in "xy"}


def _value_axis(outcomes: Outcomes, field: str) -> tuple[Spec, Callable[[Array], Array]]:
    """The axis, and the solved values, best first."""
    log = outcomes.crowds_zero if outcomes.log is None else outcomes.log and outcomes.fits_log_scale
    low, high = outcomes.extent(log)

    def best_first(row: Array) -> Array:
        return np.sort(row[np.isfinite(row)]).clip(low)[:: 1 if outcomes.lower_is_better else -1]

    return style.number_axis(field, outcomes.measure, log, (low, high)), best_first


def _count_axis(outcomes: Outcomes, field: str) -> Spec:
    axis = style.number_axis(
        field, "instances" + f" solved, of {len(outcomes.instances):,}" * (not outcomes.all_solved)
    )
    axis["scale"]["domain"] = [0, int(np.isfinite(outcomes.values).any(axis=0).sum())]
    axis["scale"]["nice"], axis["axis"]["tickMinStep"] = True, 1
    return axis


def _cactus(outcomes: Outcomes) -> _Frame:
    y, best_first = _value_axis(outcomes, "y")
    reading = f"Further right and {'lower' if outcomes.lower_is_better else 'higher'} is better."

    def curve(row: Array) -> tuple[Array, Array]:
        values = best_first(row)
        return np.arange(1, len(values) + 1), values

    return _Frame("Cactus plot", curve, _count_axis(outcomes, "x"), y, reading, steps=False)


def _steps(values: Array, ends: Sequence[float]) -> tuple[Array, Array]:
    """How many of the sorted values have been passed, from one end of the axis to the other."""
    x, count = (
        np.array([ends[0], *values, ends[1]]),
        np.array([*range(len(values) + 1), len(values)]),
    )
    last_of_its_value = np.append(x[1:] != x[:-1], True)
    return x[last_of_its_value], count[last_of_its_value]


def _cdf(outcomes: Outcomes) -> _Frame:
    x, best_first = _value_axis(outcomes, "x")
    ends = x["scale"]["domain"][:: 1 if outcomes.lower_is_better else -1]
    reading = f"Instances solved with at {'most' if outcomes.lower_is_better else 'least'} that value: higher is better."
    y = _count_axis(outcomes, "y")
    return _Frame(
        "Cumulative distribution", lambda row: _steps(best_first(row), ends), x, y, reading
    )


def _profile(outcomes: Outcomes) -> _Frame:
    """Dolan and Moré's performance profile."""
    if not outcomes.fits_log_scale:
        raise PerfkbError(
            f"a performance profile needs values above 0, but {outcomes.measure} has others"
        )
    floor = outcomes.extent(True)[0]
    best = outcomes.best_of(outcomes.algorithms).clip(floor)

    def ratios(values: Array) -> Array:
        factors: Array = (
            values.clip(floor) / best if outcomes.lower_is_better else best / values.clip(floor)
        )
        return factors

    worst = max(float(np.nanmax(ratios(outcomes.values))) * 1.05, 1.1)

    def curve(row: Array) -> tuple[Array, Array]:
        x, count = _steps(np.sort(ratios(row)[np.isfinite(row)]), (1, worst))
        return x, count / len(row)

    x = style.number_axis(
        "x", f"{outcomes.measure.removesuffix(' (s)')} as a factor of the best", True, (1, worst)
    )
    y = style.number_axis("y", "share of instances", domain=(0, 1))
    y["axis"]["format"] = ".0%"
    reading = "Instances solved within that factor of the best algorithm: higher is better."
    zeros = f" A time of 0 counts as {floor:g} s." if outcomes.solved_values.min() == 0 else ""
    return _Frame("Performance profile", curve, x, y, reading + zeros)
