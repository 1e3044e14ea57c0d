"""Cactus plots, CDF plots and performance profiles, of algorithms and their virtual best."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.presentation import Kind
from perfkb.errors import PerfkbError, counted
from perfkb.report import style
from perfkb.report.drawn_runs import Outcomes
from perfkb.report.plot import Axis, Line, Look, Offer, Panel, Plot, look

_ALL_NAMED = 15
_NAMED = 10
_MAX_GREY = 100
"""Of more than 15 algorithms the best 10 are named, and at most 100 others are drawn in grey."""
_MAX_GREY_POINTS = 100
_NEAR = 1.1
"""If the median ratio to the best is below this, a profile shows the percentage behind it."""
_CROWDED = 20
"""A linear axis of percentages is of no use if it is this many times as long as their median."""


class Shared(NamedTuple):
    """What panels agree on: the `order` of algorithms that picks colours, and a `log` scale."""

    order: Sequence[str] = ()
    log: bool | None = None


ALONE = Shared()


class _Frame(NamedTuple):
    """What tells the three kinds apart. `curve` turns an algorithm's values into x and y."""

    title: str
    curve: Callable[[Array], tuple[Array, Array]]
    x: Axis
    y: Axis
    reading: str
    steps: bool = True


def curves(
    kind: Kind,
    every: Outcomes,
    ranked: Sequence[str],
    shared: Shared = ALONE,
    best: str = "",
    offered: Sequence[str] = (),
) -> Plot:
    """Draw the `ranked` algorithms, best first, and the virtual `best` of `every` one.

    The curves of those that are `offered` come along even if they are not drawn, for a page to add.
    """
    named = ranked if len(ranked) <= _ALL_NAMED else ranked[:_NAMED]
    others = ranked[len(named) :]
    grey = style.evenly_spaced(others, _MAX_GREY)
    spare = sorted(set(offered).difference(named, grey))
    best = best or f"virtual best of {len(every.algorithms):,}"
    outcomes = every.only([*named, *grey, *spare], best)
    frame = _frame(kind, outcomes, shared.log)
    values = dict(zip(outcomes.algorithms, outcomes.values, strict=True))
    labels = {best: best}
    for names in (named, [*grey, *spare]):
        labels |= zip(names, style.labels(names), strict=True)
    legend = "algorithm"
    if not outcomes.all_solved:
        legend += " (solved)"
        labels = {name: f"{labels[name]} ({np.isfinite(values[name]).sum():,})" for name in labels}

    def line(name: str, own: Look) -> Line:
        x, y = frame.curve(values[name])
        return Line(x, y, own, steps=frame.steps, markers=True, name=name, tips={"algorithm": name})

    def grey_line(name: str) -> Line:
        plain = line(name, Look(style.GREY, "dash", f"{len(others):,} others"))
        return replace(plain, width=0.7, markers=False, max_points=_MAX_GREY_POINTS)

    lines = []
    if len(every.algorithms) > 1:
        lines.append(line(best, Look(style.INK, "diamond", labels[best])))
    for name in named:
        order = shared.order if name in shared.order else named
        lines.append(line(name, look(order.index(name), labels[name])))
    lines += map(grey_line, grey)
    offer = Offer(len(ranked), labels, [grey_line(name) for name in spare]) if offered else None
    notes = [frame.reading, *every.notes]
    if len(grey) < len(others):
        notes.append(f"{len(grey)} of the {counted(len(others), 'other')} are drawn.")
    return Plot(frame.title, [Panel(frame.x, frame.y, lines, legend=legend, offer=offer)], notes)


def _frame(kind: Kind, outcomes: Outcomes, log: bool | None) -> _Frame:
    if kind == "profile":
        return _profile(outcomes)
    log = outcomes.crowds_zero if log is None else log and outcomes.fits_log_scale
    low, high = outcomes.extent(log)
    measure = Axis(outcomes.measure, log=log, low=low, high=high)
    solved = "" if outcomes.all_solved else f" solved, of {len(outcomes.instances):,}"
    count = Axis(f"instances{solved}", low=0)
    is_lower = outcomes.lower_is_better

    def best_first(row: Array) -> Array:
        ascending = np.sort(row[np.isfinite(row)]).clip(low)
        return ascending if is_lower else ascending[::-1]

    def cactus(row: Array) -> tuple[Array, Array]:
        values = best_first(row)
        return np.arange(1, len(values) + 1), values

    def cdf(row: Array) -> tuple[Array, Array]:
        return _steps(best_first(row), *((low, high) if is_lower else (high, low)))

    if kind == "cactus":
        reading = f"Further right and {'lower' if is_lower else 'higher'} is better."
        return _Frame("Cactus plot", cactus, count, measure, reading, steps=False)
    bound = "at most" if is_lower else "at least"
    reading = f"Instances solved with {bound} that value: higher is better."
    return _Frame("Cumulative distribution", cdf, measure, count, reading)


def _steps(values: Array, start: float, end: float) -> tuple[Array, Array]:
    """Count the sorted values that have been passed, from one end of the axis to the other."""
    x = np.array([start, *values, end])
    count = np.array([*range(len(values) + 1), len(values)])
    last_of_its_value = np.append(x[1:] != x[:-1], True)
    return x[last_of_its_value], count[last_of_its_value]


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

    x = _ratio_axis(ratios(outcomes.values), outcomes)
    start, end = x.low or 0, x.high or 1

    def curve(row: Array) -> tuple[Array, Array]:
        own = np.sort(ratios(row)[np.isfinite(row)])
        places, count = _steps((own - 1 if x.percent else own).clip(start), start, end)
        return places, count / len(row)

    y = Axis("share of instances", low=0, high=1, percent=True)
    unit = "percentage" if x.percent else "factor"
    reading = f"Instances solved within that {unit} of the best algorithm: higher is better."
    if x.percent and x.log:
        reading += " The left edge counts those on which none is better."
    if outcomes.solved_values.min() == 0:
        reading += f" A time of 0 counts as {floor:g} s."
    return _Frame("Performance profile", curve, x, y, reading)


def _ratio_axis(ratios: Array, outcomes: Outcomes) -> Axis:
    """The axis ends a little beyond the worst ratio. Ratios near 1 become percentages."""
    quantity = outcomes.measure.removesuffix(" (s)")
    behind = ratios[ratios > 1]
    is_near = len(behind) > 0 and bool(np.median(behind) < _NEAR)
    if not outcomes.lower_is_better:
        title = f"{'percentage' if is_near else 'factor'} by which the best {quantity} is higher"
    else:
        title = f"{quantity} above the best" if is_near else f"{quantity} as a factor of the best"
    if not is_near:
        return Axis(title, log=True, low=1, high=behind.max(initial=_NEAR) * 1.05)
    gaps = behind - 1
    log = bool(gaps.max() > _CROWDED * np.median(gaps))
    return Axis(
        title, log=log, low=gaps.min() / 2 if log else 0, high=gaps.max() * 1.05, percent=True
    )
