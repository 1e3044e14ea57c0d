"""Starts a program so that nothing of the starter shows in its time or memory.

Linux counts what a process held before `exec` towards its peak memory, so any child of Python seems to need several
megabytes. A forked child therefore gives Python's pages back and resets its peak first. No Python can run after that,
so those last calls are queued beforehand with `makecontext`, and the C library makes them one after another.
"""

import ctypes
import itertools
import mmap
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from ctypes import c_int, c_long, c_size_t, c_void_p
from typing import Any

_LIBC = ctypes.CDLL(None)
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_RESET_PEAK, _PEAK_FILE = b"5", 63
"""What to write to `clear_refs`, and a descriptor for it that is above all of the launcher's."""
_RANGES = 40
_SLOT = 16384
"""Bytes for one queued call: its context at the bottom, its stack at the top."""


class _Context(ctypes.Structure):
    """The start of `ucontext_t`."""

    _fields_ = (
        ("flags", c_long),
        ("link", c_void_p),
        ("stack", c_void_p),
        ("stack_flags", c_int),
        ("size", c_size_t),
    )


class _Stamp(ctypes.Structure):
    """What the child notes at the last moment: two clocks, and the error of an `exec` that failed."""

    _fields_ = (("wall", c_long * 2), ("cpu", c_long * 2), ("errno", c_int))


class Starter:
    """Starts one program at a time, as the leader of a new process group. `streams` become its 0, 1 and 2."""

    def __init__(self) -> None:
        self._began = 0.0

    def start(
        self,
        path: bytes,
        words: Sequence[bytes],
        environment: dict[bytes, bytes],
        streams: list[int],
    ) -> int:
        actions = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
        self._began = now()
        return os.posix_spawn(
            path,
            list(words),
            environment,
            file_actions=actions,
            setpgroup=0,
            setsigdef=_IGNORED_BY_PYTHON,
        )

    def began(self) -> float:
        return self._began

    def own_cpu(self) -> float:
        """The CPU seconds that the ended process had used before it became the program."""
        return 0.0

    def check(self) -> None:
        """Raises OSError if the ended process never became the program."""


class SheddingStarter(Starter):
    """The starter for Linux with the GNU C library."""

    def __init__(self) -> None:
        super().__init__()
        self._stamp = _Stamp.from_buffer(mmap.mmap(-1, mmap.PAGESIZE))
        self._slots = _outside_python(_SLOT * (_RANGES + 6))
        self._errno = ctypes.CFUNCTYPE(c_void_p)(("__errno_location", _LIBC))()

    def start(
        self,
        path: bytes,
        words: Sequence[bytes],
        environment: dict[bytes, bytes],
        streams: list[int],
    ) -> int:
        stamp = ctypes.addressof(self._stamp)
        ctypes.memset(stamp, 0, ctypes.sizeof(_Stamp))
        variables = [b"=".join(pair) for pair in environment.items()]
        texts = _Texts([_RESET_PEAK, path], words, variables)
        reset, program = texts.lists[0][:2]
        # The ranges span unmapped gaps, so whatever the calls need must be mapped by now.
        ranges = itertools.islice(_pages_of_python(), _RANGES)
        _queue(
            self._slots,
            *((_LIBC.madvise, start, end - start, mmap.MADV_DONTNEED) for start, end in ranges),
            (_LIBC.write, _PEAK_FILE, reset, len(_RESET_PEAK)),
            (_LIBC.clock_gettime, time.CLOCK_PROCESS_CPUTIME_ID, stamp + _Stamp.cpu.offset),
            (_LIBC.clock_gettime, time.CLOCK_MONOTONIC, stamp + _Stamp.wall.offset),
            (_LIBC.execve, program, *map(ctypes.addressof, texts.lists[1:])),
            (_LIBC.memcpy, stamp + _Stamp.errno.offset, self._errno, ctypes.sizeof(c_int)),
            (_LIBC._exit, 127),
        )
        self._began = now()
        if pid := os.fork():
            return pid
        try:
            os.setpgid(0, 0)
            _LIBC.prctl(_PR_SET_PDEATHSIG, c_long(signal.SIGKILL))
            for each in _IGNORED_BY_PYTHON:
                signal.signal(each, signal.SIG_DFL)
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os.dup2(os.open("/proc/self/clear_refs", os.O_WRONLY), _PEAK_FILE, inheritable=False)
            _LIBC.setcontext(self._slots)
        finally:
            os._exit(126)

    def began(self) -> float:
        return _seconds(self._stamp.wall) or self._began

    def own_cpu(self) -> float:
        return _seconds(self._stamp.cpu)

    def check(self) -> None:
        if self._stamp.errno:
            raise OSError(self._stamp.errno, os.strerror(self._stamp.errno))


def best_starter() -> Starter:
    """Also makes this process the heir of all orphans below it, where the system can."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_CHILD_SUBREAPER, c_long(1))
        if hasattr(_LIBC, "makecontext") and os.uname().machine in ("x86_64", "aarch64"):
            # A trial with no program gets through all the queued calls only where they work.
            starter = SheddingStarter()
            if (
                os.waitstatus_to_exitcode(
                    os.waitpid(starter.start(b"", [b""], {}, [0, 1, 2]), 0)[1]
                )
                == 127
            ):
                return starter
    return Starter()


def now() -> float:
    return time.clock_gettime(time.CLOCK_MONOTONIC)


def _seconds(timespec: Sequence[int]) -> float:
    return timespec[0] + timespec[1] / 1e9


def _outside_python(size: int) -> Any:
    """Zeroed bytes that outlast Python's heap."""
    return (ctypes.c_char * size).from_buffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE))


class _Texts:
    """Lists of C strings, each ended by a null pointer, outside Python's heap."""

    def __init__(self, *lists: Sequence[bytes]) -> None:
        joined = b"".join(text + b"\0" for texts in lists for text in texts)
        self._bytes = _outside_python(len(joined))
        self._bytes.raw, address = joined, ctypes.addressof(self._bytes)
        self.lists = []
        for texts in lists:
            kind = c_void_p * (len(texts) + 1)
            self.lists.append(pointers := kind.from_buffer(_outside_python(ctypes.sizeof(kind))))
            for number, text in enumerate(texts):
                pointers[number], address = address, address + len(text) + 1


def _queue(slots: Any, *calls: tuple[Any, ...]) -> None:
    """Makes `slots` a context that makes these calls in order. Each is a C function with its arguments."""
    for number, (function, *arguments) in enumerate(calls):
        context = _Context.from_buffer(slots, number * _SLOT)
        _LIBC.getcontext(ctypes.byref(context))
        context.stack, context.size = ctypes.addressof(context), _SLOT
        context.link = context.stack + _SLOT
        _LIBC.makecontext(ctypes.byref(context), function, len(arguments), *map(c_long, arguments))


def _pages_of_python() -> Iterator[tuple[int, int]]:
    """The address ranges of the heap and of all mapped files, but for the data of the C library and its loader."""

    def is_needless(line: bytes) -> bool:
        if any(name in line for name in (b"/libc.", b"/libc-", b"/ld-", b"/dev/zero")):
            return b" r-xp " in line
        return b" /" in line or b"[heap]" in line

    with open("/proc/self/maps", "rb") as maps:
        for needless, lines in itertools.groupby(maps.readlines(), is_needless):
            if needless:
                ranges = [line.split()[0].split(b"-") for line in lines]
                yield int(ranges[0][0], 16), int(ranges[-1][1], 16)
