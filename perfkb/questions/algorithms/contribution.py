"""The question `contribution`: what each algorithm adds to the virtual best."""

import numpy as np

from perfkb.analysis.contributions import total_contributions
from perfkb.answers.answer import Answer
from perfkb.expressions.rounding import TIE
from perfkb.questions.matrix import matrix_blocks, solved_count
from perfkb.questions.performances import Performances

_NO_PENALTY = (
    "The criterion has no penalty below these runs, "
    "so gains count from the worst performance on each instance."
)


def contribution(performances: Performances) -> Answer:
    basis = performances.basis
    penalty = _penalty(performances)
    marginal, shapley, unique = np.zeros((3, basis.algorithms))
    for matrix in matrix_blocks(performances):
        floor = matrix.q.min(axis=0) if penalty is None else np.full(len(matrix.instances), penalty)
        totals = total_contributions(matrix.q, floor)
        marginal += totals.marginal / basis.instances
        shapley += totals.shapley / basis.instances
        solved_by_one = np.count_nonzero(matrix.solved_share, axis=0) == 1
        unique += matrix.solved_share[:, solved_by_one].sum(axis=1)
    # Values that differ only by rounding keep the order of their names.
    rounding = TIE * shapley.max() or 1
    order = np.argsort(-np.round(shapley / rounding), kind="stable")
    rows = [
        (matrix.algorithms[at], float(marginal[at]), float(shapley[at]), solved_count(unique[at]))
        for at in order
    ]
    if penalty is None:
        basis = basis.noting(_NO_PENALTY)
    return Answer.of(("algorithm", "marginal", "shapley", "unique"), rows, basis)


def _penalty(performances: Performances) -> float | None:
    """What running no algorithm is worth, if the criterion says so and no run is worth less."""
    criterion = performances.criterion
    worst = criterion.quantifications[-1]
    if not worst or criterion.classes[-1].value:
        return None
    penalty = worst.at(None)
    if penalty is None or penalty <= performances.whole.classes.lowest_quantification:
        return penalty
    return penalty if penalty <= performances.classes.lowest_quantification else None
