"""Keeps as many Slurm jobs going as there is work for, and notices when they get nowhere."""

import itertools
import logging
import os
import re
import subprocess
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from distributed import SchedulerPlugin

from perfkb.errors import PerfkbError, counted
from perfkb.measuring.output_log import OutputLog

_LOG = logging.getLogger("perfkb")
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0
"""Seconds between looks at the queue. They double, since squeue burdens a busy cluster."""
_IDLE_SECONDS = 60
"""A worker that has had no run for so long gives its allocation back."""
_SPARE_ENDINGS = 2
"""All jobs may end together, and so many more, before one has to make a run."""
_PATIENCE = 60
_HOPELESS = re.compile("PartitionTimeLimit|MaxWall")
"""A job that waits for one of these reasons never starts."""
_PASSING = ("None", "Priority", "Resources")


@dataclass
class _Job:
    """A submitted job. `busy` is when its worker last had a run, or None until it has joined."""

    id: str
    busy: float | None = None


class _Arrivals(SchedulerPlugin):
    """The names of the workers that have ever joined. One may come and go between two looks."""

    def __init__(self) -> None:
        self.names: set[str] = set()

    def add_worker(self, scheduler: Any, worker: str) -> None:
        self.names.add(str(scheduler.workers[worker].name))


class SlurmJobs:
    """The jobs of a campaign. `make` describes one for a worker's name, with NAME.log in `folder`.

    `clusters` are those that the jobs are submitted to, unless that is the local one.
    """

    def __init__(
        self,
        scheduler: Any,
        name: str,
        folder: Path,
        make: Callable[[str], Any],
        log: OutputLog,
        clusters: str | None,
    ) -> None:
        self._log = log
        self._where = [f"--clusters={clusters}"] if clusters else []
        self._scheduler, self._name, self._folder, self._make = scheduler, name, folder, make
        self._jobs: dict[str, _Job] = {}
        self._numbers = itertools.count(1)
        self._arrivals = _Arrivals()
        scheduler.scheduler.add_plugin(self._arrivals)
        self._made = self._endings = self._most = 0
        self._pause, self._looked = _FIRST_PAUSE, time.monotonic()
        self._told: set[str] = set()

    def tend(self, wanted: int, made: int) -> None:
        """Keep so many jobs going. `made` counts the runs that have ended so far."""
        if made != self._made:
            self._made, self._endings = made, 0
        now = time.monotonic()
        joined = set(self._arrivals.names)
        workers = self._scheduler.sync(self._workers)
        for name, job in list(self._jobs.items()):
            if name in workers:
                job.busy = now if workers[name] or job.busy is None else job.busy
            elif name in joined:
                self._ended(name)
        waiting = [name for name, job in self._jobs.items() if job.busy is None]
        if waiting and now - self._looked >= self._pause:
            self._look_at_queue(waiting)
        self._release(len(self._jobs) - wanted, now)
        if len(self._jobs) < wanted:
            self._submit()  # one at a time, so that results are not kept waiting

    def cancel_all(self) -> None:
        """Cancel the jobs by name, which also finds one whose submission was interrupted."""
        if self._most:
            self._cancel(f"--name={self._name}", f"--user={os.getuid()}")

    async def _workers(self) -> dict[str, bool]:
        """Tell for each worker by its name whether it has a run."""
        workers = self._scheduler.scheduler.workers.values()
        return {str(worker.name): bool(worker.processing) for worker in workers}

    def _submit(self) -> None:
        name = f"worker-{next(self._numbers)}"
        job = self._make(name)
        self._most = max(self._most, len(self._jobs) + 1)
        try:
            self._scheduler.sync(job.start)
        except (RuntimeError, ValueError) as error:
            said = str(error).rpartition("stderr:")[2].strip()
            raise PerfkbError(f"Slurm refused the job:\n{said}") from None
        self._jobs[name] = _Job(job.job_id)
        self._pause, self._looked = _FIRST_PAUSE, time.monotonic()

    def _release(self, surplus: int, now: float) -> None:
        """Cancel surplus jobs that still wait, or whose workers have long been idle."""
        spare = [
            name
            for name, job in reversed(self._jobs.items())
            if job.busy is None or now - job.busy > _IDLE_SECONDS
        ]
        if ids := [self._jobs.pop(name).id for name in spare[: max(0, surplus)]]:
            self._cancel(*ids)

    def _look_at_queue(self, waiting: Collection[str]) -> None:
        selection = [*self._where, "--all", f"--name={self._name}"]
        listed = _call("squeue", *selection, "--noheader", "--format=%i %r")
        self._pause, self._looked = min(2 * self._pause, _LONGEST_PAUSE), time.monotonic()
        if listed is None:  # the controller is busy
            return
        reasons = dict(line.strip().partition(" ")[::2] for line in listed.splitlines())
        for name in waiting:
            reason = reasons.get(self._jobs[name].id)
            if reason is None:
                self._ended(name)
            elif _HOPELESS.search(reason):
                hint = "Lower --walltime, or choose another --partition."
                raise PerfkbError(f"Slurm will never start the jobs: {reason}", hint=hint)
            elif reason not in self._told and not (self._arrivals.names and reason in _PASSING):
                self._told.add(reason)
                if reason != "None":
                    _LOG.info("Waiting for Slurm to start a job: %s.", reason)

    def _ended(self, name: str) -> None:
        job = self._jobs.pop(name)
        self._cancel(job.id)
        self._endings += 1
        if not self._arrivals.names:
            message = f"Slurm's job {job.id} ended before its worker joined"
            hint = (
                "The nodes need this Python and this folder under the same paths, "
                "and must reach this machine: --interface names the network."
            )
        elif self._endings > self._most + _SPARE_ENDINGS:
            message = f"{counted(self._endings, 'Slurm job')} in a row ended without making a run"
            hint = "Give the runs a --cutoff and a --memory-limit, or the jobs more --walltime."
        else:
            return
        with suppress(OSError):
            output = (self._folder / f"{name}.log").read_text(errors="replace")
            self._log.add(f"Slurm's job {job.id}", output)
            message += f". Its output is in {self._log.path}"
        raise PerfkbError(message, hint=hint)

    def _cancel(self, *selection: str) -> None:
        """A worker that is told to stop while it closes can hang, so it is killed first."""
        _call("scancel", *self._where, "--batch", "--signal=KILL", *selection)
        _call("scancel", *self._where, *selection)


def _call(*words: str) -> str | None:
    """Return a Slurm command's output, or None if it fails."""
    # Variables such as SQUEUE_STATES would hide jobs from it.
    own = f"{words[0].upper()}_"
    environment = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    with suppress(subprocess.SubprocessError, OSError):
        return subprocess.run(
            words, env=environment, capture_output=True, text=True, check=True, timeout=_PATIENCE
        ).stdout
    return None
