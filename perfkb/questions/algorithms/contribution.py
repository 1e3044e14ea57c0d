"""The question `contribution`: what each algorithm adds to the virtual best."""

from typing import Any

import numpy as np

from perfkb.analysis.contributions import contributions
from perfkb.answers.answer import Answer
from perfkb.expressions.rounding import TIE
from perfkb.questions.performances import Performances
from perfkb.questions.stacks import Stack, solved_counts

_NO_PENALTY = (
    "The criterion has no penalty below these runs, "
    "so gains count from the worst performance on each instance."
)


def contribution(stack: Stack) -> list[Answer]:
    penalties = _penalties(stack)
    marginal, shapley, unique = np.zeros((3, len(stack.groups), stack.algorithms))
    for matrix in stack.matrix_blocks():
        floor = np.repeat(np.array(penalties, float), len(matrix.instances) // len(stack.groups))
        gains = contributions(matrix.q, np.fmin(floor, matrix.q.min(axis=0)))
        marginal += stack.by_group(gains[0]).sum(axis=2) / stack.instances
        shapley += stack.by_group(gains[1]).sum(axis=2) / stack.instances
        solved_by_one = np.count_nonzero(matrix.solved_share, axis=0) == 1
        unique += stack.by_group(matrix.solved_share * solved_by_one).sum(axis=2)
    # Values that differ only by rounding keep the order of their names.
    rounding = TIE * shapley.max(axis=1, keepdims=True)
    orders = np.argsort(-np.round(shapley / np.where(rounding, rounding, 1)), kind="stable")

    def answer(
        performances: Performances, penalty: float | None, order: list[int], *figures: list[Any]
    ) -> Answer:
        rows = list(zip(matrix.algorithms, *figures, strict=True))
        basis = performances.basis.noting(_NO_PENALTY) if penalty is None else performances.basis
        columns = ("algorithm", "marginal", "shapley", "unique")
        return Answer.of(columns, map(rows.__getitem__, order), basis)

    figures = marginal.tolist(), shapley.tolist(), solved_counts(unique[..., None])
    return stack.each(answer, penalties, orders.tolist(), *figures)


def _penalties(stack: Stack) -> list[float | None]:
    """Return what running nothing is worth, if the criterion says so and no run is worth less."""
    worst = stack.criterion.quantifications[-1]
    penalty = worst.at(None) if worst and not stack.criterion.classes[-1].value else None
    if penalty is None or penalty <= stack.whole.classes.lowest_quantification:
        return [penalty] * len(stack.groups)
    return [
        penalty if penalty <= own.classes.lowest_quantification else None for own in stack.groups
    ]
