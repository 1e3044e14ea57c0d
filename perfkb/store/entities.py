"""A dataset's instances or algorithms during an import: their ids and attributes."""

from collections.abc import Iterable, Mapping, Sequence

from perfkb.errors import PerfkbError, counted, some, suggestion
from perfkb.names import spell_number, spell_value
from perfkb.store.records import SQL_TYPES, Attribute, Dataset, Field, Value
from perfkb.store.store import Store

RESERVED = ("name", "instance", "algorithm")


class Entities:
    """Changed in memory, and saved once as a whole table: they are few beside the runs."""

    def __init__(self, store: Store, dataset: Dataset, owner: str) -> None:
        self.owner, self._workspace = owner, store.workspace
        stored = dataset.fields_of(owner)
        columns = ", ".join(["name", *(each.column for each in stored.values())])
        rows = store.workspace.rows(f"select {columns} from {dataset.table(owner)} order by id")
        self.ids: dict[str, int] = {row[0]: number for number, row in enumerate(rows)}
        self.earlier = len(rows)
        self.fields = {name: each.field for name, each in stored.items()}
        self.values: dict[str, dict[str, Value]] = {
            name: {row[0]: row[at] for row in rows if row[at] is not None} for at, name in enumerate(stored, 1)
        }

    def add(self, names: Iterable[str]) -> list[int]:
        return [self.ids.setdefault(name, len(self.ids)) for name in names]

    def describe(self, attribute: Attribute, replace: bool) -> None:
        """Sets an attribute of those entities that exist."""
        field = attribute.field
        if field.name in RESERVED:
            field = field._replace(name=f"source {field.name}")
        given: dict[str, Value] = {
            name: value for name, value in attribute.values.items() if value is not None and name in self.ids
        }
        if field.name in self.fields and self.fields[field.name].role == "derived":
            self.forget(field.name)
        known, values = self.fields.setdefault(field.name, field), self.values.setdefault(field.name, {})
        if known.type != field.type and given:
            if not values:
                self.fields[field.name] = field
            elif known.type == "text":
                given = {name: spell_value(value) for name, value in given.items()}
            else:
                raise PerfkbError(f"'{field.name}' holds numbers in the dataset, but text here: {some(given.values())}")
        for name, value in given.items():
            old = values.get(name, value)
            if field.name == "answer" and "unknown" in (old, value):
                value = old if value == "unknown" else value
            elif old != value and not replace:
                raise PerfkbError(
                    f"the {self.owner} '{name}' has {field.name} {spell_value(old)} in the dataset, "
                    f"but {spell_value(value)} here",
                    hint="Overwrite it with --replace.",
                )
            values[name] = value

    def forget(self, name: str) -> None:
        del self.fields[name], self.values[name]

    def matching(self, names: Sequence[str], attribute: str) -> dict[str, str]:
        """The entity whose attribute has each of these values."""
        if attribute not in self.fields:
            hint = suggestion(attribute, self.fields)
            raise PerfkbError(f"the dataset's {self.owner}s have no attribute '{attribute}' to match", hint=hint)
        holders: dict[str, list[str]] = {}
        for name, value in self.values[attribute].items():
            holders.setdefault(value if isinstance(value, str) else spell_value(value), []).append(name)
        if absent := [name for name in names if name not in holders]:
            message = f"{counted(len(absent), self.owner)} match no {attribute} in the dataset: {some(absent)}"
            raise PerfkbError(message, hint=suggestion(absent[0], holders))
        for name in names:
            if len(holders[name]) > 1:
                message = f"'{name}' is the {attribute} of several {self.owner}s: {some(holders[name])}"
                raise PerfkbError(message, hint="Match by an attribute that tells them apart.")
        return {name: holders[name][0] for name in names}

    def configured_as(self, names: Sequence[str], attributes: Sequence[Attribute]) -> dict[str, str]:
        """For each of these configurations that the dataset already has, its name there."""

        def settings(name: str, options: Mapping[str, Mapping[str, Value]]) -> frozenset[tuple[str, str]]:
            taken = ((option, values.get(name)) for option, values in options.items())
            return frozenset((o, v if isinstance(v, str) else spell_number(v)) for o, v in taken if v is not None)

        mine = {name: self.values[name] for name, field in self.fields.items() if field.role == "option"}
        theirs = {each.field.name: each.values for each in attributes if each.field.role == "option"}
        if not mine:
            return {}
        if differing := sorted(mine.keys() ^ theirs.keys()):
            message = f"the file and the dataset have different options: {some(differing, 8)}"
            raise PerfkbError(message, hint="Add the missing columns, or import it as a dataset of its own.")
        known = {settings(name, mine): name for name in self.ids}
        return {name: known[key] for name in names if (key := settings(name, theirs)) in known}

    def save(self, table: str, first_position: int) -> dict[int, Field]:
        """Rewrites the table, and returns its fields by their new positions."""
        placed = dict(enumerate(self.fields.values(), first_position))
        columns: dict[str, tuple[str, Iterable[object]]] = {"id": ("integer", self.ids.values())}
        columns["name"] = ("text", self.ids)
        for position, field in placed.items():
            columns[f"f{position}"] = (SQL_TYPES[field.type], map(self.values[field.name].get, self.ids))
        self._workspace.run(f"create or replace table {table} as from {self._workspace.stage_columns(columns)}")
        return placed
