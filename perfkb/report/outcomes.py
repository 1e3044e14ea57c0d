"""The runs behind an answer, as the charts of single runs need them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.questions.cells import cell_text
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.matrix import Array, matrix_of
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope


class Outcomes(NamedTuple):
    """`values` has a row per algorithm and a column per instance, and NaN where a run is not solved.

    `limit` is the cutoff, if the values are times under one.
    """

    algorithms: list[str]
    instances: list[str]
    families: list[str] | None
    values: Array
    measure: str
    lower_is_better: bool
    limit: float | None
    context: dict[str, Any]

    def best_of(self, names: Sequence[str]) -> Array:
        wanted = set(names)
        rows = self.values[[name in wanted for name in self.algorithms]]
        best: Array = (np.fmin if self.lower_is_better else np.fmax).reduce(rows)
        return best

    @property
    def solved_values(self) -> Array:
        return self.values[np.isfinite(self.values)]

    @property
    def fits_log_scale(self) -> bool:
        """A time of zero was merely too short to measure, and is drawn at the axis."""
        values = self.solved_values
        return bool(values.min() > 0 or (self.measure == "time (s)" and values.min() == 0 < values.max()))

    def extent(self, log: bool) -> tuple[float, float]:
        values = self.solved_values
        high = max(float(values.max()), self.limit or -np.inf)
        low = float(values[values > 0].min()) if log else min(float(values.min()), 0)
        return (low, high) if low < high else (low / 2, high * 2) if log else (low - 1, high + 1)


def outcomes_of(scope: Scope, sets: Sequence[AlgorithmSet] = (), family: str = "family") -> Outcomes:
    """Under a criterion that only counts solved runs, their times."""
    if not scope.criterion.classes[0].value:
        if "time" not in scope.columns("run"):
            raise PerfkbError(f"{scope.criterion.criterion.name} gives runs no values that could be drawn")
        scope = Scope(scope.store, scope.clauses._replace(using=parse_expression(_timed(scope))))
    performances, criterion = Performances(scope, sets, reads="order"), scope.criterion.criterion
    matrix = matrix_of(performances)
    values = np.where(matrix.solved | (matrix.classes == 1), matrix.value, np.nan)
    if not np.isfinite(values).any():
        raise PerfkbError("no run is solved, so there is nothing to draw")
    families = None
    if family in scope.columns("instance"):
        select = f"select {scope.columns('instance')[family].text} from {performances.chosen('instance')} order by id"
        families = [cell_text(value) or "(none)" for value in scope.workspace.column(select)]
    timed = criterion.measure == "time"
    return Outcomes(
        matrix.algorithms,
        matrix.instances,
        families,
        values,
        "time (s)" if timed else criterion.measure,
        criterion.classes[0].sign < 0,
        scope.cutoff if timed and criterion.heeds_cutoff else None,
        performances.context,
    )


def _timed(scope: Scope) -> str:
    return "par2" if scope.cutoff else "minimize(time)"
