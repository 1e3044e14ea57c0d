"""The question `stability`: which places in a ranking the data supports."""

from perfkb.analysis.rank_bootstrap import RESAMPLES, over_instances, over_repetitions
from perfkb.answers.answer import Answer
from perfkb.questions.algorithms.figures import asked
from perfkb.questions.algorithms.observations import clusters_of, runs_on_one_instance
from perfkb.questions.clauses import Named
from perfkb.questions.matrix import matrix_of
from perfkb.questions.per_group import required
from perfkb.questions.performances import Performances


def stability(performances: Performances, cluster: Named | None = None) -> Answer:
    whole = performances.whole.selection
    matrix = matrix_of(performances, "name")
    clusters = clusters_of(performances, cluster)
    found = None
    resampled = clusters.label
    note = f"There is only {resampled} to resample."
    if performances.basis.estimated:
        note = "Nothing is resampled, since estimated runs are no evidence."
    elif clusters.numbers.any():
        found = over_instances(matrix.q, clusters.numbers)
    elif len(matrix.instances) == 1 and whole.groups.has_repetitions:
        samples = [(runs.q, runs.classes) for runs in runs_on_one_instance(performances, matrix)]
        if any(len(q) > 1 for q, _ in samples):
            found = over_repetitions(samples, performances.criterion.criterion.repetitions)
            resampled = "each algorithm's repetitions"

    ranking = required(asked("rank", whole)[whole.clauses.keys[performances.group]])
    positions = matrix.rows_of(row["algorithm"] for row in ranking)
    rows = []
    for at, row in zip(positions, ranking, strict=True):
        low = high = first = None
        if found:
            low = min(int(found.low[at]), row["rank"])
            high = max(int(found.high[at]), row["rank"])
            first = float(found.first[at])
        rows.append((row["algorithm"], row["rank"], low, high, first, row["score"]))

    if found:
        note = (
            "The middle 95% of the ranks, and the share of first places, "
            f"in {RESAMPLES:,} resamples of {resampled}."
        )
    columns = ("algorithm", "rank", "low", "high", "first", "score")
    return Answer.of(columns, rows, performances.basis.noting(note))
