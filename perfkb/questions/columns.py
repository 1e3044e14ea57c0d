"""A dataset's columns by the names that users know, and conditions on them as SQL."""

from collections.abc import Callable, Collection
from functools import cache
from typing import TYPE_CHECKING

from perfkb.errors import PerfkbError, Span, unknown
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.sql import Sql, Translator, constant
from perfkb.expressions.tree import Name, Node, Scalar, names, walk
from perfkb.names import VERSIONS
from perfkb.questions.clauses import CLAUSE_OF, OWNERS, Named
from perfkb.questions.facts import OUTCOMES, fixed_facts, outcome_facts
from perfkb.questions.groups import REPETITION, Groups
from perfkb.questions.splitting import Attribute
from perfkb.store.records import STATUSES

if TYPE_CHECKING:
    from perfkb.questions.judging import Judging

_NOT_BY_RUN = (
    "Leaving out runs would flatter their algorithms. "
    "Judge them with `cutoff` or `using`, or see: perfkb sql"
)


class NamedColumns:
    """The columns of runs, instances and algorithms.

    `of` has the stored columns. Beside them stand the facts that the runs hold.

    A user's attribute hides a fact of the same name.
    """

    def __init__(self, judging: "Judging") -> None:
        self._judging, self._workspace, self._dataset = judging, judging.workspace, judging.dataset
        self.of = {"run": self._of_runs()} | {owner: self._attributes(owner) for owner in OWNERS}
        stored = self.of["instance"]
        self._fixed = {"folder"} - stored.keys()
        if "answer" not in stored or stored["answer"].type == "text":
            self._fixed.add("answer")
        self.outcomes = {owner: set(OUTCOMES[owner]) - self.of[owner].keys() for owner in OWNERS}

    def known(self, owner: str) -> set[str]:
        facts = self.outcomes[owner] | (self._fixed if owner == "instance" else set())
        return facts | self.of[owner].keys()

    def _expression(self, attribute: Named) -> Node:
        """Return the expression that an attribute of `by` stands for."""
        name, span = attribute
        if name.startswith("(") and not any(name in self.of[owner] for owner in OWNERS):
            return parse_expression(name)
        return Name(name, span or Span(name, 0, len(name)))

    def owner_of(self, attribute: Named) -> str:
        """Whom it describes: each `instance`, `algorithm` or `run`."""
        expression = self._expression(attribute)
        used = names(expression)
        for columns in (self.of.__getitem__, self.known):
            for owner in OWNERS:
                if used.issubset(columns(owner)):
                    return owner
        if attribute.name == REPETITION:
            return "run"
        every = [name for owner in OWNERS for name in (*self.of[owner], *self.known(owner))]
        for name in sorted(used.difference(every)):
            error = unknown("attribute", name, [*every, REPETITION], attribute.span)
            if name == "seed":
                error.hint = f"Seeds are stored as repetitions: write `by {REPETITION}`."
            raise error
        message = "this mixes attributes of instances with those of algorithms"
        raise PerfkbError(message, span=attribute.span)

    def attribute(self, attribute: Named, members: Callable[[str], Groups]) -> Attribute:
        """An attribute, a fact or an expression as SQL. Facts are of its owner's `members`."""
        owner = self.owner_of(attribute)
        if owner == "run":
            return Attribute(REPETITION, Sql(REPETITION, "number"))
        node = self._expression(attribute)
        translator = self.translator(owner, node, lambda: members(owner))
        try:
            return Attribute(owner, translator.translate(node))
        except PerfkbError as error:
            error.span = attribute.span  # the expression was read again from its text
            raise

    def translator(self, owner: str, node: Node, members: Callable[[], Groups]) -> Translator:
        """Return a translator for an expression on instances or algorithms, among the `members`."""
        used = names(node)
        for part in walk(node):
            if isinstance(part, Name) and part.name not in self.known(owner):
                self._refuse_foreign(owner, part)
        facts = fixed_facts(self._judging, used & self._fixed) if owner == "instance" else {}
        if used & self.outcomes[owner]:
            outcomes = outcome_facts(self._judging, owner, members())
            facts |= {name: outcomes[name] for name in self.outcomes[owner]}
        # The facts that are not named are there only to be suggested.
        unread = dict.fromkeys(sorted(self.known(owner) - self.of[owner].keys()), constant(None))
        return Translator(self.of[owner] | unread | facts, f"{owner} attribute")

    def for_criteria(self) -> dict[str, Sql]:
        """A run's columns, then its instance's attributes, such as the best known cost."""
        columns = dict(self.of["run"])
        table = self._dataset.table("instance")
        for name, stored in self._dataset.fields_of("instance").items():
            if name != "time":
                lookup = f"(select own.{stored.column} from {table} own where own.id = instance)"
                columns.setdefault(name, Sql(lookup, stored.field.type))
        return columns

    def _refuse_foreign(self, owner: str, name: Name) -> None:
        (other,) = set(OWNERS) - {owner}
        if name.name in self.known(other):
            kind, hint = other, f"Use `{CLAUSE_OF[other]}`."
        elif name.name in self.of["run"]:
            kind, hint = "run", _NOT_BY_RUN
        elif name.name in ("score", "rank"):
            kind, hint = "the answer's row", "Use `having`."
        else:
            return
        raise PerfkbError(
            f"'{name.name}' describes {kind}s, but `{CLAUSE_OF[owner]}` chooses {owner}s",
            span=name.span,
            hint=hint,
        )

    def _of_runs(self) -> dict[str, Sql]:
        columns = {
            name: Sql(stored.column, stored.field.type, natural=name in VERSIONS)
            for name, stored in self._dataset.fields_of("run").items()
        }
        columns["status"] = Sql("status", "text", lambda: STATUSES)
        columns["answer"] = Sql("answer", "text")
        return columns

    def _attributes(self, owner: str) -> dict[str, Sql]:
        columns = {
            name: self._attribute(owner, name, stored.column, stored.field.type)
            for name, stored in self._dataset.fields_of(owner).items()
        }
        own_name = self._attribute(owner, "name", "name", "text")
        for name in ("name", owner):
            columns.setdefault(name, own_name)  # an option may be called so
        return columns

    def _attribute(self, owner: str, name: str, column: str, kind: str) -> Sql:
        @cache
        def values() -> Collection[Scalar]:
            table = self._dataset.table(owner)
            return dict.fromkeys(
                self._workspace.column(f"select distinct {column} from {table} order by 1")
            )

        return Sql(column, kind, values, natural=name in VERSIONS)
