"""Downward Lab's `properties`, or the folder of an evaluation that holds it."""

import re
from collections.abc import Sequence

from perfkb.errors import some
from perfkb.readers.entries import Entry
from perfkb.readers.interface import File, Results
from perfkb.readers.json_documents import read_json

_FILES = ("properties.xz", "properties")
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
_Timing = tuple[str, dict[str, float | None]]
"""A solved run's algorithm, and its `_TIMES`."""


def recognises(file: File) -> bool:
    if file.path.is_dir():
        return any((file.path / name).is_file() for name in _FILES)
    has_keys = all(f'"{key}"' in file.head for key in ("algorithm", "problem", "coverage"))
    return has_keys and bool(re.match(r'\{\s*"[^"]*"\s*:\s*\{', file.head))


def read(file: File) -> Results:
    """A run's texts are not kept, since they may be the program's output."""
    source = file.source.or_inside(*_FILES)
    document = read_json(source)
    measures: dict[str, str | None] = dict.fromkeys(("time", *_LOWER_IS_BETTER), "lower")
    limits = set()
    solved: list[_Timing] = []
    for run in map(document.part, document.values):
        measures |= {key: None for key in _numbers(run) if key not in measures}
        limits.add(next(filter(None, map(run.number, _LIMITS)), None))
        if run.number("coverage"):
            solved.append((run.name("algorithm"), {key: run.number(key) for key in _TIMES}))
    limits.discard(None)
    limit = limits.pop() if len(limits) == 1 else None
    clocks = [key for key in _TIMES if all(times[key] is not None for _, times in solved)]
    in_milliseconds = _in_milliseconds(solved, clocks, limit or file.request.cutoff)

    def seconds(algorithm: str, time: float | None) -> float | None:
        return time and time / (1000 if algorithm in in_milliseconds else 1)

    def keeps_limit(key: str) -> bool:
        longest = max((seconds(name, times[key]) or 0 for name, times in solved), default=0)
        return not limit or longest <= _OVERSHOOT * limit

    main = next(filter(keeps_limit, clocks), clocks[0] if clocks else None)
    results = Results("Downward Lab", measures, cutoff=limit)
    results.origins = [source.origin]
    if main:
        results.notes.append(f"The time is {main}.")
    if in_milliseconds:
        results.notes.append(
            f"The times of {some(sorted(in_milliseconds))} are read as milliseconds, "
            "since they are whole numbers far beyond the limit."
        )
    for run in map(document.part, document.values):
        algorithm, domain, values = run.name("algorithm"), run.text("domain"), _numbers(run)
        values |= {key: seconds(algorithm, values[key]) for key in _TIMES if key in values}
        results.add(
            _status(run),
            values | {"time": seconds(algorithm, run.number(main)) if main else None},
            algorithm=algorithm,
            instance="/".join(filter(None, [domain, run.name("problem")])),
            instance_attributes={"domain": domain, "family": domain},
        )
    return results


def _numbers(run: Entry) -> dict[str, float | None]:
    return {key: value for key, value in run.values.items() if isinstance(value, float)}


def _in_milliseconds(
    solved: Sequence[_Timing], clocks: Sequence[str], limit: float | None
) -> set[str]:
    """Return the algorithms whose parser wrote milliseconds, as users' own parsers may."""
    found = [(name, times[key] or 0) for name, times in solved for key in clocks]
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
