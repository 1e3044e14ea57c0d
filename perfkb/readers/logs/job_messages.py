"""What Slurm, or the job's shell, writes into a log when it sees the program end badly."""

from perfkb.readers.logs.reports import CUT_OFF, Ending, Entries, Report, Watcher, any_of

_DEATHS = "Killed|Terminated|Aborted|Segmentation fault|Bus error|Illegal instruction"
_DEATHS += "|Floating point exception|CPU time limit exceeded"
_LINES = {
    " CANCELLED ": r"\*\*\* (?:JOB|STEP) .* (?P<cancelled>CANCELLED) "
    r"(?P<time>.*DUE TO TIME LIMIT)?",
    "kill event": r"Detected \d+ (?P<memory>oom[-_]kill) event",
    " memory limit": r"(?P<memory>exceeded (?:virtual )?memory limit \(.*being killed"
    r"|error: Exceeded (?:job|step) memory limit)",
    "srun: ": "srun: "
    + any_of(
        r"error: .*: (?P<memory>Out Of Memory)",
        r"error: .*: Exited with exit code (?P<exit>\d{1,3})",
        rf"error: .*: (?P<death>{_DEATHS})",
        r"(?P<cancelled>Job step aborted|Force Terminated|error: Node failure)",
    ),
    ": line ": rf": line \d+: +\d+ (?P<death>{_DEATHS})",
    "\n": rf"\n(?P<death>{_DEATHS})(?: \(core dumped\))?\n",
}
_FAILURES = {
    "time": Ending("timeout", "Slurm's time limit"),
    "memory": Ending("memout", "Slurm's memory limit"),
    "cancelled": Ending("unknown", CUT_OFF),
}
"""A job that was cancelled, preempted or lost its node says nothing about its program."""


def _report(entries: Entries) -> Report:
    failure = next((ending for key, ending in _FAILURES.items() if key in entries), None)
    if failure is None and (death := entries.get("death")):
        failure = Ending("timeout" if death.startswith("CPU") else "crash", death.lower())
    return Report(failure=failure, exit=int(entries["exit"]) if "exit" in entries else None)


JOB = Watcher("the job", _LINES, _report)
