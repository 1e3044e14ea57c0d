"""Charts of what options do: the sentences of `explain`, and a panel for each option."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from perfkb.answers.cells import cell_text
from perfkb.answers.effects import subject_of
from perfkb.errors import PerfkbError
from perfkb.names import plain
from perfkb.report import bars, layout, style
from perfkb.report.plot import Axis, Band, Layer, Line, Look, Panel, Plot, Points, Segments, Size
from perfkb.report.style import Rows

if TYPE_CHECKING:
    from perfkb.influence.explaining.profiles import Profile

_MAX_PANELS = 12
_COLUMNS = 3
_SIZE = Size(190, 130)
_MAX_LOG = 300
_SHADE = Look(style.SKY_BLUE)


def statements(rows: Rows, measure: str) -> Plot:
    title = f"What moves {measure}"
    named = []
    for row in rows:
        when = f", when {row['when']}" if row["when"] else ""
        named.append({**row, "label": subject_of(row["option"], row["change"]) + when})
    if "ratio" in rows[0]:
        return bars.intervals(title, named, "label", "ratio", f"factor on {measure}", log=True)
    return bars.intervals(title, named, "label", "difference", f"change in {measure}")


def factor(logarithm: float) -> float:
    return math.exp(max(-_MAX_LOG, min(logarithm, _MAX_LOG)))


def panels(profiles: Sequence["Profile"], measure: str, is_relative: bool, spread: float) -> Plot:
    """All share the vertical axis, so that they can be compared."""
    if not profiles:
        raise PerfkbError("no option has an effect, so there is nothing to draw")
    drawn = profiles[:_MAX_PANELS]
    y = Axis(f"factor on {measure}" if is_relative else f"change in {measure}", log=is_relative)
    notes = [
        "Each value is compared with the option's first. The point is the mean over the other "
        f"options' settings, and {spread:.0%} of those lie in the shaded range."
    ]
    if len(drawn) < len(profiles):
        notes.append(f"The {len(drawn)} largest of {len(profiles):,} options.")
    shared = layout.sharing_y([_panel(profile, y) for profile in drawn])
    return Plot("The effect of each option", shared, notes, _COLUMNS)


def _panel(profile: "Profile", y: Axis) -> Panel:
    values = [plain(point.value) for point in profile.points]
    names = [f"{value:.3g}" if isinstance(value, float) else cell_text(value) for value in values]
    if values == [0, 1] and not profile.is_number:
        names = ["off", "on"]
    labels = style.labels((name.removeprefix(f"{profile.option}_") for name in names), 16)
    effects = np.array([(point.mean, point.low, point.high) for point in profile.points]).T
    mean, low, high = np.vectorize(factor)(effects) if y.log else effects
    places = range(len(labels))
    tips = {"value": names, "mean": [cell_text(effect) for effect in mean.tolist()]}
    layers: list[Layer] = [Points(places, mean, tips=tips)]
    if profile.is_number:
        layers += [Line(places, mean), Band(places, low, _SHADE, y2=high, opacity=0.4)]
    else:
        layers.append(Segments(places, low, _SHADE, y2=high, width=10, opacity=0.4))
    neutral = 1 if y.log else 0
    layers.append(Segments(-math.inf, neutral, Look(style.MID_GREY), x2=math.inf, width=1))
    (title,) = style.labels([profile.option], 30)
    return Panel(Axis(names=labels, sparse=profile.is_number), y, layers, title=title, size=_SIZE)
