"""Which of the runs' columns, such as `family`, are also attributes of instances or algorithms.

That depends on the stored runs alone, so it is the same however they were split over files.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from perfkb.errors import PerfkbError, some
from perfkb.names import folded, spell_value
from perfkb.store.entities import Entities
from perfkb.store.records import OF_ONE_RUN, Attribute, Field, StoredField, Value
from perfkb.store.workspace import Workspace

_OUTCOMES = ("result", "source answer", "source status")
"""These are about a run, even where only one algorithm has them."""
_SLIPS_ONE_IN = 10
"""Runs may disagree on one entity in so many, rounded up. Beyond that the column varies by run."""
_SPARE_ENTITIES = 3
"""A first look at a column takes so many more entities than may have slips."""
_PARTNER = {"instance": "algorithm", "algorithm": "instance"}

Votes = Counter[Value]
"""For each value of an instance, how many algorithms give it; or the other way round."""


class Derivation:
    """Derives the attributes of `entities` anew from the table `runs`."""

    def __init__(self, workspace: Workspace, runs: str, entities: Entities) -> None:
        self._db, self._runs, self._entities = workspace, runs, entities
        self._owner, self._names = entities.owner, list(entities.ids)
        self._most_slips = math.ceil(len(self._names) / _SLIPS_ONE_IN)
        self._lost: dict[StoredField, set[Value]] = {}
        self.notes: list[str] = []

    def derive(self, fields: Iterable[StoredField]) -> None:
        entities = self._entities
        earlier = {
            name: entities.values[name]
            for name, field in entities.fields.items()
            if field.role == "derived"
        }
        for name in earlier:
            entities.forget(name)
        taken = {*entities.fields, *_OUTCOMES}
        sources = (stored for stored in fields if stored.field.role == "source")
        columns = [
            stored
            for stored in sources
            if stored.field.name not in taken and stored.field.detail != OF_ONE_RUN
        ]
        found = self._values(self._candidates(columns))
        for stored in columns:
            name = stored.field.name
            if stored in found:
                derived = Attribute(Field(name, stored.field.type, "derived"), found[stored])
                entities.describe(derived, replace=True)
            elif name in earlier:
                self._lost[stored] = set(earlier[name].values())
        if telling := [
            stored.field.name for stored, values in self._lost.items() if len(values) > 1
        ]:
            lost = some(telling, 8)
            self.notes.append(
                f"No longer attributes of {self._owner}s, since they vary from run to run: {lost}."
            )

    def refuse_losing_labels(self, earlier_partners: int) -> None:
        """Refuses to lose a label that told entities apart, and that several partners agreed on."""
        owner, partner = self._owner, _PARTNER[self._owner]
        for stored, values in self._lost.items():
            agreed = f"""select 1 from {self._runs}
                where {partner} < {earlier_partners} and {stored.column} is not null
                group by {owner} having count(distinct {partner}) > 1 limit 1"""
            if stored.field.type == "text" and len(values) > 1 and self._db.value(agreed):
                disputed = _disputed(_by_meaning(self._votes(stored)))
                raise PerfkbError(
                    f"'{stored.field.name}' is an attribute of {owner}s in the dataset, "
                    f"but with these runs {_spelled(disputed)}",
                    hint="Correct the file, or give the right values with --attributes. If it "
                    "does vary from run to run, add --replace, which ends it as an attribute.",
                )

    def _candidates(self, columns: list[StoredField]) -> list[StoredField]:
        """The first ids rule out most columns, at a fraction of the cost."""
        if not columns:
            return []
        (varying,) = self._db.rows(
            f"""select coalesce(sum(columns(*)::int), 0) from (
                select {", ".join(map(_plainly_varies, columns))} from {self._runs}
                where {self._owner} < {self._most_slips + _SPARE_ENTITIES} group by {self._owner}
            )"""
        )
        return [
            stored
            for stored, count in zip(columns, varying, strict=True)
            if count <= self._most_slips
        ]

    def _values(self, columns: list[StoredField]) -> dict[StoredField, Mapping[str, Value]]:
        """Return the values of each column that is an attribute, by the entities' names."""
        if not columns:
            return {}
        listed = ", ".join(f"min({stored.column}), max({stored.column})" for stored in columns)
        rows = self._db.rows(f"select {self._owner}, {listed} from {self._runs} group by 1")
        found: dict[StoredField, Mapping[str, Value]] = {}
        for number, stored in enumerate(columns):
            low, high = 2 * number + 1, 2 * number + 2
            values = {self._names[row[0]]: row[low] for row in rows if row[low] is not None}
            mixed = [
                _meaning(row[low]) != _meaning(row[high]) for row in rows if row[low] != row[high]
            ]
            if mixed:
                values = self._consensus(stored) if sum(mixed) <= self._most_slips else {}
            if values:
                found[stored] = values
        return found

    def _consensus(self, column: StoredField) -> dict[str, Value]:
        """Return each entity's commonest value, or nothing if the runs disagree too often."""
        spellings = self._votes(column)
        meanings = _by_meaning(spellings)
        disputed = _disputed(meanings)
        if disputed and not self._are_slips(disputed, meanings):
            return {}
        overall: Votes = Counter()
        for votes in spellings.values():
            overall.update(votes)
        values: dict[str, Value] = {}
        for name, votes in spellings.items():
            (meaning, most), *others = meanings[name].most_common(2)
            if not others or others[0][1] < most:
                meant = [value for value in votes if _meaning(value) == meaning]
                values[name] = max(
                    meant, key=lambda value: (votes[value], overall[value], str(value))
                )
        if mixed := _disputed(spellings):
            self.notes.append(
                f"The runs disagree on '{column.field.name}': {_spelled(mixed)}. "
                "The attribute has the commonest value, or none where different ones tie."
            )
        return values

    def _are_slips(self, disputed: Mapping[str, Votes], meanings: Mapping[str, Votes]) -> bool:
        """Slips are few beside the entities that partners agree on, and each has a leading value.

        A value that every entity has, such as an exit code of 0, is rather a run's usual outcome.
        """
        agreed = sum(len(votes) == 1 and votes.total() > 1 for votes in meanings.values())
        everywhere = set.intersection(*map(set, meanings.values()))
        have_leaders = all(2 * max(votes.values()) >= votes.total() for votes in disputed.values())
        return len(disputed) <= min(agreed, self._most_slips) and have_leaders and not everywhere

    def _votes(self, column: StoredField) -> dict[str, Votes]:
        votes = defaultdict[str, Votes](Counter)
        for number, value, count in self._db.rows(
            f"""select {self._owner}, {column.column}, count(distinct {_PARTNER[self._owner]})
            from {self._runs} where {column.column} is not null group by 1, 2 order by 1, 2"""
        ):
            votes[self._names[number]][value] = count
        return votes


def _plainly_varies(column: StoredField) -> str:
    """SQL that is true only of a group with values that differ in more than spelling."""
    ends = [f"{end}({column.column})" for end in ("min", "max")]
    if column.field.type == "number":
        return " != ".join(ends)
    letters = [f"regexp_replace(lower({end}), '[ .]', '', 'g')" for end in ends]
    return f"{' != '.join(letters)} and regexp_full_match({' || '.join(ends)}, '[ -~]*')"


def _meaning(value: Value) -> Value:
    return folded(value) if isinstance(value, str) else value


def _by_meaning(spellings: Mapping[str, Votes]) -> dict[str, Votes]:
    meanings = defaultdict[str, Votes](Counter)
    for name, votes in spellings.items():
        for value, count in votes.items():
            meanings[name][_meaning(value)] += count
    return meanings


def _disputed(votes: Mapping[str, Votes]) -> dict[str, Votes]:
    return {name: counts for name, counts in votes.items() if len(counts) > 1}


def _spelled(disputed: Mapping[str, Votes]) -> str:
    values = {name: [*map(spell_value, votes)][:2] for name, votes in disputed.items()}
    return some(f"'{name}' has {' and '.join(spelled)}" for name, spelled in values.items())
