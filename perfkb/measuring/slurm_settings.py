"""What each of a campaign's Slurm jobs asks for."""

import math
import os
import re
from collections.abc import Iterable

from perfkb.errors import PerfkbError
from perfkb.measuring.options import MeasureOptions

DEFAULT_WORKERS = 10
MARGIN = 30
"""Seconds that a job may take to start its worker."""
_MIN_DEFAULT_WALLTIME = 3600
_RUNS_IN_DEFAULT_WALLTIME = 4
_NAME = re.compile(r"[\w.,:@+-]+")
_CLUSTERS = re.compile(r"""(?<!\S)(?:--clusters?[= ]|-M ?)["']?([\w.,-]+)""")
_WALLTIME = re.compile(r"(?:(\d{1,4})-)?(\d{1,7})(?::(\d{1,2}))?(?::(\d{1,2}))?", re.ASCII)


def check_slurm_options(options: MeasureOptions) -> None:
    """Refuse more than a name or an option, since each becomes a line of a job's script."""
    for flag in ("partition", "account", "interface"):
        if (name := getattr(options, flag)) is not None and not _NAME.fullmatch(name):
            raise PerfkbError(f"--{flag} takes a name, without spaces or quotes")
    for option in options.sbatch:
        if not option.startswith("-") or not option.isprintable():
            hint = "For example: --sbatch=--exclusive"
            raise PerfkbError("--sbatch takes an option of sbatch, on one line", hint=hint)


def clusters_in(directives: Iterable[str]) -> str | None:
    """Return the clusters that sbatch is told to use. squeue and scancel must be told too."""
    named = _CLUSTERS.findall(" ".join(directives))
    return named[-1] if named else os.environ.get("SBATCH_CLUSTERS")


def job_seconds(walltime: str | int | None, longest_run: float) -> int:
    """Return a job's time limit. `longest_run` is 0 where there is no cutoff."""
    needed = longest_run + 2 * MARGIN
    if walltime is None:
        return max(_MIN_DEFAULT_WALLTIME, math.ceil(_RUNS_IN_DEFAULT_WALLTIME * needed))
    seconds = _seconds_in(str(walltime))
    if seconds < needed:
        hint = f"Give it {spell_walltime(needed)} or more."
        raise PerfkbError("--walltime leaves a job no time for one whole run", hint=hint)
    return seconds


def _seconds_in(walltime: str) -> int:
    """Parse a time as Slurm does: M, M:S and H:M:S, and after days D-H, D-H:M and D-H:M:S."""
    found = _WALLTIME.fullmatch(walltime)
    if not found:
        hint = "For example: 90 (minutes), 12:00:00 or 2-00:00:00."
        raise PerfkbError(f"--walltime takes a time as Slurm does, not '{walltime}'", hint=hint)
    days, *parts = found.groups()
    sizes = (3600, 60, 1) if days or parts[-1] else (60, 1, 0)
    clock = sum(int(part or 0) * size for part, size in zip(parts, sizes, strict=True))
    return int(days or 0) * 86400 + clock


def spell_walltime(seconds: float) -> str:
    """Spell a time in whole minutes, as Slurm counts."""
    hours, minutes = divmod(math.ceil(seconds / 60), 60)
    return f"{hours}:{minutes:02}:00"
