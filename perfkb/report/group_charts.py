"""Charts of an answer that was asked `by` an attribute: a panel for each group, or one chart across them."""

from collections import Counter, defaultdict
from itertools import islice

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.errors import PerfkbError
from perfkb.names import VERSIONS
from perfkb.report import style, trends
from perfkb.report.charts import CURVES, Drawing, chosen
from perfkb.report.style import Chart, Spec
from perfkb.store.store import Store

_FEW, _MOST_PANELS, _MOST_LINES, _MOST_COLUMNS = 6, 24, 30, 20
_TRENDS = {"influence": ("option", "influence"), "rank": ("algorithm", "score")}


def chart_of(store: Store, answer: Answer, kind: str | None = None) -> Chart:
    if not answer.rows:
        raise PerfkbError("the answer has no rows, so there is nothing to draw")
    if not answer.groups:
        return Drawing(store, answer).chart(kind)
    question, by = answer.asked.question if answer.asked else "", ", ".join(answer.basis.by)
    groups = {
        ", ".join(cell_text(value) or "(none)" for value in key): each
        for key, each in answer.groups.items()
    }
    order = _best_first(answer) if question == "rank" else []
    drawings = {name: Drawing(store, each) for name, each in groups.items() if each.rows}
    within = min(
        (each.kinds for each in islice(drawings.values(), _FEW)),
        key=lambda kinds: kinds[0] == "bars",
    )
    across = ["revisions"] * (question in _TRENDS and by in VERSIONS) + ["heatmap"] * (
        question == "rank"
    )
    kind = chosen(
        kind,
        [*within, *across] if len(groups) <= _FEW and by not in VERSIONS else [*across, *within],
    )
    if kind not in across:
        return _panels(drawings, kind, by, order)
    if kind == "heatmap":
        return _heatmap(groups, order, by)
    label, value = _TRENDS[question]
    series: dict[str, list[Spec]] = {name: [] for name in order}
    for step, each in groups.items():
        for row in each.rows:
            series.setdefault(row[label], []).append({"step": step, "value": row[value]})
    if not order:
        series = dict(
            sorted(series.items(), key=lambda item: -max(point["value"] for point in item[1]))
        )
    return trends.trend(f"{value.capitalize()} over each {by}", by, [*groups], series, value)


def _best_first(answer: Answer) -> list[str]:
    """The algorithms that most groups list, and of those the best on all their instances together."""
    listed, totals = (
        Counter(row["algorithm"] for row in answer.rows),
        defaultdict[str, float](float),
    )
    for group in answer.groups.values():
        for row in group.rows:
            totals[row["algorithm"]] += (
                abs(row["score"] - group.rows[0]["score"]) * group.basis.instances
            )
    return sorted(listed, key=lambda name: (-listed[name], totals[name], name))


def _heatmap(groups: dict[str, Answer], order: list[str], by: str) -> Chart:
    largest = sorted(groups, key=lambda name: -groups[name].basis.instances)[:_MOST_LINES]
    rows = {f"{name} ({groups[name].basis.instances:,})": groups[name].rows for name in largest}
    chart = trends.heatmap(rows, order[:_MOST_COLUMNS], by)
    notes = ["In brackets: instances."]
    notes += [f"The {len(largest)} largest of {len(groups):,} groups."] * (
        len(largest) < len(groups)
    )
    notes += [f"The {_MOST_COLUMNS} of {len(order):,} algorithms that do best."] * (
        len(order) > _MOST_COLUMNS
    )
    return chart._replace(notes=[*chart.notes, *notes])


def _panels(drawings: dict[str, Drawing], kind: str, by: str, order: list[str]) -> Chart:
    if len(drawings) > _MOST_PANELS:
        message = (
            f"{len(drawings):,} groups are too many for a panel each; the limit is {_MOST_PANELS}"
        )
        raise PerfkbError(message, hint="Choose fewer with `where` or `among`.")
    charts, empty = {}, {}
    log = kind in CURVES and any(
        each.has_curves and each.outcomes.crowds_zero for each in drawings.values()
    )
    for name, drawing in zip(style.labels(drawings), drawings.values(), strict=True):
        try:
            charts[name] = drawing.chart(kind, order, log)
        except PerfkbError as error:
            empty[name] = error
    if not charts:
        raise next(iter(empty.values()))
    panels = []
    for name, chart in charts.items():
        size = {"width": 320} | ({"height": 260} if isinstance(chart.spec["height"], int) else {})
        panels.append(
            chart.spec | size | {"title": {"text": name, "fontSize": 12, "frame": "group"}}
        )
    separate = {"scale": dict.fromkeys(("color", "shape"), "independent")}
    notes = [
        note
        for chart in charts.values()
        for note in chart.notes
        if all(note in c.notes for c in charts.values())
    ]
    notes += [
        f"{name}: {note}"
        for name, chart in charts.items()
        for note in chart.notes
        if note not in notes
    ]
    notes += [f"{name}: {error.message}." for name, error in empty.items()]
    spec = {"concat": panels, "columns": 2, "resolve": separate, "usermeta": {"layout": "fixed"}}
    return Chart(f"{next(iter(charts.values())).title}, by {by}", spec, list(dict.fromkeys(notes)))
