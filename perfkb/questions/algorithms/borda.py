"""The question `borda`: the MiniZinc Challenge's pairwise points."""

import math

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.borda import borda_points
from perfkb.analysis.comparisons import Placings
from perfkb.answers.answer import Answer
from perfkb.expressions.rounding import TIE
from perfkb.expressions.tree import word
from perfkb.questions.algorithms.observations import values_of
from perfkb.questions.matrix import Matrix, matrix_of, solved_count
from perfkb.questions.performances import Performances


def borda(performances: Performances) -> Answer:
    """The criterion says which result is better. Time only shares out a point between equals."""
    matrix = matrix_of(performances, "name")
    classes = performances.criterion.classes
    is_result = np.array([False, *(each.solved or each.value is not None for each in classes)])
    is_timed = [each.value is not None and word(each.value) == "time" for each in classes]
    signs = np.array([0, *(each.sign for each in classes)]) * ~np.array([False, *is_timed])
    placings = Placings(matrix.classes, signs[matrix.classes] * np.nan_to_num(matrix.value))
    timed, has_result = np.array([False, *is_timed])[matrix.classes], is_result[matrix.classes]
    times = matrix.value
    if not timed[has_result].all():
        times = np.where(timed, times, _times(performances, matrix))
    if performances.criterion.criterion.whole_seconds:
        times = np.where(_keeps_fractions(performances), times, np.floor(times))
    points = borda_points(placings, has_result, times)

    rows: list[tuple[int, str, float, float]] = []
    for place, at in enumerate(np.argsort(-points, kind="stable"), 1):
        is_tied = rows and math.isclose(points[at], rows[-1][2], rel_tol=TIE)
        solved = solved_count(matrix.solved_share[at])
        rows.append(
            (rows[-1][0] if is_tied else place, matrix.algorithms[at], float(points[at]), solved)
        )
    basis = performances.basis
    if basis.mixed:
        basis = basis.noting("For the points, a mixed outcome counts as its worst class.")
    return Answer.of(("rank", "algorithm", "points", "solved"), rows, basis)


def _keeps_fractions(performances: Performances) -> Array:
    """For each instance, whether its file says that the points were shared by exact times."""
    if "exact_times" not in performances.selection.columns("instance"):
        return np.array(False)
    return np.array([value == 1 for value in values_of(performances, "exact_times")])


def _times(performances: Performances, matrix: Matrix) -> Array:
    """The median time of each pair's runs, or NaN."""
    selection = performances.selection
    times = np.full(matrix.value.shape, np.nan)
    if "time" not in selection.columns("run"):
        return times

    def places(owner: str) -> str:
        return f"""(select id as {owner}, row_number() over (order by name) - 1 as at_{owner}
            from {performances.chosen(owner)})"""

    time = selection.columns("run")["time"].text
    found = selection.workspace.arrays(
        f"""select at_algorithm, at_instance, median({time}) as time
        from {performances.runs}
        join {places("algorithm")} using (algorithm) join {places("instance")} using (instance)
        group by 1, 2 having time is not null"""
    )
    times[found["at_algorithm"], found["at_instance"]] = found["time"]
    return times
