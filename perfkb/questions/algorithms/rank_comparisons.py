"""`test = ranks`: which of two algorithms is better, by the order of their results."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from perfkb.analysis.arrays import Array, size_of
from perfkb.analysis.rank_tests import LEVEL, Outcome, mann_whitney, signed_ranks
from perfkb.analysis.resampling import cluster_sums
from perfkb.answers.answer import Answer
from perfkb.questions.algorithms.figures import in_order, members_of
from perfkb.questions.algorithms.observations import (
    clusters_of,
    observes_repetitions,
    repetitions_of,
)
from perfkb.questions.algorithms.pairs import Pairs, Tested, others, tested
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.per_group import PerGroup, mapped
from perfkb.questions.performances import Performances
from perfkb.questions.selection import Selection
from perfkb.questions.stacks import Stack, over_stacks

_COLUMNS = ("ratio", "direction", "wins", "ties", "losses", "a12", "p")


def against(selection: Selection, baselines: PerGroup[AlgorithmSet]) -> PerGroup[Answer]:
    """Return a row for each algorithm, with a test of its own against the baseline."""
    members_of(selection, baselines)  # refuses a baseline that is out of scope
    arguments = mapped(selection.clauses, lambda baseline: {"baseline": baseline}, baselines)
    return over_stacks(selection.clauses, _against, in_order(selection), arguments)


def _against(stack: Stack, baseline: AlgorithmSet) -> list[Answer]:
    sides = others(stack, baseline)

    def answer(performances: Performances, found: list[Tested]) -> Answer:
        rows = [{"algorithm": name, **row} for (name,), (row, _) in zip(sides, found, strict=True)]
        if len(sides) < stack.algorithms:
            rows.append({"algorithm": baseline.names[0], **dict.fromkeys(_COLUMNS), "ratio": 1.0})
        basis = performances.basis.with_details(test=_method(stack, None))
        return Answer(["algorithm", *_COLUMNS], rows, basis)

    return stack.each(answer, tested(stack, sides, baseline, partial(by_ranks, None)))


def by_ranks(cluster: Named | None, pairs: Pairs) -> Iterator[Tested]:
    stack = pairs.stack
    clusters = clusters_of(stack, cluster)
    if observes_repetitions(stack):
        runs = pairs.runs(repetitions_of(stack, quantified=False))
        outcomes = [mann_whitney(mine.places, theirs.places) for mine, theirs in runs]
    else:
        outcomes = _over_instances(pairs, clusters.numbers)
    directions = (
        "unclear" if stack.is_estimated or p >= LEVEL else "better" if lead > 0 else "worse"
        for lead, p, _ in outcomes
    )
    method = _method(stack, cluster)
    for row, (_, p, a12) in zip(pairs.rows(directions), outcomes, strict=True):
        row.update(a12=a12, p=None if stack.is_estimated else p)
        yield Tested(row, method)


def _method(stack: Stack, cluster: Named | None) -> str:
    if stack.is_estimated:
        return "No test, since estimated runs are no evidence"
    if observes_repetitions(stack):
        return "Mann-Whitney's test over the repetitions"
    return f"Wilcoxon's signed-rank test over the {'clusters' if cluster else 'instances'}"


def _over_instances(pairs: Pairs, clusters: Array) -> list[Outcome]:
    """A win over a run without a score, whose size is NaN, outranks all others."""
    if pairs.stack.criterion.score_line:
        sizes = np.abs(pairs.mine.score - pairs.theirs.score)
    else:
        sizes = np.abs(pairs.mine.q - pairs.theirs.q)
    beyond = 1 + size_of(np.nan_to_num(sizes))[:, None] * len(clusters)
    differences = pairs.signs * np.where(np.isnan(sizes), beyond, sizes)
    found = signed_ranks(cluster_sums(differences, clusters) / np.bincount(clusters))
    chances = ((1 + pairs.signs.mean(axis=1)) / 2).tolist()
    return [Outcome(lead, p, a12) for (lead, p, _), a12 in zip(found, chances, strict=True)]
