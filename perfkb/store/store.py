"""An attached knowledge base: its datasets, their fields, and its definitions."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from perfkb.errors import PerfkbError, Span, some, unknown
from perfkb.store.dependents import refuse_if_in_use, with_space
from perfkb.store.memo import Memo
from perfkb.store.records import SQL_TYPES, Dataset, Field, StoredField
from perfkb.store.workspace import Workspace

OWNERS = ("run", "instance", "algorithm")
MEASURED = "measured:"
"""How the names of the spaces begin that `measure` makes from its options."""


class Store:
    """A change that removes or overwrites anything sets `has_removed`.

    The file is then built anew, and `changed_tables` must name those tables of datasets that the
    change has written to.
    """

    def __init__(self, workspace: Workspace, path: Path) -> None:
        self.workspace, self.path = workspace, path
        self.has_removed = False
        self.changed_tables: set[str] = set()
        self._definitions: dict[str, dict[str, str]] = {}
        self.remembered = Memo()
        """For as long as the store is open. Only for asking, when nothing changes."""

    def dataset_names(self) -> list[str]:
        return self.workspace.column("select name from kb.main.datasets order by id")

    def datasets(self) -> list[Dataset]:
        return self._datasets("true")

    def find_dataset(self, name: str) -> Dataset | None:
        return next(iter(self._datasets("name = ?", name)), None)

    def _datasets(self, condition: str, *parameters: object) -> list[Dataset]:
        """Two statements, however many datasets meet the condition."""
        found = self.workspace.rows(
            f"""select id, name, cutoff, criterion, missing, space, repeated
            from kb.main.datasets where {condition} order by id""",
            *parameters,
        )
        if not found:
            return []
        fields, ids = defaultdict(list), ", ".join(str(int(row[0])) for row in found)
        for dataset, position, owner, *rest in self.workspace.rows(
            f"""select dataset, position, owner, name, type, role, better, detail
            from kb.main.fields where dataset in ({ids}) order by position"""
        ):
            fields[dataset].append(StoredField(position, owner, Field(*rest)))
        return [Dataset._make((*row, tuple(fields[row[0]]), None)) for row in found]

    def sizes(self, datasets: Sequence[Dataset]) -> list[dict[str, int]]:
        """Return how many algorithms, instances and runs each has, by their owner.

        Tables of names are always written whole, so the catalogue knows their exact size. It
        counts deleted runs too.
        """
        if not datasets:
            return []
        written = dict(
            self.workspace.rows(
                """select 'kb.main.' || table_name, estimated_size from duckdb_tables()
                where database_name = 'kb' and schema_name = 'main'"""
            )
        )
        runs = " union all ".join(
            f"select {int(dataset.id)} as id from {dataset.table('run')}" for dataset in datasets
        )
        counts = dict(self.workspace.rows(f"select id, count(*) from ({runs}) group by id"))
        return [
            {
                "algorithm": written[dataset.table("algorithm")],
                "instance": written[dataset.table("instance")],
                "run": counts.get(dataset.id, 0),
            }
            for dataset in datasets
        ]

    def dataset(self, name: str | None, span: Span | None = None) -> Dataset:
        """The dataset of that name, or the only one."""
        names = self.dataset_names()
        if not names:
            state = "holds no dataset" if self.path.exists() else "does not exist yet"
            raise PerfkbError(
                f"{self.path} {state}", hint="Start with: perfkb import FILE --as NAME"
            )
        if name is None and len(names) > 1:
            raise PerfkbError(
                f"there are several datasets: {some(names, 8)}",
                hint="Say which with `from DATASET`.",
            )
        found = self.find_dataset(names[0] if name is None else name)
        if found is None:
            raise unknown("dataset", name or "", names, span)
        return found

    def create_dataset(self, name: str) -> Dataset:
        if not name.strip():
            raise PerfkbError("a dataset needs a name")
        number = self.workspace.value("select coalesce(max(id), 0) + 1 from kb.main.datasets")
        self.workspace.run(
            "insert into kb.main.datasets (id, name, repeated) values (?, ?, false)", number, name
        )
        dataset = self.dataset(name)
        for owner in OWNERS:
            self.workspace.run(f"create table {dataset.table(owner)} as from kb.main.{owner}s_N")
            self.changed_tables.add(dataset.table(owner))
        return dataset

    def update_dataset(self, dataset: Dataset) -> None:
        self.workspace.run(
            """update kb.main.datasets
            set cutoff = ?, criterion = ?, missing = ?, space = ?, repeated = ? where id = ?""",
            dataset.cutoff,
            dataset.criterion,
            dataset.missing,
            dataset.space,
            dataset.repeated,
            dataset.id,
        )

    def drop_dataset(self, name: str) -> None:
        """Drop it with its reading plans, its campaign, and a space that `measure` made for it."""
        dataset = self.dataset(name)
        if dataset.space:
            self._leave_space_with_models(dataset.space, name)
        self.has_removed = True
        for owner in OWNERS:
            self.workspace.run(f"drop table {dataset.table(owner)}")
        for table, key in (("datasets", "id"), ("sources", "dataset"), ("fields", "dataset")):
            self.workspace.run(f"delete from kb.main.{table} where {key} = ?", dataset.id)
        for kind in ("campaign", "plan"):
            self.put(kind, name, None)
        for space in self.definitions("space"):
            is_own = space in (dataset.space, MEASURED + name) and space.startswith(MEASURED)
            if is_own and not self.datasets_in(space):
                self.undefine("space", space)

    def source_names(self, dataset: Dataset) -> list[str]:
        return self.workspace.column(
            "select distinct name from kb.main.sources where dataset = ? order by 1", dataset.id
        )

    def datasets_in(self, space: str) -> list[str]:
        return self.workspace.column(
            "select name from kb.main.datasets where space = ? order by id", space
        )

    def set_fields(self, dataset: Dataset, fields: list[StoredField]) -> Dataset:
        """Records the dataset's fields. Its tables must have their columns."""
        columns: dict[str, tuple[str, list[object]]] = {
            "position": ("integer", [stored.position for stored in fields]),
            "owner": ("text", [stored.owner for stored in fields]),
        }
        for name in Field._fields:
            columns[name] = ("text", [getattr(stored.field, name) for stored in fields])
        staged = self.workspace.stage_columns(columns)
        self.workspace.run("delete from kb.main.fields where dataset = ?", dataset.id)
        self.workspace.run(f"insert into kb.main.fields select ?, * from {staged}", dataset.id)
        return dataset._replace(fields=tuple(fields))

    def add_column(self, dataset: Dataset, added: StoredField) -> None:
        kind = SQL_TYPES[added.field.type]
        self.workspace.run(
            f"alter table {dataset.table(added.owner)} add column {added.column} {kind}"
        )

    def definitions(self, kind: str) -> dict[str, str]:
        """The stored definitions of a kind, such as criteria: the text of each, by name."""
        if kind not in self._definitions:
            listing = "select name, body from kb.main.definitions where kind = ? order by name"
            self._definitions[kind] = dict(self.workspace.rows(listing, kind))
        return dict(self._definitions[kind])

    def definition(self, kind: str, name: str, span: Span | None = None) -> str:
        stored = self.definitions(kind)
        if name not in stored:
            raise unknown(kind, name, stored, span)
        return stored[name]

    def define(self, kind: str, name: str, body: str, replace: bool = False) -> None:
        """Stores a definition. To change a stored one takes `replace`."""
        earlier = self.definitions(kind).get(name)
        if earlier == body:
            return
        if earlier is not None:
            if not replace:
                raise PerfkbError(
                    f"another {kind} is already called '{name}'",
                    hint="Overwrite it with --replace.",
                )
            self._release(kind, name, body)
            self.has_removed |= earlier not in body
        self.put(kind, name, body)

    def undefine(self, kind: str, name: str) -> None:
        self.definition(kind, name)
        self._release(kind, name, None)
        self.has_removed = True
        self.put(kind, name, None)

    def put(self, kind: str, name: str, body: str | None) -> None:
        """Store or remove a definition, whoever rests on it."""
        self._definitions.pop(kind, None)
        self.workspace.run(
            "delete from kb.main.definitions where kind = ? and name = ?", kind, name
        )
        if body is not None:
            self.workspace.run("insert into kb.main.definitions values (?, ?, ?)", kind, name, body)

    def _release(self, kind: str, name: str, successor: str | None) -> None:
        """Sees to those who rest on a definition that is about to be changed or dropped."""
        if kind == "space":
            self._leave_space_with_models(name, only_if_none=successor is not None)
        if kind == "criterion":
            rows = self.workspace.rows("select name, criterion from kb.main.datasets order by id")
            refuse_if_in_use(name, successor, dict(rows), self.definitions)

    def _leave_space_with_models(
        self, space: str, dataset: str | None = None, only_if_none: bool = False
    ) -> None:
        """Copies the space into the models that reach it by its name or through a dataset."""
        body = self.definitions("space").get(space)
        datasets = [dataset] if dataset else self.datasets_in(space)
        for name, model in self.definitions("model").items():
            kept = body and with_space(model, space, body, datasets, only_if_none)
            if kept and kept != model:
                self.put("model", name, kept)
