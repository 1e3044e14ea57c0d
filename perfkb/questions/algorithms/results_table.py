"""The question `table`: several figures for each algorithm, and the same across groups."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.grid import Grid, Head, Line
from perfkb.errors import PerfkbError, counted, unknown
from perfkb.expressions.rounding import TIE
from perfkb.questions.asking import ask
from perfkb.questions.catalogue import built_in_question
from perfkb.questions.clauses import VIRTUAL_BEST, Clauses, Figure
from perfkb.questions.performances import NothingLeft
from perfkb.questions.scope import NoneMeets, Scope, shared_scope

_QUESTION_OF = {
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
_DEFAULT = ("score", "solved")
_ADDING_UP = ("solved", "total", "wrong", "unique", "points")
"""These are 0 on no instance, and those of groups of instances add up."""
_OF_ANY_SIGN = ("score", "total")

Row = dict[str, Any]


def table(scope: Scope, figures: Sequence[Figure]) -> Answer:
    shown = _shown(scope, figures)
    ranking = _asked("rank", scope, scope.clauses)
    rows: list[Row] = [{"algorithm": row["algorithm"]} for row in ranking.rows]
    footer: list[Row] = []
    if any(figure.column.name == "vbs" for figure in figures):
        footer.append({"algorithm": VIRTUAL_BEST})
    best: list[set[int]] = [set() for _ in rows]
    seconds = set()
    notes = []
    for at, figure in enumerate(shown, 1):
        column = figure.column.name
        cells, answer = _cells(scope, figure, [row["algorithm"] for row in rows])
        for row, cell in zip(rows, cells, strict=True):
            row[figure.name] = cell
        for row in footer:
            row[figure.name] = _of_virtual_best(scope, figure) if answer else _on_nothing(column)
        if answer and column in answer.seconds:
            seconds.add(figure.name)
        if answer and any(row.get("solved", True) for row in answer.rows):
            for place in _best_places(cells, column, _is_higher_better(scope, figure)):
                best[place].add(at)
        if figure.text != column:
            notes.append(_explained(figure, answer, scope))
    lines = [
        Line(frozenset(each), row["rank"]) for each, row in zip(best, ranking.rows, strict=True)
    ]
    return Answer(
        ["algorithm", *(figure.name for figure in shown)],
        rows + footer,
        ranking.basis.noting(*notes),
        seconds=frozenset(seconds),
        grid=Grid(lines + [Line()] * len(footer), len(footer), {}),
    )


def _shown(scope: Scope, figures: Sequence[Figure]) -> list[Figure]:
    shown: list[Figure] = []
    for figure in figures:
        column, span = figure.column
        if column not in (*_QUESTION_OF, "vbs"):
            raise unknown("figure", column, [*_QUESTION_OF, "vbs"], span)
        if figure.name in ("algorithm", *(each.name for each in shown)):
            raise PerfkbError(f"two columns are called '{figure.name}'", span=span)
        if column == "vbs" and figure.text != figure.name:
            raise PerfkbError("`vbs` takes neither a name nor clauses", span=span)
        if column != "vbs":
            shown.append(figure)
    return shown or [Figure.plain(column, scope.clauses) for column in _DEFAULT]


def _asked(question: str, scope: Scope, clauses: Clauses) -> Answer:
    return scope.store.remembered(
        ("figures", question, clauses.key),
        lambda: ask(built_in_question(question), shared_scope(scope.store, clauses), {}),
    )


def _cells(scope: Scope, figure: Figure, algorithms: list[str]) -> tuple[list[Any], Answer | None]:
    """With the answer that they come from, unless the figure's clauses leave nothing."""
    column = figure.column.name
    try:
        answer = _asked(_QUESTION_OF[column], scope, figure.clauses)
    except NothingLeft:
        return [None] * len(algorithms), None
    except NoneMeets as error:
        return [_on_nothing(column) if error.owner == "instance" else None] * len(algorithms), None
    except PerfkbError as error:
        raise error.at(figure.column.span) from None
    found = {row["algorithm"]: row.get(column, answer.omitted.get(column)) for row in answer.rows}
    return [found.get(name) for name in algorithms], answer


def _on_nothing(column: str) -> int | None:
    return 0 if column in _ADDING_UP else None


def _of_virtual_best(scope: Scope, figure: Figure) -> Any:
    if figure.column.name not in ("score", "solved", "total"):
        return None
    return _asked("vbs", scope, figure.clauses).rows[0][figure.column.name]


def _is_higher_better(scope: Scope, figure: Figure) -> bool:
    column = figure.column.name
    if column in _OF_ANY_SIGN:
        return shared_scope(scope.store, figure.clauses).criterion.score_rises
    return column != "rank"


def _best_places(cells: Sequence[Any], column: str, higher: bool) -> list[int]:
    """Nobody is best at wrong answers, or at a count that is 0 for all."""
    numbers = [cell for cell in cells if cell is not None]
    if column == "wrong" or not numbers or (column not in _OF_ANY_SIGN and not any(numbers)):
        return []
    best = max(numbers) if higher else min(numbers)
    return [
        at
        for at, cell in enumerate(cells)
        if cell is not None and math.isclose(cell, best, rel_tol=TIE)
    ]


def _explained(figure: Figure, answer: Answer | None, scope: Scope) -> str:
    """Under `by`, the note is the same for all groups."""
    text = figure.text if figure.name == figure.text else f"{figure.name} = {figure.text}"
    if scope.clauses.group:
        return f"{text}."
    return f"{text}, on {counted(answer.basis.instances if answer else 0, 'instance')}."


def across_groups(stacked: Answer, whole: Answer | None, scope: Scope) -> Answer:
    """A row for each of the `stacked` tables, and a last one for the `whole`.

    Without that, since the groups differ in their algorithms, only counts have a total.
    """
    assert stacked.asked
    figures = _shown(scope, stacked.asked.arguments["figures"])
    labels = list(stacked.columns[: len(stacked.basis.by)])
    total = whole or _added_up(list(stacked.groups.values()), figures)
    listed = [row["algorithm"] for each in (total, *stacked.groups.values()) for row in each.body]
    listed += [row["algorithm"] for row in total.rows[len(total.body) :]]

    columns = [*labels, "instances_" if "instances" in labels else "instances"]
    heads: dict[int, Head] = {}
    places: dict[tuple[str, str], int] = {}
    for algorithm in dict.fromkeys(listed):
        for figure in figures:
            head = Head(algorithm, figure.name if len(figures) > 1 else "")
            name = head.column
            while name in columns:
                name += "_"
            places[algorithm, figure.name] = len(columns)
            heads[len(columns)] = head
            columns.append(name)

    tables = [*stacked.groups.items(), (("total", *[None] * (len(labels) - 1)), total)]
    rows, lines = zip(
        *(_as_row(key, each, places, len(columns)) for key, each in tables), strict=True
    )
    timed = {name for _, each in tables for name in each.seconds}
    basis = stacked.basis
    if len(figures) == 1:
        basis = basis.noting(f"Each cell is the figure {figures[0].name}.")
    if whole is None:
        basis = basis.noting("An empty cell is of an algorithm that is not in that group.")
    return replace(
        Answer.of(columns, rows, basis),
        asked=stacked.asked,
        seconds=frozenset(columns[at] for (_, name), at in places.items() if name in timed),
        grid=Grid(lines, 1, heads),
    )


def _as_row(
    key: Sequence[Any], group: Answer, places: Mapping[tuple[str, str], int], width: int
) -> tuple[list[Any], Line]:
    assert group.grid
    cells = [*key, group.basis.instances]
    cells += [None] * (width - len(cells))
    best = set()
    for row, line in zip(group.rows, group.grid.lines, strict=True):
        for at, figure in enumerate(group.columns[1:], 1):
            place = places[row["algorithm"], figure]
            cells[place] = row[figure]
            if at in line.best:
                best.add(place)
    return cells, Line(frozenset(best))


def _added_up(groups: Sequence[Answer], figures: Sequence[Figure]) -> Answer:
    """The sums of the groups' counts. None is best, since they are over unlike instances."""
    first = groups[0]
    assert first.grid
    totals: dict[str, Row] = {}
    for row in (row for group in groups for row in group.rows):
        total = totals.setdefault(row["algorithm"], dict.fromkeys(first.columns))
        total["algorithm"] = row["algorithm"]
        for figure in figures:
            if figure.column.name in _ADDING_UP and row[figure.name] is not None:
                total[figure.name] = (total[figure.name] or 0) + row[figure.name]
    footer = [totals.pop(VIRTUAL_BEST)] if first.grid.footer else []
    beaten = Counter[str]()
    for group in groups:
        for behind, row in enumerate(reversed(group.body)):
            beaten[row["algorithm"]] += behind * group.basis.instances
    rows = [
        totals[name] for name in sorted(totals, key=lambda name: (-beaten[name], name))
    ] + footer
    basis = replace(first.basis, instances=sum(group.basis.instances for group in groups))
    return Answer(first.columns, rows, basis, grid=Grid([Line()] * len(rows), len(footer), {}))
