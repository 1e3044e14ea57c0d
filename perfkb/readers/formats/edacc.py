"""EDACC's export, as for the SAT Competition 2014: a table of answers and a table of runtimes, of one shape."""

import re
from collections import Counter

from perfkb.errors import PerfkbError, some
from perfkb.readers import cutoffs
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.readers.tables.cells.notation import number_sql, words
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.open_words import advice
from perfkb.readers.vocabulary import normal
from perfkb.store.records import Attribute, Batch, Field

_ATTEMPT = re.compile(r"(.*?)(?: attempt #(\d{1,9}))?", re.DOTALL)
_UNFINISHED = ("not started", "running")
Key = tuple[str, str, int]


def recognises(source: Source, request: Request) -> bool:
    table = source.table
    titled = any(title.lower().startswith("experiment:") for title in table.titles)
    exported = [normal(name) for name in table.header[:2]] == ["instance", "md5"]
    return exported and (titled or len(source.siblings) > 1 or not _holds_times(table))


def read(source: Source, request: Request) -> list[Batch]:
    """The pair's runs come with its runtimes; its answers give no batch of their own."""
    partner = _partner(source, request)
    if not _holds_times(source.table):
        return []
    times, answers = source.table, partner.table
    for column in range(2, len(times.header)):
        for word in words(times, column):
            if times.outcome(word) is None:
                raise PerfkbError(f"'{word}' is not a number", place=times.place_of(column, word))
        for (word,) in answers.select(f"distinct c{column}", "order by 1"):
            if word and word.lower() not in _UNFINISHED and answers.outcome(word) is None:
                raise PerfkbError(
                    f"unknown answer '{word}'",
                    place=answers.place_of(column, word),
                    hint=advice(word),
                )
    said, took = _cells(answers, numbers=False), _cells(times, numbers=True)
    if odd := sorted({instance for _, instance, _ in said.keys() ^ took.keys()}):
        raise PerfkbError(
            f"{answers.name} has other instances or solvers than this file: see {some(odd)}"
        )
    outcomes = [answers.outcome(str(said[key])) if said[key] else None for key in took]
    runs = source.workspace.stage_columns(
        {
            "algorithm": ("text", (key[0] for key in took)),
            "instance": ("text", (key[1] for key in took)),
            "repetition": ("bigint", (key[2] for key in took)),
            "status": ("text", (outcome and outcome.status for outcome in outcomes)),
            "answer": ("text", (outcome and outcome.answer for outcome in outcomes)),
            "v0": ("double", took.values()),
        }
    )
    batch = Batch(
        "EDACC answers and runtimes", f"from {runs}", [Field("time", "number", "measure", "lower")]
    )
    batch.origins, batch.instance_attributes = [source.origin, partner.origin], _hashes(times)
    return [cutoffs.settle(source.workspace, batch, request, baked=False)]


def _holds_times(table: Table) -> bool:
    cells = ", ".join(number_sql(table, column) for column in range(2, len(table.header))) or "null"
    return bool(table.select("1", f"where coalesce({cells}) is not null limit 1"))


def _partner(source: Source, request: Request) -> Source:
    table, timed = source.table, _holds_times(source.table)
    for other in source.siblings:
        same = recognises(other, request) and other.table.titles == table.titles
        if (
            same
            and sorted(other.table.header) == sorted(table.header)
            and _holds_times(other.table) != timed
        ):
            return other
    this, that = ("runtimes", "answers") if timed else ("answers", "runtimes")
    raise PerfkbError(
        f"these are an experiment's {this}",
        hint=f"Name the file of its {that} too, with the same solvers.",
    )


def _attempt(name: str) -> tuple[str, int]:
    found = _ATTEMPT.fullmatch(name)
    assert found
    return found[1], int(found[2] or 0)


def _cells(table: Table, numbers: bool) -> dict[Key, object]:
    """Each cell by solver, instance and attempt. The attempt may end either name."""
    names, columns = _instances(table), range(2, len(table.header))
    listed = ", ".join(number_sql(table, column) if numbers else f"c{column}" for column in columns)
    cells: dict[Key, object] = {}
    for row, name, md5, *values in table.select(f"row, c0, c1, {listed}", "order by row"):
        instance, attempt = names[name, md5], _attempt(name)[1]
        for column, value in zip(columns, values, strict=True):
            solver, other_attempt = _attempt(table.header[column])
            key = (solver, instance, attempt + other_attempt)
            if key in cells:
                raise PerfkbError(f"the instance '{name}' comes twice", place=table.place(row))
            cells[key] = value
    return cells


def _hashes(table: Table) -> list[Attribute]:
    return [
        Attribute(
            Field("md5", "text", "attribute"),
            {name: md5 for (_, md5), name in _instances(table).items()},
        )
    ]


def _instances(table: Table) -> dict[tuple[str, str], str]:
    """The instance of each first cell and hash. EDACC tells instances apart by hash, so two may share a name."""
    table.require_filled(0)
    named = {(cell, md5): _attempt(cell)[0] for cell, md5 in table.select("distinct c0, c1")}
    hashes = Counter(name for name, _ in {(name, md5) for (_, md5), name in named.items()})
    return {
        (cell, md5): f"{name} ({md5})" if hashes[name] > 1 else name
        for (cell, md5), name in named.items()
    }
