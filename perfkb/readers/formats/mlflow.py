"""MLflow's runs, as `mlflow experiments csv` or `search_runs()` gives them."""

import re
from collections.abc import Iterable

from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.readers.entries import Entry, lines_with, typed_entries
from perfkb.readers.interface import File, Results
from perfkb.readers.parameters import describes_other_columns, meant_by
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.trials import UNFINISHED, Trial, add_trials, with_switches, without
from perfkb.readers.vocabulary import key, normal

_STATUSES = {
    "FINISHED": "solved",
    "FAILED": "crash",
    **dict.fromkeys(("RUNNING", "SCHEDULED", "KILLED"), UNFINISHED),
}
_OWN = ("run_id", "status")
_PARENT = "tags.mlflow.parentRunId"
_PREFIXED = re.compile(r"(params|metrics|tags)\.(.+)", re.IGNORECASE | re.DOTALL)
_DOWNLOAD = {"run id", "source type", "source name", "status"}
"""Columns of the CSV that the web interface offers. After them, names have no prefix."""
_FEWEST_LABELS = 10
"""With so many runs, a text that is different in each is a name or a path, and no option."""
_NO_STATES = "The file has no column 'status', so every run with a metric counts as finished."


def recognises(file: File) -> bool:
    if describes_other_columns(file, _OWN):
        return False
    for cells in lines_with(file.source, "metrics."):
        kinds = {found[1].lower() for cell in cells if (found := _PREFIXED.fullmatch(cell.strip()))}
        if "metrics" in kinds and ("params" in kinds or "run id" in map(normal, cells)):
            return not file.head.startswith(("{", "["))
    return any(set(map(normal, cells)) >= _DOWNLOAD for cells in lines_with(file.source, "run id"))


def read(file: File) -> Results:
    """The first metric is the one that --measure names, or else the one that most runs have."""
    table = file.source.table
    options, metrics = _columns(table, file)
    run, status, parent = (_column(table, name) for name in (*_OWN, _PARENT))
    own = [name for name in (run, status, parent) if name]
    columns = [*own, *options.values(), *metrics.values()]
    entries = typed_entries(table, columns, own, metrics.values())
    counts = {name: sum(_has(each, [metrics[name]]) for each in entries) for name in metrics}
    ordered = sorted(metrics, key=lambda name: (-counts[name], name))
    needed = file.request.measures or ordered[:1]
    for name in needed:
        if name not in metrics:
            raise unknown("metric", name, metrics)

    results = Results("MLflow", dict.fromkeys(ordered))
    if not status:
        results.notes.append(_NO_STATES)
    if len(ordered) > 1 and not file.request.measures:
        first = f"Of {len(ordered)} metrics, '{ordered[0]}' comes first."
        results.notes.append(f"{first} --measure names another.")
    # An experiment also holds runs that prepare data, evaluate a model or enclose a search.
    needed_columns = [metrics[name] for name in needed]
    runs = [
        entry
        for entry in entries
        if _has(entry, options.values())
        and (_has(entry, needed_columns) or not _has(entry, metrics.values()))
    ]
    if run and parent:
        parents = {entry.text(parent) for entry in runs if _has(entry, needed_columns)} - {None}
        runs = [entry for entry in runs if entry.text(run) not in parents]
    if not runs:
        raise PerfkbError(f"no run has both a parameter and the metric {some(needed)}")
    if len(runs) < len(entries):
        results.notes.append(
            f"Left out {counted(len(entries) - len(runs), 'run')} without parameters, "
            f"with other metrics than {some(needed)}, or with trials nested inside."
        )
    trials = [
        Trial(
            entry.name(status) if status else "FINISHED",
            {name: entry.plain(column) for name, column in options.items()},
            {name: entry.number(column) for name, column in metrics.items()},
            {"run_id": entry.text(run) if run else None},
            entry.place,
        )
        for entry in runs
    ]
    trials = _without_labels(with_switches(trials), file, results.notes)
    return add_trials(results, file, trials, _STATUSES, needed)


def _has(entry: Entry, columns: Iterable[str]) -> bool:
    return any(entry.values[column] is not None for column in columns)


def _column(table: Table, name: str) -> str | None:
    at = table.find([key(name)])
    return None if at is None else table.header[at]


def _columns(table: Table, file: File) -> tuple[dict[str, str], dict[str, str]]:
    """The headers of the options and of the metrics, by their names. A tag may be given a role."""
    kinds: dict[str, dict[str, str]] = {"params": {}, "metrics": {}, "tags": {}}
    for header in table.header:
        if found := _PREFIXED.fullmatch(header):
            kinds[found[1].lower()][found[2]] = header
    options, metrics = kinds["params"], kinds["metrics"]
    if not metrics:
        return _downloaded(table, file)
    others = kinds["tags"] | {name: name for name in table.header if not _PREFIXED.match(name)}
    for stated in (*file.request.columns, *file.request.instances):
        if not meant_by(stated, options) and (name := meant_by(stated, others)):
            options[name] = others[name]
    return dict(sorted(options.items())), metrics


def _downloaded(table: Table, file: File) -> tuple[dict[str, str], dict[str, str]]:
    """Parameters, metrics and tags follow the status in this order, but look alike."""
    if not file.request.measures:
        raise PerfkbError(
            "this does not say which columns are parameters, and which are metrics",
            hint="Import what `mlflow experiments csv` writes, or name each metric with --measure.",
        )
    places = {name: table.named(name) for name in file.request.measures}
    options = table.header[table.named("status") + 1 : min(places.values())]
    metrics = {name: table.header[at] for name, at in places.items()}
    return {name: name for name in options}, metrics


def _without_labels(trials: list[Trial], file: File, notes: list[str]) -> list[Trial]:
    if len(trials) < _FEWEST_LABELS:
        return trials
    values = {name: {trial.options[name] for trial in trials} for name in trials[0].options}
    varying = [name for name, each in values.items() if len(each) > 1]
    stated = {meant_by(name, values) for name in (*file.request.columns, *file.request.instances)}
    stated |= file.request.texts  # what the dataset has as an option stays one
    labels = [
        name
        for name in varying
        if name not in stated and sum(isinstance(each, str) for each in values[name]) == len(trials)
    ]
    if not labels or labels == varying:
        return trials
    notes.append(
        f"Left out parameters with another text in each run: {some(labels)}. "
        "--column NAME=option keeps one."
    )
    return [trial._replace(options=without(trial.options, labels)) for trial in trials]
