"""The forms of law that the search tries, and how much evidence each needs.

A price is the negative log of a prior probability, up to a constant.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import Column, significant
from perfkb.influence.growth.laws import CONSTANT, Product, Shape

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
_FINER_POWER = 0.01
_FINER_RATE = 0.005
_FINE_PRICE = 7.5
_SATURATING_PRICE = 3.0
_MAX_FACTOR_PRICE = 1.5
"""The first products of two parameters are made of the shapes up to this price."""


class Form(NamedTuple):
    """A sum of these products, slowest first, each with a coefficient; or one over that sum."""

    products: tuple[Product, ...]
    price: float
    is_reciprocal: bool = False


def first_forms(sizes: Column) -> list[Form]:
    """Return a constant, single products, and pairs of the most usual ones."""
    parameters = sizes.shape[1]
    if parameters > 1:
        prices = _usual_products(sizes)
    else:
        prices = {(shape,): price for shape, price in _prices(sizes[:, 0]).items()}
    sums = [Form((shapes,), price) for shapes, price in prices.items()]
    usual = [shapes for shapes, price in prices.items() if price <= _MAX_PAIRED_PRICE / parameters]
    for first, second in combinations(sorted(usual), 2):
        sums.append(Form((first, second), prices[first] + prices[second] + _PAIR_PRICE))
    return [Form(((CONSTANT,) * parameters,), 0.0), *_with_constants(sums)]


def saturating_forms() -> list[Form]:
    """Return Amdahl's law and the universal scalability law for a rate, such as a throughput."""
    parallel, serial, coherence = ((Shape(power=power),) for power in (-1, 0, 1))
    sums = [(parallel, serial), (parallel, coherence), (parallel, serial, coherence)]
    return [Form(products, _SATURATING_PRICE, is_reciprocal=True) for products in sums]


def finer_forms(ranked: list[Form], sizes: Column) -> list[Form]:
    """Return single shapes near the best plain power, and near the best exponential."""
    best: dict[bool, Shape] = {}
    for form in ranked:
        shapes = [shape for (shape,) in form.products if shape != CONSTANT]
        if len(shapes) == 1 and not shapes[0].logs:
            best.setdefault(bool(shapes[0].rate), shapes[0])
    near = {finer for shape in best.values() for finer in _finer_than(shape, sizes)}
    return _with_constants([Form(((shape,),), _FINE_PRICE) for shape in sorted(near - {CONSTANT})])


def neighbouring_forms(form: Form, sizes: Column) -> list[Form]:
    """Return the form with each of its products beside a usual one, or with one shape replaced."""
    prices = [_prices(parameter) | {CONSTANT: 0.0} for parameter in sizes.T]
    constant = (CONSTANT,) * len(prices)
    growing = set(form.products) - {constant}
    sums = {frozenset([own, other]) for own in growing for other in _usual_products(sizes)}
    for own, place in product(growing, range(len(prices))):
        replaced = ((*own[:place], shape, *own[place + 1 :]) for shape in prices[place])
        sums |= {frozenset(growing - {own} | {other}) for other in replaced}

    def priced(products: frozenset[Product]) -> Form:
        price = sum(prices[place][shape] for own in products for place, shape in enumerate(own))
        return Form(tuple(sorted(products)), price + _PAIR_PRICE * (len(products) - 1))

    return _with_constants(sorted(priced(own) for own in sums if constant not in own))


def _finer_than(shape: Shape, sizes: Column) -> set[Shape]:
    steps = range(-_FINER_STEPS, _FINER_STEPS + 1)
    if not shape.rate:
        return {Shape(power=round(shape.power + _FINER_POWER * step, 2)) for step in steps}
    rates = {significant(shape.rate * (1 + _FINER_RATE * step), 3) for step in steps}
    return {Shape(rate) for rate in rates if rate * sizes.max() <= _MAX_EXPONENT}


def _with_constants(sums: Iterable[Form]) -> list[Form]:
    forms = list(sums)
    for form in forms.copy():
        constant = (CONSTANT,) * len(form.products[0])
        forms.append(Form(tuple(sorted((constant, *form.products))), form.price))
    return forms


def _usual_products(sizes: Column) -> dict[Product, float]:
    factors = [
        [(CONSTANT, 0.0), *(item for item in prices.items() if item[1] <= _MAX_FACTOR_PRICE)]
        for prices in map(_prices, sizes.T)
    ]
    _constant, *products = product(*factors)
    return {
        tuple(shape for shape, _ in chosen): sum(price for _, price in chosen)
        for chosen in products
    }


def _prices(sizes: Column) -> dict[Shape, float]:
    return _powers(with_logs=bool(sizes.min() >= 1)) | _exponentials(sizes)


@cache
def _powers(with_logs: bool) -> dict[Shape, float]:
    prices: dict[Shape, float] = {}
    for denominator, price in _PRICE_BY_DENOMINATOR.items():
        for numerator in range(_LOWEST_POWER * denominator, _HIGHEST_POWER * denominator + 1):
            power = Fraction(numerator, denominator)
            is_usual = _USUAL_POWERS[0] <= power <= _USUAL_POWERS[1]
            beyond = max(_USUAL_POWERS[0] - power, power - _USUAL_POWERS[1], Fraction(0))
            plain = price + _UNUSUAL_POWER_PRICE * math.ceil(beyond)
            prices.setdefault(Shape(power=float(power)), plain)
            if with_logs and is_usual and denominator <= 2:
                odd = 0 if denominator == 1 and power >= 0 else _ODD_LOG_PRICE
                for logs in (1, 2):
                    shape = Shape(0, float(power), logs)
                    prices.setdefault(shape, plain + odd + _PRICE_BY_LOGS[logs])
    del prices[CONSTANT]
    return prices


def _exponentials(sizes: Column) -> dict[Shape, float]:
    rates = {
        significant(growth / np.ptp(sizes), 3): _EXPONENTIAL_PRICE for growth in _GROWTHS.tolist()
    }
    rates[math.log(2)] = _DOUBLING_PRICE
    return {
        Shape(rate): price for rate, price in rates.items() if rate * sizes.max() <= _MAX_EXPONENT
    }
