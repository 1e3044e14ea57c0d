"""How each run of a table ended. An unknown word is asked about, and never counts as solved."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import one_of
from perfkb.readers import cutoffs, vocabulary
from perfkb.readers.request import VERDICTS
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.numbers import plain_value, spelling_of
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.cells.units import SECONDS, unit_of
from perfkb.readers.tables.marks import marks_of
from perfkb.readers.tables.open_words import MAX_WORDS, OpenWord, advice, doubt_about
from perfkb.readers.tables.roles import Roles, having
from perfkb.readers.tables.verdict_columns import Verdicts
from perfkb.store.records import STATUS_TYPE

_BEYOND = re.compile(r"(?i)[>\u2265]=? ?(\d[\d.,]* ?\w*)|\+?inf(?:inity)?|\u221e")
_BRACKETED = "(...)"
"""The one word for all cells such as `(3.2%)`, with which papers give an unsolved run's gap."""
_MEASURABLE = 0.1
"""Seconds. Where every other run took longer than this, a time of 0 was hardly measured."""


class Outcomes(NamedTuple):
    """SQL for a run's status and answer.

    They are `stated` if the table says more than that a run has a value.
    """

    status: str
    answer: str
    stated: bool


def outcomes_of(table: Table, roles: Roles, measures: Mapping[int, str]) -> Outcomes:
    """`measures` has the SQL for each measure's numbers, the main one first."""
    verdicts = Verdicts(table, {at: roles[at].kind for at in having(roles, *VERDICTS, "expected")})
    main = next(iter(measures), None)
    time = next(iter(having(roles, "time")), None)
    value = "null" if main is None else measures[main]

    among_numbers = _Failures(table, roles)
    for column in measures:
        among_numbers.add_words(column, decides=column in (main, time))
    if time is not None:
        among_numbers.add_odd_times(time, measures[time], bool(verdicts.kinds))
    failures, successes, answers = verdicts.clauses(f"{value} is not null")
    # A time such as `inf` says that a run failed, but a status says how.
    cases = [*among_numbers.clauses, *failures, *among_numbers.beyond_limit]
    for column in measures:
        cases += among_numbers.marked_runs(column, f"{_case(cases)} is null")
    if unknown := [*among_numbers.unknown, *verdicts.unknown]:
        shown = value if time is None else measures[time]
        raise doubt_about(table, unknown, shown, timed=time is not None)

    stated = bool(cases) or verdicts.decide
    if (empty := table.outcome("")) and measures:
        cases.append(f"when {value} is null then '{empty.status}'")
    if verdicts.decide or not measures:
        cases += successes
    else:
        cases.append(f"when coalesce({', '.join(measures.values())}) is not null then 'solved'")
    # In the store's own type, a status need not be looked up again for each run.
    typed = [f"{case}::{STATUS_TYPE}" for case in cases]
    return Outcomes(_case(typed), _case(answers), stated)


def _is_no_value(word: str, decides: bool) -> bool:
    """A bound such as `>100` marks a failure only in a measure that `decides`."""
    return vocabulary.is_infinite(word) or (not decides and bool(_BEYOND.fullmatch(word)))


def _case(clauses: list[str]) -> str:
    return f"(case {' '.join(clauses)} end)" if clauses else "null::text"


class _Failures:
    """The failures among a measure's numbers: WHEN `clauses`, and the `unknown` words."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self._table, self._roles = table, roles
        self.clauses: list[str] = []
        self.beyond_limit: list[str] = []
        self.unknown: list[OpenWord] = []

    def _fails(self, condition: str, status: str) -> None:
        self.clauses.append(f"when {condition} then '{status}'")

    def add_words(self, column: int, decides: bool) -> None:
        """A measure that does not `decide` may lack its value in a solved run."""
        table = self._table
        words = notation.words(table, column)
        timed = self._roles[column].kind == "time"
        for word, condition in self._conditions(column, words).items():
            outcome = table.outcome(word)
            if outcome is None and timed and _BEYOND.fullmatch(word):
                self.beyond_limit.append(f"when {condition} then 'timeout'")
            elif outcome is None and not timed and _is_no_value(word, decides):
                table.note(f"'{word}' under '{table.header[column]}' is no value.")
            elif outcome and outcome.status != "solved" and len(words) <= MAX_WORDS:
                if decides or outcome.status in ("timeout", "memout"):
                    self._fails(condition, outcome.status)
            elif outcome or re.search(r"\d|^#", word) or len(words) > MAX_WORDS:
                raise PerfkbError(
                    f"'{word}' is neither a number nor a known way to fail, like 'timeout'",
                    place=table.place_where(condition, column),
                    hint="" if outcome else advice(word),
                )
            else:
                self.unknown.append(OpenWord(word, column, condition, None))
        if timed:
            self._check_bounds(column, words)
        if decides:
            self._add_footnotes(column)

    def _conditions(self, column: int, words: list[str]) -> dict[str, str]:
        """Return SQL for the rows of each word."""
        cell, bracketed = f"c{column}", []
        conditions = {}
        for word in words[: MAX_WORDS + 1]:
            if vocabulary.is_bracketed_number(word) and not self._table.outcome(word):
                bracketed.append(word)
            else:
                conditions[word] = one_of(cell, [word])
        if bracketed:
            conditions[_BRACKETED] = one_of(cell, bracketed)
        return conditions

    def marked_runs(self, column: int, seems_solved: str) -> list[str]:
        """Return clauses for the runs with a mark such as -1, and ask about an unexplained one."""
        table, clauses = self._table, []
        for mark in marks_of(table, self._roles, column):
            if outcome := table.outcome(mark.word):
                clauses.append(f"when {mark.condition} then '{outcome.status}'")
            elif table.place_where(f"{mark.condition} and {seems_solved}"):
                can_be_value = self._roles[column].kind != "time"
                meaning = "solved" if can_be_value else None
                self.unknown.append(OpenWord(mark.word, column, mark.condition, meaning))
            else:
                table.note(f"'{mark.word}' under '{table.header[column]}' is no value.")
        return clauses

    def _check_bounds(self, column: int, words: list[str]) -> None:
        """A cell such as `>10` says what limit the run had."""
        limits = []
        for found in filter(None, map(_BEYOND.fullmatch, words)):
            spelling = spelling_of(found[1] or "")
            if spelling and not spelling.foreign and not spelling.ambiguous:
                unit = unit_of(spelling.unit or self._roles[column].unit) or SECONDS
                limits.append(spelling.value(size=unit.size))
        if limits:
            cutoffs.refuse_if_shorter(max(limits), self._table.request)

    def _add_footnotes(self, column: int) -> None:
        noted = defaultdict(list)
        for text, spelling in notation.spellings(self._table, column).items():
            if spelling.footnote:
                noted[spelling.footnote].append(text)
        for footnote, cells in sorted(noted.items()):
            condition, outcome = one_of(f"c{column}", cells), self._table.outcome(footnote)
            if outcome is None:
                self.unknown.append(OpenWord(footnote, column, condition, likely=True))
            elif outcome.status != "solved":
                self._fails(condition, outcome.status)

    def add_odd_times(self, column: int, time: str, beside_verdicts: bool) -> None:
        """Add zeros and dashes, if nothing else tells of failure under a cutoff."""
        table, cell = self._table, f"c{column}"
        shows_failure = self.clauses or self.beyond_limit or marks_of(table, self._roles, column)
        if shows_failure or beside_verdicts or not table.request.cutoff:
            return

        dashes = [word for word in table.odd_cells(column) if vocabulary.is_dash(word)]
        if dashes and not table.outcome(""):
            table.note(f"a time of '{dashes[0]}' is an unsolved run.")
            self._fails(one_of(cell, dashes), "unknown")
        elif not table.outcome("0") and self._has_stray_zeros(column, time):
            self.unknown.append(OpenWord("0", column, f"{time} = 0"))

    def _has_stray_zeros(self, column: int, time: str) -> bool:
        first = [plain_value(cell) for cell in self._table.first_cells(column)]
        if 0 not in first or not any(value % 1 for value in first if value):
            return False  # in whole seconds, 0 is an ordinary time
        ((shortest,),) = self._table.select(f"min({time})", f"where {time} > 0")
        return bool(shortest > _MEASURABLE)
