"""The values of the language, and how one stands in for another."""

from typing import Any, NamedTuple, TypeAlias

from perfkb.answers.answer import Answer
from perfkb.basis import Basis
from perfkb.errors import PerfkbError, Span, counted, unknown
from perfkb.expressions.parser import quoting_advice
from perfkb.expressions.tree import Name, Node, Scalar, word
from perfkb.questions.clauses import Named


class Datum(NamedTuple):
    """A number, text, truth value or list, with what the answers rest on that it came from."""

    value: Any
    bases: tuple[Basis, ...] = ()


Value: TypeAlias = Answer | Datum


def bases_of(*values: Value) -> tuple[Basis, ...]:
    bases: list[Basis] = []
    for value in values:
        bases += [value.basis] if isinstance(value, Answer) else value.bases
    return tuple(bases)


def is_model(value: Value) -> bool:
    return isinstance(value, Answer) and value.model is not None


def cell(value: Value, column: Name) -> Datum:
    if not isinstance(value, Answer):
        raise PerfkbError(
            "only an answer has columns", span=column.span, hint=quoting_advice(column.span)
        )
    if column.name == "rows" and "rows" not in value.columns:
        return Datum(len(value.rows), (value.basis,))
    if column.name not in (*value.columns, *value.omitted):
        raise unknown("column", column.name, value.columns, column.span)
    if len(value.rows) != 1:
        raise PerfkbError(
            f"`.{column.name}` reads an answer of one row, "
            f"but this one has {counted(len(value.rows), 'row')}",
            span=column.span,
            hint="Take the first with (... top 1)." if value.rows else "",
        )
    return Datum({**value.omitted, **value.rows[0]}[column.name], (value.basis,))


def scalar(value: Value, span: Span) -> Scalar:
    """A value for arithmetic or comparison. An answer of one cell is that cell."""
    if isinstance(value, Answer):
        if len(value.columns) != 1:
            raise PerfkbError(
                "this is a table, not a single value",
                span=span,
                hint=f"Pick a column, as in `{span.text}.{value.columns[0]}`, "
                f"or count with `{span.text}.rows`.",
            )
        value = cell(value, Name(value.columns[0], span))
    match value.value:
        case [str(only)]:
            return only
        case None | bool() | str():
            return value.value
        case int() | float():
            return float(value.value)
    raise PerfkbError("this is not a single value", span=span)


def names_in(value: Value, owner: str, span: Span) -> list[Named]:
    """The algorithms or instances that a value names: a text, a list, or an answer's column."""
    if isinstance(value, Answer):
        column = next((name for name in (f"{owner}s", owner) if name in value.columns), None)
        if column is None:
            raise PerfkbError(
                f"this answer names no {owner}",
                span=span,
                hint="If it is a name, put it in 'quotes'.",
            )
        value = Datum([row[column] for row in value.rows])
    if isinstance(value.value, str):
        return [Named(value.value, span)]
    if not isinstance(value.value, list):
        raise PerfkbError(f"expected the name of an {owner}", span=span, hint=quoting_advice(span))
    return [named for item in value.value for named in names_in(Datum(item), owner, span)]


def named_by(node: Node) -> Named:
    name = word(node)
    if name is None:
        raise PerfkbError("expected a name", span=node.span, hint=quoting_advice(node.span))
    return Named(name, node.span)
