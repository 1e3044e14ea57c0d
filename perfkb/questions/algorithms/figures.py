"""The figures of `table`: a value for each algorithm, from a column of some other question."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import UNTYPED, ColumnType
from perfkb.questions.asking import ask
from perfkb.questions.catalogue import built_in_question
from perfkb.questions.clauses import VIRTUAL_BEST
from perfkb.questions.per_group import Nothing, PerGroup
from perfkb.questions.selection import NoneMeets, Selection

FIGURES = {
    "rank": "rank",
    "score": "rank",
    "solved": "rank",
    "total": "rank",
    "wrong": "rank",
    "unique": "contribution",
    "marginal": "contribution",
    "shapley": "contribution",
    "points": "borda",
}
"""Each figure's question."""
_ADDING_UP = ("solved", "total", "wrong", "unique", "points")
_OF_ANY_SIGN = ("score", "total")
_OF_VIRTUAL_BEST = ("score", "solved", "total")


class Figure(NamedTuple):
    """An algorithm without one of the `cells` has the `default`.

    One that `adds_up` is 0 on no instance, and its total is the sum over groups. `instances` and
    `pairs` count the runs behind it, if it has its own.
    """

    cells: Mapping[str, Any]
    type: ColumnType = UNTYPED
    default: Any = None
    adds_up: bool = False
    instances: int | None = None
    pairs: int = 0

    def of(self, algorithm: str) -> Any:
        return self.cells.get(algorithm, self.default)


def asked(question: str, selection: Selection) -> PerGroup[Answer]:
    """Several figures of a table come from one question, which is asked once."""
    arguments: PerGroup[Any] = {key: {} for key in selection.clauses.keys}
    return selection.store.remembered(
        ("figures", question, selection.clauses.identity),
        lambda: ask(built_in_question(question), selection, arguments),
    )


def figure(selection: Selection, column: str, with_vbs: bool) -> PerGroup[Figure]:
    answers = asked(FIGURES[column], selection)
    bests = asked("vbs", selection) if with_vbs and column in _OF_VIRTUAL_BEST else {}
    return {key: _figure(column, answer, bests.get(key)) for key, answer in answers.items()}


def _figure(column: str, answer: Answer | Nothing, best: Answer | Nothing | None) -> Figure:
    adds_up = column in _ADDING_UP
    if isinstance(answer, Nothing):
        lacks_instances = isinstance(answer, NoneMeets) and answer.owner == "instance"
        return Figure({}, UNTYPED, 0 if adds_up and lacks_instances else None, adds_up, 0)
    cells = dict(zip(answer["algorithm"], answer[column], strict=True))
    kind = answer.type_of(column)
    # Nobody is best where nobody solved anything, or at a count that is 0 for all.
    is_void = "solved" in answer.columns and not any(answer["solved"])
    if is_void or (column not in _OF_ANY_SIGN and not any(cells.values())):
        kind = kind._replace(better=None)
    if isinstance(best, Answer):
        cells[VIRTUAL_BEST] = best.rows[0][column]
    basis = answer.basis
    return Figure(cells, kind, None, adds_up, basis.instances, basis.instances * basis.algorithms)
