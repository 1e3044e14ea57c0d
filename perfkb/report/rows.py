"""Charts with a named row for each item: bars, intervals, boxes, mean ranks and heatmaps."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from string import Template
from typing import Any, NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.answer import Answer, Row
from perfkb.answers.cells import cell_text, four_digits, is_number
from perfkb.errors import PerfkbError, counted
from perfkb.questions.algorithms.outcomes import scores_of_runs
from perfkb.report import axes, style
from perfkb.report.drawing import Drawing
from perfkb.report.plot import Axis, Boxes, Labels, Layer, Line, Panel, Plot, Points, Segments
from perfkb.report.style import DARK_GREY, INK, SKY_BLUE
from perfkb.report.wording import only_first

MAX_BARS = 70
_LONGEST_NAME, _BRIEF = 130, 14
"""In characters: a row's name, which is wrapped, and a number's text that even a phone shows."""
_MAX_ALGORITHMS = 30
_MAX_OUTLIERS = 100
_WHISKER = 1.5
"""Tukey's, in interquartile ranges."""
_DIAGRAM_WIDTH, _CHARACTER_WIDTH = 620, 6.5
_HEATMAP_GROUPS, _HEATMAP_ALGORITHMS = 30, 20
_CELL = 0.47
"""Half the side of a heatmap's cell, which leaves a white line between neighbours."""
_DARK_SHADES = 2


class Item(NamedTuple):
    """A number to draw. It may have an interval, or an `inner` number for a narrower bar."""

    name: str
    value: Any
    low: Any = None
    high: Any = None
    inner: Any = None


def items_of(
    answer: Answer, column: str, name: Callable[[Row], str], inner: str = ""
) -> list[Item]:
    """Return an item for each row, with the interval that the column's type declares."""
    low, high = answer.type_of(column).interval or ("", "")
    return [Item(name(row), row[column], *map(row.get, (low, high, inner))) for row in answer]


def declared(drawing: Drawing, from_zero: bool = True) -> Plot:
    """Draw the bars that the question declares, or else any names and numbers of the answer."""
    answer, stated = drawing.answer, drawing.question.bars
    words = {"score": drawing.score, "measure": drawing.measure}
    words |= {parameter: drawing.label_of(own) for parameter, own in drawing.sets.items()}
    label, value = Template(stated.get("label", "")), stated.get("value", "")
    across, inner = stated.get("across", {}), stated.get("inner", "")
    title, axis, note = (
        cell_text(Template(stated.get(key, default)).safe_substitute(words))
        for key, default in (("title", value), ("axis", value), ("note", ""))
    )

    def name(row: Row) -> str:
        return label.safe_substitute({column: cell_text(row[column], 4) for column in row})

    needed = across or [*label.get_identifiers(), value, inner or value]
    if not set(answer.columns).issuperset(needed):
        key, value = _any_columns(answer)
        title, axis, note, inner = f"{value} by {key}", value, "", ""
        keys = answer.basis.by if answer.groups else [key]
        items = items_of(
            answer, value, lambda row: ", ".join(cell_text(row[key], 4) for key in keys)
        )
    elif across:  # a bar for each of these columns of the one row
        items = [Item(across[column], answer[0][column]) for column in across]
    else:
        items = items_of(answer, value, name, inner)
    notes = [note] if note else []
    if answer.type_of(value).interval:
        return intervals(title, items, Axis(axis), notes, from_zero)
    return _bars(title, items, axis, notes, legend=(value, inner) if inner else None)


def _any_columns(answer: Answer) -> tuple[str, str]:
    """Return the first column of texts or groups, and the first of floats or else of numbers."""
    numbers = [name for name in answer.columns if any(map(is_number, answer[name]))]
    numbers = [name for name in numbers if name not in answer.basis.by]
    texts = [name for name in answer.columns if name not in numbers]
    if answer.heads:
        hint = "`rank` with the same `by` has a heatmap."
        raise PerfkbError("no chart suits a table with a column per algorithm", hint=hint)
    if not (numbers and texts and len(answer) > 1):
        raise PerfkbError(
            "no chart suits this answer: bars need several rows with a name and a number",
            hint="Try rank, compare, portfolio, contribution, stability, learn, influence, "
            "evaluate or changes.",
        )
    return texts[0], min(numbers, key=lambda name: not isinstance(answer[0][name], float))


def _bars(
    title: str, items: list[Item], axis: str, notes: list[str], legend: tuple[str, str] | None
) -> Plot:
    """A `legend` names the outer and the inner bars, if there are both."""
    (names, values, _, _, inner), notes = _drawn(items, notes)
    places, texts = range(len(names)), [four_digits(float(value)) for value in values]
    look = SKY_BLUE.called(legend[0], "square") if legend else style.BLUE
    tips, ends = {"name": names, "value": texts}, np.maximum(values, 0)
    layers: list[Layer] = [
        Segments(0, places, look, x2=values, width=13, name=names, tips=tips),
        Labels(ends, places, DARK_GREY, text=texts, align="left", dx=6, name=names),
    ]
    if legend:
        look = INK.called(legend[1], "square")
        layers.insert(0, Segments(0, places, look, x2=inner, width=5, name=names))
    return _plot(title, Axis(axis, low=0 if min(values) >= 0 else None), names, layers, notes)


def intervals(
    title: str, items: list[Item], x: Axis, notes: Sequence[str] = (), from_zero: bool = True
) -> Plot:
    """`from_zero` draws a line at no change: at 0, or on a log axis at 1."""
    (names, *numbers, _), notes = _drawn(items, notes)
    values, *ends = np.array(numbers, float)
    lows, highs = np.where(np.isfinite(ends), ends, values)
    places, brief = range(len(names)), [four_digits(value) for value in values]
    texts = [
        text if low == high else f"{text} [{four_digits(low)} to {four_digits(high)}]"
        for text, low, high in zip(brief, lows, highs, strict=True)
    ]
    if max(map(len, texts)) <= _BRIEF:  # a lone rank at the end of its interval would mislead
        brief = texts
    neutral = 1 if x.log else 0
    right = np.maximum(highs, values).clip(neutral if from_zero else -math.inf)
    layers: list[Layer] = [
        Points(values, places, name=names, tips={"name": names, "value": texts}),
        Segments(lows, places, x2=highs, width=2, name=names),
        Labels(right, places, DARK_GREY, text=texts, brief=brief, align="left", dx=6, name=names),
    ]
    if from_zero:
        layers.append(Segments(neutral, -math.inf, style.MID_GREY, y2=math.inf, width=1))
    return _plot(title, x, names, layers, notes)


def _drawn(items: list[Item], notes: Sequence[str]) -> tuple[list[list[Any]], list[str]]:
    """Return a list for each field of the items that are drawn, and notes on the others."""
    valued = [item for item in items if is_number(item.value) and math.isfinite(item.value)]
    if not valued:
        raise PerfkbError("the answer has no numbers to draw")
    if lacking := len(items) - len(valued):
        notes = [*notes, f"Left out for having no number: {counted(lacking, 'row')}."]
    fields = [list(field) for field in zip(*valued[:MAX_BARS], strict=True)]
    return fields, [*notes, *only_first(MAX_BARS, valued, "rows")]


def _plot(title: str, x: Axis, names: list[str], layers: list[Layer], notes: list[str]) -> Plot:
    return Plot(
        title, [Panel(x, Axis(names=style.labels(names, _LONGEST_NAME)), layers, width=400)], notes
    )


def boxes(drawing: Drawing) -> Plot:
    """Draw the scores of single runs, in a box for each algorithm."""
    scores = drawing.by_display_name(*scores_of_runs(drawing.selection, [*drawing.sets.values()]))
    every = sorted(scores) if drawing.sets else drawing.best_first(scores)
    names = every[:_MAX_ALGORITHMS]
    pooled = np.concatenate([scores[name] for name in names])
    finite = pooled[np.isfinite(pooled)]
    if not len(finite):
        raise PerfkbError("no run has a score, so there is nothing to draw")
    log, positive = False, finite[finite > 0]
    if finite.min() >= 0 and len(positive):
        stated = drawing.shown.log
        log = axes.crowd_zero(positive, positive.max()) if stated is None else stated
    notes = [f"Quartiles of the runs, with whiskers within {_WHISKER} interquartile ranges."]
    if log and finite.min() == 0:
        notes.append("A score of 0 is drawn at the left edge.")
    if len(finite) < len(pooled):
        notes.append(f"At the edge: {counted(len(pooled) - len(finite), 'run')} without a score.")
    by_algorithm = [_box(scores[name], row, name) for row, name in enumerate(names)]
    # Layers of one kind stand together, so that Vega-Lite can join them.
    layers = [layer for kind in zip(*by_algorithm, strict=True) for layer in kind]
    notes += only_first(_MAX_ALGORITHMS, every, "algorithms")
    return _plot("Box plot", Axis(drawing.score, log=log), names, layers, notes)


def _box(scores: Array, row: int, name: str) -> list[Layer]:
    places = np.array([0.25, 0.5, 0.75]) * (len(scores) - 1)
    below, above = scores[np.floor(places).astype(int)], scores[np.ceil(places).astype(int)]
    with np.errstate(invalid="ignore"):  # between a score and a failure, a quartile is infinite
        between = below + places % 1 * (above - below)
        first, median, third = np.where(np.isfinite(between), between, below + above)
        reach = _WHISKER * (third - first)
        is_outlier = (scores < first - reach) | (scores > third + reach)
    inside = scores[~is_outlier]
    outliers = style.evenly_spaced(np.unique(scores[is_outlier]).tolist(), _MAX_OUTLIERS)
    tips = {"algorithm": name, "median": f"{median:.6g}"}
    return [
        Segments(median, row - 0.35, INK, y2=row + 0.35, width=2, name=name, tips=tips),
        Segments(first, row, SKY_BLUE, x2=third, width=11, name=name, tips=tips),
        Segments(inside[0], row, DARK_GREY, x2=inside[-1], width=1, name=name),
        Points(outliers, row, DARK_GREY, size=12, name=name),
    ]


def critical_differences(drawing: Drawing) -> Plot:
    """Draw Demšar's diagram. A bar joins each run of algorithms that the test cannot tell apart."""
    answer = drawing.answer
    best = sorted(answer, key=lambda row: row["mean_rank"])[:_MAX_ALGORITHMS]
    names, ranks = [row["algorithm"] for row in best], [row["mean_rank"] for row in best]
    labels, critical = style.labels(names, 24), answer.context.get("critical_difference")
    cliques = _cliques(ranks, critical) if critical else []
    low = math.floor(ranks[0])
    high, half = max(math.ceil(ranks[-1]), low + 1), (len(names) + 1) // 2
    # From the top: the critical difference, a row for each pair of names, and the bars.
    height = 1 + half + (len(cliques) + 1) // 2
    layers: list[Layer] = [
        Segments(ranks[first], half + 0.7 + at / 2, INK, x2=ranks[last], width=4)
        for at, (first, last) in enumerate(cliques)
    ]
    for at, (name, label, rank) in enumerate(zip(names, labels, ranks, strict=True)):
        text = Labels(low, half - at, INK, text=f"{label} ({rank:.2f})", brief=label, name=name)
        if at < half:
            text = replace(text, align="right", dx=-4)
        else:
            text = replace(text, x=high, y=half + at + 1 - len(names), align="left", dx=4)
        elbow = np.array([(rank, height - 0.5), (rank, text.y), (text.x, text.y)]).T
        layers += [Line(*elbow, width=1, name=name), text]
    notes = ["A lower mean rank is better."]
    if critical:
        layers.append(Segments(low, 0, DARK_GREY, x2=low + critical))
        layers.append(Labels(low, 0, INK, text=f"CD = {critical:.2f}", align="right", dx=-4))
        notes.append("A bar joins algorithms that Nemenyi's test cannot tell apart at 5%.")
    margin = _CHARACTER_WIDTH * (max(map(len, labels)) + len(" (10.00)"))
    room = (high - low) * margin / (_DIAGRAM_WIDTH - 2 * margin)
    ticks = range(low, high + 1, math.ceil((high - low) / 10))
    x = Axis("mean rank", low=low - room, high=high + room, ticks=ticks)
    panel = Panel(x, Axis(names=[""] * height), layers, width=_DIAGRAM_WIDTH)
    notes += only_first(_MAX_ALGORITHMS, answer, "algorithms")
    return Plot("Critical differences", [panel], notes)


def _cliques(ranks: Sequence[float], critical: float) -> list[tuple[int, int]]:
    """Return the first and last place of each longest run of ranks within the difference."""
    firsts: dict[int, int] = {}
    for first, last in enumerate(np.searchsorted(ranks, np.add(ranks, critical)) - 1):
        if last > first:
            firsts.setdefault(int(last), first)
    return [(first, last) for last, first in firsts.items()]


def heatmap(drawing: Drawing, groups: Mapping[str, Answer], by: str) -> Plot:
    """Draw the rank of the best algorithms in the largest groups."""
    ranked = drawing.order[:_HEATMAP_ALGORITHMS]
    largest = sorted(groups, key=lambda name: -groups[name].basis.instances)[:_HEATMAP_GROUPS]
    cells = [
        {**row, "x": ranked.index(row["algorithm"]), "y": place}
        for place, name in enumerate(largest)
        for row in groups[name]
        if row["algorithm"] in ranked and row["solved"]
    ]
    last = max((cell["rank"] for cell in cells), default=1)
    layers: list[Layer] = []
    for shade, colour in enumerate(style.SHADES):
        own = [cell for cell in cells if style.shade(cell["rank"], last) == shade]
        x, y = (np.array([cell[axis] for cell in own]) for axis in "xy")
        columns = ("algorithm", "rank", "score", "solved")
        tips = {column: [cell_text(cell[column]) for cell in own] for column in columns}
        ink, fill = style.Look("#FFFFFF") if shade < _DARK_SHADES else INK, style.Look(colour)
        layers.append(Labels(x, y, ink, text=tips["rank"], tips=tips))
        layers.append(Boxes(x - _CELL, y - _CELL, fill, x2=x + _CELL, y2=y + _CELL, tips=tips))
    names = style.labels((f"{name} ({groups[name].basis.instances:,})" for name in largest), 40)
    notes = [
        "Darker is better. In brackets: instances.",
        "A cell is blank where an algorithm solves nothing, or is not in the answer.",
        *only_first(_HEATMAP_GROUPS, groups, "groups", "largest"),
        *only_first(_HEATMAP_ALGORITHMS, drawing.order, "algorithms", "best"),
    ]
    panel = Panel(Axis(names=style.labels(ranked, 32)), Axis(names=names), layers)
    return Plot(f"Rank by {by}", [panel], notes)
