"""What the user has asked to measure."""

import math
import re
from dataclasses import dataclass

from perfkb.errors import PerfkbError, unknown
from perfkb.measuring.slurm_settings import SlurmSettings
from perfkb.readers.tables.cells.units import BYTES, unit_of

GOALS = ("model", "best")
_MOST_JOBS = 256
_LEAST_MEMORY_LIMIT = 20 * 10**6
"""Any program seems to need the memory of the process that starts it."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `KnowledgeBase.measure`, checked each by itself."""

    name: str
    command: tuple[str, ...]
    options: tuple[str, ...]
    space: str | None
    binary: tuple[str, ...]
    numeric: str | None
    instances: tuple[str, ...]
    repeat: int
    warmup: int
    cutoff: float | None
    memory_limit: int | None
    metrics: tuple[str, ...]
    ok_exits: tuple[str, ...]
    discard_stdout: bool
    using: str | None
    budget: int | None
    goal: str | None
    like: tuple[str, ...]
    jobs: int
    scheduler: str | None
    slurm: SlurmSettings | None
    seed: int
    retry: bool
    replace: bool
    allow_changes: bool

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise PerfkbError("a dataset needs a name")
        numbers = [("repeat", self.repeat, 1), ("warmup", self.warmup, 0), ("jobs", self.jobs, 1)]
        if self.budget is not None:
            numbers.append(("budget", self.budget, 1))
        for flag, value, least in numbers:
            if not isinstance(value, int) or value < least:
                raise PerfkbError(f"--{flag} must be a whole number, {least} or more")
        if self.jobs > _MOST_JOBS:
            raise PerfkbError(
                f"--jobs is at most {_MOST_JOBS}", hint="For more, use --slurm or --scheduler."
            )
        if self.cutoff is not None and not 0 < self.cutoff < math.inf:
            raise PerfkbError("the cutoff must be a number of seconds above 0")
        if self.memory_limit is not None and self.memory_limit < _LEAST_MEMORY_LIMIT:
            hint = "Give it with its unit, as in 8G or 500MB."
            raise PerfkbError("the memory limit must be 20 MB or more", hint=hint)
        if self.slurm and self.scheduler:
            raise PerfkbError("--slurm and --scheduler exclude each other")
        if self.options and self.space:
            raise PerfkbError(
                "--option and --space exclude each other",
                hint="Add the option to the space's file.",
            )
        if self.replace and self.allow_changes:
            raise PerfkbError("--replace and --allow-changes exclude each other")
        if self.goal not in (None, *GOALS):
            raise unknown("goal", str(self.goal), GOALS)
        if self.like and self.budget is None:
            raise PerfkbError("--like needs a --budget of runs")
        if self.goal and self.budget is None:
            raise PerfkbError("--goal needs a --budget of runs")

    @property
    def is_remote(self) -> bool:
        return bool(self.scheduler or self.slurm)


def bytes_in(size: str | int) -> int:
    """A size such as 500MB or 8GiB. A single letter counts in 1024s, as it does for Slurm."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([a-z]*)", str(size).lower(), re.ASCII)
    word = found[2] if found else ""
    unit = unit_of(f"{word}ib" if word in ("k", "m", "g", "t") else word or BYTES.base)
    if not found or not unit or unit.base != BYTES.base:
        raise PerfkbError(f"--memory-limit takes a size such as 8G or 500MB, not '{size}'")
    return round(float(found[1]) * unit.size)
