"""The clock by which runs are judged, and the limits that their logs state."""

from collections.abc import Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.names import spell_number
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.logs.gnu_time import GNU_TIME
from perfkb.readers.logs.job_messages import JOB
from perfkb.readers.logs.reports import MIB
from perfkb.readers.logs.scanning import Log
from perfkb.store.records import OTHER_LIMIT

CLOCKS = {"cpu": "CPU time", "wall": "wall time"}


class Cutoffs(NamedTuple):
    """The cutoff that the user has `stated`, and the one that the dataset has `stored`."""

    stated: float | None
    stored: float | None


def clock_of(logs: Sequence[Log]) -> str | None:
    """Return the clock with the tighter limit, or without limits the watcher's main one."""
    limits = {(log.figures.cpu_limit, log.figures.wall_limit) for log in logs} - {(None, None)}
    if limits:
        has_wall_limits = all(wall and (not cpu or wall < cpu) for cpu, wall in limits)
        return "wall" if has_wall_limits else "cpu"
    watchers = {name for log in logs for name in log.reports} - {JOB.name}
    if not watchers:
        return None
    return "wall" if watchers == {GNU_TIME.name} else "cpu"


def cutoff_of(logs: Sequence[Log], clock: str | None, given: Cutoffs) -> float | None:
    """Return the cutoff. The user may state less than the runs' limit, but never more."""
    paths: dict[float, list[str]] = {}
    for log in logs:
        if limit := limit_of(log, clock):
            paths.setdefault(limit, []).append(log.path)
    wanted = given.stated or given.stored
    if not paths:
        return wanted
    lowest = min(paths)
    if wanted and wanted > lowest:
        whose = "the dataset's cutoff" if wanted == given.stored else "the cutoff"
        hint = OTHER_LIMIT if wanted == given.stored else "Leave out --cutoff, or lower it."
        message = f"the limit was {spell_number(lowest)} s, but {whose} is {spell_number(wanted)} s"
        raise PerfkbError(message, place=paths[lowest][0], hint=hint)
    cutoff = wanted or lowest
    if given.stated or paths.keys() == {cutoff}:
        return cutoff
    limits = [
        f"{spell_number(limit)} s ({counted(len(paths[limit]), 'run')}, such as {paths[limit][0]})"
        for limit in sorted(paths)
    ]
    message = f"the runs had different time limits: {some(limits)}"
    if given.stored:
        message = f"the dataset's cutoff is {spell_number(cutoff)} s, but runs had {some(limits)}"
    choice = Choice(f"all are judged at {spell_number(cutoff)} s", {"cutoff": cutoff})
    raise Doubt(message, [choice])


def limit_of(log: Log, clock: str | None) -> float | None:
    """Return the limit on this clock, or else on the other, unless the solver's is lower."""
    cpu, wall = log.figures.cpu_limit, log.figures.wall_limit
    watched = wall or cpu if clock == "wall" else cpu or wall
    return min(filter(None, (watched, log.mip.limit)), default=None)


def limits_note(logs: Sequence[Log]) -> str | None:
    parts = []
    kinds = [(f"{clock}_limit", 1, f"s of {name}") for clock, name in CLOCKS.items()]
    for key, size, unit in (*kinds, ("memory_limit", MIB, "MiB")):
        if limits := sorted({getattr(log.figures, key) for log in logs} - {None}):
            parts.append(f"{some(spell_number(round(limit / size, 3)) for limit in limits)} {unit}")
    return f"Limits in the logs: {'; '.join(parts)}." if parts else None
