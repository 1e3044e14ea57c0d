"""The question `compare`: how much better one algorithm is than another, and how sure that is."""

import numpy as np

from perfkb.analysis import intervals
from perfkb.analysis.arrays import Array, size_of
from perfkb.errors import counted
from perfkb.questions.algorithms.observations import groups_of, runs_on_one_instance
from perfkb.questions.answers.answer import Answer
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.matrix import Matrix, matrix_of
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope


def compare(scope: Scope, a: AlgorithmSet, b: AlgorithmSet, cluster: Named | None = None) -> Answer:
    performances = Performances(scope, [a, b])
    matrix, context = matrix_of(performances, "name"), performances.context
    first, second = (matrix.best_of(sorted(matrix.rows_of(each.names))) for each in (a, b))
    groups, differences = groups_of(performances, cluster), matrix.q[first] - matrix.q[second]
    # The order is that of the performances themselves, since a large penalty can round away a small difference.
    signs = np.array([0, *(each.sign for each in performances.criterion.classes)])[matrix.classes[first]]
    inside = signs * np.sign(np.nan_to_num(matrix.value[first] - matrix.value[second]))
    order = np.where(
        matrix.classes[first] == matrix.classes[second], inside, matrix.classes[second] - matrix.classes[first]
    )
    if len(matrix.instances) > 1 or not scope.dataset.repeated:
        difference, base, basis = differences.mean(), matrix.score[second].mean(), groups.label
        interval = intervals.paired(differences, groups.numbers, _step_between(performances, matrix, first, second))
    else:
        runs = runs_on_one_instance(performances, matrix)
        mine, theirs = runs[first[0][0]], runs[second[0][0]]
        difference, base = mine.q.mean() - theirs.q.mean(), theirs.score.mean()
        interval = intervals.unpaired(mine.q, theirs.q, _step(performances))
        interval = intervals.Interval(0, 0, 1) if mine is theirs else interval
        basis, context["repetitions"] = f"{len(mine.q):,} and {counted(len(theirs.q), 'repetition')}", "mean"
    low, high, p = interval or (None, None, None)
    row = {
        "wins": int((order > 0).sum()),
        "ties": int((order == 0).sum()),
        "losses": int((order < 0).sum()),
        **{"difference": float(difference), "low": low, "high": high, "p": p},
    }
    for name, value in (("relative", difference), ("relative_low", low), ("relative_high", high)):
        row[name] = float(value / abs(base)) if base and value is not None else None
    note = f"A 95% interval, from resampling {basis}." if interval else f"There is no interval from only {basis}."
    context.setdefault("notes", []).append(f"Positive where {a.label} is better than {b.label}. {note}")
    return Answer.one(row, context)


def _step_between(
    performances: Performances, matrix: Matrix, first: tuple[Array, Array], second: tuple[Array, Array]
) -> float:
    """The difference on an instance that only one of the two solves, as far as there may be one."""
    criterion = performances.criterion
    penalty = criterion.quantifications[-1]
    if not criterion.classes[0].value or criterion.classes[-1].value or penalty is None:
        return _step(performances)
    timed = criterion.criterion.heeds_cutoff and criterion.criterion.measure == "time"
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
