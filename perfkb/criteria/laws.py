"""The two laws of a quantification function (Degroote and De Causmaecker 2015, section 2.2).

Quantifications are equal exactly where performances are, and lie in the same order. A criterion
with `ties`, as some competitions have them, keeps only the order.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from perfkb.criteria.definition import CUTOFFS, Criterion, PerformanceClass
from perfkb.criteria.quantification import Quantification
from perfkb.errors import PerfkbError
from perfkb.expressions.rounding import TIE
from perfkb.expressions.tree import names
from perfkb.names import spell_number

_PROBES = [digit * 10.0**power for power in range(-6, 10) for digit in (1, 2, 5)]
"""The values at which a quantification is tried without data, each with both signs."""
_ANY_CUTOFFS = dict.fromkeys(CUTOFFS, 1000.0)


class Point(NamedTuple):
    """A performance with its quantification."""

    of: PerformanceClass
    value: float | None
    q: float | None

    def __str__(self) -> str:
        return (
            self.of.name if self.value is None else f"{spell_number(self.value)} ({self.of.name})"
        )


def lawful(criterion: Criterion, better: Point, worse: Point) -> bool:
    assert better.q is not None and worse.q is not None
    if better.q > worse.q or (criterion.ties and better.q == worse.q):
        return True
    if better.of is not worse.of or better.value is None or worse.value is None:
        return False
    slack = TIE * max(map(abs, (better.q, worse.q, better.value, worse.value)))
    return worse.q - better.q <= slack and abs(better.value - worse.value) <= slack


def check_points(criterion: Criterion, points: Sequence[Point]) -> None:
    """Refuses the criterion if the `points`, ordered best first, hold a counterexample."""
    for point in points:
        if point.q is None:
            hint = (
                "A logarithm needs values above 0; `sgm` shifts them." if point.value == 0 else ""
            )
            raise PerfkbError(f"{criterion.name} has no finite score for {point}", hint=hint)
    for better, worse in pairwise(points):
        if not lawful(criterion, better, worse):
            hint = (
                "Its `quantify` must be higher for a better run, "
                f"but gives these {worse.q:.12g} and {better.q:.12g}."
            )
            if worse.value is None and better.value is not None:
                hint = f"A failed run's penalty must be worse than {spell_number(better.value)}."
            relation = "the same as" if better.q == worse.q else "better than"
            raise PerfkbError(
                f"{criterion.name} scores the worse run, {worse}, {relation} {better}", hint=hint
            )


def _probed(of: PerformanceClass, quantification: Quantification) -> list[Point]:
    """The probes that have a quantification, best first."""
    values = [sign * probe for probe in _PROBES for sign in (1, -1)]
    values.sort(reverse=of.sign > 0)
    points = [Point(of, value, quantification.at(value)) for value in values]
    return [point for point in points if point.q is not None]


def check_without_data(criterion: Criterion) -> None:
    """Refuses what no data could make lawful. The rest is checked when the criterion meets data."""
    constants = []
    for kind in criterion.classes:
        if kind.quantify is None:
            continue
        quantification = Quantification(kind.quantify, criterion.score, _ANY_CUTOFFS)
        if quantification.is_null:
            continue
        if kind.value is None and not names(kind.quantify):
            constants.append(Point(kind, None, quantification.at(None)))
        elif kind.value is not None:
            points = _probed(kind, quantification)
            if len(points) > 1 and not any(lawful(criterion, *pair) for pair in pairwise(points)):
                # 1 and 2 make the plainest counterexample, so they are tried first.
                check_points(criterion, [point for point in points if point.value in (1, 2)])
                check_points(criterion, points)
    check_points(criterion, constants)
