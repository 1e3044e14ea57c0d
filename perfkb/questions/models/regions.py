"""The configurations over which a model without a space is questioned: those that the data supports."""

from collections.abc import Mapping
from typing import Any

from perfkb.errors import PerfkbError, some
from perfkb.expressions.circuit import TRUE
from perfkb.influence.model.model import Model
from perfkb.influence.model.options import Column
from perfkb.influence.model.support import avoided_pairs, values_in
from perfkb.names import plain
from perfkb.spaces.encoding import Encoding
from perfkb.spaces.space import Group, Option, Space


def supported(model: Model, columns: Mapping[str, Column] | None) -> Encoding:
    """The measured values, with one member of each one-hot group and no pair that the sample seems to avoid.

    Without data, the values that the model itself knows.
    """
    values = (
        known_values(model)
        if columns is None
        else {name: values_in(each) for name, each in columns.items()}
    )
    options = {}
    for name, taken in values.items():
        present = tuple(plain(value) for value in taken if value is not None)
        kind = model.options.by_name[name].kind if name in model.options.by_name else "numeric"
        if present:
            kind = "categorical" if isinstance(present[0], str) else kind
            options[name] = Option(kind, present, "true" if None in taken else None)
    groups = [
        Group(g.name, g.members, g.parent)
        for g in model.options.groups_in(columns or {})
        if {*g.members} <= options.keys()
    ]
    # Since its `when` is not enforced, an option that may be absent is free to be.
    encoding = Encoding(Space(options, (), tuple(groups)), enforced=False)

    def holds(name: str, *wanted: Any) -> int:
        return encoding.any([encoding.literal(name, value) for value in wanted])

    for group in groups:
        _, one, two = encoding.at_least([holds(member, 1) for member in group.members], 2)
        parent = holds(group.parent, 1) if group.parent and group.parent in options else TRUE
        for literal in (-two, encoding.any([one, -parent]), encoding.any([-one, parent])):
            encoding.add(literal)
    for pair in model.avoided if columns is None else avoided_pairs(columns, wary=True):
        encoding.add(-encoding.all(holds(each.option, *each.values) for each in pair))
    return encoding


def known_values(model: Model) -> dict[str, tuple[Any, ...]]:
    """The values of each option, for a model that has neither data nor a space."""
    values = {
        name: model.measured.get(name) or (*option.values, *[None] * option.may_be_absent)
        for name, option in model.options.by_name.items()
    }
    if unknown := [name for name in model.used_options if not values[name]]:
        raise PerfkbError(
            f"nothing says which values {some(unknown, 8)} can take",
            hint="Name a space with `space = NAME`, or a dataset with `from`. Declare binary options with --binary.",
        )
    return {name: each for name, each in values.items() if each}
