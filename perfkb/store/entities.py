"""A dataset's instances or algorithms during an import: their ids and attributes."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from perfkb.errors import PerfkbError, some
from perfkb.names import folded, spell_value
from perfkb.store.records import SQL_TYPES, Attribute, Dataset, Field, Value
from perfkb.store.store import Store

RESERVED = ("name", "instance", "algorithm")


class Entities:
    """Changed in memory, and saved once as a whole table: they are few beside the runs."""

    def __init__(self, store: Store, dataset: Dataset, owner: str) -> None:
        self.owner, self._workspace = owner, store.workspace
        stored = dataset.fields_of(owner)
        columns = ", ".join(["name", *(column.column for column in stored.values())])
        rows = store.workspace.rows(f"select {columns} from {dataset.table(owner)} order by id")
        self.ids: dict[str, int] = {row[0]: number for number, row in enumerate(rows)}
        self.earlier = len(rows)
        self.has_overwritten = False
        self.fields = {name: column.field for name, column in stored.items()}
        self.values: dict[str, dict[str, Value]] = {
            name: {row[0]: row[at] for row in rows if row[at] is not None}
            for at, name in enumerate(stored, 1)
        }

    def add(self, names: Iterable[str]) -> list[int]:
        return [self.ids.setdefault(name, len(self.ids)) for name in names]

    def rename(self, names: Mapping[str, str]) -> None:
        """Gives each entity its new name, under the same id."""
        if len(set(names.values())) < len(names):
            twice = Counter(names.values()).most_common(1)[0][0]
            raise PerfkbError(f"two {self.owner}s would both be called '{twice}'")
        self.ids = {names[name]: number for name, number in self.ids.items()}
        for field, values in self.values.items():
            self.values[field] = {names[name]: value for name, value in values.items()}

    def describe(self, attribute: Attribute, replace: bool) -> None:
        """Sets an attribute of those entities that exist.

        Only `replace` takes a known answer back.
        """
        field = attribute.field
        if field.name in RESERVED and field.role != "option":
            field = field._replace(name=f"source {field.name}")
        given: dict[str, Value] = {
            name: value
            for name, value in attribute.values.items()
            if value is not None and name in self.ids
        }
        if field.name in self.fields and self.fields[field.name].role == "derived":
            self.forget(field.name)
        known = self.fields.setdefault(field.name, field)
        values = self.values.setdefault(field.name, {})
        if known.type != field.type and given:
            if not values:
                self.fields[field.name] = field
            elif known.type == "text":
                given = {name: spell_value(value) for name, value in given.items()}
            else:
                words = some(dict.fromkeys(given.values()))
                raise PerfkbError(
                    f"'{field.name}' holds numbers in the dataset, but text here: {words}"
                )
        for name, value in given.items():
            old = values.get(name, value)
            if field.name == "answer" and value == "unknown" and not replace:
                continue
            is_overwritten = old != value and (field.name, old) != ("answer", "unknown")
            if is_overwritten and not replace:
                raise PerfkbError(
                    f"the {self.owner} '{name}' has {field.name} {spell_value(old)} "
                    f"in the dataset, but {spell_value(value)} here",
                    hint="Overwrite it with --replace.",
                )
            values[name] = value
            self.has_overwritten |= is_overwritten

    def forget(self, name: str) -> None:
        del self.fields[name], self.values[name]

    def stored_names(self) -> list[str]:
        return list(itertools.islice(self.ids, self.earlier))

    def notes(self) -> list[str]:
        """About names and values that differ only in their spelling.

        They stay apart, but may well be a slip.
        """
        texts: dict[str, Collection[Value]] = {f"{self.owner}s": self.ids.keys()}
        for name, field in self.fields.items():
            if field.type == "text" and name != "subject":  # a commit's, which is no label
                texts[f"values of {name}"] = set(self.values[name].values())
        notes = []
        for what, spellings in texts.items():
            counts = Counter(map(folded, map(str, spellings)))
            if len(counts) < len(spellings):
                twins = sorted(
                    f"'{spelling}'" for spelling in spellings if counts[folded(str(spelling))] > 1
                )
                notes.append(
                    f"These {what} differ only in case or spacing, "
                    f"and stay apart: {some(twins, 4)}."
                )
        return notes

    def save(self, table: str, first_position: int) -> dict[int, Field]:
        """Rewrites the table, and returns its fields by their new positions."""
        placed = dict(enumerate(self.fields.values(), first_position))
        columns: dict[str, tuple[str, Iterable[object]]] = {
            "id": ("integer", self.ids.values()),
            "name": ("text", self.ids),
        }
        for position, field in placed.items():
            values = map(self.values[field.name].get, self.ids)
            columns[f"f{position}"] = (SQL_TYPES[field.type], values)
        staged = self._workspace.stage_columns(columns)
        self._workspace.run(f"create or replace table {table} as from {staged}")
        return placed
