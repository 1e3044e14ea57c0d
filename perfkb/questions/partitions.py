"""Keeps `by` from reading all runs once for each group."""

from perfkb.store.records import Dataset, Value
from perfkb.store.store import Store

MIN_RUNS = 500_000
MIN_GROUPS = 16


def runs_of_group(store: Store, dataset: Dataset, owner: str, column: str, value: Value) -> str:
    """A table that holds at least the runs of the instances or algorithms whose column has the value.

    Where that pays, the runs are sorted by group once, so that DuckDB skips the blocks of all other groups.
    """
    workspace, runs, owners = store.workspace, dataset.table("run"), dataset.table(owner)

    def partition() -> tuple[str, dict[Value, int]] | None:
        if workspace.value(f"select count(*) from {runs}") < MIN_RUNS:
            return None
        numbered = f"(select id, {column} as value, (dense_rank() over (order by {column}))::int as part from {owners})"
        parts = dict(workspace.rows(f"select distinct value, part from {numbered}"))
        if len(parts) < MIN_GROUPS:
            return None
        return workspace.stage(f"select r.*, part from {runs} r join {numbered} on id = r.{owner} order by part"), parts

    found = store.remembered(("partition", dataset.id, owner, column), partition)
    return f"(select * exclude (part) from {found[0]} where part = {found[1].get(value, 0)})" if found else runs
