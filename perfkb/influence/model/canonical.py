"""The canonical form of a sum of terms, in which spelling never matters.

Products and negations are expanded, `x*x` is `x` for a binary option, and the reference of each alternative group
and categorical option is written in terms of the others. Coefficients are exact decimals, so 0.1 + 0.2 - 0.3 is 0.

All the algebra is done here, with a limit on the work. SymPy only holds the results: its own rewriting has no limit.
"""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

import sympy

from perfkb.errors import PerfkbError
from perfkb.influence.model.options import Options
from perfkb.influence.model.terms import MAX_POWER, Above, Is, Term, factors, inert, level, number

MAX_TERMS = 20_000
MAX_WORK = 2_000_000
"""About the number of factors that one expansion may multiply."""
Product: TypeAlias = frozenset[tuple[Any, int | Fraction]]
"""Bases with their powers."""
Sum: TypeAlias = dict[Product, Fraction]
UNIT: Product = frozenset()


def exact(value: float) -> Fraction:
    return Fraction(repr(float(value)))


def constant(value: float | Fraction) -> Sum:
    return {UNIT: value if isinstance(value, Fraction) else exact(value)} if value else {}


def rounded(terms: Sum) -> dict[Term, float]:
    return {_term(product): value for product, each in terms.items() if (value := _float(each))}


def as_expression(terms: Mapping[Term, float]) -> Any:
    def summand(term: Term, coefficient: float) -> Any:
        return inert(
            sympy.Mul, *([] if coefficient == 1 else [number(coefficient)]), *factors(term)
        )

    return inert(sympy.Add, *(summand(*each) for each in terms.items()))


def canonical(terms: Iterable[tuple[Term, float]], options: Options) -> dict[Term, float]:
    """The canonical form of a weighted sum of any expressions."""
    algebra = Algebra(options)
    return rounded(
        algebra.add(algebra.scale(algebra.expand(term), exact(weight)) for term, weight in terms)
    )


class Algebra:
    """Arithmetic on canonical sums."""

    def __init__(self, options: Options) -> None:
        self._options, self._work = options, 0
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
        for each in sums:
            self.spend(len(each))
            for product, coefficient in each.items():
                total[product] = (
                    _bounded(total[product] + coefficient) if product in total else coefficient
                )
            if len(total) > MAX_TERMS:
                raise _explosion()
        return {product: coefficient for product, coefficient in total.items() if coefficient}

    def scale(self, terms: Sum, by: Fraction) -> Sum:
        self.spend(len(terms))
        return {product: _bounded(coefficient * by) for product, coefficient in terms.items() if by}

    def multiply(self, sums: Iterable[Sum]) -> Sum:
        total = constant(1)
        for each in sums:
            if len(total) * len(each) > 5 * MAX_TERMS:
                raise _explosion()
            total = self.add(
                self._times(a, b, x * y) for a, x in total.items() for b, y in each.items()
            )
        return total

    def power(self, base: Sum, power: int) -> Sum:
        """A whole power of a sum, or a negative one of a single term."""
        _checked(Fraction(power))
        if power < 0:
            ((product, coefficient),) = base.items()
            inverses = ({frozenset([(each, -own)]): Fraction(1)} for each, own in product)
            base = self.multiply([constant(1 / coefficient), *inverses])
        return self.multiply([base] * abs(power))

    def _without_reference(self, factor: Term) -> Sum:
        if (
            factor.is_Symbol
            and (group := self._options.group_of.get(factor.name))
            and group.members[0] == factor.name
        ):
            whole = self.expand(sympy.Symbol(group.parent)) if group.parent else constant(1)
            return self.add(
                [
                    whole,
                    {_alone(sympy.Symbol(member)): Fraction(-1) for member in group.members[1:]},
                ]
            )
        if isinstance(factor, Is | Above) and factor.args[0].is_Symbol:
            symbol = factor.args[0]
            option = self._options.by_name.get(symbol.name)
            if option and option.kind == "binary" and not option.may_be_absent:
                off, on = (
                    Fraction(int(factor.xreplace({symbol: sympy.Integer(value)})))
                    for value in (0, 1)
                )
                return self.add([constant(off), self.scale(self.expand(symbol), on - off)])
            levels = (
                option.values
                if option and option.kind == "categorical" and not option.may_be_absent
                else ()
            )
            if levels and factor == level(symbol.name, levels[0]):
                return constant(1) | {
                    _alone(level(symbol.name, each)): Fraction(-1) for each in levels[1:]
                }
        return {_alone(factor): Fraction(1)}

    def _times(self, first: Product, second: Product, coefficient: Fraction) -> Sum:
        """The product of two canonical terms, which is empty where no configuration has both."""
        self.spend(2 + len(first) + len(second) + coefficient.denominator.bit_length() // 64)
        powers = dict(first)
        for base, power in second:
            powers[base] = _checked(powers[base] + power) if base in powers else power
        kept, whole = [], []
        switches: dict[object, Term] = {}
        for base, power in powers.items():
            key = self._switch(base) if power > 0 else None
            if key is not None:
                switches[key] = _both(switches.get(key, base), base)
                if switches[key] is None:
                    return {}
            elif power > 0 and power.denominator == 1 and _is_compound(base):  # as in sqrt(a + b)^2
                whole.append(self.power(self.expand(base), int(power)))
            elif power:
                kept.append((base, power))
        implied = {getattr(key, "parent", None) for key in switches}
        kept += [
            (base, 1) for base in switches.values() if not (base.is_Symbol and base.name in implied)
        ]
        product = {frozenset(kept): _bounded(coefficient)}
        return self.multiply([product, *whole]) if whole else product

    def _switch(self, base: Term) -> object:
        """For a factor that is 0 or 1, what it is about: a term keeps one such factor for each. Else None."""
        if base.is_Symbol:
            return (
                (self._options.group_of.get(base.name) or base.name)
                if self._options.is_binary(base.name)
                else None
            )
        return base.args[0] if type(base) in (Is, Above) else None


def _both(first: Term, second: Term) -> Term | None:
    """The product of two switches that are about the same option or group; None for 0."""
    if first is second or first == second:
        return first
    if not (isinstance(first, Above) or isinstance(second, Above)):
        return None
    lower, higher = sorted(
        (first, second), key=lambda each: (float(each.args[1]), isinstance(each, Above))
    )
    return higher if isinstance(lower, Above) else None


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
    return inert(
        sympy.Pow, base, sympy.Rational(power) if power.denominator <= 100 else number(float(power))
    )


def _term(product: Product) -> Term:
    return inert(sympy.Mul, *(raised(base, power) for base, power in product))


def _float(coefficient: Fraction) -> float:
    try:
        return float(coefficient)
    except OverflowError:
        raise PerfkbError("a coefficient of this formula is too large") from None


def _bounded(coefficient: Fraction) -> Fraction:
    """Exact while that is cheap: repeated products would otherwise grow digits without end."""
    if coefficient.denominator.bit_length() + coefficient.numerator.bit_length() < 4096:
        return coefficient
    return exact(_float(coefficient))


def _explosion() -> PerfkbError:
    return PerfkbError(
        f"this formula expands to more than {MAX_TERMS:,} terms, or needs over {MAX_WORK:,} steps"
    )
