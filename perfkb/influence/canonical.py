"""The canonical form of a sum of terms, in which spelling never matters.

Products and negations are expanded, `x*x` is `x` for a binary option, and the reference of each alternative group
and categorical option is written in terms of the others. Coefficients are exact decimals, so 0.1 + 0.2 - 0.3 is 0.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

import sympy

from perfkb.errors import PerfkbError
from perfkb.influence.options import Options
from perfkb.influence.terms import ONE, Above, Is, Term, factors, level, number

MAX_TERMS = 20_000
MAX_WORK = 100_000
"""The most products of two terms that one expansion may form."""
Sum: TypeAlias = dict[Term, Fraction]


def exact(value: float) -> Fraction:
    return Fraction(repr(float(value)))


def rounded(terms: Sum) -> dict[Term, float]:
    try:
        return {term: float(coefficient) for term, coefficient in terms.items() if float(coefficient)}
    except OverflowError:
        raise PerfkbError("a coefficient of this formula is too large") from None


def as_expression(terms: Mapping[Term, Any]) -> Any:
    return sympy.Add(*(number(float(coefficient)) * term for term, coefficient in terms.items()))


def canonical(terms: Iterable[tuple[Term, float]], options: Options) -> dict[Term, float]:
    """The canonical form of a weighted sum of any expressions."""
    algebra = Algebra(options)
    return rounded(algebra.add(algebra.scale(algebra.expand(term), exact(weight)) for term, weight in terms))


class Algebra:
    """Arithmetic on canonical sums, with a limit on the work."""

    def __init__(self, options: Options) -> None:
        self._options, self._work = options, 0

    def expand(self, part: Any) -> Sum:
        if part.is_number:
            return self.scale({ONE: Fraction(1)}, exact(part))
        if part.is_Add:
            return self.add(map(self.expand, part.args))
        if part.is_Mul:
            return self.multiply([self.expand(factor) for factor in part.args])
        if part.is_Pow and part.exp.is_Integer and part.exp > 0:
            return self.multiply([self.expand(part.base)] * int(part.exp))
        return self._without_reference(part)

    def add(self, sums: Iterable[Sum]) -> Sum:
        total: Sum = defaultdict(Fraction)
        for each in sums:
            for term, coefficient in each.items():
                total[term] += coefficient
        if len(total) > MAX_TERMS:
            raise _explosion()
        return {term: coefficient for term, coefficient in total.items() if coefficient}

    def scale(self, terms: Sum, by: Fraction) -> Sum:
        return {term: coefficient * by for term, coefficient in terms.items() if by}

    def multiply(self, sums: Iterable[Sum]) -> Sum:
        product: Sum = {ONE: Fraction(1)}
        for each in sums:
            pairs = len(product) * len(each)
            self._work += pairs if pairs > 64 else 0
            if pairs > MAX_TERMS or self._work > MAX_WORK:
                raise _explosion()
            products = ((self._times(a, b), x * y) for a, x in product.items() for b, y in each.items())
            product = self.add({term: _bounded(coefficient)} for term, coefficient in products if term is not None)
        return product

    def _without_reference(self, factor: Term) -> Sum:
        if factor.is_Symbol and (group := self._options.group_of.get(factor.name)) and group.members[0] == factor.name:
            whole = self.expand(sympy.Symbol(group.parent)) if group.parent else {ONE: Fraction(1)}
            return self.add([whole, {sympy.Symbol(member): Fraction(-1) for member in group.members[1:]}])
        if isinstance(factor, Is | Above) and factor.args[0].is_Symbol:
            symbol = factor.args[0]
            option = self._options.by_name.get(symbol.name)
            if option and option.kind == "binary" and not option.may_be_absent:
                off, on = (Fraction(int(factor.xreplace({symbol: sympy.Integer(value)}))) for value in (0, 1))
                return self.add([{ONE: off}, self.scale(self.expand(symbol), on - off)])
            if option and option.kind == "categorical" and option.values and not option.may_be_absent:
                reference, *others = (level(symbol.name, value) for value in option.values)
                if factor == reference:
                    return {ONE: Fraction(1), **dict.fromkeys(others, Fraction(-1))}
        return {factor: Fraction(1)}

    def _times(self, first: Term, second: Term) -> Term | None:
        """The product of two canonical terms, or None where no configuration has both."""
        if first == ONE or second == ONE:
            return first * second
        kept: list[Term] = []
        chosen: dict[object, Term] = {}
        for factor in factors(first * second):
            base, power = factor.as_base_exp()
            binary = base.is_Symbol and self._options.is_binary(base.name)
            if not (binary or isinstance(base, Is | Above)) or not power.is_positive:
                kept.append(factor)
                continue
            key = (self._options.group_of.get(base.name) or base) if binary else (base.func, base.args[0])
            other = chosen.setdefault(key, base)
            if other != base:
                if not isinstance(base, Above):
                    return None
                chosen[key] = max(base, other, key=lambda each: float(each.args[1]))
        implied = {getattr(key, "parent", None) for key in chosen}
        return sympy.Mul(*kept, *(f for f in chosen.values() if not (f.is_Symbol and f.name in implied)))


def _bounded(coefficient: Fraction) -> Fraction:
    """Exact while that is cheap: repeated products would otherwise grow digits without end."""
    if coefficient.denominator.bit_length() + coefficient.numerator.bit_length() < 4096:
        return coefficient
    return exact(rounded({ONE: coefficient}).get(ONE, 0.0))


def _explosion() -> PerfkbError:
    return PerfkbError(f"this formula expands to more than {MAX_TERMS:,} terms, or needs over {MAX_WORK:,} products")
