"""The documented views that `perfkb sql` reads."""

from collections.abc import Iterable

from perfkb.expressions.sql import identifier, literal
from perfkb.store.records import Dataset
from perfkb.store.store import Store

RUN_COLUMNS = ("dataset", "algorithm", "instance", "repetition", "status", "answer")


def named_fields(dataset: Dataset, owner: str, taken: Iterable[str]) -> str:
    """The owner's fields under their own names, each after a comma.

    SQL ignores case, so a clash gets a `_`.
    """
    used, columns = {name.lower() for name in taken}, []
    for name, stored in dataset.fields_of(owner).items():
        while name.lower() in used:
            name += "_"
        used.add(name.lower())
        columns.append(f", t.{stored.column} as {identifier(name)}")
    return "".join(columns)


def named_runs(dataset: Dataset) -> str:
    """A SELECT of the dataset's runs, with names in place of ids."""
    return f"""
        select a.name as algorithm, i.name as instance, repetition, status::text as status, answer
            {named_fields(dataset, "run", RUN_COLUMNS)}
        from {dataset.table("run")} t
        join {dataset.table("algorithm")} a on a.id = t.algorithm
        join {dataset.table("instance")} i on i.id = t.instance"""


def create_views(store: Store) -> None:
    datasets = [store.dataset(name) for name in store.dataset_names()]
    views = {
        "datasets": "select name as dataset, cutoff, criterion, missing, space from kb.main.datasets",
        "sources": """select d.name as dataset, s.name as file, sha256, layout
            from kb.main.sources s join kb.main.datasets d on d.id = s.dataset""",
        "runs": _union(RUN_COLUMNS, ((dataset, named_runs(dataset)) for dataset in datasets)),
    }
    for owner in ("instance", "algorithm"):
        keys = ("dataset", owner)
        selects = (
            (d, f"select name as {owner} {named_fields(d, owner, keys)} from {d.table(owner)} t")
            for d in datasets
        )
        views[f"{owner}s"] = _union(keys, selects)
    for kind, view in (
        ("criterion", "criteria"),
        ("question", "questions"),
        ("space", "spaces"),
        ("model", "models"),
    ):
        views[view] = (
            f"select name, body as definition from kb.main.definitions where kind = '{kind}'"
        )
    for name, select in views.items():
        store.workspace.run(f"create or replace temp view {name} as {select}")


def _union(keys: Iterable[str], selects: Iterable[tuple[Dataset, str]]) -> str:
    parts = [
        f"select {literal(dataset.name)} as dataset, * from ({select})"
        for dataset, select in selects
    ]
    return (
        " union all by name ".join(parts)
        or f"select {', '.join(f'null::text as {key}' for key in keys)} limit 0"
    )
