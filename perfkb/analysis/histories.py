"""Lasting changes of level in histories of measurements.

`segments` proposes cuts, `step_tests` keeps those that noise cannot explain, and here each gets its
likeliest place.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.segments import LASTING, OUTLIER, Segments, levels_between, segments_of
from perfkb.analysis.step_tests import Fit, best_fits
from perfkb.expressions.student import critical_value

SHORTEST = 5
"""A history needs so many values to tell anything about its noise."""
_MOST_CUTS = 60
"""Of more cuts than this, only the clearest are tested."""
_LAST_VALUE_CHANCE = 1e-4
"""The last value is reported by itself only if noise would go so far this rarely."""
_LARGEST_SURPRISE = 14.0
"""A value that fits only the other level may still be an outlier, about once in a thousand."""
_LEVEL = 0.95
_PLACES = ((1 - _LEVEL) / 2, 0.5, (1 + _LEVEL) / 2)
_ROUNDING = 1e-18


class Step(NamedTuple):
    """The level changes by `change` before the value `at`, give or take the `margin`.

    It may as well have changed up to `leeway` values earlier or later. It is `certain`
    once `LASTING` values on each side bear it out.
    """

    at: int
    change: float
    margin: float
    certain: bool
    leeway: int = 0


class History(NamedTuple):
    """It `ends_oddly` if its last value stands out, though no more than earlier outliers did."""

    steps: list[Step]
    levels: Array
    ends_oddly: bool


def histories_of(series: Sequence[Array]) -> list[History]:
    """Each series has at least `SHORTEST` values."""
    if not series:
        return []
    proposed = segments_of(series)
    cleaned = [
        np.where(_outliers(values, each), each.levels, values)
        for values, each in zip(series, proposed, strict=True)
    ]
    cuts = list(map(_clearest, proposed))
    return list(map(_history, series, proposed, cleaned, cuts, best_fits(cleaned, cuts)))


def _outliers(values: Array, proposed: Segments) -> Array:
    outliers: Array = np.abs(values - proposed.levels) > OUTLIER * proposed.deviation
    return outliers


def _clearest(proposed: Segments) -> list[int]:
    """At most so many that a fit keeps some freedom."""
    cuts = np.array(proposed.cuts, int)
    lengths = np.diff([0, *cuts, len(proposed.levels)])
    evidence = np.square(np.diff(proposed.levels)[cuts - 1]) / (1 / lengths[:-1] + 1 / lengths[1:])
    most = min(_MOST_CUTS, len(proposed.levels) - 3)
    return sorted(cuts[np.argsort(-evidence, kind="stable")[:most]].tolist())


def _history(
    values: Array, proposed: Segments, cleaned: Array, cuts: list[int], fit: Fit
) -> History:
    freedom = max(len(values) - len(cuts) - 2, 1)
    student = critical_value(freedom, 1 - _LEVEL)
    slope = fit.slope * np.arange(len(values))
    steps = [
        Step(cuts[term], change, student * error, certain=False)
        for term, change, error in zip(fit.terms, fit.changes, fit.errors, strict=True)
    ]
    for _ in range(2):  # better places give better levels
        steps = _placed(values - slope, cleaned - slope, steps, fit.memory)
    levels = levels_between(cleaned - slope, [step.at for step in steps]) + slope

    residuals = values - proposed.levels
    last = float(residuals[-1])
    if abs(last) <= proposed.deviation * critical_value(freedom, _LAST_VALUE_CHANCE):
        return History(steps, levels, ends_oddly=False)
    if np.max(residuals[:-1] * np.sign(last)) >= abs(last):
        return History(steps, levels, ends_oddly=True)
    levels[-1] = values[-1]
    steps.append(Step(len(values) - 1, last, student * proposed.deviation, certain=False))
    return History(steps, levels, ends_oddly=False)


def _placed(values: Array, cleaned: Array, steps: list[Step], memory: float) -> list[Step]:
    """Moves each step to the median of the places where it may be, given its two levels."""
    ends = [0, *(step.at for step in steps), len(values)]
    means = [float(cleaned[start:end].mean()) for start, end in pairwise(ends)]
    residuals = cleaned - np.repeat(means, np.diff(ends))
    deviation = math.sqrt(np.mean(np.square(residuals)) + _ROUNDING)
    placed = []
    for number, step in enumerate(steps):
        start, end = ends[number], ends[number + 2]
        before, after = (
            (values[start:end] - level) / deviation for level in means[number : number + 2]
        )
        chances = np.cumsum(_chances_of_places(before, after, memory))
        first, at, last = start + 1 + np.searchsorted(chances, _PLACES)
        ends[number + 1] = int(at)
        is_lasting = min(at, len(values) - at) >= LASTING
        leeway = int(max(at - first, last - at))
        placed.append(step._replace(at=int(at), certain=bool(is_lasting), leeway=leeway))
    return placed


def _chances_of_places(before: Array, after: Array, memory: float) -> Array:
    """That the step comes after the first value, the second, and so on.

    The arguments are the values' distances from the two levels, in deviations.
    """
    is_outlier = np.minimum(np.abs(before), np.abs(after)) > OUTLIER

    def losses(now: Array, earlier: Array) -> Array:
        remembered = np.where(np.abs(earlier[:-1]) > OUTLIER, 0, memory * earlier[:-1])
        surprises = np.square(now[1:] - remembered) / (1 - memory**2)
        return np.where(is_outlier[1:], 0, np.minimum(surprises, _LARGEST_SURPRISE))

    staying, crossing, arrived = losses(before, before), losses(after, before), losses(after, after)
    totals = np.cumsum(staying) - staying + crossing + arrived.sum() - np.cumsum(arrived)
    chances: Array = np.exp((totals.min() - totals) / 2)
    return chances / float(chances.sum())
