"""`compare` and `versus`: how much better one algorithm is than another, and how sure that is."""

import math
from typing import Any, NamedTuple

import numpy as np

from perfkb.analysis import intervals
from perfkb.analysis.arrays import Array, size_of
from perfkb.analysis.comparisons import holm, ratio, relative
from perfkb.analysis.intervals import Interval, Runs
from perfkb.analysis.rank_tests import LEVEL
from perfkb.answers.answer import Answer
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.criteria.measures import is_time
from perfkb.errors import PerfkbError, counted, unknown
from perfkb.expressions.rounding import TIE
from perfkb.questions.algorithms import rank_comparisons
from perfkb.questions.algorithms.observations import (
    Cells,
    Clusters,
    Repetitions,
    clusters_of,
    runs_on_one_instance,
    scores_of,
    signs_between,
    tally,
)
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.matrix import Matrix, matrix_of
from perfkb.questions.performances import Performances

_TESTS = ("bootstrap", "ranks")


class _Comparison(NamedTuple):
    """`signs` is positive for each instance that a wins. `scores` are those of a and of b.

    `base` is b's mean quantification.
    """

    signs: Array
    difference: float
    interval: Interval | None
    scores: tuple[float, float]
    base: float
    observed: str


def compare(
    performances: Performances,
    a: AlgorithmSet,
    b: AlgorithmSet,
    cluster: Named | None = None,
    test: Named | None = None,
) -> Answer:
    matrix = matrix_of(performances, "name")
    pair = [sorted(matrix.rows_of(side.names)) for side in (a, b)]
    (row,), notes = _tested(performances, matrix, [pair], cluster, test, a.label)
    basis = performances.basis.noting(
        f"The ratio is {a.label}'s score over {b.label}'s. {notes[0]}", *notes[1:]
    )
    return Answer.one(row, basis)


def versus(
    performances: Performances,
    baseline: AlgorithmSet,
    cluster: Named | None = None,
    test: Named | None = None,
) -> Answer:
    matrix = matrix_of(performances, "name")
    others = rank_comparisons.pairs_with(matrix, baseline)
    if not others:
        raise PerfkbError(f"{baseline.label} is the only algorithm in scope")
    pairs = list(others.values())
    found, notes = _tested(performances, matrix, pairs, cluster, test, "the algorithm")
    rows = [{"algorithm": name, **row} for name, row in zip(others, found, strict=True)]
    by_ranks = "a12" in rows[0]
    for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
        row["p"] = p
        if by_ranks and (p is None or p >= LEVEL):
            row["direction"] = "unclear"
    rows.sort(key=lambda row: -row["a12" if by_ranks else "difference"])
    adjusted = "The direction and p are" if by_ranks else "Only p is"
    basis = performances.basis.noting(
        f"A ratio is an algorithm's score over {baseline.label}'s. {notes[0]} "
        f"{adjusted} adjusted for the {counted(len(rows), 'comparison')}, by Holm's method.",
        *notes[1:],
    )
    return Answer(list(rows[0]), rows, basis)


def _tested(
    performances: Performances,
    matrix: Matrix,
    pairs: list[list[list[int]]],
    cluster: Named | None,
    test: Named | None,
    subject: str,
) -> tuple[list[dict[str, Any]], list[str]]:
    """Return a row for each pair, and notes that explain them for the pairs' first side."""
    if test and test.name not in _TESTS:
        raise unknown("test", test.name, _TESTS, test.span)
    criterion = performances.criterion
    if test and test.name == "ranks":
        rows, method = rank_comparisons.compared(performances, matrix, pairs, cluster)
        return rows, [f"a12 is the chance that {subject} is better, with ties as half. {method}."]
    if not performances.whole.is_lawful(adds_up=True):
        performances.classes.check(adds_up=True)
    found = _compared(performances, matrix, pairs, cluster)
    intervals_from = _on_intervals(found)
    if performances.basis.estimated:
        found = [comparison._replace(interval=None) for comparison in found]
        intervals_from = "There is no interval, since estimated runs are no evidence."
    notes = [f"A difference is positive where {subject} is better. {intervals_from}"]
    if not criterion.score_line:
        notes.append("`difference` is one of quantifications, and `relative` one of scores.")
    return [_row(comparison, criterion) for comparison in found], notes


def _compared(
    performances: Performances, matrix: Matrix, pairs: list[list[list[int]]], cluster: Named | None
) -> list[_Comparison]:
    """Each pair has two sides, and each side the matrix's rows of its algorithms."""
    clusters = clusters_of(performances, cluster)
    if len(matrix.instances) > 1 or not performances.selection.groups.has_repetitions:
        return [_over_instances(performances, matrix, sides, clusters) for sides in pairs]
    runs = runs_on_one_instance(performances, matrix)
    return [_over_repetitions(performances.criterion, matrix, runs, sides) for sides in pairs]


def _on_intervals(found: list[_Comparison]) -> str:
    observed = {comparison.observed for comparison in found}
    what = observed.pop() if len(observed) == 1 else "the repetitions"
    if any(comparison.interval for comparison in found):
        return f"A 95% interval, from {what}."
    return f"There is no interval from only {what}."


def _row(found: _Comparison, criterion: CompiledCriterion) -> dict[str, Any]:
    low = high = p = None
    if found.interval:
        widest = _widest_difference(criterion)
        low = max(found.interval.low, -widest)
        high = min(found.interval.high, widest)
        p = found.interval.p
    return {
        "ratio": ratio(*found.scores),
        "direction": _direction(found.interval),
        **tally(found.signs),
        "difference": found.difference,
        "low": low,
        "high": high,
        "p": p,
        "relative": _relative(found.difference, found, criterion),
        "relative_low": _relative(low, found, criterion),
        "relative_high": _relative(high, found, criterion),
    }


def _direction(interval: Interval | None) -> str:
    if interval is None or interval.low <= 0 <= interval.high:
        return "unclear"
    return "better" if interval.low > 0 else "worse"


def _relative(
    difference: float | None, found: _Comparison, criterion: CompiledCriterion
) -> float | None:
    """By what share of b's score the difference changes it. A gain is positive."""
    if criterion.score_line:
        return relative(difference, found.scores, criterion.score_line.slope)
    base = criterion.score_at(found.base)
    if not difference or not base:
        return 0.0 if difference == 0 else None
    try:
        change = criterion.score_at(found.base + difference) - base
    except PerfkbError:  # the end of an interval may lie where the score has no value
        return None
    return math.copysign(change / base, difference)


def _over_instances(
    performances: Performances, matrix: Matrix, sides: list[list[int]], clusters: Clusters
) -> _Comparison:
    criterion = performances.criterion
    first, second = map(matrix.best_of, sides)
    mine = _worth(criterion, matrix.q[first], matrix.score[first])
    theirs = _worth(criterion, matrix.q[second], matrix.score[second])
    step = _step_between(performances, matrix, first, second)
    if criterion.classes[0].value and sides[0] != sides[1]:
        timed = _is_timed(criterion)
        interval = intervals.over_instances(mine, theirs, clusters.numbers, step, timed)
    else:
        interval = intervals.paired(mine - theirs, clusters.numbers, step)
    signs = signs_between(performances, matrix, first, second)
    scores = scores_of(criterion, matrix, first, second)
    difference, base = float((mine - theirs).mean()), float(matrix.q[second].mean())
    return _Comparison(signs, difference, interval, scores, base, clusters.label)


def _over_repetitions(
    criterion: CompiledCriterion, matrix: Matrix, runs: list[Repetitions], sides: list[list[int]]
) -> _Comparison:
    """The merged performances give the difference, as in `diff`, and their runs its interval."""
    first, second = map(matrix.best_of, sides)

    def runs_of(cells: Cells) -> Runs:
        own = runs[cells[0].item()]
        merged = _worth(criterion, matrix.q[cells], matrix.score[cells]).item()
        return Runs(_worth(criterion, own.q, own.score), own.classes, merged)

    mine, theirs = runs_of(first), runs_of(second)
    difference = 0.0
    if not math.isclose(mine.merged, theirs.merged, rel_tol=TIE):
        difference = mine.merged - theirs.merged
    rule, best = criterion.criterion.repetitions, criterion.classes[0]
    if first[0] == second[0]:
        interval: Interval | None = Interval(0, 0, 1)
    elif best.value:
        timed = _is_timed(criterion)
        interval = intervals.over_repetitions(mine, theirs, rule, timed, best.sign < 0)
    else:
        interval = intervals.unpaired(mine, theirs, rule, _range_of_outcomes(criterion) / 2)
    observed = f"{len(mine.values):,} and {counted(len(theirs.values), 'repetition')}"
    scores, base = scores_of(criterion, matrix, first, second), matrix.q[second].item()
    return _Comparison(np.sign([difference]), difference, interval, scores, base, observed)


def _worth(criterion: CompiledCriterion, q: Array, score: Array) -> Array:
    """The quantifications; if scores are a line of them, shifted so that a score of 0 is 0."""
    line = criterion.score_line
    return score / line.slope if line and line.slope else q


def _is_timed(criterion: CompiledCriterion) -> bool:
    return is_time(criterion.criterion.measure)


def _is_timed_under_cutoff(criterion: CompiledCriterion) -> bool:
    return criterion.criterion.measure == "time" and criterion.criterion.heeds_cutoff


def _widest_difference(criterion: CompiledCriterion) -> float:
    """From the criterion's best outcome to its worst; infinite unless it has both."""
    widest = _range_of_outcomes(criterion)
    best, worst = criterion.quantifications[0], criterion.quantifications[-1]
    faster_is_better = _is_timed_under_cutoff(criterion) and criterion.classes[0].sign < 0
    if faster_is_better and best and worst and not criterion.classes[-1].value:
        instant = best.at(0.0)
        if instant is not None:
            widest = instant - (worst.at(None) or 0)
    return widest if widest > 0 else np.inf


def _step_between(performances: Performances, matrix: Matrix, first: Cells, second: Cells) -> float:
    """The difference on an instance that only one of the two solves, as far as there may be one."""
    criterion = performances.criterion
    worst = criterion.quantifications[-1]
    if not criterion.classes[0].value or criterion.classes[-1].value or worst is None:
        return _range_of_outcomes(criterion)
    penalty = worst.at(None) or 0
    fall = max(size_of(matrix.q[cells] - penalty) for cells in (first, second))
    cutoff = performances.selection.judging.cutoff if _is_timed_under_cutoff(criterion) else None
    return intervals.unseen_step(fall, matrix.value[first], matrix.value[second], cutoff or np.inf)


def _range_of_outcomes(criterion: CompiledCriterion) -> float:
    """From the best to the worst outcome of a criterion whose classes have no values; else 0."""
    if any(kind.value for kind in criterion.classes):
        return 0
    outcomes = [outcome.at(None) or 0 for outcome in criterion.quantifications if outcome]
    return max(outcomes) - min(outcomes)
