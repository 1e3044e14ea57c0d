"""The names that a knowledge base knows, for completion and help."""

from typing import NamedTuple

from perfkb.names import natural
from perfkb.questions.catalogue import Catalogue, Question
from perfkb.questions.judging import criterion_texts
from perfkb.store.records import Dataset
from perfkb.store.store import Store

Names = dict[str, dict[str, list[str]]]
"""For runs, instances and algorithms: each field, with the values of one that holds text."""

_MOST_VALUES = 20_000


class Vocabulary(NamedTuple):
    """The names that the shell completes. `criteria` has each criterion's TOML."""

    questions: dict[str, Question]
    criteria: dict[str, str]
    models: list[str]
    datasets: dict[str, Names]


def vocabulary_of(store: Store) -> Vocabulary:
    catalogue = Catalogue(store)
    return Vocabulary(
        {name: catalogue[name] for name in catalogue.names()},
        dict(sorted(criterion_texts(store).items())),
        [*store.definitions("model")],
        {name: _names(store, store.dataset(name)) for name in store.dataset_names()},
    )


def _names(store: Store, dataset: Dataset) -> Names:
    def values(owner: str, column: str) -> list[str]:
        found = store.workspace.column(
            f"""select distinct {column} from {dataset.table(owner)}
            where {column} is not null order by 1 limit {_MOST_VALUES}"""
        )
        return sorted(found, key=natural)

    names: Names = {"run": {name: [] for name in dataset.fields_of("run", "measure")}}
    for owner in ("instance", "algorithm"):
        fields = dataset.fields_of(owner).items()
        names[owner] = {
            name: values(owner, stored.column) if stored.field.type == "text" else []
            for name, stored in fields
        }
        names[owner]["name"] = values(owner, "name")
    return names
