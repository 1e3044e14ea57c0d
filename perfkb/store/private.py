"""The columns that say more than performance: host names, and what programs printed."""

import re

from perfkb.store.records import Dataset, StoredField
from perfkb.store.store import Store

_NAMES = {
    "host names": re.compile(r"(machine|host|node|computer)(name)?"),
    "raw output": re.compile(r"(raw)?output|stdout|stderr"),
}


def private_content(stored: StoredField) -> str | None:
    """What a field holds that is published only on request. Options and measures are the data itself."""
    field = stored.field
    if field.type != "text" or field.role not in ("source", "attribute", "derived"):
        return None
    name = re.sub(r"[\W_]", "", field.name.lower())
    return next((content for content, names in _NAMES.items() if names.fullmatch(name)), None)


class PublicStore(Store):
    """A store whose datasets seem to lack their private fields."""

    def find_dataset(self, name: str) -> Dataset | None:
        dataset = super().find_dataset(name)
        return dataset and dataset._replace(fields=tuple(each for each in dataset.fields if not private_content(each)))
