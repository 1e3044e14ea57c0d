"""The runs that a law of growth is fitted to: a size and a score each, by algorithm."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from perfkb.errors import PerfkbError, counted
from perfkb.influence.model.options import Column
from perfkb.names import natural, spell_number
from perfkb.questions.clauses import Named
from perfkb.questions.models.samples import refuse_pooled_revisions
from perfkb.questions.selection import Selection

ONLY_SERIES = "(all)"
_SWEEPS = 8
"""Of alternating means. One is exact where every instance ran at every size."""


class Series(NamedTuple):
    """The runs of some `algorithms` that differ only in size. A timeout `is_bound` from below."""

    algorithms: list[str]
    sizes: Column
    values: Column
    is_bound: Column


class GrowthRuns(NamedTuple):
    """`failed` counts, by series, the runs that have neither a score nor a bound."""

    series: dict[str, Series]
    failed: dict[str, int]
    instances: int
    notes: list[str]


def growth_runs(selection: Selection, size: Named) -> GrowthRuns:
    """`size` is an attribute of the instances, or an option."""
    owner = selection.owner_of(size)
    column = selection.columns(owner)[size.name]
    if column.type != "number":
        raise PerfkbError(f"'{size.name}' is not a number, so it is no size", span=size.span)
    refuse_pooled_revisions(selection)
    runs = _fetch(selection)
    size_of = selection.workspace.rows(
        f"select id, {column.text} from {selection.groups.chosen(owner)}"
    )
    sizes = _looked_up(dict(size_of), runs[owner])
    values, is_bound = runs["score"], runs["is_timeout"]
    is_solved = ~np.isnan(values)
    if selection.criterion.criterion.measure == "time" and is_solved.any():
        # Without a record of the limit, it was at least the longest time of a solved run.
        values = np.where(is_bound, selection.judging.cutoff or values[is_solved].max(), values)
    has_failed = np.isnan(values)
    is_usable = (sizes > 0) & (values > 0)

    notes = []
    if count := int(np.sum(~has_failed & ~is_usable)):
        notes.append(f"Left out: {counted(count, 'run')} without a positive {size.name} and score.")
    if count := int(np.sum(is_bound & is_usable)):
        notes.append(f"Taken as lower bounds: {counted(count, 'timeout')}.")
    series, failed = {}, {}
    for label, members in _algorithms_by_series(selection, size, owner).items():
        own = np.isin(runs["algorithm"], list(members))
        if own.any():
            rows = own & is_usable
            found = Series(list(members.values()), sizes[rows], values[rows], is_bound[rows])
            merge = _by_instance if owner == "instance" else _across_instances
            series[label] = merge(found, runs["instance"][rows])
            failed[label] = int(np.count_nonzero(own & has_failed))
    return GrowthRuns(series, failed, len(np.unique(runs["instance"])), notes)


def _fetch(selection: Selection) -> dict[str, Column]:
    """Each run's algorithm and instance, its score if it is solved, and whether time ran out."""
    criterion = selection.criterion
    finished_or_cut = "status in ('solved', 'timeout')"
    parts = [
        f"""select algorithm, instance, if({criterion.solved}, {criterion.score}, 'nan') as score,
            {may_be_timeout} and not ({criterion.solved} or unmeasured) as is_timeout
        from ({criterion.judged(f"(from {selection.runs()} where {condition})")})"""
        for condition, may_be_timeout in (
            (finished_or_cut, True),
            (f"not {finished_or_cut}", False),
        )
    ]
    return selection.workspace.arrays(
        f"""select algorithm, instance, coalesce(score, 'nan')::double as score,
            is_timeout is true as is_timeout
        from ({" union all ".join(parts)}) order by all"""
    )


def _looked_up(by_id: dict[int, float | None], ids: Column) -> Column:
    table = np.full(max(by_id, default=0) + 1, np.nan)
    table[list(by_id)] = np.array(list(by_id.values()), float)
    return np.asarray(table[ids])


def _algorithms_by_series(
    selection: Selection, size: Named, owner: str
) -> dict[str, dict[int, str]]:
    """Their names by their ids. Where the size is an option, a series agrees in all the others."""
    chosen = selection.groups.chosen("algorithm")
    if owner == "instance":
        rows = selection.workspace.rows(f"select name, id from {chosen}")
        return {name: {number: name} for name, number in sorted(rows, key=lambda r: natural(r[0]))}
    fields = selection.dataset.fields_of("algorithm")
    role = fields[size.name].field.role if size.name in fields else None
    others = {n: f for n, f in fields.items() if f.field.role == role and n != size.name}
    selected = ", ".join(["id", "name", *(each.column for each in others.values())])
    rows = selection.workspace.rows(f"select {selected} from {chosen} order by name")
    varies = [len({row[2 + at] for row in rows}) > 1 for at in range(len(others))]
    members: dict[str, dict[int, str]] = defaultdict(dict)
    for number, name, *values in rows:
        settings = [
            f"{option}={value if isinstance(value, str) else spell_number(value)}"
            for option, value, is_varied in zip(others, values, varies, strict=True)
            if is_varied and value is not None
        ]
        members[",".join(settings) or ONLY_SERIES][number] = name
    return {label: members[label] for label in sorted(members, key=natural)}


def _by_instance(series: Series, instances: Column) -> Series:
    """Where a size has several instances, those are its repetitions, each with its median run."""
    distinct, counts = np.unique(instances, return_counts=True)
    if len(distinct) == len(np.unique(series.sizes)):
        return series
    order = np.lexsort([series.values, series.is_bound, instances])
    starts = np.cumsum(counts) - counts
    lower, upper = order[starts + (counts - 1) // 2], order[starts + counts // 2]
    medians = np.sqrt(series.values[lower] * series.values[upper])
    return series._replace(
        sizes=series.sizes[upper], values=medians, is_bound=series.is_bound[upper]
    )


def _across_instances(series: Series, instances: Column) -> Series:
    """Scales each instance's runs to the level of their geometric mean, so that they compare."""
    _, instance_of = np.unique(instances, return_inverse=True)
    _, size_of = np.unique(series.sizes, return_inverse=True)
    if not len(instances) or not instance_of.max():
        return series
    logs = np.log(series.values)
    offsets = np.zeros(instance_of.max() + 1)
    for _ in range(_SWEEPS):
        by_size = np.bincount(size_of, logs - offsets[instance_of]) / np.bincount(size_of)
        offsets = np.bincount(instance_of, logs - by_size[size_of]) / np.bincount(instance_of)
        offsets -= offsets.mean()
    return series._replace(values=np.exp(logs - offsets[instance_of]))
