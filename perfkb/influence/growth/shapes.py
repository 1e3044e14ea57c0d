"""The laws that are tried, and how much evidence each needs.

A price is the negative log of a prior probability, up to a constant.
"""

import math
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np
import sympy

from perfkb.influence.model.canonical import exact, raised
from perfkb.influence.model.options import Column
from perfkb.influence.model.terms import Term, inert, number

_LOWEST_POWER = -2
_HIGHEST_POWER = 8
_USUAL_POWERS = (-1, 3)
_PRICE_BY_DENOMINATOR = {1: 0.0, 2: 1.0, 3: 3.5, 4: 3.5, 5: 5.0, 10: 5.0}
_PRICE_BY_LOGS = (0.0, 0.5, 4.0)
_ODD_LOG_PRICE = 3.0
"""A logarithm is rare beside a power that is not whole."""
_UNUSUAL_POWER_PRICE = 1.5
"""For each whole power beyond the usual ones."""
_EXPONENTIAL_PRICE = 6.5
_GROWTHS = np.geomspace(1, 40, 40)
"""By how many factors of e an exponential law may grow over the measured sizes."""
_MAX_EXPONENT = 500
_DOUBLING_PRICE = 3.0
_PAIR_PRICE = 2.0
_MAX_PAIRED_PRICE = 1.0
_FINER_STEPS = 10
_FINER_POWER = Fraction(1, 100)
_FINER_RATE = 0.005
_FINE_PRICE = 7.5


class Shape(NamedTuple):
    """`n^power * log(n)^logs * exp(rate * n)`. Shapes sort by how fast they grow."""

    rate: float = 0.0
    power: Fraction = Fraction(0)
    logs: int = 0

    def at(self, sizes: Column) -> Column:
        with np.errstate(over="ignore"):
            polynomial = sizes ** float(self.power) * np.log(sizes) ** self.logs
            return np.asarray(polynomial * np.exp(self.rate * sizes))

    def term(self, name: str) -> Term:
        size = sympy.Symbol(name)
        parts = []
        if self.power:
            parts.append(raised(size, self.power))
        if self.logs:
            parts.append(raised(sympy.log(size), self.logs))
        if self.rate:
            parts.append(inert(sympy.exp, inert(sympy.Mul, number(self.rate), size)))
        return inert(sympy.Mul, *parts)


CONSTANT = Shape()


class Candidate(NamedTuple):
    """A sum of these shapes, slowest first, each with a coefficient."""

    shapes: tuple[Shape, ...]
    price: float


def candidates(sizes: Column) -> list[Candidate]:
    """A constant; one shape; and two usual ones. All with a constant and without."""
    prices = _powers(with_logs=sizes.min() >= 1) | _exponentials(sizes)
    sums = [Candidate((shape,), price) for shape, price in prices.items()]
    usual = sorted(shape for shape, price in prices.items() if price <= _MAX_PAIRED_PRICE)
    for first, second in combinations(usual, 2):
        sums.append(Candidate((first, second), prices[first] + prices[second] + _PAIR_PRICE))
    return [Candidate((CONSTANT,), 0.0), *_with_constants(sums)]


def finer_than(shape: Shape, sizes: Column) -> list[Candidate]:
    """Single shapes near this one, for data that can tell them apart."""
    steps = range(-_FINER_STEPS, _FINER_STEPS + 1)
    if shape.rate:
        rates = {_short(shape.rate * (1 + _FINER_RATE * step)) for step in steps}
        shapes = {Shape(rate) for rate in rates if rate * sizes.max() <= _MAX_EXPONENT}
    else:
        middle = exact(round(float(shape.power), 2))
        shapes = {Shape(power=middle + _FINER_POWER * step) for step in steps}
    return _with_constants(
        [Candidate((each,), _FINE_PRICE) for each in sorted(shapes - {CONSTANT})]
    )


def _with_constants(sums: list[Candidate]) -> list[Candidate]:
    return [
        *sums,
        *(each._replace(shapes=tuple(sorted((CONSTANT, *each.shapes)))) for each in sums),
    ]


def _powers(with_logs: bool) -> dict[Shape, float]:
    prices: dict[Shape, float] = {}
    for denominator, price in _PRICE_BY_DENOMINATOR.items():
        for numerator in range(_LOWEST_POWER * denominator, _HIGHEST_POWER * denominator + 1):
            power = Fraction(numerator, denominator)
            is_usual = _USUAL_POWERS[0] <= power <= _USUAL_POWERS[1]
            beyond = max(_USUAL_POWERS[0] - power, power - _USUAL_POWERS[1], Fraction(0))
            plain = price + _UNUSUAL_POWER_PRICE * math.ceil(beyond)
            prices.setdefault(Shape(power=power), plain)
            if with_logs and is_usual and denominator <= 2:
                odd = 0 if denominator == 1 and power >= 0 else _ODD_LOG_PRICE
                for logs in (1, 2):
                    prices.setdefault(Shape(0, power, logs), plain + odd + _PRICE_BY_LOGS[logs])
    del prices[CONSTANT]
    return prices


def _exponentials(sizes: Column) -> dict[Shape, float]:
    rates = {_short(growth / np.ptp(sizes)): _EXPONENTIAL_PRICE for growth in _GROWTHS.tolist()}
    rates[math.log(2)] = _DOUBLING_PRICE
    return {
        Shape(rate): price for rate, price in rates.items() if rate * sizes.max() <= _MAX_EXPONENT
    }


def _short(rate: float) -> float:
    return float(f"{rate:.3g}")
