"""The ends of an axis, its ticks and their labels, which are the same in every format."""

import math
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.errors import PerfkbError
from perfkb.report.plot import Axis
from perfkb.report.style import evenly_spaced

_PADDING = 0.04
"""The room beyond the outermost values, as a share of the axis."""
_MAX_TICKS = 8
_SPARSE_NAMES = 7
_ROUND_DIGITS = (1, 2, 5)
_MIN_LOG_TICKS = 3
_CROWDED = 50
"""A linear axis is of no use if it is this many times as long as the median."""
_LABEL_GAP = 2
"""In characters."""


class Scale(NamedTuple):
    """An axis whose ends and ticks are settled."""

    axis: Axis
    low: float
    high: float
    ticks: dict[float, str]

    def shares(self, values: Array) -> Array:
        """Return how far along the axis the values lie, from 0 to 1 for those on it."""
        place = np.log if self.axis.log else np.asarray
        low, high = place([self.low, self.high])
        return np.asarray((place(values) - low) / (high - low))

    @property
    def digits(self) -> int:
        """The significant digits that place a mark more finely than any picture shows."""
        magnitude = max(abs(self.low), abs(self.high)) / (self.high - self.low)
        return 6 + max(int(math.log10(magnitude)), 0)

    def room_for(self, characters: float) -> int:
        """Return how many labels fit side by side on an axis of that length."""
        return int(characters // (max(map(len, self.ticks.values()), default=0) + _LABEL_GAP))

    def thinned(self, most: int) -> "Scale":
        """Return the scale with at most so many labels, or else two."""
        stride = math.ceil(len(self.ticks) / max(most, 2)) or 1
        return self._replace(ticks=dict(list(self.ticks.items())[::stride]))


def scale_of(axis: Axis, values: Array) -> Scale:
    """Settle an axis for the values on it. If all are whole numbers, so are the ticks."""
    if axis.names:
        count = len(axis.names)
        places = evenly_spaced(range(count), _SPARSE_NAMES if axis.sparse else count)
        return Scale(axis, -0.5, count - 0.5, {place: axis.names[place] for place in places})
    values = values[np.isfinite(values) & ((values > 0) | (not axis.log))]
    low, high = _ends(axis, values)
    ticks = list(axis.ticks) or round_ticks(low, high, axis.log)
    whole = [tick for tick in ticks if tick == round(tick)]
    if len(whole) > 1 and not axis.percent and (values == values.round()).all():
        ticks = whole
    return Scale(axis, low, high, {tick: _label(tick, axis.percent) for tick in ticks})


def _ends(axis: Axis, values: Array) -> tuple[float, float]:
    given = [end for end in (axis.low, axis.high) if end is not None]
    spanned = [*given, *([values.min(), values.max()] if len(values) else [])] or [1]
    low, high = float(min(spanned)), float(max(spanned))
    if axis.log:
        factor = (high / low) ** _PADDING if low < high else 2
        low, high = low / factor, high * factor
    else:
        room = (high - low) * _PADDING or abs(low) / 100 or 1
        low, high = low - room, high + room
    return low if axis.low is None else axis.low, high if axis.high is None else axis.high


def round_ticks(low: float, high: float, log: bool) -> list[float]:
    """Return a few round numbers between the ends."""
    if log:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        for digits in ((1,), _ROUND_DIGITS):
            ticks = [float(f"{digit}e{power}") for power in powers for digit in digits]
            ticks = [tick for tick in ticks if low <= tick <= high]
            if len(ticks) >= _MIN_LOG_TICKS:
                return ticks[:: math.ceil(len(ticks) / _MAX_TICKS)]
    finest = (high - low) / _MAX_TICKS
    power = math.floor(math.log10(finest))
    digit = next(digit for digit in (*_ROUND_DIGITS, 10) if digit * 10.0**power >= finest)
    step = digit * 10.0**power
    multiples = range(math.floor(low / step), math.ceil(high / step) + 1)
    ticks = [float(f"{multiple * digit}e{power}") for multiple in multiples]
    return [tick for tick in ticks if low <= tick <= high]


def _label(tick: float, percent: bool) -> str:
    """Powers of ten that would be long are written as 1e-6."""
    number = float(f"{tick * 100:.14g}") if percent else tick
    text = f"{number:,.15g}"
    short = np.format_float_scientific(number, trim="-", exp_digits=1).replace("+", "")
    if "e" in text or (abs(number) >= 1e9 and len(short) < len(text)):
        text = short
    return f"{text}%" if percent else text


def spans(values: Array, factor: float = 10) -> bool:
    """Return whether the values are positive and differ by that factor, as suits a log axis."""
    return len(values) > 0 and bool(0 < factor * values.min() < values.max())


def crowd_zero(values: Array, high: float) -> bool:
    """Return whether most values would be lost near the zero of a linear axis up to `high`."""
    return bool(np.median(values) < high / _CROWDED)


def check_range(low: float, log: bool) -> None:
    if log and low <= 0:
        hint = "Start the range above 0, or add the setting log = false."
        raise PerfkbError("this axis is logarithmic, so its range must lie above 0", hint=hint)
