"""runsolver's watcher data (`-w`), and its file of variables (`-v`)."""

from perfkb.readers.logs.reports import (
    KIB,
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

_SOFT = r"limit \(soft limit, [^)\n]*\):"
_WHOLE = r"\d{1,30}"
_END = r" *(?=\n)"
"""A figure counts only if its line is whole."""
_WATCHED = any_of(
    rf"Enforcing CPUTime {_SOFT} (?P<cpu_limit>{_WHOLE}) seconds",
    rf"Enforcing wall clock {_SOFT} (?P<wall_limit>{_WHOLE}) seconds",
    rf"Enforcing (?:VSIZE|[Mm]emory|RSS\S*) {_SOFT} (?P<memory_limit>{_WHOLE}) Ki?B",
    r"(?P<TIMEOUT>Maximum (?:CPU|wall clock) time exceeded)",
    r"(?P<MEMOUT>Maximum (?:VSize|memory) exceeded|Mem limit exceeded)",
    r"(?P<stopped>Received SIGTERM or SIGINT)",
    rf"Child status: (?P<exit>\d{{1,3}}){_END}",
    r"Child ended because it received signal (?P<signal>\d{1,3}) ",
    rf"Real time \(s\): (?P<wall>{NUMBER}){_END}",
    rf"CPU time \(s\): (?P<cpu>{NUMBER}){_END}",
    rf"Max\. memory \(cumulated for all children\) \(Ki?B\): (?P<memory>{_WHOLE}){_END}",
    rf"maximum resident set size= (?P<resident>{_WHOLE}){_END}",
)
_VARIABLE = any_of(
    *(rf"{name}=(?P<{name}>{NUMBER})" for name in ("WCTIME", "CPUTIME", "MAXRSS", "EXITSTATUS")),
    *(rf"{name}=(?P<{name}>true|false)" for name in ("TIMEOUT", "MEMOUT")),
)
_FLAGS = {"TIMEOUT": Ending("timeout", "out of time"), "MEMOUT": Ending("memout", "out of memory")}
_NO_LIMIT = 2**31
"""A negative limit is printed as a huge one."""


def _watcher_report(entries: Entries) -> Report | None:
    has_ended = "exit" in entries or "signal" in entries
    if not has_ended and entries.keys().isdisjoint(("start", "cpu_limit", "wall_limit")):
        return None
    code = int(entries.get("exit") or f"-{entries.get('signal', 0)}")
    return Report(
        is_whole=has_ended and "wall" in entries and "cpu" in entries and "stopped" not in entries,
        failure=next((_FLAGS[key] for key in _FLAGS if key in entries), None),
        exit=code if has_ended else None,
        wall=amount(entries, "wall"),
        cpu=amount(entries, "cpu"),
        memory=size(entries, "memory", KIB) or size(entries, "resident", KIB),
        wall_limit=limit(entries, "wall_limit", _NO_LIMIT),
        cpu_limit=limit(entries, "cpu_limit", _NO_LIMIT),
        memory_limit=size(entries, "memory_limit", KIB),
    )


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


_LINES = {"runsolver version": r"runsolver version (?P<start>\S+)", "\n": rf"\n{_WATCHED}"}
RUNSOLVER = Watcher("runsolver", _LINES, _watcher_report, once=("start", "exit"))
VARIABLES = Watcher(
    "runsolver's variables", {"=": rf"\n{_VARIABLE} *$"}, _variable_report, once=("WCTIME",)
)
