"""The figures of `table` that sum up single runs, such as `mean(cost)` and `iqr(score)`."""

from typing import Any

from perfkb.answers.column_types import ColumnType
from perfkb.criteria.measures import direction
from perfkb.errors import PerfkbError, counted
from perfkb.expressions.sql import Sql, Translator
from perfkb.expressions.tree import Node, names, word
from perfkb.questions.algorithms.figures import Figure, over_groups
from perfkb.questions.directions import measure_signs
from perfkb.questions.per_group import Nothing, PerGroup
from perfkb.questions.performance_table import PerformanceTable
from perfkb.questions.performances import Performances
from perfkb.questions.selection import Selection

STATISTICS = {
    "mean": "if(min(x) = max(x), min(x), favg(x order by x))",
    "sd": "stddev_samp(x order by x)",
    "median": "median(x)",
    "iqr": "quantile_cont(x, 0.75) - quantile_cont(x, 0.25)",
    "min": "min(x)",
    "max": "max(x)",
}
"""Sorted sums are the same every time."""
SPREADS = {"sd": ("mean", "± {}"), "iqr": ("median", "({})")}
"""Each spread with its centre, and how it is written after that."""
_SCORE = "score"


def run_figure(
    selection: Selection, statistic: str, measure: Node, only_solved: bool
) -> PerGroup[Figure]:
    """The `measure` is an expression over `score` and the columns of runs."""
    kind = _type_of(selection, measure)
    if statistic in SPREADS:
        kind = kind._replace(better=None)

    def cells_of(whole: PerformanceTable) -> dict[int, dict[str, Any]]:
        return _cells(whole, statistic, measure, only_solved)

    def of_group(performances: Performances, cells: dict[str, Any]) -> Figure:
        basis = performances.basis
        pairs = basis.instances * basis.algorithms
        return Figure(cells, kind, instances=basis.instances, pairs=pairs, statistic=statistic)

    found = over_groups(selection, cells_of, of_group)
    empty = Figure({}, kind, instances=0, statistic=statistic)
    return {key: empty if isinstance(own, Nothing) else own for key, own in found.items()}


def single_runs(whole: PerformanceTable, measure: Node) -> str:
    """Return a subquery of group_id, name, `x` and `solved`, with a row for each run.

    A run that a policy has filled in has a score, but no measures.
    """
    criterion, selection = whole.criterion, whole.selection
    columns = selection.judging.columns.for_criteria() | {_SCORE: Sql(_SCORE, "number")}
    x = Translator(columns, "measure").number(measure)
    scored = f"select *, {criterion.score} as {_SCORE}, {criterion.solved} as solved"
    runs = f"{scored} from ({criterion.judged(whole.runs, keeps_columns=True)})"
    if any(whole.missing):
        runs += f""" union all by name {scored} from (
            select group_id, algorithm, instance, class, value from {whole.table}
            anti join {whole.measured} using (group_id, algorithm, instance))"""
    return f"""(
        from (select group_id, algorithm as id, ({x})::double as x, solved from ({runs}))
        join (select id, name from {selection.dataset.table("algorithm")}) using (id))"""


def _cells(
    whole: PerformanceTable, statistic: str, measure: Node, only_solved: bool
) -> dict[int, dict[str, Any]]:
    counts = "isfinite(x)" if names(measure) == {_SCORE} else "isfinite(x) and solved"
    found = whole.groups.fetch(
        f"""select group_id, name, {STATISTICS[statistic]}, count(*) - count(x)
        from (
            select * replace (if({counts} and {"solved" if only_solved else "true"}, x, null) as x)
            from {single_runs(whole, measure)}
        ) group by 1, 2"""
    )
    lacking = [(name, count) for rows in found.values() for name, _, count in rows if count]
    if lacking and not only_solved:
        text, total = measure.span.text, sum(count for _, count in lacking)
        raise PerfkbError(
            f"{counted(total, 'run')}, first of '{min(lacking)[0]}', "
            f"{'is' if total == 1 else 'are'} unsolved or without a {text}",
            span=measure.span,
            hint=f"`{statistic}({text}, of = solved)` leaves such runs out. "
            f"`{statistic}(score)` counts them, under a criterion with a penalty.",
        )
    return {group: {name: value for name, value, _ in rows} for group, rows in found.items()}


def _type_of(selection: Selection, measure: Node) -> ColumnType:
    criterion = selection.criterion
    signs = measure_signs(selection.dataset) | {_SCORE: 1 if criterion.score_rises else -1}
    if criterion.classes[0].value and (ordered_by := word(criterion.classes[0].value)):
        signs[ordered_by] = criterion.classes[0].sign
    is_time = word(measure) == "time" or (word(measure) == _SCORE and criterion.scores_seconds)
    kind = ColumnType(unit="s" if is_time else None)
    try:
        return kind._replace(better="higher" if direction(measure, signs) > 0 else "lower")
    except PerfkbError:  # without a direction, no cell is best
        return kind
