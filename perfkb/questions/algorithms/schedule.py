"""The question `schedule`: algorithms that take turns on one core."""

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.schedules import best_schedule
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.questions.algorithms.search_arguments import (
    BUDGET,
    checked_budget,
    checked_size,
    unproven,
)
from perfkb.questions.matrix import Matrix, matrix_of
from perfkb.questions.performances import Performances, performances_of
from perfkb.questions.selection import Selection


def schedule(performances: Performances, k: float | None = None, budget: float = BUDGET) -> Answer:
    most = None if k is None else checked_size(k)
    budget = checked_budget(budget)
    cutoff = _time_to_share(performances.whole.selection)
    matrix = matrix_of(performances, "name")
    times = solving_times(performances, matrix)

    found = best_schedule(times, cutoff, most or len(times), budget)
    proven = found.bound == found.solved
    rows = [
        (matrix.algorithms[turn.algorithm], turn.seconds, turn.solved, proven, found.bound)
        for turn in found.turns(times, cutoff)
    ]

    notes = [] if proven else [unproven(budget)]
    if performances.basis.mixed:
        notes.append(
            "A slice counts on an instance only if its algorithm solved it in every repetition."
        )
    if not rows:
        notes.append("No algorithm solves any of these instances within the cutoff.")
    columns = ("algorithm", "seconds", "solved", "proven", "bound")
    return Answer.of(columns, rows, performances.basis.noting(*notes))


def _time_to_share(selection: Selection) -> float:
    if "time" not in selection.columns("run"):
        name = selection.dataset.name
        raise PerfkbError(f"a schedule shares out time, but the dataset '{name}' has no times")
    if selection.judging.cutoff is None:
        raise PerfkbError(
            "a schedule shares out the time up to the cutoff, and the dataset has none",
            hint="Say how much there is, as in `schedule using par2 cutoff 60`.",
        )
    return selection.judging.cutoff


def solving_times(performances: Performances, matrix: Matrix) -> Array:
    """The time of each run that the criterion counts as solved; infinite for the others."""
    criterion, selection = performances.criterion.criterion, performances.selection
    values = [each.value for each in criterion.classes if each.solved]
    if all(value and value.span.text == "time" for value in values):
        times = matrix.value
    else:
        par2 = parse_expression(f"par2(repetitions = {criterion.repetitions})")
        timed = Selection(selection.store, selection.clauses._replace(using=par2))
        times = matrix_of(performances_of(timed), "name").value
    return np.where(matrix.solved & ~np.isnan(times), np.maximum(times, 0), np.inf)
