"""runsolver's watcher data (`-w`), and its file of variables (`-v`)."""

import re
from collections.abc import Iterator

from perfkb.readers.logs.reports import KIB, NUMBER, Ending, Entries, Report, Watcher, amount, size

_SOFT = r" limit \(soft limit, [^)\n]*\): (\d{1,30}) "
_CUMULATED = r" \(cumulated for all children\) \(Ki?B\): (\d{1,30}) *\n"
_LINES = {
    "start": r"runsolver version (\S+)",
    "cpu limit": rf"\nEnforcing CPUTime{_SOFT}seconds",
    "wall limit": rf"\nEnforcing wall clock{_SOFT}seconds",
    "memory limit": rf"\nEnforcing (?:VSIZE|[Mm]emory|RSS\S*){_SOFT}Ki?B",
    "out of time": r"\n(Maximum (?:CPU|wall clock) time exceeded)",
    "out of memory": r"\n(Maximum (?:VSize|memory) exceeded|Mem limit exceeded)",
    "stopped": r"\n(Received SIGTERM or SIGINT)",
    "exit": r"\nChild status: (\d{1,3}) *\n",
    "signal": r"\nChild ended because it received signal (\d{1,3}) ",
    "wall": rf"\nReal time \(s\): ({NUMBER}) *\n",
    "cpu": rf"\nCPU time \(s\): ({NUMBER}) *\n",
    "memory": rf"\nMax\. memory{_CUMULATED}",
    "resident": r"\nmaximum resident set size= (\d{1,30}) *\n",
}
_EXPRESSIONS = {key: re.compile(line) for key, line in _LINES.items()}
_SIGNS = (
    "runsolver",
    "\nChild ",
    "\nEnforcing ",
    " exceeded",
    "Received SIG",
    " (s): ",
    "B): ",
    "size= ",
)
"""A block with none of these need not be searched."""
_NAMES = "WCTIME|CPUTIME|MAXRSS|TIMEOUT|MEMOUT|EXITSTATUS"
_VARIABLE = re.compile(rf"\n({_NAMES})=({NUMBER}|true|false) *$", re.M)
_FLAGS = {"TIMEOUT": Ending("timeout", "out of time"), "MEMOUT": Ending("memout", "out of memory")}
_NO_LIMIT = 2**31
"""A negative limit is printed as a huge one."""


def _watcher_entries(block: str) -> Iterator[tuple[str, str]]:
    if any(sign in block for sign in _SIGNS):
        for key, expression in _EXPRESSIONS.items():
            yield from ((key, value) for value in expression.findall(block))


def _watcher_report(entries: Entries) -> Report | None:
    has_ended = "exit" in entries or "signal" in entries
    if not has_ended and entries.keys().isdisjoint(("start", "cpu limit", "wall limit")):
        return None
    failure = None
    if "out of time" in entries:
        failure = _FLAGS["TIMEOUT"]
    elif "out of memory" in entries:
        failure = _FLAGS["MEMOUT"]
    code = int(entries.get("exit") or f"-{entries.get('signal', 0)}")
    return Report(
        is_whole=has_ended and "wall" in entries and "cpu" in entries and "stopped" not in entries,
        failure=failure,
        exit=code if has_ended else None,
        wall=amount(entries, "wall"),
        cpu=amount(entries, "cpu"),
        memory=size(entries, "memory", KIB) or size(entries, "resident", KIB),
        wall_limit=_limit(entries, "wall limit"),
        cpu_limit=_limit(entries, "cpu limit"),
        memory_limit=size(entries, "memory limit", KIB),
    )


def _limit(entries: Entries, key: str) -> float | None:
    seconds = amount(entries, key)
    return seconds if seconds and seconds < _NO_LIMIT else None


def _variable_entries(block: str) -> Iterator[tuple[str, str]]:
    for key, value in _VARIABLE.findall(block):
        if (key in _FLAGS) == (value in ("true", "false")):
            yield key, value


def _variable_report(entries: Entries) -> Report | None:
    if "WCTIME" not in entries:
        return None
    return Report(
        is_whole=entries.keys() >= {"CPUTIME", *_FLAGS},
        failure=next((_FLAGS[key] for key in _FLAGS if entries.get(key) == "true"), None),
        exit=_exit_in(int(float(entries["EXITSTATUS"]))) if "EXITSTATUS" in entries else None,
        wall=amount(entries, "WCTIME"),
        cpu=amount(entries, "CPUTIME"),
        memory=size(entries, "MAXRSS", KIB),
    )


def _exit_in(wait_status: int) -> int:
    """The low seven bits are the signal, if one ended the program, and the next byte its code."""
    signal = wait_status & 0x7F
    return -signal if signal else wait_status >> 8 & 0xFF


RUNSOLVER = Watcher("runsolver", _watcher_entries, _watcher_report, once=("start", "exit"))
VARIABLES = Watcher("runsolver's variables", _variable_entries, _variable_report, once=("WCTIME",))
