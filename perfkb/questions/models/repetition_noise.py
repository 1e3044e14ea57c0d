"""How far each configuration's score would vary if its runs were repeated."""

from collections.abc import Sequence

import numpy as np

from perfkb.influence.arrays import MEDIAN_VARIANCE, significant
from perfkb.influence.learners.sample import Repetitions
from perfkb.questions.matrix import Matrix
from perfkb.questions.performances import Performances

_FROM_MIDDLE = """if(count(*) >= 5, nullif(
    (quantile_cont(score, 0.67) - quantile_cont(score, 0.33)) * (1 + 1.5 / count(*)) / 0.88, 0
) ** 2, null)"""
"""A variance that a few slow runs move as little as they move the median. It needs five runs.

The middle third of a normal distribution is 0.88 deviations wide, and that of a few runs less.
"""
_DIGITS = 6
"""Further digits of a variance depend on the order in which the database adds up."""


def repetitions_of(
    performances: Performances, matrix: Matrix, groups: Sequence[list[int]]
) -> Repetitions | None:
    """Return the noise of each algorithm's mean over each group of instances, group by group."""
    selection, criterion = performances.selection, performances.criterion
    if not selection.groups.has_repetitions:
        return None
    judged = criterion.judged(performances.runs)
    variance = "var_samp(score)"
    if criterion.criterion.repetitions == "median":
        variance = f"{MEDIAN_VARIANCE} * coalesce({_FROM_MIDDLE}, {variance})"
    groups_table = selection.workspace.stage_columns(
        {
            "name": ("text", [matrix.instances[at] for group in groups for at in group]),
            "part": ("integer", [number for number, group in enumerate(groups) for _ in group]),
        }
    )
    rows = selection.workspace.rows(
        f"""select part, a.name, avg(variance), sum(freedom) from (
            select algorithm, instance, count(*) - 1 as freedom, {variance} / count(*) as variance
            from (select *, {criterion.score} as score from ({judged}))
            group by all having count(score) > 1
        ) p
        join {selection.dataset.table("algorithm")} a on a.id = p.algorithm
        join {selection.dataset.table("instance")} i on i.id = p.instance
        join {groups_table} g on g.name = i.name group by all"""
    )
    errors = np.full((len(groups), len(matrix.algorithms)), np.nan)
    freedoms = np.zeros(errors.shape)
    position = {name: number for number, name in enumerate(matrix.algorithms)}
    for part, algorithm, mean_variance, freedom in rows:
        error = (mean_variance / len(groups[part])) ** 0.5
        errors[part, position[algorithm]] = significant(error, _DIGITS)
        freedoms[part, position[algorithm]] = freedom
    return Repetitions(errors.ravel(), freedoms.ravel()) if rows else None
