"""Charts along an ordered axis: portfolio sizes, revisions and other groups."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from perfkb.answers.cells import cell_text, number_format
from perfkb.errors import PerfkbError
from perfkb.report import style
from perfkb.report.plot import (
    Axis,
    Boxes,
    Labels,
    Layer,
    Line,
    Look,
    Panel,
    Plot,
    Points,
    Segments,
    Size,
    look,
    looks,
)
from perfkb.report.style import Rows
from perfkb.report.term_charts import changed

_MAX_LINES = 8
_MAX_TICKS = 30
"""Of more steps, only some are labelled."""
_SIZE = Size(520, 300)
_CELL = 0.47
"""Half the side of a heatmap's cell, which leaves a white line between neighbours."""
_DARK_SHADES = 2


def sizes(rows: Rows, axis: str, bound: float | None) -> Plot:
    """The score of the best portfolio of each size, on its way to the virtual best's `bound`.

    The points are labelled with the instances solved, or with the scores if those counts are equal.
    """
    scores = [row["score"] for row in rows]
    places = range(len(rows))
    shows_counts = len({row["solved"] for row in rows}) > 1
    texts = list(map(number_format(scores), scores))
    if shows_counts:
        texts = [f"{round(row['solved'], 2):,}" for row in rows]
    layers: list[Layer] = []
    for place, row in enumerate(rows):
        own = look(0, "proven best") if row["proven"] else look(1, "best found")
        tips = {"score": cell_text(row["score"]), "algorithms": cell_text(row["algorithms"])}
        layers.append(Points(place, row["score"], own, size=70, tips=tips))
    ink = Look(style.INK)
    layers += [Line(places, scores), Labels(places, scores, ink, text=texts, dx=8, dy=-11)]
    if bound is not None:
        layers.append(Segments(-math.inf, bound, ink, x2=math.inf, width=1, dashed=True))
        layers.append(Labels(-math.inf, bound, ink, text="virtual best", align="left", dx=4, dy=-7))
    x = _steps_axis("algorithms in the portfolio", [str(row["size"]) for row in rows])
    notes = [
        f"The numbers are {'instances solved' if shows_counts else 'the scores'}.",
        f"Size {rows[-1]['size']} is {cell_text(rows[-1]['algorithms'], most=8)}.",
    ]
    return Plot(
        "The best portfolio of each size", [Panel(x, Axis(axis), layers, size=_SIZE)], notes
    )


def _steps_axis(title: str, steps: Sequence[str]) -> Axis:
    return Axis(title, names=style.labels(steps, 20), sparse=len(steps) > _MAX_TICKS)


def trend(
    title: str, along: str, steps: Sequence[str], series: Mapping[str, Sequence[float]], axis: str
) -> Plot:
    """A line for each of the first series, which have a value or NaN for each step."""
    lines = [
        Line(range(len(steps)), values, own, markers=True, tips={"name": own.label})
        for own, values in zip(looks(series)[:_MAX_LINES], series.values(), strict=False)
    ]
    panel = Panel(_steps_axis(along, steps), Axis(axis), lines, size=_SIZE)
    return Plot(title, [panel], _left_out(len(series)))


def _left_out(lines: int) -> list[str]:
    return [f"The first {_MAX_LINES} of {lines:,} are drawn."] if lines > _MAX_LINES else []


def drift(changes: Rows, along: str, steps: Sequence[str], measure: str) -> Plot:
    """Each term's supported changes, added up from the first step on."""
    if not changes:
        raise PerfkbError("the data supports no change, so there is nothing to draw")
    by_term = defaultdict(list)
    for row in changes:
        by_term[changed(row["term"])].append(row)
    layers: list[Layer] = []
    for own, rows in zip(looks(by_term)[:_MAX_LINES], by_term.values(), strict=False):
        places = [steps.index(cell_text(row["after"])) for row in rows]
        change, low, high = ([row[name] for row in rows] for name in ("change", "low", "high"))
        totals = np.bincount(places, change, len(steps)).cumsum()
        before = totals[places] - change
        tips = {"term": own.label, "change": list(map(cell_text, change))}
        layers += [
            Points(places, totals[places], own, size=55, tips=tips),
            Segments(places, before + low, own, y2=before + high),
            Line(range(len(steps)), totals, own),
        ]
    y = Axis(f"sum of the marked changes in {measure}")
    reading = (
        "A marker is a change that the data supports, with its interval. "
        "Terms come largest change first."
    )
    panel = Panel(_steps_axis(along, steps), y, layers, size=_SIZE)
    return Plot(f"Influence over each {along}", [panel], [reading, *_left_out(len(by_term))])


def heatmap(groups: Mapping[str, Rows], ranked: Sequence[str], by: str) -> Plot:
    """The rank of each of the `ranked` algorithms in each group."""
    cells = [
        {**row, "x": ranked.index(row["algorithm"]), "y": place}
        for place, rows in enumerate(groups.values())
        for row in rows
        if row["algorithm"] in ranked and row["solved"]
    ]
    last = max((cell["rank"] for cell in cells), default=1)
    layers: list[Layer] = []
    for shade, colour in enumerate(style.SHADES):
        own = [cell for cell in cells if style.shade(cell["rank"], last) == shade]
        x, y = (np.array([cell[axis] for cell in own]) for axis in "xy")
        tips = {
            name: [cell_text(cell[name]) for cell in own]
            for name in ("algorithm", "rank", "score", "solved")
        }
        ink = Look("#FFFFFF" if shade < _DARK_SHADES else style.INK)
        layers.append(Labels(x, y, ink, text=tips["rank"], tips=tips))
        layers.append(
            Boxes(x - _CELL, y - _CELL, Look(colour), x2=x + _CELL, y2=y + _CELL, tips=tips)
        )
    across, down = Axis(names=style.labels(ranked, 32)), Axis(names=style.labels(groups, 40))
    reading = (
        "Darker is better. "
        "A cell is blank where an algorithm solves nothing, or is not in the answer."
    )
    return Plot(f"Rank by {by}", [Panel(across, down, layers)], [reading])
