"""A dataset's columns by the names that users know, and conditions on them as SQL."""

from functools import cache

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.sql import Sql, Translator
from perfkb.expressions.tree import Name, Node, Scalar, walk
from perfkb.names import VERSIONS
from perfkb.questions.clauses import CLAUSE_OF, Named
from perfkb.questions.partition import OWNERS
from perfkb.store.records import STATUSES, Dataset
from perfkb.store.workspace import Workspace

_NOT_BY_RUN = (
    "Leaving out runs would flatter their algorithms. "
    "Judge them with `cutoff` or `using`, or see: perfkb sql"
)


class NamedColumns:
    def __init__(self, workspace: Workspace, dataset: Dataset) -> None:
        self._workspace, self._dataset = workspace, dataset
        self.of = {"run": self._of_runs()} | {owner: self._attributes(owner) for owner in OWNERS}

    def owner_of(self, attribute: Named) -> str:
        for owner in OWNERS:
            if attribute.name in self.of[owner]:
                return owner
        known = [name for owner in OWNERS for name in self.of[owner]]
        raise unknown("attribute", attribute.name, known, attribute.span)

    def for_criteria(self) -> dict[str, Sql]:
        """A run's columns, then its instance's attributes, such as the best known cost."""
        columns = dict(self.of["run"])
        table = self._dataset.table("instance")
        for name, each in self._dataset.fields_of("instance").items():
            if name != "time":
                lookup = f"(select own.{each.column} from {table} own where own.id = instance)"
                columns.setdefault(name, Sql(lookup, each.field.type))
        return columns

    def condition(self, owner: str, node: Node) -> str:
        """That of `where` on instances, or of `among` on algorithms."""
        for part in walk(node):
            if isinstance(part, Name) and part.name not in self.of[owner]:
                self._refuse_foreign(owner, part)
        return Translator(self.of[owner], f"{owner} attribute").condition(node)

    def _refuse_foreign(self, owner: str, name: Name) -> None:
        (other,) = set(OWNERS) - {owner}
        if name.name in self.of[other]:
            kind, hint = other, f"Use `{CLAUSE_OF[other]}`."
        elif name.name in self.of["run"] and name.name != "answer":
            kind, hint = "run", _NOT_BY_RUN
        else:
            return
        raise PerfkbError(
            f"'{name.name}' describes {kind}s, but `{CLAUSE_OF[owner]}` chooses {owner}s",
            span=name.span,
            hint=hint,
        )

    def _of_runs(self) -> dict[str, Sql]:
        columns = {
            name: Sql(each.column, each.field.type, natural=name in VERSIONS)
            for name, each in self._dataset.fields_of("run").items()
        }
        columns["status"] = Sql("status", "text", lambda: STATUSES)
        columns["answer"] = Sql("answer", "text")
        return columns

    def _attributes(self, owner: str) -> dict[str, Sql]:
        columns = {
            name: self._attribute(owner, name, each.column, each.field.type)
            for name, each in self._dataset.fields_of(owner).items()
        }
        own_name = self._attribute(owner, "name", "name", "text")
        for name in ("name", owner):
            columns.setdefault(name, own_name)  # an option may be called so
        return columns

    def _attribute(self, owner: str, name: str, column: str, kind: str) -> Sql:
        @cache
        def values() -> list[Scalar]:
            table = self._dataset.table(owner)
            return self._workspace.column(f"select distinct {column} from {table} order by 1")

        return Sql(column, kind, values, natural=name in VERSIONS)
