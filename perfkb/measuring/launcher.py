"""The small process that runs programs for perfkb, one at a time, and holds the stopwatch.

It reads requests from standard input and answers on standard output, both with `marshal`. The end of its input means
that perfkb is gone, for whatever reason, and ends the run in flight. It imports nothing else of perfkb.
"""

import fcntl
import marshal
import os
import select
import signal
import sys
from contextlib import suppress
from typing import Any

from perfkb.measuring.starting import Starter, best_starter, now

_CHUNK = 1 << 20
_TRICKLE, _NAP = 16384, 0.001
"""After a read of fewer bytes the pipes rest for so many seconds, so that a chatty program wakes nobody per line."""
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Stream:
    """A pipe from the program. Of what comes through, the first and the last `keep` bytes are kept."""

    def __init__(self, keep: int) -> None:
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.reader, False)
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(self.reader, fcntl.F_SETPIPE_SZ, _CHUNK)
        self.size, self._keep = 0, keep
        self._head, self._tail = bytearray(), bytearray()

    def fileno(self) -> int:
        return self.reader

    def read(self) -> int:
        try:
            chunk = os.read(self.reader, _CHUNK)
        except BlockingIOError:
            return 0
        self.size += len(chunk)
        room = self._keep - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[max(room, len(chunk) - self._keep) :]
        del self._tail[: -self._keep]
        return len(chunk)

    def kept(self) -> bytes:
        """Lines that were cut are left out, since half a number would be a wrong one."""
        while self.read():
            pass
        if self.size == len(self._head) + len(self._tail):
            return bytes(self._head + self._tail)
        return bytes(
            self._head[: self._head.rfind(b"\n") + 1]
            + b"...\n"
            + self._tail[self._tail.find(b"\n") + 1 :]
        )

    def close(self) -> None:
        os.close(self.reader)
        os.close(self.writer)


class Tree:
    """A program's process with all that it starts, and what they used."""

    def __init__(self, pid: int) -> None:
        self.pid, self.cpu, self.memory = pid, 0.0, 0
        self.exit: int | None = None

    def reap(self, flags: int = os.WNOHANG) -> bool:
        """Collects the processes that have ended, and says whether any are left."""
        try:
            while (ended := os.wait4(-1, flags))[0]:
                pid, status, usage = ended
                self.cpu += usage.ru_utime + usage.ru_stime
                self.memory = max(self.memory, usage.ru_maxrss * _RSS_UNIT)
                self.exit = os.waitstatus_to_exitcode(status) if pid == self.pid else self.exit
                flags = os.WNOHANG
        except ChildProcessError:
            return False
        return True

    def end(self) -> None:
        """Those that left the group become this process's children as their parents die."""
        _kill(-self.pid)
        while self.reap():
            killed = [
                _kill(child) for child in (_children() if sys.platform == "linux" else [self.pid])
            ]
            if not any(killed):
                return
            self.reap(0)


def _kill(pid: int) -> bool:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGKILL)
        return True
    return False


def _children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(pid))
    return found


def _run(request: dict[str, Any], starter: Starter, signals: int, nothing: int) -> dict[str, Any]:
    out, err = streams = [Stream(request["keep"]), Stream(request["keep"])]
    try:
        ends = [nothing, nothing if request["discard"] else out.writer, err.writer]
        tree = Tree(starter.start(request["path"], request["words"], request["environment"], ends))
        try:
            time = _watch(tree, streams, starter, request["cutoff"], signals)
            code = tree.exit if time <= request["cutoff"] else None
        finally:
            tree.end()
        starter.check()
        figures = {
            "time": time,
            "cpu": max(0.0, tree.cpu - starter.own_cpu()),
            "memory": tree.memory,
            "exit": code,
        }
        return {**figures, "stdout": out.kept(), "stderr": err.kept(), "written": out.size}
    finally:
        out.close()
        err.close()


def _watch(
    tree: Tree, streams: list[Stream], starter: Starter, cutoff: float, signals: int
) -> float:
    """The seconds until the program ended or passed the cutoff."""
    resting = False
    while True:
        left = max(0.0, starter.began() + cutoff - now())
        watched: list[Any] = [0, signals] if resting else [0, signals, *streams]
        ready = select.select(watched, [], [], min(left, _NAP if resting else 3600))[0]
        if 0 in ready or (signals in ready and set(os.read(signals, 4096)) != {signal.SIGCHLD}):
            sys.exit()
        tree.reap()
        time = now() - starter.began()
        if tree.exit is not None or time > cutoff:
            return time
        resting = 0 < sum(stream.read() for stream in streams if stream in ready) < _TRICKLE


def serve() -> None:
    starter, nothing = best_starter(), os.open(os.devnull, os.O_RDWR)
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for each in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(each, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    answer: dict[str, Any] = {}
    with suppress(EOFError, BrokenPipeError), open(1, "wb") as answers:
        while True:
            answers.write(marshal.dumps(answer))
            answers.flush()
            request = marshal.load(sys.stdin.buffer)
            try:
                os.chdir(request["folder"])
                for _ in range(request["warmups"] + 1):
                    answer = _run(request, starter, signals, nothing)
            except OSError as error:
                answer = {"error": error.errno}
