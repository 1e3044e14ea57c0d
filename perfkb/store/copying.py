"""Another knowledge base's datasets, as batches for this one."""

from pathlib import Path

from perfkb.names import SETTINGS
from perfkb.store.batch import Batch
from perfkb.store.entities import Entities
from perfkb.store.matching import names_from_options
from perfkb.store.records import Attribute, Dataset, NameParts
from perfkb.store.store import Store

KNOWLEDGE_BASE = "knowledge base"
_MAGIC = slice(8, 12)


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(_MAGIC.stop)[_MAGIC] == b"DUCK"


def batch_of(store: Store, dataset: Dataset) -> Batch:
    """Stage the dataset's runs in the workspace, where they outlast the attached file."""
    fields = dataset.stored_of("run").values()
    values = "".join(f", r.{stored.column} as v{at}" for at, stored in enumerate(fields))
    runs = store.workspace.stage(
        f"""select a.name as algorithm, i.name as instance, repetition, status::text as status,
            answer {values}
        from {dataset.table("run")} r
        join {dataset.table("algorithm")} a on a.id = r.algorithm
        join {dataset.table("instance")} i on i.id = r.instance"""
    )
    algorithms, instances = (Entities(store, dataset, owner) for owner in ("algorithm", "instance"))
    names = list(algorithms.ids)
    has_options = bool(dataset.fields_of("algorithm", "option"))
    is_configured = has_options and names_from_options(algorithms) == names
    batch = Batch(
        KNOWLEDGE_BASE,
        f"from {runs}",
        [stored.field for stored in fields],
        numbered=True,
        configured=is_configured,
        named_by_options=is_configured,
        repeats=True,
        instance_attributes=_attributes(instances),
        algorithm_attributes=_attributes(algorithms),
        cutoff=dataset.cutoff,
        criterion=dataset.criterion,
        missing=dataset.missing,
        space=dataset.space,
        names={"algorithm": names, "instance": list(instances.ids)},
    )
    described = batch.algorithm_attributes
    if settings := [attribute for attribute in described if attribute.field.name in SETTINGS]:
        bases = dict(zip(names, names, strict=True))
        batch.name_parts["algorithm"] = NameParts(bases, None, settings, (), ())
    return batch


def _attributes(entities: Entities) -> list[Attribute]:
    """Return those that were given. The others are derived from the runs anew."""
    given = (field for field in entities.fields.values() if field.role != "derived")
    return [Attribute(field, entities.values[field.name]) for field in given]
