"""The clauses `having` and `order by`, which filter and sort an answer by its own columns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from perfkb.answers.answer import Answer
from perfkb.answers.cells import is_number
from perfkb.errors import PerfkbError, suggestion
from perfkb.expressions.parser import quoting_advice
from perfkb.expressions.tree import Literal, Name, Node, Operation, Scalar, children, rewritten
from perfkb.expressions.values import compute, is_computed
from perfkb.language.top import first_rows
from perfkb.names import natural

ON_ANSWERS = {"by", "having", "order by", "top"}
"""The clauses that work on an answer, where the others choose and judge runs."""

Row = Mapping[str, Any]


class Refinement(NamedTuple):
    """`outside` gives the value of what is no column, such as `vbs.solved`, if it has one."""

    having: Node | None
    order: Sequence[Node]
    top: int | None
    outside: Callable[[Node], Literal | None]

    def applied(self, answer: Answer, group: Row) -> Answer:
        """`group` has the values of `by`, which can be read like columns."""
        if self.having:
            holds = self._values(self.having, answer, group)
            if any(value not in (None, 0, 1) for value in holds):
                raise PerfkbError("`having` needs a condition", span=self.having.span)
            answer = answer.picked([at for at, value in enumerate(holds) if value])
        return first_rows(self.sorted(answer, group), self.top)

    def sorted(self, answer: Answer, group: Row) -> Answer:
        """Rows that are equal keep their order, and empty cells come last."""
        if not self.order:
            return answer
        positions = list(range(len(answer.body)))
        keys = [_directed(each) for each in self.order]
        for key, descends in reversed(keys):
            values = self._values(key, answer, group)
            empty = [at for at in positions if values[at] is None]
            positions = [at for at in positions if values[at] is not None]
            positions.sort(key=[_in_order(value) for value in values].__getitem__, reverse=descends)
            positions += empty
        columns = [key.name if isinstance(key, Name) else None for key, _ in keys]
        sorted_by = tuple(each for each in columns if each and each in answer.columns)
        answer = answer.picked(positions)
        grid = answer.grid
        if grid:
            grid = grid._replace(lines=[line._replace(rank=None) for line in grid.lines])
        return replace(answer, sorted_by=() if None in columns else sorted_by, grid=grid)

    def _values(self, node: Node, answer: Answer, group: Row) -> list[Scalar]:
        records = answer.records[: len(answer.body)]
        shared = {**group, **answer.omitted}
        known = list(dict.fromkeys([*answer.columns, *shared, *(records[0] if records else ())]))

        def settled(part: Node) -> Node | None:
            if is_computed(part) or (isinstance(part, Name) and part.name in known):
                return None
            value = self.outside(part)
            if value is None:
                name = part.span.text.strip('"')
                hint = quoting_advice(part.span) or suggestion(name, known)
                raise PerfkbError(f"unknown column '{name}'", span=part.span, hint=hint)
            return value

        if isinstance(node, Literal):
            hint = 'A name with odd characters stands in "double quotes".'
            raise PerfkbError("this is a value, not a column", span=node.span, hint=hint)
        node = rewritten(node, settled)
        return [_value(node, shared | row) for row in records]


def _directed(key: Node) -> tuple[Node, bool]:
    """The key, and whether it descends."""
    if isinstance(key, Operation) and key.operator == "desc":
        return children(key)[0], True
    return key, False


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
