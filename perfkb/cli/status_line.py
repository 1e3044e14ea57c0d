"""A status line for work that has been silent for a second. It appears only on a terminal."""

import contextlib
import itertools
import logging
import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, TextIO

from perfkb.answers.cells import printable

PATIENCE = 1.0
_FRAME_SECONDS = 0.2
_ERASE = "\r\x1b[K"


class _Status(logging.Handler):
    """Shows the latest message of the logger `perfkb.progress`, and the time spent."""

    def __init__(self, terminal: TextIO) -> None:
        super().__init__()
        self.done = threading.Event()
        self._terminal = terminal
        self._turn = threading.RLock()
        self._text = "Working"
        self._shown = False
        self._line_is_free = True
        self._started = self._last_output = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        self._text = " ".join(printable(record.getMessage()).split())

    def spin(self) -> None:
        for frame in itertools.cycle("|/-\\"):
            if self.done.wait(_FRAME_SECONDS):
                return
            with self._turn:
                now = time.monotonic()
                if self._line_is_free and now - self._last_output >= PATIENCE:
                    line = f"{frame} {now - self._started:.0f} s  {self._text}"
                    self._draw(line[: shutil.get_terminal_size().columns - 1])

    def write(self, stream: TextIO, text: str) -> int:
        """Other output comes first. While it waits for a pager, the status line waits too."""
        with self._turn:
            self.erase()
            written = stream.write(text)
            if text:
                self._last_output = time.monotonic()
                if stream.isatty():
                    self._line_is_free = text.endswith("\n")
            return written

    def erase(self) -> None:
        if self._shown:
            self._draw("")

    def _draw(self, line: str) -> None:
        self._terminal.write(_ERASE + line)
        self._terminal.flush()
        self._shown = bool(line)


class _Shared:
    """A stream that takes turns with the status line."""

    def __init__(self, stream: TextIO, status: _Status) -> None:
        self._stream, self._status = stream, status

    def write(self, text: str) -> int:
        return self._status.write(self._stream, text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextlib.contextmanager
def status_line() -> Iterator[None]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    status = _Status(sys.stderr)
    logger = logging.getLogger("perfkb.progress")
    logger.propagate = False
    logger.setLevel(logging.DEBUG)
    logger.addHandler(status)
    spinner = threading.Thread(target=status.spin, daemon=True)
    streams = sys.stdout, sys.stderr
    sys.stdout, sys.stderr = _Shared(sys.stdout, status), _Shared(sys.stderr, status)
    try:
        spinner.start()
        yield
    finally:
        status.done.set()
        if spinner.is_alive():  # without memory it may never have started
            spinner.join()
        status.erase()
        sys.stdout, sys.stderr = streams
        logger.removeHandler(status)
