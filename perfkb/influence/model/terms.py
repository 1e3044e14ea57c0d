"""Terms are products of factors, as SymPy expressions. How they are built, spelled and computed."""

from collections.abc import Callable, Iterable
from functools import cmp_to_key, lru_cache, reduce
from typing import Any, TypeAlias

import numpy as np
import sympy
from sympy.core.symbol import Str

from perfkb.errors import PerfkbError
from perfkb.influence.arrays import Column, Columns
from perfkb.influence.model.options import Options
from perfkb.names import natural, spell_name, spell_number, spell_value

Term: TypeAlias = Any
"""A SymPy product without a coefficient; `ONE` is the constant term."""
ONE = sympy.S.One
MAX_POWER = 32
MAX_SIZE = 1000
"""The most names, numbers and operations in one factor, such as a logarithm with its argument."""
MAX_DEPTH = 40
_CACHED = 8192
"""A long model has thousands of terms, but few distinct factors."""
_EXACT_INTEGERS = 2**53
"""Up to here, a double holds every whole number."""


class Is(sympy.Function):
    """1 where an option has a value, else 0. A categorical value is a `Str`."""

    @classmethod
    def eval(cls, option: Any, value: Any) -> Any:
        if isinstance(option, Str):
            return sympy.Integer(option == value)
        if option.is_Number and value.is_Number:
            return sympy.Integer(float(option) == float(value))
        return None


class Above(sympy.Function):
    """1 where a numeric option is above a threshold, else 0."""

    @classmethod
    def eval(cls, option: Any, threshold: Any) -> Any:
        return sympy.Integer(bool(option > threshold)) if option.is_Number else None


NUMPY: dict[Any, Callable[..., Any]] = {
    sympy.Add: lambda *terms: reduce(np.add, terms),
    sympy.Mul: lambda *factors: reduce(np.multiply, factors),
    sympy.Pow: np.power,
    sympy.log: np.log,
    sympy.exp: np.exp,
    sympy.Abs: np.abs,
    sympy.floor: np.floor,
    sympy.ceiling: np.ceil,
    sympy.Min: lambda *values: reduce(np.minimum, values),
    sympy.Max: lambda *values: reduce(np.maximum, values),
    Is: lambda values, value: np.asarray(values == value, float),
    Above: lambda values, threshold: np.asarray(values > threshold, float),
}
"""Every constructor that a model may hold, with its meaning."""
_SPELLED = {sympy.Abs: "abs", sympy.ceiling: "ceil", sympy.Min: "min", sympy.Max: "max"}


def number(value: float) -> Any:
    if float(value).is_integer() and abs(value) < _EXACT_INTEGERS:
        return sympy.Integer(int(value))
    return sympy.Float(value)


def inert(constructor: Any, *arguments: Any) -> Any:
    """Build an expression in SymPy's order, but without its rewriting, which can take any time."""
    if constructor in (sympy.Add, sympy.Mul):
        arguments = tuple(sorted(arguments, key=cmp_to_key(_compare)))
    elif constructor in (sympy.Min, sympy.Max) and len(set(arguments)) == 1:
        return arguments[0]
    return constructor(*arguments, evaluate=False)


@lru_cache(8 * _CACHED, typed=True)
def _compare(first: Any, second: Any) -> int:
    """Numbers come first."""
    return int(second.is_Number - first.is_Number or first.compare(second))


def check_size(factor: Term) -> int:
    """Return the size of a factor, and refuse one beyond the limits."""
    size, level = 0, [factor]
    for _ in range(MAX_DEPTH):
        size += len(level)
        level = [argument for part in level for argument in part.args]
        if size + len(level) > MAX_SIZE:
            raise PerfkbError(
                f"this expands to more than {MAX_SIZE:,} names, numbers and operations "
                "inside a function"
            )
        if not level:
            return size
    raise PerfkbError(
        f"functions, sums and products are nested more than {MAX_DEPTH} levels deep here"
    )


def level(option: str, value: float | str) -> Term:
    return Is(sympy.Symbol(option), Str(value) if isinstance(value, str) else number(value))


def step(option: str, threshold: float) -> Term:
    return Above(sympy.Symbol(option), number(threshold))


def factors(term: Term) -> tuple[Term, ...]:
    return () if term is ONE else tuple(sympy.Mul.make_args(term))


def mentioned(term: Term) -> set[str]:
    return set().union(*map(_names, factors(term)))


@lru_cache(_CACHED)
def _names(factor: Term) -> frozenset[str]:
    return frozenset(symbol.name for symbol in factor.free_symbols)


def sort_key(term: Term, options: Options) -> tuple[Any, ...]:
    """Put the constant first, then single options, then interactions, in the options' order."""
    positions = sorted(options.position.get(name, 0) for name in mentioned(term))
    return len(positions), positions, len(factors(term)), natural(spell(term, options))


def spell(term: Term, options: Options) -> str:
    """Spell a term in the language: its factors joined by `*`, the constant as `1`."""
    return "*".join(map(_spell, ordered_factors(term, options))) or "1"


def ordered_factors(term: Term, options: Options) -> list[Term]:
    def place(factor: Term) -> tuple[list[int], str]:
        return sorted(options.position.get(name, 0) for name in _names(factor)), _spell(factor)

    return sorted(factors(term), key=place)


@lru_cache(_CACHED, typed=True)
def _spell(part: Any) -> str:
    if isinstance(part, Str):
        return spell_value(part.name)
    if part.is_Symbol:
        return spell_name(part.name)
    if part.is_number:
        return spell_number(float(part))
    inner = [_spell(argument) for argument in part.args]
    if part.is_Add:
        return f"({signed_sum(inner)})"
    if part.is_Mul:
        return "-" + "*".join(inner[1:]) if inner[0] == "-1" else "*".join(inner)
    if part.is_Pow:
        base, power = map(_spell_operand, part.args)
        return f"({base})^{power}" if base.startswith("-") else f"{base}^{power}"
    if isinstance(part, Is | Above):
        return f"({inner[0]} {'=' if isinstance(part, Is) else '>'} {inner[1]})"
    name = _SPELLED.get(part.func, part.func.__name__)
    if len(inner) == 1:
        return name + (inner[0] if part.args[0].is_Add else f"({inner[0]})")
    if part.args[0].is_Number:
        inner.reverse()  # max(x, 4), not max(4, x)
    return reduce(lambda first, second: f"{name}({first}, {second})", inner)


def _spell_operand(part: Any) -> str:
    return f"({_spell(part)})" if part.is_Mul or part.is_Pow else _spell(part)


def signed_sum(summands: list[str]) -> str:
    """Join summands as `a - b`, not as `a + -b`."""
    first, *rest = summands
    return first + "".join(f" - {text[1:]}" if text[0] == "-" else f" + {text}" for text in rest)


class Evaluator:
    """The values of terms on a table of configurations. A factor over an absent option is 0."""

    def __init__(self, columns: Columns, rows: int) -> None:
        self._columns = columns
        self._rows = rows
        self._factors: dict[Term, Column] = {}

    def __call__(self, term: Term) -> Column:
        return self.product(factors(term))

    def design(self, terms: Iterable[Term]) -> Column:
        """Return the values as rows by terms."""
        columns = [self(term) for term in terms]
        return np.array(columns).reshape(len(columns), self._rows).T

    def total(self, terms: Iterable[tuple[Term, float]]) -> Column:
        """Return the sum of the terms, each times its coefficient."""
        total = np.zeros(self._rows)
        with np.errstate(all="ignore"):
            for term, coefficient in terms:
                total += coefficient * self(term)
        return total

    def product(self, multiplied: Iterable[Term]) -> Column:
        product = np.ones(self._rows)
        with np.errstate(all="ignore"):
            for factor in multiplied:
                product *= self._factor(factor)
        return product

    def _factor(self, factor: Term) -> Column:
        if factor not in self._factors:
            values = np.full(self._rows, self._value(factor), float)
            for name in mentioned(factor):
                if self._columns[name].dtype != object:
                    values[np.isnan(self._columns[name])] = 0
            self._factors[factor] = values
        return self._factors[factor]

    def _value(self, part: Any) -> Any:
        if isinstance(part, Str):
            return part.name
        if part.is_Symbol:
            return self._columns[part.name]
        return float(part) if part.is_number else NUMPY[part.func](*map(self._value, part.args))
