"""A file of attributes, which describes instances or algorithms."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.readers import vocabulary
from perfkb.readers.tables import hints
from perfkb.readers.tables.attributes import attributes_of
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.reading import plain_columns
from perfkb.readers.tables.roles import stated_roles
from perfkb.store.records import Attribute

Resolver = Callable[[str, Collection[str]], dict[str, str]]
"""Given `instance` or `algorithm` and a file's names, the dataset's name for those that it has."""


class Descriptions(NamedTuple):
    """The attributes of an `owner`, instance or algorithm, by the dataset's names."""

    owner: str
    attributes: list[Attribute]


def read_descriptions(
    table: Table, known: Mapping[str, Collection[str]], resolve: Resolver
) -> Descriptions:
    """Read the attributes by the first likely column that holds some `known` names."""
    table, columns = plain_columns(table)
    if len(columns) < 2:
        raise PerfkbError("there is only one column, so there are no attributes", place=table.name)
    keys = _keys(table, columns[0])
    for owner, key in keys:
        if meant := resolve(owner, table.counts(key)):
            break
    else:
        owner, key = keys[0]
    table.require_filled(key)
    strangers = sorted(table.counts(key).keys() - meant.keys())
    if not meant:
        raise PerfkbError(
            f"this describes {some(strangers, 1)}, "
            f"but the {owner}s are called {some(known[owner], 1)}",
            place=table.name,
            hint=f"Its key is the column '{table.header[key]}'. "
            f"Name another with --column NAME={owner}.",
        )
    others = [column for column in columns if column != key]
    if strangers:
        table.note(f"describes {counted(len(strangers), owner)} without runs: {some(strangers)}.")
    if left := sorted(set(known[owner]) - set(meant.values())):
        table.note(f"says nothing about {counted(len(left), owner)}: {some(left)}.")
    return Descriptions(owner, attributes_of(table, f"c{key}", others, meant))


def _keys(table: Table, first: int) -> list[tuple[str, int]]:
    """Return the columns that may be the key, each with its owner, likeliest first."""
    owners = {"instance": vocabulary.INSTANCE, "algorithm": vocabulary.ALGORITHM}
    stated = [
        (role.kind, column) for column, role in stated_roles(table).items() if role.kind in owners
    ]
    if stated:
        return stated
    usual = [(owner, table.find([name])) for owner, names in owners.items() for name in names]
    naming_words = f"name|id|version|{hints.INSTANCE_TOO}"
    named = [n for n in table.columns if hints.says(table.header[n], naming_words)]
    vague = (*named, first)
    found = [*usual, *((owner, column) for column in vague for owner in owners)]
    return [(owner, column) for owner, column in dict.fromkeys(found) if column is not None]
