"""A program's process with all that it starts: what they used, and how they are ended."""

import ctypes
import fcntl
import os
import signal
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from perfkb.measuring.resident_memory import children_of

_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_PR_SET_CHILD_SUBREAPER = 36  # from <linux/prctl.h>
_BYTES_PER_MAXRSS = 1 if sys.platform == "darwin" else 1024


def adopt_orphans() -> None:
    """Make this process the parent of all orphans below it, where the system can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_long(1))


class ProcessTree:
    """Starts a program as the leader of a new process group, with `streams` as its 0, 1 and 2.

    Linux counts this process's peak memory towards the program's, which is the floor of `memory`.
    """

    def __init__(
        self,
        path: bytes,
        words: Sequence[bytes],
        environment: Mapping[bytes, bytes],
        streams: Sequence[int],
    ) -> None:
        self.cpu = 0.0
        self.memory = 0
        self.exit: int | None = None
        redirections = [(os.POSIX_SPAWN_DUP2, stream, at) for at, stream in enumerate(streams)]
        self._began = time.monotonic()
        self.pid = os.posix_spawn(
            path,
            list(words),
            environment,
            file_actions=redirections,
            setpgroup=0,
            setsigdef=_IGNORED_BY_PYTHON,
        )
        self._lifeline = _lifeline(self.pid)

    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def reap(self, flags: int = os.WNOHANG) -> bool:
        """Collect the processes that have ended, and tell whether any are left."""
        while True:
            try:
                pid, status, usage = os.wait4(-1, flags)
            except ChildProcessError:
                return False
            if not pid:
                return True
            self.cpu += usage.ru_utime + usage.ru_stime
            self.memory = max(self.memory, usage.ru_maxrss * _BYTES_PER_MAXRSS)
            if pid == self.pid:
                self.exit = os.waitstatus_to_exitcode(status)
            flags = os.WNOHANG

    def end(self) -> None:
        """Kill the group, and then those that left it, which are adopted as their parents die."""
        _kill(-self.pid)
        while self.reap():
            children = children_of(os.getpid()) if sys.platform == "linux" else [self.pid]
            killed = [child for child in children if _kill(child)]
            if not killed:
                break
            self.reap(flags=0)
        for end in self._lifeline:
            os.close(end)


def _lifeline(group: int) -> tuple[int, ...]:
    """Return a pipe whose closing makes Linux kill the group, as when this process is killed.

    With O_ASYNC one end signals its owner when the other closes, and either may close first.
    """
    ends = os.pipe()
    if sys.platform == "linux":
        for end in ends:
            with suppress(ProcessLookupError):
                fcntl.fcntl(end, fcntl.F_SETOWN, -group)
            fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)
    return ends


def _kill(pid: int) -> bool:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGKILL)
        return True
    return False
