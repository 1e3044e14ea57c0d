"""The question `speedup`."""

from typing import Any

from perfkb.answers.answer import Answer
from perfkb.answers.column_types import SECONDS, SETTING
from perfkb.errors import PerfkbError, some
from perfkb.influence.growth.speedups import ALPHA, Speedup, speedups
from perfkb.names import plain, spell_name, spell_number
from perfkb.questions.clauses import Named
from perfkb.questions.models.growth_runs import ONLY_SERIES, growth_runs
from perfkb.questions.selection import Selection

_DIGITS = 12
"""Further digits would show only the rounding of the arithmetic."""


def speedup(selection: Selection, p: Named, weak: object = False) -> Answer:
    if not isinstance(weak, bool):
        raise PerfkbError("`weak` must be true or false")
    columns = ["algorithm", p.name, *Speedup._fields[1:]]
    if columns.count(p.name) > 1:
        raise PerfkbError(f"'{p.name}' is a column of this answer, so it is no size", span=p.span)
    selection.judging.require_direction()
    found = growth_runs(selection, [p])
    rule, paired = selection.criterion.criterion.repetitions, not (weak or found.of_instances)
    series = {
        label: speedups(own.runs, rule, is_rate=found.is_rate, weak=weak, paired=paired)
        for label, own in found.series.items()
    }
    if all(len(own) < 2 for own in series.values()):
        raise PerfkbError(f"a speedup needs runs at two values of {p.name}", span=p.span)

    rows = [_row(label, row) for label, own in series.items() for row in own]
    types = {p.name: SETTING} | ({"score": SECONDS} if found.basis.measure == "time" else {})
    answer = Answer.of(
        columns, rows, found.basis.noting(*_notes(series, p.name, weak)), types=types
    )
    idle = ["algorithm"] if list(series) == [ONLY_SERIES] else []
    if all(row["low"] is None for row in answer.rows):
        idle += ["low", "high"]
    return answer.only([name for name in columns if name not in idle])


def _row(label: str, row: Speedup) -> list[Any]:
    figures = (figure and float(f"{figure:.{_DIGITS}g}") for figure in row[1:])
    return [label, plain(row.workers), *figures]


def _notes(series: dict[str, list[Speedup]], name: str, weak: bool) -> list[str]:
    name = spell_name(name)
    bases = {next((row.workers for row in own if row.speedup), None) for own in series.values()}
    known = sorted(base for base in bases if base)
    base = (
        f"{name} = {spell_number(known[0])}" if len(known) == 1 else f"the smallest {name} of each"
    )
    work = f"work that grows with {name}" if weak else "the same work"
    notes = [f"Speedup is over {base}, for {work}. An efficiency of 1 is ideal."]
    if any(row.low for own in series.values() for row in own):
        notes[0] += f" Low and high are the speedup's {1 - ALPHA:.0%} interval, from repetitions."
    empty = [
        f"{name} = {spell_number(row.workers)}" + ("" if len(series) == 1 else f" of {label}")
        for label, own in series.items()
        for row in own
        if row.speedup is None
    ]
    if empty:
        notes.append(
            f"An instance is unsolved or missing at {some(empty)}. Choose the others with `where`."
        )
    return notes
