"""Interval arithmetic on arrays: what can still be true of numbers that are only known to a range.

A range of one number gives the plain answer, so the same code prunes a search and judges its end.
"""

from typing import NamedTuple

import numpy as np

from perfkb.influence.arrays import Column

TOLERANCE = 1e-10
"""Numbers that differ by a smaller share are equal, because coefficients are rounded."""
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
"""Each comparator, with the one that is true where it is false."""


class Range(NamedTuple):
    """NaN stands for no value, of which nothing is true."""

    low: Column
    high: Column

    @classmethod
    def of(cls, values: Column | float) -> "Range":
        return cls(np.asarray(values), np.asarray(values))

    def plus(self, other: "Range") -> "Range":
        return Range(self.low + other.low, self.high + other.high)

    def negated(self) -> "Range":
        return Range(-self.high, -self.low)

    def times(self, other: "Range") -> "Range":
        corners = np.broadcast_arrays(*(mine * theirs for mine in self for theirs in other))
        return Range(np.fmin.reduce(corners), np.fmax.reduce(corners))

    def inverted(self) -> "Range":
        has_zero = (self.low <= 0) & (self.high >= 0)
        widest = np.where(self.low == self.high, np.nan, np.inf)
        return Range(
            np.where(has_zero, -widest, 1 / self.high), np.where(has_zero, widest, 1 / self.low)
        )

    def may_be(self, comparator: str, other: "Range") -> Column:
        """Tell whether the comparison is true of some numbers in the two ranges."""
        match comparator:
            case "<=":
                return np.asarray(self.low <= nudged(other.high, 1))
            case "<":
                return np.asarray(self.low < nudged(other.high, -1))
            case "=":
                return np.asarray(self.may_be("<=", other) & other.may_be("<=", self))
            case "!=":
                return np.asarray(self.may_be("<", other) | other.may_be("<", self))
        return other.may_be(comparator.replace(">", "<"), self)


def nudged(values: Column | float, direction: int) -> Column:
    """Return the furthest numbers, upwards or downwards, that still count as equal."""
    return np.asarray(values * (1 + direction * TOLERANCE * np.sign(values)))
