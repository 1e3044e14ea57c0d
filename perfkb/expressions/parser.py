"""Text to tree."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer_NonRecursive, UnexpectedInput, v_args

from perfkb.errors import PerfkbError, Span, nearest_name
from perfkb.expressions import tree
from perfkb.expressions.tree import Node

MAX_LENGTH = 1_000_000
MAX_DEPTH = 64
CLAUSES = (
    "from",
    "using",
    "where",
    "among",
    "cutoff",
    "missing",
    "by",
    "having",
    "order by",
    "top",
)
_OPERATOR_WORDS = ("and", "or", "like", "between")
_COMPOUND_NAME = re.compile(r"(?<![\w'\"])\w[\w+]*(?:[-./][\w+]+)+")
_SECONDS = {"ms": 0.001, "s": 1.0, "min": 60.0, "h": 3600.0}
"""By how the name of a unit begins."""
_NAME_REACH = 200
"""Characters on each side of an error in which such a name is sought."""


def check_text(text: str) -> None:
    """Refuses a text that is too long, or that came from a command line in another encoding."""
    if re.search(r"[\ud800-\udfff]", text):
        raise PerfkbError("the text is not valid UTF-8")
    if len(text) > MAX_LENGTH:
        raise PerfkbError(f"the text has {len(text):,} characters; the limit is {MAX_LENGTH:,}")


def parse_script(text: str) -> list[tree.Statement]:
    check_text(text)
    try:
        parsed = _parser().parse(text)
    except UnexpectedInput as error:
        raise _syntax_error(text, error) from None
    builder = _Builder(text)
    statements: list[tree.Statement] = builder.transform(parsed)
    if builder.errors:
        raise builder.errors[0]
    for statement in statements:
        for expression in tree.expressions_of(statement):
            limit_depth(expression)
    return statements


def parse_expression(text: str) -> Node:
    """One expression without clauses: a condition, constraint or formula."""
    match parse_script(text):
        case [node] if isinstance(node, Node) and not isinstance(node, tree.Scoped):
            return node
    raise PerfkbError("expected one expression", span=Span(text, 0, len(text)))


def parse_clauses(
    text: str, allowed: Sequence[str] = CLAUSES, question: str = "question"
) -> dict[str, Node]:
    """Clauses by themselves, as commands take them. A message shows them after the `question`."""
    match parse_script(f"{question} {text}"):
        case [tree.Name()]:
            return {}
        case [tree.Scoped(subject=tree.Name()) as only] if only.clauses.keys() <= {*allowed}:
            return dict(only.clauses)
    raise PerfkbError(f"expected the clauses {', '.join(allowed)}, not: {text}")


def quoting_advice(span: Span) -> str:
    """Advice to quote, if the span touches something like `kissat-3.1.0`."""
    start = max(0, span.start - _NAME_REACH)
    for found in _COMPOUND_NAME.finditer(span.source[start : span.start + _NAME_REACH]):
        if found.start() <= span.start - start <= found.end():
            return f"If {found[0]} is one name, quote it: '{found[0]}'."
    return ""


@cache
def _parser() -> Lark:
    """Building the tables takes longer than most questions, so they are kept in __pycache__."""
    grammar = Path(__file__).with_name("grammar.lark")
    kept = Path(__file__).with_name("__pycache__")
    with suppress(OSError):
        kept.mkdir(exist_ok=True)
    cache = str(kept / "grammar.cache") if os.access(kept, os.W_OK) else False
    return Lark(grammar.read_text("utf-8"), parser="lalr", start="script", cache=cache)


def limit_depth(root: Node, span: Span | None = None) -> None:
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in tree.children(node)]
    if level:
        message = f"this is nested more than {MAX_DEPTH} levels deep"
        raise PerfkbError(message, span=span or level[0].span)


def _syntax_error(text: str, error: UnexpectedInput) -> PerfkbError:
    if getattr(getattr(error, "token", None), "type", "") == "$END":
        end = len(text.rstrip())
        hint = "A parenthesis is still open." if text.count("(") > text.count(")") else ""
        return PerfkbError("the text ends too early", span=Span(text, end, end + 1), hint=hint)
    start = error.pos_in_stream or 0
    found = re.findall(r"\w+|.", text[start : start + 60], re.DOTALL)[0]
    span = Span(text, start, start + len(found))
    if found in "'\"" and found not in text[start + 1 :]:
        return PerfkbError("this quote is never closed", span=span)
    hint = quoting_advice(span)
    if found in ("&", "|", "!"):
        hint = "Conditions are written with the words and, or and not."
    elif found.lower() in ("into", "with"):
        hint = "A statement ends in its clauses, then into 'FILE', then with NAME = VALUE, ..."
    elif found.lower() in CLAUSES:
        hint = (
            "Clauses end a statement or a parenthesis of their own, "
            "as in: diff((sbs where size > 9), vbs)."
        )
    elif found.lower() in _OPERATOR_WORDS:
        hint = (
            f"`{found}` needs a value before it and one after it, as in: name like 'a%' and n > 1."
        )
    elif found.lower() == "order":
        hint = "Write: order by COLUMN."
    elif not hint and found.isidentifier():
        if near := nearest_name(found, (*CLAUSES, *_OPERATOR_WORDS)):
            hint = f"Did you mean '{near}'?"
        else:
            hint = f"Statements end with ';'. The clauses are {', '.join(CLAUSES)}."
    return PerfkbError(f"unexpected '{found}'", span=span, hint=hint)


def _unquote(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0]) if text[0] in "'\"" else str(text)


class _Keyed(NamedTuple):
    """A clause, or an argument that is given by name."""

    token: Token
    key: str
    value: Node


@v_args(inline=True)
class _Builder(Transformer_NonRecursive[Token, Any]):
    """One method per rule of the grammar. Errors are collected, since lark wraps raised ones."""

    def __init__(self, source: str) -> None:
        super().__init__(visit_tokens=False)
        self.source = source
        self.errors: list[PerfkbError] = []

    def _span(self, *parts: Any) -> Span:
        first, last = parts[0], parts[-1]
        start = first.start_pos if isinstance(first, Token) else first.span.start
        end = last.end_pos if isinstance(last, Token) else last.span.end
        return Span(self.source, start or 0, end or 0)

    def _operation(self, operator: str, *parts: Any) -> Node:
        operands = tuple(part for part in parts if not isinstance(part, Token))
        return tree.Operation(operator, operands, self._span(*parts))

    def _once(self, kind: str, pairs: Iterable[_Keyed]) -> dict[str, Node]:
        result: dict[str, Node] = {}
        for token, key, value in pairs:
            if key in result:
                self.errors.append(
                    PerfkbError(f"the {kind} '{key}' is given twice", span=self._span(token))
                )
            result[key] = value
        return result

    def script(self, *statements: tree.Statement) -> list[tree.Statement]:
        return list(statements)

    def let(self, name: Token, *parts: Any) -> tree.Let:
        *parameters, value = parts
        return tree.Let(self.name(name), value, *parameters)

    def parameters(self, *tokens: Token) -> tuple[str, ...]:
        names = (_Keyed(token, str(token), self.name(token)) for token in tokens[1:-1])
        return tuple(self._once("parameter", names))

    def assertion(self, condition: Node) -> tree.Assert:
        return tree.Assert(condition)

    def output(self, value: Node, *parts: tree.Literal | tree.Styling) -> tree.Output:
        file = parts[0] if isinstance(parts[0], tree.Literal) else None
        settings = parts[-1].settings if isinstance(parts[-1], tree.Styling) else {}
        return tree.Output(value, file, settings)

    def styling(self, *settings: _Keyed) -> tree.Styling:
        return tree.Styling(self._once("setting", settings))

    def show(self, *pairs: tuple[Node, Node]) -> tree.Show:
        return tree.Show(pairs)

    def renaming(self, algorithm: Node, shown: Node) -> tuple[Node, Node]:
        return algorithm, shown

    def scoped(self, subject: Node, *clauses: _Keyed) -> Node:
        return tree.Scoped(
            subject, self._once("clause", clauses), self._span(subject, clauses[-1].value)
        )

    def clause(self, keyword: Token, *values: Node) -> _Keyed:
        value = values[0] if keyword.type == "CLAUSE" else tree.Items(values, self._span(*values))
        return _Keyed(keyword, " ".join(keyword.lower().split()), value)

    def clause_with_unit(self, keyword: Token, amount: Node, unit: Token) -> _Keyed:
        if keyword.lower() != "cutoff":
            span = self._span(unit)
            hint = quoting_advice(span) or "Only `cutoff` takes a unit."
            self.errors.append(PerfkbError(f"unexpected '{unit}'", span=span, hint=hint))
        if unit.lower().startswith("eval"):
            return self.clause(keyword, self._operation("evaluations", amount, unit))
        seconds = next(size for start, size in _SECONDS.items() if unit.lower().startswith(start))
        factor = tree.Literal(seconds, self._span(unit))
        return self.clause(keyword, self._operation("*", amount, factor))

    def labelled(self, group: Node, label: tree.Name) -> Node:
        return self._operation("as", group, label)

    def directed(self, key: Node, direction: Token) -> Node:
        if direction.lower() == "asc":
            return key
        return self._operation("desc", key, direction)

    def implication(self, *parts: Node) -> Node:
        return self._operation("->", *parts)

    def disjunction(self, *parts: Node) -> Node:
        return self._operation("or", *parts)

    def conjunction(self, *parts: Node) -> Node:
        return self._operation("and", *parts)

    def prefix(self, operator: Token, operand: Node) -> Node:
        if operator == "+":
            return operand
        return self._operation("negate" if operator == "-" else "not", operator, operand)

    def comparison(self, left: Node, operator: Token, right: Node) -> Node:
        return self._operation({"<>": "!=", "==": "="}.get(operator, str(operator)), left, right)

    def membership(self, subject: Node, operator: Token, among: Node) -> Node:
        listed = among.items if isinstance(among, tree.Items) else (among,)
        return self.worded(subject, operator, *listed)._replace(span=self._span(subject, among))

    def worded(self, subject: Node, operator: Token, *parts: Node) -> Node:
        words = operator.lower().split()
        test = self._operation(
            " ".join(word for word in words if word != "not"), subject, operator, *parts
        )
        return self._operation("not", test) if "not" in words else test

    def sum(self, first: Node, *rest: Any) -> Node:
        return self._operation("+", first, *map(self.prefix, rest[::2], rest[1::2]))

    def product(self, first: Node, *rest: Any) -> Node:
        factors = [first]
        for operator, operand in zip(rest[::2], rest[1::2], strict=True):
            if operator == "*":
                factors.append(operand)
            else:
                factors = [self._operation(str(operator), self._multiplied(factors), operand)]
        return self._multiplied(factors)

    def _multiplied(self, factors: list[Node]) -> Node:
        return self._operation("*", *factors) if len(factors) > 1 else factors[0]

    def power(self, *parts: Node) -> Node:
        return self._operation("^", *parts)

    def number(self, token: Token) -> Node:
        if math.isinf(float(token)):
            self.errors.append(PerfkbError("this number is too large", span=self._span(token)))
        return tree.Literal(float(token), self._span(token))

    def text(self, token: Token) -> Node:
        return tree.Literal(_unquote(token), self._span(token))

    def constant(self, token: Token) -> Node:
        return tree.Literal({"true": True, "false": False}.get(token.lower()), self._span(token))

    def name(self, token: Token) -> tree.Name:
        return tree.Name(_unquote(token), self._span(token))

    def items(self, *parts: Any) -> Node:
        return tree.Items(parts[1:-1], self._span(*parts))

    def keyword(self, token: Token, value: Node) -> _Keyed:
        return _Keyed(token, _unquote(token[:-1].rstrip()), value)

    def call(self, name: Token, *parts: Any) -> Node:
        inside = parts[1:-1]  # without the parentheses
        arguments = tuple(part for part in inside if not isinstance(part, _Keyed))
        keywords = self._once("argument", (part for part in inside if isinstance(part, _Keyed)))
        return tree.Call(str(name), arguments, keywords, self._span(name, *parts))

    def parenthesis(self, left: Token, inner: Node, right: Token) -> Node:
        return inner._replace(span=self._span(left, right))

    def column(self, subject: Node, name: tree.Name) -> Node:
        return tree.Column(subject, name, self._span(subject, name))
