"""What a MIP solver's log says: its status, its time, both bounds and the incumbents."""

import math
import re
from dataclasses import dataclass, field
from functools import cache

from perfkb.readers.logs.mip_dialects import DIALECTS
from perfkb.readers.logs.reports import CUT_OFF, Ending
from perfkb.store.traces import Point

NO_STATUS = "no status"
"""CPLEX prints none when a program calls it."""
_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
_INFINITE = 1e20
_EPSILON = 1e-9
"""Solvers take a smaller number for 0. Beside a best value of 0, its primal gap would be 1."""
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "y": 365 * 86400}
_CLOSED_GAP = 1e-4
"""The relative gap at which solvers stop by default. Beyond it, `optimal` is no proof."""
_ENDINGS = {
    "time limit|on time": Ending("timeout", "time limit"),
    "memory": Ending("memout", "out of memory"),
    "gap limit|within gap": Ending("solved", "gap limit", "sat"),
    "sub-optimal|interrupt|abort|ctrl|error": Ending("unknown", "interrupted"),
    "limit|stopped on": Ending("timeout", "other limit"),
    "optimal": Ending("solved", "optimal", "optimal"),
    "infeasible or unbounded": Ending("solved", "infeasible or unbounded"),
    "infeasible": Ending("solved", "infeasible", "unsat"),
    "unbounded": Ending("solved", "unbounded"),
}
"""By the words in a status. The first that matches counts."""


@cache
def _expressions(solver: str) -> list[re.Pattern[str]]:
    return [
        re.compile("\n" + re.sub(r"\{([a-z_]+)\}", lambda n: f"(?P<{n[1]}>{_NUMBER})", line), re.M)
        for line in DIALECTS[solver].lines
    ]


@dataclass
class MipLog:
    """A MIP solver's log. `found` has the first value of each name of the summary, else the last.

    An incumbent has the first time that the log states from its line on, and until then None.
    """

    solver: str | None = None
    solves: int = 0
    found: dict[str, str] = field(default_factory=dict)
    incumbents: list[list[float | None]] = field(default_factory=list)

    def read(self, block: str, outline: str) -> None:
        """Take the next block of `log_text.program_lines`, with the same `without_comments`.

        That suffices to recognise a solver, but some of SCIP's solutions look like comments.
        """
        signed = (name for name in DIALECTS for sign in DIALECTS[name].signs if sign in outline)
        self.solver = self.solver or next(signed, None)
        if self.solver is None:
            return
        self.solves += block.count(DIALECTS[self.solver].start)
        matches = [match for line in _expressions(self.solver) for match in line.finditer(block)]
        for match in sorted(matches, key=re.Match.start):
            self._note({name: text for name, text in match.groupdict().items() if text})

    def _note(self, line: dict[str, str]) -> None:
        value = _finite(line.get("incumbent"))
        if "status" in self.found:
            self.found = line | self.found
            if value is not None:
                self.solves = max(self.solves, 2)
            return
        self.found |= line
        if value is not None and not (self.incumbents and self.incumbents[-1][1] == value):
            self.incumbents.append([None, value])
        for point in reversed(self.incumbents) if "at" in line else ():
            if point[0] is not None:
                break
            point[0] = float(line["at"]) * _SECONDS[line.get("unit", "s")]

    def _text(self, name: str) -> str | None:
        of_lp = None if "integral" in self.found else self.found.get(f"lp_{name}")
        return self.found.get(name, of_lp)

    def number(self, name: str) -> float | None:
        return _finite(self._text(name))

    @property
    def limit(self) -> float | None:
        return self.number("limit")

    @property
    def time(self) -> float | None:
        """CBC states two times, of which its limit and its incumbents use one."""
        names = ("time", "total", "wall" if "elapsed" in self.found else "cpu")
        return next((self.number(name) for name in names if self._text(name)), None)

    @property
    def primal(self) -> float | None:
        if not self.solver or self.solves > 1 or self.ending.answer == "unsat":
            return None
        if self._text("primal"):
            return self.number("primal")
        last = self.incumbents[-1][1] if self.incumbents else None
        return None if last is None else self._sign * last

    @property
    def bound(self) -> float | None:
        if not self.solver:
            return None
        if "bound" in self.found or self.ending.answer == "unsat":
            return self.number("bound")
        if self.ending.answer == "optimal":
            return self.primal
        dual = self.number("dual")
        return None if dual is None else self._sign * dual

    @property
    def _sign(self) -> int:
        """CBC maximises by minimising the negative, and turns it back only in its summary."""
        primal, last = self.number("primal"), self.incumbents[-1][1] if self.incumbents else None
        if self.solver == "CBC" and primal and last:
            return -1 if math.isclose(primal, -last, rel_tol=_CLOSED_GAP) else 1
        return -1 if "negates" in self.found else 1

    @property
    def ending(self) -> Ending:
        if self.solves > 1:
            return Ending("unknown", "several runs in one log")
        if self.time is None:
            return Ending("unknown", CUT_OFF)
        status = (self._text("status") or NO_STATUS).lower().strip(" .")
        known = (ending for words, ending in _ENDINGS.items() if re.search(words, status))
        ending = next(known, Ending("unknown", status))
        primal, bound = self.number("primal"), self.number("bound")
        if ending.answer == "optimal" and primal is not None and bound is not None:
            is_closed = math.isclose(primal, bound, rel_tol=_CLOSED_GAP, abs_tol=_CLOSED_GAP)
            return ending if is_closed else _ENDINGS["gap limit|within gap"]
        return ending

    @property
    def better(self) -> str | None:
        """The way from the first solution to the bound, if the log shows one."""
        if self._sign < 0:
            return "higher"
        if self.primal is None:
            return None
        first = self.incumbents[0][1] or 0.0 if self.incumbents else self.primal
        for later in (self.primal, self.bound, self.number("dual")):
            if later is not None and not math.isclose(first, later, rel_tol=1e-6, abs_tol=1e-4):
                return "lower" if later < first else "higher"
        return None

    def points(self, end: float | None) -> list[Point]:
        """Return the incumbents. The last is the summary's, with all its digits."""
        primal = self.primal
        if primal is None:
            return []
        points = []
        for spent, value in [*self.incumbents, (None, self._sign * primal)]:
            value = self._sign * (value or 0.0)
            if (spent := end if spent is None else spent) is not None:
                points.append((spent, primal if _is_rounded(value, primal) else value))
        return points


def _is_rounded(shown: float, exact: float) -> bool:
    """The table of nodes shows at least seven digits, or else four decimals."""
    roundings = (float(f"{exact:.{digits}g}") for digits in range(7, 18))
    return shown in (round(exact, 4), *roundings) or math.isclose(shown, exact, rel_tol=1e-8)


def _finite(text: str | None) -> float | None:
    if not text or abs(number := float(text)) >= _INFINITE:
        return None
    return number if abs(number) >= _EPSILON else 0.0
