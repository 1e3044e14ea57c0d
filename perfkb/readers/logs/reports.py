"""What a tool that watches a run, such as runlim, reports about it."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

CUT_OFF = "cut off"
NUMBER = r"\d{1,30}(?:\.\d{1,30})?(?:e[-+]\d\d)?"
KIB, MIB = 2**10, 2**20
Entries = Mapping[str, str]


class Ending(NamedTuple):
    """A run's status and answer, and the `result`: what its logs say, in a few words."""

    status: str
    result: str | None
    answer: str | None = None


class Report(NamedTuple):
    """In seconds and bytes. `exit` is minus the signal, if one ended the program."""

    is_whole: bool = True
    failure: Ending | None = None
    exit: int | None = None
    wall: float | None = None
    cpu: float | None = None
    memory: float | None = None
    wall_limit: float | None = None
    cpu_limit: float | None = None
    memory_limit: float | None = None
    machine: str | None = None


class Watcher(NamedTuple):
    """A tool's part of a log.

    `entries` finds its keys and values in a block of `log_text.program_lines`. `report` gets the
    last value of each key, and gives None if they are not this tool's after all. It writes each key
    of `once` once for a run.
    """

    name: str
    entries: Callable[[str], Iterable[tuple[str, str]]]
    report: Callable[[Entries], Report | None]
    once: tuple[str, ...] = ()


def amount(entries: Entries, key: str) -> float | None:
    return float(entries[key]) if key in entries else None


def size(entries: Entries, key: str, unit: int) -> int | None:
    """In bytes. A watcher says 0 if the program ended before its first look."""
    return round(float(entries.get(key, 0)) * unit) or None
