"""A scenario of ASlib, the algorithm selection library: a description and ARFF tables."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, unknown
from perfkb.names import spell_name, spell_number
from perfkb.readers import vocabulary
from perfkb.readers.formats import aslib_instances
from perfkb.readers.formats.aslib_files import (
    Description,
    Relation,
    read_description,
    read_relation,
)
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.records import Attribute, Batch, Field

DESCRIPTION = "description.txt"
RUNS = "algorithm_runs.arff"
_STATUSES = {"other": "unknown", "not_applicable": "unknown"}
_DIRECTIONS = {"true": "higher", "yes": "higher", "false": "lower", "no": "lower"}
_PENALTY_FACTORS = (2, 10)
"""Some scenarios give an unsolved run its PAR2 or PAR10 score for a time."""
_LONGEST_CUTOFF = 1e6
"""A longer one is probably not in seconds."""


class _Measure(NamedTuple):
    column: str
    field: Field


def recognises(source: Source, request: Request) -> bool:
    """The folder, or any of its files, which stands for it."""
    path = source.path
    belongs = (
        path.is_dir()
        or path.suffix == ".arff"
        or path.name in (DESCRIPTION, "readme.txt", "citation.bib")
    )
    return belongs and (_folder(source) / RUNS).exists()


def read(source: Source, request: Request) -> list[Batch]:
    folder = _folder(source)
    earlier = source.siblings[: source.siblings.index(source)]
    if any(_folder(each) == folder and recognises(each, request) for each in earlier):
        return []
    files = {name: Source(folder / name, source.workspace, request) for name in (DESCRIPTION, RUNS)}
    description = read_description(files[DESCRIPTION])
    runs = read_relation(files[RUNS])
    tables = {}
    for name in aslib_instances.FILES:
        path = folder / f"{name}.arff"
        if path.exists():
            files[name] = Source(path, source.workspace, request)
            tables[name] = read_relation(files[name])
    batch = _batch(source, description, runs, request)
    batch.instance_attributes = list(aslib_instances.instance_attributes(description, tables))
    batch.algorithm_attributes = _algorithm_attributes(description)
    batch.origins = [file.origin for file in files.values()]
    return [batch]


def _folder(source: Source) -> Path:
    return source.path if source.path.is_dir() else source.path.parent


def _batch(source: Source, description: Description, runs: Relation, request: Request) -> Batch:
    measures = _measures(description, request.measures)
    statuses = _statuses(runs)
    fields = [each.field for each in measures]
    timed = [at for at, field in enumerate(fields) if field.name == "time"]
    cutoff = (_cutoff(description) if timed else None) or request.cutoff
    values = [runs.numbers(each.column) for each in measures]
    notes = []
    if cutoff:
        for at in timed:
            values[at], removed = _without_penalties(values[at], statuses, cutoff)
            if removed:
                count = counted(removed, "unsolved run")
                notes.append(f"{count} had a penalty for a time: stored without one.")
        if cutoff > _LONGEST_CUTOFF:
            notes.append(
                f"The cutoff {spell_number(cutoff)} suggests milliseconds. "
                "All times keep the scenario's unit."
            )
    table = source.workspace.stage_columns(
        {
            "algorithm": ("text", runs.names("algorithm")),
            "instance": ("text", runs.names("instance_id")),
            "repetition": ("double", (number or 1 for number in runs.numbers("repetition"))),
            "status": ("text", statuses),
            **{f"v{at}": ("double", column) for at, column in enumerate(values)},
        }
    )
    criterion = _criterion(fields[0], cutoff, statuses, values[0])
    select = f"select *, null::text as answer from {table}"
    return Batch(
        "ASlib", select, fields, numbered=True, cutoff=cutoff, criterion=criterion, notes=notes
    )


def _without_penalties(
    times: Sequence[float | None], statuses: Sequence[str], cutoff: float
) -> tuple[list[float | None], int]:
    """The times, with None for each penalty of an unsolved run, and how many those were."""
    penalties = [factor * cutoff for factor in _PENALTY_FACTORS]
    kept = [
        None if status != "solved" and time in penalties else time
        for status, time in zip(statuses, times, strict=True)
    ]
    return kept, kept.count(None) - times.count(None)


def _measures(description: Description, wanted: Sequence[str]) -> list[_Measure]:
    """The first runtime is called `time`, which is what criteria and cutoffs apply to."""
    names = description.words("performance_measures")
    maximize = description.words("maximize")
    kinds = description.words("performance_type")
    if not names:
        raise description.error("'performance_measures' names no measure")
    if len(maximize) != len(names) or any(word.lower() not in _DIRECTIONS for word in maximize):
        message = "'maximize' must say true or false for each of the 'performance_measures'"
        raise description.error(message)
    for name in wanted:
        if name not in names:
            raise unknown("measure", name, names)
    better = {name: _DIRECTIONS[word.lower()] for name, word in zip(names, maximize, strict=True)}
    runtimes = {
        name
        for name, kind in zip(names, kinds, strict=False)
        if kind == "runtime" and better[name] == "lower"
    }
    chosen = list(dict.fromkeys(wanted or names))
    time = next((name for name in chosen if name in runtimes), None)
    renamed = {} if time is None else {"time": "source time", time: "time"}
    return [
        _Measure(name, Field(renamed.get(name, name), "number", "measure", better[name]))
        for name in chosen
    ]


def _cutoff(description: Description) -> float | None:
    """`?` and 0 both mean that there was none."""
    words = description.words("algorithm_cutoff_time")
    if not words:
        return None
    try:
        seconds = float(words[0])
    except ValueError:
        message = f"'algorithm_cutoff_time' must be a number or ?, not '{words[0]}'"
        raise description.error(message) from None
    return seconds if 0 < seconds < math.inf else None


def _statuses(runs: Relation) -> list[str]:
    words = runs.names("runstatus")
    known = dict(_STATUSES)
    for word in dict.fromkeys(words):
        if word not in known:
            outcome = vocabulary.outcome_of(word)
            if outcome is None:
                hint = "A runstatus is ok, timeout, memout, not_applicable, crash or other."
                raise PerfkbError(f"unknown runstatus '{word}'", place=runs.name, hint=hint)
            known[word] = outcome.status
    if not words:
        raise PerfkbError("there are no runs", place=runs.name)
    return [known[word] for word in words]


def _criterion(
    measure: Field, cutoff: float | None, statuses: list[str], values: Sequence[float | None]
) -> str:
    """ASlib's own rule: PAR10 for runtimes, and for a quality what a run had reached at its end."""
    is_time = measure.name == "time"
    is_lower = measure.better == "lower"
    if is_time and cutoff and is_lower:
        return "par10"
    stopped_with_value = any(
        status in ("timeout", "memout") and value is not None
        for status, value in zip(statuses, values, strict=True)
    )
    if stopped_with_value and not is_time:
        name = "lowest" if is_lower else "highest"
    else:
        name = "minimize" if is_lower else "maximize"
    return f"{name}({spell_name(measure.name)})"


def _algorithm_attributes(description: Description) -> list[Attribute]:
    found: dict[str, dict[str, str]] = {}
    for algorithm, facts in description.sections("metainfo_algorithms").items():
        for key, value in facts.entries.items():
            if isinstance(value, str) and facts.words(key):
                found.setdefault(key, {})[algorithm] = value
    return [Attribute(Field(key, "text", "attribute"), values) for key, values in found.items()]
