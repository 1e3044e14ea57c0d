"""The question `table`: several figures for each algorithm, and the same across groups."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import UNTYPED, Head
from perfkb.answers.results_table import Line, ResultsTable
from perfkb.expressions.rounding import TIE
from perfkb.questions.algorithms.figures import Figure, asked
from perfkb.questions.clauses import VIRTUAL_BEST, Key
from perfkb.questions.named_members import Arguments
from perfkb.questions.per_group import PerGroup, mapped
from perfkb.questions.selection import Selection

_TOTAL = "total"


class TableFigures(NamedTuple):
    """The argument of `table`. Its `notes` explain the figures that the user has put together."""

    named: Mapping[str, Figure]
    with_vbs: bool
    notes: Sequence[str] = ()


def table(selection: Selection, arguments: PerGroup[Arguments]) -> PerGroup[Answer]:
    def of_group(ranking: Answer, given: Arguments) -> Answer:
        figures: TableFigures = given["figures"]
        algorithms = ranking["algorithm"]
        best = _best_cells(figures, algorithms)
        lines = [
            Line(best[name], rank) for name, rank in zip(algorithms, ranking["rank"], strict=True)
        ]
        footer = [VIRTUAL_BEST] if figures.with_vbs else []
        return ResultsTable.of(
            ["algorithm", *figures.named],
            [
                [name, *(figure.of(name) for figure in figures.named.values())]
                for name in algorithms + footer
            ],
            ranking.basis.noting(*figures.notes),
            types={name: figure.type for name, figure in figures.named.items()},
            lines=lines + [Line()] * len(footer),
            footer=len(footer),
        )

    return mapped(selection.clauses, of_group, asked("rank", selection), arguments)


def _best_cells(figures: TableFigures, algorithms: Sequence[str]) -> dict[str, frozenset[str]]:
    """For each algorithm, the figures in which none is better."""
    best: dict[str, set[str]] = {algorithm: set() for algorithm in algorithms}
    for name, figure in figures.named.items():
        cells = {algorithm: figure.of(algorithm) for algorithm in algorithms}
        numbers = {algorithm: cell for algorithm, cell in cells.items() if cell is not None}
        if figure.type.better and numbers:
            top = (max if figure.type.better == "higher" else min)(numbers.values())
            for algorithm, number in numbers.items():
                if math.isclose(number, top, rel_tol=TIE):
                    best[algorithm].add(name)
    return {algorithm: frozenset(names) for algorithm, names in best.items()}


def across_groups(stacked: Answer, whole: Answer | None, owners: Sequence[str]) -> Answer:
    """A row for each of the `stacked` tables, and a last one with their total.

    That is the `whole` table, asked without `by`, if it reads just the runs of the groups. Else
    only counts have a total. `owners` says whom each attribute of `by` describes.
    """
    groups = stacked.groups
    figures = _figures_of(stacked).named
    labels = list(stacked.columns[: len(stacked.basis.by)])
    is_whole = whole is not None and _is_total_of(whole, groups, owners)
    total = whole if whole is not None and is_whole else _added_up(list(groups.values()))
    listed = [row["algorithm"] for part in (total, *groups.values()) for row in part.body]
    listed += total["algorithm"][len(total.body) :]

    columns = [*labels, "instances_" if "instances" in labels else "instances"]
    types = {}
    places: dict[tuple[str, str], str] = {}
    for algorithm in dict.fromkeys(listed):
        for figure in figures:
            head = Head(algorithm, figure if len(figures) > 1 else "")
            name = head.column
            while name in types or name in columns[: len(labels) + 1]:
                name += "_"
            places[algorithm, figure] = name
            types[name] = _type_in(groups, figure)._replace(head=head)
    columns += types

    label = f"({_TOTAL})" if any(key[0] == _TOTAL for key in groups) else _TOTAL
    parts = [*groups.items(), ((label, *[None] * (len(labels) - 1)), total)]
    rows, lines = zip(*(_as_row(key, part, columns, places) for key, part in parts), strict=True)
    rows[-1][columns[len(labels)]] = stacked.basis.instances or None
    basis = stacked.basis
    if len(figures) == 1:
        basis = basis.noting(f"Each cell is the figure {next(iter(figures))}.")
    if any(len(group.body) < len(total.body) for group in groups.values()):
        basis = basis.noting("An empty cell is of an algorithm that is not in that group.")
    if not is_whole and not all(figure.adds_up for figure in figures.values()):
        basis = basis.noting("The groups are no parts of one table, so only counts have a total.")
    return ResultsTable(
        columns, list(rows), basis, types, asked=stacked.asked, lines=lines, footer=1
    )


def _figures_of(answer: Answer) -> TableFigures:
    assert answer.asked
    figures: TableFigures = answer.asked.arguments["figures"]
    return figures


def _type_in(groups: Mapping[Key, Answer], figure: str) -> Any:
    """A figure has no type in a group where it has no runs."""
    types = (group.type_of(figure) for group in groups.values())
    return next((kind for kind in types if kind != UNTYPED), UNTYPED)


def _is_total_of(whole: Answer, groups: Mapping[Key, Answer], owners: Sequence[str]) -> bool:
    """Whether each figure is over the same pairs of algorithm and instance as in the groups."""
    repetitions = {
        tuple(value for value, owner in zip(key, owners, strict=True) if owner == "run")
        for key in groups
    }
    algorithms = {*whole["algorithm"]}
    if any(not algorithms.issuperset(group["algorithm"]) for group in groups.values()):
        return False
    parts = [_figures_of(group).named for group in groups.values()]
    for name, figure in _figures_of(whole).named.items():
        if sum(part[name].pairs for part in parts) != figure.pairs * len(repetitions):
            return False
    pairs = sum(group.basis.instances * group.basis.algorithms for group in groups.values())
    return pairs == whole.basis.instances * whole.basis.algorithms * len(repetitions)


def _as_row(
    key: Key, group: Answer, columns: Sequence[str], places: Mapping[tuple[str, str], str]
) -> tuple[dict[str, Any], Line]:
    cells = dict.fromkeys(columns) | dict(zip(columns, [*key, group.basis.instances], strict=False))
    best = set()
    for figure in group.columns[1:]:
        own = [places[algorithm, figure] for algorithm in group["algorithm"]]
        cells |= zip(own, group[figure], strict=True)
        best |= {own[at] for at in group.best_in(figure)}
    return cells, Line(frozenset(best))


def _added_up(groups: Sequence[Answer]) -> Answer:
    """The sums of the groups' counts. None is best, since they are over unlike instances."""
    first, figures = groups[0], _figures_of(groups[0])
    counts = [name for name, figure in figures.named.items() if figure.adds_up]
    totals: dict[str, dict[str, Any]] = {}
    beaten = Counter[str]()
    for group in groups:
        for row in group.rows:
            total = totals.setdefault(row["algorithm"], dict.fromkeys(first.columns))
            total["algorithm"] = row["algorithm"]
            for name in counts:
                if row[name] is not None:
                    total[name] = (total[name] or 0) + row[name]
        for behind, row in enumerate(reversed(group.body)):
            beaten[row["algorithm"]] += behind * group.basis.instances
    footer = [totals.pop(VIRTUAL_BEST)] if figures.with_vbs else []
    rows = [
        totals[name] for name in sorted(totals, key=lambda name: (-beaten[name], name))
    ] + footer
    return ResultsTable(first.columns, rows, first.basis, footer=len(footer))
