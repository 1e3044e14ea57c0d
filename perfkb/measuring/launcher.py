"""The small process that runs programs for perfkb, one at a time, and holds the stopwatch.

It reads requests from standard input and answers on standard output, both with `marshal`. The end
of its input means that perfkb is gone, and ends the run in flight. Its own size is the floor of the
measure `memory`, so it imports as little as it can.
"""

import fcntl
import marshal
import os
import select
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from perfkb.measuring.process_tree import ProcessTree, adopt_orphans
from perfkb.measuring.resident_memory import Descendants

_REQUESTS = 0  # standard input
_PIPE_BYTES = 1 << 20
_READ_BYTES = 1 << 17
# After a read of only a trickle the pipes rest, so that a chatty program wakes nobody per line.
_TRICKLE_BYTES = 16384
_REST_SECONDS = 0.001
_LONGEST_WAIT_SECONDS = 3600  # `select` takes no infinity
_SECONDS_BETWEEN_WEIGHINGS = 0.05
_ANSWER_LINES = (b"\no ", b"\ns ")
"""How a solver's cost and answer begin. The last of each is kept from the middle of its output."""
_LONGEST_ANSWER = 80
_START_BYTES = 4096


class Stream:
    """A pipe from the program, of which the first and the last `keep` bytes are kept."""

    def __init__(self, keep: int) -> None:
        self.reader, self.writer = self._opened()
        os.set_blocking(self.reader, False)
        if sys.platform == "linux":
            with suppress(OSError):
                fcntl.fcntl(self.reader, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self.size = 0
        self._keep = keep
        self._head = bytearray()
        self._tail = bytearray()
        self._answers: dict[bytes, bytes] = {}
        self._edge = b"\n"

    def _opened(self) -> tuple[int, int]:
        return os.pipe()

    def _note(self, chunk: bytes) -> None:
        if self._is_solvers():
            self._note_answers(chunk)

    def fileno(self) -> int:
        return self.reader

    def read(self) -> int:
        try:
            chunk = os.read(self.reader, _READ_BYTES)
        except BlockingIOError:
            return 0
        self.size += len(chunk)
        room = self._keep - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[max(room, len(chunk) - self._keep) :]
        del self._tail[: -self._keep]
        self._note(chunk)
        return len(chunk)

    def _is_solvers(self) -> bool:
        """Tell whether it starts with comments. Searching all output would slow a quick writer."""
        return b"\nc " in b"\n" + self._head[:_START_BYTES]

    def _note_answers(self, chunk: bytes) -> None:
        text = self._edge + chunk
        end = text.rfind(b"\n")
        for start in _ANSWER_LINES:
            if (at := text.rfind(start, 0, max(end, 0))) >= 0:
                line, _, _ = text[at + 1 : at + _LONGEST_ANSWER].partition(b"\n")
                self._answers[start] = line + b"\n"
        self._edge = text[-_LONGEST_ANSWER:]

    def kept(self) -> bytes:
        """Return the output without the lines that were cut, since half a number is a wrong one."""
        while self.read():
            pass
        if self.size == len(self._head) + len(self._tail):
            return bytes(self._head + self._tail)
        head = self._head[: self._head.rfind(b"\n") + 1]
        tail = self._tail[self._tail.find(b"\n") + 1 :]
        return bytes(head + b"...\n" + b"".join(self._answers.values()) + tail)

    def close(self) -> None:
        os.close(self.reader)
        os.close(self.writer)


class TracedStream(Stream):
    """A terminal, to which programs write each line at once. In a pipe they would save them up."""

    def __init__(self, keep: int, expression: str, traced: list[tuple[float, str]]) -> None:
        import re

        super().__init__(keep)
        self.elapsed: Callable[[], float] = float
        self._search, self._traced, self._rest = re.compile(expression).search, traced, b""

    def _opened(self) -> tuple[int, int]:
        import tty

        reader, writer = os.openpty()
        tty.setraw(writer)
        return reader, writer

    def _note(self, chunk: bytes) -> None:
        super()._note(chunk)
        now = self.elapsed()
        *lines, rest = (self._rest + chunk).replace(b"\r", b"\n").split(b"\n")
        self._rest = rest[:_READ_BYTES]
        texts = (line.decode(errors="replace") for line in lines)
        self._traced += ((now, text) for text in texts if self._search(text))


def _run(request: dict[str, Any], keep: int, signals: int, null: int) -> dict[str, Any]:
    traced: list[tuple[float, str]] = []
    expression = request["trace"]
    out, err = (
        TracedStream(keep, expression, traced) if expression else Stream(keep) for _ in range(2)
    )
    try:
        ends = [null, null if request["discard_stdout"] else out.writer, err.writer]
        tree = ProcessTree(request["path"], request["words"], request["environment"], ends)
        for stream in (out, err):
            if isinstance(stream, TracedStream):
                stream.elapsed = tree.elapsed
        try:
            time = _watch(tree, [out, err], request["cutoff"], request["memory_limit"], signals)
            code = tree.exit if time <= request["cutoff"] else None
        finally:
            tree.end()
        limit = request["memory_limit"]
        return {
            "time": time,
            "cpu": tree.cpu,
            "memory": tree.memory,
            "is_memout": limit is not None and tree.memory > limit,
            "exit": code,
            "stdout": out.kept(),
            "stderr": err.kept(),
            "written": out.size,
            "traced": traced,
        }
    finally:
        out.close()
        err.close()


def _watch(
    tree: ProcessTree, streams: list[Stream], cutoff: float, memory_limit: int | None, signals: int
) -> float:
    """Return the seconds until the program ended or passed a limit."""
    resting = False
    descendants = Descendants()
    is_weighed = memory_limit and sys.platform == "linux"
    weighing = _SECONDS_BETWEEN_WEIGHINGS if is_weighed else float("inf")
    while True:
        left = max(0.0, min(cutoff, weighing) - tree.elapsed())
        watched: list[Any] = [_REQUESTS, signals] if resting else [_REQUESTS, signals, *streams]
        wait = _REST_SECONDS if resting else _LONGEST_WAIT_SECONDS
        ready = select.select(watched, [], [], min(left, wait))[0]
        is_told_to_stop = signals in ready and set(os.read(signals, 4096)) != {signal.SIGCHLD}
        if _REQUESTS in ready or is_told_to_stop:
            sys.exit()
        tree.reap()
        time = tree.elapsed()
        if tree.exit is not None or time > cutoff:
            return time
        if memory_limit and time >= weighing:
            if held := descendants.bytes_above(memory_limit):
                tree.memory = max(tree.memory, held)
                return time
            weighing = tree.elapsed() + _SECONDS_BETWEEN_WEIGHINGS
        received = sum(stream.read() for stream in streams if stream in ready)
        resting = 0 < received < _TRICKLE_BYTES and not isinstance(streams[0], TracedStream)


def _signal_pipe() -> int:
    """Return a descriptor from which the numbers of arriving signals can be read."""
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    return signals


def serve() -> None:
    adopt_orphans()
    null = os.open(os.devnull, os.O_RDWR)
    signals = _signal_pipe()
    answer: dict[str, Any] = {}  # the first says only that the launcher is ready
    with suppress(EOFError, BrokenPipeError), open(1, "wb") as answers:
        while True:
            answers.write(marshal.dumps(answer))
            answers.flush()
            request = marshal.load(sys.stdin.buffer)
            try:
                os.chdir(request["folder"])
                for _ in range(request["warmups"]):
                    _run(request, 1, signals, null)  # output that is kept would raise the floor
                answer = _run(request, request["keep"], signals, null)
            except OSError as error:
                answer = {"error": error.errno}
