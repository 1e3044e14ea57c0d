"""The figures of `table`: a value for each algorithm, from a column of some other question."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import UNTYPED, ColumnType
from perfkb.errors import PerfkbError
from perfkb.questions.asking import ask
from perfkb.questions.catalogue import built_in_question
from perfkb.questions.classes import Unquantified
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.groups import Members
from perfkb.questions.judged_runs import SHARE_DIGITS
from perfkb.questions.mean_ranks import MeanRank, mean_ranks
from perfkb.questions.per_group import Nothing, PerGroup, mapped
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Performances, Reading, each_group
from perfkb.questions.query_views import virtual_best
from perfkb.questions.selection import NoneMeets, Selection

T = TypeVar("T")
Sets = Mapping[str, PerGroup[AlgorithmSet] | None]
"""Portfolios that get a row, by their labels. None stands for all algorithms."""

FIGURES = {
    **dict.fromkeys(("rank", "score", "solved", "total", "wrong", "hits"), "rank"),
    **dict.fromkeys(("unique", "marginal", "shapley"), "contribution"),
    **dict.fromkeys(("mean_rank", "best"), "ranks"),
    "points": "borda",
}
"""Each figure's question."""
_TALLY = ("wins", "ties", "losses")
_ADDING_UP = ("solved", "total", "wrong", "hits", "unique", "best", "points", *_TALLY)
_OF_ANY_SIGN = ("score", "total")
_OF_SETS = ("score", "solved", "total")
_OF_RANKS = {
    "mean_rank": ColumnType(better="lower"),
    "best": ColumnType(better="higher"),
    "solved": ColumnType(better="higher"),
}


class Figure(NamedTuple):
    """An algorithm without one of the `cells` has the `default`.

    One that `adds_up` is 0 on no instance, and its total is the sum over groups. `instances` and
    `pairs` count the runs behind it, if it has its own. One over single runs has a `statistic`.
    """

    cells: Mapping[str, Any]
    type: ColumnType = UNTYPED
    default: Any = None
    adds_up: bool = False
    instances: int | None = None
    pairs: int = 0
    statistic: str = ""

    def of(self, algorithm: str) -> Any:
        return self.cells.get(algorithm, self.default)


def asked(question: str, selection: Selection) -> PerGroup[Answer]:
    """Several figures of a table come from one question, which is asked once."""
    arguments: PerGroup[Any] = {key: {} for key in selection.clauses.keys}
    return selection.store.remembered(
        ("figures", question, selection.clauses.identity),
        lambda: ask(built_in_question(question), selection, arguments),
    )


def in_order(selection: Selection) -> PerGroup[Performances]:
    """Return the performances for figures that need only the criterion's order."""

    def read() -> PerGroup[Performances]:
        try:
            return each_group(selection, selection.groups, Reading("order"), {})
        except Nothing as reason:
            return dict.fromkeys(selection.clauses.keys, reason)

    return selection.store.remembered(("in order", selection.clauses.identity), read)


def over_groups(
    selection: Selection,
    fetch: Callable[[PerformanceTable], Mapping[int, Any]],
    finish: Callable[[Performances, Any], T],
) -> PerGroup[T]:
    """Fetch something for all the groups at once, and finish each group's part of it."""
    groups = in_order(selection)
    whole = next((own.whole for own in groups.values() if not isinstance(own, Nothing)), None)
    found = fetch(whole) if whole else {}
    return mapped(selection.clauses, lambda own: finish(own, found[own.group]), groups)


def ranked(selection: Selection) -> PerGroup[Answer]:
    """Return the algorithms by their mean ranks, with the columns of `MeanRank`."""

    def answer(performances: Performances, rows: list[MeanRank]) -> Answer:
        return Answer.of(MeanRank._fields, rows, performances.basis, types=_OF_RANKS)

    return selection.store.remembered(
        ("ranked", selection.clauses.identity),
        lambda: over_groups(selection, mean_ranks, answer),
    )


def ranking(selection: Selection) -> PerGroup[Answer]:
    """Return `rank`, or the mean ranks where failed runs have no score."""
    try:
        return asked("rank", selection)
    except Unquantified:
        return ranked(selection)


def figure(selection: Selection, column: str, sets: Sets) -> PerGroup[Figure]:
    if column == "hits" and not selection.criterion.criterion.hit:
        hint = "Add `using gap(MEASURE)`."
        raise PerfkbError(f"{selection.criterion.criterion.name} counts no hits", hint=hint)
    if FIGURES[column] == "ranks":
        answers = ranked(selection)
    else:
        answers = ranking(selection) if column == "solved" else asked(FIGURES[column], selection)
    figures = {key: column_figure(column, answer) for key, answer in answers.items()}
    for label, members in sets.items() if column in _OF_SETS else ():
        for key, totals in _totals(selection, members).items():
            if not isinstance(totals, Nothing):
                cells = {**figures[key].cells, label: totals[column]}
                figures[key] = figures[key]._replace(cells=cells)
    return figures


def column_figure(column: str, answer: Answer | Nothing) -> Figure:
    """Return a column of an answer that has a row for each algorithm."""
    adds_up = column in _ADDING_UP
    if isinstance(answer, Nothing):
        lacks_instances = isinstance(answer, NoneMeets) and answer.owner == "instance"
        return Figure({}, UNTYPED, 0 if adds_up and lacks_instances else None, adds_up, 0)
    cells = dict(zip(answer["algorithm"], answer[column], strict=True))
    kind = answer.type_of(column)._replace(interval=None)
    # Nobody is best where nobody solved anything, or at a count that is 0 for all.
    is_void = "solved" in answer.columns and not any(answer["solved"])
    if is_void or (column not in _OF_ANY_SIGN and not any(cells.values())):
        kind = kind._replace(better=None)
    basis = answer.basis
    return Figure(cells, kind, None, adds_up, basis.instances, basis.instances * basis.algorithms)


def members_of(selection: Selection, sets: PerGroup[AlgorithmSet]) -> Members:
    named = {
        group: own.members
        for key, group in selection.group_ids.items()
        if isinstance(own := sets[key], AlgorithmSet) and isinstance(group, int)
    }
    return selection.members_named("algorithm", named)


def _totals(selection: Selection, sets: PerGroup[AlgorithmSet] | None) -> PerGroup[dict[str, Any]]:
    """Return the figures of each group's set, on the instances that the whole table has."""

    def fetch(whole: PerformanceTable) -> dict[int, dict[str, Any]]:
        members = members_of(selection, sets) if sets else None
        rows = selection.workspace.rows(
            f"""select group_id, {whole.mean_score("q", "score")},
                round(sum(solved_share), {SHARE_DIGITS}), {whole.sum("score")}
            from ({virtual_best(whole, members)}) group by 1"""
        )
        return {group: dict(zip(_OF_SETS, row, strict=True)) for group, *row in rows}

    return over_groups(selection, fetch, lambda _, totals: totals)
