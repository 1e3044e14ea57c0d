"""Curves for runs whose law bends: they follow the runs, and go on by a law of the largest sizes.

Five short laws are fitted through the largest sizes, and the one in the middle is taken. On real
runs it is better than any one of them: power laws miss saturation, and the others invent it.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.influence.arrays import Column
from perfkb.influence.growth.closed_forms import MIN_SIZES
from perfkb.influence.growth.laws import Law, Shape
from perfkb.influence.growth.levels import Levels, bin_means, bins_of
from perfkb.influence.model.terms import ONE, Term, inert, number

MAX_POINTS = 16
"""More sizes are merged: the slope between close sizes is mostly noise."""
_DECIMALS = 3
_STEPS_AHEAD = 1.5
"""The five laws are compared so many steps beyond the largest size."""
_MAX_SLOPE = 15
"""A steeper power would overflow, and the difference of two is within the limit of a model."""


class Line(NamedTuple):
    """Ascending sizes of one parameter, at most `MAX_POINTS`, and the logs of the runs there."""

    sizes: Column
    logs: Column

    @property
    def slopes(self) -> Column:
        """The exponent of the power law between each two neighbours.

        What a limited one falls short of, the one before it makes up.
        """
        slopes: list[float] = []
        reached = self.logs[-1]
        for log, width in zip(self.logs[-2::-1], np.diff(np.log(self.sizes))[::-1], strict=True):
            slopes.insert(0, _limited((reached - log) / width))
            reached -= slopes[0] * width
        return np.array(slopes)

    def bends(self) -> list[tuple[float, float]]:
        """Return sizes and exponents. The line is the product of `min(n/size, 1)^exponent`."""
        exponents = -np.diff(self.slopes, append=0).round(_DECIMALS)
        return list(zip(self.sizes[1:].tolist(), exponents.tolist(), strict=True))


class Curve(NamedTuple):
    """A law. With a line for each parameter, it follows those up to their largest sizes."""

    law: Law
    lines: tuple[Line, ...] = ()

    def log_at(self, sizes: Column) -> Column:
        logs = self.law.log_at(np.maximum(sizes, [line.sizes[-1] for line in self.lines] or 0))
        for line, own in zip(self.lines, sizes.T, strict=False):
            for size, exponent in line.bends():
                logs += exponent * np.log(np.minimum(own / size, 1))
        return logs

    def terms(self, names: Sequence[str]) -> list[tuple[Term, float]]:
        """Return the terms of a model that predicts the same."""
        sizes, bends = [sympy.Symbol(name) for name in names], []
        for place, line in enumerate(self.lines):
            for size, exponent in line.bends():
                share = inert(sympy.Mul, number(1 / size), sizes[place])
                bends += Shape(power=exponent).factors(inert(sympy.Min, share, ONE))
            sizes[place] = inert(sympy.Max, sizes[place], number(line.sizes[-1]))
        return [(inert(sympy.Mul, term, *bends), c) for term, c in self.law.terms(sizes)]


def bent_curves(closed: Law, levels: Levels, at: Column, is_rate: bool) -> list[Curve]:
    """Return curves through the runs that go on by a local law, and by the `closed` form.

    They follow the measured lines that are nearest to `at`. There are none if some parameter never
    varies by itself. A rate saturates where a time does, so its law is the reciprocal of a time's.
    """
    levels = levels.uncensored()
    offsets = np.abs(np.log(levels.sizes / at))
    lines = []
    for place in range(len(at)):
        line = _nearest_line(levels, offsets, place)
        if line is None:
            return []
        lines.append(line)
    of_times = [Line(sizes, -logs if is_rate else logs) for sizes, logs in lines]
    local = reduce(Law.times, map(_local_law, of_times))._replace(is_reciprocal=is_rate)

    nearest = offsets.sum(axis=1).argmin()
    size, log = levels.sizes[nearest], levels.logs[nearest]
    if len(lines) == 1:
        size, log = lines[0].sizes[-1:], lines[0].logs[-1]
    curves = [Curve(law, tuple(lines)) for law in (local, closed)]
    return [
        curve._replace(law=curve.law.shifted(log - curve.log_at(size[None])[0])) for curve in curves
    ]


def _nearest_line(levels: Levels, offsets: Column, place: int) -> Line | None:
    """Find levels that differ only in the parameter at this place."""
    others = np.delete(levels.sizes, place, axis=1)
    alike = (others[:, None] == others).all(axis=2)
    long_enough = np.flatnonzero(alike.sum(axis=1) >= MIN_SIZES)
    if not len(long_enough):
        return None
    distances = np.delete(offsets, place, axis=1).sum(axis=1)
    line = levels.take(alike[long_enough[distances[long_enough].argmin()]])
    sizes = line.sizes[:, place]
    if len(sizes) <= MAX_POINTS:
        return Line(sizes, line.logs)
    bins = bins_of(sizes, MAX_POINTS)
    return Line(np.exp(bin_means(bins, np.log(sizes))), bin_means(bins, line.logs))


def _local_law(line: Line) -> Law:
    """Return the middle one of five laws through the line's end."""
    sizes, logs, slopes = line.sizes, line.logs, line.slopes
    whole = math.ceil(slopes[-1]) if slopes[-1] > 0 else math.floor(slopes[-1])
    laws = [
        _power_law(np.median(slopes[-3:])),
        _power_law(slopes[-1] + (slopes[-1] - slopes[-2]) / 2),  # the bend goes on, but fades
        _sum_of_powers([0, whole], sizes[-2:], logs[-2:]),  # an overhead beside a polynomial
        _sum_of_powers([0, int(np.sign(whole))], sizes[-2:], logs[-2:]),  # Amdahl's law, or a line
        _sum_of_powers([-1, 0, 1], sizes[-4:], logs[-4:]),  # the universal scalability law
    ]
    laws = [law.shifted(logs[-1] - law.log_at(sizes[-1:, None])[0]) for law in laws]
    ahead = np.array([[sizes[-1] * (sizes[-1] / sizes[-2]) ** _STEPS_AHEAD]])
    return sorted(laws, key=lambda law: float(law.log_at(ahead)[0]))[len(laws) // 2]


def _limited(slope: float) -> float:
    return round(float(min(max(slope, -_MAX_SLOPE), _MAX_SLOPE)), _DECIMALS)


def _power_law(power: float) -> Law:
    return Law({(Shape(power=_limited(power)),): 1.0})


def _sum_of_powers(powers: list[int], sizes: Column, logs: Column) -> Law:
    """Fit coefficients that are not negative, by the squares of the relative errors.

    With three powers at most, trying every subset is quicker than loading SciPy's `nnls`.
    """
    design = (sizes[:, None] / sizes[-1]) ** np.array(powers) * np.exp(logs[-1] - logs)[:, None]
    fits = []
    for count in range(1, len(powers) + 1):
        for subset in map(list, combinations(range(len(powers)), count)):
            coefficients = np.linalg.lstsq(design[:, subset], np.ones(len(sizes)))[0]
            if (coefficients > 0).all():
                squares = np.sum((design[:, subset] @ coefficients - 1) ** 2)
                kept = [powers[place] for place in subset]
                fits.append((squares, dict(zip(kept, coefficients.tolist(), strict=True))))
    _, best = min(fits, key=lambda fit: round(fit[0], 12))
    return Law({(Shape(power=power),): c / sizes[-1] ** power for power, c in best.items()})
