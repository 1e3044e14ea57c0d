"""The values of the language, and how one stands in for another."""

import math
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

from perfkb.answers.answer import Answer
from perfkb.basis import Basis, shared
from perfkb.errors import PerfkbError, Span, counted, unknown
from perfkb.expressions.documents import check_name
from perfkb.expressions.parser import check_text
from perfkb.expressions.spelling import literal_of, whole
from perfkb.expressions.tokens import quoting_advice
from perfkb.expressions.tree import Bound, Items, Literal, Name, Node, Scalar, unwrapped, word
from perfkb.questions.clauses import OWNERS, Named


class Numeral(float):
    """A number that remembers how it was written, since the revision 1.10 is not 1.1."""

    text: str

    @classmethod
    def of(cls, value: float, text: str) -> "Numeral":
        numeral = cls(value)
        numeral.text = text
        return numeral


class Datum(NamedTuple):
    """A number, text, truth value or list, with the `bases` of the answers that it came from."""

    value: Any
    bases: tuple[Basis, ...] = ()


Value: TypeAlias = Answer | Datum
Outside: TypeAlias = Scalar | Answer | Iterable[Scalar]
"""What a program can pass to a query under a name."""


def value_written_as(text: str) -> Scalar:
    """A number, a truth value, or else the text itself."""
    if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text, re.ASCII) and math.isfinite(
        float(text)
    ):
        return Numeral.of(float(text), text)
    return {"true": True, "false": False}.get(text, text)


def from_outside(name: str, given: Outside) -> Value:
    check_name("value", name)
    if isinstance(given, Answer):
        return given
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping):
        return Datum([_checked(name, item) for item in given])
    return Datum(_checked(name, given))


def _checked(name: str, given: object) -> Scalar:
    if getattr(given, "shape", None) == ():  # one of NumPy's scalars
        given = given.item()  # type: ignore[attr-defined]
    if isinstance(given, str):
        check_text(given)
    if given is None or isinstance(given, str | bool):
        return given
    if isinstance(given, Real) and math.isfinite(given):
        return given if isinstance(given, Numeral) else float(given)
    raise PerfkbError(
        f"the value of '{name}' must be a finite number, a text, true or false, a list of those, "
        "or an answer"
    )


def bases_of(*values: Value) -> tuple[Basis, ...]:
    bases: list[Basis] = []
    for value in values:
        bases += [value.basis] if isinstance(value, Answer) else value.bases
    return tuple(bases)


def is_model(value: object) -> bool:
    return isinstance(value, Answer) and value.model is not None


def as_answer(value: Value) -> Answer:
    if isinstance(value, Answer):
        return value
    return Answer.one({"value": value.value}, shared(value.bases))


def column_of(value: Value, column: Name) -> Datum:
    """The cell of an answer with one row, and the list of cells of any other."""
    if not isinstance(value, Answer):
        raise PerfkbError(
            "only an answer has columns", span=column.span, hint=quoting_advice(column.span)
        )
    if column.name == "rows" and "rows" not in value.columns:
        return Datum(len(value.rows), (value.basis,))
    if column.name not in (*value.columns, *value.omitted):
        raise unknown("column", column.name, value.columns, column.span)
    cells = value[column.name][: len(value.body)]
    return Datum(cells[0] if len(cells) == 1 else cells, (value.basis,))


def scalar(value: Value, span: Span) -> Scalar:
    """A value for arithmetic or comparison. An answer of one cell is that cell."""
    if isinstance(value, Answer):
        value = column_of(value, Name(_only_column(value, span), span))
    match value.value:
        case [str(only)]:
            return only
        case None | bool() | str() | float():
            return value.value
        case int():
            return float(value.value)
        case list():
            raise PerfkbError(
                f"this is a list of {counted(len(value.value), 'value')}, not a single one",
                span=span,
                hint="Take one row with (... top 1), or use count, sum, mean, median, min or max.",
            )
    raise PerfkbError("this is not a single value", span=span)


def compared(value: Value, span: Span, owner: str | None = None) -> Scalar:
    """Return a value for `=` or `in`. An answer such as `sbs` is the one name that it has."""
    if isinstance(value, Answer) and is_set(value):
        value = Datum(items_in(value, span, owner))
    return scalar(value, span)


def is_set(value: object) -> bool:
    """Whether it is a list, or an answer that names instances or algorithms."""
    if isinstance(value, Answer):
        return any(_naming_column(value, owner) for owner in OWNERS)
    return isinstance(value, Datum) and isinstance(value.value, list)


def items_in(value: Value, span: Span, owner: str | None = None) -> list[Scalar]:
    """The value as a list, in which lists have given way to their items.

    An answer is the list of its only column, or else of the instances or algorithms that it names.
    If it names both, those of the `owner` count.
    """
    if isinstance(value, Answer):
        owners = [owner] if owner else ["algorithm", "instance"]
        naming = (
            _naming_column(value, candidate) for candidate in owners if len(value.columns) > 1
        )
        column = next(filter(None, naming), None) or _only_column(value, span)
        value = column_of(value, Name(column, span))
    if not isinstance(value.value, list):
        return [scalar(value, span)]
    return [item for cell in value.value for item in items_in(Datum(cell), span)]


def names_in(value: Value, owner: str, span: Span) -> list[str]:
    """The algorithms or instances that a value names: a text, a list, or an answer's column."""
    if isinstance(value, Answer):
        column = _naming_column(value, owner)
        if column is None:
            hint = "If it is a name, put it in 'quotes'."
            raise PerfkbError(f"this answer names no {owner}", span=span, hint=hint)
        value = Datum(value[column][: len(value.body)])
    return _names(value.value, owner, span)


def _names(cell: object, owner: str, span: Span) -> list[str]:
    if isinstance(cell, list):
        if all(type(item) is str for item in cell):
            return cell
        return [name for item in cell for name in _names(item, owner, span)]
    if not isinstance(cell, str | Numeral):
        raise PerfkbError(f"expected the name of an {owner}", span=span, hint=quoting_advice(span))
    return [cell.text if isinstance(cell, Numeral) else cell]


def _naming_column(answer: Answer, owner: str) -> str | None:
    return next((name for name in (f"{owner}s", owner) if name in answer.columns), None)


def _only_column(answer: Answer, span: Span) -> str:
    if len(answer.columns) != 1:
        raise PerfkbError(
            "this is a table, not a single value",
            span=span,
            hint=f"Pick a column, as in `{span.text}.{answer.columns[0]}`, "
            f"or count with `{span.text}.rows`.",
        )
    return answer.columns[0]


def as_literal(value: Scalar) -> Literal:
    return (
        Literal(float(value), whole(value.text))
        if isinstance(value, Numeral)
        else literal_of(value)
    )


def datum_of(node: Node) -> Any:
    """The plain value that a name stands for, if it does."""
    match unwrapped(node):
        case Bound(meaning=Datum(value=value)):
            return value
    return None


def spliced(nodes: Iterable[Node]) -> list[Node]:
    """Return the nodes, with each list among them, written or named, replaced by its items."""
    parts: list[Node] = []
    for node in nodes:
        inner, value = unwrapped(node), datum_of(node)
        if isinstance(value, list):
            parts += map(as_literal, items_in(Datum(value), node.span))
        else:
            parts += spliced(inner.items) if isinstance(inner, Items) else [node]
    return parts


def named_by(node: Node) -> Named:
    """A name of data. A `let` name that stands for no text or number is just a word here."""
    inner, value = unwrapped(node), datum_of(node)
    if isinstance(value, str | Numeral):
        inner = as_literal(value)
    name = inner.name if isinstance(inner, Bound) else word(inner)
    if name is None:
        raise PerfkbError("expected a name", span=node.span, hint=quoting_advice(node.span))
    return Named(name, node.span)


def label_of(node: Node) -> str:
    """How captions and heads call an expression."""
    if isinstance(node, Bound):
        return node.label
    return word(node) or " ".join(node.span.text.split())
