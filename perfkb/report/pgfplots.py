"""A chart as a pgfplots picture, which takes the fonts of the paper that it stands in."""

import math
from collections.abc import Sequence

import numpy as np

from perfkb.answers.presentation import COLUMN_WIDTH, Presentation
from perfkb.errors import PerfkbError
from perfkb.report.curves import on_screen
from perfkb.report.latex_text import comment, escaped, in_one_line
from perfkb.report.sizing import ASPECT, legend_columns
from perfkb.report.style import Chart, Spec, Trace

_MARKS = {
    "circle": "mark=*",
    "square": "mark=square*",
    "diamond": "mark=diamond*",
    "cross": "mark=+",
    "triangle-up": "mark=triangle*",
    "triangle-down": "mark=triangle*, every mark/.append style={rotate=180}",
    "triangle-right": "mark=triangle*, every mark/.append style={rotate=270}",
    "triangle-left": "mark=triangle*, every mark/.append style={rotate=90}",
}
_MARKS_ON_A_LINE = 6
_AXIS_ROOM = 48
_BAR_STEP = 11
_CHARACTER = 4.4
"""In points, for type of the size of footnotes."""
_MOST_POINTS = 20_000
"""TeX runs out of memory not far beyond."""
_POINTS_ON_A_LINE = 5


def pgfplots(chart: Chart, caption: str, shown: Presentation) -> str:
    """A `figure` with its caption, or if `bare` only the `tikzpicture`."""
    if not chart.traces:
        hint = "That is for curves, scatter plots and plain bars, without `by`. Write a .pdf file."
        raise PerfkbError("this chart cannot be written as pgfplots", hint=hint)
    if sum(len(trace.x) for trace in chart.traces) > _MOST_POINTS:
        message = f"pgfplots cannot draw more than {_MOST_POINTS:,} points"
        raise PerfkbError(message, hint="Write a .pdf file.")
    explained = " ".join([f"{chart.title}: {in_one_line(caption)}", *chart.notes])
    lines = [r"% Needs \usepackage{pgfplots}"]
    if shown.bare or shown.caption is not None:
        lines += comment(explained)
    picture = _picture(chart, shown)
    if shown.bare:
        return "\n".join([*lines, *picture]) + "%"
    text = escaped(explained if shown.caption is None else shown.caption)
    label = rf"\label{{{shown.label}}}" if shown.label else ""
    figure = [r"\begin{figure}", r"\centering", *picture, rf"\caption{{{text}}}{label}"]
    return "\n".join([*lines, *figure, r"\end{figure}"])


def _picture(chart: Chart, shown: Presentation) -> list[str]:
    colours = dict.fromkeys(trace.look.colour for trace in chart.traces)
    lines = [r"\begin{tikzpicture}"]
    lines += [rf"\definecolor{{{_colour(each)}}}{{HTML}}{{{each[1:]}}}" for each in colours]
    lines += [r"\begin{axis}[", *(f"  {option}," for option in _options(chart, shown)), "]"]
    # The first series, which are the best, lie on top, and still lead the legend.
    labelled = {trace.label: trace for trace in chart.traces if trace.label}
    for label, trace in labelled.items():
        lines.append(rf"\addlegendimage{{{_look(trace)}}}\addlegendentry{{{escaped(label)}}}")
    beneath = [trace for trace in chart.traces if trace.kind in ("band", "guide", "dashed")]
    for trace in [*beneath, *(each for each in reversed(chart.traces) if each not in beneath)]:
        lines += _drawn(trace, chart.spec["encoding"])
    return [*lines, r"\end{axis}", r"\end{tikzpicture}"]


def _colour(code: str) -> str:
    return f"perfkb{code[1:]}"


def _options(chart: Chart, shown: Presentation) -> list[str]:
    width = (shown.width or COLUMN_WIDTH) - _AXIS_ROOM
    axes = chart.spec["encoding"]
    options = ["scale only axis", r"font=\footnotesize", "grid=major", "grid style={black!10}"]
    options += _axis("x", axes["x"], chart.traces)
    if chart.traces[0].kind == "bars":
        names = chart.traces[0].y
        width = max(width + _AXIS_ROOM / 2 - max(map(len, names)) * _CHARACTER, width / 3)
        height = float(len(names) * _BAR_STEP)
        labels = ",".join(f"{{{escaped(name)}}}" for name in names)
        options += [
            "xbar",
            "bar width=6pt, bar shift=0pt",
            "y dir=reverse",
            "max space between ticks=60pt",
            "try min ticks=2",
            "ymajorgrids=false",
        ]
        options += [
            f"ymin=-0.6, ymax={len(names) - 0.4:g}",
            "ytick=data",
            f"yticklabels={{{labels}}}",
        ]
        if "domain" not in axes["x"]["scale"] and min(chart.traces[0].x) >= 0:
            options.append("xmin=0")
    else:
        is_square = any(trace.kind == "points" for trace in chart.traces)
        height = width if is_square else (width + _AXIS_ROOM) * ASPECT
        options += _axis("y", axes["y"], chart.traces)
        columns = legend_columns([trace.label for trace in chart.traces], width + _AXIS_ROOM)
        options += [f"legend columns={columns}", "legend cell align=left"]
        options.append(r"legend style={font=\scriptsize}")
        options.append(r"legend style={at={(1,0)}, yshift=-28pt, anchor=north east, draw=none}")
    return [*options, f"width={width:.0f}pt", f"height={shown.height or height:.0f}pt"]


def _axis(name: str, axis: Spec, traces: Sequence[Trace]) -> list[str]:
    options = [f"{name}label={{{escaped(axis['title'])}}}", f"{name}label near ticks"]
    options.append(f"scaled {name} ticks=false")
    scale = axis["scale"]
    if "domain" not in scale:
        return options
    low, high = scale["domain"]
    options.append(f"{name}min={low:.8g}, {name}max={high:.8g}")
    if scale.get("nice"):
        options.append(f"enlarge {name} limits={{upper, value=0.03}}")
    margins = [trace for trace in traces if trace.kind == "band"]
    if margins:
        # No tick stands in the margin for unsolved runs, where it would read as their value.
        inner, outer = margins[0].x
        low, high = (low, inner) if outer > inner else (inner, high)
    if scale["type"] == "log":
        ticks = _log_ticks(low, high)
        options += [f"{name}mode=log", f"{name}tick={{{','.join(f'{each:g}' for each in ticks)}}}"]
        options.append(f"{name}ticklabels={{{','.join(map(_tick_label, ticks))}}}")
    elif margins:
        options.append(f"{name}tickmin={low:.8g}, {name}tickmax={high:.8g}")
    return options


def _log_ticks(low: float, high: float) -> list[float]:
    """Powers of ten, or of those and their doubles and halves, or else the two ends."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for digits in ((1,), (1, 2, 5)):
        ticks = [float(f"{digit}e{power}") for power in powers for digit in digits]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) >= 3:
            return ticks[:: 1 + len(ticks) // 8]
    return [low, high]


def _tick_label(tick: float) -> str:
    mantissa, _, power = f"{tick:.4g}".partition("e")
    if not power:
        return mantissa
    factor = "" if mantissa == "1" else mantissa + r"{\cdot}"
    return f"${factor}10^{{{int(power)}}}$"


def _look(trace: Trace) -> str:
    colour = _colour(trace.look.colour)
    mark = _MARKS.get(trace.look.shape)
    if trace.kind == "points":
        return f"{colour}, only marks, {mark}, mark size=1.3pt, opacity=0.8"
    if mark is None:
        return f"{colour}, very thin, no marks"
    return f"{colour}, semithick, {mark}, mark size=1.3pt"


def _drawn(trace: Trace, axes: Spec) -> list[str]:
    if not trace.x:
        return []
    if trace.kind == "band":
        return _band(trace)
    y = range(len(trace.y)) if trace.kind == "bars" else trace.y
    options = {
        "guide": "black!60",
        "dashed": "black!40, dashed",
        "bars": f"fill={_colour(trace.look.colour)}, draw=none",
    }.get(trace.kind) or _look(trace)
    if trace.kind in ("line", "steps"):
        options += f", mark indices={{{','.join(map(str, _marked(trace, axes)))}}}"
    if trace.kind == "steps":
        options += ", const plot"
    points = [f"({across:.6g},{up:.6g})" for across, up in zip(trace.x, y, strict=True)]
    starts = range(0, len(points), _POINTS_ON_A_LINE)
    lines = ["  " + " ".join(points[start : start + _POINTS_ON_A_LINE]) for start in starts]
    return [rf"\addplot[{options}, forget plot] coordinates {{", *lines, "};"]


def _marked(trace: Trace, axes: Spec) -> list[int]:
    """Some points, counted from 1, that are evenly spaced along the visible part of a line."""
    x = on_screen(np.array(trace.x), axes["x"]).clip(0, 1)
    y = on_screen(np.array(trace.y), axes["y"]).clip(0, 1)
    way = np.concatenate([[0], np.cumsum(np.hypot(np.diff(x), np.diff(y)))])
    places = np.linspace(0, way[-1], _MARKS_ON_A_LINE + 1)[1:]
    return sorted({int(at) + 1 for at in np.searchsorted(way, places)})


def _band(trace: Trace) -> list[str]:
    """Its word runs along it."""
    first, second = (f"(axis cs:{x:.8g},{y:.8g})" for x, y in zip(trace.x, trace.y, strict=True))
    is_upright = abs(trace.x[1] - trace.x[0]) < abs(trace.y[1] - trace.y[0])
    word = rf"node[midway, rotate={90 if is_upright else 0}, black!50, font=\tiny] {{unsolved}}"
    return [rf"\fill[black!7] {first} rectangle {second} {word};"]
