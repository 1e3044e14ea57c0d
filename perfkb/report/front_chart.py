"""A trade-off: all algorithms by two scores, with the front named."""

import numpy as np

from perfkb.answers.cells import cell_text
from perfkb.questions.algorithms.pareto import TradeOffs
from perfkb.report import style
from perfkb.report.plot import Axis, Look, Panel, Plot, Points, Size, looks

_MAX_NAMED = 12
_MAX_BEATEN = 5000
_LOG_SPAN = 20
_SIZE = Size(440, 360)


def front(found: TradeOffs, names: list[str], chosen: set[str]) -> Plot:
    """By the first two criteria. Of the front, those that are `chosen` are named in the legend."""
    titles = [f"{name} (s)" if name in found.seconds else name for name in found.columns]
    x, y = found.scores[:, 0], found.scores[:, 1]

    def points(members: list[int], look: Look, size: float) -> Points:
        own = [names[at] for at in members]
        tips = {"name": own}
        for title, scores in zip(titles, (x, y), strict=False):
            tips[f"{title} "] = [cell_text(score) for score in scores[members].tolist()]
        return Points(x[members], y[members], look, size=size, opacity=0.9, name=own, tips=tips)

    named = style.evenly_spaced([at for at in found.front if names[at] in chosen], _MAX_NAMED)
    own_looks = looks(names[at] for at in named)
    layers = [points([at], look, 70) for at, look in zip(named, own_looks, strict=True)]
    if others := [at for at in found.front if at not in named]:
        label = f"{len(others):,} {'more ' if named else ''}on the front"
        layers.append(points(others, Look(style.INK, "diamond", label), 22))
    if beaten := np.setdiff1d(np.arange(len(names)), found.front).tolist():
        look = Look(style.GREY, "circle", f"{len(beaten):,} beaten")
        layers.append(points(style.evenly_spaced(beaten, _MAX_BEATEN), look, 22))

    across, up = (
        Axis(title, log=bool(0 < _LOG_SPAN * scores.min() < scores.max()))
        for title, scores in zip(titles, (x, y), strict=False)
    )
    corner = f"{'right' if found.rises[0] else 'left'} and {'up' if found.rises[1] else 'down'}"
    notes = [f"Further {corner} is better."]
    if len(found.columns) > 2:
        notes.append(f"The front also takes account of {', '.join(titles[2:])}.")
    return Plot("The best trade-offs", [Panel(across, up, layers, size=_SIZE)], notes)
