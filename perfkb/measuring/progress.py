"""Tells the user how far a campaign is, and about the first run that goes wrong in each way."""

import logging
import shlex
import signal
import time
from collections.abc import Iterable, Sequence

from perfkb.measuring.outcomes import Outcome

_LOG = logging.getLogger("perfkb")
_STATUS = logging.getLogger("perfkb.progress")
_SHOWN_LINES = 5
_SHOWN_CHARACTERS = 200
_QUIET = 10.0
"""A line that stays is logged for each tenth of the runs, but at most once in so many seconds."""


class Progress:
    def __init__(self, total: int, metrics: Iterable[str]) -> None:
        self.total = total
        self.done = 0
        self._failed = 0
        self._metrics = list(metrics)
        self._told: set[str] = set()
        self._started = self._logged = time.monotonic()
        self._tenth = 0
        _STATUS.debug("0 of %s runs", f"{total:,}")

    def count(self, words: Sequence[str], outcome: Outcome) -> None:
        self.done += 1
        if outcome.status != "solved":
            self._failed += 1
        self._warn_once(words, outcome)
        now = time.monotonic()
        left = (now - self._started) / self.done * (self.total - self.done)
        line = f"{self.done:,} of {self.total:,} runs"
        if self._failed:
            line += f", {self._failed:,} unsolved"
        line += f", about {spell_duration(left)} left"
        _STATUS.debug("%s", line)
        tenth = 10 * self.done // self.total
        if self._tenth < tenth < 10 and now - self._logged >= _QUIET:
            self._tenth = tenth
            self._logged = now
            _LOG.info("%s", line)

    def _warn_once(self, words: Sequence[str], outcome: Outcome) -> None:
        for problem, hint in self._problems(outcome):
            if problem in self._told:
                continue
            self._told.add(problem)
            lines = [f"{shlex.join(words)} {problem}.{hint}"]
            for line in str(outcome.values["output"]).splitlines()[-_SHOWN_LINES:]:
                lines.append(f"  | {line[-_SHOWN_CHARACTERS:]}")
            _LOG.warning("%s", "\n".join(lines))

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
