"""The documented views that `perfkb sql` reads."""

from collections.abc import Callable, Iterable, Sequence

from perfkb.expressions.sql import identifier, literal
from perfkb.store.records import Dataset, StoredField
from perfkb.store.selects import Select
from perfkb.store.store import OWNERS, Store
from perfkb.store.traces import traces_of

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
    named = _by_sql_name(dataset, owner, taken)
    return "".join(f", t.{stored.column} as {identifier(name)}" for name, stored in named.items())


def _by_sql_name(dataset: Dataset, owner: str, taken: Iterable[str]) -> dict[str, StoredField]:
    used = {name.lower() for name in taken}
    named = {}
    for name, stored in dataset.fields_of(owner).items():
        while name.lower() in used:
            name += "_"
        used.add(name.lower())
        named[name] = stored
    return named


def _with_names(dataset: Dataset) -> str:
    return f"""{dataset.table("run")} t
        join {dataset.table("algorithm")} a on a.id = t.algorithm
        join {dataset.table("instance")} i on i.id = t.instance"""


def create_views(store: Store, query: Select) -> None:
    """Create each view with all its columns, but only the datasets that the query can see.

    DuckDB would otherwise plan three tables for each of hundreds of datasets.
    """
    datasets = store.datasets()
    views = {
        "datasets": """select name as dataset, cutoff, criterion, missing, space
            from kb.main.datasets""",
        "sources": """select d.name as dataset, s.name as file, sha256, layout
            from kb.main.sources s join kb.main.datasets d on d.id = s.dataset""",
    }
    for owner in OWNERS:
        view = f"{owner}s"
        limit = query.datasets.get(view) if view in query.tables else set()
        seen = [dataset for dataset in datasets if limit is None or dataset.name in limit]
        keys = RUN_COLUMNS if owner == "run" else ("dataset", owner)
        views[view] = _no_rows(datasets, owner, keys)
        if seen:
            rows = _runs(seen) if owner == "run" else _entities(seen, owner)
            views[view] += f" union all by name {rows}"
    views["traces"] = _traces(datasets if "traces" in query.tables else [])
    for view, kind in _DEFINITION_VIEWS.items():
        views[view] = f"""select name, body as definition from kb.main.definitions
            where kind = '{kind}'"""
    store.workspace.define_views(views)


def _no_rows(datasets: Sequence[Dataset], owner: str, keys: Sequence[str]) -> str:
    """A column is text if it is in any dataset."""
    columns = {key: (key, "bigint" if key == "repetition" else "text") for key in keys}
    for dataset in datasets:
        for name, stored in _by_sql_name(dataset, owner, keys).items():
            first, kind = columns.get(name.lower(), (name, "double"))
            columns[name.lower()] = (first, "text" if stored.field.type == "text" else kind)
    listed = ", ".join(f"null::{kind} as {identifier(name)}" for name, kind in columns.values())
    return f"select {listed} where false"


def _runs(datasets: Sequence[Dataset]) -> str:
    """The names are joined once for all datasets, which is planned three times faster."""

    def runs(dataset: Dataset) -> str:
        return ", ".join(RUN_COLUMNS[1:]) + named_fields(dataset, "run", RUN_COLUMNS)

    algorithms, instances = (
        _union(datasets, owner, lambda _: "id, name") for owner in ("algorithm", "instance")
    )
    return f"""
        select r.* replace (a.name as algorithm, i.name as instance, r.status::text as status)
        from {_union(datasets, "run", runs)} r
        left join {algorithms} a on a.dataset = r.dataset and a.id = r.algorithm
        left join {instances} i on i.dataset = r.dataset and i.id = r.instance"""


def _traces(datasets: Sequence[Dataset]) -> str:
    """A row for each point."""
    selects = [
        """select '' as dataset, '' as algorithm, '' as instance, 0::bigint as repetition,
            '' as measure, '' as clock, 0::double as spent, 0::double as value where false"""
    ]
    selects += (
        f"""select {literal(dataset.name)}, a.name, i.name, repetition, {literal(trace.measure)},
            {literal(trace.clock)}, unnest(t.{column}, recursive := true)
        from {_with_names(dataset)}"""
        for dataset in datasets
        for trace, column in traces_of(dataset).items()
    )
    return " union all ".join(selects)


def _entities(datasets: Sequence[Dataset], owner: str) -> str:
    def columns(dataset: Dataset) -> str:
        return f"name as {owner} {named_fields(dataset, owner, ('dataset', owner))}"

    return f"from {_union(datasets, owner, columns)}"


def _union(datasets: Sequence[Dataset], owner: str, columns: Callable[[Dataset], str]) -> str:
    selects = (
        f"""select {literal(dataset.name)} as dataset, {columns(dataset)}
        from {dataset.table(owner)} t"""
        for dataset in datasets
    )
    return f"({' union all by name '.join(selects)})"
