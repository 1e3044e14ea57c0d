"""MLflow's runs, as `mlflow experiments csv` or `search_runs()` gives them."""

import re
from collections import Counter
from collections.abc import Sequence

from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.readers.entries import Entry, lines_with, typed_entries
from perfkb.readers.interface import File, Results
from perfkb.readers.parameters import describes_other_columns, meant_by
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.trials import UNFINISHED, Trial, add_trials, with_switches, without
from perfkb.readers.vocabulary import normal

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
    table = file.source.table
    options, metrics = _columns(table, file)
    run, status, parent = (_column(table, name) for name in (*_OWN, _PARENT))
    wanted = {*options.values(), *metrics.values(), run, status, parent}
    entries = typed_entries(table, [at for at in table.columns if table.header[at] in wanted])
    notes = [] if status else [_NO_STATES]
    runs = _without_parents(entries, run, parent, list(options.values()), notes)
    trials = [
        Trial(
            entry.name(status) if status else "FINISHED",
            {name: entry.plain(column) for name, column in options.items()},
            {name: entry.number(column) for name, column in metrics.items()},
            {"run_id": entry.plain(run) if run else None},
            entry.place,
        )
        for entry in runs
    ]
    counts = Counter(
        name for trial in trials for name, value in trial.objectives.items() if value is not None
    )
    ordered = sorted(metrics, key=lambda name: (-counts[name], name))
    for name in file.request.measures:
        if name not in metrics:
            raise unknown("metric", name, metrics)
    needed = file.request.measures or ordered[:1]
    if len(ordered) > 1 and not file.request.measures:
        notes.append(
            f"Of {len(ordered)} metrics, '{ordered[0]}' comes first. --measure names another."
        )
    results = Results("MLflow", dict.fromkeys(ordered))
    results.notes += notes
    trials = _without_labels(with_switches(trials), file, results.notes)
    return add_trials(results, file, trials, _STATUSES, needed)


def _column(table: Table, name: str) -> str | None:
    return next((each for each in table.header if normal(each) == normal(name)), None)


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
    metrics = {name: table.named(name) for name in file.request.measures}
    options = table.header[table.named("status") + 1 : min(metrics.values())]
    return {name: name for name in options}, {
        name: table.header[at] for name, at in metrics.items()
    }


def _without_parents(
    entries: list[Entry],
    run: str | None,
    parent: str | None,
    options: Sequence[str],
    notes: list[str],
) -> list[Entry]:
    """A run around a whole search often logs the best trial again. One of a fold has no options."""
    configured = [
        entry for entry in entries if any(entry.plain(each) is not None for each in options)
    ]
    parents = {entry.plain(parent) for entry in configured} - {None} if parent else set()
    kept = [entry for entry in configured if not run or entry.plain(run) not in parents]
    if len(kept) < len(entries):
        count = counted(len(entries) - len(kept), "run")
        notes.append(f"Left out {count} without parameters, or with trials nested inside.")
    return kept


def _without_labels(trials: list[Trial], file: File, notes: list[str]) -> list[Trial]:
    if len(trials) < _FEWEST_LABELS:
        return trials
    values = {name: {trial.options[name] for trial in trials} for name in trials[0].options}
    varying = [name for name, each in values.items() if len(each) > 1]
    stated = {meant_by(name, values) for name in (*file.request.columns, *file.request.instances)}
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
