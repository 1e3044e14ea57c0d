"""How each run of a table ended, from whatever columns say so. An unknown word is asked about, and never solved."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.sql import literal, one_of
from perfkb.readers import vocabulary
from perfkb.readers.doubts import Choice, Doubt, as_role
from perfkb.readers.request import FLAGS, MEASURES, VERDICTS, Role
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.numbers import plain_value
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.vocabulary import Outcome, answer_of, normal
from perfkb.store.records import STATUSES

_MOST_WORDS = 100
_RAN = ("ok", "success", "successful", "completed", "done", "finished")
"""Beside a column of answers, these may say no more than that the process ended."""
_ANSWER_CODES = {"10": "sat", "20": "unsat"}
_AT_THE_LIMIT = 0.9
_BEYOND = re.compile(r"(?i)[>\u2265]=? ?\d[\d.,]* ?\w*|\+?inf(inity)?|\u221e")


class Outcomes(NamedTuple):
    """SQL for a run's status and answer. They are `stated` if the table says more than that a run has a value."""

    status: str
    answer: str
    stated: bool


class _Open(NamedTuple):
    """A word whose meaning is not known, the condition for its rows, and what it is if the run did not fail."""

    word: str
    column: int
    condition: str
    if_solved: str | None = "solved"


class Judge:
    """`measures` has the SQL for each measure's numbers, the main one first."""

    def __init__(self, table: Table, roles: Mapping[int, Role], measures: Mapping[int, str]) -> None:
        self._table, self._measures = table, measures
        self._kinds = {at: role.kind for at, role in roles.items() if role.kind in (*VERDICTS, "expected")}
        self._time = next((measures[at] for at, role in roles.items() if role.kind == "time"), None)
        self._timed = {at for at, role in roles.items() if role.kind == "time"}
        self._open: list[_Open] = []
        self._is_value = any(role.kind in MEASURES for role in roles.values())

    def outcomes(self) -> Outcomes:
        main = next(iter(self._measures.values()), "null")
        failures = [clause for at in self._measures for clause in self._failures_in(at)]
        statuses, answers = self._verdicts(f"{main} is not null")
        if self._open:
            raise self._doubt()
        empty = self._table.outcome("")
        stated = bool(failures or statuses)
        measured = f"coalesce({', '.join(self._measures.values()) or 'null'}) is not null"
        if not self._kinds.keys() - {at for at, kind in self._kinds.items() if kind == "expected"}:
            statuses = [f"when {main if empty else measured} is not null then 'solved'"]
            statuses = statuses if empty else [f"when {measured} then 'solved'"]
        if empty and self._measures:
            statuses = [s for s in statuses if not s.endswith("'solved'")] + [
                f"when {main} is null then '{empty.status}'",
                *(s for s in statuses if s.endswith("'solved'")),
            ]
        cases = [*failures, *statuses]
        status, answer = (f"(case {' '.join(each)} end)" if each else "null::text" for each in (cases, answers))
        return Outcomes(status, answer, stated)

    def _failures_in(self, column: int) -> list[str]:
        """WHEN clauses for the words among a measure's numbers. Those of the main measure decide alone."""
        table, cell, clauses = self._table, f"c{column}", []
        is_main = column == next(iter(self._measures))
        words = notation.words(table, column)
        words += [each for each in table.request.statuses if (plain_value(each) or 0) < 0]
        for word in words:
            outcome = table.outcome(word)
            if outcome is None and column in self._timed and _BEYOND.fullmatch(word):
                outcome = Outcome("timeout")
            negative = plain_value(word)
            condition = one_of(cell, [word]) if negative is None else one_of(f"try_cast({cell} as double)", [negative])
            if outcome and outcome.status != "solved":
                if is_main or column in self._timed or outcome.status in ("timeout", "memout"):
                    clauses.append(f"when {condition} then '{outcome.status}'")
            elif outcome or re.search(r"\d|^#", word) or len(words) > _MOST_WORDS:
                message = f"'{word}' is neither a number nor a known way to fail, like 'timeout'"
                hint = "" if outcome else advice(word)
                raise PerfkbError(message, place=table.place_of(column, word), hint=hint)
            else:
                self._open.append(_Open(word, column, condition, None))
        if is_main or column in self._timed:
            clauses += self._footnotes(column) + self._dashes(column, failures=bool(clauses))
        if column in self._timed:
            self._find_negative(column)
        return clauses

    def _footnotes(self, column: int) -> list[str]:
        cells: dict[str, list[str]] = {}
        for cell, spelling in notation.spellings(self._table, column).items():
            cells.setdefault(spelling.footnote, []).append(cell)
        clauses = []
        for footnote in sorted(cells.keys() - {""}):
            condition = one_of(f"c{column}", cells[footnote])
            if (outcome := self._table.outcome(footnote)) is None:
                self._open.append(_Open(footnote, column, condition))
            elif outcome.status != "solved":
                clauses.append(f"when {condition} then '{outcome.status}'")
        return clauses

    def _dashes(self, column: int, failures: bool) -> list[str]:
        """Under a time limit, in a table that has no other way to show a failure, a dash is one."""
        table = self._table
        if failures or self._kinds or column not in self._timed or table.request.cutoff is None or table.outcome(""):
            return []
        dashes = [cell for cell in table.odd_cells(column) if vocabulary.is_dash(cell)]
        if dashes:
            table.note(f"a time of '{dashes[0]}' is an unsolved run.")
        return [f"when {one_of(f'c{column}', dashes)} then 'unknown'"] if dashes else []

    def _find_negative(self, column: int) -> None:
        where = f"where prefix(c{column}, '-') and {self._measures[column]} < 0 group by 1 order by min(row) limit 4"
        cells = [cell for (cell,) in self._table.select(f"c{column}", where)]
        if len(cells) > 3 or any(plain_value(cell) is None for cell in cells):
            raise PerfkbError("a time cannot be negative", place=self._table.place_of(column, cells[0]))
        self._open += [_Open(cell, column, one_of(f"c{column}", [cell]), None) for cell in cells]

    def _verdicts(self, measured: str) -> tuple[list[str], list[str]]:
        """WHEN clauses for status and answer, one for each combination of words that occurs."""
        table, statuses, answers = self._table, [], []
        cells = {at: self._few(at) for at in self._kinds}
        if not cells:
            return [], []
        if len(cells) == 1 and (at := next(iter(cells))) is not None and cells[at] == f"c{at}":
            combinations = [(word,) for word in table.counts(at)] + [(None,)]
        else:
            combinations = table.select(", ".join(cells.values()), "group by all order by all")
        for combination in combinations:
            words = dict(zip(cells, combination, strict=True))
            same = " and ".join(
                f"{cells[at]} is null" if w is None else one_of(cells[at], [w]) for at, w in words.items()
            )
            words = {at: word for at, word in words.items() if word is not None and self._speaks(word)}
            outcome = self._judge(words)
            if outcome is None and (outcome := table.outcome("")) is None:
                column = next((at for at in cells if at not in words), next(iter(cells)))
                if table.place_where(condition := f"{same} and {'true' if words else measured}"):
                    self._open.append(_Open("", column, condition))
                continue
            statuses.append(f"when {same} then '{outcome.status}'")
            if outcome.answer:
                own = next((f"c{at}" for at, word in words.items() if word == outcome.answer), None)
                answers.append(f"when {same} then {own or literal(outcome.answer)}")
        return statuses, answers

    def _speaks(self, word: str) -> bool:
        return word in self._table.request.statuses or not vocabulary.is_blank(word)

    def _few(self, column: int) -> str:
        """SQL for the words. Of messages and answers there may be one for each run, so the first stands for all."""
        table, cell = self._table, f"c{column}"
        words = table.counts(column)
        if len(words) <= _MOST_WORDS:
            return cell
        known = {word for word in words if table.outcome(word) or vocabulary.is_blank(word)}
        other = next((word for word in words if word not in known), None)
        return (
            f"(case when {one_of(cell, sorted(known))} then {cell} when {cell} is not null then {literal(other)} end)"
        )

    def _judge(self, words: dict[int, str]) -> Outcome | None:
        """A run is solved when no column says that it failed, and one says that it did not."""
        said = {self._kinds[at]: word for at, word in words.items()}
        results = [at for at, kind in self._kinds.items() if kind in ("result", "answer")]
        ended = [
            self._meaning(at, word) for at, word in words.items() if self._kinds[at] not in ("checker", "expected")
        ]
        # StarExec's 'complete' says only that the process ended, which leaves the verdict to the result.
        if results and normal(said.get("status", "")) == "complete" and not words.keys() & set(results):
            return Outcome("unknown")
        answer = next((each.answer for each in ended if each.answer), None)
        failures = [each.status for each in ended if each.status != "solved"]
        if failures and not (answer and "checker" in said and set(failures) <= {"timeout", "memout"}):
            return Outcome(min(failures, key=lambda status: status == "unknown"), answer)
        if not any(FLAGS.get(kind, (False,))[0] is False and kind not in ("checker", "expected") for kind in said):
            negative = all(
                kind in ("error", "expected") or FLAGS.get(kind, (False,))[0] for kind in self._kinds.values()
            )
            return Outcome("solved") if negative else None
        answered = any(answer_of(word) in ("sat", "unsat") for at in results for word in self._table.counts(at))
        if answered and not answer and not words.keys() & set(results) and normal(said.get("status", "")) in _RAN:
            return None
        expected = said.get("expected", "")
        if answer and answer not in ("sat", "unsat") and expected and answer.lower() != expected.lower():
            return Outcome("wrong" if self._table.outcome(expected) is None else "solved", answer)
        if answer and "checker" in self._kinds.values():
            return Outcome(_checked(answer, said.get("result", ""), said.get("checker", "")), answer)
        return Outcome("solved", answer)

    def _meaning(self, column: int, word: str) -> Outcome:
        table, kind = self._table, self._kinds[column]
        outcome = table.outcome(word)
        if kind in FLAGS and word.lower() in vocabulary.TRUTH:
            failing, status = FLAGS[kind]
            return Outcome(status if vocabulary.TRUTH[word.lower()] == failing else "solved")
        if kind == "error":
            return outcome or Outcome("crash")
        if kind == "exit code" and outcome is None and plain_value(word) == 0:
            # A solver that exits with 10 for SAT and 20 for UNSAT exits with 0 when it has no answer.
            return Outcome("unknown" if any(table.outcome(code) for code in _ANSWER_CODES) else "solved")
        decided = any(other == "status" for other in self._kinds.values()) and plain_value(word) is None
        starexec = any(normal(each) == "complete" for at in self._kinds for each in table.counts(at))
        if outcome is None and (kind == "answer" or (kind == "result" and decided and not starexec)):
            return Outcome("solved", word)
        # Beside `optimum`, `sat` is a solved decision problem to some, and an unfinished optimisation to others.
        optimal = any(re.fullmatch(vocabulary.OPTIMAL, normal(each)) for each in table.counts(column))
        stated = word.lower() in map(str.lower, table.request.statuses)
        if outcome is None or (
            optimal and (outcome == Outcome("solved", "sat") or normal(word) == "feasible") and not stated
        ):
            if_solved = (outcome and outcome.answer) or _ANSWER_CODES.get(word, "solved")
            self._open.append(_Open(word, column, one_of(f"c{column}", [word]), if_solved))
        return outcome or Outcome("unknown")

    def _doubt(self) -> Doubt:
        """All the open words at once, each with what its runs suggest."""
        table, cutoff = self._table, self._table.request.cutoff
        words = list({each.word: each for each in self._open}.values())
        value = self._time or next(iter(self._measures.values()), "null")
        likeliest, others, lines, counts = {}, {}, [], {}
        for word, column, condition, if_solved in words[:_MOST_WORDS]:
            ((counts[word], typical),) = table.select(f"count(*), median({value}::double)", f"where {condition}")
            timed = "" if typical is None or not self._time else f", typically {typical:.3g} s"
            called = f"'{word}'" if word else "an empty cell"
            lines.append(f"{called} under '{table.header[column]}' ({counted(counts[word], 'run')}{timed})")
            if timed and cutoff and typical >= _AT_THE_LIMIT * cutoff:
                likeliest[word] = "timeout"
            elif if_solved and (typical is not None or not self._measures):
                likeliest[word], others[word] = "unknown", if_solved
            else:
                likeliest[word] = "unknown"
        for column in {each.column for each in words}:
            own = [each.word for each in words if each.column == column and each.word in others]
            known = (table.outcome(word) for word in table.counts(column)) if column in self._kinds else ()
            solved = self._kinds.get(column) == "exit code" or any(each and each.status == "solved" for each in known)
            favoured = [word for word in own if word in _ANSWER_CODES] or (
                [] if solved else [max(own, key=counts.get)] if own else []
            )
            for word in favoured:
                likeliest[word], others[word] = others[word], likeliest[word]
        ways = [likeliest, *({**likeliest, word: other} for word, other in others.items())]
        ways.insert(2, {**likeliest, **others} if len(others) > 1 else likeliest)
        choices = [
            Choice("", {"statuses": way}, min(at, 1) + at / 4) for at, way in enumerate(ways) if way not in ways[:at]
        ]
        plain = {table.header[each.column] for each in words if self._kinds.get(each.column) in ("status", "result")}
        if plain and all(word in others for word in likeliest) and len(words) > 1:
            choices.insert(1, as_role(sorted(plain), "answer", f"{some(sorted(plain))} holds answers", 1.2))
        place = table.place_where(words[0].condition, words[0].column)
        return Doubt(f"it is not clear how these runs ended: {some(lines, _MOST_WORDS)}", choices, place)


def advice(word: str) -> str:
    return f"Say what it means with --status '{word}=STATUS': one of {', '.join(STATUSES)}, sat and unsat."


def _checked(answer: str, result: str, checker: str) -> str:
    verdict = vocabulary.outcome_of(checker)
    if verdict and verdict.status == "wrong":
        return "wrong"
    confirmed = any(normal(word) in (f"{answer} verified", "verified") for word in (result, checker))
    # A proof checker has nothing to say about a satisfiable formula.
    return "solved" if confirmed or (answer == "sat" and not normal(checker)) else "unverified"
