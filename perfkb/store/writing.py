"""Writes a batch's runs under the dataset's ids: numbers their repetitions, and merges them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted
from perfkb.store.batch import Batch
from perfkb.store.census import distinct_keys
from perfkb.store.entities import Entities
from perfkb.store.merging import KEY, NUMBERING, PAIR, Coverage, Merger, Merging
from perfkb.store.records import Dataset, StoredField
from perfkb.store.workspace import Workspace


class Incoming(NamedTuple):
    """A batch that is ready to be written.

    `select` gives the batch's rows with ids. It is `apart` if it has no pair of earlier runs.
    """

    batch: Batch
    select: str
    apart: bool
    coverage: Coverage


class _Census(NamedTuple):
    """The numbers of runs and of `empty` rows, and whether some pair has several runs."""

    runs: int
    empty: int
    repeats: bool
    repetitions: range


class Writer:
    """Writes batches to a dataset.

    `missing` is the policy for missing runs, which also settles empty repetitions.
    """

    def __init__(
        self,
        workspace: Workspace,
        dataset: Dataset,
        instances: Entities,
        algorithms: Entities,
        merging: Merging,
        missing: str | None,
    ) -> None:
        self._db, self._dataset, self._runs = workspace, dataset, dataset.table("run")
        self._instances, self._algorithms, self._missing = instances, algorithms, missing
        settings = dataset.fields_of("algorithm", "derived")
        self.merger = Merger(workspace, self._runs, merging, self._pair, settings)
        self.notes: list[str] = []

    def write(self, incoming: Incoming, fields: Mapping[str, StoredField]) -> bool:
        """Returns whether some pair has several runs in the batch."""
        batch, select, apart, coverage = incoming
        if self._wrote_single_runs(batch, select):
            return False
        select, repeats = self._numbered(batch, select)
        if apart and not coverage.supplement:
            self.merger.append(select)
        else:
            self.merger.merge(select, fields, coverage, self._was_imported(batch))
        return repeats

    def has_repetitions(self) -> bool:
        pairs = distinct_keys(self._sizes())
        return bool(self._db.value(f"select count(*) > {pairs} from {self._runs}"))

    def _sizes(self) -> dict[str, int]:
        return {"algorithm": len(self._algorithms.ids), "instance": len(self._instances.ids)}

    def _wrote_single_runs(self, batch: Batch, select: str) -> bool:
        """Try to write the batch as one run for each pair.

        Most first files have one run a pair, which is quicker to confirm once it is written.
        """
        rows = self._db.value(f"select count(*) from ({batch.runs})")
        if rows != math.prod(self._sizes().values()) or self._db.rows(f"from {self._runs} limit 1"):
            return False
        if not batch.numbered:
            select = _as_first_repetitions(select)
        self.merger.append(f"from ({select}) where status is not null")
        if self.has_repetitions():
            self.merger.added -= self._db.value(f"delete from {self._runs}")
            return False
        self._note_empty(batch, rows - self.merger.added)
        return True

    def _note_empty(self, batch: Batch, empty: int) -> None:
        if empty and batch.origins:
            name = batch.origins[0].name
            self.notes.append(f"Empty in {name}, and so no run: {counted(empty, 'result')}.")

    def _numbered(self, batch: Batch, select: str) -> tuple[str, bool]:
        """The batch's runs with their repetitions numbered, and whether some pair has several."""
        census = self._census(select)
        may_hide_failures = census.empty and batch.origins and not batch.repeats
        if may_hide_failures and (settled := self._empty_repetitions(select)):
            select, census = settled, self._census(settled)
        self._note_empty(batch, census.empty)
        if census.empty:
            select = f"from ({select}) where status is not null"
        if not census.repeats:
            return (select if batch.numbered else _as_first_repetitions(select)), False
        if batch.numbered:
            self._refuse_twice(select, census)
            return select, True
        numbered = f"select * replace ({NUMBERING} as repetition) from ({select})"
        if batch.repeats:
            return numbered, True
        table = self._db.stage(numbered)
        pairs = self._db.value(f"select count(*) from {table} where repetition = 2")
        self.notes.append(
            f"{counted(pairs, 'pair')} of algorithm and instance came more than once, "
            "and became repetitions."
        )
        return f"from {table}", True

    def _refuse_twice(self, select: str, census: _Census) -> None:
        first, end = census.repetitions.start, census.repetitions.stop
        keys = distinct_keys(self._sizes() | {f"repetition - ({first})": end - first})
        if self._db.value(f"select {keys} from ({select})") == census.runs:
            return
        twice = f"select {KEY} from ({select}) group by all having count(*) > 1"
        if found := self._db.rows(f"{twice} order by all limit 1"):
            algorithm, instance, number = found[0]
            raise PerfkbError(f"{self._pair(algorithm, instance)} has repetition {number} twice")

    def _empty_repetitions(self, select: str) -> str | None:
        """The runs with empty repetitions as failures, if the policy says so.

        No question could see these gaps.
        """
        if self._missing == "drop":
            return None
        partial = self._db.rows(
            f"""select {PAIR} from ({select}) group by all
            having count(status) between 1 and count(*) - 1 order by all limit 1"""
        )
        if not partial:
            return None
        if self._missing is None:
            raise PerfkbError(
                f"{self._pair(*partial[0])} has a result in some repetitions, but others are empty",
                hint="If they failed, say how, as in --status =timeout. "
                "If they were never run, add --missing drop.",
            )
        self.notes.append("Empty repetitions of a pair that has others are stored as unknown.")
        failed = f"if(count(status) over (partition by {PAIR}) > 0, 'unknown', null)"
        return f"select * replace (coalesce(status, {failed}) as status) from ({select})"

    def _census(self, select: str) -> _Census:
        pairs = distinct_keys(self._sizes(), "status is not null")
        ((rows, runs, repeats, first, last),) = self._db.rows(
            f"""select count(*), count(status), count(status) > {pairs},
                min(repetition), max(repetition)
            from ({select})"""
        )
        return _Census(runs, rows - runs, repeats, range(first or 0, (last or 0) + 1))

    def _was_imported(self, batch: Batch) -> bool:
        known = "select 1 from kb.main.sources where dataset = ? and sha256 = ?"
        return any(
            self._db.value(known, self._dataset.id, origin.sha256) for origin in batch.origins
        )

    def _pair(self, algorithm: int, instance: int) -> str:
        algorithms, instances = list(self._algorithms.ids), list(self._instances.ids)
        return f"'{algorithms[algorithm]}' on '{instances[instance]}'"


def _as_first_repetitions(select: str) -> str:
    return f"select * replace (1 as repetition) from ({select})"
