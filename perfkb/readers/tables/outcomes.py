"""How each run of a table ended, from whatever columns say so. An unknown word is asked about, and never solved."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import literal, one_of
from perfkb.readers import vocabulary
from perfkb.readers.request import FLAGS, VERDICTS, Role
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.numbers import plain_value
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.open_words import ANSWER_CODES, MOST_WORDS, OpenWord, advice, doubt_about
from perfkb.readers.vocabulary import Outcome, answer_of, normal

_RAN = ("ok", "success", "successful", "completed", "done", "finished")
"""Beside a column of answers, these may say no more than that the process ended."""
_ONLY_FAILURES = ("error", "expected", "checker", *(role for role, (failing, _) in FLAGS.items() if failing))
"""Columns with these roles never say that a run was solved."""
_BEYOND = re.compile(r"(?i)[>\u2265]=? ?\d[\d.,]* ?\w*|\+?inf(inity)?|\u221e")
_MOST_MARKS = 3
"""So many negative times may each mark a kind of failure."""


class Outcomes(NamedTuple):
    """SQL for a run's status and answer. They are `stated` if the table says more than that a run has a value."""

    status: str
    answer: str
    stated: bool


def outcomes_of(table: Table, roles: Mapping[int, Role], measures: Mapping[int, str]) -> Outcomes:
    """`measures` has the SQL for each measure's numbers, the main one first."""
    verdicts = _Verdicts(table, {at: role.kind for at, role in roles.items() if role.kind in (*VERDICTS, "expected")})
    main, time = next(iter(measures), None), next((at for at in measures if roles[at].kind == "time"), None)
    value = "null" if main is None else measures[main]
    cases: list[str] = []
    unknown: list[OpenWord] = []
    for column in measures:
        cases += _failures_among_numbers(table, column, column in (main, time), column == time, unknown)
    if time is not None:
        unknown += _negative_times(table, time, measures[time])
        cases += [] if cases or verdicts.kinds else _dashes(table, time)
    failures, successes, answers = verdicts.clauses(f"{value} is not null")
    if unknown or verdicts.unknown:
        raise doubt_about(
            table, [*unknown, *verdicts.unknown], value if time is None else measures[time], time is not None
        )
    cases += failures
    stated = bool(cases or verdicts.decide)
    if (empty := table.outcome("")) and measures:
        cases.append(f"when {value} is null then '{empty.status}'")
    if verdicts.decide or not measures:
        cases += successes
    else:
        cases.append(f"when coalesce({', '.join(measures.values())}) is not null then 'solved'")
    return Outcomes(_case(cases), _case(answers), stated)


def _case(clauses: list[str]) -> str:
    return f"(case {' '.join(clauses)} end)" if clauses else "null::text"


def _failures_among_numbers(
    table: Table, column: int, decides: bool, timed: bool, unknown: list[OpenWord]
) -> list[str]:
    """WHEN clauses for a measure's words, footnotes and marks. A further measure may lack a value in a solved run."""
    cell, words = f"c{column}", notation.words(table, column)
    conditions = {word: one_of(cell, [word]) for word in words[: MOST_WORDS + 1]}
    for word in table.request.statuses if decides else ():
        if (mark := plain_value(word)) is not None and mark < 0:
            conditions[word] = one_of(f"try_cast({cell} as double)", [mark])
    clauses = []
    for word, condition in conditions.items():
        outcome = table.outcome(word) or (Outcome("timeout") if timed and _BEYOND.fullmatch(word) else None)
        if outcome and outcome.status != "solved" and len(words) <= MOST_WORDS:
            if decides or outcome.status in ("timeout", "memout"):
                clauses.append(f"when {condition} then '{outcome.status}'")
        elif outcome or re.search(r"\d|^#", word) or len(words) > MOST_WORDS:
            message = f"'{word}' is neither a number nor a known way to fail, like 'timeout'"
            raise PerfkbError(message, place=table.place_of(column, word), hint="" if outcome else advice(word))
        else:
            unknown.append(OpenWord(word, column, condition, None))
    noted = defaultdict(list)
    for text, spelling in notation.spellings(table, column).items() if decides else ():
        noted[spelling.footnote].append(text)
    for footnote in sorted(noted.keys() - {""}):
        if (outcome := table.outcome(footnote)) is None:
            unknown.append(OpenWord(footnote, column, one_of(cell, noted[footnote]), likely=True))
        elif outcome.status != "solved":
            clauses.append(f"when {one_of(cell, noted[footnote])} then '{outcome.status}'")
    return clauses


def _negative_times(table: Table, column: int, time: str) -> list[OpenWord]:
    negative = f"where prefix(c{column}, '-') and {time} < 0 group by 1 order by min(row) limit {_MOST_MARKS + 1}"
    cells = [cell for (cell,) in table.select(f"c{column}", negative)]
    if len(cells) > _MOST_MARKS or any(plain_value(cell) is None for cell in cells):
        raise PerfkbError("a time cannot be negative", place=table.place_of(column, cells[0]))
    return [OpenWord(cell, column, one_of(f"c{column}", [cell]), None) for cell in cells]


def _dashes(table: Table, column: int) -> list[str]:
    """Under a time limit, in a table that has no other way to show a failure, a dash is one."""
    dashes = [cell for cell in table.odd_cells(column) if vocabulary.is_dash(cell)] if table.request.cutoff else []
    if not dashes or table.outcome(""):
        return []
    table.note(f"a time of '{dashes[0]}' is an unsolved run.")
    return [f"when {one_of(f'c{column}', dashes)} then 'unknown'"]


class _Verdicts:
    """The columns that say how runs ended, by their `kinds`. They `decide` if one of them can say `solved`."""

    def __init__(self, table: Table, kinds: dict[int, str]) -> None:
        self._table, self.kinds = table, kinds
        self.decide = any(kind not in _ONLY_FAILURES for kind in kinds.values())
        self.unknown: list[OpenWord] = []
        self._results = [at for at, kind in kinds.items() if kind in ("result", "answer")]
        self._answered = any(answer_of(word) in ("sat", "unsat") for at in self._results for word in self._words(at))

    def _words(self, column: int) -> list[str]:
        return list(self._table.counts(column))[: MOST_WORDS + 1]

    def clauses(self, measured: str) -> tuple[list[str], list[str], list[str]]:
        """WHEN clauses for failures, successes and answers: one for each combination of words that occurs."""
        table, cells = self._table, {column: self._few(column) for column in self.kinds}
        failures, successes, answers = list[str](), list[str](), list[str]()
        for combination in self._combinations(cells):
            pairs = list(zip(cells, combination, strict=True))
            same = " and ".join(
                f"{cells[at]} is null" if word is None else one_of(cells[at], [word]) for at, word in pairs
            )
            words = {
                at: word
                for at, word in pairs
                if word and (word in table.request.statuses or not vocabulary.is_blank(word))
            }
            outcome = self._judge(words) or table.outcome("")
            if outcome is None:
                silent = f"{same} and {'true' if words else measured}"
                if table.place_where(silent):
                    self.unknown.append(
                        OpenWord(
                            "",
                            next(at for at in [*cells, *words] if at not in words or len(words) == len(cells)),
                            silent,
                        )
                    )
                continue
            (successes if outcome.status == "solved" else failures).append(f"when {same} then '{outcome.status}'")
            if outcome.answer:
                own = next((f"c{at}" for at, word in words.items() if word == outcome.answer), None)
                answers.append(f"when {same} then {own or literal(outcome.answer)}")
        return failures, successes, answers

    def _combinations(self, cells: dict[int, str]) -> list[tuple[str | None, ...]]:
        if len(cells) != 1 or len(counts := self._table.counts(next(iter(cells)))) > MOST_WORDS:
            return self._table.select(", ".join(cells.values()), "group by all order by all") if cells else []
        return [(word,) for word in [*counts, None][: len(counts) + (sum(counts.values()) < self._table.size)]]

    def _few(self, column: int) -> str:
        """SQL for the words. Of messages and answers there may be one for each run, so the first stands for all."""
        table, cell = self._table, f"c{column}"
        words = table.counts(column)
        if len(words) <= MOST_WORDS:
            return cell
        known = {word for word in words if table.outcome(word) or vocabulary.is_blank(word)}
        other = next((word for word in words if word not in known), None)
        return (
            f"(case when {one_of(cell, sorted(known))} then {cell} when {cell} is not null then {literal(other)} end)"
        )

    def _judge(self, words: dict[int, str]) -> Outcome | None:
        """A run is solved when no column says that it failed, and one says that it did not. None if none says."""
        said = {self.kinds[at]: word for at, word in words.items()}
        status, has_result = normal(said.get("status", "")), any(at in words for at in self._results)
        # 'complete' says only that the process ended, which leaves the verdict to the result.
        answers_freely = bool(status) and status != "complete"
        meanings = [self._meaning(at, word, answers_freely) for at, word in words.items() if self.kinds[at] in VERDICTS]
        answer = next((each.answer for each in meanings if each.answer), None)
        failures = {each.status: None for each in meanings if each.status != "solved"}
        checked = answer is not None and "checker" in self.kinds.values()
        if failures and not (checked and "checker" in said and failures.keys() <= {"timeout", "memout"}):
            return Outcome(min(failures, key=lambda each: each == "unknown"), answer)
        if not self.decide:
            return Outcome("solved")
        if (
            self._results
            and not has_result
            and not answer
            and (status == "complete" or (self._answered and status in _RAN))
        ):
            return Outcome("unknown") if status == "complete" else None
        if all(kind in _ONLY_FAILURES for kind in said):
            return None
        if answer and checked:
            return Outcome(_checked(answer, said.get("result", ""), said.get("checker", "")), answer)
        # An answer of sat or unsat is held against the expected one when a question is asked.
        expected = said.get("expected", "")
        refuted = answer not in (None, "sat", "unsat") and expected.lower() not in ("", str(answer).lower())
        return Outcome("wrong" if refuted and self._table.outcome(expected) is None else "solved", answer)

    def _meaning(self, column: int, word: str, answers_freely: bool) -> Outcome:
        table, kind = self._table, self.kinds[column]
        outcome = table.outcome(word)
        if kind == "checker":
            return Outcome("solved")
        if kind in FLAGS and word.lower() in vocabulary.TRUTH:
            failing, status = FLAGS[kind]
            return Outcome(status if vocabulary.TRUTH[word.lower()] == failing else "solved")
        if kind == "error":
            return outcome or Outcome("crash")
        if outcome is None and kind == "exit code" and plain_value(word) == 0:
            # A solver that exits with 10 for SAT and 20 for UNSAT exits with 0 when it has no answer.
            return Outcome("unknown" if any(map(table.outcome, ANSWER_CODES)) else "solved")
        if outcome is None and (
            kind == "answer" or (kind == "result" and answers_freely and plain_value(word) is None)
        ):
            return Outcome("solved", word)
        if outcome is None or self._is_unproven(column, word, outcome):
            meanings = (table.outcome(each) for each in self._words(column))
            others_solve = kind == "exit code" or any(each and each.status == "solved" for each in meanings)
            if_solved = (outcome and outcome.answer) or ANSWER_CODES.get(word, "solved")
            commonest = word == max(
                self._words(column), key=lambda each: table.counts(column)[each] * (not table.outcome(each))
            )
            likely = word in ANSWER_CODES or (commonest and not others_solve)
            self.unknown.append(OpenWord(word, column, one_of(f"c{column}", [word]), if_solved, likely))
        return outcome or Outcome("unknown")

    def _is_unproven(self, column: int, word: str, outcome: Outcome) -> bool:
        """Beside `optimum`, `sat` is a solved decision problem to some, and an unfinished optimisation to others."""
        if word.lower() in map(str.lower, self._table.request.statuses):
            return False
        optimal = any(re.fullmatch(vocabulary.OPTIMAL, normal(each)) for each in self._words(column))
        return optimal and (outcome == Outcome("solved", "sat") or normal(word) == "feasible")


def _checked(answer: str, result: str, checker: str) -> str:
    verdict = vocabulary.outcome_of(checker)
    if verdict and verdict.status == "wrong":
        return "wrong"
    confirmed = any(normal(word) in (f"{answer} verified", "verified") for word in (result, checker))
    # A proof checker has nothing to say about a satisfiable formula.
    return "solved" if confirmed or (answer == "sat" and not normal(checker)) else "unverified"
