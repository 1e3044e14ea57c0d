"""The one description of a chart, from which both Vega-Lite and pgfplots are written.

Every coordinate is a number. On an axis with `names`, the first name stands at 0, the next at 1.
A single number holds for all points of a layer. An infinite one lies at the edge of the panel, and
a point with NaN is left out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from perfkb.report.style import BLUE, Look

Texts = str | Sequence[str]
"""One text for a whole layer, or one for each of its points."""


@dataclass(frozen=True)
class Axis:
    """Ends and ticks that are not given follow from the layers.

    `names` run from left to right, or from top to bottom. If they are `sparse`, only as many are
    written as have room. With `percent`, 0.5 is written as 50%.
    """

    title: str = ""
    _: KW_ONLY
    log: bool = False
    low: float | None = None
    high: float | None = None
    ticks: Sequence[float] = ()
    names: Sequence[str] = ()
    sparse: bool = False
    percent: bool = False


@dataclass(frozen=True)
class Layer:
    """Marks of one kind and one series. `x2` and `y2` are their other ends, if they have any.

    `name` is the algorithm that a mark stands for, by which a page highlights it. `tips` are the
    lines that show under the pointer, by their titles.
    """

    x: ArrayLike
    y: ArrayLike
    look: Look = BLUE
    _: KW_ONLY
    x2: ArrayLike | None = None
    y2: ArrayLike | None = None
    opacity: float = 1
    name: Texts = ""
    tips: Mapping[str, Texts] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Points(Layer):
    """`size` is the area of each, in square pixels."""

    size: float = 40


@dataclass(frozen=True, kw_only=True)
class Line(Layer):
    """With `steps`, each value holds until the next. A long line is thinned to `max_points`.

    `markers` puts the series' shape on every point of a short line, and on a few of a long one.
    """

    width: float = 1.6
    dashed: bool = False
    steps: bool = False
    markers: bool = False
    max_points: int = 400


@dataclass(frozen=True, kw_only=True)
class Band(Line):
    """The area between the lines `y` and `y2`."""

    opacity: float = 0.2


@dataclass(frozen=True, kw_only=True)
class Segments(Layer):
    """Horizontal strokes to `x2`, or vertical ones to `y2`. A wide one is a bar."""

    width: float = 1.6
    dashed: bool = False


@dataclass(frozen=True, kw_only=True)
class Boxes(Layer):
    """Filled rectangles."""


@dataclass(frozen=True, kw_only=True)
class Labels(Layer):
    """Texts, moved right by `dx` and down by `dy` pixels. A narrow picture has the `brief` ones."""

    text: Texts
    brief: Texts = ""
    align: Literal["left", "center", "right"] = "center"
    dx: float = 0
    dy: float = 0
    upright: bool = False
    bold: bool = False


class Offer(NamedTuple):
    """What lets the reader of a page highlight any of a `total` of curves.

    `labels` has the legend's entry by algorithm, and `spare` the curves that are not drawn.
    """

    total: int
    labels: Mapping[str, str]
    spare: Sequence[Line]


@dataclass(frozen=True)
class Panel:
    """Earlier layers lie on top, and come first in the legend, whose title is `legend`.

    The size is in pixels, without the axes. Rows with names take the height that they need.
    """

    x: Axis
    y: Axis
    layers: Sequence[Layer]
    _: KW_ONLY
    title: str = ""
    legend: str = ""
    width: float = 520
    height: float = 360
    offer: Offer | None = None

    @property
    def series(self) -> list[Look]:
        return list(dict.fromkeys(layer.look for layer in self.layers if layer.look.label))

    @property
    def is_square(self) -> bool:
        return self.width == self.height


class Plot(NamedTuple):
    """`notes` say how to read it and what it leaves out. Its panels stand in `columns`."""

    title: str
    panels: Sequence[Panel]
    notes: Sequence[str] = ()
    columns: int = 1
