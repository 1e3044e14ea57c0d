"""Attributes of instances, such as a size, that a model takes as options beside the algorithm's."""

from collections.abc import Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, unknown
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import column_of
from perfkb.names import spell_name, spell_value
from perfkb.questions.clauses import Named
from perfkb.questions.selection import Selection


class InstanceGroups(NamedTuple):
    """Instances that agree in the attributes, as their `positions`, with a column for each."""

    positions: list[list[int]]
    columns: dict[str, Column]
    labels: list[str]


def check_attribute(selection: Selection, attribute: Named) -> None:
    known = selection.dataset.fields_of("instance")
    if attribute.name not in known:
        raise unknown("attribute of instances", attribute.name, known, attribute.span)


def groups_of(
    selection: Selection, instances: Sequence[str], attributes: Sequence[str]
) -> InstanceGroups:
    """Without attributes, all instances are one group."""
    if not attributes:
        return InstanceGroups([list(range(len(instances)))], {}, [""])
    columns = [selection.columns("instance")[name] for name in attributes]
    selected = ", ".join(column.text for column in columns)
    rows = selection.workspace.rows(
        f"select name, {selected} from {selection.groups.chosen('instance')}"
    )
    values_of = {name: tuple(values) for name, *values in rows}
    for at, name in enumerate(attributes):
        if lacking := sum(values_of[instance][at] is None for instance in instances):
            raise PerfkbError(
                f"{name} is unknown for {counted(lacking, 'instance')}",
                hint=f"Leave them out with `where {spell_name(name)} is not null`.",
            )
    positions: dict[tuple[float | str, ...], list[int]] = {}
    for position, instance in enumerate(instances):
        positions.setdefault(values_of[instance], []).append(position)
    settings = sorted(positions)
    by_name = {
        name: column_of([each[at] for each in settings], isinstance(settings[0][at], str))
        for at, name in enumerate(attributes)
    }
    labels = [
        ", ".join(
            f"{name} = {spell_value(value)}" for name, value in zip(attributes, each, strict=True)
        )
        for each in settings
    ]
    return InstanceGroups([positions[each] for each in settings], by_name, labels)
