"""Adds batches of runs to a dataset, inside one transaction."""

from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.store.entities import Entities
from perfkb.store.records import SQL_TYPES, Attribute, Batch, Dataset, Field, StoredField
from perfkb.store.store import Store

KEY = "algorithm, instance, repetition"
NUMBERING = "row_number() over (partition by algorithm, instance order by repetition)"
DEFINITE = "('sat', 'unsat')"


class Merging(NamedTuple):
    """How new runs meet the stored ones."""

    replace: bool = False
    as_repetitions: bool = False
    match: str | None = None


class Loader:
    """Call `add` for each batch, describe `instances` and `algorithms` further if need be, then `finish`."""

    def __init__(self, store: Store, name: str, merging: Merging) -> None:
        if merging.replace and merging.as_repetitions:
            raise PerfkbError("--replace and --as-repetitions exclude each other")
        self._store, self._db, self._merging = store, store.workspace, merging
        self.dataset = store.find_dataset(name) or store.create_dataset(name)
        self.instances = Entities(store, self.dataset, "instance")
        self.algorithms = Entities(store, self.dataset, "algorithm")
        self._runs, self._fields = self.dataset.table("run"), self.dataset.fields_of("run")
        self._incoming: list[tuple[Batch, str]] = []
        self.added = self.skipped = self.replaced = 0
        self.notes: list[str] = []

    def add(self, batch: Batch, must_overlap: bool = True) -> None:
        instances, algorithms = self._names(batch, "instance"), self._names(batch, "algorithm")
        match = self._merging.match
        renamed_instances = self.instances.matching(instances, match) if match else {}
        renamed = self.algorithms.configured_as(algorithms, batch.algorithm_attributes) if batch.configured else {}
        joins, shared = [], False
        for entities, names, renaming, attributes in (
            (self.instances, instances, renamed_instances, batch.instance_attributes),
            (self.algorithms, algorithms, renamed, batch.algorithm_attributes),
        ):
            ids = entities.add(renaming.get(name, name) for name in names)
            shared = shared or min(ids, default=0) < entities.earlier
            for field, values in attributes:
                described = {renaming.get(name, name): value for name, value in values.items()}
                entities.describe(Attribute(field, described), self._merging.replace)
            joins.append(self._db.stage_columns({"name": ("text", names), "id": ("integer", ids)}))
        if must_overlap and self.instances.earlier and not shared:
            raise PerfkbError(
                f"this shares neither an instance nor an algorithm with the dataset '{self.dataset.name}': its "
                f"instances are called {some(instances, 1)}, the dataset's {some(self.instances.ids, 1)}",
                hint="Join the instances by an attribute with --match ATTRIBUTE, or choose another name with --as.",
            )
        columns = "".join(f", {self._place(batch, number)}" for number in range(len(batch.fields)))
        select = f"""
            select a.id as algorithm, i.id as instance, repetition::bigint as repetition, status, answer {columns}
            from ({batch.runs}) r join {joins[0]} i on r.instance = i.name join {joins[1]} a on r.algorithm = a.name
            where status is not null"""
        self._incoming.append((batch, select))

    def finish(self) -> Dataset:
        """Writes the runs, now that the instances' known answers are in."""
        self._db.run(f"update {self._runs} r set status = 'wrong' where {self._refuted()}")
        for batch, select in self._incoming:
            self._merge(self._incoming_runs(batch, select))
            for origin in batch.origins:
                source = (self.dataset.id, *origin, batch.layout)
                self._db.run("insert into kb.main.sources select ?, ?, ?, ? except from kb.main.sources", *source)
        fields = list(self._fields.values())
        for entities in (self.instances, self.algorithms):
            self._derive(entities)
            placed = entities.save(self.dataset.table(entities.owner), len(fields))
            fields += [StoredField(position, entities.owner, field) for position, field in placed.items()]
        self.dataset = self._store.set_fields(self.dataset, fields)._replace(repeated=self._repeats(self._runs))
        self._store.update_dataset(self.dataset)
        return self.dataset

    def _names(self, batch: Batch, owner: str) -> list[str]:
        return self._db.column(f"select distinct {owner} from ({batch.runs}) order by 1")

    def _place(self, batch: Batch, number: int) -> str:
        """The batch's field as the dataset's column for it, which is added if it is new."""
        field = batch.fields[number]
        if field.name not in self._fields:
            self._fields[field.name] = StoredField(len(self._fields), "run", field)
            self._store.add_column(self.dataset, self._fields[field.name])
        stored, value = self._fields[field.name], f"v{number}"
        if stored.field.type != field.type:
            example = self._db.value(f"select {value} from ({batch.runs}) where {value} is not null limit 1")
            if field.type == "text" and example is not None:
                raise PerfkbError(f"'{field.name}' holds numbers in the dataset, but text here: '{example}'")
            value = rf"regexp_replace({value}::text, '\.0$', '')"
        return f"{value}::{SQL_TYPES[stored.field.type]} as {stored.column}"

    def _refuted(self) -> str:
        """The condition that the run `r` contradicts its instance's known answer."""
        known = {self.instances.ids[name]: answer for name, answer in self.instances.values.get("answer", {}).items()}
        if not known or self.instances.fields["answer"].type != "text":
            return "false"
        answers = self._db.stage_columns({"id": ("integer", known), "answer": ("text", known.values())})
        return f"""r.status != 'wrong' and r.answer in {DEFINITE} and exists (
            from {answers} k where k.id = r.instance and k.answer in {DEFINITE} and k.answer != r.answer)"""

    def _incoming_runs(self, batch: Batch, select: str) -> str:
        """The batch's runs in a table like the dataset's, with their repetitions numbered."""
        repetition = "repetition" if batch.numbered else "1"
        table = self._typed(f"select * replace ({repetition} as repetition) from ({select})")
        if not self._repeats(table):
            return table
        if batch.numbered:
            for a, i, number in self._db.rows(f"select {KEY} from {table} group by all having count(*) > 1 limit 1"):
                raise PerfkbError(f"{self._pair(a, i)} has repetition {number} twice")
            return table
        table = self._typed(f"select * replace ({NUMBERING} as repetition) from ({select})")
        pairs = counted(self._db.value(f"select count(*) from {table} where repetition = 2"), "pair")
        self.notes.append(f"{pairs} of algorithm and instance came more than once, and became repetitions.")
        return table

    def _typed(self, select: str) -> str:
        table = self._db.stage(f"from {self._runs} limit 0")
        self._db.run(f"insert into {table} by name {select}")
        self._db.run(f"update {table} r set status = 'wrong' where {self._refuted()}")
        return table

    def _repeats(self, table: str) -> bool:
        """Whether some pair has several runs. A bitmap of the pairs finds out 15 times faster than grouping."""
        cells = len(self.algorithms.ids) * len(self.instances.ids)
        pair = f"algorithm::bigint * {len(self.instances.ids)} + instance"
        distinct = f"bit_count(bitstring_agg({pair}, 0, {cells}))" if cells < 500_000_000 else f"count(distinct {pair})"
        return bool(self._db.value(f"select count(*) > {distinct} from {table}"))

    def _merge(self, new: str) -> None:
        count, runs = self._db.value(f"select count(*) from {new}"), self._runs
        if self._merging.as_repetitions:
            last = f"select algorithm, instance, max(repetition) as last from {runs} group by all"
            new = self._db.stage(
                f"""select n.* replace (coalesce(last, 0) + {NUMBERING} as repetition)
                from {new} n left join ({last}) using (algorithm, instance)"""
            )
        elif self._db.value(f"select 1 from {runs} limit 1"):
            both = f"{new} n join {runs} o using ({KEY})"
            compared = {"status": "status", "answer": "answer"} | {n: f.column for n, f in self._fields.items()}
            differs = " or ".join(f"n.{column} is distinct from o.{column}" for column in compared.values())
            skipped, replaced = self._db.rows(
                f"select count(*) filter (not ({differs})), count(*) filter ({differs}) from {both}"
            )[0]
            if replaced and not self._merging.replace:
                raise self._clash(f"{both} where {differs}", compared, replaced)
            if replaced:
                self._db.run(f"delete from {runs} where ({KEY}) in (select ({KEY}) from {both} where {differs})")
            new = self._db.stage(f"select n.* from {new} n anti join {runs} using ({KEY})")
            self.skipped, self.replaced, count = (
                self.skipped + skipped,
                self.replaced + replaced,
                count - skipped - replaced,
            )
        self._db.run(f"insert into {runs} from {new}")
        self.added += count

    def _clash(self, differing: str, compared: dict[str, str], count: int) -> PerfkbError:
        listed = ", ".join(f"o.{column}, n.{column}" for column in compared.values())
        a, i, *cells = self._db.rows(f"select algorithm, instance, {listed} from {differing} order by {KEY} limit 1")[0]
        name, old, new = next(
            each for each in zip(compared, cells[::2], cells[1::2], strict=True) if each[1] != each[2]
        )
        return PerfkbError(
            f"this differs from the dataset in {counted(count, 'run')}: {self._pair(a, i)} has {name} "
            f"{'none' if old is None else old} there, and {'none' if new is None else new} here",
            hint="Overwrite them with --replace, or keep both with --as-repetitions.",
        )

    def _pair(self, algorithm: int, instance: int) -> str:
        return f"'{list(self.algorithms.ids)[algorithm]}' on '{list(self.instances.ids)[instance]}'"

    def _derive(self, entities: Entities) -> None:
        """A source column that depends on the instance alone, such as `family`, is also its attribute."""
        for name in [name for name, field in entities.fields.items() if field.role == "derived"]:
            entities.forget(name)
        candidates = [f for name, f in self._fields.items() if f.field.role == "source" and name not in entities.fields]
        for each in candidates:
            ends = f"min({each.column}) as low, max({each.column}) as high"
            grouped = f"select {entities.owner}, {ends} from {self._runs} group by 1"
            if self._db.value(f"select bool_and(low = high) from ({grouped})"):
                names = list(entities.ids)
                values = {names[number]: value for number, value, _ in self._db.rows(grouped)}
                entities.describe(Attribute(Field(each.field.name, each.field.type, "derived"), values), True)
