"""The question `compare`: how much better one algorithm is than another, and how sure that is."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.analysis import intervals
from perfkb.analysis.arrays import Array, size_of
from perfkb.analysis.intervals import Interval
from perfkb.answers.answer import Answer
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.errors import counted
from perfkb.expressions.rounding import TIE
from perfkb.questions.algorithms.observations import Groups, groups_of, runs_on_one_instance
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.matrix import Matrix, matrix_of
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope

Cells = tuple[Array, Array]


class _Comparison(NamedTuple):
    """`signs` is positive for each instance that a wins. `scores` are those of a and of b."""

    signs: Array
    difference: float
    interval: Interval | None
    scores: tuple[Array, Array]
    resampled: str


def compare(scope: Scope, a: AlgorithmSet, b: AlgorithmSet, cluster: Named | None = None) -> Answer:
    performances = Performances(scope, [a, b])
    matrix, basis = matrix_of(performances, "name"), performances.basis
    groups, sides = (
        groups_of(performances, cluster),
        [sorted(matrix.rows_of(each.names)) for each in (a, b)],
    )
    if len(matrix.instances) > 1 or not scope.dataset.repeated:
        found = _over_instances(performances, matrix, sides, groups)
    else:
        found = _over_repetitions(performances, matrix, sides)
        basis = replace(basis, repetitions="mean")
    low, high, p = _possible(found.interval, performances) if found.interval else (None, None, None)
    row = {
        "wins": int((found.signs > 0).sum()),
        "ties": int((found.signs == 0).sum()),
        "losses": int((found.signs < 0).sum()),
        **{"difference": found.difference, "low": low, "high": high, "p": p},
    }
    base, (least, most) = (
        abs(found.scores[1].mean()),
        _relative_limits(performances.criterion, found.scores),
    )
    for name, value in (
        ("relative", found.difference),
        ("relative_low", low),
        ("relative_high", high),
    ):
        row[name] = (
            float(np.clip(value / base, least, most)) if base and value is not None else None
        )
    note = f"There is no interval from only {found.resampled}."
    if found.interval:
        note = f"A 95% interval, from resampling {found.resampled}."
    return Answer.one(
        row, basis.noting(f"Positive where {a.label} is better than {b.label}. {note}")
    )


def _over_instances(
    performances: Performances, matrix: Matrix, sides: list[list[int]], groups: Groups
) -> _Comparison:
    criterion, (first, second) = performances.criterion, map(matrix.best_of, sides)
    mine, theirs = (
        _worth(criterion, matrix.q[cells], matrix.score[cells]) for cells in (first, second)
    )
    step = _step_between(performances, matrix, first, second)
    if criterion.classes[0].value and sides[0] != sides[1]:
        interval = intervals.over_instances(
            mine, theirs, groups.numbers, step, _is_timed(criterion)
        )
    else:
        interval = intervals.paired(mine - theirs, groups.numbers, step)
    if performances.blended:
        signs = np.sign(matrix.q[first] - matrix.q[second])
    else:
        signs = _order(criterion, matrix, first, second)
    scores = matrix.score[first], matrix.score[second]
    return _Comparison(signs, float((mine - theirs).mean()), interval, scores, groups.label)


def _order(criterion: CompiledCriterion, matrix: Matrix, first: Cells, second: Cells) -> Array:
    """The order of the performances themselves, since a large penalty can round away a small difference."""
    signs = np.array([0, *(each.sign for each in criterion.classes)])[matrix.classes[first]]
    inside = signs * np.sign(np.nan_to_num(matrix.value[first] - matrix.value[second]))
    between = matrix.classes[second] - matrix.classes[first]
    return np.where(between == 0, inside, between)


def _over_repetitions(
    performances: Performances, matrix: Matrix, sides: list[list[int]]
) -> _Comparison:
    """The means decide all of it: which member stands for a set, who wins, and by how much."""
    criterion, runs = performances.criterion, runs_on_one_instance(performances, matrix)
    first, second = (
        max((runs[at] for at in side), key=lambda each: each.q.mean()) for side in sides
    )
    mine, theirs = (_worth(criterion, each.q, each.score) for each in (first, second))
    difference = float(mine.mean() - theirs.mean())
    if abs(difference) <= TIE * size_of(theirs):
        difference = 0.0
    if first is second:
        interval: Interval | None = Interval(0, 0, 1)
    elif criterion.classes[0].value:
        interval = intervals.over_repetitions(
            mine, theirs, _is_timed(criterion), criterion.classes[0].sign < 0
        )
    else:
        interval = intervals.unpaired(mine, theirs, _step(performances) / 2)
    basis = f"{len(mine):,} and {counted(len(theirs), 'repetition')}"
    return _Comparison(
        np.sign([difference]), difference, interval, (first.score, second.score), basis
    )


def _worth(criterion: CompiledCriterion, q: Array, score: Array) -> Array:
    """The quantifications, shifted so that a score of 0 is worth 0 where they differ from scores only by a line."""
    line = criterion.score_line
    return score / line.slope if line and line.slope else q


def _is_timed(criterion: CompiledCriterion) -> bool:
    return criterion.criterion.measure == "time"


def _possible(interval: Interval, performances: Performances) -> Interval:
    """No mean differs by more than the best outcome does from the worst, where the criterion has both."""
    criterion, span = performances.criterion, _step(performances)
    best, worst = criterion.quantifications[0], criterion.quantifications[-1]
    timed = (
        _is_timed(criterion) and criterion.criterion.heeds_cutoff and criterion.classes[0].sign < 0
    )
    if (
        timed
        and best
        and worst
        and not criterion.classes[-1].value
        and (instant := best.at(0.0)) is not None
    ):
        span = instant - (worst.at(None) or 0)
    return (
        interval._replace(low=max(interval.low, -span), high=min(interval.high, span))
        if span > 0
        else interval
    )


def _relative_limits(
    criterion: CompiledCriterion, scores: tuple[Array, Array]
) -> tuple[float, float]:
    """A score that is never negative cannot fall by more than all of it: a gain for times, a loss for throughputs."""
    line = criterion.score_line
    if not (line and line.slope) or any(each.min() < 0 for each in scores):
        return -np.inf, np.inf
    return (-np.inf, -1 / line.slope) if line.slope < 0 else (-1 / line.slope, np.inf)


def _step_between(performances: Performances, matrix: Matrix, first: Cells, second: Cells) -> float:
    """The difference on an instance that only one of the two solves, as far as there may be one."""
    criterion = performances.criterion
    penalty = criterion.quantifications[-1]
    if not criterion.classes[0].value or criterion.classes[-1].value or penalty is None:
        return _step(performances)
    timed = criterion.criterion.heeds_cutoff and _is_timed(criterion)
    fall = max(size_of(matrix.q[cells] - (penalty.at(None) or 0)) for cells in (first, second))
    cutoff = (timed and performances.scope.cutoff) or np.inf
    return intervals.unseen_step(fall, matrix.value[first], matrix.value[second], cutoff)


def _step(performances: Performances) -> float:
    """From the best to the worst outcome of a criterion whose classes have no values; else 0."""
    criterion = performances.criterion
    if any(each.value for each in criterion.classes):
        return 0
    outcomes = [each.at(None) or 0 for each in criterion.quantifications if each]
    return max(outcomes) - min(outcomes)
