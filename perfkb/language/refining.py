"""The clauses `having` and `order by`, which filter and sort an answer by its own columns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from perfkb.answers.answer import Answer
from perfkb.answers.cells import is_number
from perfkb.errors import PerfkbError, suggestion
from perfkb.expressions.tokens import quoting_advice
from perfkb.expressions.tree import (
    Bound,
    Column,
    Literal,
    Name,
    Node,
    Operation,
    Scalar,
    Scoped,
    children,
    rewritten,
    unwrapped,
    walk,
    with_children,
    word,
)
from perfkb.expressions.values import compute
from perfkb.language.context import Context
from perfkb.language.folding import folded, refuse_ambiguous
from perfkb.language.presenting import all_algorithms
from perfkb.language.scoping import positive
from perfkb.language.top import first_rows
from perfkb.language.values import as_literal, datum_of
from perfkb.names import named_by, natural
from perfkb.questions.clauses import Clauses
from perfkb.questions.per_group import PerGroup, mapped

ON_ANSWERS = {"by", "having", "order by", "top"}
"""The clauses that work on an answer, where the others choose and judge runs."""

Row = Mapping[str, Any]


class Refinement(NamedTuple):
    """The clauses as `given`, and with their values filled in.

    `group` has the values of `by`, which can be read like columns. `algorithms` gives the names of
    all that exist.
    """

    algorithms: Callable[[], Collection[str]]
    given: Mapping[str, Node]
    group: Row
    having: Node | None
    order: Node | None
    top: int | None

    def applied(self, answer: Answer) -> Answer:
        if self.having:
            having = rewritten(self.having, partial(self._with_known_algorithms, answer))
            holds = self._values(having, self.given["having"], answer)
            if any(value not in (None, 0, 1) for value in holds):
                raise PerfkbError("`having` needs a condition", span=self.given["having"].span)
            answer = answer.picked([at for at, value in enumerate(holds) if value])
        if self.order:
            answer = ordered(answer, self.sort_keys(answer), children(self.given["order by"]))
        return first_rows(answer, self.top)

    def _with_known_algorithms(self, answer: Answer, test: Node) -> Node | None:
        """A name that a column of algorithms is compared with must exist. A hash may be short."""
        match test:
            case Operation("=" | "!=" | "in", (Name(column), *others)) if (
                column in answer.columns and answer.type_of(column).names_algorithms
            ):
                shown = [cell for cell in answer[column] if isinstance(cell, str)]
                known = partial(_known, {*self.algorithms(), *shown})
                return with_children(test, [test.operands[0], *map(known, others)])
        return None

    def sort_keys(self, answer: Answer) -> list[tuple[Scalar, ...]]:
        """Return each row's values of the expressions of `order by`."""
        assert self.order
        pairs = zip(children(self.order), children(self.given["order by"]), strict=True)
        columns = [self._values(_sorted_by(key), _sorted_by(given), answer) for key, given in pairs]
        return list(zip(*columns, strict=True))

    def _values(self, node: Node, given: Node, answer: Answer) -> list[Scalar]:
        records = answer.records[: len(answer.body)]
        shared = {**self.group, **answer.omitted}
        known = dict.fromkeys([*answer.columns, *shared, *(records[0] if records else ())])
        refuse_ambiguous(given, lambda: known)
        if isinstance(given, Literal):
            hint = 'A name with odd characters stands in "double quotes".'
            raise PerfkbError("this is a value, not a column", span=given.span, hint=hint)
        for part in walk(node):
            if isinstance(part, Name) and part.name not in known:
                hint = quoting_advice(part.span) or suggestion(part.name, known)
                raise PerfkbError(f"unknown column '{part.name}'", span=part.span, hint=hint)
        return [_value(node, shared | row) for row in records]


def _known(algorithms: Collection[str], node: Node) -> Node:
    name = word(node) if isinstance(node, Literal) else None
    try:
        return as_literal(named_by("algorithm", name, algorithms)) if name else node
    except PerfkbError as error:
        raise error.at(node.span) from None


def with_columns(node: Scoped) -> Scoped:
    """Return the node with names of columns where its clauses mean those.

    In `having` and `order by`, a name that `by` has made a column stands for that column.

    So does a name for a text, where it is a key of `order by`.
    """
    by = children(node.clauses["by"]) if "by" in node.clauses else ()
    labels = {part.label for part in by if isinstance(part, Bound)}

    def column(part: Node) -> Node | None:
        if isinstance(part, Bound) and part.label in labels:
            return Name(part.label, part.span)
        return part if isinstance(part, Column | Scoped) else None

    def sort_key(key: Node) -> Node:
        given = _sorted_by(key)
        inner = unwrapped(given)
        if given is not key:
            return with_children(key, [sort_key(given)])
        value = inner.value if isinstance(inner, Literal) else datum_of(given)
        if value is None or not isinstance(given, Bound):
            return rewritten(given, column)
        return Name(value, given.span) if isinstance(value, str) else Literal(None, given.span)

    clauses = dict(node.clauses)
    if having := clauses.get("having"):
        clauses["having"] = rewritten(having, column)
    if order := clauses.get("order by"):
        clauses["order by"] = with_children(order, list(map(sort_key, children(order))))
    return node._replace(clauses=clauses)


def refinements(
    context: Context, given: Mapping[str, Node], clauses: Clauses
) -> PerGroup[Refinement]:
    labels = [grouping.label for grouping in clauses.by]
    groups = {key: dict(zip(labels, key, strict=True)) for key in clauses.keys}
    absent: PerGroup[Any] = dict.fromkeys(clauses.keys)
    having, order = (
        folded(context, given[keyword], clauses, "row") if keyword in given else absent
        for keyword in ("having", "order by")
    )
    top = absent
    if node := given.get("top"):
        top = mapped(
            clauses,
            lambda count: int(positive(node, count, whole=True)),
            context.value(node, clauses),
        )
    algorithms = cache(partial(all_algorithms, context.store))
    return mapped(clauses, partial(Refinement, algorithms, given), groups, having, order, top)


def ordered(answer: Answer, keys: Sequence[Sequence[Scalar]], order: Sequence[Node]) -> Answer:
    """The rows by their `keys`. Equal ones keep their order, and empty cells come last."""
    positions = list(range(len(keys)))
    for place, node in reversed(list(enumerate(order))):
        values = [key[place] for key in keys]
        empty = [at for at in positions if values[at] is None]
        positions = [at for at in positions if values[at] is not None]
        descends = _sorted_by(node) is not node
        positions.sort(key=[_in_order(value) for value in values].__getitem__, reverse=descends)
        positions += empty
    plain = [unwrapped(_sorted_by(node)) for node in order]
    columns = [node.name for node in plain if isinstance(node, Name)]
    sorted_by = [column for column in columns if column in answer.columns]
    return answer.picked(positions).sorted_anew(sorted_by if len(columns) == len(order) else [])


def _sorted_by(key: Node) -> Node:
    return key.operands[0] if isinstance(key, Operation) and key.operator == "desc" else key


def _value(node: Node, row: Row) -> Scalar:
    match node:
        case Operation("in", (subject, Name(name))) if isinstance(row[name], list):
            node = with_children(node, [subject, *map(as_literal, row[name])])
    if not isinstance(node, Name):
        return compute(node, lambda part: _value(part, row))
    cell = row[node.name]
    if isinstance(cell, list) and len(cell) <= 1:
        cell = next(iter(cell), None)
    if is_number(cell):
        return float(cell)
    if cell is None or isinstance(cell, str | bool):
        return cell
    raise PerfkbError(f"the column '{node.name}' holds several values in a row", span=node.span)


def _in_order(value: Scalar) -> tuple[bool, Any]:
    """Numbers come before words, as times before TIMEOUT."""
    return (True, natural(value)) if isinstance(value, str) else (False, value)
