"""Adds batches of runs to a dataset, inside one transaction."""

from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.store.derivation import Derivation
from perfkb.store.entities import Entities
from perfkb.store.matching import configured_as, matching
from perfkb.store.merging import KEY, NUMBERING, Coverage, Merger, Merging
from perfkb.store.name_parts import Naming
from perfkb.store.records import SQL_TYPES, Attribute, Batch, Dataset, StoredField
from perfkb.store.store import OWNERS, Store

__all__ = ["Loader", "Merging"]

_MOST_BITS = 500_000_000


class _Incoming(NamedTuple):
    """`select` gives the batch's rows with ids. It is `apart` if no earlier run can be of the same pair."""

    batch: Batch
    select: str
    apart: bool
    coverage: Coverage


class _Entered(NamedTuple):
    """A batch's instances or algorithms. `table` has their ids by the batch's names."""

    names: list[str]
    table: str
    first_id: int
    are_new: bool


class Loader:
    """Call `add` for each batch, describe `instances` and `algorithms` further if need be, then `finish`."""

    def __init__(
        self, store: Store, name: str, merging: Merging, missing: str | None = None
    ) -> None:
        if merging.replace and merging.as_repetitions:
            raise PerfkbError("--replace and --as-repetitions exclude each other")
        self._store, self._db, self._merging = store, store.workspace, merging
        self.dataset = store.find_dataset(name) or store.create_dataset(name)
        self._missing = missing or self.dataset.missing
        self.instances = Entities(store, self.dataset, "instance")
        self.algorithms = Entities(store, self.dataset, "algorithm")
        self._naming = {
            each.owner: Naming(each, merging.replace) for each in (self.instances, self.algorithms)
        }
        self._runs, self._fields = self.dataset.table("run"), self.dataset.fields_of("run")
        self._incoming: list[_Incoming] = []
        self.merger = Merger(self._db, self._runs, merging, self._pair)
        self.notes: list[str] = []

    def add(self, batch: Batch, must_overlap: bool = True) -> None:
        instances, algorithms = (
            self._enter(each, batch) for each in (self.instances, self.algorithms)
        )
        shared = (
            instances.first_id < self.instances.earlier
            or algorithms.first_id < self.algorithms.earlier
        )
        shared = shared or any(
            each.notes for each in self._naming.values()
        )  # it has their old names
        if must_overlap and self.instances.earlier and not shared:
            theirs, mine = some(instances.names, 1), some(self.instances.stored_names(), 1)
            raise PerfkbError(
                f"this shares neither an instance nor an algorithm with the dataset '{self.dataset.name}': its "
                f"instances are called {theirs}, the dataset's {mine}",
                hint="Join the instances by an attribute with --match ATTRIBUTE, or choose another name with --as.",
            )
        measures = [name for name, each in self._fields.items() if each.field.role == "measure"]
        columns = "".join(f", {self._place(batch, number)}" for number in range(len(batch.fields)))
        select = f"""
            select a.id as algorithm, i.id as instance, repetition::bigint as repetition, status, answer {columns}
            from ({batch.runs}) r
            join {instances.table} i on r.instance = i.name join {algorithms.table} a on r.algorithm = a.name"""
        apart = instances.are_new or algorithms.are_new
        self._incoming.append(
            _Incoming(batch, select, apart, self._coverage(batch, select, measures))
        )

    def _enter(self, entities: Entities, batch: Batch) -> _Entered:
        """Adds the batch's instances or algorithms under the dataset's names, with their attributes."""
        names, known = self._names(batch, entities.owner), len(entities.ids)
        attributes = (
            batch.instance_attributes if entities is self.instances else batch.algorithm_attributes
        )
        naming, parts = self._naming[entities.owner], batch.name_parts.get(entities.owner)
        meant: dict[str, str] = {}
        if entities is self.instances and self._merging.match:
            meant, parts = matching(entities, names, self._merging.match), None
        elif entities is self.algorithms and batch.configured:
            meant = configured_as(entities, names, attributes)
        elif parts:
            reruns = not self.algorithms.ids.keys().isdisjoint(batch.names.get("algorithm", ()))
            meant = naming.settle(names, parts, reruns)
        ids = entities.add([meant.get(name, name) for name in names])
        for field, values in attributes:
            values = (
                {meant.get(name, name): value for name, value in values.items()}
                if meant
                else values
            )
            if field.name == "answer":  # runs that do not know the answer take none back
                stored = entities.values.get("answer", {})
                values = {
                    name: each
                    for name, each in values.items()
                    if each != "unknown" or name not in stored
                }
            entities.describe(Attribute(field, values), self._merging.replace)
        if parts:
            naming.record(parts, meant)
        table = self._db.stage_columns({"name": ("text", names), "id": ("integer", ids)})
        first_id = min(ids, default=known)
        return _Entered(names, table, first_id, are_new=first_id >= known)

    def finish(self) -> Dataset:
        """Writes the runs as they were given, and the attributes that follow from them."""
        repeated = self.dataset.repeated
        for incoming in self._incoming:
            batch = incoming.batch
            try:
                repeated = self._write(incoming) or repeated
            except PerfkbError as error:
                raise error.at(place=some(origin.name for origin in batch.origins)) from None
            for origin in batch.origins:
                source = (self.dataset.id, *origin, batch.layout)
                self._db.run(
                    "insert into kb.main.sources select ?, ?, ?, ? except from kb.main.sources",
                    *source,
                )
        if not all(each.apart for each in self._incoming):
            repeated = self._repeats(f"from {self._runs}")[0]
        self.notes += self.merger.notes
        fields = list(self._fields.values())
        for entities in (self.instances, self.algorithms):
            self._derive(entities)
            placed = entities.save(self.dataset.table(entities.owner), len(fields))
            fields += [
                StoredField(position, entities.owner, field) for position, field in placed.items()
            ]
            self.notes += [*self._naming[entities.owner].notes, *entities.notes()]
        self.dataset = self._store.set_fields(self.dataset, fields)._replace(repeated=repeated)
        self._store.update_dataset(self.dataset)
        self._store.changed_tables.update(map(self.dataset.table, OWNERS))
        overwritten = (self.instances.has_overwritten, self.algorithms.has_overwritten)
        self._store.has_removed |= any((self.merger.replaced, self.merger.removed, *overwritten))
        return self.dataset

    def _derive(self, entities: Entities) -> None:
        derivation = Derivation(self._db, self._runs, entities)
        derivation.derive(self._fields.values())
        if entities is self.instances and not (
            self._merging.replace or self._merging.as_repetitions
        ):
            try:
                derivation.refuse_losing_labels(self.algorithms.earlier)
            except PerfkbError as error:
                files = (origin.name for each in self._incoming for origin in each.batch.origins)
                raise error.at(place=some(files)) from None
        self.notes += derivation.notes

    def _names(self, batch: Batch, owner: str) -> list[str]:
        return sorted(
            batch.names.get(owner)
            or self._db.column(f"select distinct {owner} from ({batch.runs})")
        )

    def _coverage(self, batch: Batch, select: str, measures: list[str]) -> Coverage:
        """`measures` are those that the dataset had before the batch."""
        given = {field.name for field in batch.fields}
        theirs = [field.name for field in batch.fields if field.role == "measure"]
        states_status = batch.states_status
        if theirs and measures and measures[0] not in given:
            states_status &= bool(
                self._db.rows(f"from ({select}) where status != 'solved' limit 1")
            )
        lacks_all = bool(theirs and measures) and given.isdisjoint(measures)
        lacks_time = not states_status and "time" in measures and "time" not in given
        supplement = ""
        if batch.origins and (lacks_all or lacks_time):
            name, measured = self.dataset.name, some(theirs) or "nothing"
            supplement = (
                f"this measures {measured}, but the dataset '{name}' measures {some(measures)}"
            )
        return Coverage(given, states_status, batch.numbered, supplement)

    def _place(self, batch: Batch, number: int) -> str:
        """The batch's field as the dataset's column for it, which is added if it is new."""
        field = batch.fields[number]
        if field.name not in self._fields:
            self._fields[field.name] = StoredField(len(self._fields), "run", field)
            self._store.add_column(self.dataset, self._fields[field.name])
        stored, value = self._fields[field.name], f"v{number}"
        if stored.field.type != field.type:
            example = self._db.value(
                f"select min({value}) from ({batch.runs}) where try_cast({value} as double) is null"
            )
            if example is not None:
                raise PerfkbError(
                    f"'{field.name}' holds numbers in the dataset, but text here: '{example}'"
                )
            value = rf"regexp_replace({value}::text, '\.0$', '')"
        return f"{value}::{SQL_TYPES[stored.field.type]} as {stored.column}"

    def _write(self, incoming: _Incoming) -> bool:
        """Returns whether some pair has several runs in the batch."""
        batch, select, apart, coverage = incoming
        if self._wrote_single_runs(batch, select):
            return False
        select, repeats = self._numbered(batch, select)
        if apart and not coverage.supplement:
            self.merger.append(select)
        else:
            self.merger.merge(select, self._fields, coverage, self._was_imported(batch))
        return repeats

    def _wrote_single_runs(self, batch: Batch, select: str) -> bool:
        """Most first files have one run for each pair. That is much quicker to confirm once they are written."""
        rows = self._db.value(f"select count(*) from ({batch.runs})")
        if rows != len(self.algorithms.ids) * len(self.instances.ids) or self._db.rows(
            f"from {self._runs} limit 1"
        ):
            return False
        numbered = (
            select if batch.numbered else f"select * replace (1 as repetition) from ({select})"
        )
        self.merger.append(f"from ({numbered}) where status is not null")
        if self._repeats(f"from {self._runs}")[0]:
            self.merger.added -= self._db.value(f"delete from {self._runs}")
            return False
        self._note_empty(batch, rows - self.merger.added)
        return True

    def _note_empty(self, batch: Batch, empty: int) -> None:
        if empty and batch.origins:
            self.notes.append(
                f"Empty in {batch.origins[0].name}, and so no run: {counted(empty, 'result')}."
            )

    def _numbered(self, batch: Batch, select: str) -> tuple[str, bool]:
        """The batch's runs with their repetitions numbered, and whether some pair has several."""
        repeats, empty = self._repeats(select)
        if (
            empty
            and batch.origins
            and not batch.repeats
            and (settled := self._empty_repetitions(select))
        ):
            select = settled
            repeats, empty = self._repeats(select)
        self._note_empty(batch, empty)
        select = f"from ({select}) where status is not null" if empty else select
        if batch.numbered:
            twice = f"select {KEY} from ({select}) group by all having count(*) > 1 order by all limit 1"
            for a, i, number in self._db.rows(twice) if repeats else ():
                raise PerfkbError(f"{self._pair(a, i)} has repetition {number} twice")
            return select, repeats
        if not repeats:
            return f"select * replace (1 as repetition) from ({select})", False
        table = self._db.stage(f"select * replace ({NUMBERING} as repetition) from ({select})")
        if not batch.repeats:
            pairs = counted(
                self._db.value(f"select count(*) from {table} where repetition = 2"), "pair"
            )
            self.notes.append(
                f"{pairs} of algorithm and instance came more than once, and became repetitions."
            )
        return f"from {table}", True

    def _empty_repetitions(self, select: str) -> str | None:
        """The runs with empty repetitions as failures, if the policy says so. No question could see these gaps."""
        pair = "algorithm, instance"
        partial = f"select {pair} from ({select}) group by all having count(status) between 1 and count(*) - 1"
        if self._missing == "drop" or not (
            found := self._db.rows(f"{partial} order by all limit 1")
        ):
            return None
        if self._missing is None:
            raise PerfkbError(
                f"{self._pair(*found[0])} has a result in some repetitions, but others are empty",
                hint="If they failed, say how, as in --status =timeout. If they were never run, add --missing drop.",
            )
        self.notes.append("Empty repetitions of a pair that has others are stored as unknown.")
        failed = f"if(count(status) over (partition by {pair}) > 0, 'unknown', null)"
        return f"select * replace (coalesce(status, {failed}) as status) from ({select})"

    def _repeats(self, select: str) -> tuple[bool, int]:
        """Whether some pair has several runs, and how many rows are no runs.

        A bitmap of the pairs finds out 15 times faster than grouping.
        """
        cells = len(self.algorithms.ids) * len(self.instances.ids)
        pair = f"if(status is null, null, algorithm::bigint * {len(self.instances.ids)} + instance)"
        distinct = (
            f"bit_count(bitstring_agg(pair, 0, {cells}))"
            if cells < _MOST_BITS
            else "count(distinct pair)"
        )
        ((repeats, empty),) = self._db.rows(
            f"select count(pair) > {distinct}, count(*) - count(pair) from (select {pair} as pair from ({select}))"
        )
        return bool(repeats), empty

    def _was_imported(self, batch: Batch) -> bool:
        known = "select 1 from kb.main.sources where dataset = ? and sha256 = ?"
        return any(
            self._db.value(known, self.dataset.id, origin.sha256) for origin in batch.origins
        )

    def _pair(self, algorithm: int, instance: int) -> str:
        return f"'{list(self.algorithms.ids)[algorithm]}' on '{list(self.instances.ids)[instance]}'"
