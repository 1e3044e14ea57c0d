"""Scatter plots: one algorithm against another, or predictions against measurements."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.cells import printable
from perfkb.answers.presentation import PLAIN, Presentation
from perfkb.errors import PerfkbError
from perfkb.questions.clauses import AlgorithmSet
from perfkb.report import style
from perfkb.report.drawn_runs import Outcomes
from perfkb.report.style import Chart, Look, Spec, Trace

_SIDE = 400
_MARGIN = 0.07
_PADDING = 0.02
"""As shares of an axis: the margin for unsolved runs, and the room at an end without one."""
_LOG_SPAN = 10
_LOW_MEDIAN = 0.25
"""As a share of the largest value. With a higher median, most values have room on a linear axis."""
_MOST_FAMILIES = 10
_OTHERS = "others"
_MOST_LARGE_POINTS = 1000
_WORST_FITS = 500
_SAMPLED_FITS = 5000
_SEEN = {True: "seen in learning", False: "not seen", None: "perhaps seen"}


class _Axis(NamedTuple):
    """Solved runs lie from `low` to `high`.

    The axis runs from `start`, at the better end, to `outer`. Unsolved runs lie in the `middle` of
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


def scatter(
    outcomes: Outcomes, a: AlgorithmSet, b: AlgorithmSet, shown: Presentation = PLAIN
) -> Chart:
    """The points are in the last layer, where the report puts the pair that its reader picks."""
    axis = _axis(outcomes, shown)
    marks_tenfold = axis.log and axis.high / axis.low > 10
    layers = _margins(axis, outcomes.lower_is_better) if axis.has_margin else []
    layers.append(_diagonal(axis.low, axis.high))
    if marks_tenfold:
        layers.append(_tenfold_lines(axis.low, axis.high))
    layers.append(_runs(outcomes, a, b, axis))

    labels = style.labels([a.label, b.label], 52)
    titles = [f"{label}: {outcomes.measure}" for label in labels]
    spec = _square(titles, axis.log, sorted((axis.start, axis.outer)), layers)
    ticks = style.number_axis("", None, axis.log, (axis.low, axis.high))["axis"]
    outside_margin = f"inrange(datum.value, [{axis.start!r}, {axis.inner!r}]) ? datum.label : ''"
    for channel in spec["encoding"].values():
        channel["axis"] = ticks | {"labelExpr": outside_margin}

    winner = "horizontal" if outcomes.lower_is_better else "vertical"
    notes = [f"Above the diagonal, the one on the {winner} axis is better."]
    if marks_tenfold:
        notes.append("Dashed lines mark a factor of 10.")
    if shown.x or shown.y:
        notes.append("A value beyond the range is drawn at its end.")
    traces = _traces(outcomes, a, b, axis, marks_tenfold)
    return Chart(" against ".join(labels), spec, [*notes, *outcomes.notes], traces)


def _traces(
    outcomes: Outcomes, a: AlgorithmSet, b: AlgorithmSet, axis: _Axis, marks_tenfold: bool
) -> list[Trace]:
    low, high = axis.low, axis.high
    traces = [Trace("guide", [low, high], [low, high])]
    if axis.has_margin:
        margin, across = [axis.inner, axis.outer], [axis.start, axis.outer]
        traces += [Trace("band", margin, across), Trace("band", across, margin)]
    if marks_tenfold:
        near, far = [low, high / 10], [low * 10, high]
        traces += [Trace("dashed", near, far), Trace("dashed", far, near)]
    x, y = (
        np.nan_to_num(outcomes.best_of(each.names).clip(low, high), nan=axis.middle)
        for each in (a, b)
    )
    series, looks = _families(outcomes)
    for label, look in (looks or {"": style.look(0)}).items():
        own = np.array(series) == label
        traces.append(Trace("points", x[own].tolist(), y[own].tolist(), look, label))
    return traces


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


def _axis(outcomes: Outcomes, shown: Presentation) -> _Axis:
    """Both axes are alike. The margin stays beyond any range, so that no range hides a failure."""
    log = outcomes.fits_log_scale and (_needs_log(outcomes) if shown.log is None else shown.log)
    if shown.x and shown.y and shown.x != shown.y:
        raise PerfkbError("a scatter plot has one range for both axes")
    low, high = shown.x or shown.y or outcomes.extent(log)
    if log and low <= 0:
        raise style.not_on_log_axis()
    has_margin = bool(outcomes.limit) or not outcomes.all_solved

    def at(share: float) -> float:
        """That share of the way from the best value to the worst."""
        if not outcomes.lower_is_better:
            share = 1 - share
        return float(low * (high / low) ** share if log else low + (high - low) * share)

    return _Axis(
        log,
        low,
        high,
        has_margin,
        start=at(-_PADDING),
        inner=at(1 + _MARGIN / 7),
        middle=at(1 + _MARGIN * 0.6),
        outer=at(1 + (_MARGIN if has_margin else _PADDING)),
    )


def _margins(axis: _Axis, lower_is_better: bool) -> list[Spec]:
    bands = [
        {"x": axis.inner, "x2": axis.outer, "y": axis.start, "y2": axis.outer},
        {"x": axis.start, "x2": axis.inner, "y": axis.inner, "y2": axis.outer},
    ]
    places = [
        {"x": axis.middle, "y": axis.start, "angle": 270},
        {"x": axis.start, "y": axis.middle, "angle": 0},
    ]
    word = {
        "type": "text",
        "text": "unsolved",
        "color": "#666666",
        "angle": {"expr": "datum.angle"},
        "align": "left" if lower_is_better else "right",
        "dx": 4 if lower_is_better else -4,
    }
    return [
        _spans(bands, {"type": "rect", "color": "#EFEFEF"}),
        {"data": {"values": places}, "mark": word},
    ]


def _runs(outcomes: Outcomes, a: AlgorithmSet, b: AlgorithmSet, axis: _Axis) -> Spec:
    """The layer with a point for each instance."""
    series, looks = _families(outcomes)
    families = outcomes.families or series
    across = style.rounded(outcomes.best_of(a.names))
    up = style.rounded(outcomes.best_of(b.names))
    points = [
        {"instance": printable(name), "family": family, "series": label, "a": first, "b": second}
        for name, family, label, first, second in zip(
            outcomes.instances, families, series, across, up, strict=True
        )
    ]
    # The names are data, so that they never become part of an expression.
    pair = {"first": printable(a.label), "second": printable(b.label)}
    ends = f"{axis.low!r}, {axis.high!r}"
    calculated = {
        "x": f"isValid(datum.a) ? clamp(datum.a, {ends}) : {axis.middle!r}",
        "y": f"isValid(datum.b) ? clamp(datum.b, {ends}) : {axis.middle!r}",
        "A": "datum.first + ': ' + (isValid(datum.a) ? datum.a : 'unsolved')",
        "B": "datum.second + ': ' + (isValid(datum.b) ? datum.b : 'unsolved')",
        "named": f"!test(/^[0-9,]+ {_OTHERS}$/, datum.series)",
    }
    names = style.tooltip("instance")
    if looks:
        names.append(style.titled_tip("family", outcomes.marked_by))
    encoding: Spec = {
        # The named families lie on top of the grey ones.
        "order": {"field": "named"},
        "tooltip": [*names, {"field": "A", "title": "across"}, {"field": "B", "title": "up"}],
    }
    if looks:
        encoding |= style.series_channels(looks, printable(outcomes.marked_by))
    return {
        "data": {"values": [point | pair for point in points]},
        "transform": [{"calculate": how, "as": field} for field, how in calculated.items()],
        "mark": _point(len(points)),
        "encoding": encoding,
    }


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
) -> Chart:
    """Predicted against measured. Of very many configurations, the worst and an even sample."""
    valued = np.flatnonzero(np.isfinite(predicted))
    by_error = valued[np.argsort(-abs(predicted - measured)[valued], kind="stable")]
    stride = 1 + len(by_error) // _SAMPLED_FITS
    kept = np.sort([*by_error[:_WORST_FITS], *by_error[_WORST_FITS::stride]]).astype(int)
    across, up = style.rounded(measured[kept]), style.rounded(predicted[kept])
    rows = [
        {"configuration": printable(names[at]), "x": x, "y": y, "series": _SEEN[seen[at]]}
        for at, x, y in zip(kept, across, up, strict=True)
    ]
    looks = {label: style.look(at) for at, (was, label) in enumerate(_SEEN.items()) if was in seen}
    tips = [
        {"field": "configuration"},
        {"field": "x", "title": "measured"},
        {"field": "y", "title": "predicted"},
    ]
    encoding = {"tooltip": tips, **style.series_channels(looks, "configuration")}
    points = {"data": {"values": rows}, "mark": _point(len(rows)), "encoding": encoding}

    both = np.concatenate([measured, predicted[valued]])
    low, high = float(both.min()), float(both.max())
    log = low > 0 and high / low > 10
    pad = (high - low) * 0.03 or 1
    domain = (low / 1.15, high * 1.15) if log else (low - pad, high + pad)
    titles = [f"measured {measure}", f"predicted {measure}"]
    spec = _square(titles, log, domain, [_diagonal(*domain), points])
    notes = ["On the diagonal a prediction is exact."]
    if len(kept) < len(names):
        notes.append(f"{len(kept):,} of {len(names):,} are drawn, the worst among them.")
    return Chart("Predicted against measured", spec, notes)


def _families(outcomes: Outcomes) -> tuple[list[str], dict[str, Look]]:
    """Each instance's series, and their looks. Only the largest families have their own."""
    if outcomes.families is None:
        return [""] * len(outcomes.instances), {}
    sizes = sorted(Counter(outcomes.families).items(), key=lambda item: (-item[1], item[0]))
    named = dict(sizes if len(sizes) <= _MOST_FAMILIES + 1 else sizes[:_MOST_FAMILIES])
    series = {
        name: f"{label} ({named[name]:,})"
        for name, label in zip(named, style.labels(named, 32), strict=True)
    }
    looks = {label: style.look(at) for at, label in enumerate(series.values())}
    rest = f"{len(sizes) - len(named):,} {_OTHERS}"
    if len(named) < len(sizes):
        looks[rest] = Look(style.MID_GREY, "diamond")
    return [series.get(name, rest) for name in outcomes.families], looks


def _point(count: int) -> Spec:
    mark = style.point_mark(42, 0.8) if count <= _MOST_LARGE_POINTS else style.point_mark(16, 0.55)
    return mark | {"color": style.BLUE}


def _spans(rows: list[Spec], mark: Spec) -> Spec:
    """A layer of marks that each reach from one point to another."""
    return {
        "data": {"values": rows},
        "mark": mark,
        "encoding": {"x2": {"field": "x2"}, "y2": {"field": "y2"}},
    }


def _diagonal(low: float, high: float) -> Spec:
    line = {"x": low, "y": low, "x2": high, "y2": high}
    return _spans([line], {"type": "rule", "color": style.DARK_GREY})


def _tenfold_lines(low: float, high: float) -> Spec:
    below = {"x": low * 10, "y": low, "x2": high, "y2": high / 10}
    above = {"x": low, "y": low * 10, "x2": high / 10, "y2": high}
    return _spans([below, above], {"type": "rule", "color": style.MID_GREY, "strokeDash": [4, 4]})


def _square(titles: Sequence[str], log: bool, domain: Sequence[float], layers: list[Spec]) -> Spec:
    axes = {
        field: style.number_axis(field, title, log, domain)
        for field, title in zip("xy", titles, strict=True)
    }
    return {
        "width": _SIDE,
        "height": _SIDE,
        "encoding": axes,
        "layer": layers,
        "usermeta": {"layout": "square"},
    }
