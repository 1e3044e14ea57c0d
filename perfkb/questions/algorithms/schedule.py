"""The question `schedule`: algorithms that take turns on one core."""

import math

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
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope


def schedule(scope: Scope, k: float | None = None, budget: float = BUDGET) -> Answer:
    most, budget = None if k is None else checked_size(k), checked_budget(budget)
    if "time" not in scope.columns("run"):
        raise PerfkbError(
            f"a schedule shares out time, but the dataset '{scope.dataset.name}' has no times"
        )
    if (cutoff := scope.cutoff) is None:
        hint = "Say how much there is, as in `schedule using par2 cutoff 60`."
        raise PerfkbError(
            "a schedule shares out the time up to the cutoff, and the dataset has none", hint=hint
        )
    performances = Performances(scope, reads="order")
    matrix = matrix_of(performances, "name")
    times = solving_times(performances, matrix)
    found = best_schedule(times, cutoff, most or len(times), budget)
    order = sorted(np.flatnonzero(found.slices >= 0), key=lambda at: found.slices[at])
    solved = (
        np.logical_or.accumulate(times[order] <= found.slices[order, None]).sum(axis=1).tolist()
    )
    seconds = _filled(found.slices[order].tolist(), cutoff)
    proven = found.bound == found.solved
    rows = [
        (matrix.algorithms[at], *row, proven, found.bound)
        for at, *row in zip(order, seconds, solved, strict=True)
    ]
    notes = [] if proven else [unproven(budget)]
    if performances.basis.mixed:
        notes.append(
            "A slice counts on an instance only if its algorithm solved it in every repetition."
        )
    if not rows:
        notes.append("No algorithm solves any of these instances within the cutoff.")
    return Answer.of(
        ("algorithm", "seconds", "solved", "proven", "bound"),
        rows,
        performances.basis.noting(*notes),
    )


def solving_times(performances: Performances, matrix: Matrix) -> Array:
    """The time of each run that the criterion counts as solved; infinite for the others."""
    criterion, scope, times = performances.criterion.criterion, performances.scope, matrix.value
    if not all(
        each.value and each.value.span.text == "time" for each in criterion.classes if each.solved
    ):
        using = parse_expression(f"par2(repetitions = {criterion.repetitions})")
        times = matrix_of(
            Performances(Scope(scope.store, scope.clauses._replace(using=using))), "name"
        ).value
    return np.where(matrix.solved & ~np.isnan(times), np.maximum(times, 0), np.inf)


def _filled(seconds: list[float], cutoff: float) -> list[float]:
    """The last algorithm has all the time that is left."""
    if not seconds:
        return []
    rest = cutoff - sum(seconds[:-1])
    return [
        *seconds[:-1],
        max(seconds[-1], math.nextafter(rest, 0) if sum(seconds[:-1]) + rest > cutoff else rest),
    ]
