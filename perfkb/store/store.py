"""An attached knowledge base: its datasets, their fields, and its definitions."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar, cast

from perfkb.errors import PerfkbError, Span, some, unknown
from perfkb.store.records import SQL_TYPES, Dataset, Field, StoredField
from perfkb.store.workspace import Workspace

T = TypeVar("T")
OWNERS = ("run", "instance", "algorithm")


class Store:
    def __init__(self, workspace: Workspace, path: Path) -> None:
        self.workspace, self.path = workspace, path
        self._remembered: dict[Hashable, Any] = {}

    def remembered(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, once for as long as the store is open. Only for asking, when nothing changes."""
        if key not in self._remembered:
            self._remembered[key] = make()
        return cast(T, self._remembered[key])

    def dataset_names(self) -> list[str]:
        return self.workspace.column("select name from kb.main.datasets order by id")

    def find_dataset(self, name: str) -> Dataset | None:
        for row in self.workspace.rows(
            "select id, name, cutoff, criterion, missing, space, repeated from kb.main.datasets where name = ?", name
        ):
            fields = self.workspace.rows(
                "select position, owner, name, type, role, better, detail from kb.main.fields "
                "where dataset = ? order by 1",
                row[0],
            )
            return Dataset._make((*row, tuple(StoredField(at, owner, Field(*rest)) for at, owner, *rest in fields)))
        return None

    def dataset(self, name: str | None, span: Span | None = None) -> Dataset:
        """The dataset of that name, or the only one."""
        names = self.dataset_names()
        if not names:
            state = "holds no dataset" if self.path.exists() else "does not exist yet"
            raise PerfkbError(f"{self.path} {state}", hint="Start with: perfkb import FILE --as NAME")
        if name is None and len(names) > 1:
            raise PerfkbError(f"there are several datasets: {some(names, 8)}", hint="Say which with `from DATASET`.")
        found = self.find_dataset(names[0] if name is None else name)
        if found is None:
            raise unknown("dataset", name or "", names, span)
        return found

    def create_dataset(self, name: str) -> Dataset:
        if not name.strip():
            raise PerfkbError("a dataset needs a name")
        number = self.workspace.value("select coalesce(max(id), 0) + 1 from kb.main.datasets")
        self.workspace.run("insert into kb.main.datasets (id, name, repeated) values (?, ?, false)", number, name)
        dataset = self.dataset(name)
        for owner in OWNERS:
            self.workspace.run(f"create table {dataset.table(owner)} as from kb.main.{owner}s_N")
        return dataset

    def update_dataset(self, dataset: Dataset) -> None:
        self.workspace.run(
            "update kb.main.datasets set cutoff = ?, criterion = ?, missing = ?, space = ?, repeated = ? where id = ?",
            *dataset[2:7],
            dataset.id,
        )

    def drop_dataset(self, name: str) -> None:
        dataset = self.dataset(name)
        for owner in OWNERS:
            self.workspace.run(f"drop table {dataset.table(owner)}")
        for table, key in (("datasets", "id"), ("sources", "dataset"), ("fields", "dataset")):
            self.workspace.run(f"delete from kb.main.{table} where {key} = ?", dataset.id)
        self.workspace.run(
            """delete from kb.main.definitions where (kind, name) = ('campaign', $1)
            or (kind, name) = ('space', $2) and not exists (from kb.main.datasets where space = $2)""",
            name,
            f"measured:{name}",
        )

    def set_fields(self, dataset: Dataset, fields: list[StoredField]) -> Dataset:
        """Records the dataset's fields. Its tables must have their columns."""
        kinds = ("integer", "text", "text", "text", "text", "text", "text")
        rows = [(each.position, each.owner, *each.field) for each in fields]
        staged = self.workspace.stage_columns({f"c{n}": (kind, [r[n] for r in rows]) for n, kind in enumerate(kinds)})
        self.workspace.run("delete from kb.main.fields where dataset = ?", dataset.id)
        self.workspace.run(f"insert into kb.main.fields select ?, * from {staged}", dataset.id)
        return dataset._replace(fields=tuple(fields))

    def add_column(self, dataset: Dataset, added: StoredField) -> None:
        kind = SQL_TYPES[added.field.type]
        self.workspace.run(f"alter table {dataset.table(added.owner)} add column {added.column} {kind}")

    def definitions(self, kind: str) -> dict[str, str]:
        """The stored criteria, questions, spaces or models: the text of each, by name."""
        return dict(self.workspace.rows("select name, body from kb.main.definitions where kind = ? order by 1", kind))

    def definition(self, kind: str, name: str, span: Span | None = None) -> str:
        stored = self.definitions(kind)
        if name not in stored:
            raise unknown(kind, name, stored, span)
        return stored[name]

    def define(self, kind: str, name: str, body: str, replace: bool = False) -> None:
        """Stores a definition. One that differs from the stored one of its name needs `replace`."""
        if self.definitions(kind).get(name, body) != body and not replace:
            raise PerfkbError(f"another {kind} is already called '{name}'", hint="Overwrite it with --replace.")
        self.workspace.run("delete from kb.main.definitions where kind = ? and name = ?", kind, name)
        self.workspace.run("insert into kb.main.definitions values (?, ?, ?)", kind, name, body)

    def undefine(self, kind: str, name: str) -> None:
        self.definition(kind, name)
        self.workspace.run("delete from kb.main.definitions where kind = ? and name = ?", kind, name)
