"""What Slurm, or the job's shell, writes into a log when it sees the program end badly."""

import re
from collections.abc import Iterator

from perfkb.readers.logs.reports import CUT_OFF, Ending, Entries, Report, Watcher

_DEATHS = "Killed|Terminated|Aborted|Segmentation fault|Bus error|Illegal instruction"
_DEATHS += "|Floating point exception|CPU time limit exceeded"
_MESSAGES = (
    ("time", " CANCELLED ", r"\*\*\* (?:JOB|STEP) .* CANCELLED .*(DUE TO TIME LIMIT)"),
    ("memory", "kill event", r"Detected \d+ (oom[-_]kill) event"),
    ("memory", " memory limit", r"(exceeded) (?:virtual )?memory limit \(.*being killed"),
    ("memory", " memory limit", r"error: (Exceeded) (?:job|step) memory limit"),
    ("memory", "srun: ", r"srun: error: .*: (Out Of Memory)"),
    ("cancelled", " CANCELLED ", r"\*\*\* (?:JOB|STEP) .* (CANCELLED) "),
    ("cancelled", "srun: ", r"srun: (Job step aborted|Force Terminated|error: Node failure)"),
    ("exit", "srun: ", r"srun: error: .*: Exited with exit code (\d{1,3})"),
    ("death", "srun: ", rf"srun: error: .*: ({_DEATHS})"),
    ("death", ": line ", rf": line \d+: +\d+ ({_DEATHS})"),
    ("death", "\n", rf"\n({_DEATHS})(?: \(core dumped\))?\n"),
)
"""A key, a sign without which a block need not be searched, and the message."""
_EXPRESSIONS = [(key, sign, re.compile(message)) for key, sign, message in _MESSAGES]
_SIGNS = {sign for _, sign, _ in _MESSAGES}
_FAILURES = {
    "time": Ending("timeout", "Slurm's time limit"),
    "memory": Ending("memout", "Slurm's memory limit"),
    "cancelled": Ending("unknown", CUT_OFF),
}
"""A job that was cancelled, preempted or lost its node says nothing about its program."""


def _entries(block: str) -> Iterator[tuple[str, str]]:
    present = {sign for sign in _SIGNS if sign in block}
    for key, sign, expression in _EXPRESSIONS:
        if sign in present and (found := expression.search(block)):
            yield key, found[1]


def _report(entries: Entries) -> Report:
    failure = next((ending for key, ending in _FAILURES.items() if key in entries), None)
    if failure is None and (death := entries.get("death")):
        failure = Ending("timeout" if death.startswith("CPU") else "crash", death.lower())
    return Report(failure=failure, exit=int(entries["exit"]) if "exit" in entries else None)


JOB = Watcher("the job", _entries, _report)
