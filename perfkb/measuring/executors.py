"""Runs jobs on this machine."""

import itertools
import selectors
from collections.abc import Generator, Iterable
from contextlib import ExitStack
from typing import TypeVar

from perfkb.measuring.process import Ended, Job, Launcher

T = TypeVar("T")


class Executor:
    """Makes `places` runs at a time on this machine. Subclasses send them elsewhere.

    A place that has come free stays free while the caller holds its result, so that saving disturbs
    no run.
    """

    def __init__(self, places: int) -> None:
        self._places = places

    def description(self) -> str | None:
        """Say what it will ask a batch system for."""
        return None

    def close(self) -> None:
        """Give back what it has kept from one call of `run` to the next."""

    def run(self, jobs: Iterable[tuple[T, Job]]) -> Generator[tuple[T, Ended], None, None]:
        """Yield each job's label with its end, once. Closing this ends the jobs in flight."""
        waiting = iter(jobs)
        first = list(itertools.islice(waiting, self._places))
        with ExitStack() as stack, selectors.DefaultSelector() as busy:
            launchers = [stack.enter_context(Launcher()) for _ in first]
            for launcher, (label, job) in zip(launchers, first, strict=True):
                launcher.start(job)
                busy.register(launcher, selectors.EVENT_READ, (launcher, label))
            while busy.get_map():
                for ready, _ in busy.select():
                    launcher, label = busy.unregister(ready.fileobj).data
                    yield label, launcher.result()
                    if following := next(waiting, None):
                        label, job = following
                        launcher.start(job)
                        busy.register(launcher, selectors.EVENT_READ, (launcher, label))
