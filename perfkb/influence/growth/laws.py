"""A law of growth: a sum of products of powers, logarithms and exponentials of the sizes."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
import sympy

from perfkb.influence.arrays import Column, significant
from perfkb.influence.model.canonical import as_expression, raised
from perfkb.influence.model.terms import Term, inert, number

_MAX_DENOMINATOR = 1000
_KEPT_DIGITS = 12


class Shape(NamedTuple):
    """`n^power * log(n)^logs * exp(rate * n)`. Shapes sort by how fast they grow."""

    rate: float = 0.0
    power: float = 0.0
    logs: int = 0

    def at(self, sizes: Column) -> Column:
        polynomial = sizes**self.power * np.log(sizes) ** self.logs
        return np.asarray(polynomial * np.exp(self.rate * sizes))

    def factors(self, size: Term, digits: int = _KEPT_DIGITS) -> list[Term]:
        factors = []
        if self.power:
            power = Fraction(round(self.power, digits - 1))
            factors.append(raised(size, power.limit_denominator(_MAX_DENOMINATOR)))
        if self.logs:
            factors.append(raised(inert(sympy.log, size), self.logs))
        if self.rate:
            factors.append(inert(sympy.exp, inert(sympy.Mul, number(self.rate), size)))
        return factors


CONSTANT = Shape()
Product: TypeAlias = tuple[Shape, ...]
"""One shape for each parameter."""


def values_of(shapes: Product, sizes: Column) -> Column:
    """Return the product's value for each row of `sizes`, which has a column per parameter."""
    return np.asarray(math.prod(map(Shape.at, shapes, sizes.T)))


class Law(NamedTuple):
    """The sum of the products times their `coefficients`, or one over that sum."""

    coefficients: dict[Product, float]
    is_reciprocal: bool = False

    def log_at(self, sizes: Column) -> Column:
        """Return the log of the law at rows of sizes; NaN where it is not positive."""
        with np.errstate(all="ignore"):
            summands = [c * values_of(shapes, sizes) for shapes, c in self.coefficients.items()]
            logs = np.log(np.sum(summands, axis=0))
        return np.asarray(-logs if self.is_reciprocal else logs)

    def shifted(self, shift: float) -> "Law":
        """Return the multiple of this law whose logarithm is higher by `shift`."""
        factor = float(np.exp(-shift if self.is_reciprocal else shift))
        coefficients = {shapes: factor * c for shapes, c in self.coefficients.items()}
        return self._replace(coefficients=coefficients)

    def times(self, other: "Law") -> "Law":
        """Return the product with a law of further parameters. Both or neither are reciprocal."""
        coefficients = {}
        for shapes, coefficient in self.coefficients.items():
            for further, factor in other.coefficients.items():
                coefficients[shapes + further] = coefficient * factor
        return self._replace(coefficients=coefficients)

    def terms(self, sizes: Sequence[Term], digits: int = _KEPT_DIGITS) -> list[tuple[Term, float]]:
        """Return the terms of a model in these sizes, with coefficients of so many digits."""
        terms = {}
        for shapes, coefficient in self.coefficients.items():
            factors = []
            for shape, size in zip(shapes, sizes, strict=True):
                factors += shape.factors(size, digits)
            terms[inert(sympy.Mul, *factors)] = significant(coefficient, digits)
        if self.is_reciprocal:
            return [(raised(as_expression(terms), -1), 1.0)]
        return list(terms.items())
