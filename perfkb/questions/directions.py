"""Which way each of a dataset's measures is better, as far as anyone has said."""

from perfkb.criteria.measures import SIGNS, UNKNOWN, is_resource, stated_by
from perfkb.store.records import Dataset


def stated_directions(dataset: Dataset) -> dict[str, str]:
    """Return `lower` or `higher` by measure, as the dataset's criterion or its file has it."""
    fields = [stored.field for stored in dataset.fields_of("run").values()]
    stated = {field.name: field.better for field in fields if field.better}
    return stated | stated_by(dataset.criterion)


def measure_signs(dataset: Dataset) -> dict[str, int]:
    """Return 1 for each measure that is better when higher, -1 when lower, and else `UNKNOWN`."""
    signs = dict.fromkeys(dataset.fields_of("run", "measure"), UNKNOWN)
    for name in dataset.fields_of("run"):
        if is_resource(name) or name.lower() == "cost":
            signs[name] = SIGNS["lower"]
    return signs | {name: SIGNS[better] for name, better in stated_directions(dataset).items()}
