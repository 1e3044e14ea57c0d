"""`test = ranks`: which of two algorithms is better, by the order of their results."""

from collections import defaultdict
from typing import Any

import numpy as np

from perfkb.analysis.arrays import Array, size_of
from perfkb.analysis.comparisons import ratio
from perfkb.analysis.rank_tests import LEVEL, Outcome, mann_whitney, signed_ranks
from perfkb.answers.answer import Answer
from perfkb.questions.algorithms.figures import in_order, members_of
from perfkb.questions.algorithms.observations import (
    Cells,
    Clusters,
    clusters_of,
    scores_of,
    signs_between,
    tally,
)
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.matrix import Matrix, matrix_of, with_matrices
from perfkb.questions.per_group import PerGroup
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Performances
from perfkb.questions.selection import Selection

_COLUMNS = ("ratio", "direction", "wins", "ties", "losses", "a12", "p")
_MISSING = np.array([-np.inf])
"""Under `missing worst`, an algorithm without runs has one that is worse than any other."""


def pairs_with(matrix: Matrix, baseline: AlgorithmSet) -> dict[str, list[list[int]]]:
    """Return the matrix's rows of each other algorithm and of the baseline."""
    base = sorted(matrix.rows_of(baseline.names))
    return {name: [[at], base] for at, name in enumerate(matrix.algorithms) if [at] != base}


def against(selection: Selection, baselines: PerGroup[AlgorithmSet]) -> PerGroup[Answer]:
    """Return a row for each algorithm, with a test of its own against the baseline."""
    members_of(selection, baselines)  # refuses a baseline that is out of scope

    def of_group(performances: Performances, baseline: AlgorithmSet) -> Answer:
        matrix = matrix_of(performances, "name")
        others = pairs_with(matrix, baseline)
        found, method = compared(performances, matrix, list(others.values()), None)
        rows = [{"algorithm": name, **row} for name, row in zip(others, found, strict=True)]
        for name in set(matrix.algorithms) - others.keys():
            rows.append({"algorithm": name, **dict.fromkeys(_COLUMNS), "ratio": 1.0})
        return Answer(["algorithm", *_COLUMNS], rows, performances.basis.with_details(test=method))

    return with_matrices(selection.clauses, of_group, in_order(selection), baselines)


def compared(
    performances: Performances, matrix: Matrix, pairs: list[list[list[int]]], cluster: Named | None
) -> tuple[list[dict[str, Any]], str]:
    """Return a row for each pair, and the name of the test."""
    clusters, basis = clusters_of(performances, cluster), performances.basis
    has_samples = basis.instances == 1 and performances.whole.groups.has_repetitions
    rows = []
    for sides in pairs:
        first, second = (_best_of(performances, matrix, side) for side in sides)
        signs = signs_between(performances, matrix, first, second)
        if has_samples:
            names = (matrix.algorithms[cells[0].item()] for cells in (first, second))
            outcome = mann_whitney(*(_runs(performances).get(name, _MISSING) for name in names))
        else:
            worth = matrix.score if performances.criterion.score_line else matrix.q
            outcome = _over_instances(signs, np.abs(worth[first] - worth[second]), clusters)
        p = None if basis.estimated else outcome.p
        direction = "better" if outcome.lead > 0 else "worse"
        has_scores = not np.isnan(matrix.q[first] + matrix.q[second]).any()
        scores = has_scores and scores_of(performances.criterion, matrix, first, second)
        rows.append(
            {
                "ratio": ratio(*scores) if scores else None,
                "direction": "unclear" if p is None or p >= LEVEL else direction,
                **tally(signs),
                "a12": outcome.a12,
                "p": p,
            }
        )
    if basis.estimated:
        return rows, "No test, since estimated runs are no evidence"
    if has_samples:
        return rows, "Mann-Whitney's test over the repetitions"
    return rows, f"Wilcoxon's signed-rank test over the {'clusters' if cluster else 'instances'}"


def _best_of(performances: Performances, matrix: Matrix, rows: list[int]) -> Cells:
    """Return the cells of these algorithms' virtual best, also where some have no score."""
    columns = np.arange(len(matrix.instances))
    best = np.full(len(columns), rows[0])
    for row in rows[1:]:
        own = np.full(len(columns), row)
        signs = signs_between(performances, matrix, (own, columns), (best, columns))
        best = np.where(signs > 0, own, best)
    return best, columns


def _over_instances(signs: Array, sizes: Array, clusters: Clusters) -> Outcome:
    """A win over a run without a score, whose size is NaN, outranks all others."""
    beyond = 1 + size_of(np.nan_to_num(sizes)) * len(sizes)
    differences = np.sign(signs) * np.nan_to_num(sizes, nan=beyond)
    means = np.bincount(clusters.numbers, differences) / np.bincount(clusters.numbers)
    return signed_ranks(means)._replace(a12=float(1 + np.sign(signs).mean()) / 2)


def _runs(performances: Performances) -> dict[str, Array]:
    whole = performances.whole
    places = whole.selection.store.remembered(("places", whole), lambda: _places(whole))
    return places[performances.group]


def _places(whole: PerformanceTable) -> dict[int, dict[str, Array]]:
    """Return numbers in the order of the runs, higher for better, by group and algorithm."""
    criterion = whole.criterion
    rows = whole.groups.workspace.rows(
        f"""select group_id, name, list(place) from (
            select group_id, algorithm as id,
                dense_rank() over (partition by group_id order by -class, {criterion.merit}) place
            from ({criterion.judged(whole.runs)})
        ) join {whole.groups.dataset.table("algorithm")} using (id) group by 1, 2"""
    )
    places: dict[int, dict[str, Array]] = defaultdict(dict)
    for group, name, own in rows:
        places[group][name] = np.array(own)
    return places
