"""An import: files are read and checked first, then stored in one short transaction."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from perfkb.errors import PerfkbError, counted, some, unknown
from perfkb.expressions.parser import parse_expression
from perfkb.names import spell_name, spell_number
from perfkb.questions import contents
from perfkb.questions.answer import Answer
from perfkb.questions.clauses import POLICIES, Clauses, Named
from perfkb.questions.scope import Scope
from perfkb.readers.attributes import Descriptions, read_descriptions
from perfkb.readers.formats import read_all
from perfkb.readers.request import Request
from perfkb.readers.source import Source
from perfkb.store.database import reading, write
from perfkb.store.loading import Loader, Merging
from perfkb.store.records import Batch, Dataset
from perfkb.store.store import Store
from perfkb.store.workspace import Workspace


@dataclass(frozen=True)
class Import:
    name: str
    request: Request
    merging: Merging
    using: str | None = None
    missing: str | None = None
    space: str | None = None

    def run(self, path: Path, files: list[Path], attributes: list[Path], dry_run: bool) -> Answer:
        request = self._request(path, bool(files), bool(attributes))
        with Workspace() as workspace:
            batches = read_all([Source(file, workspace, request.encoding) for file in files], request)
            described = {
                str(file): read_descriptions(Source(file, workspace, request.encoding).table) for file in attributes
            }
            answer = write(path, lambda store: self.store(store, batches, described), workspace, keep=not dry_run)
        answer.context["notes"] += ["This was a dry run: nothing was stored."] if dry_run else []
        return answer

    def _request(self, path: Path, has_runs: bool, has_attributes: bool) -> Request:
        """The request, checked, and with the cutoff of the dataset that it adds to."""
        cutoff = self.request.cutoff
        if cutoff is not None and not 0 < cutoff < math.inf:
            raise PerfkbError("the cutoff must be a number of seconds above 0")
        if self.missing not in (None, *POLICIES):
            raise unknown("policy for missing runs", str(self.missing), POLICIES)
        if not (has_runs or has_attributes or self.using or self.missing or self.space):
            raise PerfkbError("name a file to import")
        with reading(path) as store:
            dataset = store.find_dataset(self.name) if has_runs else store.dataset(self.name)
        timed = not (self.using or "").lstrip().startswith(("minimize", "maximize"))
        return replace(self.request, cutoff=cutoff or (dataset.cutoff if dataset else None), needs_cutoff=timed)

    def store(self, store: Store, batches: list[Batch], described: dict[str, Descriptions]) -> Answer:
        """Loads the batches, inside the caller's transaction."""
        loader = Loader(store, self.name, self.merging)
        if self.space:
            store.definition("space", self.space)
        notes = [note for batch in batches for note in batch.notes]
        for batch in batches:
            try:
                loader.add(batch)
            except PerfkbError as error:
                raise error.at(place=some(origin.name for origin in batch.origins)) from None
        for file, descriptions in described.items():
            notes += self._describe(loader, file, descriptions)
        dataset = self._settled(loader.finish(), batches)
        store.update_dataset(dataset)
        if dataset.criterion:
            Scope(store, Clauses(Named(self.name))).criterion  # noqa: B018 - refuses one that does not fit the data
        counts = {"added": loader.added, "already there": loader.skipped, "replaced": loader.replaced}
        read = [("read as", some(dict.fromkeys(batch.layout for batch in batches)))] if batches else []
        changed = ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count or fate == "added")
        return contents.description(store, dataset, [*read, ("this import", changed)], [*notes, *loader.notes])

    def _describe(self, loader: Loader, file: str, descriptions: Descriptions) -> list[str]:
        owner, names, attributes = descriptions
        entities = loader.instances if owner == "instance" else loader.algorithms
        strangers = [name for name in names if name not in entities.ids]
        if len(strangers) == len(names):
            message = f"this describes {some(names, 1)}, but the {owner}s are called {some(entities.ids, 1)}"
            raise PerfkbError(message, place=file, hint=f"Its key is the column '{owner}', 'hash' or else the first.")
        try:
            for attribute in attributes:
                entities.describe(attribute, self.merging.replace)
        except PerfkbError as error:
            raise error.at(place=file) from None
        notes = [f"{file} describes {counted(len(strangers), owner)} without runs: {some(strangers)}."] * bool(
            strangers
        )
        if left := sorted(entities.ids.keys() - set(names)):
            notes.append(f"{file} says nothing about {counted(len(left), owner)}: {some(left)}.")
        return notes

    def _settled(self, dataset: Dataset, batches: list[Batch]) -> Dataset:
        """The dataset with its cutoff, default criterion and policy."""
        stated = [dataset.cutoff, self.request.cutoff, *(batch.cutoff for batch in batches)]
        cutoffs = [*dict.fromkeys(value for value in stated if value is not None)]
        if len(cutoffs) > 1:
            raise PerfkbError(
                f"the dataset '{self.name}' has the cutoff {spell_number(cutoffs[0])} s, but these runs have "
                f"{spell_number(cutoffs[1])} s",
                hint="Runs under different limits cannot be compared: import them under another name.",
            )
        if self.using:
            parse_expression(self.using)
        criterion = self.using or dataset.criterion or next((b.criterion for b in batches if b.criterion), None)
        dataset = dataset._replace(cutoff=next(iter(cutoffs), None), missing=self.missing or dataset.missing)
        return dataset._replace(criterion=criterion or _evident_criterion(dataset), space=self.space or dataset.space)


def _evident_criterion(dataset: Dataset) -> str | None:
    """The criterion that the first measure's name settles. A direction is never guessed."""
    measures = [each.field for each in dataset.fields_of("run", "measure").values()]
    if not measures:
        return "solved"
    if measures[0].name == "time" and dataset.cutoff:
        return "par2"
    verb = {"lower": "minimize", "higher": "maximize", None: None}[measures[0].better]
    return verb and f"{verb}({spell_name(measures[0].name)})"
