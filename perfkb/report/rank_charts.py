"""The critical-difference diagram, and box plots of single runs."""

from collections.abc import Mapping, Sequence

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted
from perfkb.expressions.spelling import name_of
from perfkb.questions.algorithms.run_figures import single_runs
from perfkb.questions.performances import Performances
from perfkb.report import style
from perfkb.report.plot import Axis, Labels, Layer, Line, Look, Panel, Plot, Points, Segments, Size

_MAX_ALGORITHMS = 30
_MAX_OUTLIERS = 100
_INK = Look(style.INK)
_NAME_LENGTH = 24
_WIDTH = 620
_CHARACTER_WIDTH = 6.5
_WHISKER = 1.5
"""Tukey's, in interquartile ranges."""
_CROWDED = 50
"""A linear axis is of no use if it is this many times as long as the median."""


def critical_differences(answer: Answer) -> Plot:
    """Demšar's diagram. A bar joins each run of algorithms that the test does not tell apart."""
    rows = sorted(answer, key=lambda row: row["mean_rank"])[:_MAX_ALGORITHMS]
    names, ranks = [row["algorithm"] for row in rows], [row["mean_rank"] for row in rows]
    labels = style.labels(names, _NAME_LENGTH)
    critical = answer.context.get("critical_difference")
    cliques = _cliques(ranks, critical) if critical else []
    low, high = np.floor(min(ranks)), max(np.ceil(max(ranks)), np.floor(min(ranks)) + 1)
    half = (len(names) + 1) // 2
    # From the top: the critical difference, a row for each pair of names, and the bars.
    height = 1 + half + (len(cliques) + 1) // 2
    layers: list[Layer] = [
        Segments(ranks[first], half + 0.7 + at / 2, _INK, x2=ranks[last], width=4)
        for at, (first, last) in enumerate(cliques)
    ]
    for at, (name, label, rank) in enumerate(zip(names, labels, ranks, strict=True)):
        is_left = at < half
        row = half - (at if is_left else len(names) - 1 - at)
        end = low if is_left else high
        layers += [
            Line([rank, rank, end], [height - 0.5, row, row], width=1, name=name),
            Labels(
                [end],
                [row],
                _INK,
                text=[f"{label} ({rank:.2f})"],
                brief=[label],
                align="right" if is_left else "left",
                dx=-4 if is_left else 4,
                name=name,
            ),
        ]
    notes = ["A lower mean rank is better."]
    if critical:
        layers += [
            Segments([low], [0], Look(style.DARK_GREY), x2=[low + critical]),
            Labels([low], [0], _INK, text=[f"CD = {critical:.2f}"], align="right", dx=-4),
        ]
        notes.append("A bar joins algorithms that Nemenyi's test cannot tell apart at 5%.")
    if len(names) < len(answer):
        notes.append(f"The first {len(names)} of {len(answer):,} are drawn.")
    margin = _CHARACTER_WIDTH * (max(map(len, labels)) + len(" (10.00)"))
    room = (high - low) * margin / (_WIDTH - 2 * margin)
    ticks = np.arange(low, high + 1, np.ceil((high - low) / 10)).tolist()
    x = Axis("mean rank", low=low - room, high=high + room, ticks=ticks)
    panel = Panel(x, Axis(names=[""] * height), layers, size=Size(_WIDTH, 0))
    return Plot("Critical differences", [panel], notes)


def _cliques(ranks: Sequence[float], critical: float) -> list[tuple[int, int]]:
    """Return the first and last place of each longest run of ranks within the difference."""
    firsts: dict[int, int] = {}
    for first, last in enumerate(np.searchsorted(ranks, np.add(ranks, critical)) - 1):
        if last > first:
            firsts.setdefault(int(last), first)
    return [(first, last) for last, first in firsts.items()]


def scores_of_runs(performances: Performances) -> dict[str, Array]:
    """Return each algorithm's sorted scores. A run without one lies beyond the worst end."""
    worst = "'-inf'" if performances.criterion.score_rises else "'inf'"
    rows = performances.selection.workspace.rows(
        f"""select name, list_sort(list(coalesce(x, {worst}::double)))
        from {single_runs(performances.whole, name_of("score"))} group by 1"""
    )
    return {name: np.array(scores) for name, scores in rows}


def boxes(scores: Mapping[str, Array], axis: str, log: bool | None) -> Plot:
    """Draw a box for each algorithm, in the order given."""
    names = list(scores)[:_MAX_ALGORITHMS]
    pooled = np.concatenate([scores[name] for name in names])
    finite = pooled[np.isfinite(pooled)]
    if not len(finite):
        raise PerfkbError("no run has a score, so there is nothing to draw")
    if log is None:
        log = bool(np.median(finite) < finite.max() / _CROWDED)
    log = log and bool(finite.min() >= 0 and finite.max() > 0)
    notes = [f"Quartiles of the runs, with whiskers within {_WHISKER} interquartile ranges."]
    if log and finite.min() == 0:
        floor = finite[finite > 0].min() / 2
        scores = {name: np.where(own == 0, floor, own) for name, own in scores.items()}
        notes.append(f"A score of 0 is drawn at {floor:g}.")
    layers = [layer for row, name in enumerate(names) for layer in _box(scores[name], row, name)]
    if len(finite) < len(pooled):
        notes.append(f"At the edge: {counted(len(pooled) - len(finite), 'run')} without a score.")
    if len(names) < len(scores):
        notes.append(f"The first {len(names)} of {len(scores):,} are drawn.")
    panel = Panel(Axis(axis, log=log), Axis(names=style.labels(names)), layers, size=Size(400, 0))
    return Plot("Box plot", [panel], notes)


def _box(scores: Array, row: int, name: str) -> list[Layer]:
    places = np.array([0.25, 0.5, 0.75]) * (len(scores) - 1)
    below, above = scores[np.floor(places).astype(int)], scores[np.ceil(places).astype(int)]
    with np.errstate(invalid="ignore"):  # between a score and a failure, a quartile is infinite
        between = below + places % 1 * (above - below)
        first, median, third = np.where(np.isfinite(between), between, below + above)
        reach = _WHISKER * (third - first)
        is_outlier = (scores < first - reach) | (scores > third + reach)
    inside, outliers = scores[~is_outlier], np.unique(scores[is_outlier])
    tips = {"algorithm": [name], "median": [f"{median:.6g}"]}
    drawn: list[Layer] = [
        Segments([median], [row - 0.35], _INK, y2=[row + 0.35], width=2, name=name, tips=tips),
        Segments([first], [row], Look(style.SKY_BLUE), x2=[third], width=11, name=name, tips=tips),
        Segments([inside[0]], [row], Look(style.DARK_GREY), x2=[inside[-1]], width=1, name=name),
    ]
    if len(outliers):
        shown = outliers[np.unique(np.linspace(0, len(outliers) - 1, _MAX_OUTLIERS).astype(int))]
        drawn.append(Points(shown, row, Look(style.DARK_GREY), size=12, name=name))
    return drawn
