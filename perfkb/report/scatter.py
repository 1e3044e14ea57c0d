"""Scatter plots: one algorithm against another, or predictions against measurements."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.cells import cell_text, printable
from perfkb.answers.presentation import PLAIN, Presentation
from perfkb.errors import PerfkbError
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.report import axes, style
from perfkb.report.drawn_runs import Outcomes
from perfkb.report.plot import (
    SQUARE,
    Axis,
    Boxes,
    Labels,
    Layer,
    Line,
    Look,
    Panel,
    Plot,
    Points,
    look,
)

_MARGIN = 0.07
_PADDING = 0.02
"""As shares of an axis: the margin for unsolved runs, and the room at an end without one."""
_LOG_SPAN = 10
_LOW_MEDIAN = 0.25
"""As a share of the largest value. With a higher median, most values have room on a linear axis."""
_MAX_FAMILIES = 10
_MAX_LARGE_POINTS = 1000
_WORST_FITS = 500
_SAMPLED_FITS = 5000
_SEEN = {True: "seen in learning", False: "not seen", None: "perhaps seen"}


class _Span(NamedTuple):
    """Of both axes. Solved runs lie from `low` to `high`.

    An axis runs from `start`, at the better end, to `outer`. Unsolved runs lie in the `middle` of
    the margin between `inner` and `outer`.
    """

    log: bool
    low: float
    high: float
    has_margin: bool
    start: float
    inner: float
    middle: float
    outer: float

    def axis(self, title: str) -> Axis:
        """No tick stands in the margin, where it would read as the value of unsolved runs."""
        low, high = sorted((self.start, self.outer))
        ticks = axes.round_ticks(self.low, self.high, self.log)
        return Axis(title, log=self.log, low=low, high=high, ticks=ticks)


def scatter(
    outcomes: Outcomes, a: AlgorithmSet, b: AlgorithmSet, shown: Presentation = PLAIN
) -> Plot:
    span = _span(outcomes, shown)
    first, second = outcomes.best_of(a.names), outcomes.best_of(b.names)
    x, y = (
        np.nan_to_num(own.clip(span.low, span.high), nan=span.middle) for own in (first, second)
    )
    instances = outcomes.instance_labels
    layers: list[Layer] = []
    for own, members in _families(outcomes).items():
        tips = {"instance": [instances[at] for at in members]}
        tips |= {
            "across": _results(a.label, first[members]),
            "up": _results(b.label, second[members]),
        }
        if outcomes.families:
            tips[f"{outcomes.marked_by} "] = [outcomes.families[at] for at in members]
        layers.append(_points(x[members], y[members], own, len(x), tips))

    winner = "horizontal" if outcomes.lower_is_better else "vertical"
    notes = [f"Above the diagonal, the one on the {winner} axis is better."]
    layers.append(_diagonal(span.low, span.high))
    if span.log and span.high / span.low > 10:
        near, far = [span.low, span.high / 10], [span.low * 10, span.high]
        grey = Look(style.MID_GREY)
        layers += [Line(*ends, grey, width=1, dashed=True) for ends in ((near, far), (far, near))]
        notes.append("Dashed lines mark a factor of 10.")
    if span.has_margin:
        layers += _margins(span, outcomes.lower_is_better)
    if shown.x or shown.y:
        notes.append("A value beyond the range is drawn at its end.")
    labels = style.labels([a.label, b.label], 52)
    across, up = (span.axis(f"{label}: {outcomes.measure}") for label in labels)
    panel = Panel(across, up, layers, legend=outcomes.marked_by, size=SQUARE)
    return Plot(" against ".join(labels), [panel], [*notes, *outcomes.notes])


def blank(outcomes: Outcomes) -> tuple[Plot, dict[str, Any]]:
    """Return a scatter plot without points, and what a page needs to place those of any pair."""
    anyone = AlgorithmSet((Named(outcomes.algorithms[0]),), "")
    plot = scatter(outcomes, anyone, anyone)
    (panel,) = plot.panels
    layers = [
        replace(layer, x=[], y=[], tips=dict.fromkeys(layer.tips, ()))
        if isinstance(layer, Points)
        else layer
        for layer in panel.layers
    ]
    span = _span(outcomes, PLAIN)
    places = {
        "members": list(reversed(_families(outcomes).values())),
        "instances": [printable(name) for name in outcomes.instance_labels],
        "hashes": outcomes.instances if outcomes.files else None,
        "families": outcomes.families,
        "span": {"low": span.low, "high": span.high, "unsolved": span.middle, "log": span.log},
    }
    return plot._replace(panels=[replace(panel, layers=layers)]), places


def _results(name: str, values: Array) -> list[str]:
    return [f"{name}: {'unsolved' if value is None else value}" for value in style.exact(values)]


def _needs_log(outcomes: Outcomes) -> bool:
    """Times do. Accuracies do not: a few near 0 would press all the others into a corner."""
    if outcomes.limit:
        return True
    values = outcomes.solved_values
    if values.max() < _LOG_SPAN * values.min():
        return False
    if outcomes.lower_is_better:
        return True
    are_shares = values.max() <= 1
    return not are_shares and bool(np.median(values) < _LOW_MEDIAN * values.max())


def _span(outcomes: Outcomes, shown: Presentation) -> _Span:
    """The margin stays beyond any range, so that no range hides a failure."""
    log = outcomes.fits_log_scale and (_needs_log(outcomes) if shown.log is None else shown.log)
    if shown.x and shown.y and shown.x != shown.y:
        raise PerfkbError("a scatter plot has one range for both axes")
    low, high = shown.x or shown.y or outcomes.extent(log)
    axes.check_range(low, log)
    has_margin = bool(outcomes.limit) or not outcomes.all_solved

    def at(share: float) -> float:
        """Return the value at that share of the way from the best to the worst."""
        if not outcomes.lower_is_better:
            share = 1 - share
        return float(low * (high / low) ** share if log else low + (high - low) * share)

    return _Span(
        log,
        low,
        high,
        has_margin,
        start=at(-_PADDING),
        inner=at(1 + _MARGIN / 7),
        middle=at(1 + _MARGIN * 0.6),
        outer=at(1 + (_MARGIN if has_margin else _PADDING)),
    )


def _margins(span: _Span, lower_is_better: bool) -> list[Layer]:
    word = Labels(span.start, span.middle, Look("#666666"), text="unsolved", align="left", dx=4)
    if not lower_is_better:
        word = replace(word, align="right", dx=-4)
    corners = [span.inner, span.start]
    return [
        word,
        replace(word, x=span.middle, y=span.start, upright=True),
        Boxes(corners, corners[::-1], Look("#EFEFEF"), x2=span.outer, y2=span.outer),
    ]


def _families(outcomes: Outcomes) -> dict[Look, list[int]]:
    """Return the instances of each series. Only the largest families have their own."""
    if outcomes.families is None:
        return {Look(): list(range(len(outcomes.instances)))}
    sizes = sorted(Counter(outcomes.families).items(), key=lambda item: (-item[1], item[0]))
    named = dict(sizes if len(sizes) <= _MAX_FAMILIES + 1 else sizes[:_MAX_FAMILIES])
    looks = {
        name: look(number, f"{label} ({named[name]:,})")
        for number, (name, label) in enumerate(zip(named, style.labels(named, 32), strict=True))
    }
    rest = Look(style.MID_GREY, "diamond", f"{len(sizes) - len(named):,} others")
    members: dict[Look, list[int]] = {own: [] for own in looks.values()}
    for at, family in enumerate(outcomes.families):
        members.setdefault(looks.get(family, rest), []).append(at)
    return members


def unsolved(outcomes: Outcomes, a: AlgorithmSet, b: AlgorithmSet) -> list[str]:
    """Points in the margins hide each other, so a note counts them."""
    first = np.isnan(outcomes.best_of(a.names))
    second = np.isnan(outcomes.best_of(b.names))
    if not (first | second).any():
        return []
    return [
        f"Unsolved: {(first & ~second).sum():,} by the first only, "
        f"{(second & ~first).sum():,} by the second only, {(first & second).sum():,} by both."
    ]


def fit(
    names: Sequence[str],
    measured: Array,
    predicted: Array,
    seen: Sequence[bool | None],
    measure: str,
) -> Plot:
    """Predicted against measured. Of very many configurations, the worst and an even sample."""
    valued = np.flatnonzero(np.isfinite(predicted))
    by_error = valued[np.argsort(-abs(predicted - measured)[valued], kind="stable")].tolist()
    kept = by_error[:_WORST_FITS] + style.evenly_spaced(by_error[_WORST_FITS:], _SAMPLED_FITS)
    layers: list[Layer] = []
    for number, (was_seen, label) in enumerate(_SEEN.items()):
        if own := [at for at in kept if seen[at] == was_seen]:
            tips = {
                "configuration": [names[at] for at in own],
                "measured": [cell_text(value) for value in measured[own].tolist()],
                "predicted": [cell_text(value) for value in predicted[own].tolist()],
            }
            layers.append(
                _points(measured[own], predicted[own], look(number, label), len(kept), tips)
            )

    both = np.concatenate([measured, predicted[valued]])
    low, high = float(both.min()), float(both.max())
    log = low > 0 and high / low > _LOG_SPAN
    x, y = Axis(f"measured {measure}", log=log), Axis(f"predicted {measure}", log=log)
    panel = Panel(x, y, [*layers, _diagonal(low, high)], legend="configuration", size=SQUARE)
    notes = ["On the diagonal a prediction is exact."]
    if len(kept) < len(names):
        notes.append(f"{len(kept):,} of {len(names):,} are drawn, the worst among them.")
    return Plot("Predicted against measured", [panel], notes)


def _points(x: Array, y: Array, own: Look, total: int, tips: dict[str, list[str]]) -> Points:
    """They are smaller and fainter if the whole chart has many."""
    size, opacity = (42, 0.8) if total <= _MAX_LARGE_POINTS else (16, 0.55)
    return Points(x, y, own, size=size, opacity=opacity, tips=tips)


def _diagonal(low: float, high: float) -> Line:
    return Line([low, high], [low, high], Look(style.DARK_GREY), width=1)
