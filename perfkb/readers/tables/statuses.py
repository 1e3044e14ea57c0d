"""How each run of a table ended, from whatever columns say so. An unknown word is asked about, and never solved."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError
from perfkb.expressions.sql import one_of
from perfkb.readers import vocabulary
from perfkb.readers.request import VERDICTS, Role
from perfkb.readers.tables.cells import notation
from perfkb.readers.tables.cells.numbers import plain_value
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.open_words import MOST_WORDS, OpenWord, advice, doubt_about
from perfkb.readers.tables.verdict_columns import Verdicts
from perfkb.readers.vocabulary import Outcome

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
    verdicts = Verdicts(
        table, {at: role.kind for at, role in roles.items() if role.kind in (*VERDICTS, "expected")}
    )
    main, time = (
        next(iter(measures), None),
        next((at for at in measures if roles[at].kind == "time"), None),
    )
    value = "null" if main is None else measures[main]
    cases: list[str] = []
    unknown: list[OpenWord] = []
    for column in measures:
        cases += _failures_among_numbers(
            table, column, column in (main, time), column == time, unknown
        )
    if time is not None:
        unknown += _negative_times(table, time, measures[time])
        if not cases and not verdicts.kinds:
            cases += _dashes(table, time)
    failures, successes, answers = verdicts.clauses(f"{value} is not null")
    if unknown or verdicts.unknown:
        shown = value if time is None else measures[time]
        raise doubt_about(table, [*unknown, *verdicts.unknown], shown, timed=time is not None)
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
        outcome = table.outcome(word) or (
            Outcome("timeout") if timed and _BEYOND.fullmatch(word) else None
        )
        if outcome and outcome.status != "solved" and len(words) <= MOST_WORDS:
            if decides or outcome.status in ("timeout", "memout"):
                clauses.append(f"when {condition} then '{outcome.status}'")
        elif outcome or re.search(r"\d|^#", word) or len(words) > MOST_WORDS:
            message = f"'{word}' is neither a number nor a known way to fail, like 'timeout'"
            raise PerfkbError(
                message, place=table.place_of(column, word), hint="" if outcome else advice(word)
            )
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
    dashes = (
        [cell for cell in table.odd_cells(column) if vocabulary.is_dash(cell)]
        if table.request.cutoff
        else []
    )
    if not dashes or table.outcome(""):
        return []
    table.note(f"a time of '{dashes[0]}' is an unsolved run.")
    return [f"when {one_of(f'c{column}', dashes)} then 'unknown'"]
