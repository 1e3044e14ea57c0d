"""The question `schedule`: algorithms that take turns on one core."""

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.analysis.schedule_search import Schedule
from perfkb.analysis.schedules import Turn, best_schedules, turns_of
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import word
from perfkb.questions.algorithms.search_arguments import (
    BUDGET,
    checked_budget,
    checked_size,
    unproven,
)
from perfkb.questions.matrix import matrices
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Performances
from perfkb.questions.selection import Selection
from perfkb.questions.stacks import Stack


def schedule(stack: Stack, k: float | None = None, budget: float = BUDGET) -> list[Answer]:
    most = stack.algorithms if k is None else checked_size(k)
    budget = checked_budget(budget)
    cutoff = _time_to_share(stack.selection)
    times = stack.by_group(solving_times(stack))
    schedules = best_schedules(times, cutoff, most, budget)

    def answer(performances: Performances, found: Schedule, turns: list[Turn]) -> Answer:
        proven = found.bound == found.solved
        rows = [
            (stack.matrix.algorithms[algorithm], seconds, solved, proven, found.bound)
            for algorithm, seconds, solved in turns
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

    slices = np.array([found.slices for found in schedules])
    return stack.each(answer, schedules, turns_of(slices, times, cutoff))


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


def solving_times(stack: Stack) -> Array:
    """Return the time of each run that the criterion counts as solved, and infinity for others."""
    criterion, selection, times = stack.criterion.criterion, stack.selection, stack.matrix.value
    if not all(
        kind.value and word(kind.value) == "time" for kind in criterion.classes if kind.solved
    ):
        par2 = parse_expression(f"par2(repetitions = {criterion.repetitions})")
        timed = selection.of(selection.clauses._replace(using=par2))
        table = selection.store.remembered(
            ("solving times", stack.whole),
            lambda: PerformanceTable(timed, stack.whole.groups, selection.policy),
        )
        times = matrices(table, [stack.ids])[0].value
    return np.where(stack.matrix.solved & ~np.isnan(times), np.maximum(times, 0), np.inf)
