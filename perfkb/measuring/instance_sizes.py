"""The size of each instance's file, as an attribute for `scaling` and `learn`."""

import os
from collections.abc import Collection, Iterable

from perfkb.store.records import Attribute, Field
from perfkb.store.store import Store

NAMES = ("size", "instance_size")
"""The second is for a campaign that has a metric or an option called like the first."""


def size_attributes(
    store: Store, dataset: str, files: Iterable[str], taken: Collection[str]
) -> list[Attribute]:
    """In bytes. None if the names are `taken`, or hold other values, which are then the user's."""
    sizes = {}
    for file in files:
        try:
            sizes[file] = float(os.path.getsize(file))
        except OSError:
            continue
    name = next((each for each in NAMES if each not in taken), None)
    if not sizes or not name or _differs(store, dataset, name, sizes):
        return []
    return [Attribute(Field(name, "number", "attribute"), sizes)]


def _differs(store: Store, dataset: str, name: str, sizes: dict[str, float]) -> bool:
    found = store.find_dataset(dataset)
    stored = found and found.fields_of("instance").get(name)
    if not (found and stored):
        return False
    column = stored.column
    rows = store.workspace.rows(
        f"select name, {column} from {found.table('instance')} where {column} is not null"
    )
    return stored.field.type != "number" or any(
        sizes.get(each, size) != size for each, size in rows
    )
