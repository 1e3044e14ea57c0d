"""A dataset's columns by the names that users know, and conditions on them as SQL."""

from collections.abc import Callable
from functools import cache

from perfkb.errors import PerfkbError, Span, unknown
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.sql import Sql, Translator, constant
from perfkb.expressions.tree import Name, Node, Scalar, conjuncts, names, walk
from perfkb.names import VERSIONS
from perfkb.questions.clauses import CLAUSE_OF, Named
from perfkb.questions.facts import OUTCOMES, fixed_facts, outcome_facts
from perfkb.questions.judged_runs import Judge
from perfkb.questions.partition import OWNERS, Members
from perfkb.store.records import STATUSES

REPETITION = "repetition"
_NOT_BY_RUN = (
    "Leaving out runs would flatter their algorithms. "
    "Judge them with `cutoff` or `using`, or see: perfkb sql"
)


class NamedColumns:
    """`of` has the stored columns. Beside them stand the facts that the runs hold.

    A user's attribute hides a fact of the same name.
    """

    def __init__(self, scope: Judge) -> None:
        self._workspace, self._dataset = scope.workspace, scope.dataset
        self.of = {"run": self._of_runs()} | {owner: self._attributes(owner) for owner in OWNERS}
        stored = self.of["instance"]
        self._fixed = {"folder"} - stored.keys()
        if "answer" not in stored or stored["answer"].type == "text":
            self._fixed.add("answer")
        self._outcomes = {owner: set(OUTCOMES[owner]) - self.of[owner].keys() for owner in OWNERS}

    def _known(self, owner: str) -> set[str]:
        facts = self._outcomes[owner] | (self._fixed if owner == "instance" else set())
        return facts | self.of[owner].keys()

    def expression(self, attribute: Named) -> Node:
        """What an attribute of `by` stands for."""
        name, span = attribute
        if name.startswith("(") and not any(name in self.of[owner] for owner in OWNERS):
            return parse_expression(name)
        return Name(name, span or Span(name, 0, len(name)))

    def owner_of(self, attribute: Named) -> str:
        """Whom it describes: each `instance`, `algorithm` or `run`."""
        expression = self.expression(attribute)
        used = names(expression)
        for known in (self.of.__getitem__, self._known):
            for owner in OWNERS:
                if used.issubset(known(owner)):
                    return owner
        if attribute.name == REPETITION:
            return "run"
        every = [name for owner in OWNERS for name in (*self.of[owner], *self._known(owner))]
        for name in sorted(used.difference(every)):
            raise unknown("attribute", name, [*every, REPETITION], attribute.span)
        message = "this mixes attributes of instances with those of algorithms"
        raise PerfkbError(message, span=attribute.span)

    def on_outcomes(self, owner: str, condition: Node) -> tuple[list[Node], list[Node]]:
        """The parts of a condition that depend on how the runs in scope ended, and the others."""
        dependent: list[Node] = []
        others: list[Node] = []
        for part in conjuncts(condition):
            (dependent if names(part) & self._outcomes[owner] else others).append(part)
        return dependent, others

    def translator(
        self, owner: str, node: Node, scope: Judge, members: Callable[[], Members]
    ) -> Translator:
        """For an expression on instances or algorithms. Its facts are of the scope's `members`."""
        used = names(node)
        for part in walk(node):
            if isinstance(part, Name) and part.name not in self._known(owner):
                self._refuse_foreign(owner, part)
        facts = fixed_facts(scope, used & self._fixed) if owner == "instance" else {}
        if used & self._outcomes[owner]:
            outcomes = outcome_facts(scope, owner, members())
            facts |= {name: outcomes[name] for name in self._outcomes[owner]}
        # The facts that are not named are there only to be suggested.
        unread = dict.fromkeys(sorted(self._known(owner) - self.of[owner].keys()), constant(None))
        return Translator(self.of[owner] | unread | facts, f"{owner} attribute")

    def for_criteria(self) -> dict[str, Sql]:
        """A run's columns, then its instance's attributes, such as the best known cost."""
        columns = dict(self.of["run"])
        table = self._dataset.table("instance")
        for name, each in self._dataset.fields_of("instance").items():
            if name != "time":
                lookup = f"(select own.{each.column} from {table} own where own.id = instance)"
                columns.setdefault(name, Sql(lookup, each.field.type))
        return columns

    def _refuse_foreign(self, owner: str, name: Name) -> None:
        (other,) = set(OWNERS) - {owner}
        if name.name in self._known(other):
            kind, hint = other, f"Use `{CLAUSE_OF[other]}`."
        elif name.name in self.of["run"]:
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
