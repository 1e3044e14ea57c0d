"""Runs, planned and finished, and their way into and out of the store."""

import itertools
import random
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from perfkb.errors import PerfkbError
from perfkb.measuring.outcomes import Outcome
from perfkb.readers.collected import staged_batch
from perfkb.spaces.space import Configuration, Space, spell
from perfkb.store.batch import Batch
from perfkb.store.records import Attribute, Dataset, Field, Value
from perfkb.store.store import Store
from perfkb.store.workspace import Workspace

MAX_RUNS = 2_000_000
Settings: TypeAlias = tuple[tuple[str, Value], ...]
"""A configuration as the store knows it, whatever its name and the order of its options."""
Key: TypeAlias = tuple[Settings, str, int]


class Planned(NamedTuple):
    configuration: Configuration
    instance: str
    repetition: int


class Run(NamedTuple):
    planned: Planned
    outcome: Outcome


def settings_of(configuration: Mapping[str, Value]) -> Settings:
    return tuple(sorted((name, _stored(value)) for name, value in configuration.items()))


def keyed(configurations: Iterable[Configuration]) -> dict[Settings, Configuration]:
    return {settings_of(configuration): configuration for configuration in configurations}


def restored(settings: Settings, space: Space) -> Configuration | None:
    """Return the space's own configuration, with 3 for the store's 3.0, if it has one."""
    stored = dict(settings)
    if space.broken(stored):
        return None
    return {
        name: domain.at(domain.position(stored[name]) or 0)
        for name, domain in space.domains.items()
    }


def plan(
    configurations: Sequence[Configuration],
    instances: Sequence[str],
    repeat: int,
    done: Container[Key],
    seed: int,
) -> list[Planned]:
    """Return the runs that are not done. Each round is shuffled, so that drift favours nobody."""
    total = len(configurations) * len(instances) * repeat
    if total > MAX_RUNS:
        hint = "Sample with --binary and --numeric, or give a --budget."
        raise PerfkbError(
            f"this would be {total:,} runs, and a campaign has at most {MAX_RUNS:,}", hint=hint
        )
    pairs = list(itertools.product(keyed(configurations).items(), instances))
    chance = random.Random(seed)
    return [
        Planned(configuration, instance, repetition)
        for repetition in range(1, repeat + 1)
        for (settings, configuration), instance in chance.sample(pairs, len(pairs))
        if (settings, instance, repetition) not in done
    ]


def stored_settings(store: Store, dataset: Dataset) -> dict[str, Settings]:
    """Return the dataset's configurations by their names."""
    options = dataset.fields_of("algorithm", "option")
    columns = ", ".join(["name", *(stored.column for stored in options.values())])
    rows = store.workspace.rows(f"select {columns} from {dataset.table('algorithm')} order by id")
    return {name: settings_of(dict(zip(options, values, strict=True))) for name, *values in rows}


def stored_runs(store: Store, name: str) -> dict[Key, str]:
    """Return the status of each run that the dataset has."""
    dataset = store.dataset(name)
    settings = list(stored_settings(store, dataset).values())
    rows = store.workspace.rows(
        f"""select algorithm, i.name, repetition, status
        from {dataset.table("run")} r join {dataset.table("instance")} i on i.id = r.instance"""
    )
    return {(settings[at], instance, number): status for at, instance, number, status in rows}


def name_of(configuration: Configuration, space: Space) -> str:
    """Name it as a table's: by the binary options that are on, and the values of the others."""
    parts = []
    for name, option in space.options.items():
        value = configuration[name]
        if option.kind == "binary" and not option.when:
            if value:
                parts.append(name)
        elif value is not None:
            parts.append(f"{name}={value if isinstance(value, str) else spell(value)}")
    return ",".join(parts) or "(none)"


def batch_of(
    workspace: Workspace, runs: Sequence[Run], space: Space, fields: Iterable[Field]
) -> Batch:
    names = [name_of(run.planned.configuration, space) for run in runs]
    keys = [
        (name, planned.instance, planned.repetition, outcome.status, outcome.answer)
        for name, (planned, outcome) in zip(names, runs, strict=True)
    ]
    columns = {field: [run.outcome.values.get(field.name) for run in runs] for field in fields}
    batch = staged_batch(workspace, "measured", keys, columns)
    for name, option in space.options.items():
        field = Field(name, "text" if option.kind == "categorical" else "number", "option")
        settings = [_stored(run.planned.configuration[name]) for run in runs]
        batch.algorithm_attributes.append(Attribute(field, dict(zip(names, settings, strict=True))))
    return replace(batch, numbered=True, configured=True)


def _stored(value: Value) -> Value:
    return float(value) if isinstance(value, int) else value
