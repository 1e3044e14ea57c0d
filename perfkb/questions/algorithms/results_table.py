"""The question `table`: several figures for each algorithm, and the same across groups."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import UNTYPED, Head
from perfkb.answers.results_table import Line, ResultsTable
from perfkb.basis import changed
from perfkb.errors import PerfkbError
from perfkb.expressions.rounding import TIE
from perfkb.questions.algorithms.figures import Figure, ranking
from perfkb.questions.clauses import AlgorithmSet, Key
from perfkb.questions.named_members import Arguments
from perfkb.questions.per_group import PerGroup, mapped
from perfkb.questions.selection import Selection

MARK = "mark"
MARKS = {"better": "+", "unclear": "=", "worse": "\N{MINUS SIGN}"}
_TOTAL = "total"


class TableFigures(NamedTuple):
    """The argument of `table`. Its `notes` explain the figures that the user has put together.

    Each of the `sets` has a row, and None is all algorithms. `optional` figures were not asked for.
    """

    named: Mapping[str, Figure]
    sets: Mapping[str, AlgorithmSet | None]
    notes: Sequence[str] = ()
    optional: Sequence[str] = ()
    has_marks: bool = False


def table(selection: Selection, arguments: PerGroup[Arguments]) -> PerGroup[Answer]:
    def of_group(ranked: Answer, given: Arguments) -> Answer:
        figures: TableFigures = given["figures"]
        algorithms, footer = ranked["algorithm"], list(figures.sets)
        if taken := set(footer).intersection(algorithms):
            raise PerfkbError(f"'{min(taken)}' names both an algorithm and a set")
        cells = {
            name: list(map(own.of, algorithms + footer)) for name, own in figures.named.items()
        }
        best: list[set[str]] = [set() for _ in algorithms]
        for name, figure in figures.named.items():
            for at in _best(cells[name][: len(algorithms)], figure.type.better):
                best[at].add(name)
        lines = [
            Line(frozenset(own), row.get("rank")) for own, row in zip(best, ranked, strict=True)
        ]
        members = {label: own.names for label, own in figures.sets.items() if own}
        answer = ResultsTable.of(
            ["algorithm", *cells],
            zip(algorithms + footer, *cells.values(), strict=True),
            changed(ranked.basis, sets=members).noting(*figures.notes),
            types={name: figure.type for name, figure in figures.named.items()},
            lines=lines + [Line()] * len(footer),
            footer=len(footer),
        )
        if selection.clauses.by:
            return answer
        return _without(answer, _idle([answer], figures), ranked.basis.instances)

    return mapped(selection.clauses, of_group, ranking(selection), arguments)


def _idle(tables: Collection[Answer], figures: TableFigures) -> list[str]:
    """Return `solved` if nobody asked for it and no run has failed."""
    return [
        name
        for name in figures.optional
        if all({*part[name]} == {part.basis.instances} for part in tables)
    ]


def _without(answer: Answer, columns: Sequence[str], usual: Any) -> Answer:
    """Leave out columns that have the `usual` value in every row. They can still be read."""
    kept = [name for name in answer.columns if name not in columns]
    rows = [{name: row[name] for name in kept} for row in answer.rows]
    omitted = {**answer.omitted, **dict.fromkeys(columns, usual)}
    return changed(answer, columns=kept, rows=rows, omitted=omitted)


def _best(cells: Sequence[Any], better: str | None) -> list[int]:
    """Return the positions of the cells than which none is better."""
    numbers = {at: cell for at, cell in enumerate(cells) if better and cell is not None}
    top = (max if better == "higher" else min)(numbers.values(), default=0)
    return [at for at, number in numbers.items() if math.isclose(number, top, rel_tol=TIE)]


def across_groups(stacked: Answer, whole: Answer | None, owners: Sequence[str]) -> Answer:
    """Return a row for each of the `stacked` tables, their total, and the counts of any marks.

    The total is the `whole` table, asked without `by`, if it reads just the runs of the groups.
    Else only counts have a total. `owners` says whom each attribute of `by` describes.
    """
    groups, given = stacked.groups, _figures_of(stacked)
    idle = _idle(groups.values(), given)
    figures = {name: figure for name, figure in given.named.items() if name not in idle}
    labels = list(stacked.columns[: len(stacked.basis.by)])
    is_whole = whole is not None and _is_total_of(whole, groups, owners)
    total = whole if whole is not None and is_whole else _added_up(list(groups.values()))
    listed = [row["algorithm"] for part in (total, *groups.values()) for row in part.body]
    listed += total["algorithm"][len(total.body) :]

    count = "instances_" if "instances" in labels else "instances"
    types = {}
    places: dict[str, dict[str, str]] = {figure: {} for figure in figures}
    for algorithm in dict.fromkeys(listed):
        for figure in figures:
            head = Head(algorithm, figure if len(figures) > 1 else "")
            name = head.column
            while name in types or name in (*labels, count):
                name += "_"
            places[figure][algorithm] = name
            types[name] = _type_in(groups, figure)._replace(head=head)
    columns = [*labels, count, *types]

    # Over unlike instances, a spread or an extreme says nothing about the runs.
    is_by_instance = all(group.basis.instances == 1 for group in groups.values())
    statistics = {figure.statistic for figure in figures.values()} - {"", "mean", "median"}
    has_total = not (is_by_instance and (statistics or given.has_marks))
    parts = list(groups.items())
    if has_total:
        label = f"({_TOTAL})" if any(key[0] == _TOTAL for key in groups) else _TOTAL
        parts.append(((label, *[None] * (len(labels) - 1)), total))
    found = [_as_row(key, part, columns, places) for key, part in parts]
    rows, lines = [row for row, _ in found], [line for _, line in found]
    if has_total:
        rows[-1][count] = stacked.basis.instances or None
    if given.has_marks:
        counts = {name: _counted_marks(rows[: len(groups)], name) for name in places[MARK].values()}
        rows.append(dict.fromkeys(columns) | {labels[0]: "/".join(MARKS.values())} | counts)
        lines.append(Line())

    basis = stacked.basis
    if all(figure.statistic for name, figure in figures.items() if name != MARK):
        basis = changed(basis, repetitions=None)  # no cell depends on that rule
    shown = [name for name, figure in figures.items() if not figure.type.beside]
    if len(shown) == 1:
        basis = basis.noting(f"Each cell is the figure {_with_neighbours(shown[0], figures)}.")
    if any(len(group.body) < len(total.body) for group in groups.values()):
        basis = basis.noting("An empty cell is of an algorithm that is not in that group.")
    if has_total and not is_whole and not all(figure.adds_up for figure in figures.values()):
        basis = basis.noting("The groups are no parts of one table, so only counts have a total.")
    footer = len(rows) - len(groups)
    answer = ResultsTable(
        columns, rows, basis, types, asked=stacked.asked, lines=lines, footer=footer
    )
    return _without(answer, [count], 1) if is_by_instance else answer


def _counted_marks(rows: Sequence[Mapping[str, Any]], column: str) -> str | None:
    counts = Counter(row[column] for row in rows if row[column])
    return "/".join(str(counts[mark]) for mark in MARKS.values()) if counts else None


def _with_neighbours(name: str, figures: Mapping[str, Figure]) -> str:
    """Return a figure's name with the spread that shares its cell."""
    for other, figure in figures.items():
        if other != MARK and figure.type.beside:
            return f"{name} {figure.type.beside.template.format(other)}"
    return name


def _figures_of(answer: Answer) -> TableFigures:
    assert answer.asked
    figures: TableFigures = answer.asked.arguments["figures"]
    return figures


def _type_in(groups: Mapping[Key, Answer], figure: str) -> Any:
    """A figure has no type in a group where it has no runs."""
    types = (group.type_of(figure) for group in groups.values())
    return next((kind for kind in types if kind != UNTYPED), UNTYPED)


def _is_total_of(whole: Answer, groups: Mapping[Key, Answer], owners: Sequence[str]) -> bool:
    """Return whether each figure is over the same runs as in the groups."""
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
    key: Key, group: Answer, columns: Sequence[str], places: Mapping[str, Mapping[str, str]]
) -> tuple[dict[str, Any], Line]:
    """`places` has the column of each figure and algorithm."""
    cells = dict.fromkeys(columns) | dict(zip(columns, [*key, group.basis.instances], strict=False))
    algorithms, best = group["algorithm"], set()
    for figure, place in places.items():
        own = list(map(place.__getitem__, algorithms))
        cells.update(zip(own, group[figure], strict=True))
        best |= {own[at] for at in group.best_in(figure)}
    return cells, Line(frozenset(best))


def _added_up(groups: Sequence[Answer]) -> Answer:
    """Add up the groups' counts. None is best, since they are over unlike instances."""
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
    footer = [totals.pop(label) for label in figures.sets]
    rows = [
        totals[name] for name in sorted(totals, key=lambda name: (-beaten[name], name))
    ] + footer
    return ResultsTable(first.columns, rows, first.basis, footer=len(footer))
