"""The chart of `speedup`: each series beside the ideal."""

from collections import defaultdict
from typing import Any

import numpy as np

from perfkb.errors import PerfkbError
from perfkb.report import style
from perfkb.report.plot import Axis, Layer, Line, Look, Panel, Plot, Segments, looks
from perfkb.report.style import Rows

_MAX_SERIES = 10
_MAX_TICKS = 12


def speedups(rows: Rows, workers: str, weak: bool) -> Plot:
    """Draw the speedups on logarithmic axes, or for weak scaling the efficiencies."""
    figure = "efficiency" if weak else "speedup"
    series: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        if all(row.get(column) for column in (workers, "speedup", "efficiency")):
            series[row.get("algorithm", "measured")].append(row)
    if not series:
        raise PerfkbError("the answer has no speedup to draw")

    layers: list[Layer] = []
    ticks: set[float] = set()
    for look, own in zip(looks(series)[:_MAX_SERIES], series.values(), strict=False):
        own.sort(key=lambda row: row[workers])
        x, y, speedup, efficiency, low, high = (
            np.array([row.get(column) for row in own], float)
            for column in (workers, figure, "speedup", "efficiency", "low", "high")
        )
        ticks.update(x.tolist())
        layers.append(Line(x, y, look, markers=True))
        layers.append(Segments(x, y * low / speedup, look, y2=y * high / speedup))
        layers.append(Line(x, y / efficiency, Look(style.GREY, label="ideal"), dashed=True))
    layers.sort(key=lambda layer: layer.look.label == "ideal")

    x_axis = Axis(workers, log=True, ticks=sorted(ticks) if len(ticks) <= _MAX_TICKS else ())
    y_axis = Axis(figure, low=0, percent=True) if weak else Axis(figure, log=True)
    notes = [f"The first {_MAX_SERIES} of {len(series):,} are drawn."] * (len(series) > _MAX_SERIES)
    return Plot(f"{figure.capitalize()} with {workers}", [Panel(x_axis, y_axis, layers)], notes)
