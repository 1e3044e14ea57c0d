"""Charts of an answer under `by`: a panel for each group, or one chart across them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from string import Template

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.answers.presentation import CURVES, Kind
from perfkb.errors import PerfkbError
from perfkb.names import VERSIONS
from perfkb.report import axes, curves, style, trends
from perfkb.report.charts import Drawing, chosen, declared_charts
from perfkb.report.plot import Plot, Size
from perfkb.store.store import Store

_FEW_GROUPS = 6
"""Of more groups than this, one chart across them is the default."""
_MAX_PANELS = 24
_PANEL = Size(320, 260)
_SQUARE_PANEL = Size(300, 300)
_HEATMAP_GROUPS = 30
_HEATMAP_ALGORITHMS = 20


def chart_of(store: Store, answer: Answer, kind: str | None = None) -> Plot:
    """The chart of any answer, with groups or without, and with the ranges that it asks for."""
    shown = answer.presentation
    plot = _unranged(store, answer, kind or shown.chart)
    # A scatter plot of runs has its range already, with the margin for unsolved runs beyond it.
    panels = [
        panel
        if panel.is_square and panel.x.ticks
        else replace(
            panel, x=axes.ranged(panel.x, shown.x, "x"), y=axes.ranged(panel.y, shown.y, "y")
        )
        for panel in plot.panels
    ]
    return plot._replace(panels=panels)


def _unranged(store: Store, answer: Answer, kind: str | None) -> Plot:
    declared, bars = declared_charts(store, answer)
    if not answer.rows and ("history" not in declared or answer.groups):
        raise PerfkbError("the answer has no rows, so there is nothing to draw")
    if not answer.groups:
        return Drawing(store, answer).chart(kind)
    by = ", ".join(answer.basis.by)
    groups = {_group_name(key): group for key, group in answer.groups.items() if group.rows}
    order = _best_first(answer) if "heatmap" in declared else []
    drawings = {
        name: Drawing(store, replace(group, presentation=answer.presentation))
        for name, group in groups.items()
    }

    within = _kinds_of_panels(drawings.values())
    across: list[Kind] = []
    if "revisions" in declared and bars and by in VERSIONS:
        across.append("revisions")
    if "heatmap" in declared:
        across.append("heatmap")
    prefers_panels = len(groups) <= _FEW_GROUPS and by not in VERSIONS
    kind = chosen(kind, within + across if prefers_panels else across + within)
    if kind not in across:
        return _panels(drawings, kind, by, order)
    if kind == "heatmap":
        return _heatmap(groups, order, by)
    return _trend(groups, bars, order, by)


def _group_name(key: tuple[object, ...]) -> str:
    return ", ".join(cell_text(value) or "(none)" for value in key)


def _kinds_of_panels(drawings: Iterable[Drawing]) -> list[Kind]:
    """Bars are the default only if none of the first few groups has a better chart."""
    suited = [drawing.kinds for drawing in islice(drawings, _FEW_GROUPS)]
    return next((kinds for kinds in suited if kinds[0] != "bars"), suited[0])


def _best_first(answer: Answer) -> list[str]:
    """The algorithms that most groups list, and of those the best on all instances together."""
    listed = Counter(row["algorithm"] for row in answer.rows)
    behind = defaultdict[str, float](float)
    for group in answer.groups.values():
        for row in group.rows:
            gap = abs(row["score"] - group.rows[0]["score"])
            behind[row["algorithm"]] += gap * group.basis.instances
    return sorted(listed, key=lambda name: (-listed[name], behind[name], name))


def _trend(
    groups: Mapping[str, Answer], bars: Mapping[str, str], order: list[str], by: str
) -> Plot:
    """The lines come in `order`, or else highest first."""
    (label,), value = Template(bars["label"]).get_identifiers(), bars["value"]
    series = {name: [math.nan] * len(groups) for name in order}
    for place, group in enumerate(groups.values()):
        for row in group.rows:
            series.setdefault(row[label], [math.nan] * len(groups))[place] = row[value]
    if not order:
        series = {
            name: series[name] for name in sorted(series, key=lambda name: -np.nanmax(series[name]))
        }
    title = f"{value.capitalize()} over each {by}"
    return trends.trend(title, by, list(groups), series, value)


def _heatmap(groups: Mapping[str, Answer], order: list[str], by: str) -> Plot:
    largest = sorted(groups, key=lambda name: -groups[name].basis.instances)[:_HEATMAP_GROUPS]
    rows = {f"{name} ({groups[name].basis.instances:,})": groups[name].rows for name in largest}
    chart = trends.heatmap(rows, order[:_HEATMAP_ALGORITHMS], by)
    notes = [*chart.notes, "In brackets: instances."]
    if len(largest) < len(groups):
        notes.append(f"The {len(largest)} largest of {len(groups):,} groups.")
    if len(order) > _HEATMAP_ALGORITHMS:
        notes.append(f"The {_HEATMAP_ALGORITHMS} of {len(order):,} algorithms that do best.")
    return chart._replace(notes=notes)


def _panels(drawings: Mapping[str, Drawing], kind: Kind, by: str, order: list[str]) -> Plot:
    if len(drawings) > _MAX_PANELS:
        raise PerfkbError(
            f"{len(drawings):,} groups are too many for a panel each; the limit is {_MAX_PANELS}",
            hint="Choose fewer with `where` or `among`.",
        )
    log = kind in CURVES and any(
        drawing.has_curves and drawing.outcomes.crowds_zero for drawing in drawings.values()
    )
    charts: dict[str, Plot] = {}
    refusals: dict[str, PerfkbError] = {}
    for name, drawing in zip(style.labels(drawings), drawings.values(), strict=True):
        try:
            charts[name] = drawing.chart(kind, curves.Shared(order, log))
        except PerfkbError as error:
            refusals[name] = error
    if not charts:
        raise next(iter(refusals.values()))
    if any(chart.panels[0].title for chart in charts.values()):
        raise PerfkbError(f"the chart '{kind}' has panels of its own", hint="Ask without `by`.")
    panels = [
        replace(panel, title=name, size=_SQUARE_PANEL if panel.is_square else _PANEL)
        for name, chart in charts.items()
        for panel in chart.panels
    ]
    notes = _panel_notes(charts)
    notes += [f"{name}: {error.message}." for name, error in refusals.items()]
    first = next(iter(charts.values()))
    return Plot(f"{first.title}, by {by}", panels, list(dict.fromkeys(notes)), columns=2)


def _panel_notes(charts: Mapping[str, Plot]) -> list[str]:
    """Those of all panels once, then the others after their panel's name."""
    first, *others = charts.values()
    common = [note for note in first.notes if all(note in other.notes for other in others)]
    notes = list(common)
    for name, chart in charts.items():
        notes += [f"{name}: {note}" for note in chart.notes if note not in common]
    return notes
