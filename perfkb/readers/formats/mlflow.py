"""MLflow's runs, as `mlflow experiments csv` or `search_runs()` gives them."""

import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.readers.doubts import Doubt, as_role
from perfkb.readers.entries import Entry, lines_with, typed_entries
from perfkb.readers.interface import File, Results
from perfkb.readers.parameters import describes_other_columns, stated_names
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.trials import UNFINISHED, Trial, add_trials, convert_switches
from perfkb.readers.vocabulary import key
from perfkb.words import normal

_STATUSES = {
    "FINISHED": "solved",
    "FAILED": "crash",
    **dict.fromkeys(("RUNNING", "SCHEDULED", "KILLED"), UNFINISHED),
}
_OWN = ("run_id", "status")
_USUAL = {"run id", "experiment id", "status", "start time", "end time", "unnamed: 0", "column 1"}
_PARENT = "tags.mlflow.parentRunId"
_PREFIXED = re.compile(r"(params|metrics|tags)\.(.+)", re.IGNORECASE | re.DOTALL)
_DOWNLOAD = {"run id", "source type", "source name", "status"}
"""Columns of the CSV that the web interface offers. After them, names have no prefix."""
_MIN_LABELS = 10
"""With so many runs, a text that is different in each is a name or a path, and no option."""
_NO_STATES = "The file has no column 'status', so every run with a metric counts as finished."


class _Own(NamedTuple):
    """The headers of MLflow's own columns, as far as the file has them."""

    run: str | None
    status: str | None
    experiment: str | None
    parent: str | None

    def state_of(self, entry: Entry) -> str:
        return entry.name(self.status) if self.status else "FINISHED"


def recognises(file: File) -> bool:
    if describes_other_columns(file, _OWN):
        return False
    for cells in lines_with(file.source, "metrics."):
        if _is_header([cell.strip() for cell in cells]):
            return not file.head.startswith(("{", "["))
    return any(set(map(normal, cells)) >= _DOWNLOAD for cells in lines_with(file.source, "run id"))


def _is_header(cells: Sequence[str]) -> bool:
    """A table of one's own may have such prefixes too, beside columns that MLflow lacks."""
    kinds = {found[1].lower() for found in map(_PREFIXED.fullmatch, cells) if found}
    plain = {normal(cell) for cell in cells if cell and not _PREFIXED.fullmatch(cell)}
    is_its_own = plain <= _USUAL or "artifact uri" in plain or "tags.mlflow." in "".join(cells)
    return "metrics" in kinds and is_its_own and ("params" in kinds or "run id" in plain)


def read(file: File) -> Results:
    """A run needs the metrics of --measure or --using, or else the one that most runs have."""
    table = file.source.table
    options, metrics = _columns(table, file)
    own = _Own(*(_column(table, name) for name in (*_OWN, "experiment_id", _PARENT)))
    texts = list(filter(None, own))
    columns = [*texts, *options.values(), *metrics.values()]
    entries = list(typed_entries(table, columns, texts, metrics.values(), options.values()))
    counts = {name: sum(_has(entry, [metrics[name]]) for entry in entries) for name in metrics}
    ordered = sorted(metrics, key=lambda name: (-counts[name], name))
    named = file.request.measures or [name for name in ordered if name in file.request.judged]
    needed = named or ordered[:1]
    for name in needed:
        if name not in metrics:
            raise unknown("metric", name, metrics)
    runs = _trial_runs(entries, own, options, metrics, needed)
    if own.experiment and own.experiment not in options.values():
        _refuse_mixing(runs, own.experiment, list(options.values()))

    results = Results("MLflow", dict.fromkeys(ordered))
    if not own.status:
        results.notes.append(_NO_STATES)
    if len(ordered) > 1 and not named:
        first = f"Of {len(ordered)} metrics, '{ordered[0]}' comes first."
        results.notes.append(f"{first} --measure names another.")
    if len(runs) < len(entries):
        results.notes.append(
            f"Left out {counted(len(entries) - len(runs), 'run')} without parameters, "
            f"with other metrics than {some(needed)}, or with trials nested inside."
        )
    trials = [
        Trial(
            own.state_of(entry),
            {name: entry.plain(column) for name, column in options.items()},
            {name: entry.number(column) for name, column in metrics.items()},
            {"run_id": entry.text(own.run) if own.run else None},
            entry.place,
        )
        for entry in runs
    ]
    convert_switches(trials)
    results.notes += _drop_labels(trials, file)
    return add_trials(results, file, trials, _STATUSES, needed)


def _trial_runs(
    entries: Sequence[Entry],
    own: _Own,
    options: Mapping[str, str],
    metrics: Mapping[str, str],
    needed: Sequence[str],
) -> list[Entry]:
    """Return the trials, without runs that prepare data, evaluate a model or enclose a search."""
    wanted = [metrics[name] for name in needed]

    def measures_something_else(entry: Entry) -> bool:
        is_finished = own.state_of(entry).upper() == "FINISHED"
        return is_finished and _has(entry, metrics.values()) and not _has(entry, wanted)

    runs = [entry for entry in entries if _has(entry, options.values())]
    runs = [entry for entry in runs if not measures_something_else(entry)]
    if own.run and own.parent:
        parents = {entry.text(own.parent) for entry in runs if _has(entry, wanted)} - {None}
        runs = [entry for entry in runs if entry.text(own.run) not in parents]
    if not runs:
        raise PerfkbError(f"no run has both a parameter and the metric {some(needed)}")
    return runs


def _has(entry: Entry, columns: Iterable[str]) -> bool:
    return any(entry.values[column] is not None for column in columns)


def _refuse_mixing(runs: Sequence[Entry], experiment: str, options: Sequence[str]) -> None:
    """Ask about the same settings in two experiments, which may have met other data."""
    first: dict[tuple[object, ...], str | None] = {}
    for run in runs:
        own = run.text(experiment)
        if first.setdefault(tuple(map(run.plain, options)), own) != own:
            choices = [
                as_role([experiment], "instance", "each experiment is an instance", 0),
                as_role([experiment], "repetition", "the experiments repeat each other"),
            ]
            raise Doubt("these parameters have run in another experiment too", choices, run.place)


def _column(table: Table, name: str) -> str | None:
    at = table.find([key(name)])
    return None if at is None else table.header[at]


def _columns(table: Table, file: File) -> tuple[dict[str, str], dict[str, str]]:
    """Return the headers of the options and metrics, by name. A tag may be given a role."""
    kinds: dict[str, dict[str, str]] = {"params": {}, "metrics": {}, "tags": {}}
    for header in table.header:
        if found := _PREFIXED.fullmatch(header):
            kinds[found[1].lower()][found[2]] = header
    options, metrics = kinds["params"], kinds["metrics"]
    if not metrics:
        return _downloaded(table, file)
    others = kinds["tags"] | {name: name for name in table.header if not _PREFIXED.match(name)}
    options |= {name: others[name] for name in stated_names(file.request, others, unless=options)}
    return dict(sorted(options.items())), metrics


def _downloaded(table: Table, file: File) -> tuple[dict[str, str], dict[str, str]]:
    """Split the web page's CSV, where parameters, metrics and tags follow the status unmarked."""
    if not file.request.measures:
        raise PerfkbError(
            "this does not say which columns are parameters, and which are metrics",
            hint="Import what `mlflow experiments csv` writes, or name each metric with --measure.",
        )
    places = {name: table.named(name) for name in file.request.measures}
    options = table.header[table.named("status") + 1 : min(places.values())]
    metrics = {name: table.header[at] for name, at in places.items()}
    return {name: name for name in options}, metrics


def _drop_labels(trials: Sequence[Trial], file: File) -> list[str]:
    """Remove the parameters that have another text in each trial, and return a note on them."""
    values = {name: {trial.options[name] for trial in trials} for name in trials[0].options}
    varying = [name for name, distinct in values.items() if len(distinct) > 1]
    # What the dataset has as an option stays one.
    stated = {*stated_names(file.request, values), *file.request.texts}
    labels = [
        name
        for name in varying
        if name not in stated
        and sum(isinstance(value, str) for value in values[name]) == len(trials)
    ]
    if len(trials) < _MIN_LABELS or not labels or labels == varying:
        return []
    for trial, label in itertools.product(trials, labels):
        del trial.options[label]
    return [
        f"Left out parameters with another text in each run: {some(labels)}. "
        "--column NAME=option keeps one."
    ]
