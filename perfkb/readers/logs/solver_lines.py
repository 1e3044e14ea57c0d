"""The lines by which SAT, MaxSAT, QBF and similar solvers answer."""

import re
from dataclasses import dataclass, field

from perfkb.readers.vocabulary import Outcome

SAT, UNSAT, UNKNOWN = Outcome("solved", "sat"), Outcome("solved", "unsat"), Outcome("unknown")
OPTIMUM, SATISFIABLE = "OPTIMUM FOUND", "SATISFIABLE"
ANSWER_CODES = {10: SAT, 20: UNSAT, 30: SAT}
"""The exit codes of the competitions' rules. 30 is an optimum, or a search that was exhausted."""
_WORDS = {
    **dict.fromkeys((SATISFIABLE, "SAT", "sat", OPTIMUM, "OPTIMUM"), SAT),
    **dict.fromkeys(("UNSATISFIABLE", "UNSAT", "unsat"), UNSAT),
    **dict.fromkeys(("UNKNOWN", "unknown", "INDETERMINATE", "UNSUPPORTED"), UNKNOWN),
    **dict.fromkeys(("TIMEOUT", "timeout"), Outcome("timeout")),
    **dict.fromkeys(("MEMOUT", "memout"), Outcome("memout")),
}
_QDIMACS = {"1": SATISFIABLE, "0": "UNSATISFIABLE", "-1": "UNKNOWN"}
_REJECTED = "NOT VERIFIED"
"""What proof checkers such as drat-trim answer."""
_ANY_WORD = "|".join(_WORDS)
_S_LINE = re.compile(
    rf"\ns +(?:({_ANY_WORD}|{_REJECTED})|cnf (-1|0|1)(?: +\d+)*)[ \t]*$", re.MULTILINE
)
_BARE_WORD = re.compile(rf"\n(?:c (?=UNKNOWN))?({_ANY_WORD})[ \t]*$", re.MULTILINE)
"""MiniSat, DepQBF, clingo and SMT solvers leave out the `s`. CaDiCaL gives up in a comment."""
_COST = re.compile(r"\no +(-?\d{1,300})[ \t]*(?=\n)")
_COUNT = re.compile(
    r"\nc s exact (?:\w+ )+?(?:int|float|prec-sci) +(-?[\d.]+(?:[eE][-+]?\d+)?)[ \t]*(?=\n)"
)
"""The Model Counting Competition's line. An approximate count contradicts no other."""
_LITERALS = re.compile(r"v?[-\d\s]*")
_END_OF_MODEL = 80


@dataclass
class SolverLines:
    """What has been read so far. The words are in the order of their last appearance.

    `model_is_whole` says whether the last `v` line of literals ends with 0, if there is one.
    """

    words: list[str] = field(default_factory=list)
    bare_words: list[str] = field(default_factory=list)
    cost: float | None = None
    count: str | None = None
    model_is_whole: bool | None = None

    def read(self, block: str) -> None:
        """Take the next block of `log_text.program_lines`."""
        words = [word or _QDIMACS[code] for word, code in _S_LINE.findall(block)]
        self.words = _extended(self.words, words)
        if not self.words:
            self.bare_words = _extended(self.bare_words, _BARE_WORD.findall(block))
        if costs := _COST.findall(block):
            self.cost = float(costs[-1])
        if counts := _COUNT.findall(block):
            self.count = counts[-1]
        if (start := block.rfind("\nv ")) >= 0:
            end = block[start + 1 :].partition("\n")[0][-_END_OF_MODEL:]
            self.model_is_whole = end.split()[-1:] == ["0"] if _LITERALS.fullmatch(end) else None

    def add(self, other: "SolverLines") -> None:
        """Take in another file of the same run."""
        self.words = _extended(self.words, other.words)
        self.bare_words = _extended(self.bare_words, other.bare_words)
        if other.cost is not None:
            self.cost = other.cost
        self.count = other.count or self.count
        if other.model_is_whole is not None:
            self.model_is_whole = other.model_is_whole

    @property
    def word(self) -> str | None:
        """The last answer."""
        answers = [word for word in self.words if word != _REJECTED] or self.bare_words
        return answers[-1] if answers else None

    @property
    def is_rejected(self) -> bool:
        return _REJECTED in self.words

    @property
    def is_contradictory(self) -> bool:
        """An optimiser's own calls of a SAT solver may print both answers on the way."""
        outcomes = {_WORDS.get(word) for word in self.words}
        return {SAT, UNSAT} <= outcomes and not self.optimises

    @property
    def optimises(self) -> bool:
        return self.cost is not None or is_optimum(self.word)


def is_optimum(word: str | None) -> bool:
    return word is not None and word.startswith("OPTIMUM")


def meaning_of(word: str, optimises: bool) -> Outcome:
    """To an optimiser, a solution that it has not proven best does not solve the instance."""
    return UNKNOWN if optimises and word == SATISFIABLE else _WORDS[word]


def fits(code: int, outcome: Outcome) -> bool:
    """Tell whether a solver that ends with this code can have meant this answer."""
    if code not in ANSWER_CODES:
        return code == 0
    answer = SAT.answer if outcome.answer == "optimal" else outcome.answer
    return answer in (None, ANSWER_CODES[code].answer)


def _extended(words: list[str], further: list[str]) -> list[str]:
    return [*dict.fromkeys(reversed([*words, *further]))][::-1]
