"""Charts of one quantity against another of its kind: two algorithms, or predictions and measurements."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from perfkb.answers.cells import printable
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.matrix import Array
from perfkb.report import style
from perfkb.report.drawn_runs import Outcomes
from perfkb.report.style import Chart, Spec

_SIDE, _FAMILIES, _MARGIN = 400, 10, 0.07
_OTHERS = "other families"


def scatter(outcomes: Outcomes, a: AlgorithmSet, b: AlgorithmSet) -> Chart:
    """The points are in the last layer, where the report puts the `a` and `b` that its reader picks."""
    values = outcomes.solved_values
    log = outcomes.fits_log_scale and bool(outcomes.limit or values.max() >= 10 * values.min())
    low, high = outcomes.extent(log)

    def at(share: float) -> float:
        return float(low * (high / low) ** share if log else low + (high - low) * share)

    # Unsolved runs go in a margin beyond the worse end.
    has_margins = bool(outcomes.limit) or not outcomes.all_solved
    shares = (1 + _MARGIN / 7, 1 + _MARGIN * 0.6, 1 + _MARGIN if has_margins else 1.02, -0.02)
    inner, middle, outer, start = (
        at(share if outcomes.lower_is_better else 1 - share) for share in shares
    )
    domain, (series, looks) = sorted((start, outer)), _families(outcomes)
    columns = (style.rounded(outcomes.best_of(each.names)) for each in (a, b))
    pair = [
        {"instance": printable(name), "family": family, "series": label, "a": first, "b": second}
        for name, family, label, first, second in zip(
            outcomes.instances, outcomes.families or series, series, *columns, strict=True
        )
    ]
    grey_below = {"calculate": f"indexof(datum.series, {_OTHERS!r}) < 0", "as": "named"}
    points = {
        "data": {"values": pair},
        "transform": [
            {
                "calculate": f"isValid(datum.{side}) ? max(datum.{side}, {low!r}) : {middle!r}",
                "as": axis,
            }
            for side, axis in ("ax", "by")
        ]
        + [
            {"calculate": f"isValid(datum.{side}) ? datum.{side} : 'unsolved'", "as": side.upper()}
            for side in "ab"
        ]
        + [grey_below],
        "mark": _point(len(pair)),
        "encoding": {
            "order": {"field": "named"},
            "tooltip": [
                *style.tooltip("instance", *["family"] * bool(looks)),
                {"field": "A", "title": "across"},
                {"field": "B", "title": "up"},
            ],
            **(style.series_channels(looks, "family") if looks else {}),
        },
    }
    bands = [
        {"x": inner, "x2": outer, "y": start, "y2": outer},
        {"x": start, "x2": inner, "y": inner, "y2": outer},
    ]
    words = [{"x": middle, "y": start, "angle": 270}, {"x": start, "y": middle, "angle": 0}]
    margins = [
        _boxes(bands, {"type": "rect", "color": "#EFEFEF"}),
        {
            "data": {"values": words},
            "mark": {
                "type": "text",
                "text": "unsolved",
                "color": "#666666",
                "angle": {"expr": "datum.angle"},
            }
            | (
                {"align": "left", "dx": 4}
                if outcomes.lower_is_better
                else {"align": "right", "dx": -4}
            ),
        },
    ]
    labels = style.labels([a.label, b.label], 52)
    names = [f"{label}: {outcomes.measure}" for label in labels]
    spec = _square(
        names, log, domain, [*margins * has_margins, *_diagonals(low, high, log), points]
    )
    for axis in spec["encoding"].values():
        ticks = style.number_axis("", None, log, (low, high))["axis"]
        axis["axis"] = ticks | {
            "labelExpr": f"inrange(datum.value, [{start!r}, {inner!r}]) ? datum.label : ''"
        }
    winner = "horizontal" if outcomes.lower_is_better else "vertical"
    notes = [f"Above the diagonal, the algorithm on the {winner} axis is better."]
    notes += ["Dashed lines mark a factor of 10."] * (log and high / low > 10)
    return Chart(" against ".join(labels), spec, [*notes, *outcomes.notes])


def unsolved(outcomes: Outcomes, a: AlgorithmSet, b: AlgorithmSet) -> list[str]:
    """Points in the margins hide each other, so they are also counted."""
    first, second = (np.isnan(outcomes.best_of(each.names)) for each in (a, b))
    counts = (first & ~second).sum(), (second & ~first).sum(), (first & second).sum()
    return [
        "Unsolved: {:,} by the first only, {:,} by the second only, {:,} by both.".format(*counts)
    ] * any(counts)


def fit(
    names: Sequence[str],
    measured: Array,
    predicted: Array,
    seen: Sequence[bool | None],
    measure: str,
) -> Chart:
    """Predicted against measured. Of very many configurations, those with the largest errors and an even sample."""
    valued = np.flatnonzero(np.isfinite(predicted))
    by_error = valued[np.argsort(-abs(predicted - measured)[valued], kind="stable")]
    kept = np.sort([*by_error[:500], *by_error[500 :: 1 + len(by_error) // 5000]]).astype(int)
    both = np.concatenate([measured, predicted[valued]])
    low, high = float(both.min()), float(both.max())
    log = low > 0 and high / low > 10
    pad = (high - low) * 0.03 or 1
    domain = (low / 1.15, high * 1.15) if log else (low - pad, high + pad)
    kinds = {True: "seen in learning", False: "not seen", None: "perhaps seen"}
    rows = [
        {"configuration": printable(names[at]), "x": x, "y": y, "series": kinds[seen[at]]}
        for at, x, y in zip(
            kept, style.rounded(measured[kept]), style.rounded(predicted[kept]), strict=True
        )
    ]
    looks = {kind: style.look(at) for at, (was, kind) in enumerate(kinds.items()) if was in seen}
    tips = [
        {"field": "configuration"},
        {"field": "x", "title": "measured"},
        {"field": "y", "title": "predicted"},
    ]
    encoding = {"tooltip": tips, **style.series_channels(looks, "configuration")}
    points = {"data": {"values": rows}, "mark": _point(len(rows)), "encoding": encoding}
    spec = _square(
        [f"measured {measure}", f"predicted {measure}"],
        log,
        domain,
        [*_diagonals(*domain, False), points],
    )
    notes = ["On the diagonal a prediction is exact."]
    notes += [f"{len(kept):,} of {len(names):,} are drawn, the worst among them."] * (
        len(kept) < len(names)
    )
    return Chart("Predicted against measured", spec, notes)


def _families(outcomes: Outcomes) -> tuple[list[str], dict[str, tuple[str, str]]]:
    """Each instance's series, and their looks. Only the largest families have their own."""
    if outcomes.families is None:
        return [""] * len(outcomes.instances), {}
    sizes = sorted(Counter(outcomes.families).items(), key=lambda item: (-item[1], item[0]))
    named = dict(sizes if len(sizes) <= _FAMILIES + 1 else sizes[:_FAMILIES])
    series = {
        name: f"{label} ({named[name]:,})"
        for name, label in zip(named, style.labels(named, 32), strict=True)
    }
    looks = {label: style.look(at) for at, label in enumerate(series.values())}
    rest = f"{len(sizes) - len(named):,} {_OTHERS}"
    looks |= {rest: ("#999999", "diamond")} if len(named) < len(sizes) else {}
    return [series.get(name, rest) for name in outcomes.families], looks


def _point(count: int) -> Spec:
    size, opacity = (42, 0.8) if count <= 1000 else (16, 0.55)
    return {"type": "point", "filled": True, "size": size, "opacity": opacity, "color": style.BLUE}


def _boxes(rows: list[Spec], mark: Spec) -> Spec:
    return {
        "data": {"values": rows},
        "mark": mark,
        "encoding": {"x2": {"field": "x2"}, "y2": {"field": "y2"}},
    }


def _diagonals(low: float, high: float, tenfold: bool) -> list[Spec]:
    layers = [
        _boxes([{"x": low, "y": low, "x2": high, "y2": high}], {"type": "rule", "color": "#555555"})
    ]
    if tenfold and high / low > 10:
        rows = [{"x": low * 10, "y": low, "x2": high, "y2": high / 10}]
        rows += [{"x": low, "y": low * 10, "x2": high / 10, "y2": high}]
        layers.append(_boxes(rows, {"type": "rule", "color": "#999999", "strokeDash": [4, 4]}))
    return layers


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
