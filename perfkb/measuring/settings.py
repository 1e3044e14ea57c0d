"""What the user has asked to measure."""

import math
from dataclasses import dataclass

from perfkb.errors import PerfkbError, unknown

GOALS = ("model", "best")
_MOST_JOBS = 256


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
    metrics: tuple[str, ...]
    ok_exits: tuple[str, ...]
    discard_stdout: bool
    using: str | None
    budget: int | None
    goal: str | None
    like: tuple[str, ...]
    jobs: int
    scheduler: str | None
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
                f"--jobs is at most {_MOST_JOBS}", hint="For more, use a cluster with --scheduler."
            )
        if self.cutoff is not None and not 0 < self.cutoff < math.inf:
            raise PerfkbError("the cutoff must be a number of seconds above 0")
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
