"""A trade-off: all algorithms by two scores, with the front named."""

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.cells import printable
from perfkb.questions.algorithms.pareto import TradeOffs
from perfkb.report import style
from perfkb.report.style import Chart, Look, Spec, Trace

_MOST_NAMED = 12
_MOST_BEATEN = 5000
_LOG_SPAN = 20
_BEATEN = Look(style.GREY, "circle")
_UNNAMED = Look(style.INK, "diamond")


def front(found: TradeOffs, names: list[str], chosen: set[str]) -> Chart:
    """By the first two criteria. Of the front, those that are `chosen` are named in the legend."""
    titles = [printable(f"{name} (s)" if name in found.seconds else name) for name in found.columns]
    x, y = found.scores[:, 0], found.scores[:, 1]
    listed = [at for at in found.front if names[at] in chosen]
    spread = np.linspace(0, len(listed) - 1, min(len(listed), _MOST_NAMED)).round().astype(int)
    named = [listed[place] for place in spread]
    beaten = np.setdiff1d(np.arange(len(names)), found.front).tolist()
    others = [at for at in found.front if at not in named]

    labels = style.labels([names[at] for at in named], 52)
    series = {label: (style.look(number), [named[number]]) for number, label in enumerate(labels)}
    if others:
        series[f"{len(others):,} {'more ' if named else ''}on the front"] = _UNNAMED, others
    if beaten:
        series[f"{len(beaten):,} beaten"] = _BEATEN, beaten[:: 1 + len(beaten) // _MOST_BEATEN]

    channels = style.series_channels({label: look for label, (look, _) in series.items()}, None)
    tips = [{"field": "name"}, style.titled_tip("x", titles[0]), style.titled_tip("y", titles[1])]
    layers: list[Spec] = []
    for label, (look, members) in reversed(series.items()):
        pairs = zip(members, style.rounded(x[members]), style.rounded(y[members]), strict=True)
        rows = [
            {"name": printable(names[at]), "x": a, "y": b, "series": label} for at, a, b in pairs
        ]
        mark = style.point_mark(70 if look not in (_BEATEN, _UNNAMED) else 22, 0.9)
        layers.append(
            {"data": {"values": rows}, "mark": mark, "encoding": channels | {"tooltip": tips}}
        )
    spec = {
        "width": style.WIDTH - 80,
        "height": style.HEIGHT,
        "encoding": {"x": _axis("x", titles[0], x), "y": _axis("y", titles[1], y)},
        "layer": layers,
        "usermeta": {"points": "name"},
    }
    corner = f"{'right' if found.rises[0] else 'left'} and {'up' if found.rises[1] else 'down'}"
    notes = [f"Further {corner} is better."]
    if len(found.columns) > 2:
        notes.append(f"The front also takes account of {', '.join(titles[2:])}.")
    traces = [
        Trace("points", x[members].tolist(), y[members].tolist(), look, label)
        for label, (look, members) in series.items()
    ]
    return Chart("The best trade-offs", spec, notes, traces)


def _axis(field: str, title: str, values: Array) -> Spec:
    low, high = float(values.min()), float(values.max())
    if low > 0 and high > _LOG_SPAN * low:
        return style.number_axis(field, title, log=True, domain=(low / 1.2, high * 1.2))
    room = (high - low) * 0.04 or 1
    return style.number_axis(field, title, domain=(low - room, high + room))
