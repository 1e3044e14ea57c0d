"""A dataset's instances or algorithms during an import: their ids and attributes."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from perfkb.errors import PerfkbError, some, suggestion
from perfkb.names import folded, spell_number, spell_value
from perfkb.store.records import SQL_TYPES, Attribute, Dataset, Field, StoredField, Value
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
                raise PerfkbError(
                    f"'{field.name}' holds numbers in the dataset, but text here: {some(dict.fromkeys(given.values()))}"
                )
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

    def stored_names(self) -> list[str]:
        return list(itertools.islice(self.ids, self.earlier))

    def meant_by(self, names: Collection[str], attribute: str | None) -> dict[str, str]:
        """For those names that can mean only one entity, that one: by name, by the attribute, or spelled otherwise."""
        meant = {name: name for name in names if name in self.ids}
        holders, loosely = self._holders(attribute) if attribute else {}, defaultdict[str, list[str]](list)
        for name in self.ids.keys() - meant.keys():
            loosely[folded(name)].append(name)
        found = {name: holders.get(name) or loosely[folded(name)] for name in names if name not in meant}
        return meant | {name: held[0] for name, held in found.items() if len(held) == 1}

    def _holders(self, attribute: str) -> dict[str, list[str]]:
        if attribute not in (*self.fields, *RESERVED):
            hint = suggestion(attribute, [*self.fields, "name"])
            raise PerfkbError(f"the dataset's {self.owner}s have no attribute '{attribute}' to match", hint=hint)
        holders: dict[str, list[str]] = {}
        for name, value in self.values.get(attribute, {name: name for name in self.stored_names()}).items():
            holders.setdefault(value if isinstance(value, str) else spell_value(value), []).append(name)
        return holders

    def matching(self, names: Sequence[str], attribute: str) -> dict[str, str]:
        """The entity whose attribute has each of these values, if need be without folder and compression suffix."""
        if not self.earlier:
            raise PerfkbError("--match joins a file to a dataset that exists, and there is none of this name")
        holders, loosely = self._holders(attribute), defaultdict[str, list[str]](list)
        for value, held in holders.items():
            loosely[_bare_file_name(value)] += held
        found = {n: holders.get(n) or ([n] if n in self.ids else loosely.get(_bare_file_name(n), [])) for n in names}
        if absent := [name for name in names if not found[name]]:
            message = f"no {self.owner} of the dataset has the {attribute} {some(absent)}"
            raise PerfkbError(message, hint=suggestion(absent[0], holders))
        matched: dict[str, str] = {}
        for name, held in found.items():
            if len(held) > 1:
                message = f"'{name}' is the {attribute} of several {self.owner}s: {some(held)}"
                raise PerfkbError(message, hint="Write one of these names in its place; the two kinds can be mixed.")
            if matched.setdefault(held[0], name) != name:
                raise PerfkbError(f"'{matched[held[0]]}' and '{name}' both match the {self.owner} '{held[0]}'")
        return {name: entity for entity, name in matched.items()}

    def configured_as(self, names: Sequence[str], attributes: Sequence[Attribute]) -> dict[str, str]:
        """For each of these configurations that the dataset already has, its name there.

        A new one whose name is taken, since an option looked binary in its file, gets all its settings as a name.
        """
        mine = {name: self.values[name] for name, field in self.fields.items() if field.role == "option"}
        theirs = {each.field.name: each.values for each in attributes if each.field.role == "option"}
        if not mine:
            return {}
        if differing := sorted(mine.keys() ^ theirs.keys()):
            message = f"the file and the dataset have different options: {some(differing, 8)}"
            raise PerfkbError(message, hint="Add the missing columns, or import it as a dataset of its own.")

        def settings(names: Iterable[str], options: Mapping[str, Mapping[str, Value]]) -> dict[str, tuple[Value, ...]]:
            columns = []
            for option in mine:
                values = list(map(options[option].get, names))
                columns.append([_text(v) for v in values] if self.fields[option].type == "text" else values)
            return dict(zip(names, zip(*columns, strict=True), strict=True))

        known, renamed = {values: name for name, values in settings(self.ids, mine).items()}, {}
        for name, values in settings(names, theirs).items():
            if values in known:
                renamed[name] = known[values]
            elif name in self.ids:
                renamed[name] = ",".join(f"{o}={_text(v)}" for o, v in zip(mine, values, strict=True) if v is not None)
        return renamed

    def derive(self, runs: str, fields: Iterable[StoredField]) -> None:
        """A source column of the runs that depends on the instance alone, such as `family`, is also its attribute."""
        for name in [name for name, field in self.fields.items() if field.role == "derived"]:
            self.forget(name)
        columns = [each for each in fields if each.field.role == "source" and each.field.name not in self.fields]
        # The first ids rule out most columns, at a fraction of the cost.
        for rows, if_empty in ((f"(from {runs} where {self.owner} < 3)", True), (runs, False)):
            if not columns:
                return
            same = ", ".join(f"min({each.column}) = max({each.column})" for each in columns)
            groups = f"(select {same} from {rows} group by {self.owner})"
            (found,) = self._workspace.rows(f"select coalesce(bool_and(columns(*)), {if_empty}) from {groups}")
            columns = list(itertools.compress(columns, found))
        names, listed = list(self.ids), "".join(f", min({each.column})" for each in columns)
        grouped = self._workspace.rows(f"select {self.owner} {listed} from {runs} group by 1") if columns else []
        for at, each in enumerate(columns, 1):
            field = Field(each.field.name, each.field.type, "derived")
            self.describe(Attribute(field, {names[row[0]]: row[at] for row in grouped}), True)

    def notes(self) -> list[str]:
        """About names and values that differ only in their spelling. They stay apart, but may well be a slip."""
        texts = {f"values of {n}": set(self.values[n].values()) for n, f in self.fields.items() if f.type == "text"}
        notes = []
        for what, spellings in {f"{self.owner}s": self.ids.keys(), **texts}.items():
            counts = Counter(map(folded, map(str, spellings)))
            if len(counts) < len(spellings):
                twins = sorted(f"'{each}'" for each in spellings if counts[folded(str(each))] > 1)
                notes.append(f"These {what} differ only in case or spacing, and stay apart: {some(twins, 4)}.")
        return notes

    def save(self, table: str, first_position: int) -> dict[int, Field]:
        """Rewrites the table, and returns its fields by their new positions."""
        placed = dict(enumerate(self.fields.values(), first_position))
        columns: dict[str, tuple[str, Iterable[object]]] = {"id": ("integer", self.ids.values())}
        columns["name"] = ("text", self.ids)
        for position, field in placed.items():
            columns[f"f{position}"] = (SQL_TYPES[field.type], map(self.values[field.name].get, self.ids))
        self._workspace.run(f"create or replace table {table} as from {self._workspace.stage_columns(columns)}")
        return placed


def _text(value: Value) -> str | None:
    return value if value is None or isinstance(value, str) else spell_number(value)


def _bare_file_name(path: str) -> str:
    return re.sub(r"^.*[/\\]|\.(xz|gz|bz2|lzma|zst)$", "", path)
