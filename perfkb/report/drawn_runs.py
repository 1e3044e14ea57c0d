"""The runs behind an answer, as the charts of single runs need them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perfkb.analysis.arrays import Array
from perfkb.answers.cells import cell_text
from perfkb.basis import Basis
from perfkb.errors import PerfkbError
from perfkb.expressions.parser import parse_expression
from perfkb.names import plain
from perfkb.questions.clauses import AlgorithmSet, Named
from perfkb.questions.matrix import matrix_of
from perfkb.questions.performances import Performances, performances_of
from perfkb.questions.selection import Selection
from perfkb.report import hashes

FAMILY = "family"
_TIME = "time (s)"
_CROWDED = 50
"""A linear axis is of no use if it is this many times as long as the median."""


class Outcomes(NamedTuple):
    """`values` is algorithms by instances, and NaN where any repetition is not solved.

    `limit` is the cutoff, if the values are times under one. `families` has each instance's value
    of the attribute that they are `marked_by`, and `files` has better names than hashes.
    """

    algorithms: list[str]
    instances: list[str]
    families: list[str] | None
    values: Array
    measure: str
    lower_is_better: bool
    limit: float | None
    basis: Basis
    files: Mapping[str, str]
    marked_by: str = FAMILY

    @property
    def instance_labels(self) -> list[str]:
        return [self.files.get(name, name) for name in self.instances]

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
        if self.measure == _TIME and values.min() == 0:
            return bool(values.max() > 0)
        return bool(values.min() > 0)

    @property
    def crowds_zero(self) -> bool:
        """Whether most values would be lost near the zero of a linear axis."""
        if not self.fits_log_scale:
            return False
        _, high = self.extent(log=False)
        return bool(np.median(self.solved_values) < high / _CROWDED)

    def extent(self, log: bool) -> tuple[float, float]:
        """The ends of an axis for the values, which always differ."""
        values = self.solved_values
        high = max(float(values.max()), self.limit or -np.inf)
        if log:
            low = float(values[values > 0].min())
            return (low, high) if low < high else (low / 2, high * 2)
        low = float(values.min())
        # From zero, unless that would squeeze all into a thin band.
        is_thin_band = low > high / 2 > 0
        if not is_thin_band:
            low = min(low, 0)
        return (low, high) if low < high else (low - 1, high + 1)


def outcomes_of(
    selection: Selection, sets: Sequence[AlgorithmSet] = (), mark: str | None = None
) -> Outcomes:
    """The values by which the criterion orders solved runs; if it only counts them, their times.

    Instances are marked by their family, unless `mark` is another attribute or `none`.
    """
    if not selection.criterion.classes[0].value:
        selection = _timed(selection)
    performances = performances_of(selection, sets, reads="order")
    matrix = matrix_of(performances)
    values = np.where(_drawn_classes(selection)[matrix.classes], matrix.value, np.nan)
    if not np.isfinite(values).any():
        raise PerfkbError("no run is solved, so there is nothing to draw")
    criterion = selection.criterion.criterion
    timed = criterion.measure == "time"
    files = hashes.file_names(selection)
    return Outcomes(
        algorithms=matrix.algorithms,
        instances=matrix.instances,
        files=files,
        families=_families(performances, mark),
        values=values,
        measure=_TIME if timed else criterion.measure,
        lower_is_better=criterion.classes[0].sign < 0,
        limit=selection.judging.cutoff if timed and criterion.heeds_cutoff else None,
        basis=performances.basis,
        marked_by=mark or FAMILY,
    )


def _timed(selection: Selection) -> Selection:
    if "time" not in selection.columns("run"):
        name = selection.criterion.criterion.name
        raise PerfkbError(f"{name} gives runs no values that could be drawn")
    using = parse_expression("par2" if selection.judging.cutoff else "minimize(time)")
    return Selection(selection.store, selection.clauses._replace(using=using))


def _drawn_classes(selection: Selection) -> Array:
    """By their numbers, from 1: the best class, and solved ones that share its measure and axis."""
    best, *others = selection.criterion.criterion.classes
    measure = best.value.span.text if best.value else None
    alike = [kind.solved and kind.value and kind.value.span.text == measure for kind in others]
    return np.array([False, True, *alike], bool)


def _families(performances: Performances, mark: str | None) -> list[str] | None:
    selection = performances.selection
    if (mark or FAMILY) not in selection.columns("instance") and mark in (None, "none"):
        return None
    attribute = selection.attribute(Named(mark or FAMILY))
    if attribute.owner != "instance":
        raise PerfkbError(f"'{mark}' describes {attribute.owner}s, but the points are instances")
    select = f"select {attribute.column} from {performances.chosen('instance')} order by id"
    return [cell_text(plain(value)) or "(none)" for value in selection.workspace.column(select)]
