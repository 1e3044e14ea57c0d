"""EDACC's export, as for the SAT Competition 2014: two tables, of answers and of runtimes."""

import re
from collections import Counter
from typing import Any, NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.readers import cutoffs
from perfkb.readers.collected import staged_batch
from perfkb.readers.interface import File
from perfkb.readers.source import Source
from perfkb.readers.tables.cells.notation import number_sql, words
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.open_words import advice
from perfkb.store.batch import Batch
from perfkb.store.records import Attribute, Field, Value
from perfkb.words import normal

_ATTEMPT = re.compile(r"(.*?)(?: attempt #(\d{1,9}))?", re.DOTALL)
_UNFINISHED = ("not started", "running")
_FIRST_SOLVER = 2
"""The columns before it hold the instance's name and hash."""


class _Key(NamedTuple):
    solver: str
    instance: str
    attempt: int


class _Numbered(NamedTuple):
    name: str
    attempt: int


def recognises(file: File) -> bool:
    table = file.source.table
    titled = any(title.lower().startswith("experiment:") for title in table.titles)
    exported = [normal(name) for name in table.header[:2]] == ["instance", "md5"]
    return exported and (titled or len(file.source.siblings) > 1 or not _holds_times(table))


def read(file: File) -> Batch | None:
    """The pair's runs come with its runtimes; its answers give no batch of their own."""
    source, partner = file.source, _partner(file.source)
    if not _holds_times(source.table):
        return None
    times, answers = source.table, partner.table
    _check_words(times, answers)
    said = _cells(answers, numbers=False)
    took = _cells(times, numbers=True)
    unmatched = sorted({key.instance for key in said.keys() ^ took.keys()})
    if unmatched:
        raise PerfkbError(
            f"{answers.name} has other instances or solvers than this file: see {some(unmatched)}"
        )
    keys = []
    for key in took:
        status, answer = (said[key] and answers.outcome(said[key])) or (None, None)
        keys.append((*key, status, answer))
    columns = {Field("time", "number", "measure", "lower"): took.values()}
    batch = staged_batch(source.workspace, "EDACC answers and runtimes", keys, columns)
    batch.origins = [source.origin, partner.origin]
    batch.instance_attributes = [_hashes(times)]
    return cutoffs.settle(source.workspace, batch, file.request)


def _solver_columns(table: Table) -> range:
    return range(_FIRST_SOLVER, len(table.header))


def _check_words(times: Table, answers: Table) -> None:
    for column in _solver_columns(times):
        for word in words(times, column):
            if times.outcome(word) is None:
                raise PerfkbError(f"'{word}' is not a number", place=times.place_of(column, word))
        for (word,) in answers.select(f"distinct c{column}", "order by 1"):
            if word and word.lower() not in _UNFINISHED and answers.outcome(word) is None:
                place = answers.place_of(column, word)
                raise PerfkbError(f"unknown answer '{word}'", place=place, hint=advice(word))


def _holds_times(table: Table) -> bool:
    cells = ", ".join(number_sql(table, column) for column in _solver_columns(table)) or "null"
    return table.has_row(f"coalesce({cells}) is not null")


def _partner(source: Source) -> Source:
    """Return the other file of the same experiment."""
    table = source.table
    timed = _holds_times(table)
    for other in source.siblings:
        if not recognises(File(other)) or other.table.titles != table.titles:
            continue
        if (
            sorted(other.table.header) == sorted(table.header)
            and _holds_times(other.table) != timed
        ):
            return other
    this, that = ("runtimes", "answers") if timed else ("answers", "runtimes")
    hint = f"Name the file of its {that} too, with the same solvers."
    raise PerfkbError(f"these are an experiment's {this}", hint=hint)


def _numbered(text: str) -> _Numbered:
    found = _ATTEMPT.fullmatch(text)
    assert found
    return _Numbered(found[1], int(found[2] or 0))


def _cells(table: Table, numbers: bool) -> dict[_Key, Any]:
    """Return each run's cell. The attempt may end the name of the solver or the instance."""
    instances = _instances(table)
    columns = _solver_columns(table)
    solvers = [_numbered(table.header[column]) for column in columns]
    listed = ", ".join(number_sql(table, column) if numbers else f"c{column}" for column in columns)
    cells: dict[_Key, Any] = {}
    for row, name, md5, *values in table.select(f"row, c0, c1, {listed}", "order by row"):
        attempt = _numbered(name).attempt
        for solver, value in zip(solvers, values, strict=True):
            key = _Key(solver.name, instances[name, md5], attempt + solver.attempt)
            if key in cells:
                raise PerfkbError(f"the instance '{name}' comes twice", place=table.place(row))
            cells[key] = value
    return cells


def _hashes(table: Table) -> Attribute:
    values: dict[str, Value] = {name: md5 for (_, md5), name in _instances(table).items()}
    return Attribute(Field("md5", "text", "attribute"), values)


def _instances(table: Table) -> dict[tuple[str, str], str]:
    """Return the instance of each first cell and hash. Namesakes get their hash appended."""
    table.require_filled(0)
    named = {(cell, md5): _numbered(cell).name for cell, md5 in table.select("distinct c0, c1")}
    distinct = {(name, md5) for (_, md5), name in named.items()}
    hashes = Counter(name for name, _ in distinct)
    return {
        (cell, md5): f"{name} ({md5})" if hashes[name] > 1 else name
        for (cell, md5), name in named.items()
    }
