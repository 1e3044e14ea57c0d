"""Runs jobs on the workers of a Dask scheduler. Only the caller writes the knowledge base."""

import itertools
import logging
import math
import os
import select
import signal
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import ExitStack
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, cast

from perfkb.errors import PerfkbError, needs_extra
from perfkb.measuring.executors import Executor, T
from perfkb.measuring.process import Ended, Job, Launcher, LauncherEnded

_LOG = logging.getLogger("perfkb")
_PATIENCE = 15
"""Seconds to wait for the scheduler to answer."""
_GLANCE = 0.5
"""Seconds between looks at whether there are new workers, and whether a run is still wanted."""
_ATTEMPTS = 3
_SIGNALLED = (-signal.SIGTERM, -signal.SIGKILL, 128 + signal.SIGTERM, 128 + signal.SIGKILL)
"""The exit codes of a program that was told to stop, directly or behind a shell."""
_ADDRESS_HINT = "Give what `dask scheduler` prints, as in tcp://HOST:8786, or its --scheduler-file."
_TURNS = threading.Lock()
_RETIRING = threading.Lock()


class Cluster(Executor):
    """Each worker makes `places` runs at a time, however many threads it has.

    A subclass that starts the workers says how long each lives, and how many runs it wants to see
    coming.
    """

    def __init__(self, address: str, places: int) -> None:
        with needs_extra("cluster", "--scheduler"):
            import distributed
        self._dask: Any = distributed
        super().__init__(places)
        self._address = address
        self._lifetime = math.inf
        self._foresight = 0
        self._made = 0

    def run(self, jobs: Iterable[tuple[T, Job]]) -> Generator[tuple[T, Ended], None, None]:
        further = iter(jobs)
        waiting: deque[tuple[T, Job]] = deque()
        flying: dict[Any, tuple[T, Job, int]] = {}
        finished: SimpleQueue[Any] = SimpleQueue()

        def submit(label: T, job: Job, attempt: int = 1) -> None:
            key = f"perfkb-{uuid.uuid4().hex}"
            arguments = job._asdict(), self._places, key, self._lifetime
            future = client.submit(perform, *arguments, key=key)
            future.add_done_callback(finished.put)
            flying[future] = label, job, attempt

        with self._connect() as client:
            try:
                while True:
                    # Twice the places hides the network, and lets an adaptive cluster grow.
                    room = 2 * self._places * max(1, len(client.nthreads())) - len(flying)
                    lacking = room + self._foresight - len(waiting)
                    waiting.extend(itertools.islice(further, max(0, lacking)))
                    for _ in range(min(room, len(waiting))):
                        submit(*waiting.popleft())
                    if not flying:
                        return
                    self._tend(len(flying) + len(waiting))
                    try:
                        future = finished.get(timeout=_GLANCE)
                    except Empty:
                        continue
                    label, job, attempt = flying.pop(future)
                    ended = self._result(future, job, attempt)
                    future.release()
                    if ended:
                        self._made += 1
                        yield label, ended
                    else:
                        submit(label, job, attempt + 1)
            except (OSError, CancelledError) as error:
                raise PerfkbError(f"lost the scheduler at {self._address}: {error}") from None

    def _tend(self, left: int) -> None:
        """Look after the workers at each glance. `left` runs are known to be left."""

    def _connect(self) -> Any:
        where = {"scheduler_file" if os.path.isfile(self._address) else "address": self._address}
        try:
            client = self._dask.Client(**where, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError, TypeError, KeyError) as error:
            message = f"cannot reach a scheduler at {self._address}: {error}"
            raise PerfkbError(message, hint=_ADDRESS_HINT) from None
        if not client.nthreads():
            _LOG.info("Waiting for a worker to join %s.", self._address)
        return client

    def _result(self, future: Any, job: Job, attempt: int) -> Ended | None:
        """Return how the run ended, or None if it is to be made again."""
        try:
            return cast(Ended, future.result())
        except LauncherEnded:
            if attempt < _ATTEMPTS:
                return None
            raise
        except self._dask.KilledWorker:
            message = f"several workers died while they ran {job.words[0]}"
            raise PerfkbError(message, hint="It may need more memory than they have.") from None
        except ImportError as error:
            message = f"the cluster cannot run perfkb's tasks: {error}"
            hint = "Install the same perfkb for the scheduler and every worker."
            raise PerfkbError(message, hint=hint) from None


def perform(job: dict[str, Any], places: int, key: str, lifetime: float = math.inf) -> Ended:
    """Make one run, as a task on a worker.

    Dask cannot stop a thread, so the task itself looks whether its caller or its worker has gone.
    A worker retires instead of starting a run that might outlast its `lifetime`.
    """
    import psutil
    from distributed import Reschedule, get_worker

    worker = get_worker()

    def is_wanted() -> bool:
        task = worker.state.tasks.get(key)
        is_open = worker.status.name not in ("closing", "closed", "failed")
        return is_open and task is not None and task.state != "cancelled"

    with _TURNS:
        turn = _turn(worker.address, places)
    longest = (job["cutoff"] or 0) * (1 + job["warmups"])
    if time.time() + longest > psutil.Process().create_time() + lifetime:
        _retire(worker, turn, places, is_wanted)
        raise Reschedule
    with turn, Launcher() as launcher:
        if is_wanted():
            launcher.start(Job(**job))
        while is_wanted():
            if select.select([launcher], [], [], _GLANCE)[0]:
                ended = launcher.result()
                # A batch system signals all of a job's processes, and may get to the program
                # first. That is no crash.
                if ended.exit in _SIGNALLED and select.select([launcher], [], [], _GLANCE)[0]:
                    launcher.result()  # raises, since only its end can have made it readable again
                return ended
    raise Reschedule


def _retire(
    worker: Any, turn: threading.Semaphore, places: int, is_wanted: Callable[[], bool]
) -> None:
    """Close the worker, once its runs in flight have ended and the caller has their results."""
    with _RETIRING, ExitStack() as turns:
        for _ in range(places):
            turns.enter_context(turn)
        while is_wanted():
            time.sleep(_GLANCE)
            if not worker.data:
                worker.loop.add_callback(worker.close_gracefully)
                break
        while is_wanted():
            time.sleep(_GLANCE)


@cache
def _turn(worker: str, places: int) -> threading.Semaphore:
    return threading.Semaphore(places)
