"""The documented views that `perfkb sql` reads."""

from collections.abc import Iterable, Mapping

from perfkb.expressions.sql import identifier, literal
from perfkb.store.records import Dataset
from perfkb.store.store import Store

RUN_COLUMNS = ("dataset", "algorithm", "instance", "repetition", "status", "answer")
_DEFINITION_VIEWS = {
    "criteria": "criterion",
    "questions": "question",
    "spaces": "space",
    "models": "model",
}


def named_fields(dataset: Dataset, owner: str, taken: Iterable[str]) -> str:
    """The owner's fields under their own names, each after a comma.

    SQL ignores case, so a clash gets a `_`.
    """
    used = {name.lower() for name in taken}
    columns = []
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
        "datasets": """select name as dataset, cutoff, criterion, missing, space
            from kb.main.datasets""",
        "sources": """select d.name as dataset, s.name as file, sha256, layout
            from kb.main.sources s join kb.main.datasets d on d.id = s.dataset""",
        "runs": _union(RUN_COLUMNS, {each.name: named_runs(each) for each in datasets}),
    }
    for owner in ("instance", "algorithm"):
        selects = {each.name: _named_entities(each, owner) for each in datasets}
        views[f"{owner}s"] = _union(("dataset", owner), selects)
    for view, kind in _DEFINITION_VIEWS.items():
        views[view] = f"""select name, body as definition from kb.main.definitions
            where kind = '{kind}'"""
    for name, select in views.items():
        store.workspace.run(f"create or replace temp view {name} as {select}")


def _named_entities(dataset: Dataset, owner: str) -> str:
    fields = named_fields(dataset, owner, ("dataset", owner))
    return f"select name as {owner} {fields} from {dataset.table(owner)} t"


def _union(keys: Iterable[str], selects: Mapping[str, str]) -> str:
    """The rows of each dataset's SELECT. Without any dataset, it still has the `keys`."""
    if not selects:
        return f"select {', '.join(f'null::text as {key}' for key in keys)} limit 0"
    return " union all by name ".join(
        f"select {literal(dataset)} as dataset, * from ({select})"
        for dataset, select in selects.items()
    )
