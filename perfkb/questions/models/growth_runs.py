"""The runs that `scaling` and `speedup` read: their sizes and scores, by algorithm."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perfkb.basis import Basis
from perfkb.errors import PerfkbError, counted
from perfkb.influence.arrays import Column
from perfkb.influence.growth.runs import Runs
from perfkb.names import natural, spell_name, spell_number
from perfkb.questions.clauses import Named
from perfkb.questions.models.samples import better_in, measure_of, refuse_pooled_revisions
from perfkb.questions.selection import Selection

ONLY_SERIES = "(all)"


class Series(NamedTuple):
    """The runs of some `algorithms` that differ only in size."""

    algorithms: list[str]
    runs: Runs


class GrowthRuns(NamedTuple):
    """`of_instances` names the sizes that the instances have. Of a rate, more is better."""

    series: dict[str, Series]
    of_instances: tuple[str, ...]
    is_rate: bool
    basis: Basis


class _Size(NamedTuple):
    """The SQL for a size, over the table of its `owner`."""

    name: str
    owner: str
    sql: str


_NUMBER_IN_NAME = "try_cast(name as double)"


def growth_runs(selection: Selection, names: Sequence[Named]) -> GrowthRuns:
    """Each size is an option, an attribute of the instances, or the number in a name."""
    sizes = [_size(selection, name) for name in names]
    if len({(size.owner, size.sql) for size in sizes}) < len(sizes):
        raise PerfkbError("these two sizes are the same", span=names[-1].span)
    refuse_pooled_revisions(selection)
    fetched = _fetch(selection)
    at = np.column_stack([_values_of(selection, size, fetched[size.owner]) for size in sizes])
    values, is_bound = fetched["score"], fetched["is_timeout"]
    is_solved = ~np.isnan(values)
    if selection.criterion.criterion.measure == "time" and is_solved.any():
        # Without a record of the limit, it was at least the longest time of a solved run.
        values = np.where(is_bound, selection.judging.cutoff or values[is_solved].max(), values)
    runs = Runs(at, values, is_bound, fetched["instance"])
    is_usable = ((at > 0) & np.isfinite(at)).all(axis=1) & ~(values <= 0)

    series = {}
    options = [size.name for size in sizes if size.owner == "algorithm"]
    for label, members in _algorithms_by_series(selection, options).items():
        own = np.isin(fetched["algorithm"], list(members))
        if own.any():
            series[label] = Series(list(members.values()), runs.take(own & is_usable))

    notes = [
        f"{spell_name(size.name)} is the number that names each {size.owner}."
        for size in sizes
        if size.sql == _NUMBER_IN_NAME
    ]
    if count := int(np.sum(~is_usable)):
        needed = " and ".join([*(size.name for size in sizes), "score"])
        notes.append(f"Left out: {counted(count, 'run')} without a positive {needed}.")
    basis = replace(
        selection.basis,
        criterion=selection.judging.criterion_label,
        instances=len(np.unique(runs.instances)),
        algorithms=sum(len(own.algorithms) for own in series.values()),
        measure=selection.criterion.criterion.measure or measure_of(selection),
    )
    of_instances = tuple(size.name for size in sizes if size.owner == "instance")
    return GrowthRuns(series, of_instances, better_in(selection) == 1, basis.noting(*notes))


def _size(selection: Selection, named: Named) -> _Size:
    try:
        owner = selection.owner_of(named)
    except PerfkbError:
        # A table's column of instances or algorithms does not keep its header.
        for owner in ("instance", "algorithm"):
            if _are_named_by_numbers(selection, owner):
                return _Size(named.name, owner, _NUMBER_IN_NAME)
        raise
    column = None if owner == "run" else selection.columns(owner).get(named.name)
    if column is None or column.type != "number":
        raise PerfkbError(f"'{named.name}' is not a number, so it is no size", span=named.span)
    return _Size(named.name, owner, column.text)


def _are_named_by_numbers(selection: Selection, owner: str) -> bool:
    query = f"select bool_and({_NUMBER_IN_NAME} is not null) from {selection.groups.chosen(owner)}"
    return bool(selection.workspace.value(query))


def _fetch(selection: Selection) -> dict[str, Column]:
    """Fetch each run's algorithm and instance, its score if solved, and whether time ran out."""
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


def _values_of(selection: Selection, size: _Size, ids: Column) -> Column:
    query = f"select id, {size.sql} from {selection.groups.chosen(size.owner)}"
    by_id = dict(selection.workspace.rows(query))
    table = np.full(max(by_id, default=0) + 1, np.nan)
    table[list(by_id)] = np.array(list(by_id.values()), float)
    return np.asarray(table[ids])


def _algorithms_by_series(selection: Selection, options: list[str]) -> dict[str, dict[int, str]]:
    """Return their names by their ids. A series agrees in all options but the sizes.

    An option that follows from the sizes, as cores do from nodes, does not divide them.
    """
    chosen = selection.groups.chosen("algorithm")
    if not options:
        rows = selection.workspace.rows(f"select name, id from {chosen}")
        return {name: {number: name} for name, number in sorted(rows, key=lambda r: natural(r[0]))}
    fields = selection.dataset.fields_of("algorithm")
    roles = {fields[name].field.role for name in options if name in fields}
    columns = {name: own.column for name, own in fields.items() if own.field.role in roles}
    selected = ", ".join(["id", "name", *columns.values()])
    rows = selection.workspace.rows(f"select {selected} from {chosen} order by name")
    settings = [dict(zip(columns, row[2:], strict=True)) for row in rows]

    def count_settings(names: list[str]) -> int:
        return len({tuple(map(own.get, names)) for own in settings})

    free = [name for name in columns if count_settings([*options, name]) > count_settings(options)]
    members: dict[str, dict[int, str]] = defaultdict(dict)
    for (number, name, *_), own in zip(rows, settings, strict=True):
        label = ",".join(
            f"{option}={value if isinstance(value, str) else spell_number(value)}"
            for option in free
            if (value := own[option]) is not None
        )
        members[label or ONLY_SERIES][number] = name
    return {label: members[label] for label in sorted(members, key=natural)}
