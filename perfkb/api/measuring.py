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
        metrics: Sequence[str] = (),
        ok_exits: Sequence[str | int] = (),
        discard_stdout: bool = False,
        using: str | None = None,
        budget: int | None = None,
        goal: str | None = None,
        like: Sequence[str] = (),
        jobs: int = 1,
        scheduler: str | None = None,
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
        from perfkb.measuring.settings import Request

        try:
            words = tuple(shlex.split(command)) if isinstance(command, str) else _texts(command)
        except ValueError as error:
            raise PerfkbError(
                f"cannot split the command into words: {str(error).lower()}"
            ) from None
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
            metrics=_texts(metrics),
            ok_exits=_texts(ok_exits),
            discard_stdout=discard_stdout,
            using=using,
            budget=budget,
            goal=goal,
            like=_texts(like),
            jobs=jobs,
            scheduler=scheduler,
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
