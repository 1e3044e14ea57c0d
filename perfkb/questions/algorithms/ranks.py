"""The question `ranks`: mean ranks, Friedman's test, and Nemenyi's test against the first."""

from functools import partial

from perfkb.analysis.rank_tests import critical_difference, friedman, nemenyi
from perfkb.answers.answer import Answer
from perfkb.questions.algorithms.figures import in_order, over_groups
from perfkb.questions.mean_ranks import MeanRank, mean_ranks
from perfkb.questions.named_members import Arguments
from perfkb.questions.per_group import PerGroup
from perfkb.questions.performances import Performances
from perfkb.questions.selection import Selection


def ranks(selection: Selection, _: PerGroup[Arguments]) -> PerGroup[Answer]:
    groups = in_order(selection).values()
    sizes = {own.basis.instances for own in groups if isinstance(own, Performances)}
    by_instance = bool(selection.clauses.by) and sizes == {1}
    return over_groups(selection, mean_ranks, partial(_tested, by_instance))


def _tested(by_instance: bool, performances: Performances, ranking: list[MeanRank]) -> Answer:
    """Nobody expects a test of each instance, so its absence needs no note."""
    basis = performances.basis
    names, means, best, _, squares = zip(*ranking, strict=True)
    size = basis.algorithms, basis.instances
    p_values: list[float | None] = [None] * len(means)
    if min(size) == 1:
        if not by_instance:
            lone = "algorithm" if basis.algorithms == 1 else "instance"
            basis = basis.noting(f"There is no test with only 1 {lone}.")
    elif basis.estimated:
        basis = basis.noting("There is no test, since estimated runs are no evidence.")
    else:
        statistic, p = friedman(means, basis.instances, sum(squares))
        critical = critical_difference(*size)
        p_values[1:] = (nemenyi(mean - means[0], *size) for mean in means[1:])
        basis = basis.with_details(friedman=statistic, p=p, critical_difference=critical).noting(
            f"Friedman's statistic is {statistic:.2f}, with p = {p:.3g}.",
            "Each p is against the first, adjusted for all pairs by Nemenyi's test. "
            f"Mean ranks differ at the 5% level if they are {critical:.2f} apart.",
        )
    rows = zip(names, means, best, p_values, strict=True)
    return Answer.of(("algorithm", "mean_rank", "best", "p"), rows, basis)
