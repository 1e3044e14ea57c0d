"""The question `ranks`: mean ranks, Friedman's test, and Nemenyi's test against the first."""

from functools import cache, partial

from perfkb.analysis.rank_tests import critical_difference, friedman, nemenyi
from perfkb.answers.answer import Answer
from perfkb.errors import counted
from perfkb.questions.algorithms.figures import ranked
from perfkb.questions.named_members import Arguments
from perfkb.questions.per_group import PerGroup, mapped
from perfkb.questions.selection import Selection

_critical_difference = cache(critical_difference)


def ranks(selection: Selection, _: PerGroup[Arguments]) -> PerGroup[Answer]:
    rankings = ranked(selection)
    sizes = {own.basis.instances for own in rankings.values() if isinstance(own, Answer)}
    by_instance = bool(selection.clauses.by) and sizes == {1}
    return mapped(selection.clauses, partial(_tested, by_instance), rankings)


def _tested(by_instance: bool, ranking: Answer) -> Answer:
    """Nobody expects a test of each instance, so its absence needs no note."""
    basis, means = ranking.basis, ranking["mean_rank"]
    size = basis.algorithms, basis.instances
    p_values: list[float | None] = [None] * len(means)
    if min(size) == 1:
        lone = "algorithm" if basis.algorithms == 1 else "instance"
        if not by_instance:
            basis = basis.noting(f"There is no test with only {counted(1, lone)}.")
    elif basis.estimated:
        basis = basis.noting("There is no test, since estimated runs are no evidence.")
    else:
        statistic, p = friedman(means, basis.instances, sum(ranking["squares"]))
        critical = _critical_difference(*size)
        p_values[1:] = (nemenyi(mean - means[0], *size) for mean in means[1:])
        basis = basis.with_details(friedman=statistic, p=p, critical_difference=critical).noting(
            f"Friedman's statistic is {statistic:.2f}, with p = {p:.3g}.",
            "Each p is against the first, adjusted for all pairs by Nemenyi's test. "
            f"Mean ranks differ at the 5% level if they are {critical:.2f} apart.",
        )
    rows = zip(ranking["algorithm"], means, ranking["best"], p_values, strict=True)
    return Answer.of(("algorithm", "mean_rank", "best", "p"), rows, basis)
