"""The question `stability`: which places in a ranking the data supports."""

from collections.abc import Iterable

from perfkb.analysis.rank_bootstrap import RESAMPLES, Stability, over_instances, over_repetitions
from perfkb.answers.answer import Answer
from perfkb.questions.algorithms.observations import (
    Repetitions,
    clusters_of,
    observes_repetitions,
    repetitions_of,
)
from perfkb.questions.clauses import Named
from perfkb.questions.performances import Performances
from perfkb.questions.query_views import ranking
from perfkb.questions.stacks import Stack

_COLUMNS = ("algorithm", "rank", "low", "high", "first", "score")


def stability(stack: Stack, cluster: Named | None = None) -> list[Answer]:
    clusters = clusters_of(stack, cluster)
    found: Iterable[Stability | None] = [None] * len(stack.groups)
    resampled, without = clusters.label, f"There is only {clusters.label} to resample."
    if stack.is_estimated:
        without = "Nothing is resampled, since estimated runs are no evidence."
    elif clusters.numbers.any():
        found = over_instances(stack.by_group(stack.matrix.q), clusters.numbers)
    elif observes_repetitions(stack):
        found = (_over_repetitions(stack, runs) for runs in repetitions_of(stack))
        resampled = "each algorithm's repetitions"
    method = (
        "The middle 95% of the ranks, and the share of first places, "
        f"in {RESAMPLES:,} resamples of {resampled}."
    )
    whole = stack.whole
    select = f"select group_id, algorithm, rank, score from ({ranking(whole)}) order by rank, 2"
    rankings = stack.selection.store.remembered(select, lambda: whole.groups.fetch(select))

    def answer(performances: Performances, own: Stability | None) -> Answer:
        rows = []
        for name, rank, score in rankings[performances.group]:
            at, low, high, first = stack.rows[name], None, None, None
            if own:
                low, high, first = min(own.low[at], rank), max(own.high[at], rank), own.first[at]
            rows.append((name, rank, low, high, first, score))
        return Answer.of(_COLUMNS, rows, performances.basis.noting(method if own else without))

    return stack.each(answer, found)


def _over_repetitions(stack: Stack, repetitions: list[Repetitions]) -> Stability | None:
    if all(len(runs.q) == 1 for runs in repetitions):
        return None
    samples = [(runs.q, runs.classes) for runs in repetitions]
    return over_repetitions(samples, stack.criterion.criterion.repetitions)
