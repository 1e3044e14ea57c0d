"""What a knowledge base holds."""

from collections.abc import Sequence

from perfkb.answers.answer import Answer
from perfkb.basis import Basis
from perfkb.errors import some
from perfkb.names import plain, spell_number
from perfkb.store.records import Dataset
from perfkb.store.store import Store

_MOST_NAMES = {"algorithm": 12, "instance": 3}
_ROOM_FOR_NAMES = 90


def datasets(store: Store) -> Answer:
    found = map(store.dataset, store.dataset_names())
    rows = [(d.name, *_sizes(store, d).values(), plain(d.cutoff), d.criterion) for d in found]
    note = f"Datasets in {store.path}" + (
        "" if store.path.exists() else ", which does not exist yet"
    )
    return Answer.of(
        ("dataset", "algorithms", "instances", "runs", "cutoff", "criterion"),
        rows,
        Basis().noting(note),
    )


def description(
    store: Store, dataset: Dataset, first: Sequence[tuple[str, str]] = (), notes: Sequence[str] = ()
) -> Answer:
    workspace, sizes, runs = store.workspace, _sizes(store, dataset), dataset.table("run")
    statuses = dict(workspace.rows(f"select status, count(*) from {runs} group by 1 order by 1"))
    pairs = (
        workspace.value(f"select count(distinct (algorithm, instance)) from {runs}")
        if dataset.repeated
        else sizes["runs"]
    )
    gaps = sizes["algorithms"] * sizes["instances"] - pairs
    rows = [*first]
    for owner in ("algorithm", "instance"):
        names = workspace.column(
            f"select name from {dataset.table(owner)} order by id limit {_MOST_NAMES[owner]}"
        )
        while len(names) > 1 and len(", ".join(names)) > _ROOM_FOR_NAMES:
            names.pop()
        count = sizes[f"{owner}s"]
        rows.append(
            (f"{owner}s", f"{count:,}: {', '.join(names)}{', ...' if count > len(names) else ''}")
        )
    policy = f"`missing {dataset.missing}` applies" if dataset.missing else "`check` lists them"
    rows += [
        (
            "runs",
            f"{sizes['runs']:,}: "
            + ", ".join(f"{count:,} {status}" for status, count in statuses.items()),
        ),
        ("missing runs", f"{gaps:,}; {policy}" if gaps else "none"),
        ("cutoff", f"{spell_number(dataset.cutoff)} s" if dataset.cutoff else "none"),
        ("criterion", dataset.criterion or "none: say which way is better with `using`"),
        ("space", dataset.space or ""),
    ]
    for label, owner, roles in (
        ("measures", "run", ("measure",)),
        ("other columns", "run", ("source",)),
        ("options", "algorithm", ("option",)),
        ("algorithm attributes", "algorithm", ("attribute", "derived")),
        ("instance attributes", "instance", ("attribute", "derived")),
        ("features", "instance", ("feature",)),
    ):
        rows.append(
            (label, some(dataset.fields_of(owner, *roles), 40 if label == "options" else 12))
        )
    files = workspace.column(
        "select distinct name from kb.main.sources where dataset = ? order by 1", dataset.id
    )
    rows.append(("sources", some(files, 5)))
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


def _sizes(store: Store, dataset: Dataset) -> dict[str, int]:
    owners = ("algorithm", "instance", "run")
    return {
        f"{owner}s": store.workspace.value(f"select count(*) from {dataset.table(owner)}")
        for owner in owners
    }
