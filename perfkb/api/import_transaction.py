"""The transaction of an import: runs, attributes, and the dataset's cutoff, criterion and space."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from perfkb.api import contents
from perfkb.api.commits import describe_commits, under_known_names
from perfkb.api.definitions import define
from perfkb.api.summary import Summary, summary
from perfkb.errors import PerfkbError, some
from perfkb.expressions.parser import parse_expression
from perfkb.names import spell_name, spell_number
from perfkb.questions.clauses import Clauses, Named
from perfkb.questions.selection import Selection
from perfkb.questions.verdicts import overruled
from perfkb.readers.ancestry import Repository
from perfkb.readers.descriptions import read_descriptions
from perfkb.readers.options import ImportOptions
from perfkb.readers.tables.cells.table import Table
from perfkb.readers.tables.plan import Plan
from perfkb.readers.traces import BEST_KNOWN, NEGATED, OPTIMUM
from perfkb.store.batch import Batch
from perfkb.store.copying import KNOWLEDGE_BASE
from perfkb.store.loading import Loader
from perfkb.store.matching import meant_by
from perfkb.store.merging import Merging
from perfkb.store.records import OTHER_LIMIT, Attribute, Dataset
from perfkb.store.store import Store


@dataclass(frozen=True)
class Load:
    """What the user has said about the dataset `name`."""

    name: str
    merging: Merging
    cutoff: float | None = None
    using: str | None = None
    missing: str | None = None
    space: str | None = None
    dry_run: bool = False
    repository: Repository | None = None
    must_overlap: bool = True

    @classmethod
    def of(cls, options: ImportOptions, name: str) -> "Load":
        return cls(
            name,
            Merging(options.replace, options.as_repetitions, options.match),
            cutoff=None if options.cutoff == "none" else options.cutoff,
            using=options.using,
            missing=options.missing,
            space=options.space,
            dry_run=options.dry_run,
            repository=None if options.git is None else Repository(Path(options.git)),
        )

    def into(
        self,
        store: Store,
        batches: list[Batch],
        attributes: Sequence[Table],
        plans: Sequence[Plan] = (),
    ) -> Summary:
        """Loads the batches, inside the caller's transaction, and describes the result."""
        loader = Loader(store, self.name, self.merging, self.missing)
        notes: list[str] = []
        for batch in batches:
            try:
                for (kind, name), body in batch.definitions.items():
                    define(store, kind, name, body, self.merging.replace)
                batch = self._in_space(store, batch, loader.dataset)
                if self.repository:
                    batch = under_known_names(batch, loader, self.repository)
                loader.add(batch, self.must_overlap and batch.layout != KNOWLEDGE_BASE)
            except PerfkbError as error:
                raise error.at(place=some(origin.name for origin in batch.origins)) from None
            notes += batch.notes
        for table in attributes:
            self._describe(loader, table)
        if self.repository:
            notes += describe_commits(loader.algorithms, self.repository)
        earlier_space = loader.dataset.space
        dataset = self._settled(loader.finish(), batches)
        store.update_dataset(dataset)
        has_new_space = self.space != earlier_space
        if self.space and has_new_space and (loader.algorithms.earlier or not batches):
            from perfkb.questions.stored_spaces import refuse_stranding

            refuse_stranding(store, self.name, self.space)
        if dataset.criterion:
            # Resolving the criterion refuses one that does not fit the data.
            _ = Selection(store, Clauses((Named(self.name),))).criterion
        notes += loader.notes
        if doubted := overruled(store, dataset):
            notes.append(
                f"Stored as solved, but not believed: {doubted}. `check` names the instances."
            )
        if self.dry_run:
            notes.append("This was a dry run: nothing was stored.")
        description = contents.description(store, dataset, notes=list(dict.fromkeys(notes)))
        changed = _changes(loader)
        return summary(store, dataset, description, batches, plans, changed, self.dry_run)

    def _in_space(self, store: Store, batch: Batch, dataset: Dataset) -> Batch:
        has_options = any(
            attribute.field.role == "option" for attribute in batch.algorithm_attributes
        )
        if space := self.space or (has_options and dataset.space):
            from perfkb.questions.stored_spaces import check_configurations

            return check_configurations(store, space, batch)
        return batch

    def _describe(self, loader: Loader, table: Table) -> None:
        owners = {"instance": loader.instances, "algorithm": loader.algorithms}

        def resolve(owner: str, names: Collection[str]) -> dict[str, str]:
            match = self.merging.match if owner == "instance" else None
            return meant_by(owners[owner], names, match)

        known = {owner: entities.ids for owner, entities in owners.items()}
        found = read_descriptions(table, known, resolve)
        try:
            for attribute in found.attributes:
                owners[found.owner].describe(_signed(attribute, loader), self.merging.replace)
        except PerfkbError as error:
            raise error.at(place=table.name) from None

    def _settled(self, dataset: Dataset, batches: list[Batch]) -> Dataset:
        """The dataset with its cutoff, default criterion, policy and space."""
        stated = [dataset.cutoff, self.cutoff, *(batch.cutoff for batch in batches)]
        cutoffs = [*dict.fromkeys(value for value in stated if value is not None)]
        if len(cutoffs) > 1:
            raise PerfkbError(
                f"the dataset '{self.name}' has the cutoff {spell_number(cutoffs[0])} s, "
                f"but these runs have {spell_number(cutoffs[1])} s",
                hint=OTHER_LIMIT,
            )
        if self.using:
            parse_expression(self.using)
        dataset = dataset._replace(
            cutoff=next(iter(cutoffs), None),
            missing=_first(self.missing, dataset.missing, *(batch.missing for batch in batches)),
            space=_first(self.space, dataset.space, *(batch.space for batch in batches)),
        )
        criterion = _first(self.using, dataset.criterion, *(batch.criterion for batch in batches))
        return dataset._replace(criterion=criterion or _evident_criterion(dataset))


def _signed(attribute: Attribute, loader: Loader) -> Attribute:
    """Negate a known objective value wherever the logs' values were stored negated."""
    negated = loader.instances.values.get(NEGATED, {})
    if attribute.field.name not in (BEST_KNOWN, OPTIMUM) or attribute.field.type != "number":
        return attribute
    values = {
        name: -float(value) if value and negated.get(name) else value
        for name, value in attribute.values.items()
    }
    return Attribute(attribute.field, values)


def _changes(loader: Loader) -> str:
    """Count what happened to the runs, as in `12 added, 3 already there`."""
    merger = loader.merger
    fates = {
        "already there": merger.skipped,
        "replaced": merger.replaced,
        "removed": merger.removed,
    }
    others = [f"{count:,} {fate}" for fate, count in fates.items() if count]
    return ", ".join([f"{merger.added:,} added", *others])


def _first(*values: str | None) -> str | None:
    return next(filter(None, values), None)


def _evident_criterion(dataset: Dataset) -> str | None:
    """The criterion that the first measure's name settles. A direction is never guessed."""
    measures = [stored.field for stored in dataset.fields_of("run", "measure").values()]
    if not measures:
        return "solved"
    if measures[0].name == "time" and dataset.cutoff:
        return "par2"
    verb = {"lower": "minimize", "higher": "maximize", None: None}[measures[0].better]
    return verb and f"{verb}({spell_name(measures[0].name)})"
