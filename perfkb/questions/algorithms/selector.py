"""The question `selector`: what choosing per instance would score on instances that the selector has not seen."""

import logging
from collections import Counter
from typing import Any

import numpy as np

from perfkb.analysis.arrays import Array, first_best, size_of
from perfkb.analysis.intervals import paired
from perfkb.analysis.plans import Ends
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted
from perfkb.expressions.rounding import TIE
from perfkb.names import plain
from perfkb.questions.algorithms.instance_features import FOLD, values_of
from perfkb.questions.algorithms.search_arguments import checked_switch
from perfkb.questions.algorithms.selection_problem import Selection
from perfkb.questions.clauses import Named
from perfkb.questions.judged_runs import merged
from perfkb.questions.matrix import solved_count
from perfkb.questions.scope import Scope

FOLDS, _MOST_FOLDS = 10, 20


def selector(
    scope: Scope,
    features: list[Named] | None = None,
    cost: Named | None = None,
    cluster: Named | None = None,
    slices: object = True,
    each: object = False,
) -> Answer:
    slices, each = checked_switch("slices", slices), checked_switch("each", each)
    selection = Selection(scope, features, cost, cluster, slices)
    matrix = selection.matrix
    folds, label = _folds(selection, cluster)
    ends, strategies = Ends.of(np.zeros(len(folds), int)), Counter[str]()
    for number, fold in enumerate(numbers := np.unique(folds), 1):
        logging.getLogger("perfkb.progress").debug(
            "Training the selector on fold %d of %d", number, len(numbers)
        )
        trained, tested = (
            selection.trained(np.flatnonzero(folds != fold)),
            np.flatnonzero(folds == fold),
        )
        for whole, part in zip(
            ends, trained.ends(selection.runs, selection.described.features, tested), strict=True
        ):
            whole[tested] = part
        strategies[selection.strategy(trained)] += 1
    q, score, solved = _judged(selection, ends)
    single, best = first_best(matrix.q.sum(axis=1)), matrix.best_of(range(len(matrix.algorithms)))
    chosen = "; ".join(f"{strategy} in {count}" for strategy, count in strategies.most_common())
    selection.notes += [
        f"Scored on {label}, each unseen in training. It chose {chosen}.",
        *_charges(selection, ends),
    ]
    basis = selection.basis(folds=len(numbers), features=selection.described.names)
    if each:
        names = np.array([*matrix.algorithms, None])[
            np.where(ends.presolved, -1, ends.algorithm)
        ].tolist()
        numeric = (score, matrix.score[single], matrix.score[best], solved == 1, ends.delay)
        rows = zip(
            matrix.instances,
            map(plain, folds.tolist()),
            names,
            *(c.tolist() for c in numeric),
            strict=True,
        )
        return Answer.of(
            ("instance", "fold", "algorithm", "score", "sbs", "vbs", "solved", "delay"), rows, basis
        )
    row: dict[str, Any] = {"score": score, "sbs": matrix.score[single], "vbs": matrix.score[best]}
    row = {name: float(values.mean()) for name, values in row.items()}
    row |= _gap_closed(q, matrix.q[single], matrix.q[best], selection.groups.numbers)
    counts = {
        "solved": solved,
        "sbs_solved": matrix.solved_share[single],
        "vbs_solved": matrix.solved_share[best],
    }
    return Answer.one(row | {name: solved_count(shares) for name, shares in counts.items()}, basis)


def _folds(selection: Selection, cluster: Named | None) -> tuple[Array, str]:
    """Each instance's fold: the dataset's own, if it gives every instance one, or else whole groups dealt at random."""
    groups, performances = selection.groups, selection.performances
    if cluster is None and FOLD in performances.scope.dataset.fields_of("instance"):
        given = values_of(performances, FOLD)
        if None not in given and 1 < len(set(given)) <= _MOST_FOLDS:
            return np.array(given), f"the dataset's {len(set(given))} folds"
        reason = (
            "some instances have none"
            if None in given
            else f"it takes from 2 to {_MOST_FOLDS} values to be one"
        )
        selection.notes.append(f"The attribute '{FOLD}' is not used as the fold: {reason}.")
    count = int(groups.numbers.max()) + 1
    if count < 2:
        raise PerfkbError(
            f"a selector is scored on what it was not trained on, but there is only {groups.label}"
        )
    folds = (np.random.default_rng(0).permutation(count) % FOLDS + 1)[groups.numbers]
    return folds, f"{min(count, FOLDS)} seeded folds" + (f" of {groups.label}" if cluster else "")


def _judged(selection: Selection, ends: Ends) -> tuple[Array, Array, Array]:
    """Quantification, score and solved share: the criterion judges the deciding runs, made later by their delay."""
    performances, matrix = selection.performances, selection.matrix
    scope, criterion = performances.scope, performances.criterion
    if not (selection.reads_time and (ends.delay.any() or ends.presolved.any())):
        cells = ends.algorithm, np.arange(len(ends.algorithm))
        return matrix.q[cells], matrix.score[cells], matrix.solved_share[cells]
    staged = scope.workspace.stage_columns(
        {
            "name": ("text", matrix.instances),
            "chosen": ("text", (matrix.algorithms[at] for at in ends.algorithm)),
            "delay": ("double", ends.delay.tolist()),
            "presolved": ("boolean", ends.presolved.tolist()),
        }
    )
    time = scope.columns("run")["time"].text
    runs = f"""(
        select r.* replace (
            a.id as algorithm, i.id as instance, if(presolved, 'solved', status) as status,
            if(presolved, 0, {time}) + delay as {time})
        from {staged} s join (select id, name from {scope.dataset.table("instance")}) i using (name)
        join (select id, name from {scope.dataset.table("algorithm")}) a on a.name = chosen
        left join {scope.runs()} r on r.algorithm = a.id and r.instance = i.id
        where presolved or status is not null)"""
    delayed = merged(scope, runs)
    filled = f"""(
        select name, algorithm, id as instance, coalesce(class, {len(criterion.classes)}) as class, value
        from (select id, name from {performances.chosen("instance")}) left join {delayed.table} on instance = id)"""
    found = scope.workspace.arrays(
        f"select {delayed.columns.listed('q', 'score', 'solved_share')} from {delayed.readable(filled)} order by name"
    )
    for at in np.flatnonzero(np.ma.getmaskarray(found["q"])):
        name, instance = criterion.criterion.name, matrix.instances[at]
        raise PerfkbError(
            f"{name} gives no quantification to the run on '{instance}' once feature costs are added"
        )
    return found["q"], found["score"], found["solved_share"]


def _gap_closed(q: Array, single: Array, best: Array, groups: Array) -> dict[str, float | None]:
    """With the interval of a ratio of two means, by the delta method. None where there is no gap."""
    gap = float((best - single).mean())
    if gap <= TIE * size_of(best):
        return dict.fromkeys(("gap_closed", "low", "high"))
    closed = float((q - single).mean()) / gap
    interval = paired((q - single - closed * (best - single)) / gap, groups)
    assert interval
    return {
        "gap_closed": closed,
        "low": closed + interval.low,
        "high": min(closed + interval.high, max(closed, 1.0)),
    }


def _charges(selection: Selection, ends: Ends) -> list[str]:
    if not any(step.costs.any() for step in selection.described.features.steps):
        return ["No feature costs are recorded, so none are charged."]
    if not selection.reads_time:
        return ["The criterion does not read the time, so feature costs do not count."]
    solved = (
        f", and solved {counted(int(ends.presolved.sum()), 'instance')}"
        if ends.presolved.any()
        else ""
    )
    return [
        f"Features cost {ends.cost.mean():.3g} s on average, which is charged{solved}.",
        *selection.described.notes,
    ]
