"""Charts along an ordered axis: portfolio sizes, revisions and other groups."""

from collections.abc import Mapping, Sequence

from perfkb.answers.cells import cell_text, number_format
from perfkb.errors import PerfkbError
from perfkb.report import style
from perfkb.report.style import Chart, Rows, Spec
from perfkb.report.term_charts import changed

_MOST_LINES = 8
_MOST_TICKS = 30
"""Of more steps, those whose labels would overlap have none."""
_DARK_SHARE = 0.45
"""So much of a heatmap's log scale is dark enough to need white text."""


def sizes(rows: Rows, axis: str, bound: float | None) -> Chart:
    """The score of the best portfolio of each size, on its way to the virtual best's `bound`.

    The points are labelled with the instances solved, or with the scores if those counts are equal.
    """
    shows_counts = len({row["solved"] for row in rows}) > 1
    spelled = number_format([row["score"] for row in rows])
    data = [
        {
            "size": row["size"],
            "score": row["score"],
            "series": "proven best" if row["proven"] else "best found",
            "algorithms": cell_text(row["algorithms"]),
            "text": f"{round(row['solved'], 2):,}" if shows_counts else spelled(row["score"]),
        }
        for row in rows
    ]
    looks = {"proven best": style.look(0), "best found": style.look(1)}
    y = style.number_axis("score", axis)
    y["scale"] |= {"zero": False, "padding": 20}
    x = {
        "field": "size",
        "type": "ordinal",
        "title": "algorithms in the portfolio",
        "axis": {"labelAngle": 0},
    }
    present = {point["series"] for point in data}
    marked = style.series_channels({name: looks[name] for name in looks if name in present}, None)
    points = {"x": x, "y": y, "tooltip": style.tooltip("size", "score", "algorithms")}
    numbers = points | {"text": {"field": "text"}}
    layers: list[Spec] = [
        {"mark": {"type": "line", "color": style.BLUE}, "encoding": points},
        {"mark": style.point_mark(70), "encoding": points | marked},
        {"mark": {"type": "text", "dx": 8, "dy": -11}, "encoding": numbers},
    ]
    if bound is not None:
        level = {"data": {"values": [{"score": bound}]}, "encoding": {"y": y}}
        line = {"type": "rule", "strokeDash": [5, 4], "color": style.INK}
        label = {"type": "text", "text": "virtual best", "x": 4, "dy": -7, "align": "left"}
        layers += [level | {"mark": line}, level | {"mark": label}]
    spec = {"data": {"values": data}, "width": style.WIDTH, "height": 280, "layer": layers}
    notes = [
        f"The numbers are {'instances solved' if shows_counts else 'the scores'}.",
        f"Size {rows[-1]['size']} is {cell_text(rows[-1]['algorithms'], most=8)}.",
    ]
    return Chart("The best portfolio of each size", spec, notes)


def trend(
    title: str, along: str, steps: Sequence[str], series: Mapping[str, Sequence[Spec]], axis: str
) -> Chart:
    """A line for each of the first series.

    Its points have a `step` and a `value`, and may have `low` and `high`.
    """
    named = dict(zip(style.labels(series)[:_MOST_LINES], series.values(), strict=False))
    ticks = dict(zip(steps, style.labels(steps, 20), strict=True))
    data = [
        point | {"series": name, "step": ticks[point["step"]]}
        for name, points in named.items()
        for point in points
    ]
    channels = style.series_channels({name: style.look(at) for at, name in enumerate(named)}, None)
    is_crowded = len(steps) > _MOST_TICKS
    x = {
        "field": "step",
        "type": "ordinal",
        "title": along,
        "scale": {"domain": list(ticks.values())},
        "axis": {"labelAngle": -60, "labelOverlap": is_crowded, "ticks": True, "labelLimit": 0},
    }
    layers = [
        {"mark": {"type": "line", "strokeWidth": 1.6}},
        {
            "transform": [{"filter": "isValid(datum.low)"}],
            "mark": {"type": "rule", "strokeWidth": 1.6},
            "encoding": {"y": {"field": "low"}, "y2": {"field": "high"}},
        },
        {
            "transform": [{"filter": "!datum.unchanged"}],
            "mark": style.point_mark(55),
            "encoding": {
                "shape": channels["shape"],
                "tooltip": style.tooltip("series", "step", "value"),
            },
        },
    ]
    encoding = {"x": x, "y": style.number_axis("value", axis), "color": channels["color"]}
    spec = {
        "data": {"values": data},
        "width": style.WIDTH,
        "height": 320,
        "encoding": encoding,
        "layer": layers,
    }
    notes = []
    if len(series) > _MOST_LINES:
        notes.append(f"The first {_MOST_LINES} of {len(series):,} are drawn.")
    return Chart(title, spec, notes)


def drift(changes: Rows, along: str, steps: Sequence[str], measure: str) -> Chart:
    """Each term's supported changes, added up from the first step on."""
    if not changes:
        raise PerfkbError("the data supports no change, so there is nothing to draw")
    by_term: dict[str, dict[str, Spec]] = {}
    for row in changes:
        by_term.setdefault(changed(row["term"]), {})[cell_text(row["after"])] = dict(row)
    series = {term: _running_totals(by_step, steps) for term, by_step in by_term.items()}
    axis = f"sum of the marked changes in {measure}"
    chart = trend(f"Influence over each {along}", along, steps, series, axis)
    reading = (
        "A marker is a change that the data supports, with its interval. "
        "Terms come largest change first."
    )
    return chart._replace(notes=[reading, *chart.notes])


def _running_totals(changes: Mapping[str, Spec], steps: Sequence[str]) -> list[Spec]:
    """A point for each step. One with a change has that change's interval around it."""
    points = []
    total = 0
    for step in steps:
        row = changes.get(step)
        if row is None:
            points.append({"step": step, "value": total, "unchanged": True})
            continue
        total += row["change"]
        interval = {end: total - row["change"] + row[end] for end in ("low", "high")}
        points.append({"step": step, "value": total, "unchanged": False, **interval})
    return points


def heatmap(groups: Mapping[str, Rows], ranked: Sequence[str], by: str) -> Chart:
    """The rank of each of the `ranked` algorithms in each group."""
    columns = dict(zip(ranked, style.labels(ranked, 32), strict=True))
    lines = dict(zip(groups, style.labels(groups, 40), strict=True))
    data: list[Spec] = [
        {
            "group": lines[group],
            "column": columns[row["algorithm"]],
            "algorithm": cell_text(row["algorithm"]),
            "rank": row["rank"],
            "score": row["score"],
            "solved": row["solved"],
        }
        for group, rows in groups.items()
        for row in rows
        if row["algorithm"] in columns and row["solved"]
    ]
    last = max([2, *(point["rank"] for point in data)])
    top = {"orient": "top", "labelAngle": -40, "labelAlign": "left"}
    encoding = {
        "x": {
            "field": "column",
            "title": None,
            "scale": {"domain": [*columns.values()]},
            "axis": top,
        },
        "y": {"field": "group", "title": None, "scale": {"domain": [*lines.values()]}},
        "tooltip": style.tooltip("group", "algorithm", "rank", "score", "solved"),
    }
    shades = {
        "type": "log",
        "domain": [1, last],
        "range": ["#08457E", "#F1F6FB"],
        "interpolate": "rgb",
    }
    ink = {
        "condition": {"test": f"datum.rank < {last**_DARK_SHARE}", "value": "white"},
        "value": style.INK,
    }
    fill = {"field": "rank", "type": "quantitative", "scale": shades, "legend": None}
    layers = [
        {"mark": {"type": "rect", "stroke": "white"}, "encoding": {"fill": fill}},
        {"mark": "text", "encoding": {"text": {"field": "rank"}, "color": ink}},
    ]
    spec = {
        "data": {"values": data},
        "width": {"step": 32},
        "height": {"step": 19},
        "encoding": encoding,
        "layer": layers,
        "usermeta": {"layout": "fixed"},
    }
    reading = (
        "Darker is better. "
        "A cell is blank where an algorithm solves nothing, or is not in the answer."
    )
    return Chart(f"Rank by {by}", spec, [reading])
