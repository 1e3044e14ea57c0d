"""Columns that say how a run ended without being called `status`. To overlook one would count failures as solved."""

from collections.abc import Iterable
from dataclasses import replace

from perfkb.expressions.sql import one_of
from perfkb.readers import vocabulary
from perfkb.readers.outcomes import Verdicts, advice
from perfkb.readers.table import Table

_FLAGS = {
    **dict.fromkeys(("timeout", "timed out", "timedout", "is timeout"), (1, "timeout")),
    **dict.fromkeys(("memout", "oom", "out of memory"), (1, "memout")),
    **dict.fromkeys(("crash", "crashed", "error"), (1, "crash")),
    "failed": (1, "unknown"),
    **dict.fromkeys(("solved", "is solved", "success", "succeeded", "ok", "finished", "completed"), (0, "unknown")),
    "correct": (0, "wrong"),
}
"""By a column's name, the value that means failure and the status that it gives. The first that applies counts."""
_TRUTH = {**vocabulary.SWITCHES, "1": 1, "0": 0, "1.0": 1, "0.0": 0, "y": 1, "n": 0, "t": 1, "f": 0}
_EXIT_CODES = ("exit code", "exitcode", "exit status", "return code", "returncode", "retcode", "exit")


def flags_among(table: Table, columns: Iterable[int]) -> dict[int, str]:
    """For each column of true and false such as `solved`, a WHEN clause with the status of the runs that failed."""
    clauses, columns = {}, set(columns)
    for name, (failing, status) in _FLAGS.items():
        if (column := table.find([name])) is None or column not in columns:
            continue
        cells = {cell for (cell,) in table.select(f"distinct lower(c{column})", "limit 20")}
        if cells - {None} and cells <= {*_TRUTH, None}:
            failed = one_of(f"lower(c{column})", [word for word, truth in _TRUTH.items() if truth == failing])
            clauses[column] = f"when {failed} then '{status}'"
    return clauses


def with_status_column(table: Table, columns: Iterable[int]) -> Table:
    """Where no column is called status or result, takes one of exit codes or of words such as `timeout` for it."""
    verdicts = Verdicts.of(table)
    for column in columns if verdicts.status is None and verdicts.result is None else ():
        name, request = table.header[column], table.request
        if column in table.roles:
            continue
        if vocabulary.normal(name) in _EXIT_CODES:
            request = replace(request, statuses={"0": "solved", **request.statuses})
        elif table.survey.contents(column).numbers or not _tells_of_failure(table, column):
            continue
        for (word,) in table.select(f"c{column}", f"where c{column} is not null group by 1 order by min(row)"):
            if not vocabulary.outcome_of(word, request.statuses):
                hint = f"{advice(word)} If the column is no status, say --column '{name}=ignore'."
                raise table.error_at(column, word, f"it is not clear what '{word}' says about the run", hint)
        table.note(f"the column '{name}' is the status.")
        header = ["status" if n == column else each for n, each in enumerate(table.header)]
        return replace(table, header=header, request=request)
    return table


def _tells_of_failure(table: Table, column: int) -> bool:
    words = [word for (word,) in table.select(f"distinct c{column}", "limit 30") if word]
    outcomes = filter(None, map(table.outcome, words if len(words) < 29 else ()))
    return any(outcome.status in ("timeout", "memout", "crash") for outcome in outcomes) or any(
        table.outcome(word) for word in words if vocabulary.normal(word) in ("unsolved", "failed", "fail", "failure")
    )
