"""The lines `[runlim] KEY: VALUE` of runlim 1 and 2, and `[run]` of its predecessor."""

from perfkb.readers.logs.reports import (
    MIB,
    NUMBER,
    Ending,
    Entries,
    Report,
    Watcher,
    amount,
    any_of,
    limit,
    size,
)

_LINE = r"\[run(?:lim)?\] " + any_of(
    rf"time limit:[ \t]+(?P<cpu_limit>{NUMBER}) seconds",
    rf"real time limit:[ \t]+(?P<wall_limit>{NUMBER}) seconds",
    rf"space limit:[ \t]+(?P<space_limit>{NUMBER}) MB",
    rf"real:[ \t]+(?P<real>{NUMBER}) seconds",
    rf"time:[ \t]+(?P<time>{NUMBER}) seconds",
    rf"space:[ \t]+(?P<space>{NUMBER}) MB",
    r"result:[ \t]+(?P<result>\d{1,3})",
    r"samples:[ \t]+(?P<samples>\d{1,12})",
    *(rf"{key}:[ \t]+(?P<{key}>\S(?:.*\S)?)" for key in ("version", "host", "start", "status")),
)
_CLOSING = {"status", "real", "time", "space"}
_NO_LIMIT = 60 * 60 * 24 * 360
"""Without a limit, runlim states one of ten times these seconds."""
_SAMPLE_SECONDS = 0.1
_LIMITS = {"out of time": "timeout", "out of memory": "memout"}


def _report(entries: Entries) -> Report:
    """Beside `ok`, runlim 2 gives the program's exit code as `result`, and runlim 1 always 0."""
    is_whole = entries.keys() >= _CLOSING
    status = entries["status"] if is_whole else None
    code = int(entries.get("result", 0))
    states_exit = "result" in entries and not entries.get("version", "1").startswith(("0", "1"))
    return Report(
        is_whole=is_whole,
        failure=None
        if status is None or status == "ok"
        else Ending(_LIMITS.get(status, "crash"), status),
        exit=code if status == "ok" and (code or states_exit) else None,
        wall=_wall_time(entries),
        cpu=amount(entries, "time"),
        memory=size(entries, "space", MIB),
        wall_limit=limit(entries, "wall_limit", _NO_LIMIT),
        cpu_limit=limit(entries, "cpu_limit", _NO_LIMIT),
        memory_limit=size(entries, "space_limit", MIB),
        machine=entries.get("host"),
    )


def _wall_time(entries: Entries) -> float | None:
    """runlim 1.10 keeps the start in whole seconds, so its `real` is too high by up to a second.

    Its count of samples narrows that down, and within what remains the CPU time is the best guess.
    """
    real = amount(entries, "real")
    if real is None or entries.get("version") != "1.10":
        return real
    low, high = max(real - 1, 0), real
    if "samples" in entries:
        sampled = int(entries["samples"]) * _SAMPLE_SECONDS
        if low - _SAMPLE_SECONDS <= sampled <= high:  # else a busy machine has missed some
            low, high = max(low, sampled), min(high, sampled + _SAMPLE_SECONDS)
    return round(min(max(amount(entries, "time") or 0, low), high), 2)


RUNLIM = Watcher("runlim", {"[run": rf"{_LINE}[^\S\n]*$"}, _report, once=("version", "status"))
