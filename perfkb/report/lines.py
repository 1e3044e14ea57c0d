"""Charts with a line for each series: along revisions, workers, the clock or a portfolio's size."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import itemgetter
from string import Template

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.answer import Answer
from perfkb.answers.cells import cell_text, number_format, solved_text
from perfkb.errors import PerfkbError
from perfkb.report import axes, style
from perfkb.report.drawing import Drawing
from perfkb.report.plot import Axis, Band, Labels, Layer, Line, Panel, Plot, Points, Segments
from perfkb.report.wording import only_first, term_subject, with_unit

Series = Mapping[str, Array]
"""Each line's rows are x and y, and perhaps the low and high end of an interval."""

_MAX_TRENDS, _MAX_SPEEDUPS, _MAX_PROGRESS, _MAX_BANDS = 8, 10, 15, 6
_MAX_NAMED_STEPS, _MAX_TICKS = 30, 12
_LOG_CLOCK, _LOG_VALUES = 30, 100
"""An axis is logarithmic if its numbers span such a factor."""
_FLAT = 300
"""The height of a chart along named steps."""


def _series(answer: Answer, along: str, *columns: str) -> dict[str, Array]:
    """Return the columns of each algorithm's rows, sorted `along` the first."""
    rows = defaultdict(list)
    for name, row in zip(answer.algorithms or ["measured"] * len(answer), answer.body, strict=True):
        rows[name].append([row[along], *map(row.get, columns)])
    return {name: np.array(sorted(own, key=itemgetter(0)), float).T for name, own in rows.items()}


def _lines(series: Series, most: int, steps: bool = False) -> list[Layer]:
    """Draw the first series. Intervals are strokes, or around a few lines of `steps` a band."""
    lines: list[Layer] = []
    intervals: list[Layer] = []
    for look, name in zip(style.looks(series)[:most], series, strict=False):
        x, y, *ends = series[name]
        lines.append(Line(x, y, look, steps=steps, markers=True, name=name, tips={"name": name}))
        if ends and not steps:
            intervals.append(Segments(x, ends[0], look, y2=ends[1]))
        elif ends and len(series) <= _MAX_BANDS and (ends[0] < ends[1]).any():
            intervals.append(Band(x, ends[0], look, y2=ends[1], steps=True))
    return lines + intervals


def _along(title: str, steps: Sequence[str]) -> Axis:
    return Axis(title, names=style.labels(steps, 20), sparse=len(steps) > _MAX_NAMED_STEPS)


def trend(drawing: Drawing, groups: Mapping[str, Answer], by: str) -> Plot:
    """Draw each bar of the question as a line over the groups: the best first, or the highest."""
    bars = drawing.question.bars
    (label,), value = Template(bars["label"]).get_identifiers(), bars["value"]
    series = defaultdict[str, Array](lambda: np.array([range(len(groups)), [np.nan] * len(groups)]))
    for place, group in enumerate(groups.values()):
        for row in group:
            series[row[label]][1, place] = row[value]
    order = drawing.order or sorted(series, key=lambda name: -np.nanmax(series[name][1]))
    layers = _lines({name: series[name] for name in order}, _MAX_TRENDS)
    panel = Panel(_along(by, list(groups)), Axis(value), layers, height=_FLAT)
    notes = only_first(_MAX_TRENDS, order, "lines")
    return Plot(f"{value.capitalize()} over each {by}", [panel], notes)


def drift(drawing: Drawing) -> Plot:
    """Draw each term's supported changes, added up from the first step on."""
    along = drawing.arguments["along"]
    steps = [cell_text(value) for value in drawing.selection.values_of(along) if value is not None]
    changes = defaultdict[str, Array](lambda: np.full((3, len(steps)), np.nan))
    for row in drawing.answer:
        place = steps.index(cell_text(row["after"]))
        changes[term_subject(row["term"])][:, place] = row["change"], row["low"], row["high"]
    series = {}
    for term, (change, low, high) in changes.items():
        totals = np.nancumsum(change)
        before = totals - change
        series[term] = np.array([range(len(steps)), totals, before + low, before + high])
    y = Axis(f"sum of the changes in {drawing.measure}")
    panel = Panel(_along(along.name, steps), y, _lines(series, _MAX_TRENDS), height=_FLAT)
    notes = [
        "A line moves where the data supports a change, and has its interval there.",
        "Terms come largest change first.",
        *only_first(_MAX_TRENDS, series, "terms"),
    ]
    return Plot(f"Influence over each {along.name}", [panel], notes)


def speedups(drawing: Drawing) -> Plot:
    """Draw the speedups beside the ideal, or for weak scaling the efficiencies."""
    workers, weak = drawing.arguments["p"].name, drawing.arguments.get("weak", False)
    figure = "efficiency" if weak else "speedup"
    series, ideals = {}, []
    columns = (workers, figure, "speedup", "efficiency", "low", "high")
    for name, own in _series(drawing.answer, *columns).items():
        x, y, speedup, efficiency, low, high = own[:, (own[:4] > 0).all(axis=0)]
        if len(x):
            series[name] = np.array([x, y, y * low / speedup, y * high / speedup])
            ideals.append(Line(x, y / efficiency, style.GREY.called("ideal"), dashed=True))
    if not series:
        raise PerfkbError("the answer has no speedup to draw")
    layers = [*_lines(series, _MAX_SPEEDUPS), *ideals[:_MAX_SPEEDUPS]]
    ticks = np.unique(np.hstack(list(series.values()))[0]).tolist()
    across = Axis(workers, log=True, ticks=ticks if len(ticks) <= _MAX_TICKS else ())
    up = Axis(figure, low=0, percent=True) if weak else Axis(figure, log=True)
    notes = only_first(_MAX_SPEEDUPS, series, "algorithms")
    return Plot(f"{figure.capitalize()} with {workers}", [Panel(across, up, layers)], notes)


def convergence(drawing: Drawing) -> Plot:
    return _progress(drawing, "Convergence", Axis(drawing.measure), "median", "q1", "q3")


def ecdf(drawing: Drawing) -> Plot:
    y = Axis(drawing.measure, low=0, high=1, percent=True)
    return _progress(drawing, "Targets reached", y, "share")


def _progress(drawing: Drawing, title: str, y: Axis, *columns: str) -> Plot:
    """Draw the algorithms that end best. On a logarithmic axis, 0 lies at the edge."""
    sign = -1 if drawing.answer.type_of(columns[0]).better == "higher" else 1
    every = _series(drawing.answer, "spent", *columns)
    solving = [name for name, own in every.items() if np.isfinite(own[1:]).any()]
    if not solving:
        raise PerfkbError("there is nothing to draw, since too few runs have a solution")
    solving.sort(key=lambda name: np.nan_to_num(sign * every[name][1, -1], nan=np.inf))
    # In the order of names, so that an algorithm has one colour in all panels.
    series = {name: every[name] for name in sorted(solving[:_MAX_PROGRESS])}
    layers = _lines(series, _MAX_PROGRESS, steps=True)

    drawn = np.hstack(list(series.values()))
    spent, values, stated = drawn[0], drawn[1:], drawing.shown.log
    measure = drawing.arguments.get("measure")
    clock = drawing.selection.judging.traces.of(measure and measure.name).clock
    is_log = axes.spans(spent[spent > 0], _LOG_CLOCK) if stated is None else stated
    y = replace(y, log=not y.percent and axes.spans(values[abs(values) > 0], _LOG_VALUES))
    notes = ["Bands lie between the quartiles."] if len(layers) > len(series) else []
    if y.log and (values == 0).any():
        notes.append("A value of 0 is drawn at the bottom.")
    notes += only_first(len(series), every, "algorithms", "best")
    return Plot(title, [Panel(Axis(with_unit(clock), log=is_log), y, layers)], notes)


def sizes(drawing: Drawing) -> Plot:
    """Draw the score of the best portfolio of each size, on its way to the virtual best's.

    The points are labelled with the instances solved, or with the scores if those counts are equal.
    """
    answer = drawing.answer
    if not drawing.arguments.get("all"):
        answer = drawing.ask("portfolio", **{**drawing.arguments, "all": True})
    scores, places, bound = answer["score"], range(len(answer)), drawing.ask("vbs")[0]["score"]
    texts, meaning = list(map(number_format(scores), scores)), "the scores"
    if len(set(answer["solved"])) > 1:
        texts, meaning = [solved_text(count) for count in answer["solved"]], "instances solved"
    texts = [text if text != before else "" for before, text in pairwise(["", *texts])]
    best = style.INK.called("virtual best", "dash")
    layers: list[Layer] = []
    for place, row in enumerate(answer):
        look = style.look(0, "proven best") if row["proven"] else style.look(1, "best found")
        tips = {"score": cell_text(row["score"]), "algorithms": cell_text(row["algorithms"])}
        layers.append(Points(place, row["score"], look, size=70, tips=tips))
    layers += [
        Line(places, scores),
        Labels(places, scores, style.INK, text=texts, dx=8, dy=-11),
        Segments(-math.inf, bound, best, x2=math.inf, width=1, dashed=True),
    ]
    x = _along("algorithms in the portfolio", list(map(str, answer["size"])))
    notes = [f"The numbers are {meaning}, where they change."]
    notes.append(f"Size {answer[-1]['size']} is {cell_text(answer[-1]['algorithms'], most=8)}.")
    panel = Panel(x, Axis(drawing.score), layers, height=_FLAT)
    return Plot("The best portfolio of each size", [panel], notes)
