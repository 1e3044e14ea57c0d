"""A scenario of ASlib, the algorithm selection library: a description and ARFF tables."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from perfkb.errors import PerfkbError, counted, unknown
from perfkb.names import spell_name, spell_number
from perfkb.readers import vocabulary
from perfkb.readers.collected import staged_batch
from perfkb.readers.cutoffs import PENALTIES
from perfkb.readers.formats import aslib_instances
from perfkb.readers.formats.aslib_files import (
    Description,
    Relation,
    read_description,
    read_relation,
)
from perfkb.readers.interface import File
from perfkb.readers.source import Source
from perfkb.store.batch import Batch
from perfkb.store.records import Attribute, Field

DESCRIPTION = "description.txt"
RUNS = "algorithm_runs.arff"
_STATUSES = {"other": "unknown", "not_applicable": "unknown"}
_DIRECTIONS = {"true": "higher", "yes": "higher", "false": "lower", "no": "lower"}
_LONGEST_CUTOFF = 1e6
"""A longer one is probably not in seconds."""


def recognises(file: File) -> bool:
    """Any file of a scenario stands for its folder."""
    path = file.source.path
    is_part = path.suffix == ".arff" or path.name in (DESCRIPTION, "readme.txt", "citation.bib")
    return (is_part or path.is_dir()) and (_folder(file.source) / RUNS).exists()


def read(file: File) -> Batch | None:
    source, request, folder = file.source, file.request, _folder(file.source)
    earlier = source.siblings[: source.siblings.index(source)]
    if any(_folder(other) == folder and recognises(File(other)) for other in earlier):
        return None
    files = {name: Source(folder / name, source.workspace, request) for name in (DESCRIPTION, RUNS)}
    description = read_description(files[DESCRIPTION])
    runs = read_relation(files[RUNS])
    tables = {}
    for name in aslib_instances.FILES:
        path = folder / f"{name}.arff"
        if path.exists():
            files[name] = Source(path, source.workspace, request)
            tables[name] = read_relation(files[name])
    batch = _batch(file, description, runs)
    batch.instance_attributes = list(aslib_instances.instance_attributes(description, tables))
    batch.algorithm_attributes = _algorithm_attributes(description)
    batch.origins = [part.origin for part in files.values()]
    return batch


def _folder(source: Source) -> Path:
    return source.path if source.path.is_dir() else source.path.parent


def _batch(file: File, description: Description, runs: Relation) -> Batch:
    measures = _measures(description, file.request.measures)
    statuses = _statuses(runs)
    columns = {field: runs.numbers(name) for name, field in measures.items()}
    time = next((field for field in columns if field.name == "time"), None)
    cutoff = (time and _cutoff(description)) or file.request.cutoff
    notes = []
    if time and cutoff:
        columns[time], removed = _without_penalties(columns[time], statuses, cutoff)
        if removed:
            count = counted(removed, "unsolved run")
            notes.append(f"{count} had a penalty for a time: stored without one.")
    if cutoff and cutoff > _LONGEST_CUTOFF:
        notes.append(
            f"The cutoff {spell_number(cutoff)} suggests milliseconds. "
            "All times keep the scenario's unit."
        )
    repetitions = [number or 1 for number in runs.numbers("repetition")]
    names = runs.names("algorithm"), runs.names("instance_id")
    keys = list(zip(*names, repetitions, statuses, itertools.repeat(None)))
    batch = staged_batch(file.source.workspace, "ASlib", keys, columns)
    main = batch.fields[0]
    criterion = _criterion(main, cutoff, statuses, columns[main])
    return replace(batch, numbered=True, cutoff=cutoff, criterion=criterion, notes=notes)


def _without_penalties(
    times: Sequence[float | None], statuses: Sequence[str], cutoff: float
) -> tuple[list[float | None], int]:
    """Remove the PAR scores that some scenarios have for times, and count them."""
    penalties = [factor * cutoff for factor in PENALTIES]
    kept = [
        None if status != "solved" and time in penalties else time
        for status, time in zip(statuses, times, strict=True)
    ]
    return kept, kept.count(None) - times.count(None)


def _measures(description: Description, wanted: Sequence[str]) -> dict[str, Field]:
    """Return a field for each column. The first runtime is `time`, which criteria judge."""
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
    return {
        name: Field(renamed.get(name, name), "number", "measure", better[name]) for name in chosen
    }


def _cutoff(description: Description) -> float | None:
    """Return the cutoff. `?` and 0 both mean that there was none."""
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
    """Return ASlib's rule: PAR10 for runtimes, and for a quality what a run had at its end."""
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
