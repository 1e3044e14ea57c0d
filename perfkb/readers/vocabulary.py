"""The words that result files use for their columns and for how a run ended."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from perfkb.readers.tables.units import split_unit

ALGORITHM = ("algorithm", "solver", "tool", "algo", "alg", "algorithm name", "solver name", "tool name")
INSTANCE = (
    *("instance", "hash", "benchmark", "problem", "cnf", "filename", "file", "task"),
    *("instance name", "instance id", "benchmark name", "problem name", "file name"),
)
ALGORITHM_TOO = (
    *("method", "approach", "implementation", "program", "system", "planner", "model", "variant", "build"),
    "variable",  # as `melt` calls it, in pandas and R
)
INSTANCE_TOO = ("dataset", "data set", "test", "test case", "testcase", "case", "input", "query", "graph")
"""These two name algorithms and instances only where no other column does."""
WORKLOAD = ("revision", "version", "workload")
REPETITION = ("repetition", "rep", "repeat", "run", "trial", "iteration", "attempt", "seed", "fold")
STATUS = ("status", "outcome", "run status", "runstatus")
RESULT = ("result", "answer")
EXPECTED = (
    *("expected", "expected result", "expected answer", "expected status", "expected outcome"),
    *("known result", "known answer", "correct result", "correct answer", "ground truth"),
)
KNOWN_ANSWER = ("vresult", "verified result", "aresult", "result", "solution", "answer", *EXPECTED)
CHECKER = ("checker result", "verifier result")
TIME = (
    *("time", "runtime", "run time", "running time", "solver time", "solve time", "solving time", "cpu time"),
    *("cputime", "wallclock time", "wall clock time", "wall time", "walltime", "wallclock", "real time"),
    *("execution time", "exec time", "elapsed time", "total time", "seconds", "elapsed", "duration"),
)
MEMORY = ("memory", "memory usage", "mem", "peak memory", "max memory", "max rss", "maxrss")
CUTOFF = ("cutoff", "time limit", "timelimit", "timeout")
UNDIRECTED = ("performance", "perf")
DIRECTIONS = {"<$": "lower", ">$": "higher", "$<": "lower", "$>": "higher"}
"""The first two characters of a measure's name may say which way is better."""
VIRTUAL = ("vbs", "virtual best", "virtual best solver", "oracle")
CLAIMS = ("algorithm", "instance", "option", "attribute", "ignore")
"""Roles that the user can give a column, whatever it is called."""
BLANKS = ("na", "n/a", "#n/a", "<na>", "nan", "none", "null", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?")
"""What stands for no value in a column of numbers."""
SWITCHES = {
    **dict.fromkeys(("true", "yes", "y", "on", "enabled"), 1),
    **dict.fromkeys(("false", "no", "n", "off", "disabled"), 0),
}


class Outcome(NamedTuple):
    status: str
    answer: str | None = None


OPTIMAL = "optimal|opt|(s )?optimum( found)?"
_OUTCOMES = {
    Outcome("solved"): f"solved|ok|success|successful|complete|completed|done|finished|correct|verified|{OPTIMAL}",
    Outcome("solved", "sat"): "sat|(s )?satisfiable|sat verified",
    Outcome("solved", "unsat"): "unsat|(s )?unsatisfiable|unsat verified",
    Outcome("timeout"): "timeout|time out|timed out|timeout cpu|timeout wallclock|solver timeout|to|t/o|tle|"
    r"time ?limit( exceeded| reached)?|wall clock limit exceeded|wallclock time limit|t\.o|(search )?out of time",
    Outcome("memout"): r"memout|mem out|mo|m/o|m\.o|oom|(search )?out of memory|.*outofmemory.*|"
    "mem(ory)? ?limit( exceeded| reached)?",
    Outcome("crash"): "crash|crashed|error|err|abort|aborted|segfault|segmentation fault|killed|exception|"
    "(run script|benchmark|environment|results|runtime) error|submit failed|rejected|file write exceeded|"
    r"solver binary not executable|terminated by user|(solver |watcher )?sig(?!n)[a-z]{3,6}\d?",
    Outcome("wrong"): "wrong|incorrect|wrong solution|wrong answer",
    Outcome("wrong", "sat"): "sat incorrect|wrongsat",
    Outcome("wrong", "unsat"): "unsat incorrect|wrongunsat",
    Outcome("unverified"): "unverified|not verified",
    Outcome("unknown"): "(s |starexec )?unknown|unsolved|not solved|failed|fail|failure|indet|indeterminate",
}


@lru_cache(2**16)
def normal(word: str) -> str:
    """A column's name or a status, without the differences of case and punctuation."""
    return " ".join(re.sub(r"[_()-]", " ", unicodedata.normalize("NFKC", word).lower()).split())


@lru_cache(2**16)
def key(column: str) -> str:
    """A column's name as `normal` gives it, and without the unit of a time or of memory."""
    bare = normal(split_unit(column)[0].replace(".", " "))
    return bare if bare in (*TIME, *MEMORY, *CUTOFF) else normal(column)


def position(name: str, header: Sequence[str]) -> int | None:
    """The column that the user means by this name."""
    bare = [each[2:] if each[:2] in DIRECTIONS else each for each in header] if name not in header else header
    if name in bare:
        return bare.index(name)
    near = (n for n, column in enumerate(bare) if normal(name) in (normal(column), normal(split_unit(column, True)[0])))
    return next(near, next((n for n, column in enumerate(header) if key(column) == normal(name)), None))


@lru_cache(2**12)
def _outcome(word: str) -> Outcome | None:
    return next((outcome for outcome, words in _OUTCOMES.items() if re.fullmatch(words, word)), None)


def outcome_of(word: str, stated: Mapping[str, str] | None = None) -> Outcome | None:
    """What a word says about a run; None if it is neither `stated` nor known, so that nothing is guessed."""
    if stated:
        alike = (status for each, status in stated.items() if each.lower() == word.lower())
        word = stated.get(word) or next(alike, word)
    return _outcome(normal(word).rstrip(".!"))


def answer_of(word: str) -> str:
    """`sat`, `unsat` or `unknown` however it is spelled; any other answer as it is."""
    outcome = outcome_of(word)
    return word if outcome is None else outcome.answer or ("unknown" if outcome.status == "unknown" else word)


def is_measure(column: str) -> bool:
    return column[:2] in DIRECTIONS or key(column) in TIME or key(column.partition("(")[0]) in UNDIRECTED


def is_time(column: str) -> bool:
    return key(column) in (*TIME, *CUTOFF)


def has_kind(column: str) -> bool:
    """Whether the name says that this is a time or memory, so that what follows it may be a unit."""
    return key(column) in (*TIME, *MEMORY, *CUTOFF)


def is_text(column: str) -> bool:
    """Whether the name says that the cells are names, however much they look like numbers."""
    name = normal(column)
    return name in (*WORKLOAD, *INSTANCE, "md5", "commit", "release") or name.endswith((" version", " revision"))
