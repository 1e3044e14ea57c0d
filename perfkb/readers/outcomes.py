"""How each run of a table ended, from whatever columns say so."""

import re
from typing import NamedTuple

from perfkb.expressions.sql import literal, one_of
from perfkb.readers import vocabulary
from perfkb.readers.tables.table import Table
from perfkb.readers.vocabulary import Outcome, answer_of, normal, outcome_of
from perfkb.store.records import STATUSES

HINT = f"A status is one of {', '.join(STATUSES)}, sat and unsat, or a usual spelling of these."
EMPTY_HINT = "Say what an empty cell means, as in --status =solved or --status =timeout."
_MOST_RESULTS = 100
_CODES = ({"0", "10", "20", "30"}, {"-1", "0", "1"})
_RAN = ("ok", "success", "successful", "completed", "done", "finished")
"""Beside a column of answers, these may say no more than that the process ended."""


def advice(word: str) -> str:
    return f"Say what it means, as in --status '{word}=timeout'. {HINT}"


class Verdicts(NamedTuple):
    """The columns with the runner's status, the solver's result, the checker's verdict and the expected answer."""

    status: int | None
    result: int | None
    checker: int | None
    expected: int | None

    @classmethod
    def of(cls, table: Table) -> "Verdicts":
        result = table.find(vocabulary.RESULT)
        if result is not None and table.survey.contents(result).mostly_numbers and "result" not in table.roles.values():
            result = result if _holds_codes(table, result) else None
        checker, expected = table.find(vocabulary.CHECKER), table.find(vocabulary.EXPECTED)
        return cls(table.find(vocabulary.STATUS), result, checker, expected)

    @property
    def silent(self) -> bool:
        """Whether there is neither a status nor a result."""
        return self.status is None and self.result is None


def _holds_codes(table: Table, column: int) -> bool:
    """Whether the results beside a time are a solver's 10, 20 and 0, or 1, -1 and 0, and so no measure."""
    if table.find(vocabulary.TIME) is None or table.header[column] in table.request.measures or column in table.roles:
        return False
    cells = {cell for (cell,) in table.select(f"distinct c{column}", f"where c{column} is not null limit 5")}
    return len(cells) > 1 and any(cells <= codes for codes in _CODES)


def refuse_negative(table: Table, column: int) -> None:
    number, contents = table.number(column), table.survey.contents(column)
    if not contents.signed and not contents.written:
        return
    for (cell,) in table.select(f"arg_min(c{column}, row)", f"where {number} < 0 having count(*) > 0"):
        raise table.error_at(
            column, cell, "a time cannot be negative", f"If it marks a failure, say --status={cell}=crash."
        )


def failure_in(table: Table, column: int) -> dict[str, str]:
    """The status that each word in a column of measurements stands for."""
    statuses = {}
    for word in table.words(column):
        outcome = table.outcome(word) or table.outcome(re.sub(r"\.0+$", "", word))
        if (
            outcome is None
            and vocabulary.is_time(table.header[column])
            and re.fullmatch(r"[>\u2265] ?\d[\d.,]* ?\w*", word)
        ):
            outcome = Outcome("timeout")
        if outcome is None or outcome.status == "solved":
            message = f"'{word}' is neither a number nor a known way to fail, like 'timeout'"
            raise table.error_at(
                column, word, message, "" if outcome else f"If it is one, say --status '{word}=timeout'."
            )
        statuses[word] = outcome.status
    return statuses


def status_of_cell(table: Table, column: int, otherwise: str) -> str:
    """SQL for the status of a run whose measurement may be a word."""
    cases = [f"when c{column} = {literal(word)} then '{status}'" for word, status in failure_in(table, column).items()]
    if empty := table.outcome(""):
        otherwise = f"coalesce({otherwise}, '{empty.status}')"
    return f"(case {' '.join(cases)} else {otherwise} end)" if cases else otherwise


def outcome_columns(table: Table, verdicts: Verdicts, measured: str) -> tuple[str, str]:
    """SQL for status and answer. Where no column says more, a run with a value (`measured`) is solved."""
    cells = ["null" if column is None else f"c{column}" for column in verdicts]
    if verdicts.silent:
        return f"if({measured}, 'solved', null)", "null::text"
    statuses, answers, result = [], [], cells[1]
    if verdicts.result is not None:
        cells[1] = _few_results(table, verdicts.result)
    kinds = table.select(", ".join(cells), f"group by {', '.join(set(cells) - {'null'})} order by all")
    for at, column in enumerate(verdicts[:2]):
        if column is not None:
            _refuse_unproven(table, column, sorted({words[at] for words in kinds if words[at]}))
    answered = any(words[1] and answer_of(words[1]) in ("sat", "unsat") for words in kinds)
    for words in kinds:
        pairs = ((cell, word) for cell, word in zip(cells, words, strict=True) if cell != "null")
        same = " and ".join(f"{cell} is null" if word is None else one_of(cell, [word]) for cell, word in pairs)
        silent = words[1] is None and (words[0] is None or (answered and normal(words[0]) in _RAN))
        if silent and (empty := table.outcome("")):
            statuses.append(f"when {same} then '{empty.status}'")
            continue
        if silent and words[0]:
            table.refuse_where(same, verdicts.result, f"this run is '{words[0]}', but gave no answer", EMPTY_HINT)
        if silent:
            column = verdicts.result if verdicts.status is None else verdicts.status
            table.refuse_where(f"{same} and {measured}", column, "this run has a value but no status", EMPTY_HINT)
            continue
        outcome = _judge(table, verdicts, *words)
        statuses.append(f"when {same} then '{outcome.status}'")
        if outcome.answer:
            answers.append(f"when {same} then {result if outcome.answer == words[1] else literal(outcome.answer)}")
    status, answer = (f"(case {' '.join(cases)} end)" if cases else "null::text" for cases in (statuses, answers))
    return status, answer


def _refuse_unproven(table: Table, column: int, words: list[str]) -> None:
    """Beside `optimum`, `sat` is a solved decision problem to some, and an unfinished optimisation to others."""
    optimal = [word for word in words if re.fullmatch(vocabulary.OPTIMAL, normal(word))]
    stated = {word.lower() for word in table.request.statuses}
    for word in words if optimal else ():
        if word.lower() not in stated and outcome_of(word) == Outcome("solved", "sat"):
            message = f"'{word}' beside '{optimal[0]}' may be a solution that was not proven optimal"
            hint = f"Say --status '{word}=unknown' if it does not count as solved, or --status '{word}=sat' if it does."
            raise table.error_at(column, word, message, hint)


def _few_results(table: Table, column: int) -> str:
    """SQL for the results, in which the first unknown word stands for all. There may be one for each run."""
    cell = f"c{column}"
    results = [word for (word,) in table.select(cell, f"where {cell} is not null group by 1 order by min(row)")]
    if len(results) <= _MOST_RESULTS:
        return cell
    known = {word for word in results if table.outcome(word) or word.lower() in vocabulary.BLANKS}
    other = next((word for word in results if word not in known), None)
    return f"(case when {one_of(cell, sorted(known))} then {cell} when {cell} is not null then {literal(other)} end)"


def _judge(
    table: Table, verdicts: Verdicts, status: str | None, result: str | None, checker: str | None, expected: str | None
) -> Outcome:
    """A run is solved when it gave a definite answer that no checker rejected or failed to confirm."""
    result = None if result is None or result.lower() in vocabulary.BLANKS else result
    ended, said = (table.outcome(word) if word else None for word in (status, result))
    if status and verdicts.status is not None and not ended:
        raise table.error_at(verdicts.status, status, f"unknown status '{status}'", advice(status))
    # 'complete' says only that the process ended, which leaves the verdict to the result.
    undecided = not ended or (verdicts.result is not None and normal(status or "") == "complete")
    if result and verdicts.result is not None and not said and (undecided or _holds_codes(table, verdicts.result)):
        raise table.error_at(verdicts.result, result, f"unknown result '{result}'", advice(result))
    answer = (said and said.answer) or (ended and ended.answer)
    if ended and ended.status != "solved" and not (answer and ended.status in ("timeout", "memout") and checker):
        return Outcome(ended.status, answer)
    outcome = said or (Outcome("unknown") if undecided or not ended else ended)
    if outcome.status != "solved" or not answer:
        return Outcome(outcome.status, answer or (result if not said else None))
    if expected and answer_of(expected) in {"sat", "unsat"} - {answer}:
        return Outcome("wrong", answer)
    return Outcome("solved" if verdicts.checker is None else _checked(answer, result or "", checker or ""), answer)


def _checked(answer: str, result: str, checker: str) -> str:
    verdict = outcome_of(checker)
    if verdict and verdict.status == "wrong":
        return "wrong"
    confirmed = any(normal(word) in (f"{answer} verified", "verified") for word in (result, checker))
    # A proof checker has nothing to say about a satisfiable formula.
    return "solved" if confirmed or (answer == "sat" and not normal(checker)) else "unverified"
