"""The verb `measure`."""

import os
import shlex
from collections.abc import Iterable, Sequence

from perfkb.answers.answer import Answer
from perfkb.api.verbs import File, Verbs
from perfkb.errors import PerfkbError


class MeasuringVerbs(Verbs):
    def measure(
        self,
        command: str | Sequence[File],
        *,
        name: str,
        options: Sequence[str] = (),
        space: str | None = None,
        binary: Sequence[str] = (),
        numeric: str | None = None,
        instances: File | Iterable[File] = (),
        repeat: int = 3,
        warmup: int = 0,
        cutoff: float | None = None,
        memory_limit: str | int | None = None,
        metrics: Sequence[str] = (),
        ok_exits: Sequence[str | int] = (),
        discard_stdout: bool = False,
        using: str | None = None,
        budget: int | None = None,
        goal: str | None = None,
        like: Sequence[str] = (),
        jobs: int = 1,
        scheduler: str | None = None,
        slurm: bool = False,
        partition: str | None = None,
        account: str | None = None,
        walltime: str | None = None,
        workers: int | None = None,
        cores: int | None = None,
        sbatch: Sequence[str] = (),
        interface: str | None = None,
        seed: int = 0,
        retry: bool = False,
        replace: bool = False,
        allow_changes: bool = False,
        dry_run: bool = False,
    ) -> Answer:
        """Makes the runs that the dataset `name` still lacks, and describes the dataset.

        The command is a list of words, or a text that is split at spaces outside quotes. The other
        arguments are written as on the command line. A dry run answers with the commands instead.
        """
        from perfkb.api.campaigns import Conductor
        from perfkb.measuring.settings import Request, bytes_in
        from perfkb.measuring.slurm_settings import SlurmSettings

        try:
            words = tuple(shlex.split(command)) if isinstance(command, str) else _texts(command)
        except ValueError as error:
            raise PerfkbError(
                f"cannot split the command into words: {str(error).lower()}"
            ) from None
        for_slurm = SlurmSettings(
            partition=partition,
            account=account,
            walltime=None if walltime is None else str(walltime),
            workers=workers,
            cores=cores,
            sbatch=_texts(sbatch),
            interface=interface,
        )
        if for_slurm.given() and not slurm:
            raise PerfkbError(f"{for_slurm.given()[0]} needs --slurm")
        request = Request(
            name=name,
            command=words,
            options=_texts(options),
            space=space,
            binary=_texts(binary),
            numeric=numeric,
            instances=_texts(instances),
            repeat=repeat,
            warmup=warmup,
            cutoff=cutoff,
            memory_limit=None if memory_limit is None else bytes_in(memory_limit),
            metrics=_texts(metrics),
            ok_exits=_texts(ok_exits),
            discard_stdout=discard_stdout,
            using=using,
            budget=budget,
            goal=goal,
            like=_texts(like),
            jobs=jobs,
            scheduler=scheduler,
            slurm=for_slurm if slurm else None,
            seed=seed,
            retry=retry,
            replace=replace,
            allow_changes=allow_changes,
        )
        conductor = Conductor(self.path, request)
        return conductor.commands() if dry_run else conductor.measure()


def _texts(given: File | int | Iterable[File | int]) -> tuple[str, ...]:
    several = [given] if isinstance(given, str | int | os.PathLike) else given
    return tuple(
        os.fspath(each) if isinstance(each, os.PathLike) else str(each) for each in several
    )
