"""The words that result files use for their columns and for how a run ended."""

import re
from typing import NamedTuple

ALGORITHM = ("algorithm", "solver", "tool")
INSTANCE = ("instance", "hash", "benchmark", "problem", "cnf", "filename", "file", "task")
WORKLOAD = ("revision", "version", "workload")
REPETITION = ("repetition", "rep", "repeat", "run", "trial", "iteration", "attempt", "seed")
STATUS = ("status", "outcome", "run status", "runstatus")
RESULT = ("result", "answer")
KNOWN_ANSWER = ("vresult", "verified result", "aresult", "result", "solution", "answer", "expected")
CHECKER = ("checker result", "verifier result")
TIME = (
    *("time", "runtime", "run time", "solver time", "cpu time", "cputime"),
    *("wallclock time", "wall time", "walltime", "seconds", "elapsed", "duration"),
)
MEMORY = ("memory", "memory usage")
UNDIRECTED = ("performance", "perf")
VIRTUAL = ("vbs", "virtual best", "virtual best solver")
BLANKS = ("na", "n/a", "#n/a", "nan", "none", "null", "-", "--", "?")
"""What stands for no value in a column of numbers."""


class Outcome(NamedTuple):
    status: str
    answer: str | None = None


_OUTCOMES = {
    Outcome("solved"): "solved|ok|success|successful|complete|completed|done|finished|correct|optimal|optimum",
    Outcome("solved", "sat"): "sat|satisfiable|sat verified",
    Outcome("solved", "unsat"): "unsat|unsatisfiable|unsat verified",
    Outcome("timeout"): "timeout|time out|timed out|timeout cpu|timeout wallclock|solver timeout|to|t/o|tle|"
    "time limit|time limit exceeded|wall clock limit exceeded",
    Outcome("memout"): "memout|mem out|mo|m/o|oom|out of memory|memory limit|memory limit exceeded|.*outofmemory.*",
    Outcome("crash"): r"crash|crashed|error|err|abort|aborted|segfault|killed|(solver )?sig(?!n)[a-z]{3,6}",
    Outcome("wrong"): "wrong|incorrect|wrong solution|wrong answer",
    Outcome("wrong", "sat"): "sat incorrect|wrongsat",
    Outcome("wrong", "unsat"): "unsat incorrect|wrongunsat",
    Outcome("unverified"): "unverified",
    Outcome("unknown"): "unknown|starexec unknown|unsolved|failed|fail|failure|indeterminate",
}


def normal(word: str) -> str:
    """A column's name or a status, without the differences of case and punctuation."""
    return " ".join(re.sub(r"[_()-]", " ", word.lower()).split())


def outcome_of(word: str) -> Outcome | None:
    """What a word says about a run; None if it is not known, so that nothing is guessed."""
    return next((outcome for outcome, words in _OUTCOMES.items() if re.fullmatch(words, normal(word))), None)


def answer_of(word: str) -> str:
    """`sat`, `unsat` or `unknown` however it is spelled; any other answer as it is."""
    outcome = outcome_of(word)
    return word if outcome is None else outcome.answer or ("unknown" if outcome.status == "unknown" else word)


def is_measure(column: str) -> bool:
    return column.startswith(("<$", ">$")) or normal(column) in (*TIME, *UNDIRECTED)
