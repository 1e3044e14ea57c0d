"""The words that result files use for their columns and for how a run ended."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from perfkb.readers.tables.cells.units import split_unit
from perfkb.words import EXPECTED, OPTIMAL, normal

ONLY_INSTANCE = "all"
ALGORITHM = (
    *("algorithm", "solver", "tool", "algo", "alg"),
    *("algorithm name", "solver name", "tool name"),
)
INSTANCE = (
    *("instance", "hash", "benchmark", "problem", "cnf", "filename", "file", "task"),
    *("instance name", "instance id", "benchmark name", "problem name", "file name"),
)
WORKLOAD = ("revision", "version", "workload")
STATUS = ("status", "outcome", "run status", "runstatus")
RESULT = ("result", "answer")
KNOWN_ANSWER = ("vresult", "verified result", "aresult", "result", "solution", "answer", *EXPECTED)
CHECKER = ("checker result", "verifier result")
TIME = (
    *("time", "runtime", "run time", "running time"),
    *("solver time", "solve time", "solving time", "cpu time", "cputime"),
    *("wallclock time", "wall clock time", "wall time", "walltime", "wallclock", "real time"),
    *("execution time", "exec time", "elapsed time", "total time"),
    *("seconds", "elapsed", "duration"),
)
"""Of several times, the first that a table has is the one by which its runs are judged."""
MEMORY = ("memory", "memory usage", "mem", "peak memory", "max memory", "max rss", "maxrss")
CUTOFF = ("cutoff", "time limit", "timelimit", "timeout")
UNDIRECTED = ("performance", "perf")
DIRECTIONS = {"<$": "lower", ">$": "higher", "$<": "lower", "$>": "higher"}
"""The first two characters of a measure's name may say which way is better."""
VIRTUAL = ("vbs", "virtual best", "virtual best solver")
BLANKS = ("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "none", "null", "?")
"""What stands for no value in a column of numbers, beside a dash."""


class Outcome(NamedTuple):
    status: str
    answer: str | None = None


_QUALIFIED = r"((?!no |not |without )[a-z]+ )?"
_LIMIT = "limit( exceeded| reached)?"
_OUTCOMES = {
    Outcome("solved"): (
        "solved|ok|success|successful|succeeded|complete|completed|done|finished|correct|verified|"
        f"pass|passed|feasible|(un)?realizable|(un)?safe|{OPTIMAL}"
    ),
    Outcome("solved", "sat"): "sat|(s )?satisfiable|sat verified",
    Outcome("solved", "unsat"): "unsat|(s )?unsatisfiable|unsat verified",
    Outcome("timeout"): (
        rf"to|t/o|t\.o|tle?|time ?{_LIMIT}|wall ?clock (time )?limit( exceeded)?|"
        rf"{_QUALIFIED}(timed? ?out|out of time)( \w+)?"
    ),
    Outcome("memout"): (
        rf"mo|m/o|m\.o|mle|oom|mem(ory)? ?{_LIMIT}|.*outofmemory.*|"
        f"{_QUALIFIED}(mem(ory)? ?out|out of memory)"
    ),
    Outcome("crash"): (
        "crash|crashed|err|abort|aborted|segfault|segmentation fault|killed|"
        f"{_QUALIFIED}(errors?|exception)|"
        "run script error|submit failed|rejected|file write exceeded|"
        r"solver binary not executable|terminated by user|(solver |watcher )?sig(?!n)[a-z]{3,6}\d?"
    ),
    Outcome("wrong"): "wrong|incorrect|wrong solution|wrong answer",
    Outcome("wrong", "sat"): "sat incorrect|wrongsat",
    Outcome("wrong", "unsat"): "unsat incorrect|wrongunsat",
    Outcome("unverified"): "unverified|not verified",
    Outcome("unknown"): (
        "(s |starexec )?unknown|unsolved|not solved|failed|fail|failure|indet|indeterminate|"
        f"missing|unsupported|gave ?up|{_QUALIFIED}(failure|failed)"
    ),
}


@lru_cache(2**16)
def key(column: str) -> str:
    """Return a column's name as `normal` does, and without the unit of a time or of memory.

    A share, such as `time (%)`, is neither.
    """
    name, unit = split_unit(column)
    bare = normal(name.replace(".", " "))
    return bare if bare in (*TIME, *MEMORY, *CUTOFF) and unit != "%" else normal(column)


def position(name: str, header: Sequence[str]) -> int | None:
    """Return the column that the user means by this name, by the most exact spelling that fits."""
    bare = [column[2:] if column[:2] in DIRECTIONS else column for column in header]
    for names in (header, bare):
        if name in names:
            return names.index(name)
    for at, column in enumerate(bare):
        if normal(name) in (normal(column), normal(split_unit(column, True)[0])):
            return at
    return next((at for at, column in enumerate(header) if key(column) == normal(name)), None)


def matching(pattern: str, header: Sequence[str]) -> list[str]:
    """Return the columns that a pattern with `*` means. A column's own name is no pattern."""
    if "*" not in pattern or pattern in header:
        return []
    only_stars = re.sub(r"[?[]", r"[\g<0>]", pattern.lower())
    return [name for name in header if fnmatchcase(name.lower(), only_stars)]


@lru_cache(2**12)
def _outcome(word: str) -> Outcome | None:
    return next(
        (outcome for outcome, words in _OUTCOMES.items() if re.fullmatch(words, word)), None
    )


def outcome_of(word: str, stated: Mapping[str, str] | None = None) -> Outcome | None:
    """Return what a word says about a run, or None if it is neither `stated` nor known."""
    if stated:
        alike = (status for other, status in stated.items() if other.lower() == word.lower())
        word = stated.get(word) or next(alike, word)
    whole, start = (_outcome(normal(text).strip(".!*")) for text in (word, word.partition(" (")[0]))
    # What follows a failure in brackets is a detail, as in `error (code 3)`.
    return whole or (start if start and start.status != "solved" else None)


def answer_of(word: str) -> str:
    """Return `sat`, `unsat` or `unknown` however it is spelled, and any other answer as it is."""
    status, answer = outcome_of(word) or (None, None)
    return answer or ("unknown" if status == "unknown" else word)


def is_dash(cell: str) -> bool:
    return not cell.strip("-\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}")


def is_infinite(cell: str) -> bool:
    return cell.lower().lstrip("+-") in ("inf", "infinity", "\N{INFINITY}")


def is_bracketed_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\([<>]? ?\d[^()]{0,20}\)", cell))


def is_blank(cell: str) -> bool:
    return cell.lower() in BLANKS or is_dash(cell)


def is_marked(column: str) -> bool:
    """Tell whether the name is one of those that mark a measure in tables of configurations."""
    return column[:2] in DIRECTIONS or key(column.partition("(")[0]) in UNDIRECTED


def is_text(column: str) -> bool:
    """Tell whether the name says that the cells are names, however much they look like numbers."""
    name = normal(column)
    return name in (*WORKLOAD, *INSTANCE, "md5", "commit", "release") or name.endswith(
        (" version", " revision")
    )


def numbered(names: Sequence[str]) -> list[str]:
    """Return the names, with ` #2`, ` #3`, ... after those that have come before."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return distinct


def is_namesake(name: str) -> bool:
    """Tell whether `numbered` has made this name."""
    return bool(re.search(r" #\d+$", name))
