"""The pictures of `convergence` and `ecdf`: a curve for each algorithm along the clock."""

from collections import defaultdict
from typing import Any

import numpy as np

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted
from perfkb.report.plot import Axis, Band, Layer, Line, Panel, Plot, looks
from perfkb.store.traces import TIME

_MOST_CURVES = 15
_MOST_BANDS = 6
_LOG_CLOCK, _LOG_VALUES = 30, 100
"""An axis is logarithmic if its numbers span such a factor."""


def progress_chart(answer: Answer, clock: str) -> Plot:
    """On a logarithmic axis, 0 lies at the edge."""
    is_share = "share" in answer.columns
    columns = ["spent", "share"] if is_share else ["spent", "median", "q1", "q3"]
    sign = 1 if answer.type_of(columns[1]).better == "higher" else -1
    rows = defaultdict[str, list[Any]](list)
    for row in answer.body:
        rows[row["algorithm"]].append([row[column] for column in columns])
    curves = {
        name: np.array(sorted(own, key=lambda r: r[0]), float).T for name, own in rows.items()
    }
    curves = {name: curve for name, curve in curves.items() if np.isfinite(curve[1:]).any()}
    if not curves:
        raise PerfkbError("there is nothing to draw, since too few runs have a solution")
    ends = {name: np.nan_to_num(-sign * curve[1, -1], nan=np.inf) for name, curve in curves.items()}
    best = sorted(ends, key=ends.__getitem__)[:_MOST_CURVES]
    names = sorted(best)  # so that an algorithm has one colour in all panels

    drawn = np.hstack([curves[name] for name in names])
    stated = answer.presentation.log
    first = _lowest_if_log(drawn[0], _LOG_CLOCK, stated)
    lowest = None if is_share else _lowest_if_log(drawn[1:], _LOG_VALUES, None)
    lines: list[Layer] = []
    bands: list[Layer] = []
    shown = answer.presentation.display_names(names)
    for name, label, look in zip(names, shown, looks(shown), strict=True):
        spent = np.maximum(curves[name][0], first or 0)
        middle, *outer = np.maximum(curves[name][1:], lowest or -np.inf)
        lines.append(Line(spent, middle, look, steps=True, markers=True, name=label))
        if outer and len(names) <= _MOST_BANDS and (outer[0] < outer[1]).any():
            bands.append(Band(spent, outer[0], look, y2=outer[1], steps=True))

    notes = ["Bands lie between the quartiles."] if bands else []
    if lowest and (drawn[1:] == 0).any():
        notes.append("A value of 0 is drawn at the bottom.")
    if len(names) < len(rows):
        notes.append(f"Not drawn: {counted(len(rows) - len(names), 'algorithm')} that end worse.")
    x = Axis("time (s)" if clock == TIME else clock, log=bool(first))
    y = Axis(answer.basis.measure or "", log=bool(lowest), low=lowest)
    if is_share:
        y = Axis(y.title, low=0, high=1, percent=True)
    title = "Targets reached" if is_share else "Convergence"
    return Plot(title, [Panel(x, y, [*lines, *bands])], notes)


def _lowest_if_log(numbers: Any, factor: float, stated: bool | None) -> float | None:
    """Return where a logarithmic axis starts, or None for a linear one."""
    positive = numbers[numbers > 0]
    if not positive.size or (numbers < 0).any():
        return None
    is_log = positive.max() > factor * positive.min() if stated is None else stated
    return float(positive.min() / (2 if (numbers == 0).any() else 1)) if is_log else None
