"""How new runs meet the stored ones: the same are skipped, and others are refused, replace them, or repeat them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted
from perfkb.names import spell_value
from perfkb.store.records import StoredField
from perfkb.store.workspace import Workspace

KEY = "algorithm, instance, repetition"
NUMBERING = "row_number() over (partition by algorithm, instance order by repetition)"


class Merging(NamedTuple):
    """What the user has said about that. `match` is the attribute by which a file names its instances."""

    replace: bool = False
    as_repetitions: bool = False
    match: str | None = None


class Merger:
    """Writes to the table `runs`, and counts. `pair` spells an algorithm and an instance, given their ids."""

    def __init__(self, workspace: Workspace, runs: str, merging: Merging, pair: Callable[[int, int], str]) -> None:
        self._db, self._runs, self._merging, self._pair = workspace, runs, merging, pair
        self.added = self.skipped = self.replaced = self.removed = 0

    def append(self, select: str) -> None:
        self.added += self._db.value(f"insert into {self._runs} by name {select}")

    def merge(self, select: str, fields: Mapping[str, StoredField], numbered: bool, seen_before: bool) -> None:
        """Unless the runs are `numbered`, they replace all the runs of their pair, not just as many."""
        new, runs = self._db.stage(f"from {self._runs} limit 0"), self._runs
        count = self._db.value(f"insert into {new} by name {select}")
        compared = {"status": "status", "answer": "answer"} | {name: each.column for name, each in fields.items()}
        differs = " or ".join(f"n.{column} is distinct from o.{column}" for column in compared.values())
        if self._merging.as_repetitions:
            stored = f"from {runs} o where (o.algorithm, o.instance) = (n.algorithm, n.instance) and not ({differs})"
            # The same file twice is no new measurement, and would narrow every interval.
            if seen_before and not self._db.value(f"select 1 from {new} n where not exists ({stored}) limit 1"):
                self.skipped += count
                return
            last = f"select algorithm, instance, max(repetition) as last from {runs} semi join {new} "
            last += "using (algorithm, instance) group by all"
            self.append(
                f"""select n.* replace (coalesce(last, 0) + {NUMBERING} as repetition)
                from {new} n left join ({last}) using (algorithm, instance)"""
            )
            return
        both = f"{new} n join {runs} o using ({KEY})"
        ((same, replaced),) = self._db.rows(f"select count(*), count(*) filter ({differs}) from {both}")
        if replaced and not self._merging.replace:
            raise self._clash(f"{both} where {differs}", compared, replaced)
        if replaced:
            self._db.run(f"delete from {runs} o using {new} n where {_same(KEY)} and ({differs})")
        if self._merging.replace and not numbered:
            self.removed += self._db.value(
                f"""delete from {runs} o where exists (from {new} n where {_same("algorithm, instance")})
                and not exists (from {new} n where {_same(KEY)})"""
            )
        self.append(f"select n.* from {new} n anti join {runs} using ({KEY})")
        self.added -= replaced
        self.skipped += same - replaced
        self.replaced += replaced

    def _clash(self, differing: str, compared: dict[str, str], count: int) -> PerfkbError:
        listed = ", ".join(f"o.{column}, n.{column}" for column in compared.values())
        a, i, *cells = self._db.rows(f"select algorithm, instance, {listed} from {differing} order by {KEY} limit 1")[0]
        changes = zip(compared, cells[::2], cells[1::2], strict=True)
        name, *values = next(change for change in changes if change[1] != change[2])
        old, new = ("none" if value is None else spell_value(value).strip("'") for value in values)
        return PerfkbError(
            f"this differs from the dataset in {counted(count, 'run')}: {self._pair(a, i)} has {name} "
            f"{old} there, and {new} here",
            hint="Overwrite them with --replace, or keep both with --as-repetitions.",
        )


def _same(columns: str) -> str:
    return " and ".join(f"o.{column} = n.{column}" for column in columns.split(", "))
