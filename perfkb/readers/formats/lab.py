"""Downward Lab's `properties`, or the folder of an evaluation that holds it."""

import re
from collections.abc import Sequence

from perfkb.errors import some
from perfkb.readers.entries import Entry, read_json
from perfkb.readers.interface import File, Results
from perfkb.readers.source import Source

_FILES = ("properties", "properties.xz")
_TIMES = ("planner_time", "total_time", "solver_time", "runtime", "time", "search_time")
"""The first that every solved run has, within its limit, becomes `time`."""
_LIMITS = ("planner_time_limit", "time_limit", "limit_search_time")
_LOWER_IS_BETTER = ("cost", "plan_length", "expansions", "evaluations", "generated")
_OVERSHOOT = 1.05
_FAR_BEYOND = 2
"""Whole numbers that reach so many times the limit are no seconds."""
_STATUSES = {
    r"out.of.time|timeout": "timeout",
    r"out.of.memory": "memout",
    r"error|segfault|sigkill|exitcode|unsupported": "crash",
}
"""By a pattern in a run's `error`, or in the name of a property that is 1."""


def recognises(file: File) -> bool:
    if file.path.is_dir():
        return any((file.path / name).is_file() for name in _FILES)
    has_keys = all(f'"{key}"' in file.head for key in ("algorithm", "problem", "coverage"))
    return has_keys and bool(re.match(r'\{\s*"[^"]*"\s*:\s*\{', file.head))


def read(file: File) -> Results:
    """A run's texts are not kept, since they may be the program's output."""
    source = file.source
    for path in (file.path / name for name in _FILES):
        if path.is_file():
            source = Source(path, source.workspace, file.request)
    document = read_json(source)
    runs = [document.part(key) for key in document.values]
    limits = {next(filter(None, map(run.number, _LIMITS)), None) for run in runs} - {None}
    limit = limits.pop() if len(limits) == 1 else None
    solved = [run for run in runs if run.number("coverage")]
    times = [key for key in _TIMES if all(run.number(key) is not None for run in solved)]
    in_milliseconds = _in_milliseconds(solved, times, limit or file.request.cutoff)

    def seconds(run: Entry, key: str) -> float | None:
        number = run.number(key)
        return number and number / (1000 if run.name("algorithm") in in_milliseconds else 1)

    def keeps_limit(key: str) -> bool:
        return not limit or all((seconds(run, key) or 0) <= _OVERSHOOT * limit for run in solved)

    main = next(filter(keeps_limit, times), times[0] if times else None)
    measures: dict[str, str | None] = dict.fromkeys(("time", *_LOWER_IS_BETTER), "lower")
    for run in runs:
        measures |= {key: None for key in _numbers(run) if key not in measures}
    results = Results("Downward Lab", measures, cutoff=limit)
    results.origins = [source.origin]
    if main:
        results.notes.append(f"The time is {main}.")
    if in_milliseconds:
        results.notes.append(
            f"The times of {some(sorted(in_milliseconds))} are read as milliseconds, "
            "since they are whole numbers far beyond the limit."
        )
    for run in runs:
        values = {
            key: seconds(run, key) if key in _TIMES else run.number(key) for key in _numbers(run)
        }
        domain = run.text("domain")
        results.add(
            _status(run),
            values | {"time": seconds(run, main) if main else None},
            algorithm=run.name("algorithm"),
            instance="/".join(filter(None, [domain, run.name("problem")])),
            instance_attributes={"domain": domain, "family": domain},
        )
    return results


def _numbers(run: Entry) -> list[str]:
    return [key for key, value in run.values.items() if isinstance(value, float)]


def _in_milliseconds(
    solved: Sequence[Entry], times: Sequence[str], limit: float | None
) -> set[str]:
    """Return the algorithms whose parser wrote milliseconds, as users' own parsers may."""
    found = [(run.name("algorithm"), run.number(key) or 0) for run in solved for key in times]
    whole = {name for name, _ in found} - {name for name, time in found if time % 1}
    largest = max((time for name, time in found if name in whole), default=0)
    return whole if limit and largest > _FAR_BEYOND * limit else set()


def _status(run: Entry) -> str:
    if run.number("invalid_plan_reported"):
        return "wrong"
    if run.number("coverage"):
        return "solved"
    flags = [key for key, value in run.values.items() if value == 1 and "out_of" in key]
    said = " ".join([run.text("error") or "", *flags])
    return next((kind for words, kind in _STATUSES.items() if re.search(words, said)), "unknown")
