"""The columns that say how runs ended: statuses, results, flags, exit codes and checkers."""

import re
from typing import NamedTuple

from perfkb.expressions.sql import literal, one_of
from perfkb.readers import vocabulary
from perfkb.readers.request import FLAGS, VERDICTS
from perfkb.readers.tables.cells.numbers import plain_value
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.open_words import ANSWER_CODES, MAX_WORDS, OpenWord
from perfkb.readers.vocabulary import Outcome, answer_of
from perfkb.words import OPTIMAL, TRUTH, normal

_RAN = ("ok", "success", "successful", "completed", "done", "finished")
"""Beside a column of answers, these may say no more than that the process ended."""
_PROPERTY_ANSWERS = {"true", "false"}
_ENDED = "complete"
"""This never says more, and leaves the verdict to the result."""
_ONLY_FAILURES = (
    "error",
    "expected",
    "checker",
    *(role for role, (failing, _) in FLAGS.items() if failing),
)
"""Columns with these roles never say that a run was solved."""


class WhenClauses(NamedTuple):
    """Parts of SQL's CASE, which give a run's status or its answer."""

    failures: list[str]
    successes: list[str]
    answers: list[str]


class Verdicts:
    """`kinds` are the columns' roles. They `decide` if one of them can say `solved`."""

    def __init__(self, table: Table, kinds: dict[int, str]) -> None:
        self._table = table
        self.kinds = kinds
        self.decide = any(kind not in _ONLY_FAILURES for kind in kinds.values())
        self.unknown: list[OpenWord] = []
        self._results = [at for at, kind in kinds.items() if kind in ("result", "answer")]
        self._answered = any(
            answer_of(word) in ("sat", "unsat") for at in self._results for word in self._words(at)
        )

    def _words(self, column: int) -> list[str]:
        return list(self._table.counts(column))[: MAX_WORDS + 1]

    def clauses(self, measured: str) -> WhenClauses:
        """Return a clause for each combination of words that occurs."""
        table = self._table
        cells = {column: self._few(column) for column in self.kinds}
        found = WhenClauses([], [], [])
        for combination in self._combinations(cells):
            pairs = list(zip(cells, combination, strict=True))
            same = " and ".join(
                f"{cells[at]} is null" if word is None else one_of(cells[at], [word])
                for at, word in pairs
            )
            words = {at: word for at, word in pairs if word and not self._is_blank(word)}
            outcome = self._judge(words) or table.outcome("")
            if outcome is None:
                # A row with neither a word nor a value is a missing run.
                silent = same if words else f"{same} and {measured}"
                empty = next((at for at in cells if at not in words), next(iter(cells)))
                if table.place_where(silent):
                    self.unknown.append(OpenWord("", empty, silent))
                continue
            clauses = found.successes if outcome.status == "solved" else found.failures
            clauses.append(f"when {same} then '{outcome.status}'")
            if outcome.answer:
                own = next((f"c{at}" for at, word in words.items() if word == outcome.answer), None)
                found.answers.append(f"when {same} then {own or literal(outcome.answer)}")
        return found

    def _is_blank(self, word: str) -> bool:
        return vocabulary.is_blank(word) and word not in self._table.request.statuses

    def _combinations(self, cells: dict[int, str]) -> list[tuple[str | None, ...]]:
        table = self._table
        if not cells:
            return []
        counts = table.counts(next(iter(cells)))
        if len(cells) > 1 or len(counts) > MAX_WORDS:
            return table.select(", ".join(cells.values()), "group by all order by all")
        # One column's words are known without another pass over the rows.
        has_empty = sum(counts.values()) < table.size
        return [(word,) for word in ([*counts, None] if has_empty else counts)]

    def _few(self, column: int) -> str:
        """Return SQL for the words. Of very many messages or answers, the first stands for all."""
        table, cell = self._table, f"c{column}"
        words = table.counts(column)
        if len(words) <= MAX_WORDS:
            return cell
        known = {word for word in words if table.outcome(word) or vocabulary.is_blank(word)}
        other = next((word for word in words if word not in known), None)
        is_known = one_of(cell, sorted(known))
        return (
            f"(case when {is_known} then {cell} when {cell} is not null then {literal(other)} end)"
        )

    def _judge(self, words: dict[int, str]) -> Outcome | None:
        """Return a failure if any column says so, else success if one does, or else None."""
        said = {self.kinds[at]: word for at, word in words.items()}
        status = normal(said.get("status", ""))
        has_verdict = status not in ("", _ENDED)
        meanings = [
            self._meaning(at, word, has_verdict)
            for at, word in words.items()
            if self.kinds[at] in VERDICTS
        ]
        answer = next((meaning.answer for meaning in meanings if meaning.answer), None)
        failures = [meaning.status for meaning in meanings if meaning.status != "solved"]
        # Beside an answer and a checker's word, it is the checker that ran out of time or memory.
        checker_failed = (
            answer is not None and "checker" in said and set(failures) <= {"timeout", "memout"}
        )
        if failures and not checker_failed:
            cause = next((failure for failure in failures if failure != "unknown"), "unknown")
            return Outcome(cause, answer)
        if not self.decide:
            return Outcome("solved")
        if self._results and not answer and words.keys().isdisjoint(self._results):
            if status == _ENDED:
                return Outcome("unknown")
            if self._answered and status in _RAN:
                return None
        if all(kind in _ONLY_FAILURES for kind in said):
            return None
        if answer and "checker" in self.kinds.values():
            checked = _checked(answer, said.get("result", ""), said.get("checker", ""))
            return Outcome(checked, answer)
        is_wrong = self._contradicts(answer, said.get("expected"))
        if answer is None and any(map(_is_optimal, said.values())):
            answer = "optimal"
        return Outcome("wrong" if is_wrong else "solved", answer)

    def _contradicts(self, answer: str | None, expected: str | None) -> bool:
        """An answer such as sat, true or 42 is held against the expected one only when asking."""
        if answer is None or answer in ("sat", "unsat", *_PROPERTY_ANSWERS):
            return False
        if plain_value(answer) is not None:
            return False
        if not expected or self._table.outcome(expected):
            return False
        return expected.lower() != answer.lower()

    def _meaning(self, column: int, word: str, has_verdict: bool) -> Outcome:
        """Where a status `has_verdict`, any unknown word in the result is an answer."""
        table, kind = self._table, self.kinds[column]
        outcome = table.outcome(word)
        if kind == "checker":
            return Outcome("solved")
        if kind in FLAGS and word.lower() in TRUTH:
            failing, status = FLAGS[kind]
            return Outcome(status if TRUTH[word.lower()] == failing else "solved")
        if word.lower() in _PROPERTY_ANSWERS and self._answers_in_truths(column):
            return Outcome("solved", word.lower())
        if kind == "error":
            return outcome or Outcome("crash")
        if outcome is None and kind == "exit code" and plain_value(word) == 0:
            # Where 10 is SAT and 20 is UNSAT, 0 means that there is no answer.
            return Outcome("unknown" if any(map(table.outcome, ANSWER_CODES)) else "solved")
        is_worded_result = kind == "result" and has_verdict and plain_value(word) is None
        if outcome is None and (kind == "answer" or is_worded_result):
            return Outcome("solved", word)
        if outcome is None or self._is_unproven(column, word, outcome):
            self.unknown.append(self._open(column, word, outcome))
        return outcome or Outcome("unknown")

    def _answers_in_truths(self, column: int) -> bool:
        """Whether true and false are a verifier's answers: both are expected, or both solve."""
        table = self._table
        if self.kinds[column] not in ("result", "status"):
            return False
        for at, kind in self.kinds.items():
            words = [word for word in self._words(at) if word.lower() in _PROPERTY_ANSWERS]
            if {word.lower() for word in words} != _PROPERTY_ANSWERS:
                continue
            both_solve = all(table.outcome(word) == Outcome("solved") for word in words)
            if kind == "expected" or (at == column and both_solve):
                return True
        return False

    def _open(self, column: int, word: str, outcome: Outcome | None) -> OpenWord:
        """The commonest unknown word is likely to mean success, unless another one does."""
        table = self._table
        outcomes = {other: table.outcome(other) for other in self._words(column)}
        others_solve = any(meaning and meaning.status == "solved" for meaning in outcomes.values())
        unknown = [other for other in outcomes if not outcomes[other]]
        commonest = max(unknown, key=table.counts(column).__getitem__, default=None)
        is_likely = word == commonest and not others_solve and self.kinds[column] != "exit code"
        if_solved = (outcome and outcome.answer) or ANSWER_CODES.get(word, "solved")
        return OpenWord(
            word, column, one_of(f"c{column}", [word]), if_solved, is_likely or word in ANSWER_CODES
        )

    def _is_unproven(self, column: int, word: str, outcome: Outcome) -> bool:
        """Beside `optimum`, `sat` may be a solved decision or an unfinished optimisation."""
        if word.lower() in map(str.lower, self._table.request.statuses):
            return False
        optimal = any(map(_is_optimal, self._words(column)))
        return optimal and (outcome == Outcome("solved", "sat") or normal(word) == "feasible")


def _is_optimal(word: str) -> bool:
    return bool(re.fullmatch(OPTIMAL, normal(word)))


def _checked(answer: str, result: str, checker: str) -> str:
    verdict = vocabulary.outcome_of(checker)
    if verdict and verdict.status == "wrong":
        return "wrong"
    confirmed = any(
        normal(word) in (f"{answer} verified", "verified") for word in (result, checker)
    )
    # A proof checker has nothing to say about a satisfiable formula.
    return "solved" if confirmed or (answer == "sat" and not normal(checker)) else "unverified"
