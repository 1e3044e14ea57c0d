"""The SAT Competition's `scores.csv`, as of 2026: one run per row, with its PAR2 score."""

import re
from dataclasses import replace

from perfkb.errors import PerfkbError
from perfkb.names import spell_number
from perfkb.readers import cutoffs
from perfkb.readers.collected import Runs
from perfkb.readers.entries import rows_of
from perfkb.readers.interface import File
from perfkb.readers.tables.cells.notation import number_sql, require_numbers
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.open_words import advice
from perfkb.readers.vocabulary import Outcome, answer_of
from perfkb.store.batch import Batch
from perfkb.words import normal

_COLUMNS = ("solverid", "instanceid", "runtime", "status", "score", "vresult")
_TRACK = re.compile(r"\[([^][]+)\]$")
"""In brackets at the end of a solver's name."""


def recognises(file: File) -> bool:
    return all(file.source.table.find([name]) is not None for name in _COLUMNS)


def read(file: File) -> Batch:
    source, request, table = file.source, file.request, file.source.table
    runs = Runs(source, "SAT Competition 2026", {"time": "lower"})
    solver, instance, time, status, score, known = map(table.named, _COLUMNS)
    for column in (solver, instance, status):
        table.require_filled(column)
    for column in (time, score):
        require_numbers(table, column)
    table.refuse_where(f"{number_sql(table, time)} < 0", time, "a time cannot be negative")
    outcomes = {word: _outcome(table, word) for (word,) in table.select(f"distinct c{status}")}
    times, scores = number_sql(table, time), number_sql(table, score)
    listed = [f"c{solver}", f"c{instance}", times, f"c{status}", scores, f"c{known}"]
    penalties = set()
    for name, formula, seconds, word, scored, answer in rows_of(table, listed):
        outcome = outcomes[word]
        if outcome is None:
            # Whatever the word means, a score above the time shows that the run failed.
            if scored is None or seconds is None or scored <= seconds:
                place = table.place_of(status, word)
                raise PerfkbError(f"unknown status '{word}'", place=place, hint=advice(word))
            outcome = Outcome("unknown")
        if outcome.status != "solved" and scored is not None:
            penalties.add(scored)
        runs.add(name, formula, outcome.status, {"time": seconds, "status": word}, outcome.answer)
        runs.describe("instance", formula, {"answer": answer_of(answer or "unknown")})
        track = _TRACK.search(name)
        runs.describe("algorithm", name, {"track": track and track[1]})
    if request.cutoff is None and len(penalties) == 1 and min(penalties) > 0:
        cutoff = min(penalties) / 2
        request = replace(request, cutoff=cutoff)
        note = f"The cutoff is {spell_number(cutoff)} s: every failure scores twice that."
        runs.notes.append(note)
    return cutoffs.settle(source.workspace, runs.batch(), request)


def _outcome(table: Table, word: str) -> Outcome | None:
    """A checker that gave up leaves the answer unconfirmed."""
    if normal(word).startswith("checker ") and word not in table.request.statuses:
        return Outcome("unverified")
    return table.outcome(word) or table.outcome(normal(word).removeprefix("solver "))
