"""The lines `[runlim] KEY: VALUE` of runlim 1 and 2, and `[run]` of its predecessor."""

import re
from collections.abc import Iterator

from perfkb.readers.logs.reports import MIB, NUMBER, Ending, Entries, Report, Watcher, amount, size

_LINE = re.compile(r"\[run(?:lim)?\] ([a-z ]+):[ \t]+(.*)")
_SECONDS, _MEGABYTES = re.compile(rf"({NUMBER}) seconds"), re.compile(rf"({NUMBER}) MB")
_TEXT = re.compile(r"(.+)")
_VALUES = {
    **dict.fromkeys(("time limit", "real time limit", "real", "time"), _SECONDS),
    **dict.fromkeys(("space limit", "space"), _MEGABYTES),
    **dict.fromkeys(("version", "host", "start", "status"), _TEXT),
    "result": re.compile(r"(\d{1,3})"),
    "samples": re.compile(r"(\d{1,12})"),
}
_CLOSING = {"status", "real", "time", "space"}
_NO_LIMIT = 60 * 60 * 24 * 360
"""Without a limit, runlim states one of ten times these seconds."""
_SAMPLE_SECONDS = 0.1
_LIMITS = {"out of time": "timeout", "out of memory": "memout"}


def _entries(block: str) -> Iterator[tuple[str, str]]:
    for key, text in _LINE.findall(block):
        if key in _VALUES and (found := _VALUES[key].fullmatch(text.strip())):
            yield key, found[1]


def _report(entries: Entries) -> Report:
    """Beside `ok`, runlim 2 gives the program's exit code as `result`, and runlim 1 always 0."""
    is_whole = entries.keys() >= _CLOSING
    status = entries["status"] if is_whole else None
    code = int(entries.get("result", 0))
    states_exit = "result" in entries and not entries.get("version", "1").startswith(("0", "1"))
    return Report(
        is_whole=is_whole,
        failure=None if status in (None, "ok") else _failure(entries["status"]),
        exit=code if status == "ok" and (code or states_exit) else None,
        wall=_wall_time(entries),
        cpu=amount(entries, "time"),
        memory=size(entries, "space", MIB),
        wall_limit=_limit(entries, "real time limit"),
        cpu_limit=_limit(entries, "time limit"),
        memory_limit=size(entries, "space limit", MIB),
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


def _failure(status: str) -> Ending:
    return Ending(_LIMITS.get(status, "crash"), status)


def _limit(entries: Entries, key: str) -> float | None:
    seconds = amount(entries, key)
    return seconds if seconds and seconds < _NO_LIMIT else None


RUNLIM = Watcher("runlim", _entries, _report, once=("version", "status"))
