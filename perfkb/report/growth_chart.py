"""The chart of `scaling`: runs and their laws, on logarithmic axes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from perfkb.errors import PerfkbError
from perfkb.names import spell_number
from perfkb.report import style
from perfkb.report.plot import Axis, Labels, Layer, Line, Look, Panel, Plot, Points, Segments, looks

MOST_LAWS = 10
_MAX_RUNS = 300
"""Of each law."""
_STEPS = 97
_REACH = 30
"""An interval reaches at most this factor beyond its prediction."""
_BAR_GAP = 0.008
"""As a share of the axis. The intervals stand side by side, to the right of the predictions."""


class Drawn(NamedTuple):
    """One algorithm's runs, its law as a model, and its row of the answer.

    `sizes` is runs by parameters. A second parameter is `fixed` before the runs are drawn.
    """

    sizes: Any
    values: Any
    is_bound: Any
    model: Any
    row: Mapping[str, Any]
    fixed: Mapping[str, float] = {}


def growth(
    laws: Mapping[str, Drawn], names: Sequence[str], measure: str, target: Sequence[float] | None
) -> Plot:
    if not laws:
        raise PerfkbError("the answer has no law to draw")
    size, at = names[0], target[0] if target else None
    if len(names) > 1:
        laws = _by_second_size(laws, names[1], target[1] if target else None)
    drawn = list(zip(looks(laws)[:MOST_LAWS], laws.values(), strict=False))
    layers = [layer for look, law in drawn for layer in _law(law, look, size, at)]
    notes = ["Both axes are logarithmic, so a power is a straight line."]
    predicted = [(look, law.row) for look, law in drawn if law.row.get("prediction")]
    if at is not None and predicted:
        sizes = np.concatenate([[at], *(law.sizes[:, 0] for _, law in drawn)])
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


def _by_second_size(laws: Mapping[str, Drawn], name: str, at: float | None) -> dict[str, Drawn]:
    """Split each law into lines at a few values of its second size, and one at `at`."""
    lines = {}
    for label, law in laws.items():
        values = np.unique(law.sizes[~law.is_bound, 1]).tolist()
        shown = style.evenly_spaced(values, max(MOST_LAWS // len(laws) - 1, 2))
        for value in sorted({*shown, at or shown[0]}, reverse=True):
            own = law.sizes[:, 1] == value
            # A line without runs still spans the measured values of the first size.
            runs = (law.sizes, np.where(own, law.values, np.nan), law.is_bound & own)
            title = f"{label}, " * (len(laws) > 1) + f"{name} = {spell_number(value)}"
            lines[title] = Drawn(*runs, law.model, law.row if value == at else {}, {name: value})
    return lines


def _law(law: Drawn, look: Look, size: str, at: float | None) -> list[Layer]:
    def curve(start: float, end: float, dashed: bool) -> Line:
        columns = {name: np.full(_STEPS, value) for name, value in law.fixed.items()}
        columns[size] = np.geomspace(start, end, _STEPS)
        return Line(columns[size], law.model.evaluate(columns, _STEPS), look, dashed=dashed)

    sizes = law.sizes[:, 0]
    kept = np.array(style.evenly_spaced(np.flatnonzero(law.values > 0).tolist(), _MAX_RUNS), int)
    solved, cut_off = kept[~law.is_bound[kept]], kept[law.is_bound[kept]]
    first, last = sizes[~law.is_bound].min(), sizes[~law.is_bound].max()
    layers = [
        Points(sizes[solved], law.values[solved], look, opacity=0.8, tips={"name": look.label}),
        Labels(sizes[cut_off], law.values[cut_off], look, text="^", bold=True),
        curve(first, last, dashed=not len(kept)),
    ]
    if at is not None and law.row.get("prediction"):
        layers.append(Points(at, law.row["prediction"], look))
        if not first <= at <= last:
            layers.append(curve(last if at > last else first, at, dashed=True))
    return layers
