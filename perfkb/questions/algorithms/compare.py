"""`compare` and `versus`: how much better one algorithm is than another, and how sure that is."""

from functools import partial

from perfkb.analysis.comparisons import holm
from perfkb.analysis.rank_tests import LEVEL
from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError, counted, unknown
from perfkb.questions.algorithms.bootstrap_comparisons import by_bootstrap
from perfkb.questions.algorithms.pairs import Tested, others, tested
from perfkb.questions.algorithms.rank_comparisons import by_ranks
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.performances import Performances
from perfkb.questions.stacks import Stack

_TESTS = {"bootstrap": by_bootstrap, "ranks": by_ranks}


def compare(
    stack: Stack,
    a: AlgorithmSet,
    b: AlgorithmSet,
    cluster: Named | None = None,
    test: Named | None = None,
) -> list[Answer]:
    def answer(performances: Performances, found: list[Tested]) -> Answer:
        method, *notes = _notes(stack, found, a.label)
        lead = f"The ratio is {a.label}'s score over {b.label}'s. {method}"
        return Answer.one(found[0].row, performances.basis.noting(lead, *notes))

    return stack.each(answer, _tested(stack, [a.names], b, cluster, test))


def versus(
    stack: Stack, baseline: AlgorithmSet, cluster: Named | None = None, test: Named | None = None
) -> list[Answer]:
    sides = others(stack, baseline)
    if not sides:
        raise PerfkbError(f"{baseline.label} is the only algorithm in scope")

    def answer(performances: Performances, found: list[Tested]) -> Answer:
        rows = [{"algorithm": name, **row} for (name,), (row, _) in zip(sides, found, strict=True)]
        is_by_ranks = "a12" in rows[0]
        for row, p in zip(rows, holm([row["p"] for row in rows]), strict=True):
            row["p"] = p
            if is_by_ranks and (p is None or p >= LEVEL):
                row["direction"] = "unclear"
        rows.sort(key=lambda row: -row["a12" if is_by_ranks else "difference"])
        method, *notes = _notes(stack, found, "the algorithm")
        adjusted = "The direction and p are" if is_by_ranks else "Only p is"
        lead = (
            f"A ratio is an algorithm's score over {baseline.label}'s. {method} "
            f"{adjusted} adjusted for the {counted(len(rows), 'comparison')}, by Holm's method."
        )
        return Answer(list(rows[0]), rows, performances.basis.noting(lead, *notes))

    return stack.each(answer, _tested(stack, sides, baseline, cluster, test))


def _tested(
    stack: Stack,
    sides: list[list[str]],
    baseline: AlgorithmSet,
    cluster: Named | None,
    test: Named | None,
) -> list[list[Tested]]:
    name, span = test or Named("bootstrap")
    if name not in _TESTS:
        raise unknown("test", name, _TESTS, span)
    if name == "bootstrap" and not stack.whole.is_lawful(adds_up=True):
        stack.each(lambda performances: performances.classes.check(adds_up=True))
    return tested(stack, sides, baseline, partial(_TESTS[name], cluster))


def _notes(stack: Stack, found: list[Tested], subject: str) -> list[str]:
    """Explain the rows, in which the `subject` is compared with the baseline."""
    kinds = {observed for _, observed in found}
    observed = kinds.pop() if len(kinds) == 1 else "the repetitions"
    if "a12" in found[0].row:
        return [f"a12 is the chance that {subject} is better, with ties as half. {observed}."]
    if stack.is_estimated:
        interval = "There is no interval, since estimated runs are no evidence."
    elif all(row["p"] is None for row, _ in found):
        interval = f"There is no interval from only {observed}."
    else:
        interval = f"A 95% interval, from {observed}."
    notes = [f"A difference is positive where {subject} is better. {interval}"]
    if not stack.criterion.score_line:
        notes.append(
            "`difference` is on the scale that is added up, and `relative` on that of the scores."
        )
    return notes
