"""The question `portfolio`: algorithms that run side by side."""

from perfkb.analysis.arrays import blocks, size_of
from perfkb.analysis.portfolios import best_portfolios
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted
from perfkb.questions.algorithms.search_arguments import (
    BUDGET,
    checked_budget,
    checked_size,
    checked_switch,
    unproven,
)
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.matrix import Matrix, matrix_of, solved_count
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope


def portfolio(
    scope: Scope,
    k: float,
    including: AlgorithmSet | None = None,
    all: object = False,
    budget: float = BUDGET,
) -> Answer:
    k, budget, required = (
        checked_size(k),
        checked_budget(budget),
        including.members if including else (),
    )
    all = checked_switch("all", all)
    if len(required) > k:
        raise PerfkbError(
            f"a portfolio of {k} cannot include {counted(len(required), 'algorithm')}"
        )
    scope.ids("algorithm", required)
    performances = Performances(scope)
    matrix = matrix_of(performances, "name")
    notes, largest = [], min(k, len(matrix.algorithms))
    if largest < k:
        notes.append(f"No portfolio is larger than the {counted(largest, 'algorithm')} in scope.")
    sizes, rows = range(max(1, len(required)) if all else largest, largest + 1), []
    for found in best_portfolios(
        matrix.q, sizes, matrix.rows_of(each.name for each in required), budget
    ):
        cells = matrix.best_of(found.members)
        names, score = (
            [matrix.algorithms[at] for at in found.members],
            float(matrix.score[cells].mean()),
        )
        slope = 0.0 if found.proven else _score_per_quantification(matrix)
        bound = None if slope is None else score + slope * found.slack
        solved = solved_count(matrix.solved_share[cells])
        rows.append((len(names), names, score, solved, found.proven, bound))
    if any(not proven for *_, proven, _ in rows):
        notes.append(unproven(budget))
    columns = ("size", "algorithms", "score", "solved", "proven", "bound")
    return Answer.of(columns, rows, performances.basis.noting(*notes))


def _score_per_quantification(matrix: Matrix) -> float | None:
    """None where the score is no linear function of the quantification, so that its mean has no bound."""
    q, score = matrix.q.ravel(), matrix.score.ravel()
    low, high, rounding = q.argmin(), q.argmax(), 1e-9 * size_of(score)
    slope = float((score[high] - score[low]) / (q[high] - q[low]))
    errors = (score[part] - score[low] - slope * (q[part] - q[low]) for part in blocks(len(q), 1))
    return None if any(size_of(error) > rounding for error in errors) else slope
