"""Runs one command through a launcher process, and reports what it cost."""

import errno
import marshal
import math
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError
from perfkb.measuring.environment import users_environment
from perfkb.measuring.masking import masked

# The launcher runs without site-packages, so it finds its few modules through an empty stand-in for
# the package.
_BOOT = """import sys
package = sys.modules["perfkb"] = type(sys)("perfkb")
package.__path__ = sys.argv[1:]
from perfkb.measuring.launcher import serve
serve()"""
_MAX_OUTPUT_HELD = 1 << 17
"""A launcher that held more bytes is replaced, since its peak would show in later runs' memory."""
_REASONS = {
    errno.ENOENT: "the interpreter or loader that it names does not exist",
    errno.ENOEXEC: "it is no program for this machine, and no script that begins with #!",
}


class Job(NamedTuple):
    """A command to run in `folder`, after `warmups` unrecorded runs.

    Of its output, `keep` bytes are kept from each end, and all lines that match `trace`.
    """

    words: tuple[str, ...]
    folder: str
    cutoff: float | None = None
    warmups: int = 0
    keep: int = 4096
    discard_stdout: bool = False
    memory_limit: int | None = None
    trace: str | None = None


class Machine(NamedTuple):
    host: str
    processor: str


class Ended(NamedTuple):
    """What a run cost, in seconds and bytes.

    `exit` is minus the signal that killed the program, or None where a limit did. `traced` has the
    lines of a trace, each after the seconds at which it was printed.
    """

    time: float
    cpu: float
    memory: int
    exit: int | None
    stdout: bytes
    stderr: bytes
    written: int
    machine: Machine
    is_memout: bool = False
    traced: Sequence[tuple[float, str]] = ()


class LauncherEnded(PerfkbError):
    """Something other than perfkb has ended the launcher, and its run with it."""


class Launcher:
    """A launcher process. Closing it, or the death of this process, ends the run in flight."""

    def __init__(self) -> None:
        require_support()
        self._program = ""
        self._open()

    def _open(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-S", "-P", "-c", _BOOT, str(Path(__file__).parents[1])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._answers = self._process.stdin, self._process.stdout
        self._has_grown = False
        self._answer()

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def _close(self) -> None:
        self._answers.close()
        with suppress(BrokenPipeError):
            self._requests.close()
        self._process.wait()

    def fileno(self) -> int:
        """Return a descriptor that is readable once the run has ended."""
        return self._answers.fileno()

    def start(self, job: Job) -> None:
        if self._has_grown:
            self._close()
            self._open()
        self._program = job.words[0]
        environment = users_environment().items()
        # As bytes, since the launcher's Python may have another encoding for the system's texts.
        request = job._asdict() | {
            "path": os.fsencode(locate(job.words[0], job.folder)),
            "words": [*map(os.fsencode, job.words)],
            "environment": {os.fsencode(name): os.fsencode(value) for name, value in environment},
            "cutoff": job.cutoff or math.inf,
        }
        with suppress(BrokenPipeError):  # `result` reports it
            self._requests.write(marshal.dumps(request))
            self._requests.flush()

    def result(self) -> Ended:
        answer = self._answer()
        if code := answer.get("error"):
            reason = _REASONS.get(code) or os.strerror(code).lower()
            raise PerfkbError(f"cannot start '{self._program}': {reason}")
        held = [answer["stdout"], answer["stderr"], *(line for _, line in answer["traced"])]
        self._has_grown = sum(map(len, held)) > _MAX_OUTPUT_HELD
        return Ended(**answer, machine=this_machine())

    def _answer(self) -> dict[str, Any]:
        try:
            return dict(marshal.load(self._answers))
        except EOFError:
            message = "the process that runs the commands was ended from outside"
            raise LauncherEnded(message) from None


def require_support() -> None:
    if sys.platform not in ("linux", "darwin"):
        hint = "On Windows, use WSL; or measure with another tool and import its results."
        raise PerfkbError(f"measuring works on Linux and macOS, not on {sys.platform}", hint=hint)


def locate(program: str, folder: str) -> str:
    """Return the file that a command's first word stands for, when it is run in `folder`."""
    if not os.path.isdir(folder):
        raise PerfkbError(f"cannot start '{program}': {platform.node()} has no folder {folder}")
    here = os.path.join(folder, program)
    search = os.pathsep.join(os.path.join(folder, entry) for entry in os.get_exec_path())
    if found := shutil.which(here if os.sep in program else program, path=search):
        return found
    reason = "there is no such file" if os.sep in program else "it is not on the PATH"
    hint = ""
    if os.path.isfile(here) and os.sep in program:
        reason = "it is not executable"
        hint = "Allow it with chmod +x, or put its interpreter first."
    elif os.path.isfile(here):
        hint = f"For the file in this folder, write ./{program}"
    elif " " in program:
        hint = "No shell splits the command: give its words one by one, with no quotes around all."
    elif "=" in program:
        hint = "To set a variable, put env before it."
    shown = masked(program.split()) if re.search("[ =]", program) else program
    raise PerfkbError(f"cannot start '{shown}': {reason}", hint=hint)


@cache
def this_machine() -> Machine:
    if sys.platform == "darwin":
        asked = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        names = subprocess.run(asked, capture_output=True, text=True).stdout.splitlines()
    else:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        names = [line.partition(":")[2] for line in lines if line.startswith("model name")]
    processor = " ".join(next(iter(names), platform.machine()).split())
    return Machine(platform.node(), f"{processor}, {os.cpu_count()} CPUs")
