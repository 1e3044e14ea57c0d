"""Which charts suit an answer. Under `by`, each group gets a panel, or one chart spans them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text
from perfkb.answers.models import ModelTerms
from perfkb.answers.presentation import CURVES, KINDS, Kind, Range, check_kind
from perfkb.errors import PerfkbError, some
from perfkb.names import VERSIONS
from perfkb.report import axes, curves, history_charts, lines, model_charts, rows, scatter, style
from perfkb.report.drawing import Drawing
from perfkb.report.plot import Axis, Panel, Plot
from perfkb.store.store import Store

_FEW_GROUPS = 6
"""Of more groups than this, one chart across them is the default."""
_MAX_PANELS = 24

_DRAW: dict[Kind, Callable[[Drawing], Plot]] = {
    **{kind: partial(curves.curves, kind) for kind in CURVES},
    "scatter": scatter.pair,
    "fit": scatter.fit,
    "front": scatter.front,
    "bars": rows.declared,
    "ranks": partial(rows.declared, from_zero=False),
    "cd": rows.critical_differences,
    "box": rows.boxes,
    "terms": model_charts.terms,
    "ratios": model_charts.ratios,
    "effects": model_charts.effects,
    "growth": model_charts.growth,
    "sizes": lines.sizes,
    "speedup": lines.speedups,
    "revisions": lines.drift,
    "convergence": lines.convergence,
    "ecdf": lines.ecdf,
    "history": history_charts.history,
}
_ACROSS_GROUPS = {"revisions": lines.trend, "heatmap": rows.heatmap}


def chart_of(
    store: Store, answer: Answer, kind: str | None = None, for_report: bool = False
) -> Plot:
    """Draw the chart of that kind, or the default one, with the ranges that the answer asks for."""
    shown = answer.presentation
    drawing = Drawing(store, answer, shown, for_report=for_report)
    wanted = check_kind(kind or shown.chart)
    if not answer.rows and ("history" not in drawing.question.charts or answer.groups):
        raise PerfkbError("the answer has no rows, so there is nothing to draw")
    try:
        plot = _of_groups(drawing, wanted) if answer.groups else _single(drawing, wanted)
    except KeyError as column:
        if not shown.columns:
            raise
        hint = "Add it to the setting `columns`."
        raise PerfkbError(f"this chart needs the column {column}", hint=hint) from None
    return plot._replace(panels=[_ranged(panel, shown.x, shown.y) for panel in plot.panels])


def _single(drawing: Drawing, wanted: Kind | None) -> Plot:
    return _DRAW[_chosen(wanted, _kinds(drawing))](drawing)


def _kinds(drawing: Drawing) -> list[Kind]:
    """Return the charts that suit an answer without groups, the default first."""
    if isinstance(drawing.answer, ModelTerms):
        return ["terms", "effects"]
    kinds = [_chosen(check_kind(str(kind)), KINDS) for kind in drawing.question.charts]
    kinds = [kind for kind in kinds if kind in _DRAW]
    if "along" not in drawing.arguments:
        kinds = [kind for kind in kinds if kind != "revisions"]
    if "bars" in kinds and kinds[0] in CURVES and not curves.values_to_draw(drawing):
        kinds.sort(key=lambda kind: kind != "bars")
    return kinds or ["bars"]


def _chosen(wanted: Kind | None, suited: Sequence[Kind]) -> Kind:
    if wanted and wanted not in suited:
        hint = f"These do: {some(suited, 8)}."
        raise PerfkbError(f"the chart '{wanted}' does not suit this answer", hint=hint)
    return wanted or suited[0]


def _ranged(panel: Panel, x: Range | None, y: Range | None) -> Panel:
    def ranged(axis: Axis, limits: Range | None, name: str) -> Axis:
        if limits is None:
            return axis
        if axis.names:
            raise PerfkbError(f"the {name} axis of this chart has no numbers for a range")
        axes.check_range(limits[0], axis.log)
        return replace(axis, low=limits[0], high=limits[1], ticks=())

    # A scatter plot of runs has its range already, with the margin for unsolved runs beyond it.
    if panel.is_square and panel.x.ticks:
        return panel
    return replace(panel, x=ranged(panel.x, x, "x"), y=ranged(panel.y, y, "y"))


def _of_groups(whole: Drawing, wanted: Kind | None) -> Plot:
    by, declared = ", ".join(whole.answer.basis.by), whole.question.charts
    groups = {
        ", ".join(cell_text(value) or "(none)" for value in key): group
        for key, group in whole.answer.groups.items()
        if group.rows
    }
    if "heatmap" in declared:
        whole = replace(whole, order=_best_first(list(groups.values())))
    drawings = [replace(whole, answer=group) for group in groups.values()]
    # Bars are the default only if none of the first few groups has a better chart.
    suited = [_kinds(drawing) for drawing in drawings[:_FEW_GROUPS]]
    within = next((kinds for kinds in suited if kinds[0] != "bars"), suited[0])
    across: list[Kind] = ["heatmap"] if "heatmap" in declared else []
    if "revisions" in declared and whole.question.bars and by in VERSIONS:
        across.insert(0, "revisions")
    is_one_row_each = len(whole.answer) == len(groups) and not whole.question.bars
    if is_one_row_each and (wanted or within[0]) == "bars":
        return rows.declared(whole)
    prefers_panels = len(groups) <= _FEW_GROUPS and by not in VERSIONS
    kind = _chosen(wanted, within + across if prefers_panels else across + within)
    if kind in across:
        return _ACROSS_GROUPS[kind](whole, groups, by)
    if len(groups) > _MAX_PANELS:
        raise PerfkbError(
            f"{len(groups):,} groups are too many for a panel each; the limit is {_MAX_PANELS}",
            hint="Choose fewer with `where` or `among`.",
        )
    if kind in CURVES and whole.shown.log is None:
        found = filter(None, map(curves.values_to_draw, drawings))
        shown = whole.shown._replace(log=any(values.crowd_zero for values in found))
        drawings = [replace(drawing, shown=shown) for drawing in drawings]
    return _panels(dict(zip(style.labels(groups), drawings, strict=True)), kind, by)


def _best_first(rankings: Sequence[Answer]) -> list[str]:
    """Return the algorithms that most groups list, and of those the best on all instances."""
    listed = Counter(name for ranking in rankings for name in ranking["algorithm"])
    behind = defaultdict[str, float](float)
    for ranking in rankings:
        for row in ranking:
            gap = abs(row["score"] - ranking[0]["score"])
            behind[row["algorithm"]] += gap * ranking.basis.instances
    return sorted(listed, key=lambda name: (-listed[name], behind[name], name))


def _panels(drawings: Mapping[str, Drawing], kind: Kind, by: str) -> Plot:
    """The notes that all panels share come once, and the others after their panel's name."""
    charts: dict[str, Plot] = {}
    refusals: dict[str, PerfkbError] = {}
    for name, drawing in drawings.items():
        try:
            charts[name] = _single(drawing, kind)
        except PerfkbError as error:
            refusals[name] = error
    if not charts:
        raise next(iter(refusals.values()))
    first, *others = charts.values()
    if first.panels[0].title:
        raise PerfkbError(f"the chart '{kind}' has panels of its own", hint="Ask without `by`.")
    width, height = (300, 300) if first.panels[0].is_square else (320, 260)
    common = [note for note in first.notes if all(note in other.notes for other in others)]
    panels, notes = [], list(common)
    for name, chart in charts.items():
        panels.append(replace(chart.panels[0], title=name, width=width, height=height))
        notes += [f"{name}: {note}" for note in chart.notes if note not in common]
    notes += [f"{name}: {error.message}." for name, error in refusals.items()]
    return Plot(f"{first.title}, by {by}", panels, notes, columns=2)
