"""The verbs for datasets."""

from collections.abc import Sequence

from perfkb.answers.answer import Answer
from perfkb.api import contents
from perfkb.api.exporting import ExportVerbs
from perfkb.api.gate_options import GateOptions
from perfkb.api.keywords import takes_files_and
from perfkb.options import several
from perfkb.readers.options import ImportOptions, Input
from perfkb.store.database import reading, write


class DatasetVerbs(ExportVerbs):
    @takes_files_and(ImportOptions)
    def import_(self, options: ImportOptions, *files: Input) -> Answer:
        """Adds the runs of files or DataFrames to the dataset `name`, all or nothing.

        The arguments are the flags of `perfkb import`. `columns` gives roles by header, `statuses`
        statuses by word, and `members` names an archive's members or a workbook's sheets. Where the
        data leaves a point open, this raises `Unclear`, each of whose `offers` has the further
        arguments that settle it. The answer says what was understood.

        Another knowledge base is merged in, and needs no `name`.
        A path with names in braces is a pattern of logs, in which `metrics` (NAME=REGEX) are found.
        """
        from perfkb.api.importing import run_import

        return run_import(self.path, files, options)

    @takes_files_and(GateOptions)
    def gate(self, options: GateOptions, *files: Input) -> Answer:
        """Judges one build's files against a `history`, or against the files of a `base`.

        Nothing is stored. The answer has a `verdict` for each benchmark, and `holds` unless one is
        `worse`. Its `to_markdown()` is a comment for a pull request.
        """
        from perfkb.api.gating import run_gate

        return run_gate(self.path, files, options)

    def list(self) -> Answer:
        with reading(self.path) as store:
            return contents.datasets(store)

    def describe(self, dataset: str | None = None) -> Answer:
        from perfkb.api.inventory import inventory

        with reading(self.path) as store:
            return inventory(store, store.dataset(dataset))

    def drop(
        self,
        dataset: str,
        *,
        algorithms: Sequence[str] | None = None,
        instances: Sequence[str] | None = None,
    ) -> None:
        """Removes a dataset, or only some of it, and leaves no trace of that in the file.

        An empty list removes nothing. Models that were learned from the dataset stay.
        """
        from perfkb.measuring.journal import discard_journal
        from perfkb.measuring.output_log import OutputLog
        from perfkb.store.removal import remove

        if algorithms is not None or instances is not None:
            names = {"algorithm": several(algorithms), "instance": several(instances)}
            write(self.path, lambda store: remove(store, store.dataset(dataset), names))
            return
        write(self.path, lambda store: store.drop_dataset(dataset))
        discard_journal(self.path, dataset)
        OutputLog(self.path, dataset).discard()
