"""Writes a plot as a pgfplots picture, which takes the fonts of the paper that it stands in."""

import math
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers import latex_text
from perfkb.answers.latex_text import escaped, in_one_line, number
from perfkb.answers.presentation import COLUMN_WIDTH, Presentation
from perfkb.errors import PerfkbError
from perfkb.report import layout
from perfkb.report.axes import Scale
from perfkb.report.layout import PRINT_SCALE, Layout, Placed
from perfkb.report.plot import Band, Labels, Layer, Line, Panel, Plot, Points, Segments
from perfkb.report.style import Look

_MARKS = {
    "circle": "mark=*",
    "square": "mark=square*",
    "diamond": "mark=diamond*",
    "cross": "mark=+",
    "dash": "mark=-",
    "triangle-up": "mark=triangle*",
    "triangle-down": "mark=triangle*, every mark/.append style={rotate=180}",
    "triangle-right": "mark=triangle*, every mark/.append style={rotate=270}",
    "triangle-left": "mark=triangle*, every mark/.append style={rotate=90}",
}
_ANCHORS = {"left": "west", "center": "center", "right": "east"}
_CHARACTER = 4.6
_LINE_HEIGHT = 9.5
_TITLE_ROOM = 22
"""In points, for type of the size of footnotes."""
_NAMES_SHARE = 0.45
"""Of a panel's width. Longer names of rows are wrapped."""
_MAX_POINTS = 20_000
"""TeX runs out of memory not far beyond."""
_MAX_OVERSHOOT = 10
"""In lengths of the axis. TeX cannot calculate with a point that lies much further out."""
_TEX_DIGITS = 7
_LINE_LENGTH = 100


def pgfplots(plot: Plot, caption: str, shown: Presentation) -> str:
    """Return a `figure` with its caption, or if `bare` only the `tikzpicture`."""
    explained = " ".join([f"{plot.title}: {in_one_line(caption)}", *plot.notes])
    lines = latex_text.preamble(["pgfplots"], explained, shown)
    picture = _picture(plot, shown)
    if shown.bare:
        return "\n".join([*lines, *picture]) + "%"
    figure = [r"\begin{figure}", r"\centering", *picture, latex_text.caption(explained, shown)]
    return "\n".join([*lines, *figure, r"\end{figure}"])


def _picture(plot: Plot, shown: Presentation) -> list[str]:
    width = shown.width or COLUMN_WIDTH
    columns = layout.columns_in_print(plot, width)
    layouts = [layout.layout_of(panel, width / columns) for panel in plot.panels]
    marks = [mark for found in layouts for mark in found.marks]
    if sum(len(mark.at["x"]) for mark in marks) > _MAX_POINTS:
        message = f"pgfplots cannot draw more than {_MAX_POINTS:,} points"
        raise PerfkbError(message, hint="Write a .pdf file.")
    lines = [r"\begin{tikzpicture}"]
    for look in {mark.layer.look.colour: mark.layer.look for mark in marks}.values():
        lines.append(rf"\definecolor{{{_colour(look)}}}{{HTML}}{{{look.colour[1:]}}}")
    for place, (panel, found) in enumerate(zip(plot.panels, layouts, strict=True)):
        options = [f"name=panel{place}", *_options(panel, found, width / columns, shown.height)]
        if place % columns:
            options.append(f"at={{(panel{place - 1}.right of north east)}}")
            options.append("anchor=left of north west")
        elif place:
            lines.append(r"\coordinate (row) at (panel0.west |- current bounding box.south);")
            options.append("at={(row)}, yshift=-6pt, anchor=above north west")
        lines += [r"\begin{axis}[", *(f"  {option}," for option in options), "]"]
        lines += [_legend_entry(look, found) for look in panel.series]
        lines += [line for mark in found.marks for line in _drawn(mark, found)]
        lines.append(r"\end{axis}")
    return [*lines, r"\end{tikzpicture}"]


def _options(panel: Panel, found: Layout, room: float, height: float | None) -> list[str]:
    """Return the options of an `axis` that is as wide as the `room`, with all its labels."""
    options = ["scale only axis", r"font=\footnotesize", "clip mode=individual"]
    options += ["axis y line*=left", "grid style={black!10}", "tick align=outside"]
    options.append("major tick length=2pt")
    left = max(map(len, found.y.ticks.values()), default=0) * _CHARACTER
    lines_of_a_name = 1
    if panel.y.names:
        options += ["y dir=reverse", "ytick style={draw=none}", "y axis line style={draw=none}"]
        if left > room * _NAMES_SHARE:
            left = room * _NAMES_SHARE
            length = int(left / _CHARACTER)
            lines_of_a_name = max(len(textwrap.wrap(name, length)) for name in panel.y.names)
    width = room - left - _TITLE_ROOM - _overhang(found)
    _, usual = layout.size_of(panel, width)
    usual = max(usual, len(panel.y.names) * lines_of_a_name * _LINE_HEIGHT)
    height = height or usual
    options.append(f"width={width:.0f}pt, height={height:.0f}pt")

    x = found.x
    y = found.y if panel.y.names else found.y.thinned(int(height / _LINE_HEIGHT / 1.2))
    fitting = x.room_for(width / _CHARACTER)
    is_grid = bool(panel.x.names and panel.y.names)
    options.append(f"axis x line*={'top' if is_grid else 'bottom'}")
    if panel.x.sparse or not panel.x.names:
        x = x.thinned(fitting)
    elif fitting < len(x.ticks):
        options.append(f"xticklabel style={{rotate=90, anchor={'west' if is_grid else 'east'}}}")
    options += [*_axis("x", x, room), *_axis("y", y, left)]
    options.append("yticklabel style={align=right}")
    if panel.title:
        raised = max([0, *(-mark.dy for mark in panel.layers if isinstance(mark, Labels))])
        options.append(f"title={{{_wrapped(panel.title, width)}}}")
        options.append(f"title style={{align=center, yshift={raised * PRINT_SCALE - 4:.0f}pt}}")
    if panel.series:
        options.append(f"legend columns={layout.legend_columns(panel, room)}")
        options.append(r"legend cell align=left, legend style={font=\scriptsize, draw=none}")
        options.append("legend style={/tikz/every even column/.append style={column sep=4pt}}")
        options.append("legend style={at={(xticklabel cs:1)}, yshift=-12pt, anchor=north east}")
    return options


def _overhang(found: Layout) -> float:
    """Return how far texts may reach beyond the right edge, in points."""
    lengths = [max(map(len, found.x.ticks.values()), default=0) / 2]
    for layer, at in found.marks:
        if isinstance(layer, Labels) and layer.align == "left" and found.y.axis.names:
            lengths += [len(text) + 1 for text in _texts(layer, len(at["x"]))]
    return max(lengths) * _CHARACTER


def _axis(name: str, scale: Scale, room: float) -> list[str]:
    """Names that are wider than the `room` are wrapped."""
    axis = scale.axis
    low, high = _numbers(np.array([scale.low, scale.high]), scale)
    labels = [_wrapped(text, room) if axis.names else _tick(text) for text in scale.ticks.values()]
    options = [
        f"{name}min={low}, {name}max={high}, scaled {name} ticks=false",
        f"{name}tick={{{','.join(_numbers(np.array(list(scale.ticks)), scale))}}}",
        f"{name}ticklabels={{{','.join(f'{{{label}}}' for label in labels)}}}",
    ]
    if axis.title:
        options.append(f"{name}label={{{escaped(axis.title)}}}, {name}label near ticks")
    if not axis.names:
        options.append(f"{name}majorgrids")
    if axis.log and not _is_thin(scale):
        options.append(f"{name}mode=log")
    return options


def _wrapped(text: str, room: float) -> str:
    return r"\\".join(map(escaped, textwrap.wrap(text, max(round(room / _CHARACTER), 1))))


def _tick(label: str) -> str:
    mantissa, _, power = label.partition("e")
    if not power.lstrip("-").isdigit():
        return number(label)
    factor = "" if mantissa == "1" else mantissa + r"{\cdot}"
    return f"${factor}10^{{{power}}}$"


def _is_thin(scale: Scale) -> bool:
    """Whether the ends differ only in digits that TeX does not keep."""
    return scale.digits > _TEX_DIGITS


def _numbers(values: Array, scale: Scale) -> list[str]:
    """On a thin axis, they count from its start. The ticks have the true numbers as labels."""
    if scale.axis.log:
        reach = min(scale.high / scale.low, 1e10) ** _MAX_OVERSHOOT
        values = values.clip(scale.low / reach, scale.high * reach)
    else:
        reach = _MAX_OVERSHOOT * (scale.high - scale.low)
        values = values.clip(scale.low - reach, scale.high + reach)
    if _is_thin(scale):
        values = values - scale.low
    return [f"{value:.{_TEX_DIGITS}g}" for value in values.tolist()]


def _colour(look: Look) -> str:
    return f"perfkb{look.colour[1:]}"


def _pen(layer: Layer) -> str:
    pen = [_colour(layer.look)]
    if layer.opacity < 1:
        pen.append(f"opacity={layer.opacity:g}")
    if isinstance(layer, Points):
        radius = math.sqrt(layer.size / math.pi) * PRINT_SCALE / 1.6
        pen.append(f"only marks, {_MARKS[layer.look.shape]}, mark size={radius:.2g}pt")
    if isinstance(layer, Line | Segments):
        pen.append(f"line width={layer.width * PRINT_SCALE * 0.8:.2g}pt")
        if layer.dashed:
            pen.append("dashed")
    return ", ".join(pen)


def _legend_entry(look: Look, found: Layout) -> str:
    kinds = {type(mark.layer) for mark in found.marks if mark.layer.look == look}
    pen = [_colour(look), "semithick" if Line in kinds else "only marks"]
    if Points in kinds or Line not in kinds:
        pen.append(f"{_MARKS[look.shape]}, mark size=1.5pt")
    return rf"\addlegendimage{{{', '.join(pen)}}}\addlegendentry{{{escaped(look.label)}}}"


def _drawn(mark: Placed, found: Layout) -> Iterator[str]:
    layer, at = mark
    if isinstance(layer, Line):
        at = _corners(layer, at)
    shown = np.flatnonzero(np.isfinite(list(at.values())).all(axis=0))
    starts = _pairs(at["x"][shown], at["y"][shown], found)
    if not starts:
        return
    if isinstance(layer, Line | Points):
        pen = _pen(layer) + (", fill, draw=none" if isinstance(layer, Band) else "")
        yield rf"\addplot[{pen}, forget plot] coordinates {{"
        yield from textwrap.wrap(
            " ".join(f"({pair})" for pair in starts), _LINE_LENGTH, break_on_hyphens=False
        )
        yield "};"
    elif isinstance(layer, Labels):
        texts = _texts(layer, len(at["x"]))
        for place, start in zip(shown.tolist(), starts, strict=True):
            yield rf"\node[{_node(layer)}] at (axis cs:{start}) {{{escaped(texts[place])}}};"
    else:
        command, path = ("draw", "--") if isinstance(layer, Segments) else ("fill", "rectangle")
        for start, end in zip(starts, _pairs(at["x2"][shown], at["y2"][shown], found), strict=True):
            yield rf"\{command}[{_pen(layer)}] (axis cs:{start}) {path} (axis cs:{end});"


def _corners(line: Line, at: dict[str, Array]) -> dict[str, Array]:
    """Return the outline of a band, and both ends of every step."""
    if line.steps:
        at = {key: np.repeat(values, 2) for key, values in at.items()}
        at = {key: values[1:] if key == "x" else values[:-1] for key, values in at.items()}
    if isinstance(line, Band):
        return {"x": np.append(at["x"], at["x"][::-1]), "y": np.append(at["y"], at["y2"][::-1])}
    return at


def _pairs(x: Array, y: Array, found: Layout) -> list[str]:
    pairs = zip(_numbers(x, found.x), _numbers(y, found.y), strict=True)
    return [",".join(pair) for pair in pairs]


def _texts(labels: Labels, count: int) -> Sequence[str]:
    return [labels.text] * count if isinstance(labels.text, str) else labels.text


def _node(labels: Labels) -> str:
    font = r"\scriptsize\bfseries" if labels.bold else r"\scriptsize"
    return (
        f"{_colour(labels.look)}, font={font}, inner sep=0pt, anchor={_ANCHORS[labels.align]}, "
        f"rotate={90 * labels.upright}, xshift={labels.dx * PRINT_SCALE:.3g}pt, "
        f"yshift={-labels.dy * PRINT_SCALE:.3g}pt"
    )
