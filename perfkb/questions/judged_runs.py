"""Judges runs by a criterion, and merges their repetitions."""

from typing import NamedTuple

from perfkb.criteria import repetitions
from perfkb.criteria.compiled import Columns, CompiledCriterion
from perfkb.expressions.rounding import steady_mean
from perfkb.questions.groups import Groups
from perfkb.store.workspace import Workspace

SHARE_DIGITS = 6
"""Summed shares of solved repetitions are rounded to these decimals, so three thirds make one."""


class Merged(NamedTuple):
    """Runs whose repetitions are merged.

    `table` has one performance for each algorithm and instance that has runs.

    Where some are `blends` of several outcomes, `parts` has those outcomes, which the laws must
    hold for too.
    """

    table: str
    columns: Columns
    blends: str | None = None
    parts: str | None = None

    def readable(self, table: str) -> str:
        """The `table`, or one made from it, in the form from which the `columns` can be read."""
        return repetitions.with_blends(table, self.blends) if self.blends else table


def merged(criterion: CompiledCriterion, groups: Groups, runs: str) -> Merged:
    """The `runs` have their `group_id`."""
    workspace = groups.workspace
    judged = f"({criterion.judged(runs)})"
    if not groups.has_repetitions:
        return Merged(judged, criterion.columns)
    parts = workspace.stage(
        repetitions.parts(criterion, judged, lambda number: _mean(workspace, judged, number))
    )
    blends = workspace.stage(repetitions.blends(criterion, parts))
    if not workspace.rows(f"from {blends} limit 1"):
        return Merged(parts, criterion.columns)
    quantified = judged if repetitions.averages_quantifications(criterion) else parts
    return Merged(
        repetitions.one_per_pair(parts, blends),
        repetitions.blended_columns(criterion),
        blends,
        quantified,
    )


def _mean(workspace: Workspace, judged: str, number: str) -> str:
    """The aggregate for the mean of a number over a pair's repetitions."""
    ((rows, *sizes),) = workspace.rows(
        f"select count(*), min(nullif(abs({number}), 0)), max(abs({number})) from {judged}"
    )
    return steady_mean(number, rows, [size for size in sizes if size])
