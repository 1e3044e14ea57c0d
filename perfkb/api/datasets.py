"""The verbs for datasets."""

import os
from collections.abc import Sequence
from pathlib import Path

from perfkb.api.verbs import File, Verbs
from perfkb.questions import contents
from perfkb.questions.answer import Answer
from perfkb.store.database import reading, write


class DatasetVerbs(Verbs):
    def import_(
        self,
        *files: File,
        name: str,
        cutoff: float | None = None,
        attributes: File | Sequence[File] = (),
        measures: Sequence[str] = (),
        instances: Sequence[str] = (),
        algorithm: str | None = None,
        space: str | None = None,
        using: str | None = None,
        missing: str | None = None,
        match: str | None = None,
        reader: str | None = None,
        encoding: str | None = None,
        replace: bool = False,
        as_repetitions: bool = False,
        dry_run: bool = False,
    ) -> Answer:
        """Adds the files' runs to the dataset `name`, all or nothing, and says what it understood."""
        from perfkb.api.importing import Import
        from perfkb.readers.request import Request
        from perfkb.store.loading import Merging

        described = [attributes] if isinstance(attributes, str | os.PathLike) else attributes
        request = Request(
            cutoff,
            measures=_listed(measures),
            instances=_listed(instances),
            algorithm=algorithm,
            reader=reader,
            encoding=encoding,
        )
        job = Import(name, request, Merging(replace, as_repetitions, match), using, missing, space)
        return job.run(self.path, [*map(Path, files)], [*map(Path, described)], dry_run)

    def list(self) -> Answer:
        with reading(self.path) as store:
            return contents.datasets(store)

    def describe(self, dataset: str | None = None) -> Answer:
        with reading(self.path) as store:
            return contents.description(store, store.dataset(dataset))

    def drop(self, dataset: str) -> None:
        """Removes a dataset with all its runs. Models that were learned from it stay."""
        write(self.path, lambda store: store.drop_dataset(dataset))


def _listed(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
