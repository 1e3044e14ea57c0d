"""How new runs meet stored ones: they equal, complete, replace or repeat them."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError, counted, some
from perfkb.expressions.sql import literal
from perfkb.names import spell_value
from perfkb.store.records import TRACE, StoredField, Value
from perfkb.store.traces import Trace
from perfkb.store.workspace import Workspace

PAIR = "algorithm, instance"
KEY = f"{PAIR}, repetition"
NUMBERING = f"row_number() over (partition by {PAIR} order by repetition)"
_ANSWERED = "('solved', 'wrong', 'unverified')"


class Merging(NamedTuple):
    """What the user has said about runs that meet stored ones.

    `match` is the attribute by which a file names its instances.
    """

    replace: bool = False
    as_repetitions: bool = False
    match: str | None = None


class Coverage(NamedTuple):
    """What a file says about its runs. Whatever it is silent on stays as it is stored.

    `fields` are the names of its columns. A `supplement` lacks what the dataset's runs are judged
    by, so it can only add to runs that exist; the text says what it lacks. `unfinished` is as in
    a `Batch`.
    """

    fields: Collection[str]
    states_status: bool
    numbered: bool
    supplement: str = ""
    unfinished: tuple[str, str] | None = None


class Merger:
    """Writes to the table `runs`, and counts.

    `pair` spells an algorithm and an instance, given their ids. `settings` are the columns that
    have been the same for all runs of an algorithm. In the SQL, `n` is a new run and `o` the old
    one with the same key.
    """

    def __init__(
        self,
        workspace: Workspace,
        runs: str,
        merging: Merging,
        pair: Callable[[int, int], str],
        settings: Collection[str],
    ) -> None:
        self._db, self._runs, self._merging = workspace, runs, merging
        self._pair, self._settings = pair, settings
        self.added = self.skipped = self.replaced = self.removed = 0
        self.notes: list[str] = []

    def append(self, select: str) -> None:
        self.added += self._db.value(f"insert into {self._runs} by name {select}")

    def merge(
        self, select: str, fields: Mapping[str, StoredField], coverage: Coverage, seen_before: bool
    ) -> None:
        """Runs that are not numbered replace all the runs of their pair, not just as many."""
        new = self._db.stage(f"from {self._runs} limit 0")
        self._db.run(f"insert into {new} by name {select}")
        columns = {"status": "status", "answer": "answer"}
        columns |= {name: stored.column for name, stored in fields.items()}
        if not coverage.numbered and (self._merging.replace or coverage.supplement):
            new = self._lined_up(new)
        if coverage.supplement:
            self._refuse_strangers(new, coverage)
        merged = self._merged(new, columns, coverage)
        for stored in fields.values():
            if stored.field.type == TRACE:  # it must not outlast the value in which it ended
                end = columns[Trace.of(stored.field).measure]
                old = f"if({merged[end]} = o.{end}, o.{stored.column}, null)"
                merged[stored.column] = f"coalesce(n.{stored.column}, {old})"
        if self._merging.as_repetitions:
            self._repeat(new, merged, seen_before)
            return
        if coverage.unfinished:
            self._remove_unfinished(new, columns, *coverage.unfinished)
        self._update(new, columns, merged, coverage)
        if self._merging.replace and not coverage.numbered:
            self._remove_surplus(new, coverage)
        self.append(f"select n.* from {new} n anti join {self._runs} using ({KEY})")

    def _remove_unfinished(
        self, new: str, columns: Mapping[str, str], name: str, mark: str
    ) -> None:
        """Remove the unfinished runs that have changed since, so that they are added anew."""
        changes = _changes({column: f"n.{column}" for column in columns.values()})
        count = self._db.value(
            f"""delete from {self._runs} o using {new} n
            where {_same(KEY)} and o.{columns[name]} = {literal(mark)} and ({changes})"""
        )
        if count:
            self.notes.append(f"Read anew, since they had been {mark}: {counted(count, 'run')}.")

    def _lined_up(self, new: str) -> str:
        """The runs with the numbers of the stored repetitions in order, then with further ones."""
        return self._db.stage(
            f"""with stored as (
                select {KEY}, {NUMBERING} as place from {self._runs} semi join {new} using ({PAIR})
            ), sizes as (
                select {PAIR}, max(repetition) as last, count(*) as places from stored group by all
            )
            select n.* replace (
                coalesce(o.repetition, last + n.repetition - places, n.repetition) as repetition
            )
            from {new} n
            left join sizes s on (s.algorithm, s.instance) = (n.algorithm, n.instance)
            left join stored o on {_same(PAIR)} and o.place = n.repetition"""
        )

    def _refuse_strangers(self, new: str, coverage: Coverage) -> None:
        """A supplement must meet the stored runs one to one.

        New runs would have nothing to be judged by, and too few leave open which are meant.
        """
        strangers = f"{new} n"
        if not self._merging.as_repetitions:
            strangers += f" anti join {self._runs} using ({KEY})"
        if pair := self._first_pair(strangers):
            raise PerfkbError(
                f"{coverage.supplement}, so it can only add to stored runs, "
                f"and that of {pair} is new",
                hint="If it is the same measure, give the column the dataset's name; "
                "for a wide table, name its cells with --measure.",
            )
        if not coverage.numbered and (pair := self._first_pair(self._surplus(new))):
            raise PerfkbError(
                f"{pair} has more repetitions in the dataset than here, "
                "and nothing says which are meant",
                hint="Number them in a column called repetition.",
            )

    def _merged(self, new: str, columns: Mapping[str, str], coverage: Coverage) -> dict[str, str]:
        """SQL for what each column holds once a new run has met the old one.

        An empty cell erases a value only in a run that replaces the old one and states its status.
        """
        states_status = "true" if coverage.states_status else "n.status != 'solved'"
        erases = states_status if self._merging.replace else "false"
        has_answers = self._db.value(f"select count(answer) from {new}")
        merged = {}
        for name, column in columns.items():
            if column == "status":
                merged[column] = f"if({states_status}, n.status, o.status)"
            elif column == "answer" and not has_answers:
                still_stands = f"n.status = o.status or n.status in {_ANSWERED}"
                merged[column] = f"if({still_stands}, o.answer, null)"
            elif column == "answer" or name in coverage.fields:
                merged[column] = f"if({erases}, n.{column}, coalesce(n.{column}, o.{column}))"
            else:
                merged[column] = f"o.{column}"
        return merged

    def _repeat(self, new: str, merged: Mapping[str, str], seen_before: bool) -> None:
        stored = f"from {self._runs} o where {_same(PAIR)} and not ({_changes(merged)})"
        differing = f"from {new} n where not exists ({stored}) limit 1"
        # The same file twice is no new measurement, and would narrow every interval.
        if seen_before and not self._db.rows(differing):
            self.skipped += self._db.value(f"select count(*) from {new}")
            return
        last = f"""select {PAIR}, max(repetition) as last
            from {self._runs} semi join {new} using ({PAIR}) group by all"""
        self.append(
            f"""select n.* replace (coalesce(last, 0) + {NUMBERING} as repetition)
            from {new} n left join ({last}) using ({PAIR})"""
        )

    def _update(
        self, new: str, columns: Mapping[str, str], merged: Mapping[str, str], coverage: Coverage
    ) -> None:
        """Filling in what a stored run lacks needs no permission. Overwriting does."""
        both, changes = f"{new} n join {self._runs} o using ({KEY})", _changes(merged)
        overwrites = " or ".join(
            f"(o.{column} is not null and {value} is distinct from o.{column})"
            for column, value in merged.items()
        )
        ((met, changed, replaced, still_failed),) = self._db.rows(
            f"""select count(*), count(*) filter ({changes}), count(*) filter ({overwrites}),
                count(*) filter (({overwrites}) and n.status != {merged["status"]}) from {both}"""
        )
        if replaced and not self._merging.replace:
            raise self._clash(f"{both} where {overwrites}", columns, merged, replaced)
        if changed:
            listed = ", ".join(f"{value} as {column}" for column, value in merged.items())
            updated = self._db.stage(f"select {KEY}, {listed} from {both} where {changes}")
            self._db.run(f"delete from {self._runs} o using {updated} n where {_same(KEY)}")
            self._db.run(f"insert into {self._runs} by name from {updated}")
        self.skipped += met - replaced
        self.replaced += replaced
        if changed > replaced:
            self.notes.append(f"{counted(changed - replaced, 'stored run')} gained further values.")
        if still_failed and not coverage.supplement:
            runs = counted(still_failed, "run")
            self.notes.append(f"Still not solved, since the file states no status: {runs}.")

    def _remove_surplus(self, new: str, coverage: Coverage) -> None:
        surplus = self._surplus(new)
        failures = f"{surplus} and o.status != 'solved'"
        if not coverage.states_status and (pair := self._first_pair(failures)):
            raise PerfkbError(
                f"this states no status, and would remove a failed repetition of {pair}",
                hint="Add a column called status, or number the runs in one called repetition.",
            )
        self.removed += self._db.value(f"delete from {surplus}")

    def _surplus(self, new: str) -> str:
        """The old runs of these pairs that no new one meets."""
        return f"""{self._runs} o where exists (from {new} n where {_same(PAIR)})
            and not exists (from {new} n where {_same(KEY)})"""

    def _first_pair(self, runs: str) -> str | None:
        found = self._db.rows(f"select {PAIR} from {runs} order by all limit 1")
        return self._pair(*found[0]) if found else None

    def _clash(
        self, clashing: str, columns: Mapping[str, str], merged: Mapping[str, str], count: int
    ) -> PerfkbError:
        listed = ", ".join(f"o.{column}, {merged[column]}" for column in columns.values())
        first = f"select {PAIR}, {listed} from {clashing} order by {KEY} limit 1"
        ((algorithm, instance, *cells),) = self._db.rows(first)
        changes = [
            (name, old, new)
            for name, old, new in zip(columns, cells[::2], cells[1::2], strict=True)
            if old not in (None, new)
        ]
        name, old, new = next(
            (change for change in changes if change[0] in self._settings), changes[0]
        )
        hint = "Overwrite them with --replace, or keep both with --as-repetitions."
        if name in self._settings:
            hint = (
                "If that makes another algorithm, import all the files at once under a new name. "
                "Otherwise overwrite the runs with --replace, or keep both with --as-repetitions."
            )
        return PerfkbError(
            f"this differs from the dataset in {counted(count, 'run')}: "
            f"{self._pair(algorithm, instance)} has {name} {_cell(old)} there, "
            f"and {_cell(new)} here",
            hint=hint,
        )


def _cell(value: Value | list[dict[str, float]]) -> str:
    if isinstance(value, list):
        return some(f"{point['value']:g} at {point['spent']:g}" for point in value)
    return "none" if value is None else spell_value(value).strip("'")


def _changes(merged: Mapping[str, str]) -> str:
    return " or ".join(f"{value} is distinct from o.{column}" for column, value in merged.items())


def _same(columns: str) -> str:
    return " and ".join(f"o.{column} = n.{column}" for column in columns.split(", "))
