"""What a tool that watches a run, such as runlim, reports about it."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from operator import itemgetter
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
    """A watcher's figures, in seconds and bytes. `exit` is minus the signal, if there was one."""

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


class Watcher:
    """A tool's part of a log.

    `lines` has expressions whose named groups are its entries, each under a text without which a
    block need not be searched. `report` gets the last value of each entry, and gives None if they
    are not this tool's after all. The tool writes each entry of `once` once for a run.
    """

    def __init__(
        self,
        name: str,
        lines: Mapping[str, str],
        report: Callable[[Entries], Report | None],
        once: Collection[str] = (),
    ) -> None:
        self.name, self.report, self.once = name, report, once
        self._lines = {sign: re.compile(line, re.MULTILINE) for sign, line in lines.items()}

    def entries(self, block: str) -> Iterator[tuple[str, str]]:
        """Yield the keys and values in a block of `log_text.program_lines`."""
        for sign, expression in self._lines.items():
            if (at := block.find(sign)) >= 0:
                for found in expression.finditer(block, block.rfind("\n", 0, at + 1)):
                    yield from filter(itemgetter(1), found.groupdict().items())


def any_of(*expressions: str) -> str:
    return f"(?:{'|'.join(expressions)})"


def amount(entries: Entries, key: str) -> float | None:
    return float(entries[key]) if key in entries else None


def limit(entries: Entries, key: str, unlimited: float) -> float | None:
    """Return a time limit, unless it is 0 or so large that it stands for none."""
    seconds = amount(entries, key)
    return seconds if seconds and seconds < unlimited else None


def size(entries: Entries, key: str, unit: int) -> int | None:
    """Return an amount of memory in bytes. A watcher says 0 if it never saw the program."""
    return round(float(entries.get(key, 0)) * unit) or None
