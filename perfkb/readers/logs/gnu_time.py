"""GNU time in its default form, with `-v` and with `-p`, and the `time` of bash."""

import re

from perfkb.readers.logs.reports import KIB, Entries, Report, Watcher, size

_CLOCK = r"(?:\d{1,9}[:m]){0,2}\d{1,9}(?:[.,]\d{1,9})?"
"""Such as 1:02:03, 2:03.45 or 2m3,450."""
_LINES = {
    "elapsed ": rf"(?<![\d.])(?P<user>{_CLOCK})user (?P<system>{_CLOCK})system "
    rf"(?P<wall>{_CLOCK})elapsed .* (?P<memory>\d{{1,30}})maxresident\)k",
    "pagefaults ": r"minor\)pagefaults \d+(?P<end>swaps)",
    "Command being timed": r'Command being timed: "(?P<command>.+)',
    "User time (": rf"User time \(seconds\): (?P<user>{_CLOCK}) *$",
    "System time (": rf"System time \(seconds\): (?P<system>{_CLOCK}) *$",
    "Elapsed (wall": rf"Elapsed \(wall clock\) time .*: (?P<wall>{_CLOCK}) *$",
    "set size (kbytes)": r"Maximum resident set size \(kbytes\): (?P<memory>\d{1,30}) *$",
    "Exit status": r"(?P<end>Exit status): (?P<status>\d{1,3}) *$",
    "\nreal": rf"\nreal[ \t]+(?P<real>{_CLOCK})s? *$",
    "\nuser": rf"\nuser[ \t]+(?P<user>{_CLOCK})s? *$",
    "\nsys": rf"\nsys[ \t]+(?P<system>{_CLOCK})s? *$",
    "Command exited with": r"Command exited with non-zero status (?P<exit>\d{1,3}) *$",
    "Command terminated by": r"Command terminated by signal (?P<signal>\d{1,3}) *$",
}
_TIMEOUT = re.compile(
    r"(?:\S*/)?timeout(?: -[sk] \S+| --(?:signal|kill-after) \S+| -\S+)* "
    r"(\d{1,9}(?:\.\d{1,9})?)([smhd]?) "
)
"""A command that begins with the program `timeout` states its limit."""
_SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_MICROSECONDS = 6


def _report(entries: Entries) -> Report | None:
    """The portable form, with `real`, says nothing of how the program ended."""
    has_cpu = "user" in entries and "system" in entries
    is_portable = "wall" not in entries and "real" in entries and has_cpu
    if "wall" not in entries and not is_portable:
        has_begun = not entries.keys().isdisjoint(("command", "exit", "signal"))
        return Report(is_whole=False, wall_limit=_limit(entries)) if has_begun else None
    code = None if is_portable else int(entries.get("status", 0))
    if "signal" in entries:
        code = -int(entries["signal"])
    elif "exit" in entries:
        code = int(entries["exit"])
    return Report(
        is_whole=is_portable or "end" in entries,
        exit=code,
        wall=_seconds(entries["real" if is_portable else "wall"]),
        cpu=_seconds(entries["user"], entries["system"]) if has_cpu else None,
        memory=size(entries, "memory", KIB),
        wall_limit=_limit(entries),
    )


def _seconds(*clocks: str) -> float:
    """Return the sum of these times in seconds."""
    total = 0.0
    for clock in clocks:
        parts = reversed(re.split("[:m]", clock.replace(",", ".")))
        total += sum(float(part) * 60**place for place, part in enumerate(parts))
    return round(total, _MICROSECONDS)


def _limit(entries: Entries) -> float | None:
    found = _TIMEOUT.match(entries.get("command", ""))
    return (float(found[1]) * _SECONDS_IN[found[2]] or None) if found else None


GNU_TIME = Watcher("time", _LINES, _report, once=("wall", "real"))
