"""What the user has asked to measure."""

import math
import os
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from perfkb.errors import PerfkbError
from perfkb.measuring.options import MeasureOptions
from perfkb.measuring.slurm_settings import check_slurm_options
from perfkb.options import File, options_of
from perfkb.readers.tables.cells.units import BYTES, unit_of

_MAX_JOBS = 256
_MIN_MEMORY_LIMIT = 20 * 10**6
"""Any program seems to need the memory of the process that starts it."""
_LEAST = {"repeat": 1, "warmup": 0, "jobs": 1, "budget": 1, "workers": 1, "cores": 1}
_EXCLUSIVE = {
    ("slurm", "scheduler"): "",
    ("options", "space"): "Add the option to the space's file.",
    ("replace", "allow_changes"): "",
}
"""The pairs of options that exclude each other, each with a hint."""
_OF_SLURM = ("partition", "account", "walltime", "workers", "cores", "sbatch", "interface")
_NEEDS = {
    **dict.fromkeys(_OF_SLURM, ("slurm", "--slurm")),
    **dict.fromkeys(("like", "goal"), ("budget", "a --budget of runs")),
}


@dataclass(frozen=True, kw_only=True)
class Request(MeasureOptions):
    """The options of `measure`, parsed and checked."""

    command: tuple[str, ...]
    instances: tuple[str, ...]
    memory_limit: int | None

    @classmethod
    def of(cls, options: MeasureOptions) -> "Request":
        limit = options.memory_limit
        parsed: dict[str, Any] = {
            "command": _words_of(options.command),
            "instances": tuple(map(str, cast(Iterable[File], options.instances))),
            "memory_limit": None if limit is None else bytes_in(limit),
        }
        return cls(**vars(options) | parsed)

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise PerfkbError("a dataset needs a name")
        for keyword, least in _LEAST.items():
            number = getattr(self, keyword)
            if number is not None and (not isinstance(number, int) or number < least):
                raise PerfkbError(f"--{keyword} must be a whole number, {least} or more")
        if self.jobs > _MAX_JOBS:
            hint = "For more, use --slurm or --scheduler."
            raise PerfkbError(f"--jobs is at most {_MAX_JOBS}", hint=hint)
        if self.cutoff is not None and not 0 < self.cutoff < math.inf:
            raise PerfkbError("the cutoff must be a number of seconds above 0")
        if self.memory_limit is not None and self.memory_limit < _MIN_MEMORY_LIMIT:
            hint = "Give it with its unit, as in 8G or 500MB."
            raise PerfkbError("the memory limit must be 20 MB or more", hint=hint)
        check_slurm_options(self)
        flags = {keyword: option.names[0] for keyword, option in options_of(MeasureOptions).items()}
        for (one, other), hint in _EXCLUSIVE.items():
            if getattr(self, one) and getattr(self, other):
                raise PerfkbError(f"{flags[one]} and {flags[other]} exclude each other", hint=hint)
        for keyword, (needed, words) in _NEEDS.items():
            if getattr(self, keyword) and not getattr(self, needed):
                raise PerfkbError(f"--{keyword} needs {words}")

    @property
    def is_remote(self) -> bool:
        return bool(self.scheduler or self.slurm)


def _words_of(command: File | Sequence[File]) -> tuple[str, ...]:
    if isinstance(command, os.PathLike):
        return (os.fspath(command),)
    try:
        return tuple(shlex.split(command) if isinstance(command, str) else map(str, command))
    except ValueError as error:
        raise PerfkbError(f"cannot split the command into words: {str(error).lower()}") from None


def bytes_in(size: str | int) -> int:
    """Parse a size such as 500MB or 8GiB. A single letter counts in 1024s, as for Slurm."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([a-z]*)", str(size).lower(), re.ASCII)
    word = found[2] if found else ""
    unit = unit_of(f"{word}ib" if word in ("k", "m", "g", "t") else word or BYTES.base)
    if not found or not unit or unit.base != BYTES.base:
        raise PerfkbError(f"--memory-limit takes a size such as 8G or 500MB, not '{size}'")
    return round(float(found[1]) * unit.size)
