"""`test = bootstrap`: how much better one algorithm is than another, with an interval."""

import math
from collections.abc import Iterator

import numpy as np

from perfkb.analysis import intervals
from perfkb.analysis.arrays import Array, size_of
from perfkb.analysis.comparisons import relative
from perfkb.analysis.intervals import Interval, Runs
from perfkb.analysis.resolution import tick
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.criteria.measures import is_time
from perfkb.errors import PerfkbError, counted
from perfkb.expressions.rounding import TIE
from perfkb.questions.algorithms.observations import (
    Repetitions,
    clusters_of,
    observes_repetitions,
    repetitions_of,
)
from perfkb.questions.algorithms.pairs import Pairs, Tested
from perfkb.questions.clauses import Named
from perfkb.questions.stacks import Cells


def by_bootstrap(cluster: Named | None, pairs: Pairs) -> Iterator[Tested]:
    """The merged performances give the difference, as in `diff`."""
    stack, criterion = pairs.stack, pairs.stack.criterion
    clusters = clusters_of(stack, cluster)
    mine, theirs = _worth(criterion, pairs.mine), _worth(criterion, pairs.theirs)
    differences = (mine - theirs).mean(axis=1)
    if observes_repetitions(stack):
        differences[np.abs(differences) <= TIE * size_of(np.hstack([mine, theirs]))] = 0
        pairs.signs = np.sign(differences)[:, None]
        runs = list(pairs.runs(repetitions_of(stack)))
        merged = zip(runs, mine[:, 0].tolist(), theirs[:, 0].tolist(), strict=True)
        found = [_over_repetitions(criterion, *sides, a, b) for sides, a, b in merged]
        observed = [f"{len(a.q):,} and {counted(len(b.q), 'repetition')}" for a, b in runs]
    else:
        found = _over_instances(pairs, mine, theirs, clusters.numbers)
        observed = [clusters.label] * len(found)
    if stack.is_estimated:
        found = [None] * len(found)

    widest, bases = _widest_difference(criterion), pairs.theirs.q.mean(axis=1).tolist()
    rows = pairs.rows(map(_direction, found))
    for row, difference, interval, scores, base in zip(
        rows, differences.tolist(), found, pairs.scores, bases, strict=True
    ):
        low = high = p = None
        if interval:
            low, high, p = max(interval.low, -widest), min(interval.high, widest), interval.p
        row.update(difference=difference, low=low, high=high, p=p)
        row["relative"] = _relative(criterion, difference, scores, base)
        row["relative_low"] = _relative(criterion, low, scores, base)
        row["relative_high"] = _relative(criterion, high, scores, base)
    return map(Tested, rows, observed)


def _direction(interval: Interval | None) -> str:
    if interval is None or interval.low <= 0 <= interval.high:
        return "unclear"
    return "better" if interval.low > 0 else "worse"


def _relative(
    criterion: CompiledCriterion, difference: float | None, scores: tuple[float, ...], base: float
) -> float | None:
    """Return by what share the difference changes the baseline's score. A gain is positive.

    `base` is the baseline's mean quantification.
    """
    if criterion.score_line:
        return relative(difference, scores, criterion.score_line.slope)
    if not difference or not scores[1]:
        return 0.0 if difference == 0 else None
    try:
        change = criterion.score_at(base + difference) - scores[1]
    except PerfkbError:  # the end of an interval may lie where the score has no value
        return None
    return math.copysign(change / scores[1], difference)


def _over_instances(
    pairs: Pairs, mine: Array, theirs: Array, clusters: Array
) -> list[Interval | None]:
    criterion = pairs.stack.criterion
    steps = _steps(pairs)
    is_timed = criterion.classes[0].value and is_time(criterion.criterion.measure)
    if is_timed and not pairs.is_reflexive:  # the readings of a time may be coarse
        steps = np.maximum(steps, tick(np.hstack([mine, theirs]), mine - theirs))
    return intervals.paired(mine - theirs, clusters, steps)


def _over_repetitions(
    criterion: CompiledCriterion, mine: Repetitions, theirs: Repetitions, *merged: float
) -> Interval | None:
    if mine is theirs:
        return Interval(0, 0, 1)
    first = Runs(_worth(criterion, mine), mine.classes, merged[0])
    second = Runs(_worth(criterion, theirs), theirs.classes, merged[1])
    rule, best = criterion.criterion.repetitions, criterion.classes[0]
    if best.value:
        timed = is_time(criterion.criterion.measure)
        return intervals.over_repetitions(first, second, rule, timed, best.sign < 0)
    return intervals.unpaired(first, second, rule, _range_of_outcomes(criterion) / 2)


def _worth(criterion: CompiledCriterion, runs: Cells | Repetitions) -> Array:
    """Return the quantifications. If scores are a line of them, a score of 0 is worth 0."""
    line = criterion.score_line
    return runs.score / line.slope if line and line.slope else runs.q


def _is_timed_under_cutoff(criterion: CompiledCriterion) -> bool:
    return criterion.criterion.measure == "time" and criterion.criterion.heeds_cutoff


def _widest_difference(criterion: CompiledCriterion) -> float:
    """Return how far the best outcome is from the worst, or infinity if either is unbounded."""
    widest = _range_of_outcomes(criterion)
    best, worst = criterion.quantifications[0], criterion.quantifications[-1]
    faster_is_better = _is_timed_under_cutoff(criterion) and criterion.classes[0].sign < 0
    if faster_is_better and best and worst and not criterion.classes[-1].value:
        instant = best.at(0.0)
        if instant is not None:
            widest = instant - (worst.at(None) or 0)
    return widest if widest > 0 else np.inf


def _steps(pairs: Pairs) -> Array | float:
    """Return the difference on an instance that only one side solves, as far as it is likely."""
    criterion, mine, theirs = pairs.stack.criterion, pairs.mine, pairs.theirs
    worst = criterion.quantifications[-1]
    if not criterion.classes[0].value or criterion.classes[-1].value or worst is None:
        return _range_of_outcomes(criterion)
    fall = size_of(np.hstack([mine.q, theirs.q]) - (worst.at(None) or 0))
    cutoff = pairs.stack.selection.judging.cutoff if _is_timed_under_cutoff(criterion) else None
    return intervals.unseen_step(fall, mine.value, theirs.value, cutoff or np.inf)


def _range_of_outcomes(criterion: CompiledCriterion) -> float:
    """Return the way from the best to the worst class if none has values, and else 0."""
    if any(kind.value for kind in criterion.classes):
        return 0
    outcomes = [outcome.at(None) or 0 for outcome in criterion.quantifications if outcome]
    return max(outcomes) - min(outcomes)
