"""Tells the user how far a campaign is, and about the first run that goes wrong in each way."""

import logging
import signal
import time
from collections.abc import Iterable

from perfkb.measuring.outcomes import Outcome
from perfkb.measuring.output_log import OutputLog

_LOG = logging.getLogger("perfkb")
_STATUS = logging.getLogger("perfkb.progress")
_QUIET = 10.0
"""A line that stays is logged for each tenth of the runs, but at most once in so many seconds."""


class Progress:
    def __init__(self, total: int, metrics: Iterable[str], log: OutputLog) -> None:
        self._total = total
        self.done = 0
        self._log = log
        self._failed = 0
        self._metrics = list(metrics)
        self._told: set[str] = set()
        self._started = self._logged = time.monotonic()
        self._tenth = 0
        _STATUS.debug("0 of %s runs", f"{total:,}")

    def count(self, run: str, outcome: Outcome) -> None:
        """Count a run by its name. Its command is never quoted, since any word may be a secret."""
        self.done += 1
        if outcome.status != "solved":
            self._failed += 1
        if output := outcome.values.get("output"):
            self._log.add(f"{run}: {outcome.status}", str(output))
        self._warn_once(run, outcome)
        now = time.monotonic()
        left = (now - self._started) / self.done * (self._total - self.done)
        line = f"{self.done:,} of {self._total:,} runs"
        if self._failed:
            line += f", {self._failed:,} unsolved"
        line += f", about {spell_duration(left)} left"
        _STATUS.debug("%s", line)
        tenth = 10 * self.done // self._total
        if self._tenth < tenth < 10 and now - self._logged >= _QUIET:
            self._tenth = tenth
            self._logged = now
            _LOG.info("%s", line)

    def stop(self, has_replaced: bool) -> None:
        """Say how to go on after an interruption."""
        if self.done:
            again = "The same command, without --replace," if has_replaced else "The same command"
            _LOG.info(
                "Stopped with %s of %s runs saved. %s goes on.", self.done, self._total, again
            )

    def _warn_once(self, run: str, outcome: Outcome) -> None:
        for problem, hint in self._problems(outcome):
            if problem in self._told:
                continue
            self._told.add(problem)
            output = f" Its output is in {self._log.path}" if outcome.values["output"] else ""
            _LOG.warning("The run of %s %s.%s%s", run, problem, hint, output)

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
