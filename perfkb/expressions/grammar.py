"""The grammar of scripts, conditions, criteria, constraints and formulas, by recursive descent.

Each method's docstring has its rule. `[x]` is optional, and `x, ...` is a list with commas.
"""

import math
from collections.abc import Callable
from enum import IntEnum, auto
from typing import TypeVar

from perfkb.errors import PerfkbError, Span
from perfkb.expressions import tree
from perfkb.expressions.tokens import CLAUSES, EVALUATIONS, SECONDS, Token, Tokens
from perfkb.expressions.tree import Items, Literal, Name, Node, Operation

MAX_DEPTH = 64
TOO_DEEP = f"this is nested more than {MAX_DEPTH} levels deep"
_CONSTANTS = {"true": True, "false": False, "null": None}
_COMPARISONS = {"==": "=", "<>": "!="} | {sign: sign for sign in ("=", "!=", "<", "<=", ">", ">=")}
T = TypeVar("T")


class Strength(IntEnum):
    """How tightly an operator binds."""

    IMPLICATION = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    TEST = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()


class Grammar:
    def __init__(self, text: str) -> None:
        self._tokens = Tokens(text)
        self._depth = 0
        self._continuations = {
            Strength.POWER: self._power,
            Strength.PRODUCT: self._product,
            Strength.SUM: self._sum,
            Strength.TEST: self._test,
            Strength.AND: self._conjunction,
            Strength.OR: self._disjunction,
            Strength.IMPLICATION: self._implication,
        }

    def script(self) -> list[tree.Statement]:
        """[statement] ; [statement] ..."""
        tokens, statements = self._tokens, []
        while tokens.peek().kind != "end":
            if tokens.peek().key != ";":
                statements.append(self._statement())
            if tokens.peek().kind != "end":
                tokens.expect(";")
        return statements

    def _statement(self) -> tree.Statement:
        """let ... | assert scoped | show ... | with ... | scoped [into TEXT] [with ...]"""
        tokens = self._tokens
        if tokens.peek(1).kind in ("word", "number") and tokens.accept("let"):
            return self._let()
        if tokens.accept("assert"):
            return tree.Assert(self._scoped())
        if tokens.peek(2).key == "as" and tokens.accept("show"):
            return tree.Show(tuple(self._list_of(self._renaming)))
        if settings := self._settings():
            return tree.Styling(settings)
        value = self._scoped()
        file = self._text() if tokens.accept("into") else None
        settings = self._settings()
        return tree.Output(value, file, settings) if file or settings else value

    def _let(self) -> tree.Let:
        """NAME [([NAME, ...])] = scoped"""
        name = self._name("word")
        parameters: dict[str, Node] | None = None
        if self._tokens.accept("("):
            parameters = {}
            for parameter in self._enclosed(lambda: self._name("word"), ")"):
                _put(parameters, "parameter", parameter, parameter)
        self._tokens.expect("=")
        return tree.Let(name, self._scoped(), None if parameters is None else tuple(parameters))

    def _renaming(self) -> tuple[Node, Node]:
        """(TEXT | name) as TEXT"""
        algorithm = self._text() if self._tokens.peek().kind == "text" else self._name()
        self._tokens.expect("as")
        return algorithm, self._text()

    def _settings(self) -> dict[str, Node]:
        """[with name = expression, ...]"""
        settings: dict[str, Node] = {}
        if self._has_keyword(ahead=1) and self._tokens.accept("with"):
            self._list_of(lambda: self._keyword(settings, "setting"))
        return settings

    def _scoped(self) -> Node:
        """expression [clause ...]"""
        return self._with_clauses(self._expression())

    def _with_clauses(self, subject: Node) -> Node:
        tokens = self._tokens
        clauses: dict[str, Node] = {}
        while True:
            first = tokens.peek()
            keyword = f"order {tokens.peek(1).key}" if first.key == "order" else first.key
            if keyword not in CLAUSES:
                break
            words = [tokens.take() for _ in keyword.split()]
            _put(clauses, "clause", Name(keyword, _span(*words)), self._clause(keyword))
        if not clauses:
            return subject
        return tree.Scoped(subject, clauses, _span(subject, *clauses.values()))

    def _clause(self, keyword: str) -> Node:
        """from expression, ... | by group, ... | order by key, ... | KEYWORD expression [UNIT]"""
        listed = {"from": self._expression, "by": self._group, "order by": self._sort_key}
        if keyword in listed:
            values = self._list_of(listed[keyword])
            return Items(tuple(values), _span(*values))
        amount = self._expression()
        unit = self._tokens.accept(*SECONDS, *EVALUATIONS) if keyword == "cutoff" else None
        if unit is None:
            return amount
        if unit.key in EVALUATIONS:
            return _operation("evaluations", amount, unit)
        return _operation("*", amount, Literal(SECONDS[unit.key], unit.span))

    def _group(self) -> Node:
        """expression [as name]"""
        group = self._expression()
        return _operation("as", group, self._name()) if self._tokens.accept("as") else group

    def _sort_key(self) -> Node:
        """expression [asc | desc]"""
        key = self._expression()
        direction = self._tokens.accept("asc", "desc")
        return _operation("desc", key, direction) if direction and direction.key == "desc" else key

    def _expression(self, weakest: Strength = Strength.IMPLICATION) -> Node:
        """An operand, continued by each kind of operator in turn, down to the `weakest`."""
        self._depth += 1
        if self._depth > 2 * MAX_DEPTH:  # each level of the tree may stand in a parenthesis
            raise PerfkbError(TOO_DEEP, span=self._tokens.peek().span)
        if weakest <= Strength.NOT and (negation := self._tokens.accept("not")):
            strongest = Strength.NOT
            node: Node = _operation("not", negation, self._expression(strongest))
        elif sign := self._tokens.accept("+", "-"):
            strongest = Strength.SIGN
            node = _signed(sign, self._expression(strongest))
        else:
            strongest, node = Strength.POWER, self._columns(self._atom())
        for strength, continued in self._continuations.items():
            if weakest <= strength <= strongest:
                node = continued(node)
        self._depth -= 1
        return node

    def _implication(self, premise: Node) -> Node:
        """[-> expression]"""
        if self._tokens.accept("->"):
            return _operation("->", premise, self._expression())
        return premise

    def _disjunction(self, first: Node) -> Node:
        """[or conjunction ...]"""
        operands = [first]
        while self._tokens.accept("or"):
            operands.append(self._expression(Strength.AND))
        return _joined("or", operands)

    def _conjunction(self, first: Node) -> Node:
        """[and negation ...]"""
        operands = [first]
        while self._tokens.accept("and"):
            operands.append(self._expression(Strength.NOT))
        return _joined("and", operands)

    def _test(self, subject: Node) -> Node:
        """[COMPARISON sum | is [not] null | [not] (in sum | like sum | between sum and sum)]"""
        tokens = self._tokens
        if comparison := tokens.accept(*_COMPARISONS):
            return _operation(_COMPARISONS[comparison.key], subject, self._expression(Strength.SUM))
        worded = ("in", "like", "between")
        is_negated = tokens.peek(1).key in worded and tokens.accept("not")
        if tokens.accept("is"):
            is_negated = tokens.accept("not")
            test = _operation("is null", subject, tokens.expect("null"))
        elif word := tokens.accept(*worded):
            operands = [self._expression(Strength.SUM)]
            if word.key == "between":
                tokens.expect("and")
                operands.append(self._expression(Strength.SUM))
            span = _span(subject, *operands)
            if word.key == "in" and isinstance(operands[0], Items):
                operands = list(operands[0].items)
            test = Operation(word.key, (subject, *operands), span)
        else:
            return subject
        return _operation("not", test) if is_negated else test

    def _sum(self, first: Node) -> Node:
        """[(+ | -) product ...]"""
        terms = [first]
        while sign := self._tokens.accept("+", "-"):
            terms.append(_signed(sign, self._expression(Strength.PRODUCT)))
        return _joined("+", terms)

    def _product(self, first: Node) -> Node:
        """[(* | / | %) signed ...]"""
        factors = [first]
        while operator := self._tokens.accept("*", "/", "%"):
            operand = self._expression(Strength.SIGN)
            if operator.key == "*":
                factors.append(operand)
            else:
                factors = [_operation(operator.key, _joined("*", factors), operand)]
        return _joined("*", factors)

    def _power(self, base: Node) -> Node:
        """[(^ | **) signed]"""
        if self._tokens.accept("^", "**"):
            return _operation("^", base, self._expression(Strength.SIGN))
        return base

    def _columns(self, subject: Node) -> Node:
        """[. name ...]"""
        while self._tokens.accept("."):
            name = self._name()
            subject = tree.Column(subject, name, _span(subject, name))
        return subject

    def _atom(self) -> Node:
        """NUMBER | TEXT | true | false | null | name | call | list | parenthesis"""
        tokens, first = self._tokens, self._tokens.peek()
        if first.kind == "number":
            if math.isinf(float(first.key)):
                raise PerfkbError("this number is too large", span=first.span)
            return Literal(float(first.key), tokens.take().span)
        if first.kind == "text":
            return self._text()
        if tokens.accept(*_CONSTANTS):
            return Literal(_CONSTANTS[first.key], first.span)
        if tokens.accept("["):
            items = self._enclosed(self._expression, "]")
            return Items(tuple(items), _span(first, tokens.peek(-1)))
        if tokens.accept("("):
            return self._parenthesis(first)
        name = self._name()
        return self._call(name) if first.kind == "word" and tokens.accept("(") else name

    def _parenthesis(self, opening: Token) -> Node:
        """scoped) | expression, expression, ...)"""
        inner = self._expression()
        if self._tokens.accept(","):
            inner = Items((inner, *self._list_of(self._expression)), inner.span)
        else:
            inner = self._with_clauses(inner)
        return inner._replace(span=_span(opening, self._tokens.expect(")")))

    def _call(self, name: Name) -> Node:
        """[(expression | name = expression), ...])"""
        arguments: list[Node] = []
        keywords: dict[str, Node] = {}

        def argument() -> None:
            if self._has_keyword():
                self._keyword(keywords, "argument")
            else:
                arguments.append(self._expression())

        self._enclosed(argument, ")")
        return tree.Call(name.name, tuple(arguments), keywords, _span(name, self._tokens.peek(-1)))

    def _has_keyword(self, ahead: int = 0) -> bool:
        name, sign = self._tokens.peek(ahead), self._tokens.peek(ahead + 1)
        return name.kind in ("word", "quoted") and sign.key == "="

    def _keyword(self, given: dict[str, Node], kind: str) -> None:
        """name = expression"""
        name = self._name()
        self._tokens.expect("=")
        _put(given, kind, name, self._expression())

    def _name(self, *kinds: str) -> Name:
        token = self._tokens.expect_kind(*(kinds or ("word", "quoted")))
        return Name(token.unquoted, token.span)

    def _text(self) -> Literal:
        token = self._tokens.expect_kind("text")
        return Literal(token.unquoted, token.span)

    def _list_of(self, rule: Callable[[], T]) -> list[T]:
        items = [rule()]
        while self._tokens.accept(","):
            items.append(rule())
        return items

    def _enclosed(self, rule: Callable[[], T], closing: str) -> list[T]:
        """A list, which may be empty, and the bracket that ends it."""
        items = [] if self._tokens.peek().key == closing else self._list_of(rule)
        self._tokens.expect(closing)
        return items


def _put(given: dict[str, Node], kind: str, name: Name, value: Node) -> None:
    if name.name in given:
        is_condition = kind == "clause" and name.name in ("where", "among", "having")
        hint = "Join the conditions with `and`." if is_condition else ""
        raise PerfkbError(f"the {kind} '{name.name}' is given twice", span=name.span, hint=hint)
    given[name.name] = value


def _span(*parts: Node | Token) -> Span:
    return parts[0].span._replace(end=parts[-1].span.end)


def _operation(operator: str, *parts: Node | Token) -> Operation:
    """The tokens among the parts only extend the span."""
    operands = tuple(part for part in parts if not isinstance(part, Token))
    return Operation(operator, operands, _span(*parts))


def _joined(operator: str, operands: list[Node]) -> Node:
    return _operation(operator, *operands) if len(operands) > 1 else operands[0]


def _signed(sign: Token, operand: Node) -> Node:
    return operand if sign.key == "+" else _operation("negate", sign, operand)
