"""Removes algorithms or instances from a dataset, with their runs."""

from collections.abc import Mapping, Sequence

from perfkb.errors import PerfkbError
from perfkb.names import named_by
from perfkb.store.loading import Loader
from perfkb.store.merging import Merging
from perfkb.store.records import Dataset
from perfkb.store.store import Store

_OWNERS = ("algorithm", "instance")


def remove(store: Store, dataset: Dataset, names: Mapping[str, Sequence[str]]) -> None:
    """Remove the `names`, which are by owner, and whatever had runs only with them."""
    workspace, runs = store.workspace, dataset.table("run")
    tests = []
    for owner in _OWNERS:
        known = workspace.column(f"select name from {dataset.table(owner)} order by id")
        ids = [known.index(named_by(owner, name, known)) for name in names[owner]]
        tests.append(f"list_contains({ids}::int[], {owner})")
    is_named = dict(zip(_OWNERS, tests, strict=True))
    is_removed = " or ".join(tests)

    kept = {}
    for owner in _OWNERS:
        kept[owner] = workspace.stage(
            f"""select {owner} as old, (row_number() over (order by {owner}) - 1)::int as new
            from (select id as {owner} from {dataset.table(owner)})
            where not {is_named[owner]} and {owner} not in (
                select {owner} from {runs} group by 1 having bool_and({is_removed})
            )"""
        )
    renumbered = {
        "run": f"""select r.* replace (a.new as algorithm, i.new as instance) from {runs} r
            join {kept["algorithm"]} a on a.old = r.algorithm
            join {kept["instance"]} i on i.old = r.instance"""
    }
    for owner in _OWNERS:
        renumbered[owner] = f"""select e.* replace (new as id) from {dataset.table(owner)} e
            join {kept[owner]} on old = id order by new"""
    for owner, select in renumbered.items():
        rows = workspace.stage(select)
        workspace.run(f"delete from {dataset.table(owner)}")
        workspace.run(f"insert into {dataset.table(owner)} from {rows}")

    most = f"select count(*) as runs from {runs} group by algorithm, instance order by 1 desc"
    repetitions = workspace.value(f"{most} limit 1")
    if not repetitions:
        hint = "Drop the whole dataset, without --algorithm and --instance."
        raise PerfkbError(f"no run of '{dataset.name}' would be left", hint=hint)
    store.update_dataset(dataset._replace(repeated=repetitions > 1))
    Loader(store, dataset.name, Merging(replace=True)).finish()  # derives the attributes anew
    store.has_removed = True
