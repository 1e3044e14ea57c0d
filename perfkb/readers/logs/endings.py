"""How each run ended. It is solved only if its logs show that it came to a good end.

Whether a log lacks something is judged by what the other logs have.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from perfkb.errors import counted, some
from perfkb.readers.doubts import Choice, Doubt
from perfkb.readers.logs import solver_lines
from perfkb.readers.logs.reports import CUT_OFF, Ending
from perfkb.readers.logs.scanning import Log
from perfkb.readers.vocabulary import Outcome, answer_of, outcome_of

WORD_METRICS = ("status", "answer")
"""These metrics find a word, and all others a number."""
NO_ANSWER = "no answer"
NOT_PROVEN = "not proven optimal"
_UNFINISHED = Ending("unknown", CUT_OFF)
_SOLVED = Outcome("solved")
_BY_PRECEDENCE = ("memout", "timeout", "unknown", "crash")
"""A limit or a cancelled job explains the signal that another watcher saw."""
_TIMEOUT_CODES = (124, -24, 128 + 24)
"""That of the program `timeout`, and SIGXCPU as a watcher and as a shell report it."""
_MIN_HABIT = 2
"""So many logs must end in an open way before that can be their program's way to end."""
_MAX_WORDS = 20


class Run(NamedTuple):
    algorithm: str
    instance: str
    log: Log


@dataclass
class _Habits:
    """What some runs' logs have. `open_ends` counts by kind, and by whether the end was open."""

    is_watched: bool = False
    answers: bool = False
    metrics: set[str] = field(default_factory=set)
    open_ends: Counter[tuple[str, bool]] = field(default_factory=Counter)


class Endings:
    """Judges the runs. `stated` has the user's meanings of words, exit codes, and no answer."""

    def __init__(
        self, runs: Sequence[Run], metrics: Sequence[str], stated: Mapping[str, str]
    ) -> None:
        self._runs, self._metrics, self._stated = runs, metrics, stated
        self._habits = defaultdict[str, _Habits](_Habits)
        for algorithm, _, log in runs:
            habits = self._habits[algorithm]
            habits.is_watched |= log.is_watched
            habits.answers |= bool(log.solver.word or "answer" in log.matches)
            habits.metrics.update(log.matches)
        self._optimised = {run.instance for run in runs if run.log.solver.optimises}
        self._unclear: dict[str, list[str]] = defaultdict(list)
        given = (self._outcome(run) for run in runs if run.log.solver.word)
        self.expects_answers = (
            "answer" in metrics
            or not {"sat", "unsat"}.isdisjoint(stated.values())
            or any(outcome.answer for outcome in given)
        )

    def all(self) -> list[Ending]:
        endings = [self._ending(run) for run in self._runs]
        if self._unclear:
            raise self._doubt()
        solved = [at for at, ending in enumerate(endings) if ending.status == "solved"]
        overall = _Habits()
        for algorithm, _, log in (self._runs[at] for at in solved):
            for habits in (overall, self._habits[algorithm]):
                habits.open_ends.update(_ends(log))
        for at in solved:
            algorithm, _, log = self._runs[at]
            if _is_cut(log, self._habits[algorithm], overall):
                endings[at] = _UNFINISHED
        return endings

    def _ending(self, run: Run) -> Ending:
        log, habits = run.log, self._habits[run.algorithm]
        if failures := [report.failure for report in log.reports.values() if report.failure]:
            return min(failures, key=lambda failure: _BY_PRECEDENCE.index(failure.status))
        is_whole = not log.is_damaged and all(report.is_whole for report in log.reports.values())
        if not is_whole or not log.says_anything or habits.is_watched != log.is_watched:
            return _UNFINISHED
        if log.reported_twice & log.reports.keys():
            return Ending("unknown", "several runs in one log")
        if log.solver.is_contradictory:
            return Ending("unknown", "both answers")

        if log.mip.solver and not {*WORD_METRICS} & {*self._metrics}:
            return self._by_summary(log)

        word = log.matches.get("answer") or log.solver.word
        said = self._outcome(run) if word else None
        code = log.figures.exit
        by_code = self._by_code(code, said, log, habits)
        if code is not None and by_code.status != "solved":
            return Ending(by_code.status, _exit_words(code))
        if said and said.status != "solved":
            is_unproven = word == solver_lines.SATISFIABLE and run.instance in self._optimised
            return Ending(said.status, NOT_PROVEN if is_unproven else word, said.answer)
        answer = (said and said.answer) or by_code.answer
        if log.solver.count and "answer" not in log.matches:
            answer = log.solver.count
        if log.solver.is_rejected:
            return Ending("unverified", "not verified", answer)
        if "status" in self._metrics:
            return self._by_status_word(log, answer)
        if said or answer:
            return Ending("solved", word, answer)
        return self._without_answer(log, habits)

    def _by_summary(self, log: Log) -> Ending:
        """A MIP solver's exit code says little beside its summary."""
        ending, code = log.mip.ending, log.figures.exit
        if ending.result == CUT_OFF and code:
            status = "timeout" if code in _TIMEOUT_CODES else "crash"
            return Ending(status, _exit_words(code))
        word = ending.result or ""
        if word in self._stated and (stated := outcome_of(word, self._stated)):
            return Ending(stated.status, word, stated.answer)
        return ending

    def _outcome(self, run: Run) -> Outcome:
        """Return what the answer means. Whatever a metric finds is one, unless it is a failure."""
        log = run.log
        word = log.matches.get("answer") or log.solver.word or ""
        if "answer" in log.matches:
            known = outcome_of(word, self._stated) or _SOLVED
            return known if known != _SOLVED else Outcome("solved", answer_of(word))
        own = solver_lines.meaning_of(word, run.instance in self._optimised)
        if any(word.lower() == stated.lower() for stated in self._stated):
            stated = outcome_of(word, self._stated) or own
            if stated == _SOLVED:
                return Outcome("solved", solver_lines.meaning_of(word, optimises=False).answer)
            return stated
        return own

    def _by_code(
        self, code: int | None, said: Outcome | None, log: Log, habits: _Habits
    ) -> Outcome:
        if code is None:
            return _SOLVED
        if stated := outcome_of(str(code), self._stated):
            return stated
        if code in _TIMEOUT_CODES:
            return Outcome("timeout")
        if code in solver_lines.ANSWER_CODES and not habits.answers:
            self._unclear[str(code)].append(log.path)
        return _SOLVED if solver_lines.fits(code, said or _SOLVED) else Outcome("crash")

    def _by_status_word(self, log: Log, answer: str | None) -> Ending:
        word = log.matches.get("status")
        if word is None:
            return self._silent(log)
        outcome = outcome_of(word, self._stated)
        if outcome is None:
            self._unclear[word].append(log.path)
            return _UNFINISHED
        return Ending(outcome.status, word, outcome.answer or answer)

    def _without_answer(self, log: Log, habits: _Habits) -> Ending:
        """Where no exit code is known, its metrics must show that the program got to its end."""
        if self.expects_answers or "" in self._stated:
            return self._silent(log)
        if log.figures.exit is not None:
            return Ending("solved", None)
        if log.is_watched:
            has_printed = log.matches or log.points or not self._metrics
            return Ending("solved", None) if has_printed else Ending("unknown", "no metric")
        has_all = (log.matches or log.points) and log.matches.keys() >= habits.metrics
        return Ending("solved", None) if has_all else _UNFINISHED

    def _silent(self, log: Log) -> Ending:
        """Only a watcher can show that a log without its answer is whole."""
        if not log.is_watched:
            return _UNFINISHED
        outcome = outcome_of("", self._stated) or solver_lines.UNKNOWN
        return Ending(outcome.status, NO_ANSWER, outcome.answer)

    def _doubt(self) -> Doubt:
        words = list(self._unclear)[:_MAX_WORDS]
        codes = {str(code): meant.answer for code, meant in solver_lines.ANSWER_CODES.items()}
        good = {word: codes.get(word, "solved") for word in words}
        bad = {word: "crash" if word in codes else "unknown" for word in words}
        ways = [good, bad] if codes.keys() >= set(words) else [bad, good]
        if len(words) > 1:
            ways += [bad | {word: good[word]} for word in words if word not in codes]
        listed = [
            f"{'exit code ' if word in codes else ''}'{word}' ({counted(len(paths), 'run')})"
            for word, paths in self._unclear.items()
        ]
        return Doubt(
            f"it is not clear how these runs ended: {some(listed, _MAX_WORDS)}",
            [Choice("", {"statuses": way}, cost) for cost, way in enumerate(ways)],
            self._unclear[words[0]][0],
        )


def _exit_words(code: int) -> str:
    return f"signal {-code}" if code < 0 else f"exit code {code}"


def _ends(log: Log) -> list[tuple[str, bool]]:
    """Return the kinds of end that a log has, and whether each is open."""
    ends = [("line", log.ends_within_line)]
    if log.solver.model_is_whole is not None and not log.solver.optimises:
        ends.append(("model", not log.solver.model_is_whole))
    return ends


def _is_cut(log: Log, own: _Habits, overall: _Habits) -> bool:
    """Tell whether a log stops within a line or a model, unless its program always does."""

    def is_habit(kind: str, habits: _Habits) -> bool:
        return habits.open_ends[kind, True] >= _MIN_HABIT and not habits.open_ends[kind, False]

    open_kinds = [kind for kind, is_open in _ends(log) if is_open]
    if len(open_kinds) > 1:
        return True
    return any(not is_habit(kind, own) and not is_habit(kind, overall) for kind in open_kinds)
