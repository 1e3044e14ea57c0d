"""`missing estimate`: values for the runs that a sparse design, such as a race, has left out."""

import math

import numpy as np

from perfkb.analysis.two_way import effects_of
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.errors import PerfkbError
from perfkb.expressions.sql import literal
from perfkb.questions.groups import Groups
from perfkb.questions.judged_runs import merged
from perfkb.questions.judging import Judging


def estimates(judging: Judging) -> str:
    """Return a subquery of algorithm, instance, class and value, for all pairs that runs link.

    All runs of the dataset count, so that no clause changes an estimate. One beyond the worst
    measured value is a failure, if any run has failed.
    """
    criterion, workspace = judging.criterion, judging.workspace
    best = criterion.classes[0]
    everything = Groups(workspace, judging.dataset)
    measured = merged(criterion, everything, everything.tagged(judging.runs)).table
    cells = workspace.arrays(
        f"""select algorithm, instance, coalesce(if(class = 1, value, null), 'nan'::double) as value
        from {measured} order by 1, 2"""
    )
    values, failed = cells["value"], ~np.isfinite(cells["value"])
    if failed.all():
        raise PerfkbError(
            f"`missing estimate` needs solved runs with values, and {criterion.criterion.name} "
            "gives none",
            hint="Use a criterion such as par2 or minimize(MEASURE), or `missing worst`.",
        )
    worst = float(best.sign * (best.sign * values[~failed]).min())
    algorithms, rows = np.unique(cells["algorithm"], return_inverse=True)
    instances, columns = np.unique(cells["instance"], return_inverse=True)
    effects = effects_of(rows, columns, np.where(failed, _failure(criterion, worst), values))
    of_algorithms = workspace.stage_columns(
        {
            "algorithm": ("integer", algorithms.tolist()),
            "own": ("double", effects.algorithms.tolist()),
            "part": ("integer", effects.parts[0].tolist()),
            "successes": ("integer", np.bincount(rows, ~failed).astype(int).tolist()),
        }
    )
    of_instances = workspace.stage_columns(
        {
            "instance": ("integer", instances.tolist()),
            "base": ("double", effects.instances.tolist()),
            "part": ("integer", effects.parts[1].tolist()),
        }
    )
    estimate = "(own * base)" if effects.is_product else "(own + base)"
    if (values[~failed] >= 0).all():
        estimate = f"greatest({estimate}, 0)"
    fails = f"successes = 0 or {best.sign} * ({estimate} - {literal(worst)}) < 0"
    return f"""(
        select algorithm, instance, if(fails, {len(criterion.classes)}, 1) as class,
            if(fails, null, {estimate}) as value
        from (
            select *, {fails if failed.any() else "false"} as fails
            from {of_algorithms} join {of_instances} using (part)))"""


def _failure(criterion: CompiledCriterion, worst: float) -> float:
    """Return a failed run's value in the fit: its penalty if scores are values, else the worst."""
    solved, failed = criterion.quantifications[0], criterion.quantifications[-1]
    if solved and failed and math.isclose(solved.score_at(worst) or 0, worst):
        return failed.score_at(None) or worst
    return worst
