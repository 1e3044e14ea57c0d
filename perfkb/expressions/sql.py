"""The SQL back end: a typed translation, and the one place that quotes names and values."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from perfkb.errors import PerfkbError, suggestion, unknown
from perfkb.expressions.functions import function_of
from perfkb.expressions.tokens import quoting_advice
from perfkb.expressions.tree import Call, Literal, Name, Node, Operation, Scalar, word
from perfkb.expressions.values import COMPARATORS, unsupported
from perfkb.names import natural

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LONGEST_FLAT = 8
_TRUE_WORDS = ("true", "yes", "on", "t", "y")
_FALSE_WORDS = ("false", "no", "off", "f", "n")


class Sql(NamedTuple):
    """A piece of SQL and its type: number, text, boolean or null.

    A column may tell the `values` that it takes, against which the user's are checked, and whether
    text sorts in `natural` order.
    """

    text: str
    type: str
    values: Callable[[], Collection[Scalar]] | None = None
    natural: bool = False


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\0", "") + '"'


def literal(value: Scalar) -> str:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, str):
        return "('" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "')"
    return f"('{float(value)!r}'::double)"


def bare_literal(text: str) -> str:
    """Return a string for the places that take no expression. A NUL in it is a syntax error."""
    return literal(text)[1:-1]


def constant(value: Scalar) -> Sql:
    kinds = {type(None): "null", bool: "boolean", str: "text"}
    return Sql(literal(value), kinds.get(type(value), "number"))


def number_as_text(number: str) -> str:
    """Return SQL that spells a number as a file would: 4, not 4.0."""
    return rf"regexp_replace({number}::text, '\.0$', '')"


def one_of(column: str, values: Iterable[Scalar]) -> str:
    """Whether the column holds one of the values; null if it is null."""
    listed = ", ".join(map(literal, values))
    return f"({column} in ({listed}))" if listed else f"({column} != {column})"


class Translator:
    """Translates expressions over the given columns, which errors call by the name `kind`."""

    def __init__(self, columns: Mapping[str, Sql], kind: str) -> None:
        self.columns = columns
        self.kind = kind

    def condition(self, node: Node) -> str:
        piece = _as_truth(self.translate(node))
        binary = piece.type == "number" and piece.values and set(piece.values()) <= {0, 1, None}
        if not binary and piece.type not in ("boolean", "null"):
            raise PerfkbError(f"expected a condition, but this is {_a(piece.type)}", span=node.span)
        return f"({piece.text} = 1)" if binary else piece.text

    def number(self, node: Node) -> str:
        piece = self.translate(node)
        if piece.type == "text":
            raise PerfkbError(
                "expected a number, but this is text",
                span=node.span,
                hint=quoting_advice(node.span),
            )
        return piece.text if piece.type == "number" else f"({piece.text}::double)"

    def translate(self, node: Node) -> Sql:
        match node:
            case Literal():
                return constant(node.value)
            case Name():
                return self._column(node)
            case Call(name="extract"):
                return self._extracted(node)
            case Call(name="number", arguments=[text]) if not node.keywords:
                return Sql(f"try_cast({self.translate(text).text} as double)", "number")
            case Call():
                return Sql(self._called(node), "number")
            case Operation(operator="+" | "*" | "/" | "%" | "^"):
                operands = [self.number(part) for part in node.operands]
                return Sql(_balanced(node.operator, operands), "number")
            case Operation(operator="negate"):
                return Sql(f"(- {self.number(node.operands[0])})", "number")
            case Operation():
                return Sql(f"({self._test(node)})", "boolean")
        raise unsupported(node)

    def _called(self, call: Call) -> str:
        template = function_of(call).sql
        arguments = [self.number(argument) for argument in call.arguments]
        if template.startswith("try") and "(select " in arguments[0]:
            # DuckDB's `try` takes no subquery, which is what a column of another table is.
            return f"list_transform([{arguments[0]}], lambda x: {template.format('x')})[1]"
        return template.format(*arguments)

    def _extracted(self, call: Call) -> Sql:
        """Translate `extract`: the pattern's first group, else its whole match, else null."""
        match call.arguments:
            case [subject, Literal(value=str(pattern)) as given] if not call.keywords:
                text = self.translate(subject)
            case _:
                hint = r"As in: extract(name, '^(\w+)-')"
                raise PerfkbError("extract takes a text and a pattern", span=call.span, hint=hint)
        if text.type != "text":
            raise PerfkbError(f"expected text, but this is {_a(text.type)}", span=subject.span)
        try:
            group = min(re.compile(pattern).groups, 1)
        except (re.error, RecursionError, OverflowError) as error:
            raise PerfkbError(f"this is no regular expression: {error}", span=given.span) from None
        operands = f"{text.text}, {literal(pattern)}"
        matched = f"regexp_extract({operands}, {group})"
        return Sql(f"if(regexp_matches({operands}), {matched}, null)", "text")

    def _comparable(self, node: Node) -> Sql:
        return _as_number(self.translate(node))

    def _column(self, node: Name) -> Sql:
        if node.name in self.columns:
            return self.columns[node.name]
        error = unknown(self.kind, node.name, self.columns, node.span)
        error.hint = quoting_advice(node.span) or error.hint
        raise error

    def _test(self, node: Operation) -> str:
        first, *rest = node.operands
        match node.operator:
            case "and" | "or":
                return f" {node.operator} ".join(map(self.condition, node.operands))
            case "not":
                return f"not {self.condition(first)}"
            case "->":
                return f"not {self.condition(first)} or {self.condition(rest[0])}"
            case "is null":
                return f"{self.translate(first).text} is null"
            case "in":
                subject = self._comparable(first)
                listed = ", ".join(
                    self._counterpart(first, subject, item, True).text for item in rest
                )
                return f"{subject.text} in ({listed})" if rest else "false"
            case "between":
                if not isinstance(first, Name):
                    return "{} between {} and {}".format(*map(self.number, node.operands))
                low, high = rest
                return f"{self._compare('>=', first, low)} and {self._compare('<=', first, high)}"
            case "like":
                text, pattern = map(self.translate, node.operands)
                if {text.type, pattern.type} != {"text"}:
                    raise PerfkbError("'like' compares text", span=node.span)
                return f"{text.text} like {pattern.text}"
        return self._compare(node.operator, first, rest[0])

    def _compare(self, comparator: str, left: Node, right: Node) -> str:
        if isinstance(left, Literal):
            left, right = right, left
            comparator = _MIRRORED.get(comparator, comparator)
        subject = self._comparable(left)
        if isinstance(right, Literal) and isinstance(right.value, bool):
            subject = _as_number(_as_truth(subject))
        exact = comparator not in _MIRRORED
        other = self._counterpart(left, subject, right, exact)
        if subject.natural and subject.values and not exact and isinstance(right, Literal):
            bound = natural(word(right) or "")[0]
            holds = COMPARATORS[comparator]
            taken = (value for value in subject.values() if isinstance(value, str))
            return one_of(
                subject.text, [value for value in taken if holds(natural(value)[0], bound)]
            )
        return f"{subject.text} {comparator} {other.text}"

    def _counterpart(self, left: Node, subject: Sql, node: Node, exact: bool) -> Sql:
        """Translate what `subject` is compared with. An `exact` text must be one of its values."""
        if subject.type == "text":
            if isinstance(node, Name) and node.name not in self.columns and subject.values:
                hint = quoting_advice(node.span) or f"If it is a value, quote it: '{node.name}'."
                raise PerfkbError(f"unknown {self.kind} '{node.name}'", span=node.span, hint=hint)
            text = word(node) if isinstance(node, Literal) else None
            if text is not None and (exact or subject.natural):
                if exact and subject.values and text not in subject.values():
                    hint = suggestion(
                        text, (value for value in subject.values() if isinstance(value, str))
                    )
                    message = f"the {self.kind} {left.span.text} is never '{text}'"
                    raise PerfkbError(message, span=node.span, hint=hint)
                return constant(text)
        other = self._comparable(node)
        types = {subject.type, other.type} - {"null"}
        if "text" in types and len(types) > 1:
            message = (
                f"{left.span.text} is {_a(subject.type)}, "
                f"and cannot be compared with {_a(other.type)}"
            )
            raise PerfkbError(message, span=node.span)
        # A null from another text is a criterion's argument, which may well be compared.
        is_written_here = isinstance(node, Literal) and node.span.source is left.span.source
        if other.type == "null" and is_written_here:
            raise PerfkbError(
                "nothing equals null", span=node.span, hint=f"Write: {left.span.text} is null."
            )
        return other


def _as_truth(piece: Sql) -> Sql:
    """A column of text that holds only true and false, as a file spells them, is a condition."""
    if piece.type != "text" or not piece.values:
        return piece
    words = {str(value).lower() for value in piece.values() if value is not None}
    if not words or not words <= {*_TRUE_WORDS, *_FALSE_WORDS}:
        return piece
    return Sql(one_of(f"lower({piece.text})", _TRUE_WORDS), "boolean")


def _as_number(piece: Sql) -> Sql:
    return Sql(f"({piece.text}::double)", "number") if piece.type == "boolean" else piece


def _balanced(operator: str, operands: list[str]) -> str:
    """A long sum as a shallow tree, since DuckDB limits the depth of an expression."""
    if len(operands) <= _LONGEST_FLAT:
        return "(" + f" {operator} ".join(operands) + ")"
    half = len(operands) // 2
    left = _balanced(operator, operands[:half])
    right = _balanced(operator, operands[half:])
    return f"({left} {operator} {right})"


def _a(kind: str) -> str:
    return {"number": "a number", "boolean": "a condition"}.get(kind, kind)
