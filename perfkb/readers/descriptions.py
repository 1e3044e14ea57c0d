"""A file of attributes, which describes instances or algorithms."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.readers import vocabulary
from perfkb.readers.attributes import attributes_of
from perfkb.readers.roles import require_name, without_index
from perfkb.readers.table import Table
from perfkb.readers.totals import without_total_rows
from perfkb.store.records import Attribute


class Descriptions(NamedTuple):
    """Of which `owner`, instance or algorithm, and of which of them."""

    owner: str
    names: list[str]
    attributes: list[Attribute]


def read_descriptions(table: Table, known: Callable[[str], Collection[str]]) -> Descriptions:
    """The key is the first likely column that holds some of the names that are `known` for its owner."""
    table = without_total_rows(without_index(table, keep_key=True))
    table.require_whole_rows()
    if len(table.columns) < 2:
        raise PerfkbError("there is only one column, so there are no attributes", place=table.name)
    tried = {}
    for owner, key in _keys(table):
        names = tried[owner, key] = [name for (name,) in table.select(f"distinct c{key}", "order by 1") if name]
        if any(map(known(owner).__contains__, names)):
            break
    else:
        (owner, key), names = next(iter(tried.items()))
        message = f"this describes {some(names, 1)}, but the {owner}s are called {some(known(owner), 1)}"
        hint = f"Its key is the column '{table.header[key]}'. Name another with --column NAME={owner}."
        raise PerfkbError(message, place=table.name, hint=hint)
    table.require_filled(key)
    others = [column for column in table.columns if column != key]
    for column in others:
        require_name(table, column)
    return Descriptions(owner, names, attributes_of(table, f"c{key}", others))


def _keys(table: Table) -> list[tuple[str, int]]:
    owners = {"instance": vocabulary.INSTANCE, "algorithm": vocabulary.ALGORITHM}
    stated = [(owner, column) for owner in owners for column in table.having(owner)]
    usual = [(owner, table.find([name])) for owner, names in owners.items() for name in names]
    vague = (table.find(["name", "id", *vocabulary.INSTANCE_TOO, *vocabulary.WORKLOAD]), table.columns[0])
    found = [*usual, *((owner, column) for column in vague for owner in owners)]
    return stated or list(dict.fromkeys((owner, column) for owner, column in found if column is not None))
