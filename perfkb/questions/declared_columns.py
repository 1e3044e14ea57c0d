"""What a question's header says of its columns, and their types under a criterion."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from perfkb.answers.column_types import UNTYPED, ColumnType
from perfkb.criteria.compiled import CompiledCriterion
from perfkb.errors import PerfkbError

COLUMN_KEYS: dict[str, type] = {
    "units": dict,
    "better": dict,
    "intervals": dict,
    "ratios": list,
    "algorithms": list,
}
_OF_ALGORITHMS = ("algorithm", "algorithms")
"""In every answer, these columns name algorithms."""


class DeclaredColumns(NamedTuple):
    """What a question's header says of its columns.

    Each of `units` is a `score`, a `q` or `s`. Each of `better` is `lower` or `higher`.
    """

    units: Mapping[str, str] = {}
    better: Mapping[str, Any] = {}
    intervals: Mapping[str, Any] = {}
    ratios: Collection[str] = ()
    algorithms: Collection[str] = ()

    def types(self, criterion: CompiledCriterion | None) -> dict[str, ColumnType]:
        seconds, directions = {"s"}, {"q": "higher"}
        if criterion:
            directions["score"] = "higher" if criterion.score_rises else "lower"
        if criterion and criterion.scores_seconds:
            seconds.add("score")
            if criterion.score_line and abs(criterion.score_line.slope) == 1:
                seconds.add("q")
        naming = [*_OF_ALGORITHMS, *self.algorithms]
        types = {
            column: ColumnType(
                unit="s" if self.units.get(column) in seconds else None,
                better=self.better.get(column, directions.get(self.units.get(column, ""))),
                scale="log" if column in self.ratios else "linear",
                interval=tuple(self.intervals.get(column, ())) or None,
                names_algorithms=column in naming,
            )
            for column in (*self.units, *self.better, *self.intervals, *self.ratios, *naming)
        }
        for column, ends in self.intervals.items():
            types |= dict.fromkeys(
                ends, UNTYPED._replace(unit=types[column].unit, scale=types[column].scale)
            )
        return types


def declared_columns(header: Mapping[str, Any]) -> DeclaredColumns:
    declared = DeclaredColumns(**{key: header[key] for key in COLUMN_KEYS if key in header})
    if any(way not in ("lower", "higher") for way in declared.better.values()):
        raise PerfkbError('each column in \'better\' must be "lower" or "higher"')
    if any(not isinstance(ends, list) or len(ends) != 2 for ends in declared.intervals.values()):
        raise PerfkbError("each column in 'intervals' must list the two columns with its ends")
    return declared._replace(
        units={column: str(unit) for column, unit in declared.units.items()},
        intervals={column: list(map(str, ends)) for column, ends in declared.intervals.items()},
        ratios=list(map(str, declared.ratios)),
        algorithms=list(map(str, declared.algorithms)),
    )
