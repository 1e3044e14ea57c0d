"""MIPLIB's `.solu` files, which have what is known of each instance, as a table of attributes."""

import re
from collections.abc import Iterable, Iterator

from perfkb.errors import PerfkbError

START = re.compile(r"\s*(#.*\s+)*=(opt|best|inf|unkn|feas|unbd|bestdual)=\s")
_LINE = re.compile(r"=(\w+)=\s+([^\s\"]+)(?:\s+([-+]?[\d.]+(?:[eE][-+]?\d+)?))?.*")


def as_csv(blocks: Iterable[str]) -> Iterator[str]:
    rows = ["instance,best_known,optimum,answer"]
    for number, line in enumerate("".join(blocks).splitlines(), 1):
        if found := _LINE.fullmatch(line.strip()):
            kind, instance, value = found.groups("")
            if kind != "bestdual":
                known, optimum = (
                    value if kind in kinds else "" for kinds in (("opt", "best"), ("opt",))
                )
                answer = {"inf": "unsat", "unkn": "", "unbd": ""}.get(kind, "sat")
                rows.append(f'"{instance}",{known},{optimum},{answer}')
        elif line.strip() and not line.startswith("#"):
            raise PerfkbError("expected a line such as: =opt= NAME 12.5", place=f"line {number}")
    yield "\n".join([*rows, ""])
