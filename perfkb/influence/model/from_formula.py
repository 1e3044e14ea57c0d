"""The SymPy back end: a formula of the grammar as a canonical sum of terms."""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

import sympy

from perfkb.errors import PerfkbError, suggestion, unknown
from perfkb.expressions.functions import function_of
from perfkb.expressions.tree import Call, Literal, Name, Node, Operation, names, walk, word
from perfkb.expressions.values import unsupported, value_of
from perfkb.influence.model.canonical import (
    Algebra,
    Sum,
    as_expression,
    constant,
    exact,
    raised,
    rounded,
)
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import (
    MAX_POWER,
    MAX_SIZE,
    ONE,
    Term,
    check_size,
    inert,
    level,
    step,
)
from perfkb.spaces.space import Option

ROOT = "root"
"""SPL Conqueror's name for the option that is always on."""
_FUNCTIONS = {
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "exp": sympy.exp,
    "floor": sympy.floor,
    "log": sympy.log,
    "max": sympy.Max,
    "min": sympy.Min,
}
_LOGARITHM_BASES = {"log2": 2, "log10": 10}
_WORK_PER_FUNCTION = 100
_WORK_PER_PART = 20
"""What building a function costs, in the algebra's steps: once, and for each part inside it."""
_NUMERIC = Option("numeric", ())


def options_of_formula(formula: Node, binary: Iterable[str]) -> Options:
    """An option is numeric, unless it is declared binary or is compared with text."""
    by_name = {part.name: _NUMERIC for part in walk(formula) if isinstance(part, Name)}
    for part in walk(formula):
        match part:
            case Operation("=" | "!=" | "in", (Name(name), Literal(str()), *_)):
                by_name[name] = Option("categorical", ())
    if by_name.get(ROOT) == _NUMERIC:
        by_name[ROOT] = Option("binary", (1.0,))
    for name in binary:
        if name not in by_name:
            raise PerfkbError(f"the formula has no option '{name}'", hint=suggestion(name, by_name))
        if by_name[name].kind == "categorical":
            raise PerfkbError(f"'{name}' is compared with text, so it cannot be binary")
        if name != ROOT:
            by_name[name] = Option("binary", (0.0, 1.0))
    return Options(by_name)


def read_formula(formula: Node, options: Options) -> dict[Term, float]:
    try:
        return rounded(_Reader(options).read(formula))
    except PerfkbError as error:
        raise error.at(formula.span) from None


class _Reader:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._algebra = Algebra(options)
        self._has_root = ROOT not in options.by_name or options.by_name[ROOT].values == (1,)

    def read(self, node: Node) -> Sum:
        algebra = self._algebra
        match node:
            case Name(name) if name == ROOT and self._has_root:
                return constant(1)
            case Name():
                return self._number(node)
            case Operation("+", operands):
                return algebra.add(map(self.read, operands))
            case Operation("*", operands):
                return algebra.multiply(map(self.read, operands))
            case Operation("and", operands):
                return algebra.multiply(map(self._truth, operands))
            case Operation("negate", (operand,)):
                return algebra.scale(self.read(operand), Fraction(-1))
            case Operation("/", (above, below)):
                return algebra.multiply([self.read(above), self._power(node, self.read(below), -1)])
            case _ if not names(node):
                return constant(self._constant(node))
            case Operation("^", (base, power)) if not names(power):
                return self._power(node, self.read(base), self._constant(power))
            case Operation("^", (base, power)):
                build = partial(inert, sympy.Pow)
                return self._opaque(node, build, self.read(base), self.read(power))
            case Operation("not", (operand,)):
                return self._not(self._truth(operand))
            case Operation("or", operands):
                none_holds = algebra.multiply(self._not(self._truth(part)) for part in operands)
                return self._not(none_holds)
            case Operation(operator, (Name() as subject, *values)) if _are_constants(values):
                return self._comparison(node, operator, subject, values)
            case Call():
                return self._call(node)
            case Operation():
                message = "a formula can only compare an option with a value"
                raise PerfkbError(message, span=node.span)
        raise unsupported(node)

    def _number(self, node: Name) -> Sum:
        if self._option(node).kind == "categorical":
            raise PerfkbError(
                f"'{node.name}' is categorical, not a number",
                span=node.span,
                hint=f"Compare it with a value: ({node.span.text} = 'value').",
            )
        return self._algebra.expand(sympy.Symbol(node.name))

    def _option(self, node: Name) -> Option:
        if node.name not in self._options.by_name:
            raise unknown("option", node.name, self._options.by_name, node.span)
        return self._options.by_name[node.name]

    def _constant(self, node: Node) -> float:
        value = value_of(node, {})
        if value is None or isinstance(value, str):
            raise PerfkbError("expected a number", span=node.span)
        return float(value)

    def _text(self, node: Node) -> str:
        text = word(node)
        if text is None:
            raise PerfkbError("expected a value in quotes", span=node.span)
        return text

    def _truth(self, node: Node) -> Sum:
        """Read a sum that is 0 or 1, which is one that equals its square."""
        terms = self.read(node)
        if self._algebra.multiply([terms, terms]) != terms:
            raise PerfkbError(
                "expected a binary option or a comparison",
                span=node.span,
                hint="Declare it with --binary.",
            )
        return terms

    def _not(self, terms: Sum) -> Sum:
        return self._algebra.add([constant(1), self._algebra.scale(terms, Fraction(-1))])

    def _power(self, node: Node, base: Sum, power: float) -> Sum:
        if abs(power) > MAX_POWER:
            raise PerfkbError(f"a power may be at most {MAX_POWER}", span=node.span)
        if not base and power < 0:
            raise PerfkbError("this divides by zero", span=node.span)
        if float(power).is_integer() and (power >= 0 or len(base) == 1):
            return self._algebra.power(base, int(power))
        return self._opaque(node, lambda inner: raised(inner, exact(power)), base)

    def _call(self, node: Call) -> Sum:
        function_of(node)
        arguments = [self.read(argument) for argument in node.arguments]
        if node.name == "sqrt":
            return self._power(node, arguments[0], 0.5)
        if node.name in _LOGARITHM_BASES:
            natural = self._opaque(node, partial(inert, sympy.log), *arguments)
            return self._algebra.scale(natural, exact(1 / math.log(_LOGARITHM_BASES[node.name])))
        return self._opaque(node, partial(inert, _FUNCTIONS[node.name]), *arguments)

    def _opaque(self, node: Node, build: Callable[..., Any], *arguments: Sum) -> Sum:
        """Build a factor that is not expanded further. Its arguments are canonical themselves."""
        inner = [rounded(dict(islice(argument.items(), MAX_SIZE))) for argument in arguments]
        if all(argument.keys() <= {ONE} for argument in inner):
            message = "the options cancel out here; write the number itself"
            raise PerfkbError(message, span=node.span)
        factor = build(*map(as_expression, inner))
        try:
            self._algebra.spend(_WORK_PER_FUNCTION + _WORK_PER_PART * check_size(factor))
        except PerfkbError as error:
            raise error.at(node.span) from None
        return self._algebra.expand(factor)

    def _comparison(self, node: Node, operator: str, subject: Name, operands: list[Node]) -> Sum:
        option = self._option(subject)
        if option.kind == "categorical":
            texts = [self._text(operand) for operand in operands]
            for text in texts:
                if option.values and text not in option.values:
                    message = f"{subject.name} is never '{text}'"
                    raise PerfkbError(message, span=node.span, hint=suggestion(text, option.values))
            meanings = self._equalities(subject.name, texts)
        else:
            values = [self._constant(operand) for operand in operands]
            meanings = self._equalities(subject.name, values)
            above = self._algebra.expand(step(subject.name, values[0]))
            at_least = self._algebra.add([above, meanings["="]])
            meanings[">"], meanings["<="] = above, self._not(above)
            meanings[">="], meanings["<"] = at_least, self._not(at_least)
        if operator not in meanings:
            message = f"a formula cannot apply '{operator}' to a {option.kind} option"
            raise PerfkbError(message, span=node.span)
        return meanings[operator]

    def _equalities(self, name: str, values: Iterable[float | str]) -> dict[str, Sum]:
        equal = self._algebra.add(self._algebra.expand(level(name, one)) for one in set(values))
        return {"=": equal, "in": equal, "!=": self._not(equal)}


def _are_constants(nodes: list[Node]) -> bool:
    return bool(nodes) and not any(map(names, nodes))
