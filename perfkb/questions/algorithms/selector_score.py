"""The question `selector`: what choosing per instance scores, by cross-validation."""

import logging
from collections import Counter
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array, first_best
from perfkb.analysis.cross_validation import gap_closed, seeded_folds
from perfkb.analysis.plans import Ends
from perfkb.answers.answer import Answer
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, counted
from perfkb.names import plain
from perfkb.questions.algorithms.instance_features import FOLD
from perfkb.questions.algorithms.search_arguments import checked_switch
from perfkb.questions.algorithms.selection_problem import SelectionProblem
from perfkb.questions.clauses import Named
from perfkb.questions.judged_runs import merged
from perfkb.questions.matrix import Matrix
from perfkb.questions.selection import Selection
from perfkb.questions.stacks import Cells, solved_counts

_PROGRESS = logging.getLogger("perfkb.progress")
_MAX_FOLDS = 20


class _Folds(NamedTuple):
    """`numbers` has each instance's fold, of a `total` that the `label` describes."""

    numbers: Array
    total: int
    label: str
    notes: list[str]


def selector(
    selection: Selection,
    features: list[Named] | None = None,
    cost: Named | None = None,
    cluster: Named | None = None,
    slices: object = True,
    each: object = False,
) -> Answer:
    slices = checked_switch("slices", slices)
    each = checked_switch("each", each)
    problem = SelectionProblem(selection, features, cost, cluster, slices)
    folds = _folds(problem, cluster)
    ends, strategies = _cross_validated(problem, folds)
    chosen = "; ".join(f"{strategy} in {count}" for strategy, count in strategies.most_common())
    basis = problem.basis.noting(
        *folds.notes,
        f"Scored on {folds.label}, each unseen in training. It chose {chosen}.",
        *_charges(problem, ends),
    ).with_details(folds=folds.total, features=problem.described.names)
    ways = _ways(problem, ends)
    if each:
        return _each_instance(problem.matrix, folds, ends, ways, basis)
    closed = gap_closed(ways.q[0], ways.q[1], ways.q[2], problem.clusters.numbers) or [None] * 3
    row = (
        *problem.stack.mean_scores(ways.q, ways.score),
        *closed,
        *solved_counts(ways.solved_share),
    )
    scores, counts = ("score", "sbs", "vbs"), ("solved", "sbs_solved", "vbs_solved")
    return Answer.of((*scores, "gap_closed", "low", "high", *counts), [row], basis)


def _folds(problem: SelectionProblem, cluster: Named | None) -> _Folds:
    """Return the dataset's own folds if every instance has one, and else seeded ones."""
    notes = []
    if cluster is None and FOLD in problem.stack.selection.dataset.fields_of("instance"):
        given = problem.stack.values_of(FOLD)
        count = len(set(given))
        if None in given:
            reason = "some instances have none"
        elif not 2 <= count <= _MAX_FOLDS:
            reason = f"it takes from 2 to {_MAX_FOLDS} values to be one"
        else:
            return _Folds(np.array(given), count, f"the dataset's {count} folds", [])
        notes.append(f"The attribute '{FOLD}' is not used as the fold: {reason}.")
    clusters = problem.clusters
    if not clusters.numbers.any():
        raise PerfkbError(
            "a selector is scored on what it was not trained on, "
            f"but there is only {clusters.label}"
        )
    numbers = seeded_folds(clusters.numbers)
    count = int(numbers.max())
    label = f"{count} seeded folds"
    if cluster:
        label += f" of {clusters.label}"
    return _Folds(numbers, count, label, notes)


def _cross_validated(problem: SelectionProblem, folds: _Folds) -> tuple[Ends, Counter[str]]:
    """Return how each instance ends, and in how many folds each strategy was chosen."""
    strategies = Counter[str]()
    ends = Ends.of(np.zeros(len(folds.numbers), int))
    for turn, fold in enumerate(np.unique(folds.numbers), 1):
        _PROGRESS.debug("Training the selector on fold %d of %d", turn, folds.total)
        trained = problem.trained(np.flatnonzero(folds.numbers != fold))
        strategies[problem.strategy(trained)] += 1
        tested = np.flatnonzero(folds.numbers == fold)
        found = trained.ends(problem.runs, problem.described.features, tested)
        for whole, part in zip(ends, found, strict=True):
            whole[tested] = part
    return ends, strategies


def _each_instance(matrix: Matrix, folds: _Folds, ends: Ends, ways: Cells, basis: Basis) -> Answer:
    algorithms = np.array(matrix.algorithms, object)[ends.algorithm]
    algorithms[ends.presolved] = None
    columns = {
        "instance": matrix.instances,
        "fold": [plain(fold) for fold in folds.numbers.tolist()],
        "algorithm": algorithms.tolist(),
        **dict(zip(("score", "sbs", "vbs"), ways.score.tolist(), strict=True)),
        "solved": (ways.solved_share[0] == 1).tolist(),
        "delay": ends.delay.tolist(),
    }
    return Answer.of(list(columns), zip(*columns.values(), strict=True), basis)


def _ways(problem: SelectionProblem, ends: Ends) -> Cells:
    """Return three rows: the selector's runs, the single best's and the virtual best's.

    The criterion judges the selector's runs again, once their delay has made them later.
    """
    stack, matrix = problem.stack, problem.matrix
    selection, criterion = stack.selection, stack.criterion
    single = np.full_like(ends.algorithm, first_best(matrix.q.sum(axis=1)))
    ways = stack.at(np.array([ends.algorithm, single, matrix.q.argmax(axis=0)]))
    if not (problem.reads_time and (ends.delay.any() or ends.presolved.any())):
        return ways
    delayed = merged(criterion, selection.groups, _delayed_runs(selection, matrix, ends))
    worst = len(criterion.classes)
    filled = f"""(
        select name, group_id, algorithm, id as instance, coalesce(class, {worst}) as class, value
        from (select id, name from {stack.members("instance")})
        left join {delayed.table} on instance = id)"""
    wanted = delayed.columns.listed("q", "score", "solved_share")
    found = selection.workspace.arrays(
        f"select {wanted} from {delayed.readable(filled)} order by name"
    )
    unquantified = np.ma.getmaskarray(found["q"])
    if unquantified.any():
        instance = matrix.instances[unquantified.argmax()]
        raise PerfkbError(
            f"{criterion.criterion.name} has no score for the run on '{instance}' "
            "once feature costs are added",
            hint="Use a criterion with a penalty, such as `par10`.",
        )
    shares = ways.solved_share.astype(float)
    ways.q[0], ways.score[0], shares[0] = found.values()
    return ways._replace(solved_share=shares)


def _delayed_runs(selection: Selection, matrix: Matrix, ends: Ends) -> str:
    """Return a subquery of the deciding runs, with their delay added to their time."""
    staged = selection.workspace.stage_columns(
        {
            "name": ("text", matrix.instances),
            "chosen": ("text", (matrix.algorithms[at] for at in ends.algorithm)),
            "delay": ("double", ends.delay.tolist()),
            "presolved": ("boolean", ends.presolved.tolist()),
        }
    )
    time = selection.columns("run")["time"].text
    instances, algorithms = (selection.dataset.table(owner) for owner in ("instance", "algorithm"))
    return f"""(
        select r.* replace (
            0 as group_id, a.id as algorithm, i.id as instance,
            if(presolved, 'solved', status) as status,
            if(presolved, 0, {time}) + delay as {time})
        from {staged} s join (select id, name from {instances}) i using (name)
        join (select id, name from {algorithms}) a on a.name = chosen
        left join {selection.runs()} r on r.algorithm = a.id and r.instance = i.id
        where presolved or status is not null)"""


def _charges(problem: SelectionProblem, ends: Ends) -> list[str]:
    """Return notes on what the features cost."""
    if not any(step.costs.any() for step in problem.described.features.steps):
        return ["No feature costs are recorded, so none are charged."]
    if not problem.reads_time:
        return ["The criterion does not read the time, so feature costs do not count."]
    note = f"Features cost {ends.cost.mean():.3g} s on average, which is charged"
    if ends.presolved.any():
        note += f", and solved {counted(int(ends.presolved.sum()), 'instance')}"
    notes = [f"{note}."]
    if problem.described.unrecorded:
        count = counted(problem.described.unrecorded, "instance")
        notes.append(
            f"Where a feature cost is not recorded ({count}), the highest recorded one stands in."
        )
    return notes
