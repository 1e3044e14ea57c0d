"""The points of a trace in a log: `o` lines under runsolver's timestamps, or a pattern's."""

import re

from perfkb.errors import PerfkbError
from perfkb.readers.logs.log_text import program_lines
from perfkb.readers.traces import TracePattern

Stamped = tuple[float, float, float]
"""CPU time, wall time and value. A clock that the line itself gives stands for both times."""
_STAMP = r"(\d+\.\d+)/(\d+\.\d+)\t"
_COST = re.compile(rf"\n{_STAMP}o +(-?\d{{1,300}})[ \t]*(?=\n)")
_LINE = re.compile(rf"^{_STAMP}(.*)", re.MULTILINE)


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
