"""Cactus plots, CDF plots and performance profiles, of algorithms and their virtual best."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.presentation import Kind
from perfkb.errors import PerfkbError, counted
from perfkb.questions.algorithms.outcomes import Outcomes, outcomes_of
from perfkb.questions.clauses import VIRTUAL_BEST
from perfkb.report import axes, style
from perfkb.report.drawing import Drawing
from perfkb.report.plot import Axis, Line, Offer, Panel, Plot
from perfkb.report.wording import MAX_ROWS, with_unit

_ALL_NAMED, _NAMED, _MAX_GREY = 15, 10, 100
"""Of more than 15 algorithms the best 10 are named, and at most 100 others are drawn in grey."""
_MAX_GREY_POINTS = 100
_MAX_OFFERED_RUNS = 1_000_000
_NEAR = 1.1
"""If the median ratio to the best is below this, a profile shows the percentage behind it."""
_CROWDED = 20
"""A linear axis of percentages is of no use if it is this many times as long as their median."""


class Values:
    """The values of the solved runs, and the axes that suit them."""

    def __init__(self, outcomes: Outcomes) -> None:
        matrix, absent = outcomes.matrix, sum(map(len, outcomes.absent.values()))
        self.solved = matrix[np.isfinite(matrix)]
        self.are_all_solved = self.solved.size == matrix.size - absent
        self.high = max(float(self.solved.max()), outcomes.limit or -np.inf)
        # A time of zero was merely too short to measure, and is drawn at the axis.
        is_too_short = outcomes.measure == "time" and self.solved.min() == 0 < self.solved.max()
        self.fit_log_scale = bool(is_too_short or self.solved.min() > 0)
        self.crowd_zero = self.fit_log_scale and axes.crowd_zero(self.solved, self.high)
        mixed = "An instance is drawn as solved only if every repetition solved it."
        self.notes = [mixed] if outcomes.basis.mixed else []

    def extent(self, log: bool) -> tuple[float, float]:
        """Return the ends of an axis, which always differ."""
        low, high = float(self.solved.min()), self.high
        if log:
            low = float(self.solved[self.solved > 0].min())
            return (low, high) if low < high else (low / 2, high * 2)
        # From zero, unless that would squeeze all into a thin band.
        is_thin_band = low > high / 2 > 0
        low = low if is_thin_band else min(low, 0)
        return (low, high) if low < high else (low - 1, high + 1)


class _Frame(NamedTuple):
    """What tells the three kinds apart. `curve` turns an algorithm's values into x and y."""

    title: str
    curve: Callable[[Array], tuple[Array, Array]]
    x: Axis
    y: Axis
    reading: str


def values_to_draw(drawing: Drawing) -> Values | None:
    """Return None where there would be no curves to see."""
    if drawing.answer.basis.instances > 1:
        with suppress(PerfkbError):
            return Values(outcomes_of(drawing.selection))
    return None


def offered_of(names: Sequence[str], outcomes: Outcomes) -> Sequence[str]:
    """Return the first algorithms, as many as a page can hold the runs of."""
    return names[: min(MAX_ROWS, _MAX_OFFERED_RUNS // len(outcomes.instances))]


def curves(kind: Kind, drawing: Drawing) -> Plot:
    """Draw the answer's sets and algorithms, best first, and the virtual best of all in scope."""
    every, shown = drawing.outcomes(), drawing.shown
    best = shown.names.get(VIRTUAL_BEST, f"virtual best of {len(every.values):,}")
    sets = drawing.arguments["figures"].sets if "figures" in drawing.arguments else {}
    portfolios = {
        shown.names.get(row, row): every.best_of(shown.display_names(members.names))
        for row, members in sets.items()
        if members
    }
    ranked = [*portfolios, *drawing.best_first(every.values)]
    named = ranked if len(ranked) <= _ALL_NAMED else ranked[:_NAMED]
    if len(drawing.answer) == len(ranked) == 1:  # the single best is seen against the field
        ranked = list(dict.fromkeys([*named, *drawing.ask("rank")["algorithm"]]))
    others = ranked[len(named) :]
    grey = style.evenly_spaced(others, _MAX_GREY)
    offered = offered_of(ranked, every) if drawing.for_report else []
    spare = sorted(set(offered).difference(named, grey))

    known = every.values | portfolios | {best: every.best_of(every.values)}
    outcomes = every._replace(values={name: known[name] for name in (best, *named, *grey, *spare)})
    values = Values(outcomes)
    if kind == "profile":
        frame = _profile(outcomes, values)
    else:
        frame = _counts(kind, outcomes, values, shown.log)
    labels = {best: best}
    for names in (named, [*grey, *spare]):
        labels |= zip(names, style.labels(names), strict=True)
    legend = "algorithm"
    if not values.are_all_solved:
        legend += " (solved)"
        labels = {name: f"{labels[name]} ({np.isfinite(known[name]).sum():,})" for name in labels}

    def line(name: str, look: style.Look) -> Line:
        x, y = frame.curve(known[name])
        tips = {"algorithm": name}
        return Line(x, y, look, steps=kind != "cactus", markers=True, name=name, tips=tips)

    def grey_line(name: str) -> Line:
        plain = line(name, style.GREY.called(f"{len(others):,} others", "dash"))
        return replace(plain, width=0.7, markers=False, max_points=_MAX_GREY_POINTS)

    lines = [line(best, style.INK.called(labels[best], "diamond"))] if len(every.values) > 1 else []
    for name in named:
        order = drawing.order if name in drawing.order else named
        lines.append(line(name, style.look(order.index(name), labels[name])))
    lines += map(grey_line, grey)
    offer = Offer(len(ranked), labels, [grey_line(name) for name in spare]) if offered else None
    notes = [frame.reading, *values.notes]
    if len(grey) < len(others):
        notes.append(f"{len(grey)} of the {counted(len(others), 'other')} are drawn.")
    return Plot(frame.title, [Panel(frame.x, frame.y, lines, legend=legend, offer=offer)], notes)


def _counts(kind: Kind, outcomes: Outcomes, values: Values, log: bool | None) -> _Frame:
    log = values.crowd_zero if log is None else log and values.fit_log_scale
    low, high = values.extent(log)
    measure = Axis(with_unit(outcomes.measure), log=log, low=low, high=high)
    solved = "" if values.are_all_solved else f" solved, of {len(outcomes.instances):,}"
    count = Axis(f"instances{solved}", low=0)
    way = 1 if outcomes.lower_is_better else -1

    def cactus(row: Array) -> tuple[Array, Array]:
        best_first = np.sort(row[np.isfinite(row)]).clip(low)[::way]
        return np.arange(1, len(best_first) + 1), best_first

    def cdf(row: Array) -> tuple[Array, Array]:
        _, best_first = cactus(row)
        return _steps(best_first, *(low, high)[::way])

    if kind == "cactus":
        reading = f"Further right and {'lower' if way > 0 else 'higher'} is better."
        return _Frame("Cactus plot", cactus, count, measure, reading)
    bound = "at most" if way > 0 else "at least"
    reading = f"Instances solved with {bound} that value: higher is better."
    return _Frame("Cumulative distribution", cdf, measure, count, reading)


def _steps(values: Array, start: float, end: float) -> tuple[Array, Array]:
    """Count the sorted values that have been passed, from one end of the axis to the other."""
    x = np.array([start, *values, end])
    count = np.array([*range(len(values) + 1), len(values)])
    last_of_its_value = np.append(x[1:] != x[:-1], True)
    return x[last_of_its_value], count[last_of_its_value]


def _profile(outcomes: Outcomes, values: Values) -> _Frame:
    """Frame Dolan and Moré's performance profile."""
    if not values.fit_log_scale:
        measure = outcomes.measure
        raise PerfkbError(f"a performance profile needs values above 0, but {measure} has others")
    floor, _ = values.extent(log=True)
    best = outcomes.best_of(outcomes.values).clip(floor)

    def ratios(rows: Array) -> Array:
        rows = rows.clip(floor)
        return np.asarray(rows / best if outcomes.lower_is_better else best / rows)

    x = _ratio_axis(ratios(outcomes.matrix), outcomes)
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
    if values.solved.min() == 0:
        reading += f" A time of 0 counts as {floor:g} s."
    return _Frame("Performance profile", curve, x, y, reading)


def _ratio_axis(ratios: Array, outcomes: Outcomes) -> Axis:
    """The axis ends a little beyond the worst ratio. Ratios near 1 become percentages."""
    measure, behind = outcomes.measure, ratios[ratios > 1]
    is_near = len(behind) > 0 and bool(np.median(behind) < _NEAR)
    title = f"{'percentage' if is_near else 'factor'} by which the best {measure} is higher"
    if outcomes.lower_is_better:
        title = f"{measure} above the best" if is_near else f"{measure} as a factor of the best"
    if not is_near:
        return Axis(title, log=True, low=1, high=behind.max(initial=_NEAR) * 1.05)
    gaps = behind - 1
    log = bool(gaps.max() > _CROWDED * np.median(gaps))
    low = gaps.min() / 2 if log else 0
    return Axis(title, log=log, low=low, high=gaps.max() * 1.05, percent=True)
