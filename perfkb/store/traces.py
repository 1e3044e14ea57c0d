"""A run's trace: its best value so far along a clock.

A trace is one cell of its run, so whatever moves or removes the run takes it along. Its points are
in order of the clock, and each improves on the one before.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

from perfkb.store.records import SQL_TYPES, TRACE, Dataset, Field

TIME = "time"
"""The clock that counts seconds. Any other counts evaluations, whatever it is called."""
POINTS = SQL_TYPES[TRACE]
Point = tuple[float, float]
"""What was spent of the clock, and the value that was found by then."""


class Trace(NamedTuple):
    """What a column of traces follows.

    `measure` and `clock` name the fields that hold the run's value and clock at its end.

    Unless the source `states_status`, `solved` only means that a run has a value.
    """

    measure: str
    clock: str
    states_status: bool = True

    @classmethod
    def of(cls, field: Field) -> "Trace":
        return cls(**json.loads(field.detail or ""))

    def field(self, better: str | None) -> Field:
        name = f"{self.measure} along {self.clock}"
        return Field(name, TRACE, TRACE, better, json.dumps(self._asdict()))


def traces_of(dataset: Dataset) -> dict[Trace, str]:
    """Return the dataset's traces, the main one first, each with its column."""
    fields = dataset.fields_of("run", TRACE).values()
    return {Trace.of(stored.field): stored.column for stored in fields}


def best_so_far(points: Iterable[Point], better: str | None) -> list[Point]:
    """Keep the points that improve on all earlier ones or, without a direction, change the value.

    Of those at one moment only the last remains.
    """
    kept: list[Point] = []
    for spent, value in points:
        if kept:
            last_spent, last_value = kept[-1]
            if value == last_value or better == ("higher" if value < last_value else "lower"):
                continue
            if spent <= last_spent:
                spent = kept.pop()[0]
        kept.append((spent, value))
    return kept


def as_text(points: list[Point]) -> str | None:
    """Spell a trace as `[(1.0, 400.0), (5.0, 200.0)]`, which SQL can cast to `POINTS`."""
    return str(points) if points else None


def text_sql(points: str) -> str:
    """SQL for the same spelling."""
    return f"list_transform({points}, lambda point: (point.spent, point.value))::text"
