"""Tells the user how far a campaign is, and at once about the first run that goes wrong in each way."""

import logging
import shlex
import signal
import time
from collections.abc import Iterable, Sequence

from perfkb.measuring.outcomes import Outcome

_LOG, _STATUS = logging.getLogger("perfkb"), logging.getLogger("perfkb.progress")
_QUIET = 10.0
"""A line that stays is logged for each tenth of the runs, but at most once in so many seconds."""


class Progress:
    def __init__(self, total: int, metrics: Iterable[str]) -> None:
        self.total, self.done, self._failed = total, 0, 0
        self._metrics, self._told = list(metrics), set[str]()
        self._started = self._logged = time.monotonic()
        self._tenth = 0
        _STATUS.debug("0 of %s runs", f"{total:,}")

    def count(self, words: Sequence[str], outcome: Outcome) -> None:
        self.done, self._failed = self.done + 1, self._failed + (outcome.status != "solved")
        for problem, hint in self._problems(outcome):
            if problem not in self._told:
                self._told.add(problem)
                last = str(outcome.values["output"]).splitlines()[-5:]
                lines = [
                    f"{shlex.join(words)} {problem}.{hint}",
                    *(f"  | {line[-200:]}" for line in last),
                ]
                _LOG.warning("%s", "\n".join(lines))
        now, tenth = time.monotonic(), 10 * self.done // self.total
        left = (now - self._started) / self.done * (self.total - self.done)
        line = f"{self.done:,} of {self.total:,} runs" + f", {self._failed:,} unsolved" * bool(
            self._failed
        )
        line += f", about {spell_duration(left)} left"
        _STATUS.debug("%s", line)
        if self._tenth < tenth < 10 and now - self._logged >= _QUIET:
            self._tenth, self._logged = tenth, now
            _LOG.info("%s", line)

    def _problems(self, outcome: Outcome) -> list[tuple[str, str]]:
        if outcome.status == "solved":
            return [
                (f"printed no number for '{name}'", "")
                for name in self._metrics
                if outcome.values[name] is None
            ]
        if outcome.status != "crash":
            return []
        code = int(outcome.values["exit"] or 0)
        if code < 0:
            return [(f"was ended by signal {-code} ({signal.strsignal(-code)})", "")]
        return [(f"exited with {code}", f" If that is no failure, add --ok-exit {code}.")]


def spell_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"
