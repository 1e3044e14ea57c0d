"""A Dask cluster of its own for one campaign, whose workers are Slurm jobs."""

import logging
import math
import os
import shlex
import shutil
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from perfkb.errors import PerfkbError, counted, needs_extra
from perfkb.measuring.cluster import Cluster
from perfkb.measuring.environment import users_environment
from perfkb.measuring.output_log import OutputLog
from perfkb.measuring.settings import Request
from perfkb.measuring.slurm_settings import (
    DEFAULT_WORKERS,
    MARGIN,
    clusters_in,
    job_seconds,
    spell_walltime,
)
from perfkb.store.scratch import scratch_folder

if TYPE_CHECKING:
    from perfkb.measuring.slurm_jobs import SlurmJobs

_WORKER_MIB = 400
_HEADROOM = 1.1
"""A job has so much more memory than its runs may use, so that perfkb stops them before Slurm."""
_LOOPBACK = "127.0.0.1:0"
"""Without it, the scheduler and each worker would serve their HTTP pages on every interface."""
_ANY_FAILURES = 10**6
"""Jobs that end together pass a run from one to the next, so `SlurmJobs` counts them instead."""


class Slurm(Cluster):
    """The scheduler runs in this process, and starts with the first run.

    Whoever reaches a scheduler can run code on its workers, so they speak TLS, with a key that
    exists only for this campaign.
    """

    def __init__(self, request: Request, log: OutputLog) -> None:
        with needs_extra("cluster", "--slurm"):
            import cryptography  # noqa: F401
            import dask_jobqueue.slurm
        super().__init__("", request.jobs)
        self._job_class: Any = dask_jobqueue.slurm.SLURMJob
        self._request, self._log = request, log
        self._walltime = job_seconds(request.walltime, (request.cutoff or 0) * (1 + request.warmup))
        self._most_workers = request.workers or DEFAULT_WORKERS
        self._lifetime = self._walltime - MARGIN
        self._foresight = self._most_workers * request.jobs
        self._name = f"perfkb-{os.urandom(4).hex()}"
        self._closing = ExitStack()
        self._jobs: SlurmJobs | None = None

    def description(self) -> str:
        header = self._job("", Path(), {}).job_header.splitlines()
        options = [line.removeprefix("#SBATCH ") for line in header]
        asked = " ".join(option for option in options if not option.startswith(("-J", "--output")))
        return f"Up to {counted(self._most_workers, 'Slurm job')} at a time: {asked}"

    def close(self) -> None:
        self._closing.close()

    def _connect(self) -> Any:
        if self._jobs is None:
            self._start()
        return self._dask.Client(self._scheduler, set_as_default=False)

    def _tend(self, left: int) -> None:
        assert self._jobs
        self._jobs.tend(min(self._most_workers, math.ceil(left / self._places)), self._made)

    def _start(self) -> None:
        from perfkb.measuring.slurm_jobs import SlurmJobs

        for program in ("sbatch", "squeue", "scancel"):
            if not shutil.which(program):
                hint = "Run this on the cluster's login node."
                raise PerfkbError(f"--slurm needs {program}, which is not on the PATH", hint=hint)
        folder = self._closing.enter_context(scratch_folder(Path.cwd()))
        security = self._dask.Security.temporary()
        keys = {}
        for kind in ("ca_file", "cert", "key"):
            keys[kind] = folder / kind  # which only this user can enter
            keys[kind].write_text(security.get_tls_config_for_role("worker")[kind])
        chatter = logging.getLogger("distributed")
        self._closing.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        self._scheduler = self._new_scheduler(security)
        self._address = self._scheduler.scheduler_address
        self._jobs = SlurmJobs(
            self._scheduler,
            self._name,
            folder,
            lambda name: self._job(name, folder, keys),
            self._log,
            clusters_in(self._directives()),
        )
        self._closing.callback(self._jobs.cancel_all)
        self._closing.enter_context(self._scheduler)  # which tells the workers first
        logging.getLogger("perfkb").info("%s", self.description())

    def _new_scheduler(self, security: Any) -> Any:
        interface = self._request.interface
        try:
            return self._dask.LocalCluster(
                n_workers=0,
                host=None if interface else socket.gethostname(),
                interface=interface,
                protocol="tls://",
                security=security,
                dashboard_address=_LOOPBACK,
                scheduler_kwargs={"dashboard": False, "allowed_failures": _ANY_FAILURES},
            )
        except (OSError, RuntimeError, ValueError) as error:
            hint = "Name the network that the nodes share with --interface, such as ib0."
            raise PerfkbError(f"cannot start a scheduler: {error}", hint=hint) from None

    def _directives(self) -> list[str]:
        import dask.config

        configured = dask.config.get("jobqueue.slurm").get("job-extra-directives")
        return [*(configured or ()), *self._request.sbatch]

    def _job(self, name: str, folder: Path, keys: dict[str, Path]) -> Any:
        """Describe a job, with quoted paths, since dask-jobqueue joins words as they are."""
        import dask.config

        request = self._request
        words = ["--memory-limit", "0", "--no-dashboard", "--dashboard-address", _LOOPBACK]
        for kind, path in keys.items():
            words += [f"--tls-{kind.replace('_', '-')}", shlex.quote(str(path.absolute()))]
        planted = sorted(os.environ.keys() - users_environment().keys())
        configured = dask.config.get("jobqueue.slurm")
        directives = self._directives()
        mebibytes = self._places * _HEADROOM * (request.memory_limit or 0) / 2**20 + _WORKER_MIB
        states_memory = any(option.startswith("--mem") for option in directives)
        return self._job_class(
            scheduler=self._address,
            name=name,
            job_name=self._name,
            queue=request.partition,
            account=request.account,
            walltime=spell_walltime(self._walltime),
            cores=self._places,
            processes=1,
            job_cpu=self._places * (request.cores or 1),
            memory=f"{_WORKER_MIB} MiB",
            job_mem=f"{math.ceil(mebibytes)}M",
            job_directives_skip=["--mem="] if states_memory or not request.memory_limit else [],
            job_extra_directives=[
                f"--output={_file_pattern(folder / f'{name}.log')}",
                "--no-requeue",
                *directives,
            ],
            job_script_prologue=[
                *(configured.get("job-script-prologue") or ()),
                *(f"unset {shlex.quote(variable)}" for variable in planted),
            ],
            python=f"exec {shlex.quote(sys.executable)} -P",
            nanny=False,
            interface=request.interface,
            protocol="tls",
            worker_extra_args=words,
        )


def _file_pattern(path: Path) -> str:
    """Return the path as one word of an #SBATCH line, where % would start a placeholder."""
    return shlex.quote(str(path).replace("%", "%%"))
