"""Adds batches of runs to a dataset, inside one transaction."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from perfkb.errors import PerfkbError, some
from perfkb.expressions.sql import number_as_text
from perfkb.store.batch import Batch
from perfkb.store.derivation import Derivation
from perfkb.store.entities import Entities
from perfkb.store.matching import configured_as, matching, names_from_options
from perfkb.store.merging import Coverage, Merging
from perfkb.store.name_parts import Naming
from perfkb.store.records import SQL_TYPES, TRACE, Attribute, Dataset, StoredField
from perfkb.store.store import OWNERS, Store
from perfkb.store.traces import Trace
from perfkb.store.writing import Incoming, Writer


class _Entered(NamedTuple):
    """A batch's instances or algorithms. `table` has their ids by the batch's names.

    They `meet` the dataset if it had any of them before the import, and `are_new` if no earlier
    batch had any either.
    """

    names: list[str]
    table: str
    meet: bool
    are_new: bool


class Loader:
    """Call `add` for each batch, describe `instances` and `algorithms` further, then `finish`."""

    def __init__(
        self, store: Store, name: str, merging: Merging, missing: str | None = None
    ) -> None:
        if merging.replace and merging.as_repetitions:
            raise PerfkbError("--replace and --as-repetitions exclude each other")
        self._store, self._db, self._merging = store, store.workspace, merging
        self.dataset = dataset = store.find_dataset(name) or store.create_dataset(name)
        self.instances = Entities(store, dataset, "instance")
        self.algorithms = Entities(store, dataset, "algorithm")
        self._owners = (self.instances, self.algorithms)
        self._naming = {
            entities.owner: Naming(entities, merging.replace) for entities in self._owners
        }
        self._runs, self._fields = dataset.table("run"), dataset.stored_of("run")
        self._incoming: list[Incoming] = []
        self._writer = Writer(self._db, dataset, *self._owners, merging, missing or dataset.missing)
        self.merger = self._writer.merger
        self.notes: list[str] = []

    def add(self, batch: Batch, must_overlap: bool = True) -> None:
        instances = self._enter(self.instances, batch, batch.instance_attributes)
        algorithms = self._enter(self.algorithms, batch, batch.algorithm_attributes)
        if must_overlap and self.instances.earlier and not (instances.meet or algorithms.meet):
            theirs, mine = some(instances.names, 1), some(self.instances.stored_names(), 1)
            raise PerfkbError(
                "this shares neither an instance nor an algorithm with the dataset "
                f"'{self.dataset.name}': its instances are called {theirs}, the dataset's {mine}",
                hint="Join the instances by an attribute with --match ATTRIBUTE, "
                "or choose another name with --as.",
            )
        measures = [name for name, stored in self._fields.items() if stored.field.role == "measure"]
        columns = "".join(f", {self._place(batch, number)}" for number in range(len(batch.fields)))
        select = f"""
            select a.id as algorithm, i.id as instance, repetition::bigint as repetition,
                status, answer {columns}
            from ({batch.runs}) r
            join {instances.table} i on r.instance = i.name
            join {algorithms.table} a on r.algorithm = a.name"""
        coverage = self._coverage(batch, select, measures)
        apart = instances.are_new or algorithms.are_new
        self._incoming.append(Incoming(batch, select, apart, coverage))

    def names_in(self, batch: Batch, owner: str) -> list[str]:
        """Return the batch's instances or algorithms, in the file's order."""
        return batch.names.get(owner) or self._db.column(
            f"""select {owner}
            from (select {owner}, row_number() over () as place from ({batch.runs}))
            group by 1 order by min(place)"""
        )

    def _enter(self, entities: Entities, batch: Batch, attributes: list[Attribute]) -> _Entered:
        """Adds and describes the batch's instances or algorithms, under the dataset's names."""
        owner, known = entities.owner, len(entities.ids)
        # Ids keep the file's order, in which a history has its commits. Configurations have none.
        names = self.names_in(batch, owner)
        if owner == "algorithm" and batch.configured:
            names = sorted(names)
        naming, parts = self._naming[owner], batch.name_parts.get(owner)
        meant = dict(batch.aliases) if owner == "algorithm" else {}
        follows_options = False
        if owner == "instance" and self._merging.match:
            meant, parts = matching(entities, names, self._merging.match), None
        elif owner == "algorithm" and batch.configured:
            meant = configured_as(entities, names, attributes, batch.conditional)
            if known and batch.named_by_options:
                follows_options = names_from_options(entities) == list(entities.ids)
        elif parts:
            reruns = any(name in self.algorithms.ids for name in batch.names.get("algorithm", ()))
            bases = {name: meant.get(base, base) for name, base in parts.bases.items()}
            meant |= naming.settle(names, parts._replace(bases=bases), reruns, self._fields)

        ids = entities.add([meant.get(name, name) for name in names])
        self._describe(entities, attributes, meant)
        if parts:
            naming.record(parts, meant)
        if follows_options:  # an option that looked binary may now have a third value
            naming.rename(dict(zip(entities.ids, names_from_options(entities), strict=True)))
        table = self._db.stage_columns({"name": ("text", names), "id": ("integer", ids)})
        first = min(ids, default=known)
        meet = first < entities.earlier or naming.has_renamed
        return _Entered(names, table, meet, are_new=first >= known)

    def _describe(
        self, entities: Entities, attributes: Sequence[Attribute], meant: Mapping[str, str]
    ) -> None:
        for field, values in attributes:
            if meant:
                values = {meant.get(name, name): value for name, value in values.items()}
            if field.name == "answer":  # runs that do not know the answer take none back
                stored = entities.values.get("answer", {})
                ignorant = {name for name in stored if values.get(name) == "unknown"}
                values = {name: value for name, value in values.items() if name not in ignorant}
            entities.describe(Attribute(field, values), self._merging.replace)

    def finish(self) -> Dataset:
        """Writes the runs as they were given, and the attributes that follow from them."""
        repeated = self._write_runs()
        fields = list(self._fields.values())
        for entities in self._owners:
            self._derive(entities)
            placed = entities.save(self.dataset.table(entities.owner), len(fields))
            fields += [StoredField(at, entities.owner, field) for at, field in placed.items()]
            self.notes += [*self._naming[entities.owner].notes, *entities.notes()]
        self.dataset = self._store.set_fields(self.dataset, fields)._replace(repeated=repeated)
        self._store.update_dataset(self.dataset)
        self._store.changed_tables.update(map(self.dataset.table, OWNERS))
        overwritten = any(entities.has_overwritten for entities in self._owners)
        if overwritten or self.merger.replaced or self.merger.removed:
            self._store.has_removed = True
        return self.dataset

    def _write_runs(self) -> bool:
        """Returns whether some pair of the dataset then has several."""
        repeated = self.dataset.repeated
        for incoming in self._incoming:
            try:
                repeated |= self._writer.write(incoming, self._fields)
            except PerfkbError as error:
                raise error.at(place=_files([incoming])) from None
        self._record_sources()
        self.notes += [*self._writer.notes, *self.merger.notes]
        if all(pending.apart for pending in self._incoming):
            return repeated
        return self._writer.has_repetitions()

    def _record_sources(self) -> None:
        batches = [incoming.batch for incoming in self._incoming]
        rows = dict.fromkeys(
            (*origin, batch.layout) for batch in batches for origin in batch.origins
        )
        self._db.run(
            """insert into kb.main.sources
            select ?, row[1], row[2], row[3] from unnest(from_json(?, '[["text"]]')) t(row)
            except from kb.main.sources""",
            self.dataset.id,
            json.dumps(list(rows)),
        )

    def _derive(self, entities: Entities) -> None:
        derivation = Derivation(self._db, self._runs, entities)
        derivation.derive(self._fields.values())
        is_insisted_on = self._merging.replace or self._merging.as_repetitions
        if entities is self.instances and not is_insisted_on:
            try:
                derivation.refuse_losing_labels(self.algorithms.earlier)
            except PerfkbError as error:
                raise error.at(place=_files(self._incoming)) from None
        self.notes += derivation.notes

    def _coverage(self, batch: Batch, select: str, measures: list[str]) -> Coverage:
        """Return what the batch says of its runs. The dataset had the `measures` before it."""
        given = {field.name for field in batch.fields}
        theirs = [field.name for field in batch.fields if field.role == "measure"]
        states_status = batch.states_status
        if states_status and theirs and measures and measures[0] not in given:
            failures = f"from ({select}) where status != 'solved' limit 1"
            states_status = bool(self._db.rows(failures))
        lacks_all = bool(theirs and measures) and given.isdisjoint(measures)
        lacks_time = not states_status and "time" in measures and "time" not in given
        supplement = ""
        if batch.origins and (lacks_all or lacks_time):
            supplement = (
                f"this measures {some(theirs) or 'nothing'}, "
                f"but the dataset '{self.dataset.name}' measures {some(measures)}"
            )
        return Coverage(given, states_status, batch.numbered, supplement, batch.unfinished)

    def _place(self, batch: Batch, number: int) -> str:
        """The batch's field as the dataset's column for it, which is added if it is new."""
        field, value = batch.fields[number], f"v{number}"
        if field.name not in self._fields:
            self._fields[field.name] = StoredField(len(self._fields), "run", field)
            self._store.add_column(self.dataset, self._fields[field.name])
        stored = self._fields[field.name]
        if field.type == TRACE and {field.better, stored.field.better} == {"lower", "higher"}:
            raise PerfkbError(
                f"a {field.better} {Trace.of(field).measure} is better here, "
                f"but a {stored.field.better} one in the dataset '{self.dataset.name}'",
                hint="Import these runs under another name.",
            )
        if (stored.field.type, field.type) == ("text", "number"):
            value = number_as_text(value)
        elif stored.field.type != field.type:
            word = self._db.value(
                f"select min({value}) from ({batch.runs}) where try_cast({value} as double) is null"
            )
            if word is not None:
                stored = self._fields[field.name] = self._turned_to_text(stored, word)
        return f"{value}::{SQL_TYPES[stored.field.type]} as {stored.column}"

    def _turned_to_text(self, stored: StoredField, word: str) -> StoredField:
        """Make a column of numbers one of text, which is allowed only while it is empty."""
        name, column = stored.field.name, stored.column
        is_filled = self._db.rows(f"from {self._runs} where {column} is not null limit 1")
        if is_filled or stored.field.role != "source" or self._is_pending(name):
            raise PerfkbError(f"'{name}' holds numbers in the dataset, but text here: '{word}'")
        self._db.run(f"alter table {self._runs} alter {column} type text")
        return stored._replace(field=stored.field._replace(type="text"))

    def _is_pending(self, name: str) -> bool:
        """Whether an earlier batch of this import has a value in the column."""
        column = self._fields[name].column
        return any(
            self._db.rows(f"from ({pending.select}) where {column} is not null limit 1")
            for pending in self._incoming
            if name in pending.coverage.fields
        )


def _files(incoming: Iterable[Incoming]) -> str:
    return some(origin.name for pending in incoming for origin in pending.batch.origins)
