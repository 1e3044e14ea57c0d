"""What a knowledge base holds."""

from collections.abc import Sequence
from typing import NamedTuple

from perfkb.answers.answer import Answer
from perfkb.basis import Basis
from perfkb.errors import some
from perfkb.names import plain, spell_number
from perfkb.store.census import distinct_keys
from perfkb.store.records import Dataset
from perfkb.store.store import Store

_MOST_NAMES = {"algorithm": 12, "instance": 3}
_ROOM_FOR_NAMES = 90
_MOST_SOURCES = 5


class _Listing(NamedTuple):
    """A row for the fields with this owner and these roles. A summary names at `most` so many."""

    owner: str
    roles: tuple[str, ...]
    most: int = 12


_LISTINGS = {
    "measures": _Listing("run", ("measure",)),
    "traces": _Listing("run", ("trace",)),
    "other columns": _Listing("run", ("source",)),
    "options": _Listing("algorithm", ("option",), most=40),
    "algorithm attributes": _Listing("algorithm", ("attribute", "derived")),
    "instance attributes": _Listing("instance", ("attribute", "derived")),
    "features": _Listing("instance", ("feature",)),
    "feature costs": _Listing("instance", ("cost",), most=0),
    "feature steps": _Listing("instance", ("step",), most=0),
}


def datasets(store: Store) -> Answer:
    stored = store.datasets()
    rows = [
        (dataset.name, *sizes.values(), plain(dataset.cutoff), dataset.criterion)
        for dataset, sizes in zip(stored, store.sizes(stored), strict=True)
    ]
    note = f"Datasets in {store.path}"
    if not store.path.exists():
        note += ", which does not exist yet"
    columns = ("dataset", "algorithms", "instances", "runs", "cutoff", "criterion")
    return Answer.of(columns, rows, Basis().noting(note))


def description(
    store: Store,
    dataset: Dataset,
    first: Sequence[tuple[str, str]] = (),
    notes: Sequence[str] = (),
    in_full: bool = False,
) -> Answer:
    workspace, runs = store.workspace, dataset.table("run")
    sizes = _sizes(store, dataset)
    statuses = _statuses(store, dataset)
    pairs = sizes["runs"]
    if dataset.repeated:
        keys = {"algorithm": sizes["algorithms"], "instance": sizes["instances"]}
        pairs = workspace.value(f"select {distinct_keys(keys)} from {runs}")
    gaps = sizes["algorithms"] * sizes["instances"] - pairs

    by_status = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    policy = f"`missing {dataset.missing}` applies" if dataset.missing else "`check` lists them"
    rows = [
        *first,
        ("algorithms", _counted_names(store, dataset, "algorithm", sizes["algorithms"])),
        ("instances", _counted_names(store, dataset, "instance", sizes["instances"])),
        ("runs", f"{sizes['runs']:,}: {by_status}"),
        ("missing runs", f"{gaps:,}; {policy}" if gaps else "none"),
        ("cutoff", f"{spell_number(dataset.cutoff)} s" if dataset.cutoff else "none"),
        ("criterion", dataset.criterion or "none: say which way is better with `using`"),
        ("space", dataset.space or ""),
    ]
    lists = {
        label: (list(dataset.fields_of(owner, *roles)), most)
        for label, (owner, roles, most) in _LISTINGS.items()
    }
    lists["sources"] = (store.source_names(dataset), _MOST_SOURCES)
    for label, (names, most) in lists.items():
        if in_full or most:
            rows.append((label, ", ".join(names) if in_full else some(names, most)))
    basis = Basis(
        dataset.name,
        dataset.criterion,
        plain(dataset.cutoff),
        instances=sizes["instances"],
        algorithms=sizes["algorithms"],
        notes=tuple(notes),
        details={
            "criterion": dataset.criterion,
            "runs": sizes["runs"],
            "statuses": statuses,
            "gaps": gaps,
        },
    )
    return Answer.of(("property", "value"), [row for row in rows if row[1]], basis)


def _statuses(store: Store, dataset: Dataset) -> dict[str, int]:
    """Count the runs of each status. One that finished after the cutoff is not solved."""
    workspace, runs = store.workspace, dataset.table("run")
    time = dataset.fields_of("run", "measure").get("time")
    counts = dict(workspace.rows(f"select status, count(*) from {runs} group by all order by all"))
    late = 0
    if time and dataset.cutoff:
        is_late = f"{time.column} > {float(dataset.cutoff)!r}"
        late = workspace.value(f"select count(*) from {runs} where status = 'solved' and {is_late}")
    counts = {"solved": counts.pop("solved", 0) - late, "over the cutoff": late, **counts}
    return {status: count for status, count in counts.items() if count}


def first_names(store: Store, dataset: Dataset, owner: str, most: int) -> list[str]:
    """Return the first instances or algorithms, as many as fit in a line."""
    names = store.workspace.column(
        f"select name from {dataset.table(owner)} order by id limit {most}"
    )
    while len(names) > 1 and len(", ".join(names)) > _ROOM_FOR_NAMES:
        names.pop()
    return names


def _counted_names(store: Store, dataset: Dataset, owner: str, count: int) -> str:
    names = first_names(store, dataset, owner, _MOST_NAMES[owner])
    return f"{count:,}: {', '.join(names)}{', ...' if count > len(names) else ''}"


def _sizes(store: Store, dataset: Dataset) -> dict[str, int]:
    owners = ("algorithm", "instance", "run")
    return {
        f"{owner}s": store.workspace.value(f"select count(*) from {dataset.table(owner)}")
        for owner in owners
    }
