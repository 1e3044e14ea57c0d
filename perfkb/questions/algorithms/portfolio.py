"""The question `portfolio`: algorithms that run side by side."""

from perfkb.analysis.portfolios import Portfolio, best_portfolios
from perfkb.answers.answer import Answer
from perfkb.criteria.compiled import CompiledCriterion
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


def portfolio(
    performances: Performances,
    k: float,
    including: AlgorithmSet | None = None,
    all: object = False,
    budget: float = BUDGET,
) -> Answer:
    k = checked_size(k)
    budget = checked_budget(budget)
    every_size = checked_switch("all", all)
    required = including.members if including else ()
    if len(required) > k:
        included = counted(len(required), "algorithm")
        raise PerfkbError(f"a portfolio of {k} cannot include {included}")
    matrix = matrix_of(performances, "name")

    largest = min(k, len(matrix.algorithms))
    smallest = max(1, len(required)) if every_size else largest
    fixed = matrix.rows_of(each.name for each in required)
    found = list(best_portfolios(matrix.q, range(smallest, largest + 1), fixed, budget))

    notes = []
    if largest < k:
        notes.append(f"No portfolio is larger than the {counted(largest, 'algorithm')} in scope.")
    if any(not each.proven for each in found):
        notes.append(unproven(budget))
    columns = ("size", "algorithms", "score", "solved", "proven", "bound")
    rows = [_row(performances.criterion, matrix, each) for each in found]
    return Answer.of(columns, rows, performances.basis.noting(*notes))


def _row(criterion: CompiledCriterion, matrix: Matrix, found: Portfolio) -> tuple[object, ...]:
    cells = matrix.best_of(found.members)
    names = [matrix.algorithms[at] for at in found.members]
    score = bound = criterion.mean_score(matrix.q[cells], matrix.score[cells])
    if not found.proven:
        bound = criterion.score_at(matrix.q[cells].mean() + found.slack)
    return len(names), names, score, solved_count(matrix.solved_share[cells]), found.proven, bound
