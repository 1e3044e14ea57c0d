"""Lasting changes of level in histories of measurements.

`segments` proposes cuts, `step_tests` keeps those that noise cannot explain, and here each gets its
likeliest place.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.segments import LASTING, OUTLIER, Segments, levels_between, segments_of
from perfkb.analysis.step_tests import Fit, best_fits
from perfkb.expressions.student import critical_value

SHORTEST = 5
"""A history needs so many values to tell anything about its noise."""
LEVEL = 0.95
"""Of intervals, and the probability from which a step is certain."""
_MAX_CUTS = 60
"""Of more cuts than this, only the clearest are tested."""
_LAST_VALUE_CHANCE = 1e-4
"""The last value is reported by itself only if noise would go so far this rarely."""
_DISTURBANCE_GOES_ON = 0.5
"""The chance that whatever disturbed one job disturbs the next too."""
_OUTLIER_LOSS = 6.0
"""One value in twenty may be an outlier, and those have Cauchy's tails."""
_RAMP_UNEVENNESS = 4
"""Moves in quick succession are one ramp, unless one is so many times the other."""
_REACH = 30
"""A step is placed among so many values on each side, since levels further off may have drifted."""
_PLACES = ((1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2)
_ROUNDING = 1e-18


class Step(NamedTuple):
    """The level changes by `change`, give or take the `margin`, between two values.

    They are neighbours unless it is a ramp. The first value that changed lies between `earliest`
    and `latest`, at 95%.
    """

    before: int
    after: int
    change: float
    margin: float
    probability: float
    earliest: int
    latest: int


class History(NamedTuple):
    """It `ends_oddly` if its last value stands out, though no more than earlier outliers did."""

    steps: list[Step]
    levels: Array
    ends_oddly: bool


class _Proposal(NamedTuple):
    """A series as it is `tested`: at the positions that lie on no ramp from one level to the next.

    Its `scores` there are without outliers, and in units of the noise at each place.
    """

    values: Array
    cleaned: Array
    segments: Segments
    tested: Array
    scores: Array
    cuts: list[int]


def histories_of(series: Sequence[Array]) -> list[History]:
    """Each series has at least `SHORTEST` values."""
    if not series:
        return []
    proposals = list(map(_proposal, series, segments_of(series)))
    fits = best_fits([own.scores for own in proposals], [own.cuts for own in proposals])
    return list(map(_history, proposals, fits))


def chance_of_lasting(count: int) -> float:
    """Return the probability that so many values in a row are no passing disturbance."""
    return 1 - _DISTURBANCE_GOES_ON**count


def _proposal(values: Array, segments: Segments) -> _Proposal:
    proposed, levels, deviations = segments
    cleaned = np.where(np.abs(values - levels) > OUTLIER * deviations, levels, values)
    moves = np.diff(levels, prepend=levels[0])
    is_tested = np.ones(len(values), bool)
    for start, end in pairwise(proposed):
        is_even = 1 / _RAMP_UNEVENNESS < moves[end] / (moves[start] or math.inf) < _RAMP_UNEVENNESS
        is_tested[start:end] = end - start >= LASTING or not is_even
    heights = np.cumsum(moves / deviations)
    scores = heights + (cleaned - levels) / deviations
    tested = np.flatnonzero(is_tested)
    cuts = np.unique(np.searchsorted(tested, proposed))
    clearest = _clearest(cuts, heights[tested])
    return _Proposal(values, cleaned, segments, tested, scores[tested], clearest)


def _clearest(cuts: Array, levels: Array) -> list[int]:
    """Return at most so many cuts that a fit keeps some freedom."""
    lengths = np.diff([0, *cuts, len(levels)])
    evidence = np.square(np.diff(levels)[cuts - 1]) / (1 / lengths[:-1] + 1 / lengths[1:])
    most = min(_MAX_CUTS, len(levels) - 3)
    return sorted(cuts[np.argsort(-evidence, kind="stable")[:most]].tolist())


def _history(proposal: _Proposal, fit: Fit) -> History:
    values, cleaned, (_, proposed, deviations), *_ = proposal
    freedom = max(len(values) - len(proposal.cuts) - 2, 1)
    student = critical_value(freedom, 1 - LEVEL)
    steps = list(_steps(proposal, fit, student))
    slope = np.cumsum(fit.slope * deviations)
    levels = levels_between(cleaned - slope, [step.after for step in steps]) + slope
    for step in steps:
        levels[step.before + 1 : step.after] = proposed[step.before + 1 : step.after]

    residuals = values - proposed
    last, deviation = float(residuals[-1]), float(deviations[-1])
    if abs(last) <= deviation * critical_value(freedom, _LAST_VALUE_CHANCE):
        return History(steps, levels, ends_oddly=False)
    if np.max(residuals[:-1] * np.sign(last)) >= abs(last):
        return History(steps, levels, ends_oddly=True)
    levels[-1] = values[-1]
    at = len(values) - 1
    steps.append(Step(at - 1, at, last, student * deviation, chance_of_lasting(1), at, at))
    return History(steps, levels, ends_oddly=False)


def _steps(proposal: _Proposal, fit: Fit, student: float) -> Iterator[Step]:
    """Place the cuts that hold, and give them the units and positions of the series."""
    tested = proposal.tested.tolist()
    ends = [0, *(proposal.cuts[term] for term in fit.terms), len(tested)]
    for number, change in enumerate(fit.changes.tolist()):
        previous, cut, following = ends[number : number + 3]
        start = max(previous, cut - _REACH)
        near = tested[start : min(following, cut + _REACH)]
        places = _place(proposal.values[near], proposal.cleaned[near], cut - start, fit.memory)
        first, at, last = (start + places).tolist()
        ends[number + 1] = at
        deviation = float(proposal.segments.deviations[tested[cut]])
        lasts = chance_of_lasting(min(at, len(tested) - at))
        yield Step(
            before=tested[at - 1],
            after=tested[at],
            change=change * deviation,
            margin=student * float(fit.errors[number]) * deviation,
            probability=float(fit.probabilities[number]) * lasts,
            earliest=tested[first - 1] + 1,
            latest=tested[last],
        )


def _place(values: Array, cleaned: Array, cut: int, memory: float) -> Array:
    """Return the earliest, the median and the latest place of a step that was proposed at `cut`."""
    for _ in range(2):  # a better place gives better levels
        means = cleaned[:cut].mean(), cleaned[cut:].mean()
        residuals = cleaned - np.repeat(means, [cut, len(cleaned) - cut])
        deviation = math.sqrt(np.mean(np.square(residuals)) + _ROUNDING)
        before, after = ((values - level) / deviation for level in means)
        chances = _chances_of_places(before, after, memory)
        places: Array = 1 + np.searchsorted(np.cumsum(chances), _PLACES)
        cut = places[1]
    return places


def _chances_of_places(before: Array, after: Array, memory: float) -> Array:
    """Return the chances that the step comes after the first value, the second, and so on.

    The arguments are the values' distances from the two levels, in deviations.
    """

    def losses(now: Array, earlier: Array) -> Array:
        remembered = np.where(np.abs(earlier[:-1]) > OUTLIER, 0, memory * earlier[:-1])
        surprises = np.square(now[1:] - remembered) / (1 - memory**2)
        return np.asarray(np.minimum(surprises, _OUTLIER_LOSS + 2 * np.log1p(surprises)))

    staying, crossing, arrived = losses(before, before), losses(after, before), losses(after, after)
    totals = np.cumsum(staying) - staying + crossing + arrived.sum() - np.cumsum(arrived)
    chances: Array = np.exp((totals.min() - totals) / 2)
    return chances / float(chances.sum())
