"""Charts of points: one algorithm against another, a model's fit, and a trade-off."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.cells import cell_text, printable
from perfkb.answers.presentation import PLAIN, Presentation
from perfkb.errors import PerfkbError
from perfkb.names import plain
from perfkb.questions.algorithms.outcomes import Outcomes
from perfkb.questions.algorithms.pareto import TradeOffs, trade_offs
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection
from perfkb.report import axes, style
from perfkb.report.curves import Values
from perfkb.report.drawing import Drawing
from perfkb.report.plot import Axis, Boxes, Labels, Layer, Line, Panel, Plot, Points
from perfkb.report.style import Look
from perfkb.report.wording import plain_names, with_unit

_SIDE = 400
_MARGIN, _PADDING = 0.07, 0.02
"""As shares of an axis: the margin for unsolved runs, and the room at an end without one."""
_LOW_MEDIAN = 0.25
"""As a share of the largest value. With a higher median, most values have room on a linear axis."""
_MAX_FAMILIES = 10
_MAX_NAMED_ON_FRONT = 12
_MAX_LARGE_POINTS = 1000
_MAX_POINTS = 5000
_WORST_FITS = 500
_COUNTS = ("wins", "ties", "losses")
_SEEN = {True: "seen in learning", False: "not seen", None: "perhaps seen"}


class Square:
    """The frame in which two algorithms meet. Solved runs lie from `low` to `high` on both axes.

    Unsolved ones lie in a margin. That stays beyond any range, so that no range hides a failure.
    """

    def __init__(
        self, selection: Selection, outcomes: Outcomes, shown: Presentation = PLAIN
    ) -> None:
        if shown.x and shown.y and shown.x != shown.y:
            raise PerfkbError("a scatter plot has one range for both axes")
        values = Values(outcomes)
        wants_log = _needs_log(outcomes, values.solved) if shown.log is None else shown.log
        self.log = values.fit_log_scale and wants_log
        self.low, self.high = shown.x or shown.y or values.extent(self.log)
        axes.check_range(self.low, self.log)
        self.has_margin = bool(outcomes.limit) or not values.are_all_solved
        self.outcomes, self.mark, self.notes = outcomes, shown.mark or "family", values.notes
        if shown.x or shown.y:
            self.notes.insert(0, "A value beyond the range is drawn at its end.")
        self.unsolved = self._at(1 + _MARGIN * 0.6)
        names = plain_names(selection)
        self.instances = [printable(names.get(name, name)) for name in outcomes.instances]
        self.families = _families(selection, outcomes.instances, shown.mark)
        self.series = _series(self.families, len(self.instances))

    def _at(self, share: float) -> float:
        """Return the value at that share of the way from the best to the worst."""
        low, high = self.low, self.high
        share = share if self.outcomes.lower_is_better else 1 - share
        return float(low * (high / low) ** share if self.log else low + (high - low) * share)

    def plot(self, sides: Sequence[tuple[str, Array]], series: Mapping[Look, list[int]]) -> Plot:
        """Draw the instances of the `series`. Each of the two sides has a label and its values."""
        x, y = (np.nan_to_num(own.clip(self.low, self.high), nan=self.unsolved) for _, own in sides)
        layers: list[Layer] = []
        for look, members in series.items():
            tips = {"instance": [self.instances[at] for at in members]}
            for title, (name, values) in zip(("across", "up"), sides, strict=True):
                results = ("unsolved" if own is None else own for own in exact(values[members]))
                tips[title] = [f"{name}: {result}" for result in results]
            if self.families:
                tips[f"{self.mark} "] = [self.families[at] for at in members]
            layers.append(_points(x[members], y[members], look, len(x), tips))
        winner = "horizontal" if self.outcomes.lower_is_better else "vertical"
        notes = [f"Above the diagonal, the one on the {winner} axis is better."]
        layers.append(_diagonal(self.low, self.high))
        if self.log and self.high / self.low > 10:
            near, far = [self.low, self.high / 10], [self.low * 10, self.high]
            dashes = Line(near, far, style.MID_GREY, width=1, dashed=True)
            layers += [dashes, replace(dashes, x=far, y=near)]
            notes.append("Dashed lines mark a factor of 10.")
        start, outer = self._at(-_PADDING), self._at(1 + (_MARGIN if self.has_margin else _PADDING))
        if self.has_margin:
            word = Labels(
                start, self.unsolved, style.DARK_GREY, text="unsolved", align="left", dx=4
            )
            if not self.outcomes.lower_is_better:
                word = replace(word, align="right", dx=-4)
            corners = [self._at(1 + _MARGIN / 7), start]
            margins = Boxes(corners, corners[::-1], Look("#EFEFEF"), x2=outer, y2=outer)
            layers += [word, replace(word, x=self.unsolved, y=start, upright=True), margins]

        # No tick stands in the margin, where it would read as the value of unsolved runs.
        ticks = axes.round_ticks(self.low, self.high, self.log)
        axis = Axis(log=self.log, low=min(start, outer), high=max(start, outer), ticks=ticks)
        labels, measure = style.labels((name for name, _ in sides), 52), self.outcomes.measure
        across, up = (replace(axis, title=f"{label}: {with_unit(measure)}") for label in labels)
        panel = Panel(across, up, layers, legend=self.mark, width=_SIDE, height=_SIDE)
        return Plot(" against ".join(labels), [panel], [*notes, *self.notes])

    def blank(self) -> tuple[Plot, dict[str, Any]]:
        """Return a plot without points, and what a page needs to place those of any pair."""
        nobody = ("", np.zeros(len(self.instances)))
        span = {"low": self.low, "high": self.high, "unsolved": self.unsolved, "log": self.log}
        names = self.outcomes.instances
        picker = {
            "members": list(reversed(self.series.values())),
            "instances": self.instances,
            "hashes": None if self.instances == names else names,
            "families": self.families or None,
            "span": span,
            "lowerIsBetter": self.outcomes.lower_is_better,
        }
        return self.plot([nobody, nobody], {look: [] for look in self.series}), picker


def pair(drawing: Drawing) -> Plot:
    shown, cluster = drawing.shown, drawing.arguments.get("cluster")
    a, b = drawing.sets.values()
    outcomes = drawing.outcomes(a, b)
    sides = [
        (drawing.label_of(own), outcomes.best_of(shown.display_names(own.names))) for own in (a, b)
    ]
    marked = shown._replace(mark=shown.mark or (cluster and cluster.name))
    square = Square(drawing.selection, outcomes, marked)
    plot = square.plot(sides, square.series)

    notes, row = [], drawing.answer[0]
    if drawing.question.name == "compare" and row.keys() >= {"difference", "low", "high", *_COUNTS}:
        ends = "" if row["low"] is None else f" [{cell_text([row['low'], row['high']])}]"
        counts = ", ".join(f"{name} {row[name]:,}" for name in _COUNTS)
        notes.append(f"Difference {cell_text(row['difference'])}{ends}; {counts}.")
    first, second = (np.isnan(values) for _, values in sides)
    if (first | second).any():  # the points in the margins hide each other
        notes.append(
            f"Unsolved: {(first & ~second).sum():,} by the first only, "
            f"{(second & ~first).sum():,} by the second only, {(first & second).sum():,} by both."
        )
    return plot._replace(notes=[*notes, *plot.notes])


def exact(numbers: Array) -> list[float | None]:
    """Return all digits but a float's rounding noise, and whole numbers as such. NaN is None."""
    return [None if math.isnan(number) else plain(float(f"{number:.15g}")) for number in numbers]


def _needs_log(outcomes: Outcomes, solved: Array) -> bool:
    """Times need it. Of accuracies, a few near 0 would press all the others into a corner."""
    is_wide = bool(solved.max() >= 10 * solved.min())
    has_long_tail = solved.max() > 1 and bool(np.median(solved) < _LOW_MEDIAN * solved.max())
    return bool(outcomes.limit) or (is_wide and (outcomes.lower_is_better or has_long_tail))


def _families(selection: Selection, instances: list[str], mark: str | None) -> list[str]:
    """Return each instance's family, or its value of another attribute that is to `mark` it."""
    name = mark or "family"
    if name not in selection.columns("instance") and mark in (None, "none"):
        return []
    if (owner := selection.attribute(Named(name)).owner) != "instance":
        raise PerfkbError(f"'{name}' describes {owner}s, but the points are instances")
    values = selection.described("instance", name)
    return [cell_text(values[instance]) or "(none)" for instance in instances]


def _series(families: list[str], count: int) -> dict[Look, list[int]]:
    """Return the instances of each series. Only the largest families have their own."""
    if not families:
        return {style.BLUE: list(range(count))}
    sizes = Counter(sorted(families))
    named = dict(sizes.most_common(None if len(sizes) <= _MAX_FAMILIES + 1 else _MAX_FAMILIES))
    looks = {
        name: style.look(number, f"{label} ({named[name]:,})")
        for number, (name, label) in enumerate(zip(named, style.labels(named, 32), strict=True))
    }
    rest = style.MID_GREY.called(f"{len(sizes) - len(named):,} others", "diamond")
    members: dict[Look, list[int]] = {look: [] for look in looks.values()}
    for at, family in enumerate(families):
        members.setdefault(looks.get(family, rest), []).append(at)
    return members


def fit(drawing: Drawing) -> Plot:
    """Of very many configurations, the worst predictions are drawn, and an even sample."""
    from perfkb.questions.models.evaluate import predictions

    found = predictions(drawing.selection, drawing.arguments["m"])
    names, measured, predicted, seen = found.algorithms, found.measured, found.predicted, found.seen
    valued = np.flatnonzero(np.isfinite(predicted))
    by_error = valued[np.argsort(-abs(predicted - measured)[valued], kind="stable")].tolist()
    kept = by_error[:_WORST_FITS] + style.evenly_spaced(by_error[_WORST_FITS:], _MAX_POINTS)
    layers: list[Layer] = []
    for number, (was_seen, label) in enumerate(_SEEN.items()):
        if own := [at for at in kept if (None if seen is None else seen[at]) == was_seen]:
            x, y = measured[own], predicted[own]
            tips = {"configuration": [names[at] for at in own]}
            tips |= {"measured": _texts(x), "predicted": _texts(y)}
            layers.append(_points(x, y, style.look(number, label), len(kept), tips))

    both = np.concatenate([measured, predicted[valued]])
    layers.append(_diagonal(both.min(), both.max()))
    across, up = (
        Axis(f"{side} {drawing.measure}", log=axes.spans(both))
        for side in ("measured", "predicted")
    )
    panel = Panel(across, up, layers, legend="configuration", width=_SIDE, height=_SIDE)
    notes = ["On the diagonal a prediction is exact."]
    if len(kept) < len(names):
        notes.append(f"{len(kept):,} of {len(names):,} are drawn, the worst among them.")
    return Plot("Predicted against measured", [panel], notes)


def front(drawing: Drawing) -> Plot:
    found = trade_offs(drawing.selection, drawing.arguments["criteria"])
    drawing.check_unchanged(found.basis)
    return front_of(found, drawing.shown.display_names(found.algorithms), drawing.answer.algorithms)


def front_of(found: TradeOffs, names: list[str], chosen: list[str]) -> Plot:
    """Draw by the first two criteria. The legend names those of the front that are `chosen`."""
    titles = [f"{name} (s)" if name in found.seconds else name for name in found.columns]
    x, y = found.scores[:, 0], found.scores[:, 1]

    def points(members: list[int], look: Look, size: float = 22) -> Points:
        own = [names[at] for at in members]
        tips = {
            "name": own,
            f"{titles[0]} ": _texts(x[members]),
            f"{titles[1]} ": _texts(y[members]),
        }
        return Points(x[members], y[members], look, size=size, opacity=0.9, name=own, tips=tips)

    named = [at for at in found.front if names[at] in chosen]
    named = style.evenly_spaced(named, _MAX_NAMED_ON_FRONT)
    looks = style.looks(names[at] for at in named)
    layers = [points([at], look, 70) for at, look in zip(named, looks, strict=True)]
    if others := [at for at in found.front if at not in named]:
        label = f"{len(others):,} {'more ' if named else ''}on the front"
        layers.append(points(others, style.INK.called(label, "diamond")))
    if beaten := np.setdiff1d(np.arange(len(names)), found.front).tolist():
        look = style.GREY.called(f"{len(beaten):,} beaten")
        layers.append(points(style.evenly_spaced(beaten, _MAX_POINTS), look))

    across, up = Axis(titles[0], log=axes.spans(x, 20)), Axis(titles[1], log=axes.spans(y, 20))
    corner = f"{'right' if found.rises[0] else 'left'} and {'up' if found.rises[1] else 'down'}"
    notes = [f"Further {corner} is better."]
    if titles[2:]:
        notes.append(f"The front also takes account of {', '.join(titles[2:])}.")
    return Plot("The best trade-offs", [Panel(across, up, layers, width=440)], notes)


def _texts(numbers: Array) -> list[str]:
    return [cell_text(number) for number in numbers.tolist()]


def _points(x: Array, y: Array, look: Look, total: int, tips: dict[str, list[str]]) -> Points:
    """Points are smaller and fainter if the whole chart has many."""
    size, opacity = (42, 0.8) if total <= _MAX_LARGE_POINTS else (16, 0.55)
    return Points(x, y, look, size=size, opacity=opacity, tips=tips)


def _diagonal(low: float, high: float) -> Line:
    return Line([low, high], [low, high], style.DARK_GREY, width=1)
