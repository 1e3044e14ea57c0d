"""Columns that say how a run ended without being called `status`. To overlook one would count failures as solved."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from perfkb.expressions.sql import literal, one_of
from perfkb.readers import vocabulary
from perfkb.readers.outcomes import EMPTY_HINT, Verdicts, advice
from perfkb.readers.tables.table import Table

_FLAGS = {
    **dict.fromkeys(("timeout", "timed out", "timedout", "is timeout"), (1, "timeout")),
    **dict.fromkeys(("memout", "oom", "out of memory"), (1, "memout")),
    **dict.fromkeys(("crash", "crashed", "error"), (1, "crash")),
    "failed": (1, "unknown"),
    **dict.fromkeys(("solved", "is solved", "success", "succeeded", "successful", "passed"), (0, "unknown")),
    **dict.fromkeys(("ok", "finished", "completed", "coverage"), (0, "unknown")),
    **dict.fromkeys(("correct", "is correct", "valid", "is valid"), (0, "wrong")),
    **dict.fromkeys(("wrong", "incorrect"), (1, "wrong")),
    **dict.fromkeys(("verified", "is verified", "validated"), (0, "unverified")),
}
"""By a column's name, the value that means failure and the status that it gives. The first that applies counts."""
_TRUTH = {**vocabulary.SWITCHES, "1": 1, "0": 0, "1.0": 1, "0.0": 0, "t": 1, "f": 0}
_TRUTH |= {"\N{CHECK MARK}": 1, "\N{HEAVY CHECK MARK}": 1, "\N{BALLOT X}": 0, "\N{HEAVY BALLOT X}": 0}
_STATES = re.compile(
    r"state|verdict|termination|(termination|exit|stop) reason|"
    r"(solver|solve|solution|job|final|termination) ?(status|state|result|answer)"
)
_EXIT_CODE = re.compile(r"(exit|return|ret|error|status) ?code|exit ?(status|value)|exit|rc|retval")
_PAR = re.compile(r"par ?([1-9][0-9]{0,2})(?: score| time)?")
_SAT_CODES = {"10", "20"}


def flags_among(table: Table, columns: Iterable[int]) -> dict[int, str]:
    """For each column of true and false such as `solved`, WHEN clauses with the status of the runs that failed."""
    clauses, columns = {}, set(columns)
    for name, (failing, status) in _FLAGS.items():
        if (column := table.find([name])) is None or column not in columns:
            continue
        if name == "coverage" and table.find(vocabulary.TIME) is None:
            continue  # then it is the measure
        cells = {cell for (cell,) in table.select(f"distinct lower(c{column})", "limit 40")} - {
            None,
            *vocabulary.BLANKS,
        }
        if cells and cells <= _TRUTH.keys():
            failed = one_of(f"lower(c{column})", [word for word, truth in _TRUTH.items() if truth == failing])
            clauses[column] = f"when {failed} then '{status}'"
            if (failing, status) == (0, "unknown"):
                clauses[column] += _unmarked(table, column)
        elif not cells or table.survey.contents(column).numbers:
            continue
        elif name == "error" and not any(
            outcome and outcome.status == "solved" for outcome in map(table.outcome, cells)
        ):
            if Verdicts.of(table).silent:
                table.note(f"a run with a message in the column '{table.header[column]}' is a crash.")
                clauses[column] = f"when not {one_of(f'lower(c{column})', vocabulary.BLANKS)} then 'crash'"
        else:
            statuses = _statuses(table, column, table.request.statuses).items()
            failures = (f"when c{column} = {literal(word)} then '{s}'" for word, s in statuses if s != "solved")
            clauses[column] = " ".join(failures)
    return clauses or _penalised(table, columns)


def _penalised(table: Table, columns: Iterable[int]) -> dict[int, str]:
    """Where nothing else says how runs ended, a column such as `par2` does: it repeats the time of the solved ones."""
    time = table.find(vocabulary.TIME)
    if time is None or not Verdicts.of(table).silent:
        return {}
    for column in sorted(columns):
        found = _PAR.fullmatch(vocabulary.normal(table.header[column]))
        if found and table.survey.contents(column).numbers:
            par, seconds = table.number(column, convert=False), table.number(time, convert=False)
            failed = f"{par} > coalesce(1.5 * {seconds} + 1, 0)"
            if table.select(f"bool_or({failed}) and bool_or(abs({par} - {seconds}) <= 0.01 * {par})")[0][0]:
                table.note(f"a run whose '{table.header[column]}' is a penalty is not solved.")
                early = f"{found[1]} * {seconds} < 0.99 * {par}"
                return {column: f"when {failed} then if({early}, 'unknown', 'timeout')"}
    return {}


def _unmarked(table: Table, column: int) -> str:
    """A WHEN clause for the runs with a time that a column such as `solved` says nothing about, if no other does."""
    time = table.find(vocabulary.TIME)
    if time is None or not Verdicts.of(table).silent:
        return ""
    blank = f"coalesce({one_of(f'lower(c{column})', vocabulary.BLANKS)}, true)"
    unmarked = f"{blank} and {table.number(time)} is not null"
    if empty := table.outcome(""):
        return "" if empty.status == "solved" else f" when {unmarked} then '{empty.status}'"
    table.refuse_where(unmarked, column, "this run has a time, but nothing says whether it was solved", EMPTY_HINT)
    return ""


def with_status_column(table: Table, columns: Iterable[int]) -> Table:
    """Where no column is called status or result, takes one of exit codes or of words such as `timeout` for it."""
    verdicts = Verdicts.of(table)
    if not verdicts.silent:
        return table
    for column in columns:
        name, request = table.header[column], table.request
        if column in table.roles or column in verdicts or vocabulary.normal(name) in _FLAGS:
            continue
        if _EXIT_CODE.fullmatch(vocabulary.normal(name)):
            # A solver that exits with 10 for SAT and 20 for UNSAT exits with 0 when it has no answer.
            solved = (vocabulary.outcome_of(code, request.statuses) for code in _SAT_CODES)
            zero = "unknown" if any(each and each.status == "solved" for each in solved) else "solved"
            if zero == "unknown" and "0" not in request.statuses:
                table.note("beside 10 and 20, the exit code 0 means no answer. --status 0=solved changes that.")
            request = replace(request, statuses={"0": zero, **request.statuses})
        elif table.survey.contents(column).numbers or not _tells_of_failure(table, column):
            continue
        _statuses(table, column, request.statuses)
        table.note(f"the column '{name}' is the status.")
        header = ["status" if n == column else each for n, each in enumerate(table.header)]
        return replace(table.renamed(header), request=request)
    return table


def _statuses(table: Table, column: int, stated: Mapping[str, str]) -> dict[str, str]:
    """The status for each of the column's words, all of which must be known."""
    statuses = {}
    for (word,) in table.select(f"c{column}", f"where c{column} is not null group by 1 order by min(row)"):
        if not (outcome := vocabulary.outcome_of(word, stated)):
            hint = f"{advice(word)} If the column is no status, say --column '{table.header[column]}=attribute'."
            raise table.error_at(column, word, f"it is not clear what '{word}' says about the run", hint)
        statuses[word] = outcome.status
    return statuses


def _answers_vary(table: Table, column: int, words: list[str]) -> bool:
    """Whether the column has SAT or UNSAT, and is about runs: an instance's own answer is the same on every row."""
    instance = table.find(vocabulary.INSTANCE)
    if instance is None or not {"sat", "unsat"} & set(map(vocabulary.answer_of, words)):
        return False
    both = f"hash(c{instance}, lower(c{column}))"
    return bool(table.select(f"count(distinct {both}) > count(distinct c{instance})", f"where c{column} != ''")[0][0])


def _tells_of_failure(table: Table, column: int) -> bool:
    words = [word for (word,) in table.select(f"distinct c{column}", "limit 30") if word]
    if words and (_STATES.fullmatch(vocabulary.normal(table.header[column])) or _answers_vary(table, column, words)):
        return True
    outcomes = filter(None, map(table.outcome, words if len(words) < 29 else ()))
    return any(outcome.status in ("timeout", "memout", "crash", "wrong") for outcome in outcomes) or any(
        table.outcome(word) for word in words if vocabulary.normal(word) in ("unsolved", "failed", "fail", "failure")
    )
