"""What each algorithm reached on each instance, for the pictures of single runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.basis import Basis
from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.spelling import name_of
from perfkb.questions.algorithms.run_figures import single_runs
from perfkb.questions.clauses import AlgorithmSet
from perfkb.questions.matrix import matrix_of
from perfkb.questions.performances import performances_of
from perfkb.questions.selection import Selection


class Outcomes(NamedTuple):
    """Each algorithm has a value for each instance, which is NaN unless all repetitions solve it.

    `limit` is the cutoff, if the values are times under one. An algorithm that is `absent` from
    some instances has their positions there.
    """

    values: dict[str, Array]
    instances: list[str]
    measure: str
    lower_is_better: bool
    limit: float | None
    basis: Basis
    absent: dict[str, list[int]]

    @property
    def matrix(self) -> Array:
        return np.array(list(self.values.values()))

    def best_of(self, names: Iterable[str]) -> Array:
        best = np.fmin if self.lower_is_better else np.fmax
        return np.asarray(best.reduce([self.values[name] for name in names]))


def outcomes_of(
    selection: Selection, sets: Sequence[AlgorithmSet] = (), gaps: bool = False
) -> Outcomes:
    """Return the values by which the criterion orders solved runs, or else their times."""
    key = ("outcomes", selection.clauses.identity, gaps, *sets)
    return selection.store.remembered(key, lambda: _outcomes(_with_values(selection), sets, gaps))


def _with_values(selection: Selection) -> Selection:
    if selection.criterion.classes[0].value:
        return selection
    if "time" not in selection.columns("run"):
        name = selection.criterion.criterion.name
        raise PerfkbError(f"{name} gives runs no values that could be drawn")
    using = parse_expression("par2" if selection.judging.cutoff else "minimize(time)")
    return selection.of(selection.clauses._replace(using=using))


def _outcomes(selection: Selection, sets: Sequence[AlgorithmSet], gaps: bool) -> Outcomes:
    performances = performances_of(selection, sets, reads="order", gaps=gaps)
    matrix, criterion = matrix_of(performances), selection.criterion.criterion
    best, *others = criterion.classes
    # A solved class with the best one's measure can share its axis. Classes count from 1.
    measure = best.value and best.value.span.text
    alike = [kind.solved and kind.value and kind.value.span.text == measure for kind in others]
    values = np.where(np.array([False, True, *alike], bool)[matrix.classes], matrix.value, np.nan)
    if not np.isfinite(values).any():
        raise PerfkbError("no run is solved, so there is nothing to draw")
    has_limit = criterion.measure == "time" and criterion.heeds_cutoff
    return Outcomes(
        dict(zip(matrix.algorithms, values, strict=True)),
        matrix.instances,
        criterion.measure,
        lower_is_better=best.sign < 0,
        limit=selection.judging.cutoff if has_limit else None,
        basis=performances.basis,
        absent={
            name: np.flatnonzero(classes == 0).tolist()
            for name, classes in zip(matrix.algorithms, matrix.classes, strict=True)
            if not classes.all()
        },
    )


def scores_of_runs(
    selection: Selection, sets: Sequence[AlgorithmSet]
) -> tuple[dict[str, Array], Basis]:
    """Return each algorithm's sorted scores. A run without one lies beyond the worst end."""
    performances = performances_of(selection, sets, reads="order")
    worst = "'-inf'" if performances.criterion.score_rises else "'inf'"
    rows = selection.workspace.rows(
        f"""select name, list_sort(list(coalesce(x, {worst}::double)))
        from {single_runs(performances.whole, name_of("score"))} group by 1"""
    )
    return {name: np.array(scores) for name, scores in rows}, performances.basis
