"""The runs behind an answer, as the charts of single runs need them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perfkb.answers.cells import cell_text
from perfkb.basis import Basis
from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.matrix import Array, matrix_of
from perfkb.questions.performances import Performances
from perfkb.questions.scope import Scope


class Outcomes(NamedTuple):
    """`values` has a row per algorithm and a column per instance, and NaN where any repetition is not solved.

    `limit` is the cutoff, if the values are times under one. `log` settles the scale of the curves.
    """

    algorithms: list[str]
    instances: list[str]
    families: list[str] | None
    values: Array
    measure: str
    lower_is_better: bool
    limit: float | None
    basis: Basis
    log: bool | None = None

    def best_of(self, names: Sequence[str]) -> Array:
        wanted = set(names)
        rows = self.values[[name in wanted for name in self.algorithms]]
        best: Array = (np.fmin if self.lower_is_better else np.fmax).reduce(rows)
        return best

    @property
    def notes(self) -> list[str]:
        """What a reader of any chart of these runs must know."""
        if not self.basis.mixed:
            return []
        return ["An instance is drawn as solved only if every repetition solved it."]

    @property
    def solved_values(self) -> Array:
        return self.values[np.isfinite(self.values)]

    @property
    def all_solved(self) -> bool:
        return bool(np.isfinite(self.values).all())

    def only(self, names: Sequence[str], best: str) -> "Outcomes":
        """Those algorithms, after the virtual best of all under the name `best`."""
        rows = dict(zip(self.algorithms, self.values, strict=True))
        values = np.array([self.best_of(self.algorithms), *(rows[name] for name in names)])
        return self._replace(algorithms=[best, *names], values=values)

    @property
    def fits_log_scale(self) -> bool:
        """A time of zero was merely too short to measure, and is drawn at the axis."""
        values = self.solved_values
        return bool(
            values.min() > 0 or (self.measure == "time (s)" and values.min() == 0 < values.max())
        )

    @property
    def crowds_zero(self) -> bool:
        """Whether most values would be lost near the zero of a linear axis."""
        return self.fits_log_scale and bool(
            np.median(self.solved_values) < self.extent(False)[1] / 50
        )

    def extent(self, log: bool) -> tuple[float, float]:
        values = self.solved_values
        high = max(float(values.max()), self.limit or -np.inf)
        low = float(values[values > 0].min() if log else values.min())
        if not log and not (
            low > high / 2 > 0
        ):  # from zero, unless that would squeeze all into a thin band
            low = min(low, 0)
        return (low, high) if low < high else (low / 2, high * 2) if log else (low - 1, high + 1)


def outcomes_of(
    scope: Scope, sets: Sequence[AlgorithmSet] = (), family: str = "family"
) -> Outcomes:
    """Under a criterion that only counts solved runs, their times."""
    if not scope.criterion.classes[0].value:
        if "time" not in scope.columns("run"):
            raise PerfkbError(
                f"{scope.criterion.criterion.name} gives runs no values that could be drawn"
            )
        scope = Scope(scope.store, scope.clauses._replace(using=parse_expression(_timed(scope))))
    performances, criterion = Performances(scope, sets, reads="order"), scope.criterion.criterion
    matrix = matrix_of(performances)
    # A class that is ordered by another measure has no place on the same axis.
    first = criterion.classes[0]
    alike = [
        c.value and first.value and c.value.span.text == first.value.span.text
        for c in criterion.classes
    ]
    drawn = np.array(
        [
            False,
            True,
            *(c.solved and same for c, same in zip(criterion.classes[1:], alike[1:], strict=True)),
        ],
        bool,
    )
    values = np.where(drawn[matrix.classes], matrix.value, np.nan)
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
        first.sign < 0,
        scope.cutoff if timed and criterion.heeds_cutoff else None,
        performances.basis,
    )


def _timed(scope: Scope) -> str:
    return "par2" if scope.cutoff else "minimize(time)"
