"""What the readers of traces share, and the points that logs and measured output hold."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.names import spell_name
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.logs.log_text import program_lines
from perfkb.readers.logs.metrics import Metric
from perfkb.store.traces import TIME, Point

EVALUATIONS = "evaluations"
BEST_KNOWN, OPTIMUM = "best_known", "optimum"
NEGATED = "negated"
"""The attribute of an instance that is optimised the other way than its dataset."""
_EXAMPLE = r"For example: --trace 'cost=after (?P<time>[\d.]+) s: (\d+)'"
Stamped = tuple[float, float, float]
"""CPU time, wall time and value. A clock that the line itself gives stands for both times."""
_STAMP = r"(\d+\.\d+)/(\d+\.\d+)\t"
_COST = re.compile(rf"\n{_STAMP}o +(-?\d{{1,300}})[ \t]*(?=\n)")
_LINE = re.compile(rf"^{_STAMP}(.*)", re.MULTILINE)


class TracePattern(NamedTuple):
    """A match is a point. It has a group for the value, and may have one for the `clock`."""

    measure: str
    expression: re.Pattern[str]
    clock: str | None

    @classmethod
    def parse(cls, text: str) -> "TracePattern":
        measure, _, source = text.partition("=")
        place = f"--trace {text}"
        if not re.fullmatch(r"\w[\w.-]*", measure) or not source:
            raise PerfkbError("here a trace is NAME=REGEX", place=place, hint=_EXAMPLE)
        try:
            expression = re.compile(source, re.MULTILINE)
        except (re.error, OverflowError, RecursionError) as error:
            raise PerfkbError(f"this is no regular expression: {error}", place=place) from None
        clock = next((name for name in (TIME, EVALUATIONS) if name in expression.groupindex), None)
        if expression.groups != (2 if clock else 1) or measure in (TIME, EVALUATIONS):
            raise PerfkbError(
                "a trace needs one group for its value, "
                "and may have one called time or evaluations for its clock",
                place=place,
                hint=_EXAMPLE,
            )
        return cls(measure, expression, clock)

    def points(self, text: str, decimal: str | None = None) -> Iterator[Point]:
        """Yield the point of each match. Without a clock, what was spent is NaN."""
        number = Metric(self.measure, self.expression, None).number
        value_group = 2 if self.expression.groupindex.get(self.clock or "") == 1 else 1
        for match in self.expression.finditer(text):
            spent = number(match[self.clock], decimal) if self.clock else math.nan
            value = number(match[value_group], decimal)
            if spent is not None and value is not None and not spent < 0:
                yield spent, value


def direction(measure: str, stated: Mapping[str, str]) -> str | None:
    return stated.get(measure) or ("lower" if measure.lower() == "cost" else None)


def goes_both_ways(points: Sequence[Point]) -> bool:
    return len({a < b for (_, a), (_, b) in pairwise(points) if a != b}) > 1


def default_criterion(measure: str, better: str | None) -> str | None:
    """Return the criterion under which a solution counts though its run met the limit."""
    return better and f"{'lowest' if better == 'lower' else 'highest'}({spell_name(measure)})"


def unknown_direction(measure: str) -> Doubt:
    choices = [
        Choice(f"{better} is better", {"using": default_criterion(measure, better)})
        for better in ("lower", "higher")
    ]
    return Doubt(f"'{measure}' goes up and down, so it is not clear which value is best", choices)


def stamped_points(block: str, pattern: TracePattern | None, decimal: str | None) -> list[Stamped]:
    if pattern is None:
        found = _COST.findall("\n" + block) if "\to " in block else []
        return [(float(cpu), float(wall), float(cost)) for cpu, wall, cost in found]
    if pattern.clock:
        points = pattern.points(program_lines(block), decimal)
        return [(spent, spent, value) for spent, value in points]
    stamped = [
        (float(cpu), float(wall), value)
        for cpu, wall, line in _LINE.findall(block)
        for _, value in pattern.points(line, decimal)
    ]
    if not stamped and any(pattern.points(block, decimal)):
        raise PerfkbError(
            "these lines have no timestamps of runsolver, so the trace has no clock",
            hint=r"Give its expression a group such as (?P<time>[\d.]+) or (?P<evaluations>\d+).",
        )
    return stamped
