"""The clauses `having` and `order by`, which filter and sort an answer by its own columns."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from perfkb.answers.answer import Answer
from perfkb.answers.cells import is_number
from perfkb.errors import PerfkbError, suggestion
from perfkb.expressions.parser import quoting_advice
from perfkb.expressions.tree import (
    Literal,
    Name,
    Node,
    Operation,
    Scalar,
    children,
    unwrapped,
    walk,
)
from perfkb.expressions.values import compute
from perfkb.language.context import Context
from perfkb.language.folding import folded, refuse_ambiguous
from perfkb.language.scoping import positive
from perfkb.language.top import first_rows
from perfkb.names import natural
from perfkb.questions.clauses import Clauses
from perfkb.questions.per_group import PerGroup, mapped

ON_ANSWERS = {"by", "having", "order by", "top"}
"""The clauses that work on an answer, where the others choose and judge runs."""

Row = Mapping[str, Any]


class Refinement(NamedTuple):
    """The clauses as `given`, and with their values filled in.

    `group` has the values of `by`, which can be read like columns.
    """

    given: Mapping[str, Node]
    group: Row
    having: Node | None
    order: Node | None
    top: int | None

    def applied(self, answer: Answer) -> Answer:
        if self.having:
            holds = self._values(self.having, self.given["having"], answer)
            if any(value not in (None, 0, 1) for value in holds):
                raise PerfkbError("`having` needs a condition", span=self.given["having"].span)
            answer = answer.picked([at for at, value in enumerate(holds) if value])
        if self.order:
            answer = ordered(answer, self.sort_keys(answer), children(self.given["order by"]))
        return first_rows(answer, self.top)

    def sort_keys(self, answer: Answer) -> list[tuple[Scalar, ...]]:
        """For each row, its value of each expression of `order by`."""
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
    return mapped(clauses, partial(Refinement, given), groups, having, order, top)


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
