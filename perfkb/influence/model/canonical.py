"""The canonical form of a sum of terms, in which spelling never matters.

Products and negations are expanded, `x*x` is `x` for a binary option, and the reference of each
alternative group and categorical option is written in terms of the others. Coefficients are exact
decimals, so 0.1 + 0.2 - 0.3 is 0.

All the algebra is done here, with a limit on the work. SymPy only holds the results: its own
rewriting has no limit.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

import sympy

from perfkb.errors import PerfkbError
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import MAX_POWER, Above, Is, Term, factors, inert, level, number
from perfkb.spaces.space import Group

MAX_TERMS = 20_000
MAX_WORK = 2_000_000
"""About the number of factors that one expansion may multiply."""
_MAX_PAIRS = 5 * MAX_TERMS
"""Pairs of terms in one multiplication. Many of their products coincide or vanish."""
_MAX_EXACT_BITS = 4096
_MAX_ROOT = 100
"""A power with a larger denominator is kept as a float."""
_WORD_BITS = 64

Product: TypeAlias = frozenset[tuple[Any, int | Fraction]]
"""Bases with their powers."""
Sum: TypeAlias = dict[Product, Fraction]
UNIT: Product = frozenset()


def exact(value: float) -> Fraction:
    return Fraction(repr(float(value)))


def constant(value: float | Fraction) -> Sum:
    if not value:
        return {}
    return {UNIT: value if isinstance(value, Fraction) else exact(value)}


def rounded(terms: Sum) -> dict[Term, float]:
    """Turn the coefficients into floats, and drop those that are too small for one."""
    floats = {product: _float(coefficient) for product, coefficient in terms.items()}
    return {_term(product): value for product, value in floats.items() if value}


def as_expression(terms: Mapping[Term, float]) -> Any:
    def summand(term: Term, coefficient: float) -> Any:
        if coefficient == 1:
            return inert(sympy.Mul, *factors(term))
        return inert(sympy.Mul, number(coefficient), *factors(term))

    return inert(sympy.Add, *(summand(*pair) for pair in terms.items()))


def canonical(terms: Iterable[tuple[Term, float]], options: Options) -> dict[Term, float]:
    """Return the canonical form of a weighted sum of any expressions."""
    algebra = Algebra(options)
    summands = (algebra.scale(algebra.expand(term), exact(weight)) for term, weight in terms)
    return rounded(algebra.add(summands))


class Algebra:
    """Arithmetic on canonical sums."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._work = 0
        self._expanded: dict[Any, Sum] = {}

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise _explosion()

    def expand(self, part: Any) -> Sum:
        if part not in self._expanded:
            self._expanded[part] = self._expand(part)
        return self._expanded[part]

    def _expand(self, part: Any) -> Sum:
        if part.is_number:
            return constant(float(part))
        if part.is_Add:
            return self.add(map(self.expand, part.args))
        if part.is_Mul:
            return self.multiply(map(self.expand, part.args))
        if part.is_Pow and part.exp.is_number:
            power = Fraction(part.exp.p, part.exp.q) if part.exp.is_Rational else exact(part.exp)
            if power > 0 and power.denominator == 1:
                return self.power(self.expand(part.base), int(power))
            return {frozenset([(part.base, _checked(power))]): Fraction(1)}
        return self._without_reference(part)

    def add(self, sums: Iterable[Sum]) -> Sum:
        total: Sum = {}
        for summand in sums:
            self.spend(len(summand))
            for product, coefficient in summand.items():
                if product in total:
                    total[product] = _bounded(total[product] + coefficient)
                else:
                    total[product] = coefficient
            if len(total) > MAX_TERMS:
                raise _explosion()
        return {product: coefficient for product, coefficient in total.items() if coefficient}

    def scale(self, terms: Sum, by: Fraction) -> Sum:
        self.spend(len(terms))
        return {product: _bounded(coefficient * by) for product, coefficient in terms.items() if by}

    def multiply(self, sums: Iterable[Sum]) -> Sum:
        total = constant(1)
        for factor in sums:
            if len(total) * len(factor) > _MAX_PAIRS:
                raise _explosion()
            total = self.add(
                self._times(a, b, x * y) for a, x in total.items() for b, y in factor.items()
            )
        return total

    def power(self, base: Sum, power: int) -> Sum:
        """Return a whole power of a sum, or a negative one of a single term."""
        _checked(Fraction(power))
        if power < 0:
            ((product, coefficient),) = base.items()
            inverses = ({frozenset([(part, -own)]): Fraction(1)} for part, own in product)
            base = self.multiply([constant(1 / coefficient), *inverses])
        return self.multiply([base] * abs(power))

    def _without_reference(self, factor: Term) -> Sum:
        """Return the factor, or if it is a reference, what its alternatives leave."""
        if factor.is_Symbol:
            if self._options.is_reference(factor.name):
                group = self._options.group_of[factor.name]
                whole = self.expand(sympy.Symbol(group.parent)) if group.parent else constant(1)
                return self.add([whole, _negated(map(sympy.Symbol, group.members[1:]))])
        elif isinstance(factor, Is | Above) and factor.args[0].is_Symbol:
            return self._comparison(factor)
        return {_alone(factor): Fraction(1)}

    def _comparison(self, factor: Term) -> Sum:
        symbol = factor.args[0]
        option = self._options.by_name.get(symbol.name)
        if option and not option.may_be_absent:
            if option.kind == "binary":
                off = Fraction(int(factor.xreplace({symbol: sympy.Integer(0)})))
                on = Fraction(int(factor.xreplace({symbol: sympy.Integer(1)})))
                return self.add([constant(off), self.scale(self.expand(symbol), on - off)])
            levels = option.values if option.kind == "categorical" else ()
            if levels and factor == level(symbol.name, levels[0]):
                return constant(1) | _negated(level(symbol.name, other) for other in levels[1:])
        return {_alone(factor): Fraction(1)}

    def _times(self, first: Product, second: Product, coefficient: Fraction) -> Sum:
        """Multiply two canonical terms. The product is empty if no configuration has both."""
        words = coefficient.denominator.bit_length() // _WORD_BITS
        self.spend(2 + len(first) + len(second) + words)
        powers = dict(first)
        for base, power in second:
            powers[base] = _checked(powers[base] + power) if base in powers else power
        kept, expanded = [], []
        indicators: dict[object, Term] = {}
        for base, power in powers.items():
            subject = self._indicated(base) if power > 0 else None
            if subject is not None:
                indicators[subject] = _both(indicators.get(subject, base), base)
                if indicators[subject] is None:
                    return {}
            elif power > 0 and power.denominator == 1 and _is_compound(base):  # as in sqrt(a + b)^2
                expanded.append(self.power(self.expand(base), int(power)))
            elif power:
                kept.append((base, power))
        # A member of a group is on only where its parent is, so the parent is redundant.
        parents = {subject.parent for subject in indicators if isinstance(subject, Group)}
        for base in indicators.values():
            if not (base.is_Symbol and base.name in parents):
                kept.append((base, 1))
        product = {frozenset(kept): _bounded(coefficient)}
        return self.multiply([product, *expanded]) if expanded else product

    def _indicated(self, base: Term) -> object:
        """Return the option or group that a factor of 0 or 1 is about; None for any other factor.

        A term keeps one such indicator for each.
        """
        if not base.is_Symbol:
            return base.args[0] if type(base) in (Is, Above) else None
        if self._options.is_binary(base.name):
            return self._options.group_of.get(base.name) or base.name
        return None


def _both(first: Term, second: Term) -> Term | None:
    """Return the product of two indicators that are about the same option or group; None for 0."""
    if first is second or first == second:
        return first
    if not (isinstance(first, Above) or isinstance(second, Above)):
        return None

    def threshold(indicator: Term) -> tuple[float, bool]:
        return float(indicator.args[1]), isinstance(indicator, Above)

    lower, higher = sorted((first, second), key=threshold)
    return higher if isinstance(lower, Above) else None


def _negated(summands: Iterable[Term]) -> Sum:
    return {_alone(factor): Fraction(-1) for factor in summands}


def _is_compound(base: Any) -> bool:
    return bool(base.is_Add or base.is_Mul or (base.is_Pow and base.exp.is_number))


def _alone(factor: Term) -> Product:
    return frozenset([(factor, 1)])


def _checked(power: int | Fraction) -> int | Fraction:
    if not -MAX_POWER <= power <= MAX_POWER:
        raise PerfkbError(f"a power may be at most {MAX_POWER}")
    return int(power) if power.denominator == 1 else power


def raised(base: Any, power: int | Fraction) -> Any:
    if power == 1:
        return base
    exponent = sympy.Rational(power) if power.denominator <= _MAX_ROOT else number(float(power))
    return inert(sympy.Pow, base, exponent)


def _term(product: Product) -> Term:
    return inert(sympy.Mul, *(raised(base, power) for base, power in product))


def _float(coefficient: Fraction) -> float:
    try:
        return float(coefficient)
    except OverflowError:
        raise PerfkbError("a coefficient of this formula is too large") from None


def _bounded(coefficient: Fraction) -> Fraction:
    """Keep a coefficient exact while that is cheap. Its digits would grow without end."""
    if coefficient.denominator.bit_length() + coefficient.numerator.bit_length() < _MAX_EXACT_BITS:
        return coefficient
    return exact(_float(coefficient))


def _explosion() -> PerfkbError:
    return PerfkbError(
        f"this formula expands to more than {MAX_TERMS:,} terms, or needs over {MAX_WORK:,} steps"
    )
