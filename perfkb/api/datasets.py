"""The verbs for datasets."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from perfkb.answers.answer import Answer
from perfkb.api import contents
from perfkb.api.exporting import ExportVerbs
from perfkb.api.verbs import File
from perfkb.store.database import reading, write

if TYPE_CHECKING:
    from pandas import DataFrame


class DatasetVerbs(ExportVerbs):
    def import_(
        self,
        *files: "File | DataFrame",
        name: str,
        cutoff: float | None = None,
        attributes: "File | DataFrame | Sequence[File | DataFrame]" = (),
        measures: Sequence[str] = (),
        instances: Sequence[str] = (),
        algorithm: str | None = None,
        columns: Mapping[str, str] | None = None,
        statuses: Mapping[str, str] | None = None,
        metrics: Sequence[str] = (),
        space: str | None = None,
        using: str | None = None,
        missing: str | None = None,
        match: str | None = None,
        members: Sequence[str] = (),
        plan: File | None = None,
        save_plan: File | None = None,
        reader: str | None = None,
        across: str | None = None,
        header: str | int | None = None,
        ragged: bool = False,
        encoding: str | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        totals: str | None = None,
        spellings: str | None = None,
        replace: bool = False,
        as_repetitions: bool = False,
        dry_run: bool = False,
    ) -> Answer:
        """Adds the runs of files or DataFrames to the dataset `name`, all or nothing.

        The arguments are the flags of `perfkb import`. `columns` gives roles by header, `statuses`
        statuses by word, and `members` names an archive's members or a workbook's sheets. Where the
        data leaves a point open, this raises `Unclear`, each of whose `offers` has the further
        arguments that settle it. The answer says what was understood.

        A path with names in braces is a pattern of logs, in which `metrics` (NAME=REGEX) are found.
        """
        options = {key: value for key, value in locals().items() if key not in ("self", "files")}
        repeated = ("measures", "instances", "members", "metrics")
        options |= {key: _listed(options[key]) for key in repeated}
        options["attributes"] = attributes if isinstance(attributes, list | tuple) else [attributes]
        from perfkb.api.import_options import ImportOptions
        from perfkb.api.importing import run_import

        return run_import(self.path, files, ImportOptions(**options))

    def list(self) -> Answer:
        with reading(self.path) as store:
            return contents.datasets(store)

    def describe(self, dataset: str | None = None) -> Answer:
        from perfkb.api.inventory import inventory

        with reading(self.path) as store:
            return inventory(store, store.dataset(dataset))

    def drop(self, dataset: str) -> None:
        """Removes a dataset, and leaves no trace of it in the file.

        Models that were learned from it stay.
        """
        from perfkb.measuring.journal import discard_journal

        write(self.path, lambda store: store.drop_dataset(dataset))
        discard_journal(self.path, dataset)


def _listed(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
