"""MIPLIB's `.solu` files, which have what is known of each instance, as a table of attributes."""

import re
from collections.abc import Iterable, Iterator

from perfkb.errors import PerfkbError

START = re.compile(r"\s*(#.*\s+)*=(opt|best|inf|unkn|feas|unbd|bestdual)=\s")
_LINE = re.compile(r"=(\w+)=\s+([^\s\"]+)(?:\s+([-+]?[\d.]+(?:[eE][-+]?\d+)?))?.*")


_ANSWERS = {"inf": "unsat", "unkn": "", "unbd": ""}
"""Any other kind of line says that the instance has a solution."""


def as_csv(blocks: Iterable[str]) -> Iterator[str]:
    rows = ["instance,best_known,optimum,answer"]
    for number, line in enumerate("".join(blocks).splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        if not (found := _LINE.fullmatch(line.strip())):
            raise PerfkbError("expected a line such as: =opt= NAME 12.5", place=f"line {number}")
        kind, instance, value = found.groups("")
        if kind != "bestdual":
            known = value if kind in ("opt", "best") else ""
            optimum = value if kind == "opt" else ""
            rows.append(f'"{instance}",{known},{optimum},{_ANSWERS.get(kind, "sat")}')
    yield "\n".join([*rows, ""])
