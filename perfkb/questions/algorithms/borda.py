"""The question `borda`: the MiniZinc Challenge's pairwise points."""

import math

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.borda import borda_points
from perfkb.answers.answer import Answer
from perfkb.expressions.rounding import TIE
from perfkb.expressions.tree import word
from perfkb.questions.performances import Performances
from perfkb.questions.stacks import Stack, solved_counts


def borda(stack: Stack) -> list[Answer]:
    """The criterion says which result is better. Time only shares out a point between equals."""
    matrix, classes = stack.matrix, stack.criterion.classes
    is_result = np.array([False, *(kind.solved or kind.value is not None for kind in classes)])
    is_time = np.array(
        [False, *(bool(kind.value and word(kind.value) == "time") for kind in classes)]
    )
    timed, has_result = is_time[matrix.classes], is_result[matrix.classes]
    times = matrix.value
    if not timed[has_result].all():
        times = np.where(timed, times, _times(stack))
    if stack.criterion.criterion.whole_seconds:
        times = np.where(_keeps_fractions(stack), times, np.floor(times))
    merits = np.where(timed, 0, stack.merits(matrix.classes, matrix.value))
    points = stack.by_group(borda_points(matrix.classes, merits, has_result, times)).sum(axis=2)

    def answer(performances: Performances, totals: list[float], solved: list[float]) -> Answer:
        found = sorted(zip(matrix.algorithms, totals, solved, strict=True), key=lambda row: -row[1])
        rows: list[tuple[int, str, float, float]] = []
        for place, (name, total, count) in enumerate(found, 1):
            is_tied = rows and math.isclose(total, rows[-1][2], rel_tol=TIE)
            rows.append((rows[-1][0] if is_tied else place, name, total, count))
        basis = performances.basis
        if basis.mixed:
            basis = basis.noting(
                "For the points, a run that failed in any repetition counts as failed."
            )
        return Answer.of(("rank", "algorithm", "points", "solved"), rows, basis)

    return stack.each(answer, points.tolist(), solved_counts(stack.by_group(matrix.solved_share)))


def _keeps_fractions(stack: Stack) -> Array:
    """Return for each instance whether its file says that points were shared by exact times."""
    if "exact_times" not in stack.selection.columns("instance"):
        return np.array(False)
    return np.array([value == 1 for value in stack.values_of("exact_times")])


def _times(stack: Stack) -> Array:
    """Return the median time of each pair's runs, or NaN."""
    times = np.full(stack.matrix.value.shape, np.nan)
    if time := stack.selection.columns("run").get("time"):
        found = stack.selection.workspace.arrays(
            f"""select a.place as y, i.place as x, median(r.{time.text}) as time
            from {stack.whole.runs} r
            join {stack.members("instance")} i on i.group_id = r.group_id and i.id = r.instance
            join {stack.members("algorithm")} a on a.id = r.algorithm
            group by 1, 2 having time is not null"""
        )
        times[found["y"], found["x"]] = found["time"]
    return times
