"""A scenario of ASlib, the algorithm selection library: a folder with a description and ARFF tables."""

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

DESCRIPTION, RUNS = "description.txt", "algorithm_runs.arff"
_STATUSES = {"other": "unknown", "not_applicable": "unknown"}
_DIRECTIONS = {"true": "higher", "yes": "higher", "false": "lower", "no": "lower"}
_PENALTIES = (2, 10)
_LONGEST_CUTOFF = 1e6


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
    description, runs, tables = read_description(files[DESCRIPTION]), read_relation(files[RUNS]), {}
    for name in aslib_instances.FILES:
        if (path := folder / f"{name}.arff").exists():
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
    measures, statuses, notes = _measures(description, request.measures), _statuses(runs), []
    cutoff = _cutoff(description) if any(each.field.name == "time" for each in measures) else None
    cutoff = cutoff or request.cutoff
    values = [runs.numbers(each.column) for each in measures]
    for at, each in enumerate(measures):
        if each.field.name == "time" and cutoff:
            penalties, given = [k * cutoff for k in _PENALTIES], values[at]
            baked = [
                status != "solved" and time in penalties
                for status, time in zip(statuses, given, strict=True)
            ]
            values[at] = [
                None if is_penalty else time for is_penalty, time in zip(baked, given, strict=True)
            ]
            if any(baked):
                notes.append(
                    f"{counted(sum(baked), 'unsolved run')} had a penalty for a time: stored without one."
                )
    if cutoff and cutoff > _LONGEST_CUTOFF:
        notes.append(
            f"The cutoff {spell_number(cutoff)} suggests milliseconds. All times keep the scenario's unit."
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
    criterion = _criterion(measures[0].field, cutoff, statuses, values[0])
    select, fields = (
        f"select *, null::text as answer from {table}",
        [each.field for each in measures],
    )
    return Batch(
        "ASlib", select, fields, numbered=True, cutoff=cutoff, criterion=criterion, notes=notes
    )


def _measures(description: Description, wanted: Sequence[str]) -> list[_Measure]:
    """The first runtime is called `time`, which is what criteria and cutoffs apply to."""
    names, maximize, kinds = map(
        description.words, ("performance_measures", "maximize", "performance_type")
    )
    if not names:
        raise description.error("'performance_measures' names no measure")
    if len(maximize) != len(names) or any(word.lower() not in _DIRECTIONS for word in maximize):
        raise description.error(
            "'maximize' must say true or false for each of the 'performance_measures'"
        )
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
    for word in description.words("algorithm_cutoff_time"):
        try:
            return float(word) if 0 < float(word) < math.inf else None
        except ValueError:
            raise description.error(
                f"'algorithm_cutoff_time' must be a number or ?, not '{word}'"
            ) from None
    return None


def _statuses(runs: Relation) -> list[str]:
    words, known = runs.names("runstatus"), dict(_STATUSES)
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
    """ASlib's own rule: PAR10 for runtimes, and for a quality the value that a run had reached when it ended."""
    if measure.name == "time":
        return (
            "par10"
            if cutoff and measure.better == "lower"
            else _verb(measure, "minimize", "maximize")
        )
    stopped = any(
        s in ("timeout", "memout") and value is not None
        for s, value in zip(statuses, values, strict=True)
    )
    return (
        _verb(measure, "lowest", "highest") if stopped else _verb(measure, "minimize", "maximize")
    )


def _verb(measure: Field, lower: str, higher: str) -> str:
    return f"{lower if measure.better == 'lower' else higher}({spell_name(measure.name)})"


def _algorithm_attributes(description: Description) -> list[Attribute]:
    found: dict[str, dict[str, str]] = {}
    for algorithm, facts in description.sections("metainfo_algorithms").items():
        for key, value in facts.entries.items():
            if isinstance(value, str) and facts.words(key):
                found.setdefault(key, {})[algorithm] = value
    return [Attribute(Field(key, "text", "attribute"), values) for key, values in found.items()]
