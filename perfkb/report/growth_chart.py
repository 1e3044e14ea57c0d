"""The chart of `scaling`: runs and their laws, on logarithmic axes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from perfkb.errors import PerfkbError
from perfkb.report import style
from perfkb.report.plot import Axis, Labels, Layer, Line, Look, Panel, Plot, Points, Segments, looks

MOST_LAWS = 10
_MAX_RUNS = 300
"""Of each law."""
_STEPS = 24
_REACH = 30
"""An interval reaches at most this factor beyond its prediction."""
_BAR_GAP = 0.008
"""As a share of the axis. The intervals stand side by side, to the right of the predictions."""


class Drawn(NamedTuple):
    """One algorithm's runs, its law as a model, and its row of the answer."""

    sizes: Any
    values: Any
    is_bound: Any
    model: Any
    row: Mapping[str, Any]


def growth(laws: Mapping[str, Drawn], size: str, measure: str, at: float | None) -> Plot:
    if not laws:
        raise PerfkbError("the answer has no law to draw")
    drawn = list(zip(looks(laws)[:MOST_LAWS], laws.values(), strict=False))
    layers = [layer for look, law in drawn for layer in _law(law, look, size, at)]
    notes = ["Both axes are logarithmic, so a power is a straight line."]
    predicted = [(look, law.row) for look, law in drawn if law.row.get("prediction")]
    if at is not None and predicted:
        sizes = np.concatenate([[at], *(law.sizes for _, law in drawn)])
        gap = (sizes.max() / sizes.min()) ** _BAR_GAP
        notes[0] += " The bars are the predictions' intervals."
        for place, (look, row) in enumerate(predicted, 2):
            ends = [row.get(end, row["prediction"]) for end in ("low", "high")]
            low, high = np.clip(ends, row["prediction"] / _REACH, row["prediction"] * _REACH)
            layers.append(Segments(at * gap**place, low, look, y2=high, width=2))
            if [low, high] != ends:
                notes.append(f"That of {look.label} goes on beyond a factor of {_REACH}.")
    if any(law.is_bound.any() for _, law in drawn):
        notes[0] += " A ^ is a timeout."
    if len(laws) > MOST_LAWS:
        notes.append(f"The first {MOST_LAWS} of {len(laws):,} are drawn.")
    panel = Panel(Axis(size, log=True), Axis(measure, log=True), layers)
    return Plot(f"Growth with {size}", [panel], notes)


def _law(law: Drawn, look: Look, size: str, at: float | None) -> list[Layer]:
    def curve(start: float, end: float, dashed: bool) -> Line:
        sizes = np.geomspace(start, end, _STEPS)
        return Line(sizes, law.model.evaluate({size: sizes}, _STEPS), look, dashed=dashed)

    kept = np.array(style.evenly_spaced(range(len(law.sizes)), _MAX_RUNS))
    solved, cut_off = kept[~law.is_bound[kept]], kept[law.is_bound[kept]]
    measured = law.sizes[~law.is_bound]
    first, last = measured.min(), measured.max()
    layers = [
        Points(law.sizes[solved], law.values[solved], look, opacity=0.8, tips={"name": look.label}),
        Labels(law.sizes[cut_off], law.values[cut_off], look, text="^", bold=True),
        curve(first, last, dashed=False),
    ]
    if at is not None and law.row.get("prediction"):
        layers.append(Points(at, law.row["prediction"], look))
        if not first <= at <= last:
            layers.append(curve(last if at > last else first, at, dashed=True))
    return layers
