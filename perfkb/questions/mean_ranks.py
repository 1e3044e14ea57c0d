"""Each algorithm's ranks on the instances, and a note where they favour another than the mean."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from perfkb.answers.answer import Answer
from perfkb.basis import changed
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.errors import some
from perfkb.questions.judged_runs import SHARE_DIGITS
from perfkb.questions.performance_table import PerformanceTable

_MAX_CHECKED = 200_000
"""Ranking more performances than this would be a noticeable part of the time of `rank`."""


class MeanRank(NamedTuple):
    """An algorithm's ranks over the instances.

    `best` counts the instances on which none is better. `squares` adds up its squared ranks.
    """

    algorithm: str
    mean_rank: float
    best: int
    solved: float
    squares: float


def mean_ranks(performances: PerformanceTable) -> Mapping[int, list[MeanRank]]:
    """Return each group's algorithms, best first. Those that tie on an instance share its ranks."""
    groups, read = performances.groups, performances.columns.listed("standing", "solved_share")
    found = groups.fetch(
        f"""select group_id, name, sum((ahead + level) / 2) / count(*) as mean_rank,
            count(*) filter (ahead = 1), round(fsum(solved_share), {SHARE_DIGITS}),
            sum(((ahead + level) / 2) ** 2)
        from (
            select *, rank() over best_first as ahead, count(*) over best_first as level
            from (select group_id, algorithm as id, instance, {read} from {performances.table})
            window best_first as (partition by group_id, instance order by standing desc)
        ) join (select id, name from {groups.dataset.table("algorithm")}) using (id)
        group by 1, 2 order by mean_rank, name"""
    )
    return {group: list(map(MeanRank._make, rows)) for group, rows in found.items()}


def averages_raw_values(criterion: CompiledCriterion) -> bool:
    """Whether no limit bounds a score, so that a few instances can decide its mean."""
    is_bounded = criterion.criterion.heeds_cutoff and criterion.quantifications[-1]
    return bool(criterion.classes[0].value) and not is_bounded


def worth_checking(performances: PerformanceTable) -> Mapping[int, list[MeanRank]]:
    """Return the mean ranks, or none if they cannot disagree with the mean or would take long."""
    groups = performances.groups
    is_small = sum(map(groups.cells, range(groups.count))) <= _MAX_CHECKED
    has_choice = all(max(sizes) > 1 for sizes in groups.sizes.values())
    if is_small and has_choice and averages_raw_values(performances.criterion):
        return mean_ranks(performances)
    return {}


def disagreement(ranking: Answer, ranks: Sequence[MeanRank]) -> str:
    """Return a sentence if no winner of the `ranking` has the best mean rank.

    Estimated runs have no noise, which would tilt the ranks.
    """
    winners = {row.get("algorithm") for row in ranking if row.get("rank") == 1}
    leaders = [row.algorithm for row in ranks if row.mean_rank == ranks[0].mean_rank]
    if not (leaders and winners) or winners.intersection(leaders) or ranking.basis.estimated:
        return ""
    winner = next(row for row in ranks if row.algorithm in winners)
    return (
        f"The mean and the ranks disagree: {winner.algorithm} has the best score, but "
        f"{some(leaders)} the best mean rank ({ranks[0].mean_rank:.2f} against "
        f"{winner.mean_rank:.2f}). See `ranks`."
    )


def with_disagreement(ranking: Answer, ranks: Sequence[MeanRank]) -> Answer:
    note = disagreement(ranking, ranks)
    return changed(ranking, basis=ranking.basis.noting(note)) if note else ranking
