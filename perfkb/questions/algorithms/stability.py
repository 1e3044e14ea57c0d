"""The question `stability`: which places in a ranking the data supports."""

from typing import Any

from perfkb.analysis.rank_bootstrap import RESAMPLES, over_instances, over_repetitions
from perfkb.answers.answer import Answer
from perfkb.questions.algorithms.observations import groups_of, runs_on_one_instance
from perfkb.questions.asking import ask
from perfkb.questions.catalogue import Catalogue
from perfkb.questions.clauses import Named
from perfkb.questions.matrix import matrix_of
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope


def stability(scope: Scope, cluster: Named | None = None) -> Answer:
    performances = Performances(scope)
    matrix, groups = matrix_of(performances, "name"), groups_of(performances, cluster)
    found, basis = None, groups.label
    if groups.numbers.any():
        found = over_instances(matrix.q, groups.numbers)
    elif len(matrix.instances) == 1 and scope.dataset.repeated:
        samples = [(runs.q, runs.classes) for runs in runs_on_one_instance(performances, matrix)]
        if any(len(q) > 1 for q, _ in samples):
            found = over_repetitions(samples, performances.criterion.criterion.repetitions)
            basis = "each algorithm's repetitions"
    ranked = ask(Catalogue(scope.store)["rank"], scope, {}).rows
    ranking = [(row["algorithm"], row["rank"], row["score"]) for row in ranked]
    rows: list[tuple[Any, ...]] = []
    for at, (name, rank, score) in zip(
        matrix.rows_of(row[0] for row in ranking), ranking, strict=True
    ):
        if found:
            low, high, first = (each[at].item() for each in found)
            rows.append((name, rank, min(low, rank), max(high, rank), first, score))
        else:
            rows.append((name, rank, None, None, None, score))
    note = f"The middle 95% of the ranks, and the share of first places, in {RESAMPLES:,} resamples of {basis}."
    if not found:
        note = f"There is only {basis} to resample."
    return Answer.of(
        ("algorithm", "rank", "low", "high", "first", "score"),
        rows,
        performances.basis.noting(note),
    )
